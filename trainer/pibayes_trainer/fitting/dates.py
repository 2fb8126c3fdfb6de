"""Dates are fitted as their parts, each for the while an ordinary column."""

from dataclasses import replace
from typing import Any

import numpy as np

from pibayes.model.dates import PARTS
from pibayes.model.document import Node
from pibayes.model.inputs import Input
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.fitting.tables import Feature

_JOINT = "\0\0"


def split_dates(dataset: Dataset, inputs: dict[str, dict[str, Any]]) -> Dataset:
    columns: list[Column] = []
    for column in dataset.columns:
        is_date = column.type == "date"
        columns += _parts(column, Input(Node(inputs[column.name]))) if is_date else [column]
    return replace(dataset, columns=tuple(columns))


def is_part(column: Column) -> bool:
    return _JOINT in column.name


def name_part(feature: Feature) -> Feature:
    """The feature as the model file has it: the date's name, and which part."""
    name, _, part = feature.get("input", "").partition(_JOINT)
    if not part:
        return feature
    return {"type": None, "input": None, "part": part} | feature | {"input": name}


def _parts(column: Column, source: Input) -> list[Column]:
    cells = column.values.tolist()
    moments = {cell: source.read(cell) for cell in set(cells)}
    columns = []
    for name, part in PARTS.items():
        values = {cell: m and source.calendar.part(name, m) for cell, m in moments.items()}
        if len(set(values.values()) - {None}) > 1:
            dtype = np.float64 if part.type == "number" else object
            array = np.array([values[cell] for cell in cells], dtype=dtype)
            columns.append(Column(column.name + _JOINT + name, part.type, array))
    return columns
