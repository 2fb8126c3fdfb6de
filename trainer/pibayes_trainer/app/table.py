"""A table: see its first rows, learn to predict one column, and score a new file."""

from dataclasses import replace

from flask import Blueprint

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes_trainer import jobs
from pibayes_trainer.app.reading import chosen_reading, start_reading
from pibayes_trainer.app.tasks import Answer
from pibayes_trainer.app.workspace import asked, current, language

blueprint = Blueprint("table", __name__)

_OPENING_LINES = 3
"""The verdict, its counts and the next step."""
_MODEL_NAME = Message("{name}-model.json")
_SCORED_NAME = Message("{name}-predictions{ending}")


@blueprint.post("/preview")
def preview() -> Answer:
    space, body = current(), asked()
    path, recipe = space.files.path(body.get("file")), chosen_reading(body)

    return start_reading(path, lambda: {"table": vars(jobs.preview_table(path, recipe))})


@blueprint.post("/train")
def train() -> Answer:
    space, body = current(), asked()
    path = space.files.path(body.get("file"))
    if not body.get("label"):
        raise PibayesError("Choose the column to predict.", field="label")
    recipe = replace(
        chosen_reading(body),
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
    recipe = chosen_reading(body)
    ending = ".csv" if path.suffix.lower() in (".csv", ".tsv", ".txt") else ".xlsx"
    out = space.files.new_folder() / _SCORED_NAME.say(language(), name=path.stem, ending=ending)

    def work() -> Answer:
        scored = jobs.predict(str(model), path, out, recipe)
        return {"table": vars(scored.first_rows), "file": space.files.offer(out)}

    return start_reading(path, work)


@blueprint.post("/model")
def check_model() -> Answer:
    jobs.load_for_predicting(str(current().files.path(asked().get("model"))))
    return {}
