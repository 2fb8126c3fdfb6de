"""The page's addresses, as docs/integrating.md lists them."""

import threading
from collections.abc import Callable, Collection
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlsplit

from flask import Flask, Response, abort, jsonify, redirect, request, send_from_directory
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from pibayes.alerts.emergency import only_the_count
from pibayes.base.errors import PibayesError
from pibayes.base.export_format import export_bytes
from pibayes.base.incoming import Request, read_request, text_field
from pibayes.base.messages import LANGUAGES, Language
from pibayes.base.web import HEADERS, SHARED_FOLDER, SHARED_SCRIPTS, catalogues_script
from pibayes.features.review.export import ONLY_IN_MEMORY, gather_export
from pibayes.features.walk_test.sheet import read_visits, sheet_bytes
from pibayes.page.callers import is_https, is_local, refuse_other_sites
from pibayes.page.pin import read_pin
from pibayes.page.service_client import ServiceClient
from pibayes.page.sessions import RefusalError, StaffSessions
from pibayes.page.zone import describe_zone
from pibayes.service.config import Config
from pibayes.service.config.kiosk import KioskConfig
from pibayes.service.control import UnreachableError, refusal_fields
from pibayes.watch.record.page import STYLE_HASH, record_page
from pibayes.watch.record.sheet import record_sheet

MAX_BODY_BYTES = 8192
STAFF_COMMANDS = ("ack", "arrived", "mark", "standby", "forget_wearer")
DEVICE_COMMANDS = ("report", "restore", "visit_enter", "visit_follow_up", "visit_delete")
_VISIT_FILTERS = ("code", "visit", "alert", "list", "before")
_LIST_STARTS = ("alerts_from", "reviews_from", "faults_from", "lifts_from")

Answer = dict[str, Any]


class _Staff:
    """The session of the request in hand."""

    def __init__(self, config: Config, kiosk: KioskConfig) -> None:
        self._sessions = StaffSessions(config.state_dir)
        self._keep_showing = kiosk.keep_showing
        self._cookie = f"pibayes-{kiosk.port}"  # A browser shares cookies between a host's ports.

    def admit(self, *, is_action: bool) -> None:
        self._sessions.admit(request.cookies.get(self._cookie, ""), is_action=is_action)

    def admit_to_look(self) -> None:
        """At open alerts and tiles, which may outlast the idle time."""
        token = request.cookies.get(self._cookie, "")
        self._sessions.admit(token, is_action=False, may_be_idle=self._keep_showing)

    def is_signed_in(self) -> bool:
        try:
            self.admit_to_look()
        except RefusalError:
            return False
        return True

    def log_in(self) -> Response:
        token = self._sessions.log_in(text_field(_body(), "pin"))
        self._sessions.log_out(request.cookies.get(self._cookie, ""))
        response = jsonify({})
        response.set_cookie(
            self._cookie, token, httponly=True, samesite="Strict", secure=is_https()
        )
        return response

    def log_out(self) -> Response:
        self._sessions.log_out(request.cookies.get(self._cookie, ""))
        response = jsonify({})
        response.delete_cookie(self._cookie, secure=is_https())
        return response


def make_app(config: Config, kiosk: KioskConfig, *, is_site: bool = False) -> Flask:
    """A site's page asks a watcher, and has no visitors' screen."""
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY_BYTES, LISTENS_ON=kiosk.host)
    app.before_request(refuse_other_sites)
    app.after_request(_add_headers)
    for kind in (RefusalError, PibayesError, ValueError, HTTPException):
        app.register_error_handler(kind, _refusal)
    service, staff = ServiceClient(config.state_dir), _Staff(config, kiosk)
    _add_open_routes(app, config, kiosk, service, staff, is_site)
    _add_staff_routes(app, service, staff, STAFF_COMMANDS + (() if is_site else DEVICE_COMMANDS))
    if is_site:
        _add_record_routes(app, config, staff)
    else:
        _add_visit_routes(app, kiosk, service)
        _add_device_routes(app, config, service, staff)
    return app


def _is_visitor(kiosk: KioskConfig) -> bool:
    return kiosk.visitors_on_network or is_local()


def _add_open_routes(
    app: Flask,
    config: Config,
    kiosk: KioskConfig,
    service: ServiceClient,
    staff: _Staff,
    is_site: bool,
) -> None:
    @app.get("/")
    def visitor_page() -> ResponseReturnValue:
        if is_site or not _is_visitor(kiosk):
            return redirect("/staff")
        return app.send_static_file("index.html")

    @app.get("/staff", strict_slashes=False)
    def staff_page() -> Response:
        return app.send_static_file("staff.html")

    @app.get(f"/static/<any{SHARED_SCRIPTS}:name>")
    def shared_script(name: str) -> Response:
        return send_from_directory(SHARED_FOLDER, name)

    script = catalogues_script()

    @app.get("/catalogues.js")
    def catalogues() -> Response:
        return Response(script, mimetype="text/javascript")

    @app.get("/api/state")
    def state() -> Answer:
        answer = service.poll("page_state") | {
            "is_site": is_site,
            "keep_showing": kiosk.keep_showing,
            **describe_zone(config.timezone),
        }
        answer["has_pin"] = read_pin(config.state_dir) is not None
        unnamed: Any = answer.pop("unnamed_emergency")
        # The visitors' screen may share a browser, and so a cookie, with the staff page.
        if staff.is_signed_in() and urlsplit(request.referrer or "").path != "/":
            return answer
        if _is_visitor(kiosk):
            return answer | {"emergency": unnamed}
        return answer | {"emergency": unnamed and only_the_count(unnamed), "visit": None}


