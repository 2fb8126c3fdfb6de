"""Job 3: confirm the cases that devices exported, and retrain on them."""

from typing import TYPE_CHECKING

from flask import Blueprint, Response, request, send_file

from pibayes_trainer import jobs
from pibayes_trainer.app.tasks import Answer
from pibayes_trainer.app.workspace import asked, current, language

if TYPE_CHECKING:
    from pibayes_trainer.retraining.corrections import Corrections

blueprint = Blueprint("cases", __name__)


def _folder() -> "Corrections":
    """Beside the work folder, which does not outlast the app."""
    return jobs.corrections(current().files.folder.parent / "corrections")


@blueprint.post("/show")
def show() -> Answer:
    page = asked().get("page")
    return _folder().show(page if type(page) is int else None)


@blueprint.post("/add")
def add() -> Answer:
    exports = [current().files.path(file_id) for file_id in asked().get("files", [])]
    try:
        return {"lines": _folder().add_exports(exports, language())}
    finally:
        for export in exports:  # Or removing the cases would leave these copies of them.
            export.unlink(missing_ok=True)


@blueprint.post("/answer")
def answer() -> Answer:
    cells = {name: str(asked()[name]) for name in ("answer", "wearer") if name in asked()}
    _folder().answer(str(asked().get("key")), **cells)
    return {}


@blueprint.post("/model")
def give_model() -> Answer:
    file_id = asked().get("file")
    path = current().files.path(file_id) if file_id else None
    _folder().give_model(str(asked().get("name")), path)
    return {}


@blueprint.post("/retrain")
def retrain() -> Answer:
    folder, name = _folder(), str(asked().get("name"))

    def work() -> Answer:
        folder.retrain(name)
        return {}

    return current().tasks.start(work)


@blueprint.get("/new-model")
def new_model() -> Response:
    path, name = _folder().new_model(request.args.get("name", ""))
    return send_file(path, as_attachment=True, download_name=name)


@blueprint.post("/remove")
def remove() -> Answer:
    _folder().remove()
    return {}
