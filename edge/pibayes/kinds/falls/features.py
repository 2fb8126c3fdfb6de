"""What happened around an impact, in measures that do not depend on how the sensor is worn.

Naive Bayes cannot say "if". So some measures exist only in the circumstances where they tell, such
as the blow to someone who was already lying, and a slow fall has a set of its own.
"""

import numpy as np
from numpy.typing import NDArray

from pibayes.base.motion import Floats, angle_deg, direction, dot, magnitude, moving_means
from pibayes.kinds.falls.windows import AFTER_S, BEFORE_S, FINE_HZ, HZ, Windows, during, mean

_OF_A_BLOW = (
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
    "sharpness",
    "landing_g",
    "swing_g",
    "launch_m_s",
    "weightless_s",
    "busy_s",
    "stir_before_g",
    "stir_after_g",
    "stir_ratio",
    "later_turn_deg",
    "whole_turn_deg",
    "lean_gain_deg",
)
# Only these: the size of a slight jolt would teach how slow falls were simulated, and no more.
_OF_A_SLOW_FALL = ("unrest_g", "quick_turn_deg", "tilt_deg", "turning_deg", "lean_gain_deg")
_CIRCUMSTANCES = {
    "": _OF_A_BLOW,
    "tipped_": ("impact_g", "toppling", "weight_g", "jolts_s", "turning_deg", "lean_gain_deg"),
    "dropped_": ("low_weight_g", "bounce_g"),
    "standing_": ("lean_after_deg",),
    "lying_": ("shove_g",),
    "slow_": _OF_A_SLOW_FALL,
}
FEATURES = (*(when + name for when, names in _CIRCUMSTANCES.items() for name in names), "is_slow")
NEED_POSTURE = frozenset(name for name in FEATURES if "lean_" in name or "lying_" in name)

TIPPED_DEG, LYING_DEG = 45.0, 55.0
FREE_FALL_G = 0.2
DROPPED_AFTER_S = 0.3

_GRAVITY_M_S2 = 9.81
_DROP_S = 0.145
_NEEDS_AFTER_S = dict.fromkeys(("unrest_g", "stir_after_g", "stir_ratio", "later_turn_deg"), 1.5)
_NEEDS_BEFORE_S = {"early_turn_deg": 1.6, "turning_deg": 2.5}
_POSTURES_HZ, _POSTURE_S = 5, 0.6


def measure(windows: Windows, uprights: Floats) -> dict[str, Floats]:
    """For each impact, with NaN where unknown. `uprights` is NaN where no posture is learnt."""
    found = _landing(windows) | _timing(windows) | _turns(windows) | _leans(windows, uprights)
    for seen_s, needs in (
        (windows.seen_after_s, _NEEDS_AFTER_S),
        (windows.seen_before_s, _NEEDS_BEFORE_S),
    ):
        for name, needed_s in needs.items():
            found[name][seen_s < needed_s] = np.nan
    return found


def tabulate(found: dict[str, Floats], is_slow: NDArray[np.bool_]) -> Floats:
    """A row of FEATURES for each impact."""
    is_blow = ~is_slow
    has_tipped = is_blow & (np.maximum(found["tilt_deg"], found["landed_tilt_deg"]) > TIPPED_DEG)
    was_lying = found["lean_before_deg"] > LYING_DEG
    applies = {
        "": is_blow,
        "tipped_": has_tipped,
        "dropped_": has_tipped & (found["weightless_s"] > _DROP_S),
        "standing_": is_blow & ~was_lying,
        "lying_": is_blow & was_lying,
        "slow_": is_slow,
    }
    parts = [
        np.where(applies[when], [found[name] for name in names], np.nan)
        for when, names in _CIRCUMSTANCES.items()
    ]
    return np.asarray(np.vstack((*parts, is_slow)).T.round(3))


def fell_freely(windows: Windows) -> NDArray[np.bool_]:
    weightless = during(windows.fine_force_g, -3.0, AFTER_S, FINE_HZ) < FREE_FALL_G
    run = round(DROPPED_AFTER_S * FINE_HZ) + 1
    dropped = np.zeros(len(weightless), dtype=np.bool_)
    for row in np.flatnonzero(weightless.sum(axis=1) >= run):
        dropped[row] = np.convolve(weightless[row], np.ones(run), "valid").max() >= run
    return dropped


