"""What happened around an impact, in measures that do not depend on how the sensor is worn.

Every measure is a length or an angle of the signal averaged down to 25 Hz, so it means much the
same for a 20 Hz sensor as for a 200 Hz one. Arrays are axes by impacts by time.
"""

import numpy as np
from numpy.typing import NDArray

from pibayes.base import motion
from pibayes.base.motion import Floats, angle_deg, direction, dot, magnitude, moving_means

BEFORE_S = 3.0
AFTER_S = 2.6

FEATURES = (
    "impact_g",
    "sideways_g",
    "shove_g",
    "jerk_g_s",
    "fall_speed_m_s",
    "rebound_g",
    "unrest_g",
    "early_turn_deg",
    "quick_turn_deg",
    "landed_tilt_deg",
    "final_tilt_deg",
)

FREE_FALL_G = 0.2
DROPPED_AFTER_S = 0.3

_FINE_HZ = 100
_HZ = 25
_FINE_OFFSETS_S = np.arange(-round(BEFORE_S * _FINE_HZ), round(AFTER_S * _FINE_HZ)) / _FINE_HZ
_GRAVITY_M_S2 = 9.81
_GAP_S = 0.3 + motion.TIME_SLACK_S
_EDGE_SAMPLES = 40
_UNREST_NEEDS_S = 1.5
_EARLY_TURN_NEEDS_S = 1.6


def describe_impacts(signal: Floats, times: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """A row of FEATURES for each impact time (NaN where unknown), and which look like drops."""
    grid = times[:, None] + _FINE_OFFSETS_S
    fine = motion.resample(signal, grid)
    _rest_in_gaps(fine, grid, signal[0])
    seen_before_s = times - signal[0, 0] + motion.TIME_SLACK_S
    seen_after_s = signal[0, -1] - times + motion.TIME_SLACK_S
    for row in np.flatnonzero((seen_before_s < BEFORE_S) | (seen_after_s < AFTER_S)):
        _rest_beyond_the_ends(fine[:, row], seen_before_s[row], seen_after_s[row])
    measures = _measure(motion.block_means(fine, _FINE_HZ // _HZ))
    measures["unrest_g"][seen_after_s < _UNREST_NEEDS_S] = np.nan
    measures["early_turn_deg"][seen_before_s < _EARLY_TURN_NEEDS_S] = np.nan
    values = np.array([measures[name] for name in FEATURES]).T
    return np.round(values, 3), _fell_freely(fine)


def _rest_in_gaps(fine: Floats, grid: Floats, t: Floats) -> None:
    """A line drawn across a gap would stretch one jolt into seconds of force; make it 1 g."""
    opens_gap = np.diff(t) > _GAP_S
    if opens_gap.any():
        margin_s = 1 / _HZ + motion.TIME_SLACK_S
        bounds = np.stack((t[:-1][opens_gap] + margin_s, t[1:][opens_gap] - margin_s), axis=1)
        in_gap = np.searchsorted(bounds.ravel(), grid) % 2 == 1
        fine[:, in_gap] = direction(fine[:, in_gap])


def _rest_beyond_the_ends(fine: Floats, seen_before_s: float, seen_after_s: float) -> None:
    """Where there is no signal, suppose that the wearer rests in the nearest posture seen."""
    first, end = np.searchsorted(_FINE_OFFSETS_S, (-seen_before_s, seen_after_s))
    seen = fine[:, first:end]
    fine[:, :first] = direction(seen[:, :_EDGE_SAMPLES].mean(axis=1, keepdims=True))
    fine[:, end:] = direction(seen[:, -_EDGE_SAMPLES:].mean(axis=1, keepdims=True))


def _fell_freely(fine: Floats) -> NDArray[np.bool_]:
    weightless = dot(fine, fine) < FREE_FALL_G**2
    run = round(DROPPED_AFTER_S * _FINE_HZ) + 1
    dropped = np.zeros(len(weightless), dtype=np.bool_)
    for row in np.flatnonzero(weightless.sum(axis=1) >= run):
        dropped[row] = np.convolve(weightless[row], np.ones(run), "valid").max() >= run
    return dropped


def _measure(acceleration: Floats) -> dict[str, Floats]:
    force_g = magnitude(acceleration)
    up = _posture(acceleration, -3.0, -1.2)
    landing = _during(acceleration, -0.4, 0.4)
    sideways = landing - dot(landing, up[..., None]) * up[..., None]

    landed = _posture(acceleration, 0.2, 1.0)
    tipping = _posture(acceleration, -1.6, -0.6)
    halfway = direction(tipping + landed)[..., None]
    # A cheap sensor at rest reads up to 15% off 1 g, which would add up to a false speed.
    resting_g = magnitude(_mean(_during(acceleration, -3.0, -1.2)))[..., None]
    weight_lost_g = np.clip(resting_g, 0.85, 1.15) - _during(force_g, -1.2, 0.2)
    return {
        "impact_g": moving_means(_during(force_g, -0.4, 0.4), 4).max(axis=-1),
        "sideways_g": moving_means(magnitude(sideways), 2).max(axis=-1),
        "shove_g": magnitude(moving_means(landing, 5) - halfway).max(axis=-1),
        "jerk_g_s": magnitude(landing[..., 2:] - landing[..., :-2]).max(axis=-1) * _HZ / 2,
        "fall_speed_m_s": _largest_rise(weight_lost_g.cumsum(axis=-1)) * _GRAVITY_M_S2 / _HZ,
        "rebound_g": _spread(_during(acceleration, 0.12, 0.6)),
        "unrest_g": _during(force_g, 1.0, AFTER_S).std(axis=-1),
        "early_turn_deg": angle_deg(up, tipping),
        "quick_turn_deg": angle_deg(
            _posture(acceleration, -1.0, -0.3), _posture(acceleration, 0.1, 0.6)
        ),
        "landed_tilt_deg": angle_deg(up, landed),
        "final_tilt_deg": angle_deg(up, _posture(acceleration, 1.0, AFTER_S)),
    }


def _during(values: Floats, start_s: float, end_s: float) -> Floats:
    """The part of 25 Hz windows between two times, counted from the impact."""
    return values[..., round((BEFORE_S + start_s) * _HZ) : round((BEFORE_S + end_s) * _HZ)]


def _posture(acceleration: Floats, start_s: float, end_s: float) -> Floats:
    """Which way is up: over a while, the body's own accelerations cancel and gravity is left."""
    return direction(_mean(_during(acceleration, start_s, end_s)))


def _spread(acceleration: Floats) -> Floats:
    return _mean(magnitude(acceleration - _mean(acceleration)[..., None]))


def _mean(values: Floats) -> Floats:
    """Over time. On so few values, numpy's own takes over twice as long."""
    return np.asarray(values.sum(axis=-1) / values.shape[-1])


def _largest_rise(values: Floats) -> Floats:
    return np.asarray((values - np.minimum.accumulate(values, axis=-1)).max(axis=-1))
