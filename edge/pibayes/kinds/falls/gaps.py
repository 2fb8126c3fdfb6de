"""Falls that a hole in the signal hides from the model, judged by what is left on either side.

A radio link is likeliest to fail just when a body lands on the sensor.
"""

from typing import NamedTuple

import numpy as np

from pibayes.base.messages import Message
from pibayes.base.motion import TIME_SLACK_S, Floats, angle_deg, direction, dot, magnitude
from pibayes.kinds.falls.features import FREE_FALL_G

MIN_FILLED_S, MAX_FILLED_S = 0.3 + TIME_SLACK_S, 4.0 + TIME_SLACK_S
JUMP_G = 0.5
"""No body goes from perfect rest to this much change in one reading."""

MIN_GAP_S = 0.1 + TIME_SLACK_S
MIN_SAMPLES = 5
"""Fewer show no posture: a sensor may start with zeros, and a garbled time strands a sample."""
SIDE_S = 3.0 + TIME_SLACK_S
"""How much of the signal is looked at on each side."""
SHORT_GAP_S, WHOLE_FALL_S = 0.45, 0.8
LONG_GAP_S = 60.0
"""In a longer gap, people go to bed."""

# Chosen on the odd-numbered people of SisFall, UMAFall and HAPT: see tests/benchmarks/gaps.py.
TURN_DEG = 55.0
HIDDEN_TURN_DEG, UNSEEN_TURN_DEG, QUICK_TURN_DEG = 30.0, 45.0, 55.0
"""Of the turn from just before a gap to just after it."""
TIPPED_DEG = 15.0
MOTIONLESS_G, RESTING_G, STILL_G = 0.085, 0.12, 0.25
"""The least is just above a cheap sensor's own noise."""
WALKING_G = 0.4
DROP_G, SINKING_G, LIGHT_G = 0.45, 0.62, 0.85
BLOW_G = 2.2
SIDEWAYS_G = 1.1

_EDGE_S = 0.6 + TIME_SLACK_S
_TURNING_S = 0.8 + TIME_SLACK_S
_SETTLED_S = 1.0 + TIME_SLACK_S

GAP = Message(
    "The signal was lost for {gap_s:.1f} s. In that time the body tipped by {turn_deg:.0f} "
    "degrees, and then it kept still. The impact may have been missed."
)
RESTARTED = Message(
    "The sensor restarted. In that time the body tipped by {turn_deg:.0f} degrees, and then it "
    "kept still. The impact may have been missed."
)
ENDED = Message(
    "The signal stopped just as the body tipped over, so what happened next is not known."
)
BEGAN = Message(
    "The signal began with a drop and a hard blow, and then the body kept still. What came "
    "before is not known."
)


class PossibleFall(NamedTuple):
    t: float
    why: Message


def across_gap(before: Floats, after: Floats, upright: Floats | None) -> PossibleFall | None:
    """Upright before, and down and still after. The clock may have started again between them."""
    if min(before.shape[1], after.shape[1]) < MIN_SAMPLES:
        return None
    lost_t, back_t = float(before[0, -1]), float(after[0, 0])
    gap_s = back_t - lost_t
    earlier, later = _posture(_early(before)), _posture(_late(after))
    turn_deg = float(angle_deg(earlier, later))
    if turn_deg < TURN_DEG or (unrest_g := _spread(_late(after))) > STILL_G:
        return None
    if not _feels_gravity(_early(before)) or not _feels_gravity(_late(after)):
        return None
    # Getting up, or turning over in bed, goes no further from upright.
    if upright is not None and angle_deg(upright, later) < angle_deg(upright, earlier) + TIPPED_DEG:
        return None
    hidden_deg = angle_deg(_posture(_last(before, _TURNING_S)), _posture(_first(after, _TURNING_S)))
    edges = np.hstack((_last(before, _EDGE_S), _first(after, _EDGE_S)))
    force_g = magnitude(edges[1:])
    has_dropped, is_quick = force_g.min() < SINKING_G, hidden_deg > QUICK_TURN_DEG
    # The less a gap can hide, the more has to show at its edges. So too if gaps are usual on this
    # link, since lying down on purpose will then often meet one.
    other_gap_s = max(np.diff(before[0]).max(), np.diff(after[0]).max())
    is_usual = other_gap_s > max(gap_s / 3, MIN_GAP_S)
    if not (WHOLE_FALL_S if is_usual else SHORT_GAP_S) < gap_s < LONG_GAP_S:
        has_signs = has_dropped and is_quick and unrest_g < MOTIONLESS_G
        has_signs &= not is_usual or _is_losing_weight(before)
    elif is_usual or gap_s < WHOLE_FALL_S:
        has_signs = (has_dropped or is_quick) and unrest_g < RESTING_G
    else:
        has_signs = has_dropped or hidden_deg > UNSEEN_TURN_DEG
    if hidden_deg < HIDDEN_TURN_DEG or not (has_signs or force_g.max() > BLOW_G):
        return None
    if not 0 < gap_s < LONG_GAP_S:
        t = back_t
    elif force_g.max() > BLOW_G:
        t = float(edges[0, force_g.argmax()])
    else:
        t = lost_t + min(gap_s / 2, SIDE_S / 2)
    why = (GAP if gap_s > 0 else RESTARTED).filled(gap_s=gap_s, turn_deg=turn_deg)
    return PossibleFall(round(t, 3), why)


