"""Whether a motion sensor feels gravity as 1 g: one rule for the service, `check` and the trainer.

Over a second a body's own accelerations cancel, at rest or running, and gravity is left.
"""

import math
import statistics
from collections import deque
from collections.abc import Sequence

import numpy as np

from pibayes.base.faults import Faults
from pibayes.base.messages import Message
from pibayes.base.motion import Floats, magnitude

GRAVITY_G = (0.7, 1.35)
"""Wider than the worst calibration, and narrower than a range that is wrong by one step."""
SUBTRACTED_G = 0.2
JUDGED_S = 5

_G = 9.80665
UNIT_CHANGES = {
    _G: "g → m/s²",
    1000.0: "g → mg",
    1000 / _G: "m/s² → mg",
    1 / _G: "m/s² → g",
    1 / 1000: "mg → g",
    _G / 1000: "mg → m/s²",
}
"""What gravity reads after each."""
SAME_UNIT = 1.15
_MAX_BLOCKS_PER_S = 64

UNIT = Message(
    "ax, ay and az should feel gravity as 1 g, and now feel {scale:.3g}: the unit has changed "
    "({change}). The readings are converted back. Make the sensor and accel_unit agree."
)
WRONG_GRAVITY = Message(
    "ax, ay and az should feel gravity as 1 g, and now feel {level}, so falls may be missed or "
    "invented. {cure}"
)
SUBTRACTED = Message(
    "Set the sensor to send acceleration with gravity left in (not linear acceleration), and "
    "check accel_unit. A WitMotion sensor must not be in displacement mode."
)
OTHER_UNIT = Message(
    "The unit seems to have changed ({change}): make the sensor and accel_unit agree."
)
OTHER_SCALE = Message(
    "The sensor may send raw counts, or scale them for the wrong range. For raw counts, set "
    "counts_per_g to what it reads for 1 g. Otherwise correct its range or accel_unit, with "
    "gravity left in. A WitMotion sensor must not be in displacement mode."
)


def gravity_problem(signal: Floats) -> Message | None:
    """What is wrong with gravity in a whole signal of shape (4, samples), if anything."""
    signal = signal[:, np.isfinite(signal).all(axis=0)]
    if not signal.size:
        return None
    level_g = felt_gravity_g(signal)
    return None if GRAVITY_G[0] < level_g < GRAVITY_G[1] else _wrong_gravity(level_g)


def felt_gravity_g(signal: Floats) -> float:
    steps_s = np.diff(signal[0])
    step_s = float(np.median(steps_s[steps_s > 0])) if (steps_s > 0).any() else 0.0
    # Within these limits a second is still about a second, if the clock's unit is wrong too.
    size = min(round(1 / min(max(step_s, 1 / 400), 1 / 10)), signal.shape[1])
    seconds = signal[1:, : signal.shape[1] // size * size].reshape(3, -1, size)
    return float(np.median(magnitude(seconds.mean(axis=2))))


def _wrong_gravity(level_g: float) -> Message:
    changes = [c for unit, c in UNIT_CHANGES.items() if 1 / SAME_UNIT < level_g / unit < SAME_UNIT]
    if level_g < SUBTRACTED_G:
        cure = SUBTRACTED
    else:
        cure = OTHER_UNIT.filled(change=changes[0]) if changes else OTHER_SCALE
    level = f"{level_g:.0f}" if level_g >= 100 else f"{level_g:.2g}"
    return WRONG_GRAVITY.filled(level=level, cure=cure)


class GravityWatch:
    """The same rule over the last few seconds of a stream, as the fault `unit`."""

    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self._scale = 1.0
        self._levels_g: deque[float] = deque(maxlen=JUDGED_S)
        self._means_g: list[Sequence[float]] = []
        self._seconds = 0.0
        self._is_wrong = False

    def rescale(self, scale: float) -> None:
        """From now on the readings come divided by `scale`."""
        self._scale, self._is_wrong = scale, False
        self._levels_g.clear()
        self._means_g, self._seconds = [], 0.0
        self._tell_scale()

    def add(self, mean_g: Sequence[float], seconds: float) -> None:
        """Take the mean of each axis over a block of readings."""
        self._means_g.append(mean_g)
        self._seconds += seconds
        if self._seconds < 0.9 and len(self._means_g) < _MAX_BLOCKS_PER_S:
            return
        total_g = math.hypot(*map(sum, zip(*self._means_g, strict=True)))
        self._levels_g.append(total_g / len(self._means_g))
        self._means_g, self._seconds = [], 0.0
        if len(self._levels_g) < JUDGED_S:
            return
        # Raw counts can lie near another unit, so a conversion has to fit more closely.
        low_g, high_g = GRAVITY_G if self._scale == 1 else (1 / SAME_UNIT, SAME_UNIT)
        least_g, next_least_g, *_, next_most_g, most_g = sorted(self._levels_g)
        if not self._is_wrong and (next_most_g <= low_g or next_least_g >= high_g):
            self._is_wrong = True
            level_g = statistics.median(self._levels_g) * self._scale
            self._faults.set("unit", _wrong_gravity(level_g))
        elif self._is_wrong and low_g < least_g and most_g < high_g:
            self._is_wrong = False
            self._tell_scale()

    def _tell_scale(self) -> None:
        if change := UNIT_CHANGES.get(self._scale):
            self._faults.set("unit", UNIT.filled(scale=self._scale, change=change))
        else:
            self._faults.set("unit", None if self._scale == 1 else _wrong_gravity(self._scale))
