"""Keeps out other sites, and other users of this machine.

The printed address holds a key, which is exchanged for a cookie. A browser sends a host's cookies
to all its ports, so the app lives under a random path and the cookie is for that path alone.
"""

import secrets

from flask import abort, redirect, request
from flask.typing import ResponseReturnValue

HOST = "127.0.0.1"
_COOKIE = "pibayes-trainer"
_OPEN_ENDPOINTS = ("enter", "catalogues")


class Door:
    def __init__(self) -> None:
        self.key = secrets.token_urlsafe(24)
        self.area = f"/{secrets.token_urlsafe(12)}"
        self._session = secrets.token_urlsafe(24)

    def enter(self) -> ResponseReturnValue:
        if not _is_same(request.args.get("key", ""), self.key):
            abort(403)
        response = redirect(f"{self.area}/", 303)
        # A strict cookie would be withheld on the way from the file that opens the browser.
        response.set_cookie(_COOKIE, self._session, path=self.area, httponly=True, samesite="Lax")
        return response

    def check(self) -> None:
        own_host = f"{HOST}:{request.environ['SERVER_PORT']}".removesuffix(":80")
        if request.host != own_host:
            abort(403)
        if request.endpoint in _OPEN_ENDPOINTS:
            return
        origin = request.headers.get("Origin")
        is_own = origin == f"http://{own_host}" or (origin is None and request.method == "GET")
        if not is_own or not _is_same(request.cookies.get(_COOKIE, ""), self._session):
            abort(403)


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
