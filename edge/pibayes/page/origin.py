"""Keeps other web sites from posting to the page, reading it or framing it."""

import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from flask import Response, request

from pibayes.page.gate import RefusalError

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def refuse_other_sites() -> None:
    host = request.headers.get("Host", "")
    if not _is_own_name(host):
        raise RefusalError(403, "open the page by the device's IP address, or its .local name")
    if not request.path.startswith("/api/"):
        return
    own = f"http://{host}"
    site = request.headers.get("Sec-Fetch-Site", "none")
    if request.headers.get("Origin", own) != own or site not in ("same-origin", "none"):
        raise RefusalError(403, "other sites may not use this page")
    # No form can send this header, and another site's script would need our leave to.
    if request.method == "POST" and not (
        request.headers.get("X-Pibayes") == "1" and request.is_json
    ):
        raise RefusalError(403, "a POST must be JSON, with the header X-Pibayes: 1")


def add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    return response


def _is_own_name(host: str) -> bool:
    """Another site can point its own name at this device, but can own none of these."""
    with suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        if name not in ("localhost", f"{socket.gethostname().lower().partition('.')[0]}.local"):
            ipaddress.ip_address(name)
        return True
    return False
