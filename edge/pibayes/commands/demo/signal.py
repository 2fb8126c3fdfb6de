"""A simulated accelerometer at the waist, for the demo and for tests. No person was recorded.

    signal = simulate([walking(6), falling(), lying(5)], rate_hz=50, seed=1)
    signal.readings     # t, ax, ay, az
    signal.to_csv()     # the same numbers, as the sensor would send them
    signal.impacts_s    # (6.7,)

Each movement gives the body's acceleration in the room and the lean of the trunk. The sensor
feels that acceleration plus gravity, turned by the lean. Upright, x points to the side, y up
and z forward.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pibayes.base.readings import Readings

Series: TypeAlias = NDArray[np.float64]

_NOISE_G = 0.008
_STEPS_PER_S = 1.8
_DESCENT_S = 0.7
_LYING_DEG = 88.0
_SEATED_DEG = -12.0


class Motion(NamedTuple):
    """Acceleration in the room's directions, without gravity, and how far the trunk leans."""

    lean_deg: Series | float
    up_g: Series | float = 0.0
    forward_g: Series | float = 0.0
    side_g: Series | float = 0.0


@dataclass(frozen=True, slots=True)
class Movement:
    name: str
    duration_s: float
    motion: Callable[[Series], Motion]
    """Takes seconds since the movement began."""
    impact_s: float | None = None


@dataclass(frozen=True, slots=True)
class Signal:
    readings: Readings
    impacts_s: tuple[float, ...]
    """When the body hit the floor, on the signal's clock."""

    def to_csv(self, *, header: bool = True) -> bytes:
        return to_csv(self.readings, header=header)


def standing(duration_s: float) -> Movement:
    return Movement("standing", duration_s, lambda t: Motion(0.5 * np.sin(1.5 * t)))


def seated(duration_s: float) -> Movement:
    return Movement("seated", duration_s, lambda t: Motion(_SEATED_DEG))


def lying(duration_s: float) -> Movement:
    """Still but for breathing."""
    return Movement("lying", duration_s, lambda t: Motion(_LYING_DEG + 0.3 * np.sin(1.6 * t)))


def walking(duration_s: float) -> Movement:
    def motion(t: Series) -> Motion:
        step = 2 * np.pi * _STEPS_PER_S * t
        pace = _ease(t, 0, 0.6) - _ease(t, duration_s - 0.6, duration_s)
        return Motion(
            lean_deg=pace * (4 + 1.5 * np.sin(step)),
            up_g=pace * (0.24 * np.sin(step) + 0.09 * np.sin(2 * step - 1)),
            forward_g=pace * 0.15 * np.sin(step + 1.2),
            side_g=pace * 0.09 * np.sin(step / 2),
        )

    return Movement("walking", duration_s, motion)


def sitting_down() -> Movement:
    """Lean forward, sink about 40 cm, land on the chair with a bump, lean back."""

    def motion(t: Series) -> Motion:
        return Motion(
            lean_deg=28 * _ease(t, 0, 0.9) + (_SEATED_DEG - 28) * _ease(t, 1.1, 2.2),
            up_g=-0.2 * _pulse(t, 0.6, 0.17) + 0.5 * _pulse(t, 1.2, 0.068),
            forward_g=-0.08 * _pulse(t, 0.6, 0.17) + 0.14 * _pulse(t, 1.2, 0.1),
        )

    return Movement("sitting down", 2.5, motion)


def standing_up() -> Movement:
    def motion(t: Series) -> Motion:
        return Motion(
            lean_deg=_SEATED_DEG + (28 - _SEATED_DEG) * _ease(t, 0, 0.8) - 28 * _ease(t, 0.9, 1.8),
            up_g=0.2 * _pulse(t, 0.8, 0.17) - 0.2 * _pulse(t, 1.3, 0.17),
        )

    return Movement("standing up", 2.0, motion)


