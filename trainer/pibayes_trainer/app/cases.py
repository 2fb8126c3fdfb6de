"""Job 3: confirm the cases that devices exported, and retrain on them."""

import re
from typing import Any

from flask import Blueprint, Response, request, send_file

from pibayes.base.errors import PibayesError
from pibayes.base.export_format import BEFORE_S
from pibayes.base.messages import LANGUAGES, GivenWords
from pibayes.kinds.load import shipped_models
from pibayes.model.scorer import Model
from pibayes_trainer.app.tasks import Answer
from pibayes_trainer.app.workspace import asked, current, language
from pibayes_trainer.retraining import trial
from pibayes_trainer.retraining.case_folder import CaseFolder, chosen_option
from pibayes_trainer.retraining.cases import TRACE_STEP_S
from pibayes_trainer.retraining.sheet import VERDICT_WORDS, Entry, answer_options, describe_readings

blueprint = Blueprint("cases", __name__)
CASES_PER_PAGE = 10


def _folder() -> CaseFolder:
    """Beside the work folder, which does not outlast the app."""
    return CaseFolder(current().files.folder.parent / "corrections")


@blueprint.post("/show")
def show() -> Answer:
    """With no `page`, the first that has a case to answer."""
    folder = _folder()
    place = {"folder": str(folder.path), "is_kept": folder.path.exists()}
    try:
        entries = folder.entries()
        models, details = folder.models(entries), folder.details()
    except PibayesError as error:
        return place | {"trouble": error.message, "total": 0, "cases": [], "models": []}
    chosen = [chosen_option(entry.answer, models.get(entry.case.model)) for entry in entries]
    starts = range(0, len(entries) or 1, CASES_PER_PAGE)
    waiting = [number for number, option in enumerate(chosen) if option is None]
    if type(page := asked().get("page")) is not int:
        page = waiting[0] // CASES_PER_PAGE if waiting else 0
    page = max(0, min(page, len(starts) - 1))
    return place | {
        "total": len(entries),
        "waiting": len(waiting),
        "page": page,
        "pages": len(starts),
        "cases": [
            _describe_case(entry, models.get(entry.case.model), details.get(entry.case.key, {}))
            for entry in entries[starts[page] :][:CASES_PER_PAGE]
        ],
        "models": [
            _describe_model(folder, name, models.get(name), entries)
            for name in sorted({entry.case.model for entry in entries})
        ],
    }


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
        trial.run_trial(folder, name)
        return {}

    return current().tasks.start(work)


@blueprint.get("/new-model")
def new_model() -> Response:
    name = request.args.get("name", "")
    path = trial.new_model_file(_folder(), name)
    version = _folder().read_note("trials")[name]["version"]
    return send_file(path, as_attachment=True, download_name=_file_name(name, version))


@blueprint.post("/remove")
def remove() -> Answer:
    _folder().remove()
    return {}


def _file_name(name: str, version: str) -> str:
    """Easy to type on the Pi, and never that of an earlier download, which a browser would keep."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', name).strip('-')[:30] or 'model'}-{version[:6]}.json"


def _describe_case(entry: Entry, model: Model | None, details: dict[str, Any]) -> Answer:
    case, chosen = entry.case, chosen_option(entry.answer, model)
    readings = {code: describe_readings(case, model, code) for code in LANGUAGES}
    trace = details.get("trace")
    return {
        "answer": chosen and chosen.say("en"),
        "wearer": entry.person,
        "key": case.key,
        "time": case.time,
        "source": " · ".join(filter(None, [case.device, case.sensor, case.model])),
        "said": model.class_titles.get(case.label or "", case.label) if model else case.label,
        "verdict": VERDICT_WORDS[case.verdict],
        "by": case.by,
        "note": case.note,
        "readings": GivenWords(readings),
        "can_teach": case.features is not None,
        "options": [{"value": each.say("en"), "title": each} for each in answer_options(model)],
        "signal": trace and {"steps": trace, "step_s": TRACE_STEP_S, "from_s": -BEFORE_S},
        "blocks": case.picture,
    }


def _describe_model(
    folder: CaseFolder, name: str, model: Model | None, entries: list[Entry]
) -> Answer:
    own = [entry for entry in entries if entry.case.model == name]
    outcome = model and trial.current_trial(folder, model, own)
    return {
        "name": name,
        "total": len(own),
        "answered": sum(chosen_option(entry.answer, model) is not None for entry in own),
        "is_given": folder.has_own_model(name),
        "is_shipped": name in shipped_models(),
        "is_missing": model is None,
        "obstacle": trial.why_untrainable(model),
        "others": trial.other_versions(folder, model, own) if model else [],
        "trial": outcome and outcome | {"file": _file_name(name, outcome["version"])},
    }
