"""A log's two times, from one column each or from a date's and a time's."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

import polars as pl

from pibayes.base.errors import PibayesError
from pibayes_trainer.kinds.outages.years import (
    ANY_LEAP_YEAR,
    HALF_A_YEAR_DAYS,
    in_year,
    stated_month,
    with_years,
)
from pibayes_trainer.reading import Table, parse_dates
from pibayes_trainer.reading.dates import without_weekday
from pibayes_trainer.reading.grid import AmbiguousError, tidy

_NOT_YET = (
    r"^(?:[\W_]*|n/?a|nan|nat|null|none|no|tb[acd]|(?:still )?(?:open|down|out)|ongoing|pending"
    r"|in progress|outstanding|unresolved|out of (?:service|order)|(?:not|awaiting|waiting) .*"
    r"|无|暂无|否|(?:[尚暂仍还]?未|待|等待?|正在)\D*|\D*中)$"
)
_ANY_DAY = "2000/1/1 "
_DAYS_LATER = {
    0: "[当當同本即][天日]|(?:the )?same day",
    1: r"[次翌隔][日天]|第[二2][天日]|(?:the )?(?:next|following) (?:day|morning)|\(?\+1d?\)?$",
    2: "第[三3][天日]",
}
_DONE = "已?(?:修复|恢复|修好|解决|完成|已处理)(?:正常|运行)?$|^(?:at|,) |[()]"
_DONE_AROUND_DAY = (
    r"^(?:已于|(?:fixed|repaired|restored|resolved|completed?|closed|done)(?: on)?[ :-]+)"
    r"|[ ,]*已?(?:修复|恢复|修好|解决|完成)(?:正常|运行)?$"
)
_SAYS_MORNING = re.compile("(?i)a\\.?m|[上早凌晨夜]|^0")
_LAST_NIGHT_HOUR = 6
_MISTYPED_DAYS, _SOON_DAYS = 7, 21
_PART_OF_DAY = "^(?:[上中下]午|早上|晚上?|凌晨|内)?$"
_CLOCK_AFTER = (
    r"(?P<clock>(?:[ ,]+(?:at )?[^0-9 ]{0,3} ?[0-9]{1,2}(?:[:;时点]|\.[0-9]| ?[ap]m).*)?)"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NTH = "[0-9]{1,2}(?:st|nd|rd|th)?"
_IN_CHINESE = re.compile(r"(?:([0-9]{1,2}) ?月 ?([0-9]{1,2})[日号]?|([0-9]{1,2})[日号])(.*)")
_BARE_DAY = re.compile(rf"(?:the )?([0-9]{{1,2}})(?:st|nd|rd|th)?{_CLOCK_AFTER}")
_NTH_ONLY = "(?:the )?[0-9]{1,2}(?:st|nd|rd|th)"
_IN_WORDS = re.compile(rf"({_NTH}[ -]{_MONTH}|{_MONTH}[ -]{_NTH}){_CLOCK_AFTER}")
_IN_FIGURES = re.compile(rf"([0-9]{{1,2}})([-/.])([0-9]{{1,2}})[日号.]?{_CLOCK_AFTER}")


class When(NamedTuple):
    written: str | None
    """None if the cells are empty, or say "not yet"."""
    moment: datetime | None = None
    has_day: bool = True
    has_clock: bool = True
    has_year: bool = True
    days_later: int | None = None
    """Than the report, where the day is given as “same day” or “next day”."""
    has_month: bool = True


def read_starts(
    table: Table, names: Sequence[str], lifts: Sequence[Sequence[str | None]]
) -> list[When]:
    """`lifts` has each row's lift, then its places from the narrowest."""
    times = _read_columns(table, names, is_end=False)
    lacks_year = [not when.has_year for when in times]
    if not any(lacks_year):
        return times
    moments = [when.moment if when.has_day else None for when in times]
    placed = with_years(table, names[0], moments, lacks_year, lifts)
    return [
        when if when.has_year else when._replace(moment=moment, has_year=True)
        for when, moment in zip(times, placed, strict=True)
    ]


def read_ends(table: Table, names: Sequence[str], starts: Sequence[When]) -> list[When]:
    """An end may lack its day or year, which `moment_after` then takes from the start.

    Of a range such as 8:30-9:10, it is the second time.
    """
    if not names:
        return [When(None)] * len(table)
    if len(names) == 1 and not _dots_are_days(table.cells[names[0]], starts):
        return _read_column(_with_colons(table, names[0]), names[0], is_end=True, holds_days=False)
    return _read_columns(table, names, is_end=True)


