"""From a table to the dataset that a model trains on."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message, sentences
from pibayes.model.scorer import MAX_CLASSES
from pibayes_trainer.base.dataset import Column, Dataset, Floats, message_of
from pibayes_trainer.base.recipe import NUMBER_METHODS, Recipe
from pibayes_trainer.base.threads import map_columns
from pibayes_trainer.kinds.table import roles
from pibayes_trainer.kinds.table.repeats import find_copies
from pibayes_trainer.reading import Table
from pibayes_trainer.reading.columns import (
    TYPE_WORDS,
    encode_categories,
    infer_type,
    read_column,
    stray_marks,
)
from pibayes_trainer.reading.for_model import labelled_rows

_MAX_NAMES_SHOWN = 60
_TYPED = Message("Read as {type}: {names}.")
_EMPTY = Message("Left out “{name}”, which is empty.")
_IDENTIFIER = Message(
    "Left out “{name}”, which looks like an identifier. To keep it, give it a --type."
)
GIVE_AWAY = Message(
    "“{name}” nearly gives the answer away. It is kept; if it is only known afterwards, "
    "leave it out (with --ignore)."
)
_GROUPED = Message(
    "“{name}” names people or units, so it is no evidence, and each is tested unseen. "
    "--shuffle turns this off."
)
_COPIES = Message(
    "{count:,} rows repeat an earlier row exactly. A row and its copies are tested together, "
    "as one unit. --shuffle turns this off."
)
_FORWARD = Message("Testing runs forward in time along “{name}”. --shuffle turns this off.")


def build_dataset(table: Table, recipe: Recipe) -> tuple[Dataset, Recipe]:
    """Also gives the recipe with the columns' real names. Adds to the table's notices."""
    table, label = labelled_rows(table, recipe)
    recipe = _with_real_names(table, replace(recipe, label=label))
    classes, codes = encode_categories(table.cells[label])
    table.notices.extend(stray_marks(label, classes))
    labels = codes.astype(np.intp)
    _check_classes(table, label, classes)
    recipe = replace(recipe, alert=recipe.alert or roles.common_yes(classes, labels))
    group = recipe.group or _find_group(table, recipe)
    unused = {label, group, *recipe.ignore}
    names = [name for name in table.names if name not in unused]
    read = map_columns(lambda name: _read_feature(table, name, recipe), names, len(table))
    columns = tuple(column for column, _ in read if column is not None)
    table.notices.extend(notice for _, notices in read for notice in notices)
    _report_types(table, columns)
    if not columns:
        raise PibayesError(
            "{path}: no column is left to learn from beside {label!r}. {notices}",
            path=table.path,
            label=label,
            notices=sentences([*table.notices, table.list_columns()]),
        )
    table.notices.extend(
        GIVE_AWAY.filled(name=column.name)
        for column in columns
        if roles.gives_label_away(column, labels)
    )
    groups = _groups(table, group) if group and not recipe.shuffle else None
    times = _times(table, columns, recipe) if groups is None and not recipe.shuffle else None
    if groups is None and times is None and not (recipe.shuffle or recipe.plain):
        groups = find_copies(columns, labels)
        if groups is not None:
            count = len(groups) - len(np.unique(groups))
            table.notices.append(_COPIES.filled(count=count))
    return Dataset(columns, tuple(classes), labels, groups, times), recipe


def _check_classes(table: Table, label: str, classes: list[str]) -> None:
    if len(classes) < 2:
        raise PibayesError(
            "{path}: the column {label!r} needs two different answers, but every row says "
            "{answer!r}. Add rows with another.",
            path=table.path,
            label=label,
            answer=classes[0],
        )
    if len(classes) > min(MAX_CLASSES, max(20, len(table) // 2)):
        raise PibayesError(
            "{path}: the column {label!r} has {count:,} different answers in {rows:,} rows. "
            "--label needs a column with a few, such as yes and no.",
            path=table.path,
            label=label,
            count=len(classes),
            rows=len(table),
        )


def _with_real_names(table: Table, recipe: Recipe) -> Recipe:
    changes: dict[str, Any] = {
        key: {table.find(name, f"--{key}"): value for name, value in getattr(recipe, key).items()}
        for key in ("type", "edges", "title", "unit")
    }
    for key in ("group", "time"):
        if (typed := getattr(recipe, key)) is not None:
            changes[key] = table.find(typed, f"--{key}")
            if changes[key] == recipe.label:
                raise PibayesError(
                    "--{key} and --label both name {typed!r}. Change one of them.",
                    key=key,
                    typed=typed,
                )
    for name in changes["edges"]:
        if (type := changes["type"].get(name)) in ("category", "text", "date"):
            raise PibayesError(
                "--edges cuts numbers, but --type makes {name!r} {type}. Drop one.",
                name=name,
                type=type,
            )
    ignore = tuple(table.find(name, "--ignore") for name in recipe.ignore)
    return replace(recipe, ignore=ignore, **changes)


def _find_group(table: Table, recipe: Recipe) -> str | None:
    if recipe.shuffle or recipe.plain or recipe.time:
        return None
    spoken_for = {recipe.label, *recipe.type, *recipe.edges}
    for cells in table.cells:
        if cells.name not in spoken_for and roles.holds_owners(cells):
            table.notices.append(_GROUPED.filled(name=cells.name))
            return cells.name
    return None


def _groups(table: Table, name: str) -> NDArray[Any]:
    """Rows that name nobody stay together, since they may all be one person's."""
    spellings, codes = encode_categories(table.cells[name])
    return np.array([*spellings, ""]).take(codes)


def _times(table: Table, columns: tuple[Column, ...], recipe: Recipe) -> Floats | None:
    name = recipe.time
    if name is None:
        dated = (c.name for c in columns if c.type == "date" and not roles.is_birth_date(c.name))
        name = next((n for n in dated if table.cells[n].count() >= 0.9 * len(table)), None)
        if name is None:
            return None
    is_number = recipe.time and infer_type(table.cells[name]) == "number"
    times = table.numbers(name).values if is_number else table.dates(name).seconds()
    if times.drop_nulls().n_unique() < 2:
        if recipe.time:
            raise PibayesError(
                "{path}: --time needs dates or numbers that vary in {name!r}",
                path=table.path,
                name=name,
            )
        return None
    if recipe.time is None:
        table.notices.append(_FORWARD.filled(name=name))
    return times.forward_fill().backward_fill().to_numpy()


def _read_feature(table: Table, name: str, recipe: Recipe) -> tuple[Column | None, list[Message]]:
    """The column, unless it is left out, and the notices about it."""
    cells = table.cells[name]
    if not cells.count():
        return None, [_EMPTY.filled(name=name)]
    declared = recipe.type.get(name)
    if name in recipe.edges or declared in NUMBER_METHODS:
        declared = "number"
    column, notices = read_column(table, name, declared or infer_type(cells), recipe.missing)
    if not declared and not recipe.plain and roles.is_identifier(cells, column):
        return None, [*notices, _IDENTIFIER.filled(name=name)]
    title, unit = message_of(recipe.title.get(name)), message_of(recipe.unit.get(name))
    return replace(column, title=title, unit=unit) if title or unit else column, notices


def _report_types(table: Table, columns: tuple[Column, ...]) -> None:
    for type, word in TYPE_WORDS.items():
        if names := [column.name for column in columns if column.type == type]:
            more = f", ... ({len(names):,})" if len(names) > _MAX_NAMES_SHOWN else ""
            shown = ", ".join(names[:_MAX_NAMES_SHOWN]) + more
            table.notices.append(_TYPED.filled(type=word, names=shown))
