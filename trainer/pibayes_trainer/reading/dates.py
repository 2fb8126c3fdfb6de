"""Dates and times as people and spreadsheets write them."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from pibayes.base.messages import Message, either
from pibayes_trainer.reading.grid import AmbiguousError, tidy

MONTHS = (
    *("jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?", "july?"),
    *("aug(?:ust)?", "sep(?:t|tember)?", "oct(?:ober)?", "nov(?:ember)?", "dec(?:ember)?"),
)
_WEEKDAY = r"\(?(?:\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?|(?:星期|周)[一二三四五六日天])\)?,?"
_HALF = "上午|下午|凌晨|早上|中午|晚上"
_CLOCK = (
    rf"(?:[ t]|, | at |日 ?|号 ?)(?<before>{_HALF})? ?"
    r"(?<hour>[0-9]{1,2})(?:[:时点.](?<minute>[0-9]{2})分?|[时点])"
    r"(?::?(?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?秒?)?"
    r" ?(?<after>[ap]\.?m\.?|上午|下午)? ?(?<utc>z|utc|gmt)? ?"
    r"(?:(?<sign>[+-])(?<zone_hour>[0-9]{1,2}):?(?<zone_minute>[0-9]{2})?)?$"
)
_TIME = r"[0-9]{1,2}(?::[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?|[时点](?:[0-9]{2}分?)?)"
_RANGE = (
    rf"^(?<start>(?:.*[^0-9:])?{_TIME}(?<half> ?[ap]\.?m\.?)?) ?(?:[-~—〜至到]+|to) ?(?:次日)?"
    rf"(?<end>(?:{_HALF})? ?(?:{_TIME}|[0-9]{{1,2}})(?<last_half> ?[ap]\.?m\.?)?)$"
)
_WEST_OF_UTC = r"-(?:(?:0[0-9]|1[0-2])(?::00)?|0[239]:30)$"
_BY_MACHINE = r"[0-9]t[0-9]|[0-9]{2}:[0-9]{2}:[0-9]{2}|:[0-9]{2}:[0-9]{2}(?: [ap]m)? -"
_GAP = r"(?: ?[-/.,年月] ?| )"
_PART = r"(m[0-9]{1,2}|[0-9]{1,4})"
_DAY = rf"^{_PART}{_GAP}{_PART}{_GAP}{_PART} ?[日号.]?$"
_USUAL_SPELLINGS = {
    "([点时])半": "${1}30",
    "([点时])[一1]刻": "${1}15",
    "([点时])[三3]刻": "${1}45",
    "([0-9][点时])([0-9])分": "${1}0$2",
    "([0-9])(?: ?; ?|: | : ?)([0-9]{2})": "$1:$2",
    r"(?:大?约|\b(?:about|around|approx\.?)) ?| ?(?:左右|前后|[许整钟]|hrs)$": "",
    "早晨|清晨|早上?": "早上",
    "傍晚|晚[上间]?": "晚上",
    f"([0-9])({_HALF})([0-9])": "$1 $2$3",
    r"(?:\b12 ?)?\b(?:noon|midday)$": "12:00",
    r"( [0-9]{1,2}) ?([ap]\.?m\b)": "$1:00 $2",
    f"^([^ :点时]+?) ?(?:{_HALF}| [ap]m| morning| afternoon| evening)$": "$1",
    "^((?:19|20)[0-9]{6}) ?([0-2][0-9])([0-5][0-9])([0-5][0-9])?$": "$1 $2:$3$4",
}
_DAY_OR_CLOCK = r"^[0-9]{1,2}(?: ?月 ?|[:/])[0-9]{1,2}[日号]?(?: ?[0-9:]{4,8})?$"
_ORDERS = ("ymd", "dmy", "mdy")
_EXCEL_DAY_OF_1970 = 25_569
_DAYS_FROM_1900_TO_1904 = 1462


class Dates(NamedTuple):
    local: pl.Series
    """Datetime, as the clock read; null where a cell is empty or holds no date."""
    offset_minutes: pl.Series
    """How far that clock was ahead of UTC; null where the cell does not say."""
    may_be_range: pl.Series
    """True for 8:30-9:10, which is read as its start, and for an offset that looks like that."""
    end: pl.Series
    """The second time of a range, as the clock read; null in any other cell."""

    def seconds(self) -> pl.Series:
        """Since 1970. A time with no offset counts as UTC."""
        return self.local.dt.epoch("ms") / 1000 - self.offset_minutes.fill_null(0) * 60

    def iso(self) -> pl.Series:
        """Local ISO 8601, without the time if all are at midnight."""
        has_time = (self.local != self.local.dt.truncate("1d")).any()
        return self.local.dt.to_string("%Y-%m-%dT%H:%M:%S" if has_time else "%Y-%m-%d")


def parse_dates(
    cells: pl.Series,
    settle: Callable[[str], str | None] = lambda _: None,
    counts_from_1904: bool = False,
) -> Dates:
    """`settle` is asked for "ymd", "dmy" or "mdy", given a value, if the column does not show it.

    Raises AmbiguousError if that gives none that fits.
    """
    distinct = cells.drop_nulls().unique(maintain_order=True)
    readings = _readings(distinct, counts_from_1904)
    orders = _best_orders(readings)
    order = orders[0]
    for other in orders[1:]:
        if (differs := readings[orders[0]].ne_missing(readings[other])).any():
            example = distinct.filter(differs)[0]
            if (order := settle(example) or "") not in orders:
                choices = either([f"--date-order {name}" for name in orders])
                raise AmbiguousError(
                    example,
                    Message(
                        "{value!r} can be read as more than one date. Settle it with {choices}",
                        choices=choices,
                    ),
                )
            break
    found = cells.to_frame("cell").join(
        readings.with_columns(cell=distinct), on="cell", how="left", maintain_order="left"
    )
    local, may_be_range = found[order], found["may_be_range"].fill_null(False)
    return Dates(local, found["offset"], may_be_range, local + found["length"])


def looks_like_date(cells: pl.Series) -> pl.Series:
    if not cells.str.contains(r"\d").any():  # Spares a wide table of words the long way round.
        return pl.repeat(False, len(cells), eager=True)
    return _readings(cells).select(pl.coalesce(_ORDERS).is_not_null()).to_series()


def looks_like_time(cells: pl.Series) -> pl.Series:
    """A date, even with no year, or a time of day."""
    return looks_like_date(cells) | tidy(cells).str.contains(_DAY_OR_CLOCK)


def date_order(cells: pl.Series) -> str | None:
    """The order that these cells prove. Dates that start with their year prove nothing."""
    orders = _best_orders(_readings(cells))
    return orders[0] if len(orders) == 1 else None


def without_weekday(cells: pl.Series) -> pl.Series:
    return tidy(cells).str.replace(_WEEKDAY, " ").str.replace_all(" +", " ").str.strip_chars()


def _best_orders(readings: pl.DataFrame) -> list[str]:
    counts = {order: readings[order].count() for order in _ORDERS}
    return [order for order in _ORDERS if counts[order] == max(counts.values())]


def _readings(cells: pl.Series, counts_from_1904: bool = False) -> pl.DataFrame:
    """Each cell's time under each order, and its offset."""
    text = without_weekday(cells)
    for written, usual in _USUAL_SPELLINGS.items():
        text = text.str.replace_all(written, usual)
    text, ends, may_be_range = _split_ranges(text)
    day = text.str.replace(_CLOCK, "").str.strip_chars(" ,")
    day = day.str.replace(r"^((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])$", "$1-$2-$3")
    if day.str.contains("[a-z]").any():
        day = day.str.replace(r"([0-9])(?:st|nd|rd|th)\b(?: of)?", "$1")
        for number, name in enumerate(MONTHS, 1):
            day = day.str.replace(rf"\b{name}\b\.?", f"m{number}")
    parts = day.str.extract_groups(_DAY).struct.unnest()
    clock = text.str.extract_groups(_CLOCK).struct.unnest()
    frame = parts.hstack(clock).with_columns(
        is_chinese=day.str.contains("年"),
        is_dotted=day.str.contains(r"^[0-9]{1,2}\. ?[0-9]{1,2}\."),
        serial=text.str.extract(r"^([2-6][0-9]{4}(?:[.,][0-9]+)?)$").str.replace(",", "."),
    )
    day_of_1970 = _EXCEL_DAY_OF_1970 - _DAYS_FROM_1900_TO_1904 * counts_from_1904
    serial_s = ((pl.col("serial").cast(pl.Float64) - day_of_1970) * 86_400).round()
    serial = (serial_s.cast(pl.Int64) * 1_000_000).cast(pl.Datetime("us"))
    zone = _whole("zone_hour") * 60 + _whole("zone_minute").fill_null(0)
    offset = pl.when(pl.col("sign") == "-").then(-zone).otherwise(zone)
    frame = frame.with_columns(**{order: _day_in(order) for order in _ORDERS}, time=_time_of_day())
    certain = (
        pl.when((pl.col("1").str.len_chars() == 4) | pl.col("is_chinese"))
        .then("ymd")
        .when(pl.col("1").str.starts_with("m"))
        .then("mdy")
        .when(pl.col("2").str.starts_with("m"))
        .then("dmy")
    )
    return frame.select(
        **{o: (pl.coalesce(certain, o) + pl.col("time")).fill_null(serial) for o in _ORDERS},
        offset=offset.fill_null(pl.when(pl.col("utc").is_not_null()).then(0)),
        may_be_range=may_be_range,
        length=_lengths(frame, ends),
    )