def _dots_are_days(cells: pl.Series, starts: Sequence[When]) -> bool:
    """12.15 is a day if most such cells, read so, come soon after their reports."""
    are_soon = []
    text = tidy(cells.cast(pl.String))
    for row in text.str.contains(r"^[0-9]{1,2}\.[0-9]{1,2}$").arg_true():
        if start := starts[row].moment:
            first, second = map(int, text[row].split("."))
            month, day = (second, first) if cells.name.isascii() else (first, second)
            days = (month - start.month) % 12 * 31 + day - start.day
            are_soon.append(0 < day <= 31 and month <= 12 and 0 <= days <= _SOON_DAYS)
    return sum(are_soon) > len(are_soon) / 2


def _read_columns(table: Table, names: Sequence[str], is_end: bool) -> list[When]:
    times = _read_column(table, names[0], is_end, holds_days=True)
    for name in names[1:]:
        clocks = _read_column(_with_colons(table, name), name, is_end, holds_days=False)
        times = [_together(*halves, is_end) for halves in zip(times, clocks, strict=True)]
    return times


def moment_after(start: datetime | None, end: When) -> tuple[datetime | None, int]:
    """The end's moment, and the hours added to a bare time of day to put it after the start."""
    if not start or not end.moment or (end.has_day and end.has_year):
        return end.moment, 0
    if not end.has_month:
        is_next_month = start.day - end.moment.day > _MISTYPED_DAYS
        month = start.replace(day=1) + timedelta(days=31 * is_next_month)
        moment = end.moment.replace(year=month.year, month=month.month, day=1)
        moment += timedelta(days=end.moment.day - 1)
        return moment if moment.month == month.month else None, 0
    if end.has_day:
        days = (end.moment.date() - start.date().replace(year=ANY_LEAP_YEAR)).days
        return in_year(end.moment, start.year + (days < -HALF_A_YEAR_DAYS)), 0
    moment = datetime.combine(start, end.moment.time(), start.tzinfo)
    if end.days_later is not None or moment >= start:
        return moment + timedelta(days=end.days_later or 0), 0
    # After a report at 11:30, 1:15 is that afternoon.
    is_afternoon = (
        0 < moment.hour <= _LAST_NIGHT_HOUR
        and moment + timedelta(hours=12) > start
        and not _SAYS_MORNING.search(end.written or "")
    )
    hours = 12 if is_afternoon else 24
    return moment + timedelta(hours=hours), hours


def _with_colons(table: Table, name: str) -> Table:
    """Excel takes the times 8.30 and 9.00 for numbers, and keeps 8.3 and 9."""
    cells = table.cells[name].cast(pl.String).str.replace(r"^([0-9]{1,2})\.([0-5])$", "$1:${2}0")
    if cells.str.contains(r"^[0-9]{1,2}[:.][0-9]{2}$").any():  # Or 1 may be a tick.
        cells = cells.str.replace(r"^([1-9]|1[0-9]|2[0-3])$", "$1:00")
    return replace(table, cells=table.cells.with_columns(cells))


def _together(day: When, clock: When, is_end: bool) -> When:
    # "Morning" or "unknown" leaves a report its day. Beside a restore, any word may deny it.
    if clock.written is None or not (is_end or re.search(r"\d", clock.written) or clock.moment):
        return day
    if day.written is None or (clock.moment and clock.has_day and clock.has_clock):
        return clock
    written = f"{day.written} {clock.written}"
    names_day = day.has_day or day.days_later is not None
    if day.moment and names_day and clock.moment and clock.has_clock:
        moment = datetime.combine(day.moment, clock.moment.timetz())
        return day._replace(written=written, moment=moment, has_clock=True)
    if day.moment and day.has_day and day.has_clock:
        return day
    return clock if clock.moment and clock.has_day else When(written)


def _read_column(table: Table, name: str, is_end: bool, holds_days: bool) -> list[When]:
    cells = table.cells[name].cast(pl.String)
    if not cells.count():
        return [When(None)] * len(cells)
    text = tidy(cells)
    is_worded = text.str.contains(_DONE_AROUND_DAY).fill_null(False) & is_end
    bare = text.str.replace_all(_DONE_AROUND_DAY, "").zip_with(is_worded, cells)
    completed, has_months = _with_any_year(table, bare.alias(name), holds_days, is_end)
    dated = replace(table, cells=table.cells.with_columns(completed.fill_null(bare)))
    try:
        dates = dated.dates(name)
    except PibayesError as error:
        raise _as_written(error, completed, cells) from error
    days_later, clock_text = _split_days_later(text)
    is_day_alone = days_later.is_not_null() & clock_text.str.contains(_PART_OF_DAY)
    clocks = parse_dates(_ANY_DAY + _as_clock(clock_text.set(is_day_alone, "0:00")))
    rows = zip(
        cells.set(text.str.contains(_NOT_YET).fill_null(False), None),
        text.str.contains("[:时点]"),
        completed.is_null(),
        has_months,
        days_later,
        is_day_alone,
        *(
            map(
                _moment,
                read.end.fill_null(read.local) if is_end else read.local,
                read.offset_minutes,
            )
            for read in (dates, clocks)
        ),
        strict=True,
    )
    return [
        When(written, moment, True, timed or bool(moment.hour or moment.minute), year, None, month)
        if moment
        else When(written, clock, False, not day_alone, days_later=later)
        for written, timed, year, month, later, day_alone, moment, clock in rows
    ]


