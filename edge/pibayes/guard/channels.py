"""A motion sensor's axes, gravity and rate, judged on each block of readings."""

import math
from dataclasses import dataclass

import numpy as np

from pibayes.base.faults import Faults
from pibayes.base.messages import Message, sentences
from pibayes.base.motion import COLUMNS, RESET_S, Floats
from pibayes.guard.gravity import GravityWatch
from pibayes.guard.signal import MIN_RATE_HZ
from pibayes.guard.splices import LONE_G

BLOCK_SAMPLES = 32
SURE_AFTER_S = 4.0
STUCK_AFTER_S = 5.0
CLEAN_AFTER_S = 5.0
MIN_IMPOSSIBLE = 3
MOVING_G, MOVING_S = 0.25, 1.5
NOISY_LEVELS = 5
HARMLESS_G = 0.5
"""An axis stuck within this makes no impact, and replacing it would hide the loss of weight."""
RATE_CHANGE = 1.6

_SAME_RATE = 1.25
_MAX_BLOCK_S = 2.5
# At a low rate a block is long, and one knock must not pass for lasting movement.
_MAX_MOVING_BLOCK_S = 0.65
_AXES = COLUMNS[1:]

IMPOSSIBLE = Message(
    "{axes} should be within a few g, and now reads {value:g}, which no movement gives. Those "
    "values are left out, so falls may be missed. Check the sensor and its firmware."
)
STUCK = Message("{axis} should vary, and is now stuck at {value:.4g} g.")
STUCK_ADVICE = Message("Falls may be missed. Restart or replace the sensor.")
RATE = Message(
    "The rate of t was {before_hz:.3g} Hz, and is now {now_hz:.3g} Hz. Falls are still scored. "
    "Check the sensor's settings; if this is meant, correct any rate_hz and restart the service."
)


@dataclass(slots=True)
class _Stillness:
    """How long an axis has held one value, and what the others did meanwhile."""

    value: float
    seconds: float = 0.0
    moving_s: float = 0.0
    noisy_s: float = 0.0
    is_stuck: bool = False


