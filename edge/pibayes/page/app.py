"""The page's addresses, as docs/kiosk-setup.md lists them."""

import threading
from collections.abc import Callable
from datetime import datetime
from typing import Any
from urllib.parse import quote

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException

from pibayes.base.errors import PibayesError
from pibayes.base.export_format import export_bytes
from pibayes.base.incoming import Request, read_request, text_field
from pibayes.features.review.export import ONLY_IN_MEMORY, gather_export
from pibayes.features.walk_test.sheet import read_visits, sheet_bytes
from pibayes.page.gate import Gate, RefusalError
from pibayes.page.origin import add_headers, refuse_other_sites
from pibayes.page.pin import read_pin
from pibayes.page.service_client import Link
from pibayes.service.config import Config
from pibayes.service.config.kiosk import KioskConfig
from pibayes.service.control import UnreachableError, refusal_fields

MAX_BODY_BYTES = 8192
STAFF_COMMANDS = ("ack", "mark", "report", "restore", "visit_enter", "visit_delete")
_VISIT_FILTERS = ("code", "visit", "alert")

Answer = dict[str, Any]


def make_app(config: Config, kiosk: KioskConfig) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.before_request(refuse_other_sites)
    app.after_request(add_headers)
    for kind in (RefusalError, PibayesError, ValueError, HTTPException):
        app.register_error_handler(kind, _refusal)
    link = Link(config.state_dir)
    _add_visitor_routes(app, config, link)
    # A browser shares cookies between a host's ports.
    _add_staff_routes(app, config, link, cookie=f"pibayes-{kiosk.port}")
    return app


def _add_visitor_routes(app: Flask, config: Config, link: Link) -> None:
    @app.get("/")
    def visitor_page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/staff", strict_slashes=False)
    def staff_page() -> Response:
        return app.send_static_file("staff.html")

    @app.get("/api/state")
    def state() -> Answer:
        return link.poll("page_state") | {"has_pin": read_pin(config.state_dir) is not None}

    @app.post("/api/visit/start")
    def start_visit() -> Answer:
        return link.change_for_visitor("page_visit_start", _body())

    @app.post("/api/visit/<any(confirm, hold, clear):step>")
    def go_on_with_visit(step: str) -> Answer:
        return link.change_for_visitor(f"visit_{step}", _body())


def _add_staff_routes(app: Flask, config: Config, link: Link, cookie: str) -> None:
    gate, one_copy_in_memory = Gate(config.state_dir), threading.Lock()

    def admit(*, is_action: bool) -> None:
        gate.admit(request.cookies.get(cookie, ""), is_action=is_action)

    def download(ending: str, mimetype: str, gather: Callable[[], bytes]) -> Response:
        admit(is_action=True)
        with one_copy_in_memory:
            if not link.read("save")["on_disk"]:
                raise PibayesError(ONLY_IN_MEMORY)
            response = Response(gather(), mimetype=mimetype)
        name = f"{config.device}-{datetime.now(config.timezone):%Y%m%d-%H%M%S}{ending}"
        response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name)}"
        return response

    @app.post("/api/staff/login")
    def log_in() -> Response:
        response = jsonify({})
        token = gate.log_in(text_field(_body(), "pin"))
        gate.log_out(request.cookies.get(cookie, ""))
        response.set_cookie(cookie, token, httponly=True, samesite="Strict")
        return response

    @app.post("/api/staff/logout")
    def log_out() -> Response:
        gate.log_out(request.cookies.get(cookie, ""))
        response = jsonify({})
        response.delete_cookie(cookie)
        return response

    @app.get("/api/staff/overview")
    def overview() -> Answer:
        admit(is_action=False)
        return link.poll("page_overview")

    @app.get("/api/staff/signal")
    def signal() -> Answer:
        admit(is_action=False)  # The page fetches a new alert's signal unasked.
        return link.read("signal", {"id": request.args.get("id")})

    @app.get("/api/staff/visits")
    def visits() -> Answer:
        admit(is_action="refresh" not in request.args)
        if link.poll("page_state")["visit"] is None:
            return {"visits": []}
        return link.read("visits", {key: request.args.get(key) for key in _VISIT_FILTERS})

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
        return link.change(command, body | {"by": text_field(body, "by", "") or "page"})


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
