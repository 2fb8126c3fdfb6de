"""Works out what type a column is, and gives its values in that type."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pibayes.base.messages import Message
from pibayes.model.values import read_category, read_number
from pibayes_trainer.base.dataset import Coded, Column
from pibayes_trainer.reading import Table
from pibayes_trainer.reading.dates import looks_like_date
from pibayes_trainer.reading.grid import spread, tidy
from pibayes_trainer.reading.numbers import looks_like_number, without_unit

_MOST = 0.8
_MAX_SCALE_STEPS = 12
_NO_FIGURE = r"^(?:[\W_]*|#.*|n/?a|nan|null|none|unknown|missing|无|未知|未测)$"
_DATE_NAME = re.compile(r"(?<![a-z])date|Date|DATE|日期")

_STRAYS = Message(
    "“{name}”: left out {count:,} cells that hold no {type}, such as {examples} (line {line})."
)
_STRAY_MARKS = " .。,、;:!"
_MARKED = Message(
    "“{name}”: these differ only by punctuation, and count as different values: {pairs}. If they "
    "are the same, correct the cells."
)
_PERCENT = Message("“{name}”: percentages count as shares, so 12% is 0.12.")
TYPE_WORDS = {
    "number": Message("number"),
    "category": Message("category"),
    "text": Message("text"),
    "date": Message("date"),
}


def without_markers(table: Table, markers: Sequence[str], names: Sequence[str] = ()) -> Table:
    """The table with its declared "no value" markers made empty, in these columns or all."""
    if not markers:
        return table
    keys = {read_category(marker) for marker in markers}
    columns = []
    for cells in map(table.cells.get_column, names or table.names):
        distinct = cells.drop_nulls().unique()
        key = tidy(distinct).str.replace(r"^(-?[0-9]+)\.0+$", "$1")
        is_marker = cells.is_in(distinct.filter(key.is_in(list(keys))).to_list()).fill_null(False)
        columns.append(cells.set(is_marker, None))
    return replace(table, cells=table.cells.with_columns(columns))


def infer_type(cells: pl.Series) -> str:
    sample = spread(cells)
    is_date_name = _DATE_NAME.search(cells.name)
    if not is_date_name and not sample.cast(pl.Float64, strict=False).null_count():
        return "number"
    tidied = tidy(sample)
    distinct = tidied.unique()
    if not distinct.str.contains("[0-9]").any():
        return _text_or_category(distinct, len(sample))
    telling = sample.filter(~tidied.str.contains(_NO_FIGURE))
    # A few sizes such as "5 kg" and "10 kg" do as well as categories.
    is_measured = len(distinct) > _MAX_SCALE_STEPS
    is_number = looks_like_number(without_unit(tidy(telling)) if is_measured else telling)
    may_be_dates = len(telling) and (is_date_name or not _are_most(is_number))
    if may_be_dates and _are_most(looks_like_date(telling)):
        return "date"
    if len(telling) and (_are_most(is_number) or _has_few_words(telling, is_number)):
        # In "0, 1, 2, 3+" the odd one out is an answer like the others.
        odd = telling.filter(~is_number)
        is_scale = not is_measured and len(odd) > 1 and odd.str.contains("[0-9]").all()
        return "category" if is_scale else "number"
    return _text_or_category(distinct, len(sample))


def _text_or_category(distinct: pl.Series, row_count: int) -> str:
    is_varied = len(distinct) > 0.5 * row_count or len(distinct) > 300
    if not is_varied or len(distinct) <= 3:
        return "category"
    words = distinct.str.count_matches(r"\p{Han}{1,2}|[^\s\p{Han}]+").to_numpy()
    return "text" if words.mean() >= 3 else "category"


def _are_most(flags: pl.Series) -> bool:
    return flags.sum() >= _MOST * len(flags)


def _has_few_words(cells: pl.Series, is_number: pl.Series) -> bool:
    """Many different numbers beside a word or two, such as "unable", are still a measurement."""
    return cells.filter(is_number).n_unique() >= 5 * max(2, cells.filter(~is_number).n_unique())


def read_column(
    table: Table, name: str, type: str, markers: Sequence[str]
) -> tuple[Column, list[Message]]:
    """Also gives notices, such as of the cells that do not fit the type and are left out."""
    notices: list[Message] = []
    cells = table.cells[name]
    values: NDArray[Any]
    if type == "number":
        numbers = table.numbers(name)
        notices += _strays(table, name, type, numbers.values)
        if numbers.has_percent:
            notices.append(_PERCENT.filled(name=name))
        values = numbers.values.to_numpy()
        if marked := [number for number in map(read_number, markers) if number is not None]:
            values = np.where(np.isin(values, marked), np.nan, values)
    elif type == "date":
        days = table.dates(name).iso()
        notices += _strays(table, name, type, days)
        values = days.to_numpy()
    elif type == "text":
        values = cells.to_numpy()
    else:
        coded = encode_categories(cells)
        return Column.of_categories(name, coded, tuple(markers)), stray_marks(name, coded[0])
    return Column(name, type, values, missing=tuple(markers)), notices


def encode_categories(cells: pl.Series) -> Coded:
    """Each category goes by its commonest spelling."""
    written = cells.unique().drop_nulls().to_list()
    rows = cells.cast(pl.Enum(written)).to_physical().cast(pl.Int32).fill_null(len(written))
    places_written = rows.to_numpy().astype(np.intp)
    counts = np.bincount(places_written, minlength=len(written) + 1)[:-1].tolist()
    keys = [read_category(cell) for cell in written]
    votes: dict[str, dict[str, int]] = {}
    for cell, key, count in zip(written, keys, counts, strict=True):
        if key is not None:
            spelling = key if read_number(key) is not None else " ".join(cell.split())
            tally = votes.setdefault(key, {})
            tally[spelling] = tally.get(spelling, 0) + count
    chosen = {key: max(zip(tally.values(), tally, strict=True))[1] for key, tally in votes.items()}
    spellings = sorted(chosen.values())
    places = {spelling: place for place, spelling in enumerate(spellings)}
    codes = np.array([*(-1 if key is None else places[chosen[key]] for key in keys), -1], np.int32)
    return Coded(spellings, codes[places_written])


def stray_marks(name: str, spellings: Sequence[str]) -> list[Message]:
    """They are not merged, since the model would not merge them when it runs."""
    plain = {read_category(spelling): spelling for spelling in spellings}
    pairs = [
        f"{spelling!r} / {plain[bare]!r}"
        for key, spelling in plain.items()
        if key and (bare := key.strip(_STRAY_MARKS)) != key and bare in plain
    ]
    return [_MARKED.filled(name=name, pairs=", ".join(pairs[:5]))] if pairs else []


def _strays(table: Table, name: str, type: str, read: pl.Series) -> list[Message]:
    cells = table.cells[name]
    if read.null_count() == cells.null_count():
        return []
    rows = (read.is_null() & cells.is_not_null()).arg_true()
    examples = cells.gather(rows).str.strip_chars().str.head(30).unique(maintain_order=True)
    return [
        _STRAYS.filled(
            name=name,
            count=len(rows),
            type=TYPE_WORDS[type],
            examples=", ".join(map(repr, examples.head(3))),
            line=table.lines[rows[0]],
        )
    ]
