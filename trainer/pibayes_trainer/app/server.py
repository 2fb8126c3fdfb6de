"""The frame's addresses: the page, files, tasks, the language and quitting."""

import json
import math
import mimetypes
from collections.abc import Callable, Mapping
from typing import Any

from flask import Blueprint, Flask, Response, jsonify, request, send_file, send_from_directory
from flask.json.provider import DefaultJSONProvider
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from pibayes.base import web
from pibayes.base.messages import LANGUAGES, Language, Message
from pibayes_trainer.app import cases, lifts, table
from pibayes_trainer.app.files import MAX_UPLOAD_MB
from pibayes_trainer.app.guards import Door
from pibayes_trainer.app.tasks import Answer
from pibayes_trainer.app.wording import describe_problem, for_page
from pibayes_trainer.app.workspace import Workspace, asked, current, language

JOBS = (lifts, table, cases)
MAX_UPLOAD_BYTES = MAX_UPLOAD_MB * 1_000_000
_PAGE_POLICY = f"{web.HEADERS['Content-Security-Policy']}; frame-src 'self'"
# A report has its own styles, and runs no script. Nor does an upload that poses as one.
_VIEW_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'self'; sandbox allow-same-origin allow-modals"
    ),
    "X-Frame-Options": "SAMEORIGIN",
}
_CLOSED = Message("To open pibayes, use the whole address in the window that started it.")


class _Json(DefaultJSONProvider):
    def dumps(self, obj: Any, **kwargs: Any) -> str:
        return json.dumps(_plain(obj), default=str)


def _plain(value: object) -> object:
    if isinstance(value, Message):
        return {"$say": for_page(value, current().files.folder)}
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def make_app(
    space: Workspace, door: Door, system_language: Language, stop: Callable[[], None]
) -> Flask:
    # Windows' registry may say otherwise, and the browser would then refuse them.
    for ending, kind in ((".js", "javascript"), (".css", "css"), (".html", "html")):
        mimetypes.add_type(f"text/{kind}", ending)
    app = Flask(__name__, static_url_path=f"{door.area}/static")
    app.config.update(WORKSPACE=space, MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES)
    app.json = _Json(app)
    app.before_request(door.check)
    app.after_request(_add_headers)
    app.register_error_handler(Exception, _refusal)
    app.add_url_rule("/", "enter", door.enter)
    script = web.catalogues_script()
    app.add_url_rule(
        "/catalogues.js", "catalogues", lambda: Response(script, mimetype="text/javascript")
    )
    frame = Blueprint("frame", __name__, url_prefix=door.area)

    @frame.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @frame.get(f"/static/<any{web.SHARED_SCRIPTS}:name>")
    def shared_script(name: str) -> Response:
        return send_from_directory(web.SHARED_FOLDER, name)

    @frame.get("/start")
    def start() -> Answer:
        chosen = space.settings.get("language")
        return {
            "language": chosen if chosen in LANGUAGES else system_language,
            "max_upload_mb": MAX_UPLOAD_MB,
        }

    @frame.post("/language")
    def remember_language() -> Answer:
        space.settings.set("language", language())
        return {}

    @frame.post("/quit")
    def quit_app() -> Response:
        response = jsonify({})
        response.call_on_close(stop)
        return response

    @frame.post("/files")
    def upload() -> Answer:
        return space.files.receive(request.args.get("name", ""), request.stream)

    @frame.get("/files/<file_id>")
    def file(file_id: str) -> Response:
        path = space.files.path(file_id)
        is_viewed = "view" in request.args and path.suffix == ".html"
        response = send_file(path, as_attachment=not is_viewed)
        response.headers.update(_VIEW_HEADERS)
        return response

    @frame.get("/tasks/<task_id>")
    def task(task_id: str) -> Answer:
        return space.tasks.find(task_id).status()

    @frame.post("/cancel")
    def cancel() -> Answer:
        space.tasks.find(str(asked().get("task"))).cancel()
        return {}

    for job in JOBS:
        frame.register_blueprint(job.blueprint, url_prefix=f"/{job.__name__.rpartition('.')[2]}")
    app.register_blueprint(frame)
    return app


def _add_headers(response: Response) -> Response:
    for name, value in (web.HEADERS | {"Content-Security-Policy": _PAGE_POLICY}).items():
        response.headers.setdefault(name, value)
    response.headers["Cache-Control"] = "no-store"
    return response


def _refusal(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        words = "\n\n".join(_CLOSED.in_every_language().values())
        return Response(words, error.code, mimetype="text/plain")
    return {"problem": describe_problem(error)}, 422
