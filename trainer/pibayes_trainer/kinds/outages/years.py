"""Finds the year of dates that are written without one, such as 3月5日."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import groupby, pairwise
from typing import NamedTuple

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.model.values import fold
from pibayes_trainer.reading import Table
from pibayes_trainer.reading.dates import MONTHS

ANY_LEAP_YEAR = 2000
HALF_A_YEAR_DAYS = 183
_NEARLY_A_YEAR_DAYS = 300
_LATE_ENTRY = timedelta(days=31)

_YEAR = r"(?<![0-9a-z#-])(?<!room )((?:19|20)[0-9]{2})(?:0[1-9]|1[0-2])?(?![0-9号室栋幢弄#])"
_MONTH = re.compile(r"(?<![0-9~至到-])(1[0-2]|0?[1-9]) ?月(?!份? ?[-~—至到])")
_PERIOD = re.compile(
    rf"[0-9]{{4}}(?:年度?)?|(?:[0-9]{{4}}年)?[0-9]{{1,2}}月份?"
    rf"|(?:{'|'.join(MONTHS)})(?: [0-9]{{4}})?"
)
_DAY_OF_PRINTING = re.compile(r"(?:打印|导出|制表|填表|填报|更新|截至|printed|exported|updated).*")
_CHINESE_DIGITS = str.maketrans("〇零○一二三四五六七八九", "000123456789")
_OPTION, _SHEET = Message("the year given"), Message("the sheet's name")
_TITLE, _ROWS = Message("the title"), Message("the rows that have one")
_TAKEN = Message(
    "Dates with no year: {count:,}. Going by {source}, they run from {first} to {last}."
)
_STEPS_BACK = Message(
    "{where}: check the year. {day} was taken to be before {other}, the row beside it. "
    "If a New Year lies between them, write the year in both rows."
)


class _Start(NamedTuple):
    year: int
    source: Message
    month: int | None = None


def stated_month(table: Table, row: int) -> int | None:
    for text, _ in _labels(table, row):
        if found := _MONTH.search(text):
            return int(found[1])
        if len(named := re.findall(rf"\b({'|'.join(MONTHS)})(?![a-z])", text)) == 1:
            return next(n for n, name in enumerate(MONTHS, 1) if re.match(name, named[0]))
    return None


def with_years(
    table: Table,
    name: str,
    moments: Sequence[datetime | None],
    lacks_year: Sequence[bool],
    names: Sequence[Sequence[str | None]],
) -> list[datetime | None]:
    """Follows the rows from the oldest on, into the next year where the dates start again.

    `names` has each row's lift, then its places from the narrowest: the log may be sorted by one.
    """
    placed, sources = list(moments), {}
    days = {
        row: moment.replace(year=ANY_LEAP_YEAR, tzinfo=None)
        for row, moment in enumerate(moments)
        if moment
    }
    runs = _runs(table, days, names)
    for (start, _), (rows, turns) in zip(runs, _followed(runs, days), strict=True):
        is_new_year = bool(start and _begins_year_before(start, days[rows[0]], turns[-1]))
        known = {
            row: moment.year - turn
            for row, turn in zip(rows, turns, strict=True)
            if (moment := moments[row]) and not lacks_year[row]
        }
        if known and not (start and start.source is _OPTION):
            start, is_new_year = _Start(next(iter(known.values())), _ROWS), False
        if start is None:
            raise PibayesError(
                "{where}: {value!r} has no year. Write the year above the headings or in the "
                "sheet's name, or give the oldest row's year with {option}.",
                where=table.where(min(rows)),
                value=table.cells[name][min(rows)],
                option="--year",
                row=int(table.lines[min(rows)]),
                column=name,
            )
        year = start.year - is_new_year
        for row, turn in zip(rows, turns, strict=True):
            year = known.get(row, year)
            if lacks_year[row]:
                placed[row], sources[row] = in_year(moments[row], year + turn), start.source
        _ask_about_step_back(table, rows, placed, lacks_year)
    for source in dict.fromkeys(sources.values()):
        dates = [m.date() for row in sources if sources[row] is source and (m := placed[row])]
        if dates:
            first, last = min(dates), max(dates)
            table.notify(_TAKEN.filled(count=len(dates), source=source, first=first, last=last))
    return placed


def _begins_year_before(start: _Start, first: datetime, turns: int) -> bool:
    """January's sheet, or this year's, may open with faults carried over from the last."""
    is_ahead = start.source is not _OPTION and turns > 0 and start.year == datetime.now().year
    return (is_ahead and first.month >= 10) or (start.month == 1 and first.month == 12)


def _ask_about_step_back(
    table: Table, rows: list[int], placed: list[datetime | None], lacks_year: Sequence[bool]
) -> None:
    """June after October is a late entry, or next year's. The dates alone cannot tell which."""
    days = [(row, moment.date()) for row in rows if (moment := placed[row])]
    for (_, other), (row, day) in pairwise(days):
        if lacks_year[row] and other - day > _LATE_ENTRY:
            table.notify(_STEPS_BACK.filled(where=table.where(row), day=day, other=other))
            return


