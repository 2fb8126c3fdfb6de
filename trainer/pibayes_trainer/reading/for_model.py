"""Reads a table for a model that already exists."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.model.scorer import Model
from pibayes.model.values import read_category
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.reading import Table, match_column, read_table
from pibayes_trainer.reading.columns import encode_categories, read_column, without_markers
from pibayes_trainer.reading.layout import list_lines

_LAYOUT_KEYS = ("encoding", "separator", "sheet", "header_row")

_UNLABELLED = Message("Left out the lines with nothing under “{name}”: {lines}.")
_ABSENT = Message("{file} lacks these columns of the model, so they add no evidence: {names}.")


def with_remembered(recipe: Recipe, model: Model, keys: Sequence[str]) -> Recipe:
    """Fills in the choices that the model was trained with, unless the user has made others."""
    remembered = model.origin.get("recipe", {})
    changes: dict[str, Any] = {
        key: tuple(value) if isinstance(value := remembered[key], list) else value
        for key in keys
        if key in remembered and getattr(recipe, key) in (None, ())
    }
    return replace(recipe, **changes)


def read_for_model(model: Model, path: Path, recipe: Recipe) -> Table:
    """A new file may be saved differently, so the remembered layout is only the second try."""
    recipe = with_remembered(recipe, model, ("decimal", "date_order"))
    as_trained = with_remembered(recipe, model, _LAYOUT_KEYS)
    tables, problems = [], []
    for choices in (recipe, as_trained) if as_trained != recipe else (recipe,):
        try:
            tables.append(read_table(path, choices, list(model.inputs)))
        except PibayesError as error:
            problems.append(error)
    if not tables:
        raise problems[0]
    if not (tables[0].encoding or "utf").lower().startswith("utf"):
        tables.reverse()  # Old encodings are only ever guessed, so the remembered one wins a tie.
    table = max(tables, key=lambda table: len(_sources(model, table)))
    if not len(table):
        raise PibayesError(
            "{path}: there are no rows. Give a header and a row for each case.", path=path
        )
    if not (sources := _sources(model, table)) and model.inputs:
        raise PibayesError(
            "{path} has none of the model's columns: {inputs}. Name them so in its header. "
            "{columns}",
            path=path,
            inputs=", ".join(model.inputs),
            columns=table.list_columns(),
        )
    if absent := ", ".join(name for name in model.inputs if name not in sources):
        table.notices.append(_ABSENT.filled(file=path.name, names=absent))
    return table


def model_columns(model: Model, table: Table, recipe: Recipe) -> tuple[Column, ...]:
    """Those of the model's inputs that the table has, under the model's names and types."""
    columns = []
    for name, source in _sources(model, table).items():
        wanted = model.inputs[name]
        markers = [*recipe.missing, *filter(None, wanted.missing_keys)]
        blanked = without_markers(table, markers, [source])
        column, notices = read_column(blanked, source, wanted.type, markers)
        table.notices.extend(notices)
        columns.append(replace(column, name=name, title=wanted.title, unit=wanted.unit))
    return tuple(columns)


def labelled_rows(table: Table, recipe: Recipe) -> tuple[Table, str]:
    """The rows that have an answer, with declared markers made empty, and the answers' column."""
    if not len(table):
        raise PibayesError(
            "{path}: there are no rows. Give a header and a row for each case.", path=table.path
        )
    if recipe.label is None:
        raise PibayesError(
            "{path}: name the column of answers with --label. {columns}",
            path=table.path,
            columns=table.list_columns(),
        )
    label = table.find(recipe.label, "--label")
    table = without_markers(table, recipe.missing)
    if not table.cells[label].count():
        raise PibayesError(
            "{path}: the column {label!r} is empty. Fill in the answers.",
            path=table.path,
            label=label,
        )
    if table.cells[label].has_nulls():
        has_label = table.cells[label].is_not_null().to_numpy()
        lines = list_lines(table.lines[~has_label])
        table.notices.append(_UNLABELLED.filled(name=label, lines=lines))
        table = table.keep(has_label)
    return table, label


def labelled_dataset(model: Model, table: Table, recipe: Recipe) -> Dataset:
    table, label = labelled_rows(table, recipe)
    spellings, codes = encode_categories(table.cells[label])
    known = {read_category(name): place for place, name in enumerate(model.classes)}
    labels = np.array([known.get(read_category(name), -1) for name in spellings], np.intp)[codes]
    if len(strange := np.flatnonzero(labels < 0)):
        raise PibayesError(
            "{where}: the model does not know the label {label!r}. Use one of: {labels}",
            where=table.where(int(strange[0])),
            label=spellings[codes[strange[0]]],
            labels=", ".join(model.classes),
        )
    columns = model_columns(model, table, recipe)
    return Dataset(columns, tuple(model.classes), labels, class_titles=model.class_titles)


def _sources(model: Model, table: Table) -> dict[str, str]:
    """The table's name for each input that it has."""
    found = {name: match_column(name, table.names) for name in model.inputs}
    return {name: source for name, source in found.items() if source is not None}
