"""Values made of two lines of text, where a link lost the bytes between them.

`0.063` and `1.004` can arrive as `0063` or `01.004`, which would pass for a blow. A real blow
that hard is felt on the other axes too, or lasts for more than one reading.
"""

import numpy as np

from pibayes.extract.motion import Floats

ORDINARY_G = 2.0
LONE_G = 9.0
"""Over any lone value in the public recordings. Once one is seen, ORDINARY_G is the limit."""
ONE_AXIS_G = 17.0
WARY_SAMPLES = 3000


class SpliceFilter:
    def __init__(self) -> None:
        self._previous: Floats = np.zeros((4, 1))
        self._held: Floats = np.empty((4, 0))
        self._wary_samples = 0

    def feed(self, signal: Floats) -> Floats:
        """The samples to believe. A last one is held if only its successor can judge it."""
        signal = np.hstack((self._previous, self._held, signal))
        size_g = np.abs(signal[1:])
        is_large = size_g > ORDINARY_G
        top_g = size_g.max(axis=0)
        others_g = size_g.sum(axis=0) - top_g
        is_alone = (is_large.sum(axis=0) == 1) | (top_g > np.maximum(ONE_AXIS_G, 4 * others_g))
        end = signal.shape[1] - int(is_alone[-1] and signal.shape[1] > 1)
        self._previous, self._held = signal[:, end - 1 : end].copy(), signal[:, end:].copy()
        places = np.flatnonzero(is_alone[1:end]) + 1
        axes = size_g[:, places].argmax(axis=0)
        is_lone = ~(is_large[axes, places - 1] | is_large[axes, places + 1])
        is_sure = top_g[places] > np.where(is_lone, LONE_G, ONE_AXIS_G)
        wary_until = np.maximum.accumulate(
            np.concatenate(([self._wary_samples], np.where(is_sure, places + WARY_SAMPLES, 0)))
        )
        self._wary_samples = max(int(wary_until[-1]) - (end - 1), 0)
        spliced = places[is_sure | (is_lone & (places <= wary_until[1:]))]
        return np.delete(signal[:, :end], [0, *spliced], axis=1)

    def flush(self) -> Floats:
        return self.feed(np.zeros((4, 1)))[:, :-1]