def _lengths(starts: pl.DataFrame, ends: pl.Series) -> pl.Series:
    """From each start until its clock next shows the end."""
    if not ends.count():
        return ends.clear(len(ends)).cast(pl.Int64).cast(pl.Duration("us"))
    clocks = (" " + ends).str.extract_groups(_CLOCK).struct.unnest()
    half = pl.coalesce("before", "after")
    is_half_day = half.is_null() & starts.select(half.is_not_null()).to_series()
    passed = (_time_of_day() - starts["time"]).dt.total_seconds()
    seconds = passed % pl.when(is_half_day).then(43_200).otherwise(86_400)
    length = pl.when(pl.col("hour").is_not_null()).then(pl.duration(seconds=seconds))
    return clocks.select(length).to_series()


def _split_ranges(text: pl.Series) -> tuple[pl.Series, pl.Series, pl.Series]:
    """Cuts 8:30-9:10 into 8:30 and 9:10, but leaves an offset. The third is `may_be_range`."""
    no_ends = text.clear(len(text))
    if not text.str.contains(_RANGE).any():
        return text, no_ends, pl.repeat(False, len(text), eager=True)
    start, half, end, last_half = text.str.extract_groups(_RANGE).struct.unnest()
    is_zone = text.str.contains(_WEST_OF_UTC)
    may_be_range = start.is_not_null() & ~(is_zone & text.str.contains(_BY_MACHINE))
    # 2024-03-05 14:05-05:00 is an offset only if its whole column is written so, and some
    # cell would otherwise end before it starts.
    doubtful = text.filter(may_be_range)
    clocks = doubtful.str.extract_groups(r"^[0-9]{4}-[0-9-]{5} ([0-9]{2}:[0-9]{2}) ?-(.+)")
    starts, ends = clocks.struct.unnest()
    has_zones = text.filter(text.str.contains(":")).str.contains(f"{_WEST_OF_UTC}|[+z]").all()
    hours = ends.str.head(2).cast(pl.Int64, strict=False)
    if has_zones and not starts.has_nulls() and hours.n_unique() <= 2 and (ends <= starts).any():
        return text, no_ends, may_be_range
    # In 2:00-3:00 pm the start alone would be twelve hours out, so it stays unread.
    is_cut = may_be_range & ~(half.is_null() & last_half.str.contains("p").fill_null(False))
    return start.zip_with(is_cut, text), end.zip_with(is_cut, no_ends), is_cut


