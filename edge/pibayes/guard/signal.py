"""What a motion signal says about its sensor. Its clock, its range and its repeats."""

from typing import NamedTuple, TypeAlias

import numpy as np

from pibayes.base.messages import Message
from pibayes.base.motion import COLUMNS, Floats
from pibayes.base.readings import Readings
from pibayes.guard.clipping import CLIPPING, ClipWatch
from pibayes.guard.repeats import REPEATING, RepeatWatch

__all__ = ["CAUSES", "CLIPPING", "MIN_RATE_HZ", "Problems", "SignalWatch", "clock_problem"]

MIN_RATE_HZ = 15.0
MAX_RATE_HZ = 5000.0
"""Above any worn sensor, and below the slowest one whose seconds are read as milliseconds."""
WINDOW_STEPS = 100
MIN_STEPS = 30
CAUSES = ("slow", "frozen_clock", "time_unit", "repeating")

_ROUNDING = 0.99
_RECOVERY = 1.05
# The longest fifth of the steps may be dropouts, if they are well over the rest and this long.
_DROPOUT_S = 0.15
# Steps whose spread is under this share of their mean come from a steady clock.
_EVEN_SPREAD = 0.2
_MAX_FROZEN_TICKS = 2
_MAX_WAITING = 256

SLOW = Message(
    "Only {rate_hz:g} readings come each second, so falls may be missed. Set the sensor to 50 Hz "
    "or more. If it is already, check time_unit and rate_hz."
)
FROZEN = Message(
    "The sensor's clock is frozen or too coarse, so falls cannot be seen. Restart the sensor, "
    "and check that the column t is its clock."
)
TOO_FAST = Message(
    "By its clock, about {rate_hz:,.0f} readings come each second, so falls cannot be seen. "
    "t counts in a larger unit than it is read in. Correct time_unit; a recording needs seconds."
)
LONG_STEPS = Message(
    "t moves {step_s:,.0f} s from one reading to the next, so falls cannot be seen. t counts in a "
    "smaller unit than it is read in. Correct time_unit; a recording needs seconds."
)

Problems: TypeAlias = dict[str, Message]


class _Window(NamedTuple):
    rate_hz: float
    ticks: int
    """How often the clock moved forward."""
    is_even: bool
    span_s: float


