"""Reads a fault log as people keep it, and accounts for every row."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Language, Message
from pibayes.kinds.outages.faults import names_no_fault, wording_of
from pibayes.kinds.outages.history import HOUR_S
from pibayes.kinds.outages.safety import SafetyRule
from pibayes.kinds.outages.times import LOCAL, read_time, read_zone
from pibayes.model.values import read_category
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.outages.date_parts import with_parts_joined
from pibayes_trainer.kinds.outages.headings import (
    USUAL_HEADINGS,
    Headings,
    find_headings,
    unused_places,
)
from pibayes_trainer.kinds.outages.lift_names import SHEET, alike_names
from pibayes_trainer.kinds.outages.rows import LogRow, read_rows, with_dittos_filled
from pibayes_trainer.kinds.outages.subheadings import with_blanks_filled, with_subheadings
from pibayes_trainer.kinds.outages.times import moment_after
from pibayes_trainer.reading import Table, read_table
from pibayes_trainer.reading.columns import without_markers
from pibayes_trainer.reading.layout import list_lines

MAX_LOG_ROWS = 1_000_000
_CLOCK_ERROR_S = HOUR_S
_WIDEST_OFFSET_S = 14 * HOUR_S

_COLUMNS = Message(
    "Columns read: lift “{unit}”, symptom “{symptom}”, reported “{reported}”, "
    "restored “{restored}”."
)
_STATE_COLUMN = Message("The column “{name}” says which faults are still open.")
_THE_SHEET = Message("the sheet's name")
_ALIKE = Message(
    "These names look alike, and were kept as different lifts: {names}. If they are one lift, "
    "add: {options}"
)
_MAX_ALIKE_NOTICES = 20
_UNKNOWN_STATES = Message(
    "These words in “{name}” are not known to mean repaired, so only a restore time closes their "
    "rows: {words}. Write “done” or “open” in their place."
)
_UNTIMED = Message("Rows closed with no time of restoring, whose length is unknown")
_CONFLICTS = Message(
    "Check these rows: their state and restore time disagree, so they count as open"
)
_PLACELESS = Message("Check these rows: a part of the lift's name is blank")
_IS_CONFLICT = Message("check this row: it says “{state}”, but its restore time is “{written}”")
_IS_UNKNOWN = Message("check this row: “{state}” does not say whether it is repaired")
_IS_PLACELESS = Message("check this row: “{name}” is blank, so it may be another lift")
_IS_STRAY = Message("check this row: it lacks a lift or a readable time")
_FILTERED = Message("Rows left out by the filter ({filters}): {count:,}.")
_ROWS = Message("{what}: {count:,} (lines: {lines}).")
_STRAY = Message("Rows with no lift or no readable report time, left out of the history")
_REPEATED = Message("Rows that repeat another row, counted once")
_RESTORES = Message("Rows taken as the restore of an open row with the same lift and report time")
_TWINS = Message("Rows that share a lift and report time but differ, kept as faults of their own")
_UNSURE = Message(
    "Check these rows: their restore time is unreadable or in the future, so they count as open"
)
_FUTURE = Message(
    "Check these rows, reported in the future by this computer's clock, and never learnt from"
)
_IS_TWIN = Message("another row has the same lift and time")
_TWIN_HAS = Message("this row has {cells}")
_IS_UNSURE = Message(
    "check this row: “{written}” is no past time of restoring, so it may still be open"
)
_IS_FUTURE = Message("check this row: it is reported in the future")
_IS_HIDDEN = Message("check this row: it is hidden in the sheet")
_BACKWARDS = Message("Rows restored before they were reported, whose length is unknown")
_NO_CLOCK = Message("Rows with a date but no time of day, whose length is unknown")
_NEXT_DAY = Message("Rows restored at an earlier hour with no date, taken as the next day")
_AFTERNOON = Message("Rows restored at an earlier hour with no date, taken as that afternoon")
_AS_ABOVE = Message("Rows with a blank building or day, taken as that of the row above")
_NO_FAULT = Message("Rows that are cancelled or report no fault, left out")
_IS_REMARKED = Message("check this row: only “{name}” says that it is repaired")
_UNUSED_PLACE = Message(
    "“{name}” was not taken as part of a lift's name. If it names a building, choose it too "
    '(--column "unit={parts}"), or lifts with the same number count as one.'
)
_OVERLAPPING = Message(
    "Rows reported before the lift's last fault was restored, kept as faults of their own"
)


@dataclass(frozen=True, slots=True)
class Entry:
    """One fault. Its first four fields are the event that the extractor takes."""

    unit: str | None
    reported: str | None
    symptom: str | None
    restored: str | None
    row: int
    reported_s: float = np.nan
    restored_s: float | None = None
    has_clocks: bool = True
    number: int = 0
    """Tells apart the faults of one lift and time."""
    is_future: bool = False
    may_be_restored: bool = False
    doubts: tuple[str, ...] = ()
    """What whoever reads the repair list should check."""
    is_untimed: bool = False
    """Closed, but the log does not say when. `restored` then repeats `reported`, which is how the
    Pi is told so, and `has_clocks` is false: no length may be taken from it."""
    others: tuple[tuple[str, str], ...] = ()
    """An open fault's remaining cells, each with its heading, for the repair list."""

    @property
    def event(self) -> tuple[str | None, str | None, str | None, str | None]:
        return self.unit, self.reported, self.symptom, self.restored

    @property
    def is_stray(self) -> bool:
        return bool(np.isnan(self.reported_s))

    @property
    def is_backwards(self) -> bool:
        return self.restored_s is not None and self.restored_s < self.reported_s


