"""The seconds around each impact, on a grid centred on it. Arrays are axes by impacts by time."""

import numpy as np

from pibayes.base import motion
from pibayes.base.motion import Floats, direction, magnitude

BEFORE_S = 6.0
AFTER_S = 2.6
FINE_HZ, HZ = 100, 25

_OFFSETS_S = np.arange(-round(BEFORE_S * FINE_HZ), round(AFTER_S * FINE_HZ)) / FINE_HZ
_GAP_S = 0.3 + motion.TIME_SLACK_S
_EDGE_SAMPLES = 40


class Windows:
    def __init__(self, signal: Floats, times: Floats) -> None:
        self.seen_before_s = times - signal[0, 0] + motion.TIME_SLACK_S
        self.seen_after_s = signal[0, -1] - times + motion.TIME_SLACK_S
        grid = times[:, None] + _OFFSETS_S
        fine = motion.resample(signal, grid)
        _rest_in_gaps(fine, grid, signal[0])
        for row in np.flatnonzero((self.seen_before_s < BEFORE_S) | (self.seen_after_s < AFTER_S)):
            _rest_beyond_the_ends(fine[:, row], self.seen_before_s[row], self.seen_after_s[row])
        self.fine, self.fine_force_g = fine, magnitude(fine)
        self.acceleration = motion.block_means(fine, FINE_HZ // HZ)
        """Averaged down to HZ, so that a 20 Hz sensor reads much like a 200 Hz one."""
        self.force_g = magnitude(self.acceleration)
        self._postures: dict[tuple[float, float], Floats] = {}

    def posture(self, start_s: float, end_s: float) -> Floats:
        """Which way is up: over a while the body's own accelerations cancel, leaving gravity."""
        if (span_s := (start_s, end_s)) not in self._postures:
            self._postures[span_s] = direction(mean(during(self.acceleration, *span_s)))
        return self._postures[span_s]


def during(values: Floats, start_s: float, end_s: float, hz: int = HZ) -> Floats:
    """The part of windows between two times, counted from the impact."""
    return values[..., round((BEFORE_S + start_s) * hz) : round((BEFORE_S + end_s) * hz)]


def mean(values: Floats) -> Floats:
    """Over time. On so few values, numpy's own takes over twice as long."""
    return np.asarray(values.sum(axis=-1) / values.shape[-1])


def _rest_in_gaps(fine: Floats, grid: Floats, t: Floats) -> None:
    """A line drawn across a gap would stretch one jolt into seconds of force; make it 1 g."""
    opens_gap = np.diff(t) > _GAP_S
    if opens_gap.any():
        margin_s = 1 / HZ + motion.TIME_SLACK_S
        bounds = np.stack((t[:-1][opens_gap] + margin_s, t[1:][opens_gap] - margin_s), axis=1)
        in_gap = np.searchsorted(bounds.ravel(), grid) % 2 == 1
        fine[:, in_gap] = direction(fine[:, in_gap])


def _rest_beyond_the_ends(fine: Floats, seen_before_s: float, seen_after_s: float) -> None:
    """Where there is no signal, suppose that the wearer rests in the nearest posture seen."""
    first, end = np.searchsorted(_OFFSETS_S, (-seen_before_s, seen_after_s))
    seen = fine[:, first:end]
    fine[:, :first] = direction(seen[:, :_EDGE_SAMPLES].mean(axis=1, keepdims=True))
    fine[:, end:] = direction(seen[:, -_EDGE_SAMPLES:].mean(axis=1, keepdims=True))
