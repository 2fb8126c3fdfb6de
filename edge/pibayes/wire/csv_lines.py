"""The `csv` format: one reading a line, in UTF-8, with or without a header."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pibayes.base.errors import PibayesError
from pibayes.base.readings import Readings
from pibayes.wire.base import ACCEL_COLUMNS, WireSettings, read_number
from pibayes.wire.clock_wraps import ClockWraps
from pibayes.wire.counted_clock import CountedClock
from pibayes.wire.lines import MAX_LINE_BYTES, LineSplitter, looks_damaged
from pibayes.wire.notices import NoticeTray, WearableNotice
from pibayes.wire.printed_lines import by_label, looks_printed, split_printed

_NUMBER_BYTES = b"0123456789+-.eE, \t\r\n"
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0b-\x1f\x7f]")
# numpy's reader costs about as much to start as this many lines cost in plain Python.
_MIN_BULK_LINES = 8
# A bad line sends only the block around it down the slow path.
_RETRY_BLOCK_LINES = 128
# Among plain readings `120 -40 16000` is status text, until it turns out to be the new way.
_PRINTED_LINES_TO_SWITCH = 5

_Block = list[NDArray[Any]]
_Row = list[float | str | None]


def split_fields(line: bytes) -> list[str] | None:
    """A line's values without quotes or outer spaces, or None if it is not a line of text."""
    if len(line) > MAX_LINE_BYTES or _CONTROL_BYTE.search(line):
        return None
    try:
        text = line.decode("utf-8").removeprefix("\ufeff")
        if '"' in text:
            fields = next(csv.reader([text.strip()], strict=True, skipinitialspace=True))
        else:
            fields = text.split(",")
    except (UnicodeDecodeError, csv.Error):
        return None
    return [field.strip() for field in fields]


def find_column(name: str, header: Sequence[str]) -> list[int]:
    """Every place where a header has this name. Case counts only if it tells names apart."""
    exact = [place for place, field in enumerate(header) if field == name]
    return exact or [place for place, field in enumerate(header) if field.lower() == name.lower()]