class Problem(NamedTuple):
    row: int | None
    """Its place in the table, from 0."""
    column: str | None
    message: Message


@dataclass(frozen=True)
class Log:
    table: Table
    faults: list[Entry]
    """In the order in which they were reported."""
    strays: list[Entry]
    """Rows that name no lift, or no time."""
    notices: list[Message]
    headings: Headings
    alike: list[list[str]]
    """Names that may be one lift's, but were kept apart."""
    problems: list[Problem]


def open_log(path: Path, recipe: Recipe) -> Table:
    # A month whose heading is spelt differently must be refused, not passed over.
    table = read_table(path, recipe, [*recipe.column.values(), *USUAL_HEADINGS], enough=3)
    if not table.names:
        raise PibayesError(
            "{path} is empty. `pibayes-trainer template` writes a log to fill in.", path=path
        )
    if len(table) > MAX_LOG_ROWS:
        raise PibayesError(
            "{path}: a log may have {limit:,} rows. Give the latest years.",
            path=path,
            limit=MAX_LOG_ROWS,
        )
    return with_parts_joined(with_subheadings(table))


def read_log(table: Table, recipe: Recipe, *, keep_urgent: bool = False) -> Log:
    """With `keep_urgent`, for a list of repairs, no filter hides an open urgent fault, and rows
    dated in the future stay."""
    needs_end = keep_urgent or not (recipe.label or recipe.target == "repeat")
    language = recipe.language
    safety, zone = SafetyRule(recipe.urgent), read_zone(recipe.timezone)
    table = with_dittos_filled(table)
    headings = find_headings(table, recipe.column, needs_end=needs_end)
    is_wanted = _wanted_rows(table, recipe)
    odd: dict[Message, list[int]] = defaultdict(list)
    table, odd[_AS_ABOVE] = with_blanks_filled(table, headings)
    table = without_markers(table, recipe.missing)
    columns = _columns_read(headings, language)
    latest_s = time.time() + _CLOCK_ERROR_S + _WIDEST_OFFSET_S * (recipe.timezone in (None, LOCAL))
    together: dict[tuple[str | None, float], list[tuple[Entry, LogRow]]] = defaultdict(list)
    strays, problems, filtered = [], [], 0
    unknown: dict[str, None] = {}
    for row, written in enumerate(read_rows(table, headings, safety, recipe.same)):
        entry, oddities, doubts = _read_entry(row, written, headings, zone, latest_s)
        entry = replace(entry, doubts=tuple(doubt.message.say(language) for doubt in doubts))
        if not (
            is_wanted[row] or (keep_urgent and not entry.restored and safety.match(entry.symptom))
        ):
            filtered += 1
            continue
        if written.is_no_fault:
            odd[_NO_FAULT].append(row)
            continue
        problems += doubts
        if written.said and written.said.state == "unknown":
            unknown[written.said.written[:30]] = None
        for oddity in oddities:
            odd[oddity].append(row)
        if not entry.restored:
            entry = replace(entry, others=tuple(written.others.items()))
        if table.is_hidden[row]:
            entry = replace(entry, doubts=(*entry.doubts, _IS_HIDDEN.say(language)))
        if entry.is_stray:
            strays.append(entry)
            blank = headings.reported[0] if read_category(entry.unit) else headings.unit[-1]
            problems.append(Problem(row, blank, _IS_STRAY))
        elif keep_urgent or not entry.is_future:
            together[read_category(entry.unit), entry.reported_s].append((entry, written))
    if strays and not together and not keep_urgent:
        raise PibayesError(
            "{where}: no row has both a lift and a report time such as 2027-03-01 14:30. "
            "Check the columns, and choose others with --column. {columns}",
            where=table.where(strays[0].row),
            columns=columns,
        )
    faults = [
        fault for rows in together.values() for fault in _told_apart(rows, odd, safety, language)
    ]
    ordered = sorted(faults, key=lambda f: (f.reported_s, read_category(f.unit)))
    notices = [*table.notices, columns]
    notices += [_STATE_COLUMN.filled(name=name) for name in headings.state]
    for name in [] if "unit" in recipe.column else unused_places(table, headings):
        notices.append(_UNUSED_PLACE.filled(name=name, parts="+".join([name, *headings.unit])))
    if unknown:
        words = ", ".join(list(unknown)[:12])
        notices.append(
            _UNKNOWN_STATES.filled(name=(headings.state or headings.restored)[0], words=words)
        )
    alike = alike_names(fault.unit for fault in ordered)
    for first, *rest in alike[:_MAX_ALIKE_NOTICES]:
        options = " ".join(f'--same "{name}={first}"' for name in rest)
        notices.append(_ALIKE.filled(names=", ".join([first, *rest]), options=options))
    odd[_OVERLAPPING] = _overlapping(ordered)
    if filtered:
        filters = [*recipe.only, *(pair.replace("=", "≠", 1) for pair in recipe.skip)]
        notices.append(_FILTERED.filled(filters=", ".join(filters), count=filtered))
    notices += [
        _ROWS.filled(what=what, count=len(rows), lines=_lines(table, sorted(rows)))
        for what, rows in odd.items()
        if rows
    ]
    return Log(table, ordered, strays, notices, headings, alike, problems)


