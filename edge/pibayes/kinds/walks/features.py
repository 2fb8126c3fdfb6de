"""From foot contacts to one walk: its ends, its turn and its measures."""

from typing import Any, NamedTuple

import numpy as np

from pibayes.base.motion import Floats
from pibayes.kinds.walks.grid import RATE_HZ
from pibayes.kinds.walks.steps import GRAVITY_M_S2, Steps, autocorrelation, smooth

TURN_STEPS = 3.0

_FIRM = 0.4
_FULL = 0.7
_PAUSE_STEPS = 2.6
_MIN_LEG_STEPS = 4
_LEG_M = 0.9
_PENDULUM_GAIN = 1.25


class Walk(NamedTuple):
    """Times are from the start of the signal."""

    contacts_s: Floats
    strengths: Floats
    step_s: float
    start_s: float
    end_s: float
    steps_left_out: int
    """Full steps before or after it, such as those to the start line."""

    @property
    def firm_s(self) -> Floats:
        """The contacts of full steps."""
        return self.contacts_s[self.strengths >= _FIRM]

    def lengths_s(self, turn: "Turn") -> tuple[float, float]:
        """The times out and back."""
        return turn.start_s - self.start_s, self.end_s - turn.end_s


class Turn(NamedTuple):
    start_s: float
    end_s: float
    vigour: float
    """The trunk's bobbing at its least, as a share of the usual: near 1 if nobody turned."""


def find_walk(steps: Steps) -> Walk | None:
    """Leave out shuffling to the start line and moving about after the finish."""
    times_s, step_s = steps.times_s, steps.step_s
    firm = np.flatnonzero(steps.strengths >= _FIRM)
    runs = np.split(firm, np.flatnonzero(np.diff(times_s[firm]) > _PAUSE_STEPS * step_s) + 1)
    longest = max(map(len, runs))
    legs = [run for run in runs if len(run) >= max(_MIN_LEG_STEPS, min(0.45 * longest, 9))]
    if not legs:
        return None
    first, last = int(legs[0][0]), int(legs[-1][-1])
    # The first step from standing and the closing step are soft.
    if first > 0 and times_s[first] - times_s[first - 1] < 1.5 * step_s:
        first -= int(steps.strengths[first - 1] > 0.2)
    for _ in range(2):
        if last + 1 < len(times_s) and times_s[last + 1] - times_s[last] < 1.6 * step_s:
            last += 1
    contacts_s = times_s[first : last + 1]
    # A walk begins when the first foot lifts.
    start_s = max(float(contacts_s[0]) - 0.7 * step_s, 0.0)
    strengths = steps.strengths[first : last + 1]
    left_out = int(((firm < first) | (firm > last)).sum())
    return Walk(contacts_s, strengths, step_s, start_s, float(contacts_s[-1]), left_out)


def find_turn(walk: Walk, up_g: Floats) -> Turn:
    """An accelerometer cannot feel turning, but the trunk bobs less: find that dip mid-walk."""
    step_s = walk.step_s
    bob_g = smooth(up_g, 0.1 * step_s) - smooth(up_g, 0.6 * step_s)
    vigour = np.sqrt(smooth(bob_g**2, 0.5 * step_s))
    firm = np.minimum(walk.firm_s * RATE_HZ, len(vigour) - 1).round().astype(int)
    vigour /= np.median(vigour[firm])
    early, late = firm[int(0.3 * len(firm))], firm[int(0.7 * len(firm))]
    lowest = early + int(vigour[early : late + 1].argmin())
    # However long the person lingers, the turn lasts until they are striding again.
    striding = np.concatenate(([firm[0]], np.flatnonzero(vigour > 0.5), [firm[-1]]))
    start_s = float(striding[striding <= lowest].max()) / RATE_HZ
    end_s = float(striding[striding >= lowest].min()) / RATE_HZ
    margin_s = max(TURN_STEPS * step_s - (end_s - start_s), 0.0) / 2
    return Turn(start_s - margin_s, end_s + margin_s, float(vigour[lowest]))


def rough_distance_m(walk: Walk, up_g: Floats) -> float:
    """From how far the trunk rises over a stiff leg: enough to tell one length from two."""
    bob_g = smooth(up_g, 0.1 * walk.step_s) - smooth(up_g, 0.6 * walk.step_s)
    reach = round(walk.step_s * RATE_HZ)
    starts = np.round(walk.contacts_s[walk.strengths > 0] * RATE_HZ).astype(int) - reach // 4
    starts = np.maximum(starts, 0)
    swings_g = np.array([bob_g[start : start + reach].std() for start in starts]) * 2 * np.sqrt(2)
    rises_m = np.minimum(swings_g * GRAVITY_M_S2 * (walk.step_s / (2 * np.pi)) ** 2, _LEG_M)
    return float(_PENDULUM_GAIN * 2 * np.sqrt(2 * _LEG_M * rises_m - rises_m**2).sum())


def describe_gait(walk: Walk, turn: Turn, up_g: Floats) -> dict[str, Any]:
    contacts_s = walk.contacts_s
    strides_s = contacts_s[2:] - contacts_s[:-2]
    # Soft steps are the least surely timed, so they count only if there is little else.
    is_full = np.minimum(walk.strengths[2:], walk.strengths[:-2]) >= _FULL
    stride_s = float(np.median(strides_s[is_full] if is_full.sum() >= 8 else strides_s))
    # Variability is of steady walking: not of setting off, stopping, or any turn.
    is_steady = (walk.strengths >= _FIRM) & (
        (contacts_s < turn.start_s) | (contacts_s > turn.end_s)
    )
    is_steady[:2] = is_steady[-2:] = False
    times_s = np.diff(contacts_s)[is_steady[:-1] & is_steady[1:]]
    times_s = times_s[np.abs(times_s / (stride_s / 2) - 1) < 0.4]
    legs_s = ((walk.start_s, turn.start_s), (turn.end_s, walk.end_s))
    legs = [smooth(up_g, 0.02)[round(a * RATE_HZ) : round(b * RATE_HZ)] for a, b in legs_s]
    return {
        "steps": len(contacts_s),
        "cadence_spm": round(120 / stride_s, 2),
        "step_time_cv_percent": (
            round(float(100 * times_s.std(ddof=1) / times_s.mean()), 2)
            if len(times_s) > 3
            else None
        ),
        "step_regularity": _regularity(legs, stride_s / 2, stride_s / 8),
        "stride_regularity": _regularity(legs, stride_s, stride_s / 8),
    }


def _regularity(legs: list[Floats], lag_s: float, slack_s: float) -> float | None:
    """The autocorrelation's peak near a lag, made up for the overlap lost at that lag."""
    lags = np.arange(round((lag_s - slack_s) * RATE_HZ), round((lag_s + slack_s) * RATE_HZ) + 1)
    peaks = [
        (autocorrelation(leg)[lags] * len(leg) / (len(leg) - lags)).max()
        for leg in legs
        if len(leg) > 2 * lags[-1]
    ]
    return round(float(np.clip(np.mean(peaks), 0, 1)), 3) if peaks else None