class ChannelWatch:
    def __init__(self, faults: Faults, stated_hz: float | None) -> None:
        self._stated_hz = stated_hz
        self._first_hz: float | None = None
        self._last_t = -math.inf
        self.judged_s = 0.0
        self.lost_t: Floats = np.empty(0)
        """The times of recent readings in which an impossible axis was replaced."""
        self.gravity = GravityWatch(faults)
        self._faults = faults
        self._waiting: Floats = np.empty((7, 0))
        """`t`, the axes with NaN where impossible, and those impossible values."""
        self._last_good: Floats = np.ones(3)
        self._still: dict[int, _Stillness] = {}
        self._stuck: dict[int, float] = {}
        self._impossible_count = 0
        self._clean_s = 0.0
        self._steady_hz = self._steady_s = 0.0

    @property
    def waiting_count(self) -> int:
        return int(self._waiting.shape[1])

    @property
    def has_stuck_axis(self) -> bool:
        return bool(self._stuck)

    @property
    def has_still_axis(self) -> bool:
        """If not, no axis can turn out to be stuck for another STUCK_AFTER_S."""
        return bool(self._still)

    def repair(self, signal: Floats, bad: Floats | None) -> Floats:
        """Judge these samples, and replace their bad values. `bad` is zero where all is well."""
        axes, earlier = signal[1:], self.waiting_count
        if bad is not None:
            axes[bad != 0] = np.nan
            is_partial = bad.any(axis=0) & ~bad.all(axis=0)
            self.lost_t = np.concatenate((self.lost_t, signal[0, is_partial]))
        fresh = np.concatenate((signal, np.zeros_like(axes) if bad is None else bad))
        samples = np.concatenate((self._waiting, fresh), axis=1)
        used = samples.shape[1] // BLOCK_SAMPLES * BLOCK_SAMPLES
        self._waiting = samples[:, used:].copy()
        blocks = samples[:, :used].reshape(7, -1, BLOCK_SAMPLES)
        steps_s = np.sort(blocks[0, :, 1:] - blocks[0, :, :-1])
        t = np.concatenate(([self._last_t], samples[0, :used]))
        self._last_t = float(t[-1])
        facts = zip(
            (np.diff(t).reshape(-1, BLOCK_SAMPLES).min(axis=1) < -RESET_S).tolist(),
            steps_s.sum(axis=1).tolist(),
            steps_s[:, BLOCK_SAMPLES // 2].tolist(),
            (blocks[1:4] == blocks[1:4, :, :1]).all(axis=2).sum(axis=0).tolist(),
            blocks[1:4].mean(axis=2).T.tolist(),
            (np.abs(blocks[1:4]).max(axis=(0, 2), initial=0) < LONE_G).tolist(),
            np.count_nonzero(blocks[4:], axis=(0, 2)).tolist(),
            strict=True,
        )
        self._blank_stuck(axes[:, : BLOCK_SAMPLES - earlier])
        for number, block in enumerate(facts):
            restarts, span_s, step_s, still_axes, mean_g, is_calm, has_bad = block
            if restarts:  # Another recording or sensor, which may have a rate of its own.
                self._first_hz, self._steady_hz = None, 0.0
            seconds = min(span_s, _MAX_BLOCK_S) if span_s > 0 else 0.0
            self.judged_s += seconds
            self._judge_rate(span_s, step_s, seconds)
            # One wild value would outweigh a block, and gravity may lie along a stuck axis.
            if is_calm and still_axes != 1:
                self.gravity.add(mean_g, seconds)
            if has_bad or self._impossible_count:
                self._judge_impossible(blocks[4:, number], seconds)
            if still_axes or self._still:
                self._judge_stillness(blocks[1:4, number], seconds)
                start = (number + 1) * BLOCK_SAMPLES - earlier
                self._blank_stuck(axes[:, start : start + BLOCK_SAMPLES])
        self._fill_in(axes)
        return signal

    def _blank_stuck(self, axes: Floats) -> None:
        for axis, value in self._stuck.items():
            if abs(value) > HARMLESS_G:
                axes[axis, axes[axis] == value] = np.nan

    def _fill_in(self, axes: Floats) -> None:
        """Lost axes share what gravity leaves over, so only a good one can make an impact."""
        is_lost = np.isnan(axes)
        if not is_lost.any():
            self._last_good = axes[:, -1].copy()
            return
        known = np.concatenate((self._last_good[:, np.newaxis], axes), axis=1)
        places = np.where(np.isnan(known), 0, np.arange(known.shape[1]))
        last_good = np.take_along_axis(known, np.maximum.accumulate(places, axis=1), axis=1)
        self._last_good = last_good[:, -1].copy()
        lost = is_lost.sum(axis=0)
        rest_g = np.sqrt(np.maximum(1 - np.nansum(axes * axes, axis=0), 0.0) / np.maximum(lost, 1))
        can_fill = is_lost & (lost < len(_AXES))
        axes[can_fill] = np.copysign(rest_g, last_good[:, 1:])[can_fill]

    def _judge_impossible(self, bad: Floats, seconds: float) -> None:
        if count := int(np.count_nonzero(bad)):
            self._impossible_count += count
            self._clean_s = 0.0
            if self._impossible_count >= MIN_IMPOSSIBLE and "impossible" not in self._faults.open:
                names = ", ".join(name for name, row in zip(_AXES, bad, strict=True) if row.any())
                value = float(bad[bad != 0][0])
                self._faults.set("impossible", IMPOSSIBLE.filled(axes=names, value=value))
            return
        self._clean_s += seconds
        if self._clean_s >= CLEAN_AFTER_S:
            self._impossible_count = 0
            self._faults.set("impossible", None)

    def _judge_stillness(self, axes: Floats, seconds: float) -> None:
        ordered = np.sort(axes)
        spans_g = (ordered[:, -1] - ordered[:, 0]).tolist()
        levels = ((ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) + 1).tolist()
        values = axes[:, 0].tolist()
        # A sensor at rest may repeat itself exactly, but then it reads gravity.
        is_frozen = not any(spans_g) and 0.3 < abs(math.hypot(*values) - 1) < 0.7
        for axis, value in enumerate(values):
            if spans_g[axis] != 0:
                self._still.pop(axis, None)
                continue
            if axis not in self._still or self._still[axis].value != value:
                self._still[axis] = _Stillness(value)
            still = self._still[axis]
            still.seconds += seconds
            is_moving = is_frozen or any(span_g > MOVING_G for span_g in spans_g)
            # Knocks on a table, hours apart, must not add up.
            gain_s = min(seconds, _MAX_MOVING_BLOCK_S) if is_moving else -seconds / 10
            still.moving_s = max(0.0, still.moving_s + gain_s)
            is_noisy = sorted(levels)[1] >= NOISY_LEVELS
            still.noisy_s = max(0.0, still.noisy_s + (seconds if is_noisy else -seconds))
            has_proof = still.moving_s >= MOVING_S or still.noisy_s >= SURE_AFTER_S
            still.is_stuck |= still.seconds >= STUCK_AFTER_S and has_proof
        stuck = {axis: still.value for axis, still in sorted(self._still.items()) if still.is_stuck}
        if stuck != self._stuck:
            self._stuck = stuck
            named = [STUCK.filled(axis=_AXES[axis], value=value) for axis, value in stuck.items()]
            self._faults.set("stuck", sentences([*named, STUCK_ADVICE]) if stuck else None)

    def _judge_rate(self, span_s: float, step_s: float, seconds: float) -> None:
        rate_hz = (BLOCK_SAMPLES - 1) / span_s if span_s > 0 else 0.0
        # Where the mean step is not the usual one, there was a dropout or a burst.
        if not 1 / RATE_CHANGE < rate_hz * step_s < RATE_CHANGE:
            return
        if not self._steady_hz / _SAME_RATE < rate_hz < self._steady_hz * _SAME_RATE:
            self._steady_hz, self._steady_s = rate_hz, 0.0
        was_sure = self._steady_s >= SURE_AFTER_S
        self._steady_s += seconds
        if was_sure or self._steady_s < SURE_AFTER_S or rate_hz < MIN_RATE_HZ:
            return  # Too slow a sensor has an alert of its own.
        self._first_hz = self._first_hz or rate_hz
        usual_hz = self._stated_hz or self._first_hz
        if 1 / RATE_CHANGE < rate_hz / usual_hz < RATE_CHANGE:
            self._faults.set("rate", None)
        elif "rate" not in self._faults.open:
            self._faults.set("rate", RATE.filled(before_hz=usual_hz, now_hz=rate_hz))
