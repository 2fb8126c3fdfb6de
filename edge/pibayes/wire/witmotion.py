"""The `witmotion-11` and `witmotion-20` formats: binary frames, with no clock."""

import operator
import struct

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.base.readings import Readings
from pibayes.wire.base import WireSettings
from pibayes.wire.counted_clock import CountedClock
from pibayes.wire.notices import NoticeTray, WearableNotice

_START = 0x55
_G_PER_COUNT = 16 / 32768
_ACCELERATION = struct.Struct("<3h")
_LONG_HEADERS = (b"\x55\x61", b"\x55\x71")
_DATE = struct.Struct("<6BH")
_LATEST_DATE = (255, 12, 31, 23, 59, 59, 999)
_BATTERY_REPLY = b"\x55\x71\x64\x00"
# Hundredths of a volt, and the charge that WitMotion's own program shows for them.
_CENTIVOLTS, _PERCENTS = (340, 350, 370, 382, 396), (5, 10, 20, 60, 100)
_LIKELY_CENTIVOLTS = range(250, 550)


class _FrameParser:
    frame_bytes: int
    acceleration_type: int

    def __init__(self, settings: WireSettings) -> None:
        if not settings.rate_hz:
            raise PibayesError(
                "a WitMotion sensor has no clock, so give rate_hz; from the factory it is 10"
            )
        settings.refuse_other_columns()
        settings.refuse_scale("g")
        self._notices = NoticeTray()
        self.readings = 0
        self.clock: CountedClock | None
        self.clock = self._clock = CountedClock(settings.rate_hz)
        self._pending = b""
        self._is_aligned = False
        self._stray_bytes = 0

    @property
    def skipped(self) -> int:
        return -(-self._stray_bytes // self.frame_bytes)

    @property
    def damaged(self) -> int:
        return self.skipped

    def reset(self, *, mid_stream: bool = False) -> None:
        self._stray_bytes += len(self._pending)
        self._pending, self._is_aligned = b"", False

    def take_notices(self) -> list[WearableNotice]:
        return self._notices.take()

    def feed(self, chunk: bytes) -> Readings | None:
        data, place, counts = self._pending + chunk, 0, []
        while len(data) - place >= self.frame_bytes:
            length = self._measure_frame(data, place) if data[place] == _START else 0
            if length is None:
                break
            self._is_aligned = is_frame = length > 0
            if is_frame and data[place + 1] == self.acceleration_type:
                counts.append(_ACCELERATION.unpack_from(data, place + 2))
            elif is_frame and data.startswith(_BATTERY_REPLY, place):
                self._read_battery(data[place + 4 : place + 6], len(counts))
            self._stray_bytes += not is_frame
            place += length or 1
        self._pending = data[place:]
        readings = self._to_readings(counts) if counts else None
        self._notices.place(readings)
        return readings

    def _read_battery(self, value: bytes, rows_before: int) -> None:
        # Just after its settings are saved, it reads 0.
        if (centivolts := int.from_bytes(value, "little")) in _LIKELY_CENTIVOLTS:
            percent = round(float(np.interp(centivolts, _CENTIVOLTS, _PERCENTS, left=0)))
            self._notices.add(WearableNotice("battery", percent), rows_before)

    def _to_readings(self, counts: list[tuple[int, ...]]) -> Readings:
        self.readings += len(counts)
        ax, ay, az = np.array(counts, dtype=np.float64).T * _G_PER_COUNT
        return {"t": self._clock.stamp(len(counts)), "ax": ax, "ay": ay, "az": az}

    def _measure_frame(self, data: bytes, place: int) -> int | None:
        """The length of the frame here: 0 if there is none, None if only more bytes can tell."""
        raise NotImplementedError


class _ShortFrames(_FrameParser):
    frame_bytes = 11
    acceleration_type = 0x51

    def _measure_frame(self, data: bytes, place: int) -> int:
        checksum = sum(data[place : place + 10]) & 0xFF
        return self.frame_bytes if data[place + 1] >> 4 == 5 and checksum == data[place + 10] else 0


class _LongFrames(_FrameParser):
    """These have no checksum, so a frame in any doubt must be followed by the next header.

    Models with a memory card add the date. Their clock jumps on a reconnect, so it is not used.
    """

    frame_bytes = 20
    acceleration_type = 0x61
    _is_dated = False

    def _measure_frame(self, data: bytes, place: int) -> int | None:
        if not data.startswith(_LONG_HEADERS, place):
            return 0
        end = place + self.frame_bytes
        body = data[place + 2 : end]
        # A frame that lost bytes has swallowed the start of the next.
        may_be_cut = body[-1] == _START or any(header in body for header in _LONG_HEADERS)
        is_trusted = self._is_aligned and not may_be_cut
        if is_trusted and not self._is_dated:
            return self.frame_bytes
        if len(data) < end + 2:
            return None
        if not data.startswith(_LONG_HEADERS, end):
            if may_be_cut and not self._is_dated:
                return 0
            return self._measure_dated(data, end, is_trusted=is_trusted)
        if self._is_dated and data[place + 1] == self.acceleration_type:
            self._is_dated = False
            return 0  # It may have lost eight bytes, from anywhere.
        return self.frame_bytes

    def _measure_dated(self, data: bytes, date_place: int, *, is_trusted: bool) -> int | None:
        end = date_place + _DATE.size
        if len(data) < end + (0 if is_trusted else 2):
            return None
        is_date = all(map(operator.le, _DATE.unpack_from(data, date_place), _LATEST_DATE))
        if not is_date or not (is_trusted or data.startswith(_LONG_HEADERS, end)):
            return 0
        self._is_dated = True
        return self.frame_bytes + _DATE.size


def make_parser(settings: WireSettings) -> _FrameParser:
    return (_ShortFrames if settings.format == "witmotion-11" else _LongFrames)(settings)
