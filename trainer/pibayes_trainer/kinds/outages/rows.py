"""What each row of a log says, with its ditto marks filled in and all of it read for danger."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from pibayes.kinds.outages.events import fill_ditto
from pibayes.kinds.outages.safety import SafetyRule
from pibayes.model.values import fold
from pibayes_trainer.kinds.outages.headings import Headings
from pibayes_trainer.kinds.outages.lift_names import name_lifts
from pibayes_trainer.kinds.outages.states import State, read_state
from pibayes_trainer.kinds.outages.times import When, read_times
from pibayes_trainer.reading import Table

_RUNNING_NUMBER = re.compile(r"序号?|序號|#|no\.?|row|s/n")
_NO_PLACE = r"(?i)^\s*(?:#?n/a|nan|null|#[a-z/0]+[!?]|[-—/?]+)\s*$"


class Said(NamedTuple):
    """What a cell says of whether the fault is over."""

    state: State
    column: str
    written: str


class LogRow(NamedTuple):
    unit: str | None
    symptom: str | None
    reported: When
    restored: When
    others: dict[str, str]
    """The remaining cells that are filled, by heading, without a running number."""
    said: Said | None
    lacks: str | None
    """A column that is part of the lift's name, but blank in this row."""


def with_dittos_filled(table: Table) -> Table:
    return replace(table, cells=table.cells.with_columns(map(_filled, table.cells)))


def read_rows(
    table: Table, headings: Headings, safety: SafetyRule, same: Mapping[str, str]
) -> Iterator[LogRow]:
    table = _without_false_places(table, headings)
    cells = table.cells.select(pl.all().cast(pl.String).str.strip_chars())
    times = (*headings.reported, *headings.restored)
    rest = [name for name in table.names if name not in (headings.unit[-1], *headings.symptom)]
    taken = (*times, *headings.unit)
    others = [n for n in rest if n not in taken and not _RUNNING_NUMBER.fullmatch(fold(n))]
    # A column repeats itself, so each of its texts is judged once.
    dangers = {
        name: {text for text in _worded(cells[name], name in times) if safety.is_danger(name, text)}
        for name in rest
    }
    dangers = {name: texts for name, texts in dangers.items() if texts}
    units = name_lifts(table, headings.unit, same)
    ends = [When(None)] * len(table)
    for row, unit, reported, restored in zip(
        cells.iter_rows(named=True),
        units,
        read_times(table, headings.reported, units=units),
        read_times(table, headings.restored, is_end=True) if headings.restored else ends,
        strict=True,
    ):
        telling = [(name, row[name]) for name, texts in dangers.items() if row[name] in texts]
        symptom = safety.whole_symptom(next((row[n] for n in headings.symptom), None), telling)
        filled = {name: row[name] for name in others if row[name]}
        said = _said(row, headings.state, () if restored.moment else headings.restored)
        lacks = next((name for name in headings.unit[:-1] if not row.get(name, True)), None)
        yield LogRow(unit, symptom and symptom.strip(), reported, restored, filled, said, lacks)


def _without_false_places(table: Table, headings: Headings) -> Table:
    """n/a or a formula's error names no building, so it counts as blank."""
    places = pl.col([name for name in headings.unit[:-1] if name in table.names]).cast(pl.String)
    return replace(table, cells=table.cells.with_columns(places.str.replace(_NO_PLACE, "")))


def _said(row: dict[str, str], states: tuple[str, ...], untimed: tuple[str, ...]) -> Said | None:
    """A word or a tick may also stand in place of the time. If two disagree, it is not closed."""
    found = [
        Said(state, name, row[name])
        for name in (*states, *untimed)
        if (state := read_state(row[name], name)) and (name in states[:1] or state != "unknown")
    ]
    if {said.state for said in found} >= {"open", "closed"}:
        return found[0]._replace(state="unknown", written=" / ".join(s.written for s in found))
    return min(found, key=lambda said: said.state == "closed", default=None)


def _worded(cells: pl.Series, is_time: bool) -> pl.Series:
    distinct = cells.drop_nulls().unique()
    return distinct.filter(distinct.str.contains(r"\p{L}{2}")) if is_time else distinct


def _filled(cells: pl.Series) -> pl.Series:
    texts, above = [], None
    for text in cells.cast(pl.String):
        texts.append(above := fill_ditto(text, above))
    return pl.Series(cells.name, texts, pl.String)