def falling() -> Movement:
    """A trip: the waist drops about 75 cm, lands at about 3 m/s and bounces once."""

    def motion(t: Series) -> Motion:
        since_impact_s = t - _DESCENT_S
        descent = _ease(t, 0, 0.5) - _ease(t, _DESCENT_S - 0.08, _DESCENT_S)
        shudder = (
            _ease(since_impact_s, 0, 0.05)
            * np.exp(-np.abs(since_impact_s) / 0.18)
            * np.sin(2 * np.pi * 7 * since_impact_s)
        )
        return Motion(
            lean_deg=_LYING_DEG * _ease(t, 0.05, _DESCENT_S + 0.2),
            # The two blows together cancel the speed gained on the way down.
            up_g=-0.7 * descent
            + 3.9 * _pulse(since_impact_s, 0, 0.026)
            + 0.3 * _pulse(since_impact_s, 0.22, 0.045)
            + 0.3 * shudder,
            forward_g=0.2 * descent - 1.3 * _pulse(since_impact_s, 0.01, 0.03) + 0.4 * shudder,
            side_g=0.7 * _pulse(since_impact_s, 0, 0.03) - 0.4 * shudder,
        )

    return Movement("falling", 2.0, motion, impact_s=_DESCENT_S)


def getting_up() -> Movement:
    """From the floor, slowly."""
    return Movement("getting up", 4.0, lambda t: Motion(_LYING_DEG * (1 - _ease(t, 0, 4))))


def simulate(
    movements: Sequence[Movement], *, rate_hz: float = 100.0, seed: int = 0, start_s: float = 0.0
) -> Signal:
    """Sample the movements one after another. The seed decides the sensor's noise."""
    starts_s = np.cumsum([0.0, *(movement.duration_s for movement in movements)]).tolist()
    t = np.arange(round(starts_s[-1] * rate_hz)) / rate_hz
    accel_g = np.random.default_rng(seed).normal(0, _NOISE_G, (len(t), 3))
    impacts_s = []
    for movement, begin_s in zip(movements, starts_s, strict=False):
        during = slice(*np.searchsorted(t, [begin_s, begin_s + movement.duration_s]))
        motion = movement.motion(t[during] - begin_s)
        lean = np.radians(motion.lean_deg)
        up_g = 1 + motion.up_g
        accel_g[during, 0] += motion.side_g
        accel_g[during, 1] += up_g * np.cos(lean) + motion.forward_g * np.sin(lean)
        accel_g[during, 2] += motion.forward_g * np.cos(lean) - up_g * np.sin(lean)
        if movement.impact_s is not None:
            impacts_s.append(start_s + begin_s + movement.impact_s)
    ax, ay, az = accel_g.round(3).T.copy()
    return Signal({"t": (start_s + t).round(4), "ax": ax, "ay": ay, "az": az}, tuple(impacts_s))


def simulate_fall(*, rate_hz: float = 100.0, seed: int = 0, start_s: float = 0.0) -> Signal:
    """15 s: stand, walk, hit the floor 7.7 s in, lie still."""
    movements = [standing(2), walking(5), falling(), lying(6)]
    return simulate(movements, rate_hz=rate_hz, seed=seed, start_s=start_s)


def simulate_daily_life(*, rate_hz: float = 100.0, seed: int = 0, start_s: float = 0.0) -> Signal:
    """20 s with no fall: stand, walk, sit down, rest, get up."""
    movements = [standing(2), walking(6), sitting_down(), seated(4), standing_up(), standing(3.5)]
    return simulate(movements, rate_hz=rate_hz, seed=seed, start_s=start_s)


def to_csv(readings: Readings, *, header: bool = True) -> bytes:
    """Number readings as CSV lines that read back exactly."""
    rows = zip(*(column.tolist() for column in readings.values()), strict=True)
    lines = [",".join(readings)] if header else []
    lines += [",".join(map(repr, row)) for row in rows]
    return "".join(f"{line}\n" for line in lines).encode("utf-8")


def _ease(t: Series, begin_s: float, end_s: float) -> Series:
    """Rises smoothly from 0 to 1."""
    progress = np.clip((t - begin_s) / (end_s - begin_s), 0, 1)
    return progress * progress * (3 - 2 * progress)


def _pulse(t: Series, centre_s: float, width_s: float) -> Series:
    return np.exp(-0.5 * ((t - centre_s) / width_s) ** 2)