class SignalWatch:
    """Judges each hundred readings, however they were batched. Messages do not name the sensor."""

    def __init__(self, *, has_noise: bool = False) -> None:
        """`has_noise` says that this sensor's stillness is known to be noisy."""
        self.repeats = RepeatWatch(has_noise)
        self._waiting: list[Readings] = []
        self._waiting_count = 0
        self._signal: Floats = np.empty((4, 0))
        self._clips = ClipWatch()
        self._has_window = False
        self._last_was_slow = False
        self._is_judged = False
        self._rate_hz: float | None = None
        self._problems: Problems = {}
        self._seen: Problems = {}

    def feed(self, readings: Readings) -> None:
        """Readings that are not motion are ignored."""
        if "t" in readings and "ax" in readings and "ay" in readings and "az" in readings:
            self._waiting.append(readings)
            self._waiting_count += len(readings["t"])
            if self._waiting_count >= _MAX_WAITING:
                self._catch_up()

    @property
    def rate_hz(self) -> float | None:
        """Readings a second by their own clock, leaving dropouts out. None until it has moved."""
        self._catch_up()
        return self._rate_hz

    @property
    def is_clipping(self) -> bool:
        """No problem in the sense of `problems`, since it is no alert. Say it with CLIPPING."""
        self._catch_up()
        return self._clips.is_clipping

    @property
    def is_judged(self) -> bool:
        """Whether there were enough readings for "no problems" to mean anything."""
        self._catch_up()
        return self._is_judged

    def problems(self) -> Problems:
        """What is wrong now, by cause."""
        self._catch_up()
        return dict(self._problems)

    def problems_seen(self) -> Problems:
        """What has been wrong at any time, by cause."""
        return self.problems() | self._seen

    def _catch_up(self) -> None:
        if not self._waiting:
            return
        self._digest()
        times = self._signal[0]
        if not self._has_window and len(times) > 1:
            [window] = _measure(np.diff(times)[np.newaxis])
            self._rate_hz = window.rate_hz or None
            if len(times) > MIN_STEPS:
                self._problems, self._last_was_slow = {}, False
                self._judge_clock(window)

    def _digest(self) -> None:
        batches, count = self._waiting, self._waiting_count
        self._waiting, self._waiting_count = [], 0
        if not count:
            return
        fresh = np.array([np.concatenate([batch[name] for batch in batches]) for name in COLUMNS])
        self._clips.feed(fresh[1:])
        signal = np.concatenate((self._signal, fresh), axis=1)
        used = (signal.shape[1] - 1) // WINDOW_STEPS * WINDOW_STEPS
        self._signal = signal[:, used:].copy()
        if not used:
            return
        if not self._has_window:
            self._has_window, self._problems, self._last_was_slow = True, {}, False
        windows = _measure(np.diff(signal[0, : used + 1]).reshape(-1, WINDOW_STEPS))
        for start, window in zip(range(0, used, WINDOW_STEPS), windows, strict=True):
            self._judge_clock(window)
            seconds = WINDOW_STEPS / max(window.rate_hz, MIN_RATE_HZ)
            self.repeats.judge(signal[1:, start : start + WINDOW_STEPS], seconds)
            self._problems.pop("repeating", None)
            if self.repeats.is_repeating and "frozen_clock" not in self._problems:
                self._problems["repeating"] = REPEATING
            if self._problems:
                self._seen = self._problems | self._seen

    def _judge_clock(self, window: _Window) -> None:
        rate_hz, ticks, is_even, span_s = window
        if ticks <= _MAX_FROZEN_TICKS:
            self._is_judged = True
            self._rate_hz, self._problems = None, {"frozen_clock": FROZEN}
            return
        self._rate_hz = rate_hz
        # Dropouts count here, since a receiver may stamp all of a packet at nearly one time.
        if ticks > MAX_RATE_HZ * span_s:
            too_fast = TOO_FAST.filled(rate_hz=float(f"{rate_hz:.1g}"))
            self._is_judged = True
            self._problems = {"time_unit": self._problems.get("time_unit", too_fast)}
            return
        # A rate near the limit must not open and close its alert, or reword it, all day.
        slow = self._problems.get("slow")
        is_slow = rate_hz < MIN_RATE_HZ * (_RECOVERY if slow else _ROUNDING)
        # An uneven signal's rate wanders, so a change of verdict must be seen twice.
        is_sure = is_even or is_slow == self._last_was_slow
        self._last_was_slow = is_slow
        if not is_sure:
            return
        self._is_judged = True
        if is_slow:
            self._problems = {"slow": slow or SLOW.filled(rate_hz=float(f"{rate_hz:.3g}"))}
        else:
            self._problems = {}


def clock_problem(t: Floats) -> Message | None:
    """Why a whole recording's times cannot be seconds, if they cannot."""
    steps_s = np.diff(t)
    if len(steps_s) < MIN_STEPS:
        return None
    span_s = float(steps_s[steps_s > 0].sum())
    if 0 < MAX_RATE_HZ * span_s < len(steps_s):
        return TOO_FAST.filled(rate_hz=float(f"{len(steps_s) / span_s:.1g}"))
    if np.mean(steps_s > 0) <= _MAX_FROZEN_TICKS / WINDOW_STEPS:
        return FROZEN
    step_s = float(np.median(steps_s))
    return LONG_STEPS.filled(step_s=step_s) if step_s >= 1 else None


def _measure(steps_s: Floats) -> list[_Window]:
    """One for each row of steps."""
    moved = steps_s > 0
    ticks = moved.sum(axis=1)
    spans_s = np.maximum(steps_s, 0.0).sum(axis=1)
    if steps_s.max() > _DROPOUT_S:
        place = steps_s.shape[1] * 4 // 5
        usual_s = np.partition(steps_s, place, axis=1)[:, place, np.newaxis]
        moved &= (steps_s <= np.maximum(2.5 * usual_s, _DROPOUT_S)) | (usual_s <= 0)
    kept_s = np.where(moved, steps_s, 0.0)
    rates_hz = moved.sum(axis=1) / np.maximum(kept_s.sum(axis=1), 1e-9)
    squares = np.einsum("ij,ij->i", kept_s, kept_s) * rates_hz**2
    is_even = squares <= moved.sum(axis=1) * (1 + _EVEN_SPREAD**2)
    return list(map(_Window, *(column.tolist() for column in (rates_hz, ticks, is_even, spans_s))))
