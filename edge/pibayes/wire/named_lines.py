"""What the formats share that are read a line at a time, into values by name."""

import math
from collections.abc import Mapping

import numpy as np

from pibayes.base.readings import Readings
from pibayes.wire.base import WireSettings, read_number
from pibayes.wire.clock_wraps import ClockWraps
from pibayes.wire.counted_clock import CountedClock
from pibayes.wire.lines import MAX_LINE_BYTES, LineSplitter, looks_damaged
from pibayes.wire.notices import WORDS, NoticeTray, WearableNotice


class NamedLineParser:
    """Gives only the columns that the settings ask for, and `t`."""

    def __init__(self, settings: WireSettings, *, counts_time: bool) -> None:
        self.readings = 0
        self.skipped = 0
        self.damaged = 0
        self.clock = CountedClock(settings.rate_hz) if settings.rate_hz and counts_time else None
        self._settings = settings
        self._splitter = LineSplitter()
        self._is_motion = settings.is_motion
        self._wraps = ClockWraps() if settings.is_motion else None
        self._notices = NoticeTray(self._wraps, settings.divisor("t"))
        self._numbers = sorted(settings.number_columns - {"t"}) + ([] if self.clock else ["t"])
        self._texts = sorted(settings.text_columns - settings.number_columns - {"t"})

    def reset(self, *, mid_stream: bool = False) -> None:
        self.skipped += bool(self._splitter.discard().strip())

    @property
    def names(self) -> tuple[str, ...]:
        return ()

    def adopt(self, other: "NamedLineParser") -> None:
        self._settings, self._numbers, self._texts = other._settings, other._numbers, other._texts

    def take_notices(self) -> list[WearableNotice]:
        return self._notices.take()

    def feed(self, chunk: bytes) -> Readings | None:
        rows: list[list[object]] = []
        for line in self._splitter.feed(chunk).splitlines():
            values, is_bad = None, False
            try:
                if len(line) > MAX_LINE_BYTES:
                    raise ValueError("the line is too long")
                if line.strip() and (values := self._read_line(line)) is not None:
                    rows.append(self._to_row(values))
            except (ValueError, OverflowError):
                is_bad = True
            if values is None:
                is_notice = is_bad and self._notices.read_line(line, len(rows))
            else:
                has_word = not values.keys().isdisjoint(WORDS)
                is_notice = has_word and self._read_notices(values, len(rows))
            if is_bad and not is_notice:
                self.skipped += 1
                self.damaged += values is None and looks_damaged(line)
        readings = self._to_readings(rows) if rows else None
        self._notices.place(readings)
        return readings

    def _read_notices(self, values: Mapping[str, object], rows_before: int) -> bool:
        # Beside a table's row, `help` or `battery` is one more of its values.
        wanted = self._numbers + self._texts
        if not self._is_motion and any(name in values for name in wanted if name != "t"):
            return False
        return self._notices.read_values(values, rows_before)

    def _to_readings(self, rows: list[list[object]]) -> Readings:
        self.readings += len(rows)
        columns = dict(zip(self._numbers + self._texts, zip(*rows, strict=True), strict=True))
        readings = {name: np.array(columns[name], dtype=object) for name in self._texts}
        for name in self._numbers:
            readings[name] = np.array(columns[name], dtype=float) / self._settings.divisor(name)
        if self.clock:
            readings["t"] = self.clock.stamp(len(rows))
        elif self._wraps:
            readings["t"] = self._wraps.unwrap(readings["t"])
        return readings

    def _read_line(self, line: bytes) -> Mapping[str, object] | None:
        """None for a header. Raises ValueError for a line that is to be skipped."""
        raise NotImplementedError

    def _to_row(self, values: Mapping[str, object]) -> list[object]:
        if not any(name in values for name in self._numbers + self._texts if name != "t"):
            raise ValueError("the line has none of the values")
        texts = [values.get(name) for name in self._texts]
        if any(isinstance(text, list | dict) for text in texts):
            raise ValueError("a value is nested")
        return [*(self._to_number(name, values.get(name)) for name in self._numbers), *texts]

    def _to_number(self, name: str, value: object) -> float:
        if value is None and name not in self._settings.number_columns:
            return math.nan
        text = "" if value is None else str(value)
        number = read_number(text, self._settings.missing_markers.get(name))
        if number is None:
            raise ValueError(f"{name} is not a number")
        return number
