"""Gaps that a receiver fills with its last reading, while its clock runs on."""

import numpy as np

from pibayes.base.motion import TIME_SLACK_S, Floats, magnitude
from pibayes.kinds.falls.gaps import MIN_SAMPLES

MIN_FILLED_S, MAX_FILLED_S = 0.3 + TIME_SLACK_S, 4.0 + TIME_SLACK_S
JUMP_G = 0.5
"""No body goes from perfect rest to this much change in one reading."""


def find_filled_gaps(signal: Floats) -> dict[int, int]:
    """For the first real sample after each, the place of its first repeat."""
    t, axes = signal[0], signal[1:]
    changes = np.flatnonzero((axes[:, 1:] != axes[:, :-1]).any(axis=0)) + 1
    runs = np.flatnonzero(np.diff(changes) > MIN_SAMPLES)
    if not runs.size:
        return {}
    starts, ends = changes[runs], changes[runs + 1]
    filled_s = t[ends] - t[starts]
    has_jumped = magnitude(axes[:, ends] - axes[:, starts]) > JUMP_G
    is_gap = has_jumped & (filled_s > MIN_FILLED_S) & (filled_s < MAX_FILLED_S)
    return dict(zip(ends[is_gap].tolist(), (starts[is_gap] + 1).tolist(), strict=True))