def _whole(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int64, strict=False)


def _day_in(order: str) -> pl.Expr:
    year_at, month_at, day_at = (str(order.index(letter) + 1) for letter in "ymd")
    year, digits = _whole(year_at), pl.col(year_at).str.len_chars()
    year = pl.when(digits == 2).then(year + 1900 + (year < 70) * 100).when(digits == 4).then(year)
    day = pl.format("{}-{}-{}", year, pl.col(month_at).str.strip_prefix("m"), pl.col(day_at))
    fits = year.is_between(1800, 2200)
    if order == "mdy":  # Nobody writes 01.02.2024 for January.
        fits &= ~pl.col("is_dotted")
    elif order == "ymd":  # Nor 01-Feb-24 for 2001.
        fits &= (digits == 4) | ~pl.col(month_at).str.starts_with("m")
    return pl.when(fits).then(day.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us")))


def _time_of_day() -> pl.Expr:
    hour, minute, second = (_whole(name).fill_null(0) for name in ("hour", "minute", "second"))
    half = pl.coalesce("before", "after")
    is_late = half.str.contains("^p|下午|晚上") | ((half == "中午") & (hour < 11))
    hour = (
        pl.when((half == "晚上") & (hour == 12))
        .then(24)
        .when(is_late & (hour < 12))
        .then(hour + 12)
        .when(half.str.contains("^a|上午|凌晨") & (hour == 12))
        .then(0)
        .otherwise(hour)
    )
    micro = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    seconds = hour * 3600 + minute * 60 + second
    return pl.when((seconds <= 86_400) & (minute < 60) & (second <= 60)).then(
        (seconds * 1_000_000 + micro).cast(pl.Duration("us"))
    )
