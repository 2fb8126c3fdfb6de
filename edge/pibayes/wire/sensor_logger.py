"""The `sensor-logger` format: the phone app's messages, one JSON object a line.

Its `accelerometer` has no gravity in it. Android also sends `totalacceleration`, which has; for
iOS, `gravity` is added. iOS reverses every axis too, which no measure depends on.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.base.motion import COLUMNS, Floats
from pibayes.base.readings import Readings
from pibayes.base.strict_json import parse_json
from pibayes.wire.base import UNITS_PER_G, WireSettings
from pibayes.wire.counted_clock import CountedClock
from pibayes.wire.lines import LineSplitter, looks_damaged
from pibayes.wire.notices import NoticeTray, WearableNotice

MAX_MESSAGE_BYTES = 4_000_000
MAX_GRAVITY_GAP_S = 0.25
"""Across a longer gap, the phone may have turned too far for a straight line."""
_WAIT_S = 30.0
"""How far apart in time the two halves of an iPhone's reading may be sent."""
_MAX_WAITING_ROWS = 30_000
_MAX_SESSIONS = 4
_OVERLAP_S = 3.0
_SENSORS = ("totalacceleration", "accelerometer", "gravity")

NO_GRAVITY = Message(
    "The phone sends no acceleration with gravity in it. In Sensor Logger, turn on Total "
    "Acceleration (Android), or both Accelerometer and Gravity (iPhone)."
)
TWO_PHONES = Message("Two phones send here, and only the first is read. Give each its own topic.")


