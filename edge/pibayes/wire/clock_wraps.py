"""A sensor's clock that counts to the end of an integer and starts again."""

import math

import numpy as np
from numpy.typing import NDArray

MAX_GAP_S = 4.0
"""A wrap may hide in a dropout this long. A clock that jumps back by any other amount was reset."""

# Milliseconds or microseconds in 16 or 32 bits, or in the 30 or 31 of MicroPython and a C long.
_PERIODS_S = sorted(2**bits / per_s for bits in (16, 30, 31, 32) for per_s in (1e3, 1e6))
_LEAST_UNDONE_S = 2**16 / 1e3 - MAX_GAP_S


class ClockWraps:
    """Makes time run on through each wrap, however the readings are batched."""

    def __init__(self) -> None:
        self._last_s = math.nan
        self._offset_s = 0.0

    def unwrap(self, t: NDArray[np.float64]) -> NDArray[np.float64]:
        last_s, self._last_s = self._last_s, t.item(-1)
        runs_on = t.item(0) >= last_s and self._last_s - last_s < _LEAST_UNDONE_S
        if runs_on and (len(t) == 1 or (t[1:] >= t[:-1]).all()):
            return t + self._offset_s if self._offset_s else t
        before = np.concatenate(([last_s], t[:-1]))
        jumps = np.flatnonzero((t < before) | (t >= before + _LEAST_UNDONE_S)).tolist()
        offsets_s = [self._offset_s]
        for place in jumps:
            self._offset_s += self._wrap_s(before.item(place), t.item(place))
            offsets_s.append(self._offset_s)
        return np.asarray(t + np.repeat(offsets_s, np.diff([0, *jumps, len(t)])))

    def place(self, t: float) -> float | None:
        """A time that is no reading's, on the same clock. None if no reading has had a time."""
        return None if math.isnan(self._last_s) else t + self._offset_s

    def _wrap_s(self, before_s: float, after_s: float) -> float:
        low_s, high_s = sorted((before_s, after_s))
        for period_s in _PERIODS_S:
            fits = -period_s / 2 <= low_s and high_s < period_s
            if fits and 0 < period_s - (high_s - low_s) <= MAX_GAP_S:
                if after_s < before_s:
                    return period_s
                # A late or garbled reading goes back across the wrap.
                return -period_s if self._offset_s > period_s / 2 else 0.0
        return 0.0