def _landing(windows: Windows) -> dict[str, Floats]:
    acceleration, force_g = windows.acceleration, windows.force_g
    up = windows.posture(-3.0, -1.2)
    landing = during(acceleration, -0.4, 0.4)
    sideways = landing - dot(landing, up[..., None]) * up[..., None]

    landed = windows.posture(0.2, 1.0)
    tipping = windows.posture(-1.6, -0.6)
    halfway = direction(tipping + landed)[..., None]
    # A cheap sensor at rest reads up to 15% off 1 g, which would add up to a false speed.
    resting_g = magnitude(mean(during(acceleration, -3.0, -1.2)))[..., None]
    extra_g = force_g - np.clip(resting_g, 0.85, 1.15)
    sideways_g = moving_means(magnitude(sideways), 2).max(axis=-1)
    quick_turn_deg = angle_deg(windows.posture(-1.0, -0.3), windows.posture(0.1, 0.6))
    falling = during(acceleration, -0.8, 0.6)
    gravity = direction(moving_means(during(acceleration, -1.2, 1.0), 21))
    impact_g = moving_means(during(force_g, -0.4, 0.4), 4).max(axis=-1)
    return {
        "impact_g": impact_g,
        "sharpness": during(windows.fine_force_g, -0.4, 0.4, FINE_HZ).max(axis=-1) / impact_g,
        "sideways_g": sideways_g,
        "toppling": sideways_g * (quick_turn_deg + 10),
        "swing_g": mean(magnitude(falling - dot(falling, gravity) * gravity)),
        "shove_g": magnitude(moving_means(landing, 5) - halfway).max(axis=-1),
        "jerk_g_s": magnitude(landing[..., 2:] - landing[..., :-2]).max(axis=-1) * HZ / 2,
        "fall_speed_m_s": _speed_gained_m_s(-during(extra_g, -1.2, 0.2)),
        "launch_m_s": _speed_gained_m_s(during(extra_g, -1.4, -0.3)),
        "rebound_g": _spread(during(acceleration, 0.12, 0.6)),
        "unrest_g": during(force_g, 1.0, AFTER_S).std(axis=-1),
        "early_turn_deg": angle_deg(up, tipping),
        "quick_turn_deg": quick_turn_deg,
        "landed_tilt_deg": angle_deg(up, landed),
        "final_tilt_deg": angle_deg(up, windows.posture(1.0, AFTER_S)),
    }


def _timing(windows: Windows) -> dict[str, Floats]:
    """A body takes its time to drop and to stop, and then lies quiet. A knock is over at once."""
    acceleration, force_g = windows.acceleration, windows.force_g
    change_g = magnitude(np.diff(acceleration, prepend=acceleration[..., :1]))
    fine_g = windows.fine_force_g
    fine_change_g = magnitude(np.diff(during(windows.fine, -1.51, 0.8, FINE_HZ)))
    stir_before_g, stir_after_g = (
        _ranked(during(change_g, *span_s), 0.5) for span_s in ((-2.0, -0.3), (0.8, AFTER_S))
    )
    return {
        "landing_g": _ranked(during(fine_g, -0.6, 0.6, FINE_HZ), 0.84),
        "bounce_g": _ranked(during(fine_g, -0.05, 0.45, FINE_HZ), 0.5),
        "low_weight_g": _ranked(during(fine_g, -0.6, 0.8, FINE_HZ), 0.09),
        "weightless_s": (during(fine_g, -0.8, 0.6, FINE_HZ) < FREE_FALL_G).sum(axis=-1) / FINE_HZ,
        "weight_g": moving_means(during(force_g, -1.2, 0.0), 10).min(axis=-1),
        "jolts_s": (fine_change_g > 0.3).sum(axis=-1) / FINE_HZ,
        "busy_s": (during(change_g, -2.0, 2.0) > 0.15).sum(axis=-1) / HZ,
        "stir_before_g": stir_before_g,
        "stir_after_g": stir_after_g,
        "stir_ratio": stir_before_g / (stir_after_g + 0.01),
    }


def _turns(windows: Windows) -> dict[str, Floats]:
    """A hand, or someone getting into bed, has been turning the sensor for seconds beforehand."""
    span = round(_POSTURE_S * _POSTURES_HZ)
    pieces = windows.acceleration.reshape(3, len(windows.force_g), -1, HZ // _POSTURES_HZ)
    postures = direction(moving_means(pieces.sum(axis=-1), span))
    # At each time: the turn from the _POSTURE_S that begin then to the _POSTURE_S after those.
    turns_deg = angle_deg(postures[..., span:], postures[..., :-span])
    return {
        "later_turn_deg": angle_deg(windows.posture(0.2, 1.0), windows.posture(1.8, AFTER_S)),
        "turning_deg": during(turns_deg, -5.4, -2.0, _POSTURES_HZ).sum(axis=-1) / span,
        "whole_turn_deg": angle_deg(
            windows.posture(-BEFORE_S, -3.5), windows.posture(1.0, AFTER_S)
        ),
        "tilt_deg": angle_deg(windows.posture(-4.0, -2.0), windows.posture(0.4, 1.4)),
    }


def _leans(windows: Windows, uprights: Floats) -> dict[str, Floats]:
    """From the posture in which the wearer walks."""
    earlier, before, landed, after = (
        angle_deg(uprights, windows.posture(*span_s))
        for span_s in ((-5.0, -3.0), (-3.0, -1.5), (0.4, 1.4), (1.0, AFTER_S))
    )
    before = np.minimum(earlier, before)
    return {"lean_before_deg": before, "lean_after_deg": after, "lean_gain_deg": landed - before}


def _ranked(values: Floats, share: float) -> Floats:
    """A quantile over time, at a tenth of the cost of numpy's."""
    return np.sort(values)[..., int(share * values.shape[-1])]


def _spread(acceleration: Floats) -> Floats:
    return mean(magnitude(acceleration - mean(acceleration)[..., None]))


def _speed_gained_m_s(push_g: Floats) -> Floats:
    speed_m_s = push_g.cumsum(axis=-1) * _GRAVITY_M_S2 / HZ
    return np.asarray((speed_m_s - np.minimum.accumulate(speed_m_s, axis=-1)).max(axis=-1))
