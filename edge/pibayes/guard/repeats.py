"""A receiver that has lost its sensor, and sends the last reading or packet again and again."""

import numpy as np

from pibayes.base.messages import Message
from pibayes.base.motion import Floats

REPEATING_AFTER_S = 10.0
MAX_PACKET_READINGS = 20
STILL_G = 0.25
# Noise keeps changing direction; slow movement, and a value on the edge of two levels, do not
# do that over three levels.
_MIN_TURN_SHARE = 0.2
_MIN_LEVELS = 3
# Steps larger than this are too coarse to show a sensor's noise: they show a tremor or a ride.
_MAX_RESOLUTION_G = 0.025
_MAX_FLICKER_READINGS = 3
_MIN_FLICKERS = 4

REPEATING = Message(
    "The same reading comes again and again, so falls cannot be seen. The receiver may have lost "
    "the sensor. Check the sensor's battery, and restart both."
)


class RepeatWatch:
    """Some sensors repeat themselves exactly at rest, so only one known to be noisy is doubted."""

    def __init__(self, has_noise: bool) -> None:
        self.has_noise = has_noise
        self._can_rest_exactly = False
        self._repeated_s = 0.0

    @property
    def is_repeating(self) -> bool:
        return self.has_noise and self._repeated_s >= REPEATING_AFTER_S

    @property
    def has_fresh_values(self) -> bool:
        return not (self.has_noise and self._repeated_s)

    def judge(self, axes: Floats, seconds: float) -> None:
        """`axes` is a window of readings, several packets long."""
        if is_repeated(axes):
            self._repeated_s += seconds
        else:
            self._repeated_s = 0.0
            self._can_rest_exactly = self._can_rest_exactly or _only_flickers(axes)
            self.has_noise = not self._can_rest_exactly and (
                self.has_noise or _is_noisy_stillness(axes)
            )


def is_repeated(axes: Floats) -> bool:
    x = axes[0, : MAX_PACKET_READINGS + 2].tolist()
    lengths = [n for n in range(1, len(x) - 1) if x[n] == x[0] and x[n + 1] == x[1]]
    return any(np.array_equal(axes[:, length:], axes[:, :-length]) for length in lengths)


def _only_flickers(axes: Floats) -> bool:
    """A rest that sits on the edge of a level, and in another posture would not change at all."""
    if len({*axes[0, ::8].tolist()}) > _MAX_FLICKER_READINGS:
        return False  # Most windows end here, cheaply.
    steps_g = np.abs(np.diff(axes)).max(axis=0)
    is_few = len({*zip(*axes.tolist(), strict=True)}) <= _MAX_FLICKER_READINGS
    return bool(is_few and np.count_nonzero(steps_g) >= _MIN_FLICKERS and steps_g.max() < STILL_G)


def _is_noisy_stillness(axes: Floats) -> bool:
    if np.ptp(axes, axis=1).max() > STILL_G:
        return False
    noisy_axes = 0
    for axis in axes:
        steps = np.diff(axis)
        steps = steps[steps != 0]
        turns = np.count_nonzero(np.diff(np.sign(steps)))
        if turns >= _MIN_TURN_SHARE * len(axis) and len({*axis}) >= _MIN_LEVELS:
            noisy_axes += bool(np.abs(steps).min() <= _MAX_RESOLUTION_G)
    return noisy_axes >= 2
