"""Simulated walk tests, for the demo and for tests. No person was recorded.

simulate_walk(speed_m_s=0.6, cadence_spm=85).readings
simulate_tug(tug_s=14).readings
"""

from dataclasses import replace

import numpy as np

from pibayes.commands.demo.signal import (
    Motion,
    Movement,
    Series,
    Signal,
    seated,
    simulate,
    sitting_down,
    standing,
    standing_up,
)

BRISK = {"speed_m_s": 1.25, "cadence_spm": 112.0, "unevenness": 0.02}
FRAIL = {"speed_m_s": 0.55, "cadence_spm": 84.0, "unevenness": 0.07}

_TURN_STEPS = 3
_RISE_S = 2.0
_SIT_S = 1.4


def stepping(
    distance_m: float, speed_m_s: float, cadence_spm: float, unevenness: float = 0.02, seed: int = 0
) -> Movement:
    """A straight walk. `unevenness` is the step time's spread as a share of its mean."""
    duration_s = distance_m / speed_m_s
    count = max(round(duration_s * cadence_spm / 60), 1)
    lengths = 1 + unevenness * np.random.default_rng(seed).standard_normal(count)
    contacts_s = np.cumsum([0, *lengths]) * duration_s / lengths.sum()
    # The trunk vaults over a stiff leg, so short, slow steps barely lift it.
    rise_m = 0.1 * (distance_m / count) ** 2
    bob_g = rise_m / 2 * (2 * np.pi * cadence_spm / 60) ** 2 / 9.81

    def motion(t: Series) -> Motion:
        step = 2 * np.pi * np.interp(t, contacts_s, np.arange(count + 1)) + 0.6 * np.pi
        size_g = bob_g * np.clip(np.minimum(t, duration_s - t) / 0.15, 0, 1)
        return Motion(
            lean_deg=0.0,
            up_g=size_g * (np.sin(step) + 0.25 * np.sin(2 * step)),
            forward_g=0.6 * size_g * np.sin(step + 1.2),
            side_g=0.4 * size_g * np.sin(step / 2),
        )

    return Movement("walking", duration_s, motion)


def out_and_back(
    course_m: float,
    speed_m_s: float,
    cadence_spm: float,
    unevenness: float = 0.02,
    seed: int = 0,
    pause_s: float = 0.0,
) -> list[Movement]:
    """Two lengths, and between them a turn of small steps and `pause_s` of standing."""
    turn_m = 0.55 * speed_m_s * _TURN_STEPS * 60 / cadence_spm
    return [
        stepping(course_m, speed_m_s, cadence_spm, unevenness, seed),
        stepping(turn_m, 0.55 * speed_m_s, cadence_spm),
        standing(pause_s),
        stepping(course_m, speed_m_s, cadence_spm, unevenness, seed + 1),
    ]


def simulate_walk(
    *,
    speed_m_s: float = 1.25,
    cadence_spm: float = 112.0,
    unevenness: float = 0.02,
    course_m: float = 10.0,
    rate_hz: float = 100.0,
    seed: int = 0,
    start_s: float = 0.0,
) -> Signal:
    """Stand for 2 s, walk out and back, stand for 4 s."""
    walk = out_and_back(course_m, speed_m_s, cadence_spm, unevenness, seed)
    return simulate([standing(2), *walk, standing(4)], rate_hz=rate_hz, seed=seed, start_s=start_s)


def simulate_tug(
    *, tug_s: float = 10.0, rate_hz: float = 100.0, seed: int = 0, start_s: float = 0.0
) -> Signal:
    """Sit for 2 s, do a Timed Up and Go that takes `tug_s` (7 to 30), and stay seated."""
    slowness = max(tug_s / 14, min(tug_s / 12, 1.0))
    cadence_spm = max(130 - 2.2 * tug_s, 80)
    straight_s = tug_s - slowness * (_RISE_S + _SIT_S) - _TURN_STEPS * 60 / cadence_spm
    movements = [
        seated(2),
        _slowed(standing_up(), slowness),
        *out_and_back(3.0, 6.0 / straight_s, cadence_spm, seed=seed),
        _slowed(sitting_down(), slowness),
        seated(4),
    ]
    return simulate(movements, rate_hz=rate_hz, seed=seed, start_s=start_s)


def _slowed(movement: Movement, slowness: float) -> Movement:
    def motion(t: Series) -> Motion:
        lean_deg, *accel_g = movement.motion(t / slowness)
        return Motion(lean_deg, *(axis / slowness**2 for axis in accel_g))

    return replace(movement, duration_s=movement.duration_s * slowness, motion=motion)
