"""What the wearer did in each whole second of the sensor's clock, however it is worn."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pibayes.base import motion
from pibayes.base.motion import TIME_SLACK_S, Floats, angle_deg, direction, dot
from pibayes.guard.repeats import is_repeated

Vector: TypeAlias = tuple[float, float, float]

WALK_S = 4
"""Walking is judged over this long."""

# Chosen on odd-numbered people, and one then eased for slow walkers among the rest:
# see tests/benchmarks/fall_states.py.
STEPS_G = 0.02
"""The least bounce along gravity, in every second."""
MIN_EVENNESS = 0.3
"""The weakest second's bounce, as a share of the strongest's."""
MAX_SWAY_DEG = 12.0
"""Rolling, rowing and sit-ups turn the trunk; walking carries it level."""
MIN_BOUNCE_SHARE = 0.25
"""Of all movement. Pedalling and crawling rock the trunk more than they lift it."""
STEPS_HZ, MIN_STEPS_SHARE = (1.0, 3.4), 0.3
FIRM_STEPS_G = 0.035
"""So much at that rate is enough, however hard the heels ring above it."""
STRIDE_S, MIN_RHYTHM = (0.3, 2.0), 0.42
"""The movement must resemble itself a step or a stride later, which a struggle does not."""

_FINE_HZ, _HZ = 100, 20
_FINE_OFFSETS_S = np.arange(_FINE_HZ) / _FINE_HZ
_WINDOW = WALK_S * _HZ
_STEP_BAND = slice(*(round(2 * WALK_S * hz) for hz in STEPS_HZ))
_STRIDE_BAND = np.fft.rfftfreq(2 * _WINDOW, 1 / _HZ) > 0.45
_LAGS = np.arange(*(round(_HZ * lag_s) for lag_s in STRIDE_S))
_MIN_SAMPLES = 4


class Second(NamedTuple):
    start_t: float
    posture: Vector
    """Which way gravity pointed."""
    turn_deg: float
    """How far that moved, there and back."""
    walk: Vector | None
    """The posture over the WALK_S that end with this second, if they were spent walking."""


def apart_deg(first: Vector, second: Vector) -> float:
    """The angle between directions of unit length. For one pair, numpy is ten times slower."""
    return math.degrees(2 * math.asin(min(math.dist(first, second) / 2, 1.0)))


class SecondReader:
    """Gives each second once. One that was lost, or filled with repeats, is left out."""

    def __init__(self) -> None:
        self._next_t = -math.inf
        self._recent: Floats = np.empty((3, 0, _HZ))
        """Axes by seconds by time."""

    def read(self, signal: Floats) -> list[Second]:
        """`signal` is unbroken. It follows a break, or overlaps the one before by two seconds."""
        t = signal[0]
        first_t, end_t = max(self._next_t, math.ceil(t[0] - TIME_SLACK_S)), math.floor(t[-1])
        if end_t <= first_t:
            return []
        bounds_t = np.arange(first_t, end_t + 1, dtype=np.float64)
        fine = motion.resample(signal, bounds_t[:-1, None] + _FINE_OFFSETS_S)
        fresh = motion.block_means(fine, _FINE_HZ // _HZ)
        earlier = self._recent if first_t == self._next_t else fresh[:, :0]
        coarse, known = np.concatenate((earlier, fresh), axis=1), earlier.shape[1]
        self._next_t, self._recent = end_t, coarse[:, 1 - WALK_S :].copy()

        halves = direction(coarse.reshape(3, -1, _HZ // 2).sum(axis=-1))
        turns_deg = angle_deg(halves, np.concatenate((halves[:, :1], halves[:, :-1]), axis=1))
        postures = direction(coarse.sum(axis=-1))
        walks = _find_walks(coarse, postures)
        places = t.searchsorted(bounds_t - TIME_SLACK_S).tolist()
        return [
            Second(float(first_t + number), tuple(posture), turn_deg, walks.get(known + number))
            for number, (posture, turn_deg) in enumerate(
                zip(
                    postures.T[known:].tolist(),
                    (turns_deg[::2] + turns_deg[1::2])[known:].tolist(),
                    strict=True,
                )
            )
            if _is_heard(signal[1:, places[number] : places[number + 1]])
        ]


def _is_heard(axes: Floats) -> bool:
    return axes.shape[1] >= _MIN_SAMPLES and not is_repeated(axes)


def _find_walks(coarse: Floats, postures: Floats) -> dict[int, Vector]:
    """The posture of each WALK_S of walking, by the number of its last second."""
    along_g = dot(coarse, postures[..., None])
    bounce_g = np.sqrt(np.maximum((along_g**2).sum(-1) / _HZ - (along_g.sum(-1) / _HZ) ** 2, 0))
    has_steps = (bounce_g > STEPS_G).tolist()
    ends = [end for end in range(WALK_S, len(has_steps) + 1) if all(has_steps[end - WALK_S : end])]
    if not ends:
        return {}
    seconds = np.array(ends)[:, None] + np.arange(-WALK_S, 0)
    windows = coarse[:, seconds].reshape(3, -1, _WINDOW)
    gravity = windows.sum(axis=-1, keepdims=True) / _WINDOW
    up, movement = direction(gravity), windows - gravity
    bounce = dot(movement, up)
    is_walk = (
        (bounce_g[seconds].min(axis=-1) > MIN_EVENNESS * bounce_g[seconds].max(axis=-1))
        & (angle_deg(postures[:, seconds], up).max(axis=-1) < MAX_SWAY_DEG)
        & ((bounce**2).sum(axis=-1) > MIN_BOUNCE_SHARE * dot(movement, movement).sum(axis=-1))
        & _has_rhythm(bounce, movement)
    )
    found = zip(seconds[is_walk, -1].tolist(), up[:, is_walk, 0].T.tolist(), strict=True)
    return {last: tuple(posture) for last, posture in found}


def _has_rhythm(bounce: Floats, movement: Floats) -> NDArray[np.bool_]:
    powers = np.abs(np.fft.rfft(np.concatenate((bounce[None], movement)), 2 * _WINDOW)) ** 2
    steps = powers[0][:, _STEP_BAND].sum(axis=-1)
    is_at_step_rate = steps > MIN_STEPS_SHARE * powers[0].sum(axis=-1)
    is_at_step_rate |= np.sqrt(steps) / _WINDOW > FIRM_STEPS_G
    likeness = np.fft.irfft(powers[1:].sum(axis=0) * _STRIDE_BAND)
    best = (likeness[:, _LAGS] * (_WINDOW / (_WINDOW - _LAGS))).max(axis=-1)
    return np.asarray(is_at_step_rate & (best > MIN_RHYTHM * likeness[:, 0]))
