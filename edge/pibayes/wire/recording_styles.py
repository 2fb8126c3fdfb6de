"""A recording's separators, decimal commas and dates, rewritten as the `csv` format's own."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pibayes.wire.csv_lines import split_fields
from pibayes.wire.lines import LineSplitter

SEPARATORS = (",", ";", "\t")
_TIME_OF_DAY = re.compile(
    r"(?:(?P<date>[-/.\d]+|\d+年\d+月\d+日)[ T_,]+)?"
    r"(?P<hours>\d\d?):(?P<minutes>\d\d):(?P<seconds>\d\d)"
    r"(?:(?:[.,]|:(?=\d{3}\b))(?P<fraction>\d+))? ?(?P<half>[AP]M)?",
    re.ASCII | re.IGNORECASE,
)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_SOME_DAY = datetime(2000, 1, 1, tzinfo=UTC)
_DAY = timedelta(days=1)


def split_line(line: bytes, separator: str) -> list[str] | None:
    """As `split_fields`, at any separator."""
    if separator == ",":
        return split_fields(line)
    try:
        cells = next(csv.reader([line.decode("utf-8")], delimiter=separator, skipinitialspace=True))
    except (UnicodeDecodeError, csv.Error):
        return None
    return [cell.strip() for cell in cells] if split_fields(line.replace(b'"', b"")) else None


def join_line(cells: Iterable[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(cells)
    return line.getvalue().encode("utf-8")


class DateClock:
    """Dates and times as seconds since the first of them."""

    def __init__(self) -> None:
        self._first: datetime | None = None
        self._last = _SOME_DAY

    def read(self, text: str) -> float | None:
        if ":" not in text or (moment := self._moment(text)) is None:
            return None
        self._first, self._last = self._first or moment, moment
        return (moment - self._first).total_seconds()

    def _moment(self, text: str) -> datetime | None:
        with suppress(ValueError):
            moment = datetime.fromisoformat(text.replace("/", "-"))
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        if not (match := _TIME_OF_DAY.fullmatch(text)):
            return None
        hours = int(match["hours"])
        if match["half"]:
            hours = hours % 12 + 12 * (match["half"].upper() == "PM")
        seconds = float(f"{match['seconds']}.{match['fraction'] or 0}")
        # Nothing shows whether 01/02 is in January, so take the nearest day that has this time.
        time = timedelta(hours=hours, minutes=int(match["minutes"]), seconds=seconds)
        step = (_SOME_DAY - self._last + time + _DAY / 2) % _DAY - _DAY / 2
        with suppress(OverflowError):
            return self._last + step
        return None


def swap_separators(chunks: Iterable[bytes], separator: str) -> Iterator[bytes]:
    """The quick way, where no text is wanted: a comma that does not separate is a decimal one."""
    swap = bytes.maketrans(b"," + separator.encode(), b".,")
    return (chunk.translate(swap) for chunk in chunks)


def rewrite_cells(
    chunks: Iterable[bytes],
    separator: str,
    numbers: Collection[int],
    dates: int | None,
    *,
    has_thousands: bool,
) -> Iterator[bytes]:
    """`numbers` and `dates` are places in a line. What is not understood is left, to be skipped.

    With `has_thousands`, 1,234 could mean two things, and so is not understood.
    """
    splitter, clock = LineSplitter(), DateClock()

    def rewrite(line: bytes) -> bytes:
        cells = split_line(line, separator) or []
        if len(cells) <= max(numbers, default=0):
            return line
        for place in numbers:
            if place == dates and (t := clock.read(cells[place])) is not None:
                cells[place] = repr(t)
            elif not (has_thousands and _MAYBE_THOUSANDS.fullmatch(cells[place])):
                cells[place] = cells[place].replace(",", ".")
        return join_line(cells)

    for chunk in chunks:
        yield b"".join(rewrite(line) + b"\n" for line in splitter.feed(chunk).splitlines())
