"""A user's table with the model's answers beside it."""

from typing import Any

import numpy as np
import polars as pl

from pibayes.base.messages import Message
from pibayes.model.scorer import Model
from pibayes_trainer.base.dataset import Column
from pibayes_trainer.base.progress import track
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.reading import Table
from pibayes_trainer.reading.columns import without_markers
from pibayes_trainer.reading.for_model import model_columns

HEADINGS = (
    Message("prediction"),
    Message("probability"),
    Message("reasons"),
    Message("left out"),
)
_CLASS_HEADING = Message("probability of {label}")
_WORKING = Message("Predicting")
_CAUSES = {
    "missing": Message("{name} (no value)"),
    "unknown": Message("{name} (never seen in training)"),
    "unreadable": Message("{name} (cannot be read)"),
}


def with_predictions(model: Model, table: Table, recipe: Recipe) -> pl.DataFrame:
    """A row with nothing usable gets no label, since that would be the prior's guess alone."""
    language = recipe.language
    columns = model_columns(model, table, recipe)
    names = [column.name for column in columns]
    values = [_as_cells(column, table, recipe.missing) for column in columns]
    rows = zip(*values, strict=True) if columns else [()] * len(table)
    answers = []
    for row in track(rows, _WORKING.say(language), len(table)):
        prediction = model.predict_one(dict(zip(names, row, strict=True)))
        left_out = (_CAUSES[why].say(language, name=n) for n, why in prediction.left_out.items())
        label = prediction.label if prediction.has_evidence else None
        probability = None if label is None else round(prediction.probabilities[label], 4)
        reasons = "; ".join(prediction.explain(language))
        shares = (
            None if label is None else round(prediction.probabilities[name], 4)
            for name in model.classes
        )
        answers.append((label, probability, reasons, "; ".join(left_out) or None, *shares))
    headings = [*HEADINGS, *(_CLASS_HEADING.filled(label=name) for name in model.classes)]
    types = [pl.String, pl.Float64, pl.String, pl.String, *[pl.Float64] * len(model.classes)]
    schema = {
        _unused(heading.say(language), table.names): type
        for heading, type in zip(headings, types, strict=True)
    }
    return table.cells.hstack(pl.DataFrame(answers, schema, orient="row"))


def _as_cells(column: Column, table: Table, markers: tuple[str, ...]) -> list[Any]:
    """Where nothing could be read the cell stays as written, for the model to tell why."""
    name = table.find(column.name, Message("the model"))
    written = without_markers(table, markers, [name]).cells[name].to_numpy()
    is_none = np.isnan(column.values) if column.type == "number" else ~column.values.astype(bool)
    return list(np.where(is_none, written, column.values.astype(object)))


def _unused(name: str, taken: list[str]) -> str:
    candidates = (name, *(f"{name} ({number})" for number in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)