class CsvParser:
    """Reads values by the order of `columns`, or by name once a header has named them all."""

    def __init__(self, settings: WireSettings) -> None:
        if not settings.columns and not settings.needed_columns:
            raise PibayesError(
                "give columns: with no number to look for, a header cannot be told from status text"
            )
        self.readings = 0
        self.skipped = 0
        self.damaged = 0
        self.clock = CountedClock(settings.rate_hz) if settings.rate_hz else None
        self.first_skipped: bytes | None = None
        self._settings = settings
        self._splitter = LineSplitter()
        self._wraps = ClockWraps() if settings.is_motion else None
        self._notices = NoticeTray(self._wraps, settings.divisor("t"))
        self._is_first_line = True
        self._is_mid_stream = False
        self._printed_to_skip = 0
        self._is_printed = False
        self._set_layout(settings.columns, range(len(settings.columns)), len(settings.columns))

    def reset(self, *, mid_stream: bool = False) -> None:
        # The layout stays: a sensor that kept its power will not repeat its header.
        self._skip(self._splitter.discard())
        self._is_first_line = True
        self._is_mid_stream = mid_stream

    @property
    def names(self) -> tuple[str, ...]:
        return (*self._names, "t") if self._names and self.clock else self._names

    def adopt(self, other: "CsvParser") -> None:
        self._settings = other._settings
        self._set_layout(self._names, self._places, self._width)

    def take_notices(self) -> list[WearableNotice]:
        return self._notices.take()

    def feed(self, chunk: bytes) -> Readings | None:
        readings = self._read(chunk)
        self._notices.place(readings)
        return readings

    def _read(self, chunk: bytes) -> Readings | None:
        text = self._splitter.feed(chunk)
        if not text:
            return None
        lines = text.splitlines()
        if self._is_first_line:
            self._is_first_line = False
            if self._is_mid_stream or self._starts_inside_a_number(lines[0]):
                first = lines.pop(0)
                if not (self._settings.is_motion and self._notices.read_line(first, 0)):
                    self._skip(first)
        block = self._read_in_bulk(lines, text) or self._read_mixed(lines)
        if not block:
            return None
        readings = dict(zip(self._names, block, strict=True))
        for name, divisor in self._divisors:
            readings[name] /= divisor
        count = len(block[0])
        if self.clock and "t" not in readings:
            readings["t"] = self.clock.stamp(count)
        elif self._wraps:
            readings["t"] = self._wraps.unwrap(readings["t"])
        self.readings += count
        return readings

    def _starts_inside_a_number(self, line: bytes) -> bool:
        """Spot `57,0.012,0.998`, the end of `0.057,0.012,0.998`, which would pass for an impact.

        Any other cut can only make an acceleration smaller, or the clock jump once.
        """
        first = re.split(rb"[,;|\s]", line, maxsplit=1)[0]
        starts_with_accel = any(
            place == 0 and name in ACCEL_COLUMNS
            for name, place in zip(self._names, self._places, strict=True)
        )
        return starts_with_accel and first.isdigit() and first != b"0" and b"." in line

    def _set_layout(self, names: Sequence[str], places: Iterable[int], width: int) -> None:
        numbers = self._settings.number_columns
        self._names = tuple(names)
        self._places = tuple(places)
        self._width = width
        self._is_number = tuple(name in numbers for name in names)
        divisors = ((name, self._settings.divisor(name)) for name in names if name in numbers)
        self._divisors = [(name, divisor) for name, divisor in divisors if divisor != 1]

    def _read_in_bulk(self, lines: list[bytes], text: bytes) -> _Block | None:
        """Read lines of nothing but good numbers at numpy's speed; None if any is otherwise."""
        if (
            len(lines) < _MIN_BULK_LINES
            or not (self._names and all(self._is_number))
            or text.translate(None, _NUMBER_BYTES)
            or not any(lines)
            or _may_hold_long_line(text)
        ):
            return None
        try:
            table = np.loadtxt(lines, delimiter=",", comments=None, ndmin=2, encoding="ascii")
        except ValueError:
            return None
        if table.shape[1] != self._width or not np.isfinite(table).all():
            return None
        self._note_plain()
        return [table[:, place].copy() for place in self._places]

    def _read_mixed(self, lines: list[bytes]) -> _Block | None:
        if len(lines) <= _RETRY_BLOCK_LINES:
            return self._read_one_by_one(lines, 0)
        blocks, rows = [], 0
        for start in range(0, len(lines), _RETRY_BLOCK_LINES):
            part = lines[start : start + _RETRY_BLOCK_LINES]
            block = self._read_in_bulk(part, b"\n".join(part)) or self._read_one_by_one(part, rows)
            if block:
                blocks.append(block)
                rows += len(block[0])
        return [np.concatenate(pieces) for pieces in zip(*blocks, strict=True)]

    def _read_one_by_one(self, lines: list[bytes], rows_before: int) -> _Block | None:
        rows: list[_Row] = []
        for line in filter(None, lines):
            fields = split_fields(line)
            values = self._read_values(fields) if fields else None
            # A line with a good number where one belongs is no header, and needs no search.
            may_be_header = values is None or not any(self._is_number)
            if fields and may_be_header and self._adopt_header(fields):
                self._note_plain()
            elif values is not None:
                self._note_plain()
                rows.append(values)
            elif not self._notices.read_line(line, rows_before + len(rows)):
                rows += self._read_printed(line, fields is not None, rows_before + len(rows))
        if not rows:
            return None
        return [
            np.array(column, dtype=np.float64 if is_number else object)
            for column, is_number in zip(zip(*rows, strict=True), self._is_number, strict=True)
        ]

    def _note_plain(self) -> None:
        self._printed_to_skip, self._is_printed = _PRINTED_LINES_TO_SWITCH, False

    def _read_printed(self, line: bytes, is_text: bool, rows_before: int) -> list[_Row]:
        """One row or none. With fewer than two numbers, status text would pass for one."""
        settings = self._settings
        parts = split_printed(line) if is_text and len(settings.needed_columns) > 1 else []
        if isinstance(parts, dict):
            values = self._read_labelled(parts)
        else:
            values = self._read_values(parts) if parts else None
            if values is None and self._adopt_printed_header(parts, line):
                return []
        if values is None or self._printed_to_skip:
            self._printed_to_skip -= values is not None
            self._skip(line)
            return []
        self._is_printed = True
        if isinstance(parts, dict) and settings.is_motion:
            self._notices.read_values(parts, rows_before + 1)
        return [values]

    def _adopt_printed_header(self, parts: list[str], line: bytes) -> bool:
        """A banner such as `Sending t ax ay az` must not shut out the readings that follow it."""
        settings = self._settings
        is_prose = b" " in line.strip() and b"\t" not in line and len(parts) != self._width
        if self._printed_to_skip or not parts or (is_prose and settings.columns):
            return False
        wanted = settings.number_columns | settings.text_columns
        known = {place for name in wanted for place in find_column(name, parts)}
        if not self._names:
            parts = [part if place in known else "" for place, part in enumerate(parts)]
        return self._adopt_header(parts)

    def _read_labelled(self, labelled: dict[str, str]) -> _Row | None:
        needed = sorted(self._settings.needed_columns)
        if not all(by_label(labelled, needed)):
            return None
        if not self._names:
            # With no width, since labels say nothing of the order of a line without them.
            names = needed + sorted(self._settings.text_columns)
            self._set_layout(names, range(len(names)), 0)
        return self._convert(by_label(labelled, self._names), range(len(self._names)))

    def _read_values(self, fields: list[str]) -> _Row | None:
        if len(fields) != self._width or fields == [""]:
            return None
        return self._convert(fields, self._places)

    def _convert(self, fields: list[str], places: Iterable[int]) -> _Row | None:
        values: _Row = []
        for name, place, is_number in zip(self._names, places, self._is_number, strict=True):
            field = fields[place]
            if not is_number:
                values.append(field or None)
                continue
            number = read_number(field, self._settings.missing_markers.get(name))
            if number is None:
                return None
            values.append(number)
        return values

    def _adopt_header(self, fields: list[str]) -> bool:
        """If these are column names, read later lines by them. The first header fixes the set."""
        names = self._names or self._names_in(fields)
        if not names or len(fields) < len(names):
            return False
        found = [find_column(name, fields) for name in names]
        if any(len(places) != 1 for places in found):
            return False
        self._set_layout(names, (places[0] for places in found), len(fields))
        return True

    def _names_in(self, fields: list[str]) -> tuple[str, ...]:
        numbers = self._settings.number_columns
        spelling = {place: name for name in numbers for place in find_column(name, fields)}
        names = tuple(spelling.get(place, field) for place, field in enumerate(fields) if field)
        return names if self._settings.needed_columns <= set(names) else ()

    def _skip(self, line: bytes) -> None:
        if len(line) > MAX_LINE_BYTES or line.strip():
            self.skipped += 1
            starts_with_text = self._is_number[:1] == (False,)
            self.damaged += (
                looks_damaged(line)
                or (starts_with_text and b"," in line)
                or (self._is_printed and looks_printed(line))
            )
            self.first_skipped = self.first_skipped or line[:60]


def _may_hold_long_line(text: bytes) -> bool:
    """An over-long line must cover a whole stretch of half the limit, so look only at those."""
    step = MAX_LINE_BYTES // 2
    return any(
        text.find(b"\n", start, start + step) < 0 and text.find(b"\r", start, start + step) < 0
        for start in range(0, len(text) - step + 1, step)
    )


make_parser = CsvParser