def _columns_read(headings: Headings, language: Language) -> Message:
    shown = {
        role: " + ".join(_THE_SHEET.say(language) if n == SHEET else n for n in names) or "—"
        for role, names in headings._asdict().items()
        if role != "state"
    }
    return _COLUMNS.filled(**shown)


def _read_entry(
    row: int, written: LogRow, headings: Headings, zone: tzinfo, latest_s: float
) -> tuple[Entry, list[Message], list[Problem]]:
    """A fault is closed by a time that has come, or by a word that is known to mean so, and only
    if the other does not deny it."""
    unit, symptom, reported, restored, _, said, lacks, _, remark = written
    oddities, doubts = [], []
    start = reported.moment if reported.has_day else None
    end, added_h = moment_after(start, restored)
    if added_h:
        oddities.append(_NEXT_DAY if added_h == 24 else _AFTERNOON)
    start_s, end_s = _seconds(start, zone), _seconds(end, zone)
    if is_future := start_s is not None and start_s > latest_s:
        oddities.append(_FUTURE)
        doubts.append(Problem(row, headings.reported[0], _IS_FUTURE))
    is_past = end_s is not None and (end_s <= latest_s or is_future)
    state, time_text = said and said.state, str(restored.written)[:60]
    is_untimed, is_unsure = state == "closed" and restored.moment is None, True
    if said and restored.moment and state == ("open" if is_past else "closed"):
        oddities.append(_CONFLICTS)
        conflict = _IS_CONFLICT.filled(state=said.written[:60], written=time_text)
        doubts.append(Problem(row, said.column, conflict))
    elif restored.written is not None and not (is_past or is_untimed):
        oddities.append(_UNSURE)
        doubts.append(Problem(row, headings.restored[-1], _IS_UNSURE.filled(written=time_text)))
    elif said and state == "unknown" and not is_past:
        doubts.append(Problem(row, said.column, _IS_UNKNOWN.filled(state=said.written[:60])))
    elif remark:
        doubts.append(Problem(row, remark, _IS_REMARKED.filled(name=remark)))
    else:
        is_unsure = False
    if is_unsure:
        end = end_s = None
    elif is_untimed:
        end, end_s = start, start_s
    if lacks and unit:
        oddities.append(_PLACELESS)
        doubts.append(Problem(row, lacks, _IS_PLACELESS.filled(name=lacks)))
    ended = _iso(end) or (said.written if said and is_untimed else None)
    entry = Entry(
        unit, reported.written, symptom, ended, row,
        is_future=is_future, may_be_restored=is_unsure, is_untimed=is_untimed,
    )  # fmt: skip
    if start_s is None or read_category(unit) is None:
        return entry, [*oddities, _STRAY], doubts
    has_clocks = reported.has_clock and restored.has_clock and not is_untimed
    entry = replace(
        entry, reported=_iso(start), reported_s=start_s, restored_s=end_s, has_clocks=has_clocks
    )
    if not has_clocks or entry.is_backwards:
        oddities.append(_UNTIMED if is_untimed else _BACKWARDS if has_clocks else _NO_CLOCK)
    return entry, oddities, doubts