def in_year(moment: datetime | None, year: int) -> datetime | None:
    try:
        return moment.replace(year=year) if moment else None
    except ValueError:  # 29 February
        return None


def _followed(
    runs: Sequence[tuple[_Start | None, list[int]]], days: dict[int, datetime]
) -> list[tuple[list[int], list[int]]]:
    """Each run's rows from the oldest on, and how many New Years have passed at each."""
    steps = [(days[b].date() - days[a].date()).days for _, rows in runs for a, b in pairwise(rows)]
    # Around the calendar: December to January is a step forward, and so is February to November.
    steps = [s + 366 * ((s < -HALF_A_YEAR_DAYS) - (s > _NEARLY_A_YEAR_DAYS)) for s in steps]
    forward, back = sum(step > 0 for step in steps), sum(step < 0 for step in steps)
    is_ordered = min(forward, back) <= max(2, (forward + back) / 4)
    is_newest_first = back > max(1, forward) or (back > forward and sum(steps) > -31)
    followed = []
    for _, listed in runs:
        rows = listed[::-1] if is_newest_first else listed
        turns = _turns([days[row] for row in rows]) if is_ordered else [0] * len(rows)
        followed.append((rows, turns))
    turning = [days[rows[0]] for rows, turns in followed if turns[-1]]
    if turning and len({start for start, _ in runs}) == 1:
        # In a winter's log sorted by lift, some lifts first fail after New Year.
        limit = min(turning) - timedelta(days=HALF_A_YEAR_DAYS)
        return [(rows, [t + (days[rows[0]] < limit) for t in turns]) for rows, turns in followed]
    return followed


def _turns(days: Sequence[datetime]) -> list[int]:
    turns, has_just_turned = [0], False
    for before, day in pairwise(days):
        step = (day - before).days
        # A row of December may be entered among January's, and a month may be mistyped.
        limit = HALF_A_YEAR_DAYS if has_just_turned else _NEARLY_A_YEAR_DAYS
        is_back = turns[-1] > 0 and step > limit
        has_just_turned = step < -HALF_A_YEAR_DAYS
        turns.append(turns[-1] + has_just_turned - is_back)
    return turns


def _runs(
    table: Table, days: dict[int, datetime], names: Sequence[Sequence[str | None]]
) -> list[tuple[_Start | None, list[int]]]:
    """The calendar starts afresh on a sheet with its own year, and in a log sorted by lift."""
    sheets = [None] * len(table) if table.sheets is None else table.sheets.to_list()
    fresh = next(filter(None, (_firsts_if_sorted(days, each) for each in names)), set())
    runs: list[tuple[_Start | None, list[int]]] = []
    start = _Start(table.year, _OPTION) if table.year else None
    for _, grouped in groupby(days, sheets.__getitem__):
        rows = list(grouped)
        if not table.year and (stated := _stated_start(table, rows[0])):
            start = stated
            fresh.add(rows[0])
        for row in rows:
            if row in fresh or not runs:
                runs.append((start, []))
            runs[-1][1].append(row)
    return runs


def _firsts_if_sorted(days: dict[int, datetime], names: Sequence[str | None]) -> set[int]:
    """Each name's first row, if its rows are together and the dates start again between names."""
    groups = [list(rows) for _, rows in groupby(days, names.__getitem__)]
    is_sorted = len(groups) == len({names[row] for row in days}) and any(
        days[later[0]] < days[earlier[-1]] and days[later[-1]] >= days[earlier[0]]
        for earlier, later in pairwise(groups)
    )
    return {rows[0] for rows in groups} if is_sorted else set()


def _stated_start(table: Table, row: int) -> _Start | None:
    for text, source in _labels(table, row):
        digits = text.translate(_CHINESE_DIGITS)
        found = re.search(_YEAR + r"(?: ?[-~—至] ?[0-9]{4})? ?年", digits) or re.search(_YEAR, text)
        if found:
            return _Start(int(found[1]), source, stated_month(table, row))
    return None


def _labels(table: Table, row: int) -> list[tuple[str, Message]]:
    """A month's line among the rows comes first, and the title last: it is often left over from
    last month's sheet."""
    sheet = "" if table.sheets is None else table.sheets[row]
    titles = [_DAY_OF_PRINTING.sub("", fold(line)) for line in table.titles.get(sheet, ())]
    captions = list(table.captions.get(sheet, {}).items())[len(titles) :]
    above = (fold(text) for line, text in reversed(captions) if line < table.lines[row])
    period = next(filter(_PERIOD.fullmatch, above), "")
    return [(period, _TITLE), (fold(sheet), _SHEET), (" | ".join(titles), _TITLE)]
