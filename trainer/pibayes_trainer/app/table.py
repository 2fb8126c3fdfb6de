"""A table: see its first rows, learn to predict one column, and score a new file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from flask import Blueprint

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes_trainer import jobs
from pibayes_trainer.app.tasks import Answer
from pibayes_trainer.app.wording import describe_problem
from pibayes_trainer.app.workspace import asked, current, language
from pibayes_trainer.base.recipe import Recipe

blueprint = Blueprint("table", __name__)

_MAX_HEADER_ROW = 1000
_OPENING_LINES = 3
"""The verdict, its counts and the next step."""
_MODEL_NAME = Message("{name}-model.json")
_SCORED_NAME = Message("{name}-predictions{ending}")


@blueprint.post("/preview")
def preview() -> Answer:
    space, body = current(), asked()
    path, recipe = space.files.path(body.get("file")), _reading(body)

    return _start_reading(path, lambda: {"table": vars(jobs.preview_table(path, recipe))})


@blueprint.post("/train")
def train() -> Answer:
    space, body = current(), asked()
    path = space.files.path(body.get("file"))
    if not body.get("label"):
        raise PibayesError("Choose the column to predict.", field="label")
    recipe = replace(
        _reading(body),
        data=(path,),
        out=space.files.new_folder() / _MODEL_NAME.say(language(), name=path.stem),
        label=str(body["label"]),
        ignore=tuple(str(name) for name in body.get("ignore", ()) if name != body["label"]),
    )

    def work() -> Answer:
        trained = jobs.train(recipe)
        assert trained.written

        def write_report() -> Answer:
            page = jobs.report(trained).written
            return {"report": page and space.files.offer(page)}

        return {
            "is_useful": trained.scores.get("verdict") == "useful",
            "opening": trained.summary[:_OPENING_LINES],
            "details": trained.summary[_OPENING_LINES:-1],  # The last says where it was saved.
            "cautions": jobs.cautions(trained),
            "model": space.files.offer(trained.written),
            "report": space.tasks.start(write_report),
        }

    return space.tasks.start(work)


@blueprint.post("/predict")
def predict() -> Answer:
    space, body = current(), asked()
    model, path = space.files.path(body.get("model")), space.files.path(body.get("file"))
    recipe = _reading(body)
    ending = ".csv" if path.suffix.lower() in (".csv", ".tsv", ".txt") else ".xlsx"
    out = space.files.new_folder() / _SCORED_NAME.say(language(), name=path.stem, ending=ending)

    def work() -> Answer:
        scored = jobs.predict(str(model), path, out, recipe)
        return {"table": vars(scored.first_rows), "file": space.files.offer(out)}

    return _start_reading(path, work)


@blueprint.post("/model")
def check_model() -> Answer:
    jobs.load_for_predicting(str(current().files.path(asked().get("model"))))
    return {}


def _start_reading(path: Path, work: Callable[[], Answer]) -> Answer:
    """The answer names the sheets even with a problem, since choosing one may mend it."""

    def with_sheets() -> Answer:
        sheets = {"sheets": jobs.sheet_names(path)}
        try:
            return sheets | work()
        except PibayesError as error:
            return sheets | {"problem": describe_problem(error)}

    return current().tasks.start(with_sheets)


def _reading(body: dict[str, Any]) -> Recipe:
    chosen = {key: str(value) for key, value in body.get("reading", {}).items() if value}
    row = chosen.get("header_row", "").strip()
    if row and not (row.isdecimal() and len(row) < 5 and int(row) <= _MAX_HEADER_ROW):
        raise PibayesError(
            "Give a row number up to {most}, or 0 if the columns have no headings.",
            most=_MAX_HEADER_ROW,
            field="header_row",
        )
    return Recipe(
        language=language(),
        sheet=(chosen["sheet"],) if "sheet" in chosen else (),
        header_row=int(row) if row else None,
        encoding=chosen.get("encoding"),
        separator=chosen.get("separator"),
        decimal=chosen.get("decimal"),
        date_order=chosen.get("date_order"),
    )
