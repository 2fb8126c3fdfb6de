"""The measures that a walks model may learn from, and the sets in which they arrive."""

from typing import NamedTuple

from pibayes.base.messages import Phrase

FALLER = "faller"
CLASSES = ("control", FALLER)
CLASS_TITLES = {
    "control": Phrase("people who have not fallen", "没有跌倒过的人"),
    FALLER: Phrase("people who have fallen", "跌倒过的人"),
}


class Measure(NamedTuple):
    title: Phrase
    unit: Phrase | None
    risk: str
    """Whether the risk is `rising` or `falling` as the number grows."""
    least: float
    most: float
    """Beyond these a typed value is a slip, or in another unit."""


# `walk_s` and `steps` tell the course's length, and the kiosk has its own rule for a walking aid.
MEASURES = {
    "speed_m_s": Measure(
        Phrase("Walking speed", "步行速度"), Phrase("m/s", "米/秒"), "falling", 0.005, 20
    ),
    "cadence_spm": Measure(
        Phrase("Step rate", "步频"), Phrase("steps a minute", "步/分钟"), "falling", 10, 300
    ),
    "tug_s": Measure(
        Phrase("Time to stand up, walk and sit down", "起立行走再坐下的用时"),
        Phrase("seconds", "秒"),
        "rising",
        1,
        600,
    ),
    "age": Measure(Phrase("Age", "年龄"), Phrase("years", "岁"), "rising", 1, 130),
    "step_time_cv_percent": Measure(
        Phrase("Unevenness of step timing", "步伐节奏的波动"), Phrase("%", "%"), "rising", 0, 500
    ),
    "step_regularity": Measure(
        Phrase("Likeness of left and right steps", "左右步的相似程度"), None, "falling", -2, 2
    ),
    "stride_regularity": Measure(
        Phrase("Likeness of one stride to the next", "前后步伐的相似程度"), None, "falling", -2, 2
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
