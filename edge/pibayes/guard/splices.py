"""Values made of two lines of text, where a link lost the bytes between them.

`0.063` and `1.004` can arrive as `0063` or `01.004`, which would pass for a blow. A real blow
that hard is felt on the other axes too, or lasts for more than one reading.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pibayes.base.motion import RESET_S, Floats

Places: TypeAlias = NDArray[np.intp]

ORDINARY_G = 2.0
LONE_G = 12.0
"""Over any lone value in the public recordings. On a link that splices, ORDINARY_G is the limit."""
ONE_AXIS_G = 17.0
WARY_SAMPLES = 3000
"""How long a link is taken to splice, after a sign of it."""

_UNMOVED_G = 0.1
_KEPT = 2


class SpliceFilter:
    def __init__(self) -> None:
        self._previous: Floats = np.full((4, _KEPT), np.nan)
        self._held: Floats = np.empty((4, 0))
        self._wary_until = -1

    def feed(self, signal: Floats) -> Floats:
        """The samples to believe. A last one is held if only its successor can judge it."""
        signal = np.concatenate((self._previous, self._held, signal), axis=1)
        size_g = np.fmax(np.abs(signal[1:]), 0.0)
        if size_g.max() <= ORDINARY_G and (signal[0, 1:] >= signal[0, :-1]).all():
            self._previous = signal[:, -_KEPT:].copy()
            self._wary_until -= signal.shape[1] - _KEPT
            return signal[:, _KEPT:]
        is_large, top_g = size_g > ORDINARY_G, size_g.max(axis=0)
        others_g = size_g.sum(axis=0) - top_g
        is_alone = (is_large.sum(axis=0) == 1) | (top_g > np.maximum(ONE_AXIS_G, 4 * others_g))
        end = max(signal.shape[1] - int(is_alone[-1]), _KEPT)
        self._previous, self._held = signal[:, end - _KEPT : end].copy(), signal[:, end:].copy()

        places = np.flatnonzero(is_alone[_KEPT:end]) + _KEPT
        axes = size_g[:, places].argmax(axis=0)
        is_lone = ~(is_large[axes, places - 1] | is_large[axes, places + 1])
        is_amid_calm = np.maximum(top_g[places - 1], top_g[places + 1]) <= ORDINARY_G
        is_sure = top_g[places] > np.where(is_amid_calm, LONE_G, ONE_AXIS_G)
        signs = (places[is_sure], _left_no_trace(signal, places), _stray_times(signal[0, :end]))
        wary_until = np.append(self._wary_until, np.sort(np.concatenate(signs)) + WARY_SAMPLES)
        is_wary = places <= wary_until[np.searchsorted(wary_until[1:], places + WARY_SAMPLES)]
        self._wary_until = int(wary_until[-1]) - (end - _KEPT)
        spliced = places[is_sure | (is_lone & is_wary)]
        return np.delete(signal[:, :end], [*range(_KEPT), *spliced], axis=1)

    def flush(self) -> Floats:
        held = self._held
        believed = self.feed(np.full((4, 1), np.nan))[:, :-1] if held.size else held
        self._previous = np.full((4, _KEPT), np.nan)
        return believed


def _left_no_trace(signal: Floats, places: Places) -> Places:
    """Those of these samples in which one axis leaps, and nothing else moves."""
    earlier, now, later = (signal[1:, places + step] for step in (-1, 0, 1))
    leaps = (np.abs(now - earlier) > _UNMOVED_G).sum(axis=0) == 1
    is_back = np.abs(later - earlier).max(axis=0) < _UNMOVED_G
    return np.compress(leaps & is_back & (np.abs(now - earlier).max(axis=0) > ORDINARY_G), places)


def _stray_times(t: Floats) -> Places:
    """The samples that show the time before them to be garbled."""
    steps_s, across_s = np.diff(t), t[2:] - t[:-2]
    went_back = np.minimum(steps_s[:-1], steps_s[1:]) < -RESET_S
    return np.flatnonzero(went_back & (across_s > 0) & (across_s < RESET_S)) + 2