def add_gravity(motion: Floats, gravity: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """The sum wherever gravity is known, and which of `motion`'s samples those are.

    Both have the shape (4, samples), with seconds first. `gravity` is in order of time.
    """
    times = np.concatenate(([-math.inf], gravity[0], [math.inf]))
    after = np.searchsorted(times, motion[0])
    is_known = (times[after] == motion[0]) | (times[after] - times[after - 1] <= MAX_GRAVITY_GAP_S)
    total = motion[:, is_known]
    if total.size:
        total[1:] += [np.interp(total[0], gravity[0], axis) for axis in gravity[1:]]
    return total, is_known


def _no_samples() -> Floats:
    return np.empty((4, 0))


@dataclass(slots=True)
class _Session:
    """One recording, from the app's Start to its Stop."""

    device: str
    first_s: float = math.inf
    last_s: float = -math.inf
    has_total: bool = False
    joined_until_s: float = -math.inf
    motion: Floats = field(default_factory=_no_samples)
    gravity: Floats = field(default_factory=_no_samples)

    def read(self, total: Floats, motion: Floats, gravity: Floats) -> Floats:
        # Android may send all three, and no moment must be given twice.
        self.has_total |= bool(total.size)
        if self.has_total:
            self.motion = self.gravity = _no_samples()
            return total[:, total[0] > self.joined_until_s]
        if not (times := np.concatenate((motion[0], gravity[0]))).size:
            return total
        span_s = (times.min() - _WAIT_S, times.max() + _WAIT_S)
        self.gravity = _merge(self.gravity, gravity, span_s)
        motion = _merge(self.motion, motion, span_s)
        total, is_known = add_gravity(motion, self.gravity)
        self.motion = motion[:, ~is_known]
        self.joined_until_s = total[0].max(initial=self.joined_until_s)
        return total

    @property
    def has_gravity(self) -> bool:
        return self.has_total or (self.gravity.size > 0 and self.joined_until_s > -math.inf)

    def overlaps(self, other: "_Session") -> bool:
        """Whether both have been sending lately, and for longer than a change of phones takes."""
        overlap_s = min(self.last_s, other.last_s) - max(self.first_s, other.first_s)
        return overlap_s > _OVERLAP_S and abs(self.last_s - other.last_s) < 2 * _OVERLAP_S


def _merge(old: Floats, new: Floats, span_s: tuple[float, float]) -> Floats:
    """In order of time, with each moment once."""
    is_near = (old[0] >= span_s[0]) & (old[0] <= span_s[1])
    samples = np.hstack((old[:, is_near][:, -_MAX_WAITING_ROWS:], new))
    return samples[:, np.unique(samples[0], return_index=True)[1]]


class SensorLoggerParser:
    """Gives each message's readings in order of time. Messages keep the order they came in."""

    def __init__(self, settings: WireSettings) -> None:
        settings.refuse_other_columns()
        settings.refuse_scale("m/s2")
        if settings.time_unit != "s":
            raise PibayesError("sensor-logger sends its own time; remove time_unit")
        self.readings = 0
        self.skipped = 0
        self.damaged = 0
        self.clock: CountedClock | None = None
        self.problem: Message | None = None
        self._splitter = LineSplitter(MAX_MESSAGE_BYTES)
        self._notices = NoticeTray()
        self._origin_ns: int | None = None
        self._sessions: dict[tuple[str, str], _Session] = {}

    @property
    def epoch_s(self) -> float | None:
        return None if self._origin_ns is None else self._origin_ns / 1e9

    def reset(self, *, mid_stream: bool = False) -> None:
        self.skipped += bool(self._splitter.discard().strip())

    def take_notices(self) -> list[WearableNotice]:
        return self._notices.take()

    def feed(self, chunk: bytes) -> Readings | None:
        parts, rows = [], 0
        for line in filter(bytes.strip, self._splitter.feed(chunk).splitlines()):
            try:
                parts.append(self._read_message(line, rows))
                rows += parts[-1].shape[1]
            except ValueError:
                if not self._notices.read_line(line, rows):
                    self.skipped += 1
                    self.damaged += looks_damaged(line)
        readings: Readings | None = None
        if rows:
            signal = np.hstack(parts)
            signal[1:] /= UNITS_PER_G["m/s2"]
            readings = dict(zip(COLUMNS, signal, strict=True))
            self.readings += rows
        self._notices.place(readings)
        return readings

    def _read_message(self, line: bytes, rows_before: int) -> Floats:
        if len(line) > MAX_MESSAGE_BYTES:
            raise ValueError("the message is too long")
        message = parse_json(line.decode("utf-8-sig"), allow_nan=True)
        if not isinstance(message, dict) or not isinstance(message.get("payload"), list):
            raise ValueError("the message has no payload")
        signals = self._read_payload(message["payload"])
        times = np.concatenate([signal[0] for signal in signals])
        session = self._session_of(message)
        if times.size:
            session.first_s = min(session.first_s, times.min())
            session.last_s = max(session.last_s, times.max())
        phones = [each for each in self._sessions.values() if each.overlaps(session)]
        is_shared = any(each.device != session.device for each in phones)
        if is_shared and phones[0].device != session.device:
            self.skipped += len(times)
            self.damaged += len(times)
            signal = _no_samples()
        else:
            signal = session.read(*signals)
        self.problem = TWO_PHONES if is_shared else None if session.has_gravity else NO_GRAVITY
        self._notices.read_values(message, rows_before + signal.shape[1])
        return signal

    def _session_of(self, message: dict[str, Any]) -> _Session:
        key = (str(message.get("deviceId"))[:100], str(message.get("sessionId"))[:100])
        if key not in self._sessions:
            if len(self._sessions) == _MAX_SESSIONS:
                del self._sessions[min(self._sessions, key=lambda k: self._sessions[k].last_s)]
            self._sessions[key] = _Session(device=key[0])
        return self._sessions[key]

    def _read_payload(self, payload: list[Any]) -> list[Floats]:
        """A signal for each of _SENSORS, in order of time."""
        rows: dict[str, list[tuple[float, ...]]] = {name: [] for name in _SENSORS}
        for entry in payload:
            name = str(entry.get("name")).lower() if isinstance(entry, dict) else ""
            if name in rows:
                try:
                    rows[name].append(self._read_entry(entry))
                except (KeyError, TypeError, ValueError, OverflowError):
                    self.skipped += 1
                    self.damaged += 1
        return [np.array(sorted(own), dtype=np.float64).reshape(-1, 4).T for own in rows.values()]

    def _read_entry(self, entry: dict[str, Any]) -> tuple[float, ...]:
        values = entry.get("values", entry)
        axes = (values["x"], values["y"], values["z"])
        if not all(type(value) in (int, float) and math.isfinite(value) for value in axes):
            raise ValueError("an axis is not a number")
        if isinstance(entry["time"], bool) or not 0 <= (time_ns := int(entry["time"])) < 2**63:
            raise ValueError("the time is not nanoseconds")
        if self._origin_ns is None:
            self._origin_ns = time_ns
        # As integers, since a float cannot hold the nanoseconds since 1970.
        return ((time_ns - self._origin_ns) / 1e9, *axes)


make_parser = SensorLoggerParser