def _add_visit_routes(app: Flask, kiosk: KioskConfig, service: ServiceClient) -> None:
    @app.post("/api/visit/<any(ready, start, confirm, answer, stop, hold, clear):step>")
    def go_on_with_visit(step: str) -> Answer:
        if not _is_visitor(kiosk):
            raise RefusalError(403, "the visitors' screen works only on the device itself")
        command = "page_visit_start" if step == "start" else f"visit_{step}"
        return service.change_for_visitor(command, _body())


def _add_staff_routes(
    app: Flask, service: ServiceClient, staff: _Staff, commands: Collection[str]
) -> None:
    app.post("/api/staff/login")(staff.log_in)
    app.post("/api/staff/logout")(staff.log_out)

    @app.get("/api/staff/overview")
    def overview() -> Answer:
        staff.admit_to_look()
        starts = {key: request.args[key] for key in _LIST_STARTS if key in request.args}
        return service.read("page_overview", starts) if starts else service.poll("page_overview")

    @app.get("/api/staff/history")
    def history() -> Answer:
        staff.admit(is_action="refresh" not in request.args)
        return service.read("history", {key: request.args.get(key) for key in ("before", "wearer")})

    @app.get("/api/staff/signal")
    def signal() -> Answer:
        staff.admit_to_look()  # The page fetches a new alert's signal unasked.
        return service.read("signal", {"id": request.args.get("id")})

    @app.post("/api/staff/<command>")
    def carry_out(command: str) -> tuple[Answer, int]:
        staff.admit(is_action=True)
        if command not in commands:
            abort(404)
        body = _body()
        answer = service.change(command, body | {"by": text_field(body, "by", "") or "page"})
        return (answer["not_confirmed"], 400) if "not_confirmed" in answer else (answer, 200)


def _add_device_routes(app: Flask, config: Config, service: ServiceClient, staff: _Staff) -> None:
    one_copy_in_memory = threading.Lock()

    def download(ending: str, mimetype: str, gather: Callable[[], bytes]) -> Response:
        staff.admit(is_action=True)
        with one_copy_in_memory:
            if not service.read("save")["on_disk"]:
                raise PibayesError(ONLY_IN_MEMORY)
            content = gather()
        name = f"{config.device}-{datetime.now(config.timezone):%Y%m%d-%H%M%S}{ending}"
        return _attachment(content, mimetype, name)

    @app.get("/api/staff/<any(visits, follow_ups):command>")
    def visits(command: str) -> Answer:
        staff.admit(is_action="refresh" not in request.args)
        if service.poll("page_state")["visit"] is None:
            return {"visits": []}
        return service.read(command, {key: request.args.get(key) for key in _VISIT_FILTERS})

    @app.get("/api/staff/export")
    def export() -> Response:
        return download(".json", "application/json", lambda: export_bytes(gather_export(config)))

    @app.get("/api/staff/visits.csv")
    def visit_sheet() -> Response:
        folder, zone = config.state_dir, config.timezone
        return download("-visits.csv", "text/csv", lambda: sheet_bytes(read_visits(folder), zone))


def _add_record_routes(app: Flask, config: Config, staff: _Staff) -> None:
    """Read from the file here, since a month's sums would hold up the watcher."""

    def month_and_language() -> tuple[str | None, Language]:
        staff.admit(is_action=True)
        asked = request.args.get("language")
        language = next((each for each in LANGUAGES if each == asked), config.language)
        return request.args.get("month") or None, language

    @app.get("/record")
    def printable_record() -> Response:
        response = Response(record_page(config.state_dir, *month_and_language(), config.timezone))
        policy = HEADERS["Content-Security-Policy"].replace(
            "style-src", f"style-src '{STYLE_HASH}'"
        )
        response.headers["Content-Security-Policy"] = policy
        return response

    @app.get("/api/staff/record.csv")
    def record_as_sheet() -> Response:
        month, language = month_and_language()
        content = record_sheet(config.state_dir, month, language, config.timezone)
        name = f"record-{month or format(datetime.now(config.timezone), '%Y-%m')}.csv"
        return _attachment(content, "text/csv", name)


def _attachment(content: bytes, mimetype: str, name: str) -> Response:
    response = Response(content, mimetype=mimetype)
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name)}"
    return response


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


def _add_headers(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response
