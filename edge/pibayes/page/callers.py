"""Where a request comes from: another site, the network, a proxy, or this machine's own screen."""

import ipaddress
import json
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from flask import Response, current_app, request

from pibayes.base.errors import PibayesError
from pibayes.page.sessions import RefusalError
from pibayes.service.control import refusal_fields

_PROXY_HEADERS = ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP")


def refuse_other_sites() -> Response | None:
    if not _is_own_name():
        # Someone who typed another name reads this raw, so it is not escaped.
        error = PibayesError("open the page by the device's IP address, or its .local name")
        body = json.dumps(refusal_fields(error), ensure_ascii=False)
        return Response(body, 403, mimetype="application/json")
    if not request.path.startswith("/api/"):
        return None
    own = f"{'https' if is_https() else 'http'}://{request.headers['Host']}"
    site = request.headers.get("Sec-Fetch-Site", "none")
    if request.headers.get("Origin", own) != own or site not in ("same-origin", "none"):
        raise RefusalError(403, "other sites may not use this page")
    # No form can send this header, and another site's script would need our leave to.
    if request.method == "POST" and not (
        request.headers.get("X-Pibayes") == "1" and request.is_json
    ):
        raise RefusalError(403, "a POST must be JSON, with the header X-Pibayes: 1")
    return None


def is_https() -> bool:
    """Only a proxy on this machine is believed."""
    return _is_from_this_machine() and request.headers.get("X-Forwarded-Proto") == "https"


def is_local() -> bool:
    """A proxy here connects from this machine too, but for someone else."""
    if not _is_from_this_machine() or any(name in request.headers for name in _PROXY_HEADERS):
        return False
    try:
        asked_for = ipaddress.ip_address(_host_name())
    except ValueError:
        return True
    return (
        asked_for.is_loopback or asked_for.is_unspecified or str(asked_for) == request.remote_addr
    )


def _is_from_this_machine() -> bool:
    peer = request.remote_addr or ""
    return ipaddress.ip_address(peer).is_loopback or peer == current_app.config["LISTENS_ON"]


def _is_own_name() -> bool:
    """Another site can point its own name at this device, but can own none of these."""
    with suppress(ValueError):
        name = _host_name()
        if name not in ("localhost", f"{socket.gethostname().lower().partition('.')[0]}.local"):
            ipaddress.ip_address(name)
        return True
    return False


def _host_name() -> str:
    return urlsplit(f"//{request.headers.get('Host', '')}").hostname or ""
