"""The `walks` kind: one row for every walk in a waist or lower-back accelerometer's signal."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.base.kind import Kind, Row, Site
from pibayes.base.messages import Message
from pibayes.base.motion import COLUMNS
from pibayes.base.toml_table import TomlTable
from pibayes.guard.motion import MotionGuard
from pibayes.kinds.walks.bouts import SIGNAL_LOST, Bout, BoutExtractor, Retry
from pibayes.kinds.walks.features import (
    Turn,
    Walk,
    describe_gait,
    find_turn,
    find_walk,
    rough_distance_m,
)
from pibayes.kinds.walks.grid import RATE_HZ
from pibayes.kinds.walks.steps import Steps, find_steps

STANDARD_COURSE_M = 10.0
"""One way: the visitor walks this far, turns, and walks back."""

COURSE_RANGE_M = (3.0, 30.0)

FEATURES = (
    "walk_s",
    "turn_s",
    "steps",
    "cadence_spm",
    "step_time_cv_percent",
    "step_regularity",
    "stride_regularity",
    "speed_m_s",
    "tug_s",
    "age",
    "walking_aid",
)
"""The last three are not measured by a walk. A row also lists its `contacts_s`."""

TOO_SHORT = Message(
    "The walk was too short to measure. Please try again: walk to the mark, turn, and walk back."
)
INTERRUPTED = Message(
    "The walk was interrupted. Please try again, at your usual pace and without stopping."
)
NOT_BACK = Message(
    "The walk did not seem to come back to the start line. Please try again: walk to the mark,"
    " turn, and walk all the way back."
)
OFF_COURSE = Message(
    "The walk did not match the course. Please try again: walk to the mark, turn, and walk back."
)

NO_COURSE = Message("with no --course-m a walk has no speed, so its label is only a rough guide")

_ATTEMPT_STEPS = 7
_MIN_STEPS = 10
_MIN_DISTANCE_M = 4.0
_SHUFFLE_M = 3.0
_SHUFFLE_S = 10.0
_STOP_S = 2.5
_CLEAR_TURN = 0.7
_EVEN_LENGTHS = 0.65
_EVEN_LENGTHS_WITH_PAUSE = 0.78
_DOWN_DEG = 55.0
_TURN_AS_M = 1.9


class WalkExtractor(BoutExtractor):
    """Out and back is one walk. Attempts that cannot be scored go to `retries`."""

    settled_s = 2.25
    patience_s = 6.0

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__()
        if unknown := sorted(settings.keys() - {"course_m"}):
            raise PibayesError(
                'a walks model has no setting "{key}", only "course_m"', key=unknown[0]
            )
        course_m = settings.get("course_m")
        self.course_m = None if course_m is None else _checked_course_m(course_m)

    def adopt(self, other: "WalkExtractor") -> None:
        self.course_m = other.course_m

    def _judge(self, bout: Bout) -> Row | Retry | None:
        steps = find_steps(bout.accel_g)
        walk = find_walk(steps) if steps else None
        if steps is None or walk is None or len(walk.contacts_s) < _ATTEMPT_STEPS:
            return None
        t = round(bout.t + walk.start_s, 3)
        distance_m = rough_distance_m(walk, steps.up_g)
        if distance_m < _SHUFFLE_M and walk.end_s - walk.start_s < _SHUFFLE_S:
            return None
        if len(walk.contacts_s) < _MIN_STEPS or distance_m < _MIN_DISTANCE_M:
            return Retry(t, TOO_SHORT)
        turn = find_turn(walk, steps.up_g)
        if why := _mishap(bout, steps, walk, turn) or self._misfit(steps, walk, turn):
            return Retry(t, SIGNAL_LOST if _is_cut_off(steps) else why)
        if turn.vigour > _CLEAR_TURN and not bout.is_last_look:
            return None  # Perhaps standing at the far mark.
        walk_s, turn_s = walk.end_s - walk.start_s, turn.end_s - turn.start_s
        features: dict[str, Any] = dict.fromkeys(FEATURES) | describe_gait(walk, turn, steps.up_g)
        features["walk_s"], features["turn_s"] = round(walk_s, 2), round(turn_s, 2)
        if self.course_m:
            # Stopping a little short of the line cannot be seen, so it must gain nothing.
            features["speed_m_s"] = round(self.course_m / max(walk.lengths_s(turn)), 3)
        features["contacts_s"] = (bout.t + walk.contacts_s).round(3).tolist()
        return Row(features, t)

    def _misfit(self, steps: Steps, walk: Walk, turn: Turn) -> Message | None:
        """A speed is only true of the whole course: half of it would pass for twice the speed."""
        if self.course_m is None:
            return None
        after_s = len(steps.up_g) / RATE_HZ - walk.firm_s[-1]
        if walk.start_s < 0.4 * walk.step_s or after_s < 1.2 * walk.step_s:
            return SIGNAL_LOST
        legs = ((walk.firm_s < turn.start_s).sum(), (walk.firm_s > turn.end_s).sum())
        paused = walk.steps_left_out >= 3 or turn.end_s - turn.start_s > _STOP_S + walk.step_s
        if paused and min(legs) < _EVEN_LENGTHS_WITH_PAUSE * max(legs):
            return INTERRUPTED  # Unequal lengths: that pause was not at either end of the course.
        distance_m = rough_distance_m(walk, steps.up_g)
        share = distance_m / (2 * self.course_m)
        # A slow walker's distance is overestimated.
        is_slow = distance_m / (walk.end_s - walk.start_s) <= 0.7
        step_m = 2 * self.course_m / len(walk.contacts_s)
        if step_m > 1.0 or share < (0.7 if is_slow else 0.6):
            return TOO_SHORT
        if share > 2.0:
            return OFF_COURSE
        out_s, back_s = walk.lengths_s(turn)
        if turn.vigour > _CLEAR_TURN or back_s < _EVEN_LENGTHS * out_s:
            return NOT_BACK
        return OFF_COURSE if out_s < _EVEN_LENGTHS * back_s else None


def _is_cut_off(steps: Steps) -> bool:
    """Whether the signal begins or ends among steps, and so is to blame for a spoilt walk."""
    after_s = len(steps.up_g) / RATE_HZ - steps.times_s[-1]
    return bool(min(steps.times_s[0], after_s) < 1.2 * steps.step_s)


def _mishap(bout: Bout, steps: Steps, walk: Walk, turn: Turn) -> Message | None:
    since_s = 0.0 if walk.steps_left_out else walk.start_s - 1
    if any(since_s < hole_s < walk.end_s + 3 for hole_s in bout.holes_s):
        return SIGNAL_LOST
    around = slice(round(walk.start_s * RATE_HZ), round((walk.end_s + 1.5) * RATE_HZ))
    stops = np.flatnonzero(np.diff(walk.contacts_s) > _STOP_S + walk.step_s)
    stops_s = (walk.contacts_s[stops] + walk.contacts_s[stops + 1]) / 2
    stopped_on_the_way = ((stops_s < turn.start_s) | (stops_s > turn.end_s)).any()
    return INTERRUPTED if stopped_on_the_way or steps.lean_deg[around].max() > _DOWN_DEG else None


def stopwatch_features(walk_s: float, course_m: float) -> dict[str, Any]:
    """The features of a hand-timed walk out and back, whose turn is allowed for as a distance."""
    if not 0 < walk_s < float("inf"):
        raise PibayesError(
            "a walk's time must be a number of seconds above 0, not {walk_s}", walk_s=walk_s
        )
    speed_m_s = (2 * _checked_course_m(course_m) + _TURN_AS_M) / walk_s
    return dict.fromkeys(FEATURES) | {"walk_s": walk_s, "speed_m_s": round(speed_m_s, 3)}


def _checked_course_m(course_m: object) -> float:
    least_m, most_m = COURSE_RANGE_M
    if not isinstance(course_m, int | float) or not least_m <= course_m <= most_m:
        raise PibayesError(
            "course_m is the course's length one way, from {least_m:g} to {most_m:g} metres,"
            " not {course_m!r}",
            least_m=least_m,
            most_m=most_m,
            course_m=course_m,
        )
    return float(course_m)


def _read_site(table: TomlTable) -> dict[str, Any]:
    return {
        "course_m": table.number("course_m", *COURSE_RANGE_M) if "course_m" in table else None,
        "standby_between_tests": table.flag("standby_between_tests", False),
    }


def _take_retries(extractor: WalkExtractor) -> Iterator[Message]:
    while extractor.retries:
        t, why = extractor.retries.popleft()
        yield Message("t={t:.1f}: {why}", t=t, why=why)


KIND = Kind(
    make_extractor=WalkExtractor,
    columns=COLUMNS,
    features=FEATURES,
    severity="routine",
    headline=Message("A walk test suggests a follow-up on the risk of falling"),
    make_guard=lambda _, faults, rate_hz: MotionGuard(faults, rate_hz),
    site=Site(
        _read_site,
        Message('"course_m" and "standby_between_tests" need a walk model. Add "fall-risk".'),
    ),
    scores_visits=True,
    remarks=_take_retries,
    caveat=lambda settings: None if "course_m" in settings else NO_COURSE,
)
