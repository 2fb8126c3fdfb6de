"""From a log's rows to its faults: which are over, which are in doubt, and which are one."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

import numpy as np

from pibayes.base.messages import Language, Message
from pibayes.kinds.outages.faults import names_no_fault, wording_of
from pibayes.kinds.outages.safety import SafetyRule
from pibayes.kinds.outages.times import read_time
from pibayes.model.values import read_category
from pibayes_trainer.kinds.outages.headings import Headings
from pibayes_trainer.kinds.outages.rows import LogRow
from pibayes_trainer.kinds.outages.states import names_later_day
from pibayes_trainer.kinds.outages.times import moment_after

_UNTIMED = Message("Rows closed with no time of restoring, whose length is unknown")
_CONFLICTS = Message(
    "Check these rows: their state and restore time disagree, so they count as open"
)
_PLACELESS = Message("Check these rows: a part of the lift's name is blank")
_IS_CONFLICT = Message("check this row: it says “{state}”, but its restore time is “{written}”")
_IS_UNKNOWN = Message("check this row: “{state}” does not say whether it is repaired")
_IS_PLACELESS = Message("check this row: “{name}” is blank, so it may be another lift")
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
_BACKWARDS = Message("Rows restored before they were reported, whose length is unknown")
_NO_CLOCK = Message("Rows with a date but no time of day, whose length is unknown")
_NEXT_DAY = Message("Rows restored at an earlier hour with no date, taken as the next day")
_AFTERNOON = Message("Rows restored at an earlier hour with no date, taken as that afternoon")
_IS_REMARKED = Message("check this row: only “{name}” says that it is repaired")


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
    def last_s(self) -> float:
        """The later of its two times."""
        return max(self.reported_s, self.restored_s or 0)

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


def read_entry(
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
    if said and start and state == "closed" and restored.moment is None:
        today = datetime.fromtimestamp(latest_s, UTC).date()
        state = "unknown" if names_later_day(said.written, start.date(), today) else state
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


def told_apart(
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
