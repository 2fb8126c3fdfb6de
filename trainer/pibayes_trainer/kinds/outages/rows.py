"""What each row of a log says, with its ditto marks filled in and all of it read for danger."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from pibayes.kinds.outages.events import fill_ditto
from pibayes.kinds.outages.safety import SafetyRule, tells_of_rescue
from pibayes.model.values import fold
from pibayes_trainer.kinds.outages.heading_words import LIFT_STATE, REMARKS
from pibayes_trainer.kinds.outages.headings import Headings
from pibayes_trainer.kinds.outages.lift_names import name_lifts
from pibayes_trainer.kinds.outages.states import State, is_void, read_state, simplified
from pibayes_trainer.kinds.outages.times import When, read_ends, read_starts
from pibayes_trainer.reading import Table

_RUNNING_NUMBER = re.compile(r"序号?|序號|#|no\.?|row|s/n")
_NO_PLACE = r"(?i)^\s*(?:#?n/a|nan|null|#[a-z/0]+[!?]|[-—/?]+)\s*$"
_NO_FAULT = re.compile(
    r"(?:[本今当][日天周月]|电梯)*(?:无(?:故障|异常)|(?:运行|一切)?正常)"
    r"|no (?:faults?|issues?|breakdowns?)(?: today| reported| this \w+)?|nothing to report|all ok"
)
_FEW_ROWS = 3
_NOTHING = ("无", "nil", "none")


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
    is_no_fault: bool
    """A day with nothing to report, or a cancelled job."""
    remark: str | None
    """A column of remarks that alone calls the fault repaired."""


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
        name: {
            text
            for text in _worded(cells[name], name in times)
            if safety.is_danger(name, text) or tells_of_rescue(name, text)
        }
        for name in rest
    }
    dangers = {name: texts for name, texts in dangers.items() if texts}
    units = name_lifts(table, headings.unit, same)
    remarks = [name for name in others if REMARKS.search(fold(name))]
    lift_states = [name for name in others if _says_how_left(cells[name])]
    places = [
        name_lifts(table, headings.unit[:n], {}) for n in range(len(headings.unit) - 1, 0, -1)
    ]
    starts = read_starts(table, headings.reported, [units, *places])
    ends = read_ends(table, headings.restored, starts)
    for row, unit, reported, restored in zip(
        cells.iter_rows(named=True),
        units,
        starts,
        ends,
        strict=True,
    ):
        telling = [(name, row[name]) for name, texts in dangers.items() if row[name] in texts]
        symptom = safety.whole_symptom(next((row[n] for n in headings.symptom), None), telling)
        filled = {name: row[name] for name in others if row[name]}
        worded = [n for n in headings.restored if not (restored.moment and _has_digit(row[n]))]
        said = _said(row, headings.state, worded)
        # A visit may end with the lift still down. That it runs closes no fault, though.
        if down := next((n for n in lift_states if _says_open(row[n], n)), None):
            said = Said("open", down, row[down])
        # A forecast is no restore and no doubt, but the technician should see it.
        if not restored.moment and (waits := [n for n in worded if _says_open(row[n], n)]):
            filled |= {name: row[name] for name in waits if len(row[name]) > 1}
            restored = When(None)
        is_silent = not (said or restored.written)
        is_no_fault = not safety.match(symptom) and (
            is_void(said.written) if said else is_silent and _tells_of_none(symptom, reported)
        )
        remark = next((n for n in remarks if is_silent and _says_closed(row[n])), None)
        lacks = next((name for name in headings.unit[:-1] if not row.get(name, True)), None)
        symptom = symptom and symptom.strip()
        yield LogRow(unit, symptom, reported, restored, filled, said, lacks, is_no_fault, remark)


def _says_how_left(cells: pl.Series) -> bool:
    """One that mostly says “stopped” tells how the lift was found."""
    if not LIFT_STATE.fullmatch(simplified(cells.name)):
        return False
    return sum(_says_open(cell, cells.name) for cell in cells) <= max(_FEW_ROWS, len(cells) / 3)


def _has_digit(cell: str | None) -> bool:
    return any(map(str.isdigit, cell or ""))


def _says_open(cell: str | None, heading: str) -> bool:
    return read_state(cell, heading) == "open"


def _says_closed(cell: str | None) -> bool:
    return read_state(cell) == "closed"


def _tells_of_none(symptom: str | None, reported: When) -> bool:
    """At a time of day, a bare "none" may be a fault that nobody described."""
    words = fold(symptom or "").strip(".。")
    return bool(_NO_FAULT.fullmatch(words)) or (words in _NOTHING and not reported.has_clock)


def _without_false_places(table: Table, headings: Headings) -> Table:
    """n/a or a formula's error names no building, so it counts as blank."""
    places = pl.col([name for name in headings.unit[:-1] if name in table.names]).cast(pl.String)
    return replace(table, cells=table.cells.with_columns(places.str.replace(_NO_PLACE, "")))


def _said(row: dict[str, str], states: tuple[str, ...], untimed: list[str]) -> Said | None:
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
