"""Which way is up, learnt from the wearer's own walking."""

import math

import numpy as np

from pibayes.base.motion import TIME_SLACK_S, Floats, direction, magnitude

_STEPS_G = 0.08
_WALK_S = 4
_SAME_POSTURE_DEG = 20.0


class Upright:
    """Which way gravity pointed when the wearer last walked: a sensor may be worn any way up."""

    def __init__(self) -> None:
        self.direction: Floats | None = None
        self._until_t = -math.inf
        self._walk: Floats = np.zeros(3)
        self._walked_s = 0

    def learn(self, signal: Floats, until_t: float) -> None:
        """Look at each whole second that is new, up to `until_t`."""
        seconds, until_t = np.floor(signal[0] + TIME_SLACK_S), float(np.floor(until_t))
        first, end = seconds.searchsorted((self._until_t, until_t)).tolist()
        self._until_t = max(self._until_t, until_t)
        if end <= first:
            return
        seconds = seconds[first:end]
        starts = np.concatenate(([True], seconds[1:] > seconds[:-1])).nonzero()[0]
        force_g = magnitude(signal[1:, first:end])
        values = np.array((force_g, force_g**2, *signal[1:, first:end], np.ones(end - first)))
        sums = np.add.reduceat(values, starts, axis=1)
        means = sums[:-1] / sums[-1]
        for has_steps, posture in zip(
            (means[1] - means[0] ** 2 > _STEPS_G**2).tolist(), direction(means[2:]).T, strict=True
        ):
            if not has_steps:
                self._walked_s = 0
            elif self._walked_s and self._walk @ posture > math.cos(
                math.radians(_SAME_POSTURE_DEG)
            ):
                self._walked_s += 1
            else:
                self._walk, self._walked_s = posture, 1
            if self._walked_s >= _WALK_S:
                self.direction = self._walk
