"""What a visitor answers and what staff type, checked. Each function raises ValueError."""

import math
import re
from collections.abc import Mapping
from typing import Any

from pibayes.base.incoming import Request, text_field
from pibayes.base.messages import Message
from pibayes.kinds.walks.extractor import stopwatch_features
from pibayes.model.values import fold, read_number

TESTS = ("walk", "tug")
YES_OR_NO = ("fell_past_year", "walking_aid")
AGE_YEARS = (18, 120)
LEAST_TUG_S = 3
LONGEST_TEST_S = 300
FASTEST_WALK_M_S = 2.6
"""Any faster is a run, or a slip of the finger."""
VISIT_OVER = Message("that visit is over. Start a new one.")
_CODE = re.compile(r"[a-z0-9][a-z0-9-]{0,19}")


def read_code(request: Request) -> str:
    """Letters and digits, so that it is a card's number and not a name. Empty if none."""
    code = fold(text_field(request, "code", "")).replace(" ", "")
    if code and not _CODE.fullmatch(code):
        raise ValueError("a visitor code is up to 20 letters, digits and hyphens")
    return code.upper()


def read_answers(request: Request) -> dict[str, Any]:
    """Only those that were given."""
    given = [key for key in YES_OR_NO if request.get(key) is not None]
    answers = {key: "yes" if read_yes_or_no(request, key) else "no" for key in given}
    return {**answers, **_numbers(request, {"age": AGE_YEARS})}


def read_yes_or_no(request: Request, key: str) -> bool:
    if not isinstance(answer := request.get(key), bool):
        raise ValueError(f"{key} must be true or false")
    return answer


def least_walk_s(course_m: float) -> float:
    distance_m = float(stopwatch_features(1, course_m)["speed_m_s"])
    return math.ceil(10 * distance_m / FASTEST_WALK_M_S) / 10


def read_stopwatch(request: Request, course_m: float) -> dict[str, float]:
    least_s = {"walk_s": least_walk_s(course_m), "tug_s": LEAST_TUG_S}
    return _numbers(request, {key: (low, LONGEST_TEST_S) for key, low in least_s.items()})


def read_unable(request: Request) -> list[str]:
    unable = request.get("unable") or []
    if not isinstance(unable, list) or any(test not in TESTS for test in unable):
        raise ValueError(f"unable must list some of: {', '.join(TESTS)}")
    return [test for test in TESTS if test in unable]


def _numbers(request: Request, limits: Mapping[str, tuple[float, float]]) -> dict[str, float]:
    found = {}
    for key, (low, high) in limits.items():
        if (typed := request.get(key)) not in (None, ""):
            # A Chinese keyboard gives a full stop for the point, and a European one a comma.
            number = read_number(re.sub("[,，。]", ".", str(typed)))
            if number is None or not low <= number <= high:
                raise ValueError(f"{key} must be a number from {low} to {high}")
            found[key] = number
    return found