def _as_written(error: PibayesError, completed: pl.Series, cells: pl.Series) -> PibayesError:
    """Keeps the stand-in year out of a message about the order of day and month."""
    cause = error.__cause__
    if isinstance(cause, AmbiguousError) and (row := completed.index_of(cause.value)) is not None:
        return PibayesError(error.message, error=cause.message.filled(value=cells[row]))
    return error


def _with_any_year(
    table: Table, cells: pl.Series, holds_days: bool, is_end: bool
) -> tuple[pl.Series, list[bool]]:
    """The dates that lack a year, written with a stand-in, and null in every other cell.

    Then whether each has its month: an end's may have to come from its start.
    """
    name, text = cells.name, without_weekday(cells)
    has_months = [True] * len(text)
    is_month_first = not name.isascii() and table.date_order != "dmy"
    completed: list[str | None] = [None] * len(text)
    last_day = (0, 0)
    for row in (~text.str.contains("[0-9]{4}[-/.年]|年")).arg_true():
        cell = text[row]
        may_be_day = (holds_days or re.match(_NTH_ONLY, cell)) and not _IN_WORDS.fullmatch(cell)
        if may_be_day and (found := _BARE_DAY.fullmatch(cell)):
            cell = f"{found[1]}日{found['clock']}"
        if found := _IN_CHINESE.fullmatch(cell):
            has_months[row] = bool(found[1]) or not is_end
            if month := found[1] or (1 if is_end else stated_month(table, row)):
                completed[row] = f"{ANY_LEAP_YEAR}年{month}月{found[2] or found[3]}日{found[4]}"
        elif found := _IN_WORDS.fullmatch(cell):
            completed[row] = f"{found[1]} {ANY_LEAP_YEAR}{found['clock']}"
        elif found := _IN_FIGURES.fullmatch(cell):
            first, mark, second, clock = found.groups()
            if not (clock or holds_days or mark != "."):
                continue
            day = (int(first), int(second))
            # Excel takes 3.10 for a number, and keeps 3.1.
            if mark == "." and len(second) == 1 and not clock and table.sheets is not None:
                tenfold = (day[0], day[1] * 10)
                day = tenfold if day < last_day <= tenfold and day[1] <= 3 else day
            last_day = day
            completed[row] = (
                f"{ANY_LEAP_YEAR}-{day[0]}-{day[1]}{clock}"
                if is_month_first
                else f"{first}{mark}{second}{mark}{ANY_LEAP_YEAR}{clock}"
            )
    return pl.Series(name, completed, pl.String), has_months


def _split_days_later(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """“次日9:00” gives 1 and “9:00”."""
    text = text.str.replace("^当晚", "当天晚上").str.replace("^次[晨早]", "次日早上")
    days, rest = text.clear(len(text)).cast(pl.Int64), text
    for count, words in _DAYS_LATER.items():
        days = days.set(text.str.contains(words).fill_null(False), count)
        rest = rest.str.replace(words, "")
    rest = rest.str.strip_chars().str.replace_all(_DONE, "").str.strip_chars(" ,")
    # A bare “已修复” leaves nothing, which would be read as midnight.
    return days, rest.set((rest == "") & days.is_null(), None)


def _as_clock(text: pl.Series) -> pl.Series:
    """Also 0930, and the fraction of a day that Excel shows in a cell with no format."""
    fraction = text.str.extract(r"^(0[.,][0-9]{3,})$").str.replace(",", ".").cast(pl.Float64)
    micros = (fraction * 86_400).round().cast(pl.Int64) * 1_000_000
    shown = micros.cast(pl.Datetime("us")).dt.to_string("%H:%M:%S")
    return shown.fill_null(text.str.replace("^([0-2]?[0-9])([0-5][0-9])$", "$1:$2"))


def _moment(local: datetime | None, offset_minutes: int | None) -> datetime | None:
    if local is None or offset_minutes is None:
        return local
    if abs(offset_minutes) >= 24 * 60:
        return None
    return local.replace(tzinfo=timezone(timedelta(minutes=offset_minutes)))
