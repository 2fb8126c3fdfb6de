"""A visit beside the earlier ones under its code."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pibayes.features.walk_test.visit import Visit

SLOWED_BY_M_S = 0.1
_SHOWN_STEPS = {"speed_m_s": 0.1, "tug_s": 1.0}
_DIGITS = 3
"""In binary, 0.9 is not quite 0.1 below 1.0."""
_AGE_SLACK_YEARS = 2


def compared(visit: Visit, earlier: Sequence[Visit]) -> Visit:
    """`earlier` is newest first. `slowed` is for staff, and `since_last` for the public screen."""
    slowed = _slowed(visit, earlier)
    return visit | {
        "has_slowed": slowed is not None,
        "slowed": slowed,
        "since_last": _since_last(visit, earlier),
    }


def _slowed(visit: Visit, earlier: Sequence[Visit]) -> dict[str, Any] | None:
    last = next(
        (each for each in earlier if _changes(visit, each).get("speed_m_s") is not None), {}
    )
    if not last or _changes(visit, last)["speed_m_s"] > -SLOWED_BY_M_S:
        return None
    return {
        "time": last["time"],
        "from_m_s": last["measures"]["speed_m_s"],
        "is_timed_differently": _is_by_sensor(visit) != _is_by_sensor(last),
    }


def _since_last(visit: Visit, earlier: Sequence[Visit]) -> dict[str, Any] | None:
    """Anyone can type a code. So: only the month, rough changes, and nothing to another age."""
    last = next((each for each in earlier if _changes(visit, each)), None)
    if last is None or _ages_disagree(visit, last):
        return None
    changes = {name: _rough(x, _SHOWN_STEPS[name]) for name, x in _changes(visit, last).items()}
    return {"time": last["time"][: len("2027-01")], "changes": changes}


def _changes(visit: Visit, last: Visit) -> dict[str, float]:
    now, then = visit["measures"], last["measures"]
    both = (name for name in _SHOWN_STEPS if name in now and name in then)
    return {name: round(now[name] - then[name], _DIGITS) for name in both}


def _rough(change: float, step: float) -> float:
    """Less than a step is none, so that the visitor reads "slower" only when staff do."""
    return round(round(change / step) * step, _DIGITS) if abs(change) >= step else 0.0


def _ages_disagree(visit: Visit, last: Visit) -> bool:
    now, then = (each["measures"].get("age") for each in (visit, last))
    between = datetime.fromisoformat(visit["time"]) - datetime.fromisoformat(last["time"])
    return bool(now and then and abs(now - then - between.days / 365) > _AGE_SLACK_YEARS)


def _is_by_sensor(visit: Visit) -> bool:
    """A stopwatch counts no steps."""
    return "cadence_spm" in visit["measures"]
