"""A log's two times, from one column each or from a date's and a time's."""

from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

import polars as pl

from pibayes_trainer.reading import Table, parse_dates
from pibayes_trainer.reading.grid import tidy

_NOT_YET = (
    r"^(?:[\W_]*|n/?a|nan|nat|null|none|no|tb[acd]|(?:still )?(?:open|down|out)|ongoing|pending"
    r"|in progress|outstanding|unresolved|out of (?:service|order)|(?:not|awaiting|waiting) .*"
    r"|无|暂无|否|(?:[尚暂仍还]?未|待|等待?|正在)\D*|\D*中)$"
)
_ANY_DAY = "2000/1/1 "


class When(NamedTuple):
    written: str | None
    """None if the cells are empty, or say "not yet"."""
    moment: datetime | None = None
    has_day: bool = True
    has_clock: bool = True


def read_times(table: Table, names: Sequence[str], *, is_end: bool = False) -> list[When]:
    """A time of day with no date comes with `has_day` false, on an arbitrary day.

    Of a range such as 8:30-9:10, `is_end` takes the second time.
    """
    parts = [_read_column(table, name, is_end) for name in names]
    return parts[0] if len(parts) == 1 else list(map(_together, *parts))


def _together(day: When, clock: When) -> When:
    if clock.written is None:
        return day
    if day.written is None or (clock.moment and clock.has_day and clock.has_clock):
        return clock
    written = f"{day.written} {clock.written}"
    if day.moment and day.has_day and clock.moment and clock.has_clock:
        return When(written, datetime.combine(day.moment, clock.moment.timetz()))
    return day if day.moment and day.has_day and day.has_clock else When(written)


def _read_column(table: Table, name: str, is_end: bool) -> list[When]:
    cells = table.cells[name].cast(pl.String)
    if not cells.count():
        return [When(None)] * len(cells)
    text = tidy(cells)
    dates, clocks = table.dates(name), parse_dates(_ANY_DAY + _as_clock(text))
    rows = zip(
        cells.set(text.str.contains(_NOT_YET).fill_null(False), None),
        text.str.contains("[:时点]"),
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
        When(written, moment, has_clock=shows_clock or bool(moment.hour or moment.minute))
        if moment
        else When(written, clock, has_day=False)
        for written, shows_clock, moment, clock in rows
    ]


def _as_clock(text: pl.Series) -> pl.Series:
    """Also 0930, and the fraction of a day that Excel shows in a cell with no format."""
    fraction = text.str.extract(r"^(0[.,][0-9]{3,})$").str.replace(",", ".").cast(pl.Float64)
    micros = (fraction * 86_400).round().cast(pl.Int64) * 1_000_000
    shown = micros.cast(pl.Datetime("us")).dt.to_string("%H:%M:%S")
    return shown.fill_null(text.str.replace("^([0-2][0-9])([0-5][0-9])$", "$1:$2"))


def _moment(local: datetime | None, offset_minutes: int | None) -> datetime | None:
    if local is None or offset_minutes is None:
        return local
    if abs(offset_minutes) >= 24 * 60:
        return None
    return local.replace(tzinfo=timezone(timedelta(minutes=offset_minutes)))
