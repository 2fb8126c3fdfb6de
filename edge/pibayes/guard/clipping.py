"""A sensor whose range ends at 2 g, which flattens a fall's impact."""

from collections import Counter

import numpy as np

from pibayes.base.messages import Message
from pibayes.base.motion import Floats

# Calibration moves the end of the range a little.
RANGE_END_G = (1.9, 2.1)
MIN_REPEATS = 3
# A filter inside the sensor blurs the limit, so that readings only crowd below it.
MIN_CROWD = 20

CLIPPING = Message(
    "Readings are cut off at 2 g, so impacts look softer than they are. "
    "Set the sensor's range to 8 g or more."
)


def _stays_high(axis: Floats) -> bool:
    """An impact passes. What stays is gravity in a wrong scale, which has an alert of its own."""
    return len(axis) >= MIN_CROWD and bool(axis.min() > 1.5)


class ClipWatch:
    """Clipping is an axis that stops at the same extreme again and again, and never passes it."""

    def __init__(self) -> None:
        self._has_wide_range = False
        self._near_end: dict[tuple[int, int], Counter[float]] = {}

    @property
    def is_clipping(self) -> bool:
        return not self._has_wide_range and any(
            counts[max(counts)] >= MIN_REPEATS or counts.total() >= MIN_CROWD
            for counts in self._near_end.values()
        )

    def feed(self, axes: Floats) -> None:
        low_g, high_g = RANGE_END_G
        if np.abs(axes).max() < low_g:
            return
        for number, axis in enumerate(axes):
            if self._has_wide_range:
                return
            for sign, peak_g in ((1, axis.max()), (-1, -axis.min())):
                if peak_g > high_g:
                    self._has_wide_range = True
                elif peak_g >= low_g and not _stays_high(sign * axis):
                    near = np.round(np.abs(axis[sign * axis >= low_g]), 3)
                    self._near_end.setdefault((number, sign), Counter()).update(near.tolist())
