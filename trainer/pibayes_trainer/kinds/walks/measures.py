"""The measures that a walks model may learn from, and the sets in which they arrive."""

from typing import NamedTuple

from pibayes.base.messages import Message

FALLER = "faller"
CLASSES = ("control", FALLER)
CLASS_TITLES = {
    "control": Message("people who have not fallen"),
    FALLER: Message("people who have fallen"),
}


class Measure(NamedTuple):
    title: Message
    unit: Message | None
    risk: str
    """Whether the risk is `rising` or `falling` as the number grows."""
    least: float
    most: float
    """Beyond these a typed value is a slip, or in another unit."""


# `walk_s` and `steps` tell the course's length, and the kiosk has its own rule for a walking aid.
MEASURES = {
    "speed_m_s": Measure(Message("Walking speed"), Message("m/s"), "falling", 0.005, 20),
    "cadence_spm": Measure(Message("Step rate"), Message("steps a minute"), "falling", 10, 300),
    "tug_s": Measure(
        Message("Time to stand up, walk and sit down"),
        Message("seconds"),
        "rising",
        1,
        600,
    ),
    "age": Measure(Message("Age"), Message("years"), "rising", 1, 130),
    "step_time_cv_percent": Measure(
        Message("Unevenness of step timing"), Message("%"), "rising", 0, 500
    ),
    "step_regularity": Measure(Message("Likeness of left and right steps"), None, "falling", -2, 2),
    "stride_regularity": Measure(
        Message("Likeness of one stride to the next"), None, "falling", -2, 2
    ),
}

_SENSED = frozenset(MEASURES) - {"speed_m_s", "tug_s", "age"}
CADENCE_EDGES_SPM = [75.0, 80.0, 85.0, 90.0, 95.0, 100.0, 105.0, 110.0]
"""Above an ordinary rate, more steps earn no more credit: a quick shuffle is no safer."""

VISITS = {
    "walk and Timed Up and Go": frozenset(MEASURES),
    "walk": _SENSED | {"speed_m_s", "age"},
    "stopwatch": frozenset({"speed_m_s", "age"}),
    "Timed Up and Go": frozenset({"tug_s", "age"}),
    "replay": _SENSED,
}
"""What each sort of visit measures."""
