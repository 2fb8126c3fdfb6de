"""Reads a fault log as people keep it, and accounts for every row."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Language, Message
from pibayes.kinds.outages.events import is_ditto
from pibayes.kinds.outages.history import DAY_S, HOUR_S
from pibayes.kinds.outages.safety import SafetyRule
from pibayes.kinds.outages.times import LOCAL, read_zone
from pibayes.model.values import read_category
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.outages.date_parts import with_parts_joined
from pibayes_trainer.kinds.outages.entries import Entry, Problem, read_entry, told_apart
from pibayes_trainer.kinds.outages.heading_words import FAULT_HEADINGS, USUAL_HEADINGS
from pibayes_trainer.kinds.outages.headings import Headings, find_headings, unused_places
from pibayes_trainer.kinds.outages.lift_names import SHEET, alike_names
from pibayes_trainer.kinds.outages.rows import LogRow, read_rows, with_dittos_filled
from pibayes_trainer.kinds.outages.subheadings import with_blanks_filled, with_subheadings
from pibayes_trainer.kinds.outages.times import When
from pibayes_trainer.kinds.outages.unread_sheets import check_unread_sheets
from pibayes_trainer.reading import Table, read_table
from pibayes_trainer.reading.columns import without_markers
from pibayes_trainer.reading.layout import list_lines

MAX_LOG_ROWS = 1_000_000
OLD_LOG_DAYS = 90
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
_IS_STRAY = Message("check this row: it lacks a lift or a readable time")
_FILTERED = Message("Rows left out by the filter ({filters}): {count:,}.")
_ROWS = Message("{what}: {count:,} (lines: {lines}).")
_IS_HIDDEN = Message("check this row: it is hidden in the sheet")
_AS_ABOVE = Message("Rows with a blank building or day, taken as that of the row above")
_NO_FAULT = Message("Rows that are cancelled or report no fault, left out")
_UNUSED_PLACE = Message(
    "“{name}” was not taken as part of a lift's name. If it names a building, choose it too "
    '(--column "unit={parts}"), or lifts with the same number count as one.'
)
_OVERLAPPING = Message(
    "Rows reported before the lift's last fault was restored, kept as faults of their own"
)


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
    omissions: list[Message]
    """Those notices that a page made from the log must carry, or it would pass for complete."""

    def counted_to(self, recipe: Recipe, now: datetime) -> tuple[datetime, int]:
        """Now, unless the log is no longer kept: then its last entry, and its age in days."""
        zone, past = read_zone(recipe.timezone), [f for f in self.faults if not f.is_future]
        # With no zone, a log's times are read as if UTC, so this computer's clock must be too.
        is_wall_time = not recipe.timezone and not any(
            datetime.fromisoformat(fault.reported or "").tzinfo for fault in past[-1:]
        )
        now = now.replace(tzinfo=UTC) if is_wall_time else now.astimezone(zone)
        last_s = max((fault.last_s for fault in past), default=now.timestamp())
        days = int((now.timestamp() - last_s) // DAY_S)
        return (datetime.fromtimestamp(last_s, zone), days) if days > OLD_LOG_DAYS else (now, 0)


def open_log(path: Path, recipe: Recipe) -> Table:
    # A month whose heading is spelt differently must be refused, not passed over.
    expected = [*recipe.column.values(), *USUAL_HEADINGS]
    table = read_table(path, recipe, expected, enough=3, telling=FAULT_HEADINGS)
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
    omissions = check_unread_sheets(table, safety)
    as_written, table = table.cells, with_dittos_filled(table)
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
        entry, oddities, doubts = read_entry(row, written, headings, zone, latest_s)
        if mark := _impossible_ditto(entry, as_written, headings):
            unsure = written._replace(restored=When(mark))
            entry, oddities, doubts = read_entry(row, unsure, headings, zone, latest_s)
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
        fault for rows in together.values() for fault in told_apart(rows, odd, safety, language)
    ]
    ordered = sorted(faults, key=lambda f: (f.reported_s, read_category(f.unit)))
    notices = [*omissions, *table.notices, columns]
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
    return Log(table, ordered, strays, notices, headings, alike, problems, omissions)


def _impossible_ditto(entry: Entry, cells: pl.DataFrame, headings: Headings) -> str | None:
    """A mark that copies a restore from before the report is no evidence of a repair."""
    slack_s = 0 if entry.has_clocks else DAY_S - 1
    if entry.restored_s is None or entry.restored_s + slack_s >= entry.reported_s:
        return None
    written = (cells[name][entry.row] for name in headings.restored)
    return next(filter(is_ditto, written), None)


def _columns_read(headings: Headings, language: Language) -> Message:
    shown = {
        role: " + ".join(_THE_SHEET.say(language) if n == SHEET else n for n in names) or "—"
        for role, names in headings._asdict().items()
        if role != "state"
    }
    return _COLUMNS.filled(**shown)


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
