"""The `openlog-artemis` format: SparkFun's logger, with milli-g and the time of day."""

import re
import statistics
from collections import deque
from collections.abc import Mapping, Sequence

from pibayes.base.errors import PibayesError
from pibayes.wire.base import ACCEL_COLUMNS, WireSettings, read_number
from pibayes.wire.csv_lines import split_fields
from pibayes.wire.named_lines import NamedLineParser

FACTORY_COLUMNS = (
    *("rtcDate", "rtcTime", "aX", "aY", "aZ", "gX", "gY", "gZ", "mX", "mY", "mZ"),
    *("imu_degC", "output_Hz"),
)
_TIME_OF_DAY = re.compile(r"(\d\d):(\d\d):(\d\d(?:\.\d+)?)", re.ASCII)
_ISO_TIME = re.compile(
    r"\d{4}-\d\d-\d\d[T ](\d\d:\d\d:\d\d(?:\.\d+)?)(?:Z|[-+]\d\d?(?::?-?\d\d)?)?", re.ASCII
)
_USUAL_HZ = 100.0
_DAY_S = 86_400
_NEAR_MIDNIGHT_S = 60


class _WholeSeconds:
    """Spreads readings over their second, as they come, at the rate of the seconds before."""

    def __init__(self) -> None:
        self._counts: deque[int] = deque(maxlen=5)
        self._second: float | None = None
        self._is_whole = False
        self._count = 0
        self._next_s = self._step_s = 0.0

    def spread(self, second: float, stated_hz: float) -> float:
        if second != self._second:
            follows = second - 1 == self._second
            if follows and self._is_whole:
                self._counts.append(self._count)
            rate_hz = statistics.median(self._counts) if self._counts else stated_hz
            self._next_s = max(self._next_s, second) if follows else second
            # What ran over from the last second is made up in this one.
            self._step_s = max(second + 1 - self._next_s, 0.5) / rate_hz
            self._second, self._is_whole, self._count = second, follows, 0
        time_s = self._next_s
        self._count += 1
        # A clock that has stopped must still look stopped.
        self._next_s = min(time_s + self._step_s, second + 2)
        return time_s


class ArtemisParser(NamedLineParser):
    def __init__(self, settings: WireSettings) -> None:
        super().__init__(settings, counts_time=True)
        if settings.time_unit != "s":
            raise PibayesError("openlog-artemis sends the time of day; remove time_unit")
        self._layout = [name.lower() for name in settings.columns or FACTORY_COLUMNS]
        self._needed = {name.lower() for name in self._numbers + self._texts} - {"t"}
        self._needed |= set() if self.clock else {"rtctime"}
        if settings.columns and (missing := self._missing_from(self._layout)):
            raise PibayesError(
                "columns must include {names}; copy the logger's header, or remove columns if it "
                "has its factory settings",
                names=", ".join(missing),
            )
        self._may_be_cut = False
        self._midnight_s = 0
        self._last_time_s = 0.0
        self._whole_seconds = _WholeSeconds()

    def reset(self, *, mid_stream: bool = False) -> None:
        super().reset()
        self._may_be_cut = mid_stream

    def _read_line(self, line: bytes) -> Mapping[str, object] | None:
        fields = split_fields(line.rstrip().removesuffix(b",")) or []
        # With the date switched off, a cut line can still have every field.
        may_be_cut, self._may_be_cut = self._may_be_cut, False
        if self._adopt_header(fields):
            return None
        if may_be_cut and self._layout[0] in ACCEL_COLUMNS:
            raise ValueError("the line may be cut")
        if fields and len(fields) == len(self._layout) - 1 and self._lacks_time(fields):
            fields.insert(1, fields[0])
        cells = dict(zip(self._layout, fields, strict=True))
        values: dict[str, object] = {
            name: cells.get(name.lower()) or None for name in self._numbers + self._texts
        }
        if not self.clock:
            text = cells.get("rtctime") or cells.get("rtcdate", "")
            iso = _ISO_TIME.fullmatch(text)
            values["t"] = time_s = self._read_time(iso[1] if iso else text)
            if iso and "." not in iso[1]:
                stated_hz = read_number(cells.get("output_hz", ""), None) or _USUAL_HZ
                values["t"] = self._whole_seconds.spread(time_s, max(stated_hz, 1))
        return values

    def _lacks_time(self, fields: Sequence[str]) -> bool:
        """An ISO date holds the time too, so the logger may be set to leave `rtcTime` out."""
        has_place = self._layout[:2] == ["rtcdate", "rtctime"]
        return has_place and bool(_ISO_TIME.fullmatch(fields[0])) and ":" not in "".join(fields[1:])

    def _missing_from(self, names: Sequence[str]) -> list[str]:
        return sorted(self._needed - {*names, *(["rtctime"] if "rtcdate" in names else [])})

    def _adopt_header(self, fields: Sequence[str]) -> bool:
        names = [field.lower() for field in fields]
        if not names or self._missing_from(names):
            return False
        self._layout = names
        return True

    def _read_time(self, text: str) -> float:
        """The date's order is a setting of the logger, so midnights are counted instead."""
        if not (match := _TIME_OF_DAY.fullmatch(text)):
            raise ValueError("rtcTime is not a time")
        time_s = int(match[1]) * 3600 + int(match[2]) * 60 + float(match[3])
        if self._last_time_s - time_s > _DAY_S - _NEAR_MIDNIGHT_S:
            self._midnight_s += _DAY_S
        self._last_time_s = time_s
        return self._midnight_s + time_s


make_parser = ArtemisParser
