"""The `witmotion-11` and `witmotion-20` formats: binary frames, with no clock."""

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
            is_frame = data[place] == _START and self._is_frame(data, place)
            if is_frame is None:
                break
            self._is_aligned = is_frame
            if is_frame and data[place + 1] == self.acceleration_type:
                counts.append(_ACCELERATION.unpack_from(data, place + 2))
            elif is_frame and data.startswith(_BATTERY_REPLY, place):
                self._read_battery(data[place + 4 : place + 6], len(counts))
            self._stray_bytes += not is_frame
            place += self.frame_bytes if is_frame else 1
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

    def _is_frame(self, data: bytes, place: int) -> bool | None:
        """None if only more bytes can tell."""
        raise NotImplementedError


class _ShortFrames(_FrameParser):
    frame_bytes = 11
    acceleration_type = 0x51

    def _is_frame(self, data: bytes, place: int) -> bool:
        checksum = sum(data[place : place + 10]) & 0xFF
        return data[place + 1] >> 4 == 5 and checksum == data[place + 10]


class _LongFrames(_FrameParser):
    """These have no checksum, so a frame in any doubt must be followed by the next header."""

    frame_bytes = 20
    acceleration_type = 0x61

    def _is_frame(self, data: bytes, place: int) -> bool | None:
        if not data.startswith(_LONG_HEADERS, place):
            return False
        end = place + self.frame_bytes
        body = data[place + 2 : end]
        # A frame that lost bytes has swallowed the start of the next.
        may_be_cut = body[-1] == _START or any(header in body for header in _LONG_HEADERS)
        if self._is_aligned and not may_be_cut:
            return True
        return data.startswith(_LONG_HEADERS, end) if len(data) >= end + 2 else None


def make_parser(settings: WireSettings) -> _FrameParser:
    return (_ShortFrames if settings.format == "witmotion-11" else _LongFrames)(settings)