def _told_apart(
    rows: list[tuple[Entry, LogRow]],
    odd: dict[Message, list[int]],
    safety: SafetyRule,
    language: Language,
) -> list[Entry]:
    """Rows of one lift and time are one fault only if they agree, or one is the other's restore."""
    distinct: dict[tuple[object, ...], tuple[Entry, dict[str, str]]] = {}
    for entry, written in rows:
        # The state is what changes between a fault's row and its restore's.
        state_column = written.said and written.said.column
        cells = {name: cell for name, cell in written.others.items() if name != state_column}
        others = ((name, read_category(cell)) for name, cell in cells.items())
        content = (read_category(entry.symptom), entry.restored_s, entry.may_be_restored, *others)
        if distinct.setdefault(content, (entry, cells))[0] is not entry:
            odd[_REPEATED].append(entry.row)
    if len(distinct) == 2:
        (fault, cells), restore = sorted(distinct.values(), key=lambda row: bool(row[0].restored))
        if _is_restore_of(fault, cells, *restore, safety):
            odd[_RESTORES].append(restore[0].row)
            return [replace(restore[0], symptom=fault.symptom, row=fault.row)]
    if len(distinct) == 1:
        return [rows[0][0]]
    shared = set.intersection(*(set(cells.items()) for _, cells in distinct.values()))
    faults = []
    for number, (entry, cells) in enumerate(distinct.values()):
        odd[_TWINS].append(entry.row)
        doubts = [*entry.doubts, _IS_TWIN.say(language)]
        if own := [
            f"{name}: {cell[:40]}" for name, cell in cells.items() if (name, cell) not in shared
        ]:
            doubts.append(_TWIN_HAS.say(language, cells=", ".join(own[:4])))
        faults.append(replace(entry, number=number, doubts=tuple(doubts)))
    return faults


def _is_restore_of(
    fault: Entry,
    cells: dict[str, str],
    restore: Entry,
    restore_cells: dict[str, str],
    safety: SafetyRule,
) -> bool:
    """As a gateway writes them: the fault, and later the same again with a time of restoring.

    A row that names an urgent fault again may be of another lift, so it closes nothing.
    """
    wording = wording_of(restore.symptom)
    is_repeat = wording == wording_of(fault.symptom) and not safety.match(fault.symptom)
    return (
        not fault.restored
        and bool(restore.restored)
        and fault.has_clocks
        and restore.row > fault.row
        and (names_no_fault(wording) or is_repeat)
        and all(restore_cells.get(name, cell) == cell for name, cell in cells.items())
    )


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat().replace("+00:00", "Z") if moment else None


def _seconds(moment: datetime | None, zone: tzinfo) -> float | None:
    """As the extractor will read it."""
    read = read_time(_iso(moment), zone)
    return read.timestamp() if read else None


def _overlapping(faults: Sequence[Entry]) -> list[int]:
    rows, down_until_s = [], defaultdict[str | None, float](float)
    for fault in faults:
        unit = read_category(fault.unit)
        if fault.reported_s < down_until_s[unit] and not fault.number:
            rows.append(fault.row)
        down_until_s[unit] = max(down_until_s[unit], fault.restored_s or 0)
    return sorted(rows)


def line_name(table: Table, row: int) -> str:
    has_sheets = table.sheets is not None and table.sheets[0] != table.sheets[-1]
    sheet = f"{table.sheets[row]}!" if has_sheets and table.sheets is not None else ""
    return f"{sheet}{table.lines[row]}"


def _lines(table: Table, rows: list[int]) -> str:
    return list_lines(np.array([line_name(table, row) for row in rows]))


def matching_rows(table: Table, pair: str, option: str) -> NDArray[np.bool_]:
    """The rows that a COLUMN=VALUE filter names."""
    name, value = pair.split("=", 1)
    cells, key = table.cells[table.find(name, option)], read_category(value)
    return np.array([read_category(cell) == key for cell in cells], dtype=bool)


def _wanted_rows(table: Table, recipe: Recipe) -> NDArray[np.bool_]:
    """A row must have one of each column's `only` values, and none of the `skip` values."""
    is_wanted = np.ones(len(table), dtype=bool)
    by_column = defaultdict(list)
    for pair in recipe.only:
        name = table.find(pair.split("=")[0], "--only")
        by_column[name].append(matching_rows(table, pair, "--only"))
    for name, masks in by_column.items():
        if len(table) and not np.any(masks):
            values = table.cells[name].drop_nulls().unique(maintain_order=True).head(12)
            raise PibayesError(
                "{path}: --only matches no row. {name!r} holds: {values}",
                path=table.path,
                name=name,
                values=", ".join(values),
            )
        is_wanted &= np.any(masks, axis=0)
    for pair in recipe.skip:
        is_wanted &= ~matching_rows(table, pair, "--skip")
    return is_wanted
