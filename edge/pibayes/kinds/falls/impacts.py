"""The moments that may be a fall: a blow, or the slight jolt that ends a slow collapse."""

import math

import numpy as np
from numpy.typing import NDArray

from pibayes.base import motion
from pibayes.base.kind import Row
from pibayes.base.messages import Message
from pibayes.base.motion import TIME_SLACK_S, Floats
from pibayes.kinds.falls.features import FEATURES, TIPPED_DEG, fell_freely, measure, tabulate
from pibayes.kinds.falls.story import tell
from pibayes.kinds.falls.windows import Windows

IMPACT_G, SLOW_G = 1.3, 1.1

# An impact is the hardest jolt from CLEAR_BEFORE_S before it to CLEAR_AFTER_S after it. The look
# back is short so that running steps cannot hide a softer landing, and the look ahead is long so
# that the trip is not taken for the landing.
CLEAR_BEFORE_S = 0.6 + TIME_SLACK_S
CLEAR_AFTER_S = 1.5 + TIME_SLACK_S
JOLT_S = 0.08
"""A jolt's strength is its mean over this long."""

POSSIBLY_DROPPED = Message(
    "possibly dropped: the sensor fell freely for longer than a falling person does"
)

_JOLT_LAGS_S = (-0.04, -0.02, 0.0, 0.02, 0.04)
_SIDES_S = np.array((np.linspace(-3.0, -2.0, 8), np.linspace(1.0, 2.0, 8)))


def find_impacts(
    signal: Floats, after_t: float, until_t: float
) -> tuple[Floats, NDArray[np.bool_]]:
    """The times of the impacts between two times, and which of them have no blow near."""
    size_g = motion.magnitude(signal[1:]) - 1e-9
    is_known = signal[0] <= until_t
    hard_t, slight_t = (signal[0, is_known & (size_g > least_g)] for least_g in (IMPACT_G, SLOW_G))
    blows_t = _hardest(signal[0], size_g, hard_t, hard_t > after_t)
    is_clear = hard_t.searchsorted(slight_t - CLEAR_BEFORE_S) == hard_t.searchsorted(
        slight_t + CLEAR_AFTER_S
    )
    slow_t = _hardest(signal[0], size_g, slight_t, is_clear & (slight_t > after_t))
    times = np.concatenate((blows_t, slow_t))
    order = times.argsort()
    return times[order], order >= len(blows_t)


def are_worth_a_row(signal: Floats, times: Floats, is_slow: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Every gentle step is a slight jolt, so those count only where the body tips over."""
    is_wanted = ~is_slow
    if is_slow.any():
        sides = motion.resample(signal, times[is_slow, None, None] + _SIDES_S).sum(axis=-1)
        before, after = motion.direction(sides).transpose(2, 0, 1)
        is_wanted[is_slow] = motion.angle_deg(before, after) > TIPPED_DEG
    return is_wanted


def describe_impacts(
    signal: Floats, times: Floats, is_slow: NDArray[np.bool_], uprights: Floats, key: str
) -> list[Row]:
    windows = Windows(signal, times)
    found = measure(windows, uprights)
    return [
        Row(
            {
                name: None if math.isnan(value) else value
                for name, value in zip(FEATURES, values, strict=True)
            },
            t,
            key,
            (POSSIBLY_DROPPED,) if was_dropped else (),
            story=story,
        )
        for values, t, was_dropped, story in zip(
            tabulate(found, is_slow).tolist(),
            times.tolist(),
            fell_freely(windows).tolist(),
            tell(windows, found, is_slow),
            strict=True,
        )
    ]


def _hardest(all_t: Floats, size_g: Floats, t: Floats, hopeful: NDArray[np.bool_]) -> Floats:
    """Which hopeful ones of the jolts at `t` beat those around. Of equals, the first counts."""
    if not hopeful.any():
        return t[:0]
    # Averaged, so that a knock on the sensor does not outrank the body's landing; and rounded, so
    # that equal jolts stay equal however the sensor is turned.
    strength = np.round(sum(np.interp(t + lag, all_t, size_g) for lag in _JOLT_LAGS_S), 6)
    # A sample with a harder neighbour close by cannot be an impact; this spares most of the search.
    close = t[1:] - t[:-1] < CLEAR_BEFORE_S
    rising = strength[1:] > strength[:-1]
    hopeful[:-1] &= ~(close & rising)
    hopeful[1:] &= ~(close & ~rising)
    peaks = np.flatnonzero(hopeful)
    starts = t.searchsorted(t[peaks] - CLEAR_BEFORE_S)
    ends = t.searchsorted(t[peaks] + CLEAR_AFTER_S)
    bounds = np.array((starts, peaks, ends)).T.ravel()
    hardest = np.maximum.reduceat(np.append(strength, 0.0), bounds)
    beats_earlier = (starts == peaks) | (strength[peaks] > hardest[::3])
    return np.asarray(t[peaks[beats_earlier & (strength[peaks] >= hardest[1::3])]])
