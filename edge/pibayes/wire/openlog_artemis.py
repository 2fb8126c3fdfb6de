"""The `openlog-artemis` format: SparkFun's logger, with milli-g and the time of day."""

import re
from collections.abc import Mapping, Sequence

from pibayes.base.errors import PibayesError
from pibayes.wire.base import ACCEL_COLUMNS, WireSettings
from pibayes.wire.csv_lines import split_fields
from pibayes.wire.named_lines import NamedLineParser

FACTORY_COLUMNS = (
    *("rtcDate", "rtcTime", "aX", "aY", "aZ", "gX", "gY", "gZ", "mX", "mY", "mZ"),
    *("imu_degC", "output_Hz"),
)
_TIME_OF_DAY = re.compile(r"(\d\d):(\d\d):(\d\d(?:\.\d+)?)", re.ASCII)
_DAY_S = 86_400
_NEAR_MIDNIGHT_S = 60


class ArtemisParser(NamedLineParser):
    def __init__(self, settings: WireSettings) -> None:
        super().__init__(settings, counts_time=True)
        if settings.time_unit != "s":
            raise PibayesError("openlog-artemis sends the time of day; remove time_unit")
        self._layout = [name.lower() for name in settings.columns or FACTORY_COLUMNS]
        self._needed = {name.lower() for name in self._numbers + self._texts} - {"t"}
        self._needed |= set() if self.clock else {"rtctime"}
        if settings.columns and (missing := sorted(self._needed - {*self._layout})):
            raise PibayesError(
                "columns must include {names}; copy the logger's header, or remove columns if it "
                "has its factory settings",
                names=", ".join(missing),
            )
        self._may_be_cut = False
        self._midnight_s = 0
        self._last_time_s = 0.0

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
        cells = dict(zip(self._layout, fields, strict=True))
        values: dict[str, object] = {
            name: cells.get(name.lower()) or None for name in self._numbers + self._texts
        }
        if not self.clock:
            values["t"] = self._read_time(cells["rtctime"])
        return values

    def _adopt_header(self, fields: Sequence[str]) -> bool:
        names = [field.lower() for field in fields]
        if not names or not self._needed <= set(names):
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
