"""The page's addresses, as docs/integrating.md lists them."""

import gettext
import ipaddress
import json
import re
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlsplit

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException

from pibayes.base.errors import PibayesError
from pibayes.base.export_format import export_bytes
from pibayes.base.incoming import Request, read_request, text_field
from pibayes.base.messages import LANGUAGES, LOCALE_FOLDER
from pibayes.features.review.export import ONLY_IN_MEMORY, gather_export
from pibayes.features.walk_test.sheet import read_visits, sheet_bytes
from pibayes.page.pin import read_pin
from pibayes.page.service_client import ServiceClient
from pibayes.page.sessions import RefusalError, StaffSessions
from pibayes.service.config import Config
from pibayes.service.config.kiosk import KioskConfig
from pibayes.service.control import UnreachableError, refusal_fields

MAX_BODY_BYTES = 8192
STAFF_COMMANDS = ("ack", "mark", "report", "restore", "visit_enter", "visit_delete")
_VISIT_FILTERS = ("code", "visit", "alert")
# No other site may post to the page, read it or frame it.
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

Answer = dict[str, Any]


def make_app(config: Config, kiosk: KioskConfig) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    for kind in (RefusalError, PibayesError, ValueError, HTTPException):
        app.register_error_handler(kind, _refusal)
    service = ServiceClient(config.state_dir)
    _add_visitor_routes(app, config, service)
    # A browser shares cookies between a host's ports.
    _add_staff_routes(app, config, service, cookie=f"pibayes-{kiosk.port}")
    return app


def _add_visitor_routes(app: Flask, config: Config, service: ServiceClient) -> None:
    @app.get("/")
    def visitor_page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/staff", strict_slashes=False)
    def staff_page() -> Response:
        return app.send_static_file("staff.html")

    script = _catalogues_script()

    @app.get("/catalogues.js")
    def catalogues() -> Response:
        return Response(script, mimetype="text/javascript")

    @app.get("/api/state")
    def state() -> Answer:
        return service.poll("page_state") | {"has_pin": read_pin(config.state_dir) is not None}

    @app.post("/api/visit/start")
    def start_visit() -> Answer:
        return service.change_for_visitor("page_visit_start", _body())

    @app.post("/api/visit/<any(confirm, hold, clear):step>")
    def go_on_with_visit(step: str) -> Answer:
        return service.change_for_visitor(f"visit_{step}", _body())


def _add_staff_routes(app: Flask, config: Config, service: ServiceClient, cookie: str) -> None:
    sessions, one_copy_in_memory = StaffSessions(config.state_dir), threading.Lock()

    def admit(*, is_action: bool) -> None:
        sessions.admit(request.cookies.get(cookie, ""), is_action=is_action)

    def download(ending: str, mimetype: str, gather: Callable[[], bytes]) -> Response:
        admit(is_action=True)
        with one_copy_in_memory:
            if not service.read("save")["on_disk"]:
                raise PibayesError(ONLY_IN_MEMORY)
            response = Response(gather(), mimetype=mimetype)
        name = f"{config.device}-{datetime.now(config.timezone):%Y%m%d-%H%M%S}{ending}"
        response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name)}"
        return response

    @app.post("/api/staff/login")
    def log_in() -> Response:
        response = jsonify({})
        token = sessions.log_in(text_field(_body(), "pin"))
        sessions.log_out(request.cookies.get(cookie, ""))
        response.set_cookie(cookie, token, httponly=True, samesite="Strict")
        return response

    @app.post("/api/staff/logout")
    def log_out() -> Response:
        sessions.log_out(request.cookies.get(cookie, ""))
        response = jsonify({})
        response.delete_cookie(cookie)
        return response

    @app.get("/api/staff/overview")
    def overview() -> Answer:
        admit(is_action=False)
        return service.poll("page_overview")

    @app.get("/api/staff/signal")
    def signal() -> Answer:
        admit(is_action=False)  # The page fetches a new alert's signal unasked.
        return service.read("signal", {"id": request.args.get("id")})

    @app.get("/api/staff/visits")
    def visits() -> Answer:
        admit(is_action="refresh" not in request.args)
        if service.poll("page_state")["visit"] is None:
            return {"visits": []}
        return service.read("visits", {key: request.args.get(key) for key in _VISIT_FILTERS})

    @app.get("/api/staff/export")
    def export() -> Response:
        return download(".json", "application/json", lambda: export_bytes(gather_export(config)))

    @app.get("/api/staff/visits.csv")
    def visit_sheet() -> Response:
        folder, zone = config.state_dir, config.timezone
        return download("-visits.csv", "text/csv", lambda: sheet_bytes(read_visits(folder), zone))

    @app.post("/api/staff/<command>")
    def carry_out(command: str) -> Answer:
        admit(is_action=True)
        if command not in STAFF_COMMANDS:
            abort(404)
        body = _body()
        return service.change(command, body | {"by": text_field(body, "by", "") or "page"})


class _Catalogue(gettext.GNUTranslations):
    """gettext looks a message up, but cannot list them."""

    _catalog: dict[str, str]

    def for_the_page(self) -> dict[str, str]:
        return {key: text for key, text in self._catalog.items() if re.match("page[:\x04]", key)}


def _catalogues_script() -> str:
    """A module, so that the words are there before any script runs."""
    catalogues: dict[str, dict[str, str]] = {"en": {}}
    for language in LANGUAGES[1:]:
        with (LOCALE_FOLDER / f"{language}.mo").open("rb") as file:
            catalogues[language] = _Catalogue(file).for_the_page()
    return f"export default {json.dumps(catalogues, ensure_ascii=False)};"


def _body() -> Request:
    return read_request(request.get_data() or b"{}")


def _refusal(error: Exception) -> tuple[Answer, int]:
    if isinstance(error, RefusalError):
        return error.body, error.status
    if isinstance(error, HTTPException):
        return {"error": error.name}, error.code or 500
    if isinstance(error, UnreachableError):
        return {"error": "the service cannot be reached"}, 503
    return refusal_fields(error), 400


def _refuse_other_sites() -> Response | None:
    host = request.headers.get("Host", "")
    if not _is_own_name(host):
        # Someone who typed another name reads this raw, so it is not escaped.
        error = PibayesError("open the page by the device's IP address, or its .local name")
        body = json.dumps(refusal_fields(error), ensure_ascii=False)
        return Response(body, 403, mimetype="application/json")
    if not request.path.startswith("/api/"):
        return None
    own = f"http://{host}"
    site = request.headers.get("Sec-Fetch-Site", "none")
    if request.headers.get("Origin", own) != own or site not in ("same-origin", "none"):
        raise RefusalError(403, "other sites may not use this page")
    # No form can send this header, and another site's script would need our leave to.
    if request.method == "POST" and not (
        request.headers.get("X-Pibayes") == "1" and request.is_json
    ):
        raise RefusalError(403, "a POST must be JSON, with the header X-Pibayes: 1")
    return None


def _add_headers(response: Response) -> Response:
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
