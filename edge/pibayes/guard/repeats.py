"""A receiver that has lost its sensor, and sends the last reading or packet again and again."""

import numpy as np

from pibayes.extract.motion import Floats
from pibayes.language import Phrase

REPEATING_AFTER_S = 10.0
MAX_PACKET_READINGS = 20
STILL_G = 0.25
# Noise keeps changing direction; slow movement, and a value on the edge of two levels, do not
# do that over three levels.
_MIN_TURN_SHARE = 0.2
_MIN_LEVELS = 3

REPEATING = Phrase(
    "The same reading comes again and again, so falls cannot be seen. The receiver may have lost "
    "the sensor. Check the sensor's battery, and restart both.",
    "同一个读数不断重复，无法发现跌倒。接收器可能已与传感器断开。请检查传感器的电量，并重启两者。",
)


class RepeatWatch:
    """Some sensors repeat themselves exactly at rest, so only one known to be noisy is doubted."""

    def __init__(self, has_noise: bool) -> None:
        self.has_noise = has_noise
        self._repeated_s = 0.0

    @property
    def is_repeating(self) -> bool:
        return self.has_noise and self._repeated_s >= REPEATING_AFTER_S

    @property
    def has_fresh_values(self) -> bool:
        return not (self.has_noise and self._repeated_s)

    def judge(self, axes: Floats, seconds: float) -> None:
        """`axes` is a window of readings, several packets long."""
        if _repeats(axes):
            self._repeated_s += seconds
        else:
            self._repeated_s = 0.0
            self.has_noise = self.has_noise or _is_noisy_stillness(axes)


def _repeats(axes: Floats) -> bool:
    x = axes[0, : MAX_PACKET_READINGS + 1].tolist()
    lengths = (length for length in range(1, len(x)) if x[length] == x[0])
    return any(np.array_equal(axes[:, length:], axes[:, :-length]) for length in lengths)


def _is_noisy_stillness(axes: Floats) -> bool:
    if np.ptp(axes, axis=1).max() > STILL_G:
        return False
    noisy_axes = 0
    for axis in axes:
        steps = np.diff(axis)
        turns = np.count_nonzero(np.diff(np.sign(steps[steps != 0])))
        noisy_axes += bool(turns >= _MIN_TURN_SHARE * len(axis) and len({*axis}) >= _MIN_LEVELS)
    return noisy_axes >= 2