def at_end(before: Floats) -> PossibleFall | None:
    """Standing or walking, and then tipping over as the signal ends."""
    if before[0, -1] - before[0, 0] < _SETTLED_S:
        return None
    earlier, edge = _early(before), _last(before, _EDGE_S)
    if magnitude(earlier[1:]).std() > WALKING_G or not _feels_gravity(earlier):
        return None
    up = _posture(earlier)
    tilt_deg = _tilt_deg(up, _last(before, _EDGE_S / 3))
    has_landed = tilt_deg > TIPPED_DEG and _has_sideways_blow(edge, up)
    has_dropped = magnitude(edge[1:]).min() < DROP_G
    is_falling = tilt_deg > HIDDEN_TURN_DEG and has_dropped and _is_losing_weight(before)
    return _at_hardest(edge, ENDED) if has_landed or is_falling else None


def at_start(after: Floats) -> PossibleFall | None:
    """A drop and a blow as the signal begins, and then rest."""
    if after[0, -1] - after[0, 0] < _SETTLED_S:
        return None
    later, edge = _late(after), _first(after, _EDGE_S)
    down, force_g = _posture(later), magnitude(edge[1:])
    if force_g.max() < BLOW_G or _spread(later) > STILL_G or not _feels_gravity(later):
        return None
    has_dropped = force_g[: force_g.argmax() + 1].min() < LIGHT_G
    tilt_deg = _tilt_deg(down, _first(after, _EDGE_S / 4))
    has_tipped = tilt_deg > (TIPPED_DEG if _has_sideways_blow(edge, down) else UNSEEN_TURN_DEG)
    return _at_hardest(edge, BEGAN) if has_dropped and has_tipped else None


def _is_losing_weight(before: Floats) -> bool:
    return bool(magnitude(_last(before, _EDGE_S / 2)[1:]).mean() < LIGHT_G)


def _has_sideways_blow(edge: Floats, posture: Floats) -> bool:
    """Steps, jumps and sitting down push along the body."""
    force_g2 = dot(edge[1:], edge[1:])
    sideways_g2 = force_g2 - (posture @ edge[1:]) ** 2
    return bool(force_g2.max() > BLOW_G**2 and sideways_g2.max() > SIDEWAYS_G**2)


def _at_hardest(edge: Floats, why: Message) -> PossibleFall:
    return PossibleFall(float(edge[0, magnitude(edge[1:]).argmax()]), why)


def _first(signal: Floats, seconds: float) -> Floats:
    return signal[:, : np.searchsorted(signal[0], signal[0, 0] + seconds)]


def _last(signal: Floats, seconds: float) -> Floats:
    return signal[:, np.searchsorted(signal[0], signal[0, -1] - seconds) :]


def _early(before: Floats) -> Floats:
    """Before any fall began; of a short signal, its first half."""
    end = np.searchsorted(before[0], before[0, -1] - _SETTLED_S)
    return before[:, : end or (before.shape[1] + 1) // 2]


def _late(after: Floats) -> Floats:
    """Once any fall has settled; of a short signal, its second half."""
    start = np.searchsorted(after[0], after[0, 0] + _SETTLED_S)
    return after[:, start if start < after.shape[1] else after.shape[1] // 2 :]


def _posture(signal: Floats) -> Floats:
    """Which way is up, by medians, which a wrong reading cannot move."""
    return direction(_median(signal[1:]))


def _tilt_deg(posture: Floats, moment: Floats) -> float:
    """The lesser of two estimates, since a moment is short. In flight there is no telling."""
    mean_g = moment[1:].mean(axis=1)
    if magnitude(mean_g) < FREE_FALL_G:
        return 0.0
    return float(min(angle_deg(posture, direction(mean_g)), angle_deg(posture, _posture(moment))))


def _feels_gravity(signal: Floats) -> bool:
    return bool(magnitude(signal[1:].mean(axis=1)) > SINKING_G)


def _spread(signal: Floats) -> float:
    return float(_median(magnitude(signal[1:] - _median(signal[1:])[:, None])))


def _median(values: Floats) -> Floats:
    """Over time. numpy's own loads its masked arrays, which take over a megabyte."""
    ordered, count = np.sort(values), values.shape[-1]
    return np.asarray((ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2)


def find_filled_gaps(signal: Floats) -> dict[int, int]:
    """Gaps that a receiver fills with its last reading, while its clock runs on.

    For the first real sample after each, the place of its first repeat.
    """
    t, axes = signal[0], signal[1:]
    changes = (axes[:, 1:] != axes[:, :-1]).any(axis=0).nonzero()[0] + 1
    runs = (changes[1:] - changes[:-1] > MIN_SAMPLES).nonzero()[0]
    if not runs.size:
        return {}
    starts, ends = changes[runs], changes[runs + 1]
    filled_s = t[ends] - t[starts]
    has_jumped = magnitude(axes[:, ends] - axes[:, starts]) > JUMP_G
    is_gap = has_jumped & (filled_s > MIN_FILLED_S) & (filled_s < MAX_FILLED_S)
    return dict(zip(ends[is_gap].tolist(), (starts[is_gap] + 1).tolist(), strict=True))
