"""The Timed Up and Go: rise from a chair, walk 3 m, turn, walk back and sit down."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pibayes.base import motion
from pibayes.base.errors import PibayesError
from pibayes.base.kind import Row
from pibayes.base.messages import Message
from pibayes.base.motion import Floats
from pibayes.kinds.walks.bouts import SIGNAL_LOST, Bout, BoutExtractor, Retry
from pibayes.kinds.walks.features import Walk, find_turn, rough_distance_m
from pibayes.kinds.walks.grid import RATE_HZ
from pibayes.kinds.walks.steps import GRAVITY_M_S2, Steps, find_steps, smooth

UNFINISHED = Message(
    "The test was not completed. Please try again: start seated, stand up, walk to the mark,"
    " turn, walk back and sit down."
)

_MIN_STEPS = 5
_MIN_CLIMB_M_S = 0.05
_SINK_SHARE_OF_CLIMB = 0.35
_MIN_DISTANCE_M = 4.6
_MIN_DISTANCE_WITHOUT_TURN_M = 5.6
_CLEAR_TURN = 0.55
_EVEN_HALVES = 0.65
_REST_S = 0.25
_MIN_SWAY_DEG = 12.0
_MAX_STAND_S = 12
_LEANING_DEG_S = 8.0
_MAX_LEAN_IN_S = 2.5
_DOWN_DEG = 65.0


class TugTimer(BoutExtractor):
    """Gives `tug_s`, from starting to rise until seated again."""

    settled_s = 2.0
    patience_s = 10.0

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__()
        if settings:
            raise PibayesError("the Timed Up and Go has no settings")

    def _judge(self, bout: Bout) -> Row | Retry | None:
        up = motion.direction(smooth(bout.accel_g, 0.25))
        steps = find_steps(bout.accel_g)
        if steps is None or (walked := _walked(steps)) is None:
            return None
        first, last = walked
        climb_m_s = _climb_m_s(bout.accel_g)
        # The jolts of rising and sitting can pass for steps, so each search overlaps the walk.
        earliest = max(first - _MAX_STAND_S * RATE_HZ, 0)
        rise = earliest + int(climb_m_s[earliest : first + RATE_HZ].argmax())
        sit = last - RATE_HZ + int(climb_m_s[last - RATE_HZ :].argmin())
        if (
            min(climb_m_s[rise], -climb_m_s[sit]) < _MIN_CLIMB_M_S
            or -climb_m_s[sit] < _SINK_SHARE_OF_CLIMB * climb_m_s[rise]
            or min(_sway_deg(up, rise), _sway_deg(up, sit)) < _MIN_SWAY_DEG
        ):
            return Retry(round(bout.t + first / RATE_HZ, 3), UNFINISHED)
        start_s = _start_of_rise(up, climb_m_s, rise) / RATE_HZ
        landed = np.flatnonzero(climb_m_s[sit:] > 0.3 * climb_m_s[sit])
        t = round(bout.t + start_s, 3)
        is_down = (
            motion.angle_deg(up[:, -1], motion.direction(up[:, first:last].mean(axis=1)))
            > _DOWN_DEG
        )
        if is_down or not len(landed):
            return Retry(t, UNFINISHED)
        end_s = float(sit + landed[0]) / RATE_HZ
        # A gap before what passes for the rise may hide the true one.
        if start_s < _REST_S or any(start_s - 3 < hole_s < end_s + 3 for hole_s in bout.holes_s):
            return Retry(t, SIGNAL_LOST)
        if not _went_out_and_back(steps, rise / RATE_HZ, sit / RATE_HZ):
            return Retry(t, UNFINISHED)
        return Row({"tug_s": round(end_s - start_s, 2)}, t)


def _went_out_and_back(steps: Steps, rise_s: float, sit_s: float) -> bool:
    """A test that was cut short would pass for a quick one."""
    is_up = (steps.times_s > rise_s + 0.3) & (steps.times_s < sit_s - 0.3)
    walk = Walk(steps.times_s[is_up], steps.strengths[is_up], steps.step_s, rise_s, sit_s, 0)
    if len(walk.firm_s) < _MIN_STEPS:
        return False
    distance_m, turn = rough_distance_m(walk, steps.up_g), find_turn(walk, steps.up_g)
    if turn.vigour > _CLEAR_TURN:
        return distance_m >= _MIN_DISTANCE_WITHOUT_TURN_M
    turn_s = (turn.start_s + turn.end_s) / 2
    return distance_m >= _MIN_DISTANCE_M and sit_s - turn_s >= _EVEN_HALVES * (turn_s - rise_s)


def _walked(steps: Steps) -> tuple[int, int] | None:
    """The samples at which steps began and ceased to follow one another."""
    times_s = steps.times_s[steps.strengths > 0.3]
    runs = np.split(times_s, np.flatnonzero(np.diff(times_s) > 1.7 * steps.step_s) + 1)
    runs = [run for run in runs if len(run) >= 3]
    if sum(map(len, runs)) < _MIN_STEPS or runs[-1][-1] - runs[0][0] < 2:
        return None
    return round(runs[0][0] * RATE_HZ), round(runs[-1][-1] * RATE_HZ)


def _sway_deg(up: Floats, middle: int) -> float:
    """The widest change of the trunk's lean around a sample."""
    near = up[:, max(middle - 2 * RATE_HZ, 0) : middle + 2 * RATE_HZ : 10]
    return float(motion.angle_deg(near[:, :, None], near[:, None, :]).max())


def _climb_m_s(accel_g: Floats) -> Floats:
    """The waist's upward speed, without the bobbing of steps or the drift of integrating."""
    size_g = motion.magnitude(smooth(accel_g, 0.05))
    speed_m_s = np.cumsum(size_g - smooth(size_g, 1.5)) * GRAVITY_M_S2 / RATE_HZ
    return smooth(speed_m_s, 0.35) - smooth(speed_m_s, 1.5)


def _start_of_rise(up: Floats, climb_m_s: Floats, rise: int) -> int:
    """Rising starts with leaning forward, before the seat is left."""
    lifting = rise - int(np.argmax(climb_m_s[rise::-1] < 0.3 * climb_m_s[rise]))
    earliest = max(lifting - round(_MAX_LEAN_IN_S * RATE_HZ), 0)
    leaning_deg_s = np.degrees(motion.magnitude(np.gradient(up, axis=1))) * RATE_HZ
    before = leaning_deg_s[earliest : lifting + 1]
    fastest = int(before.argmax())
    if before[fastest] < _LEANING_DEG_S:
        return lifting
    calm = np.flatnonzero(before[:fastest] < 0.3 * before[fastest])
    return earliest + (int(calm[-1]) if len(calm) else 0)
