"""One visit as it is stored, and the checked answers and times that go into it.

Each change gives a copy, so a refused request changes nothing.
"""

import hashlib
import json
import math
import os
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, TypeAlias

from pibayes.alerts.alert import iso_time
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, flag_field, text_field
from pibayes.base.messages import Message, listed
from pibayes.kinds.walks.extractor import FEATURES, stopwatch_features
from pibayes.model.values import fold, read_number

Visit: TypeAlias = dict[str, Any]

TESTS = ("walk", "tug")
YES_OR_NO = ("fell_past_year", "fall_was_serious", "unsteady", "worried", "walking_aid")
REMOVABLE = (*TESTS, *YES_OR_NO, "age", "code")
AGE_YEARS = (18, 120)
LEAST_TUG_S = 3
LONGEST_TEST_S = 300
FASTEST_WALK_M_S = 2.6
"""Any faster is a run, or a slip of the finger."""
_CODE = re.compile(r"[a-z0-9][a-z0-9-]{0,19}")
_WALK_MEASURES = frozenset(FEATURES) - {"tug_s", "age", "walking_aid"}

VISIT_OVER = Message("that visit is over. Start a new one.")
OTHER_CODE = Message("that visit has another visitor's code. Start a new one.")


def new_id() -> str:
    return os.urandom(8).hex()


def id_from(same: object) -> str:
    return hashlib.sha256(json.dumps(same, sort_keys=True).encode()).hexdigest()[:16]


def new_visit(now: datetime) -> Visit:
    """Later it may gain three lists of ids, by which deleting it finds all that is the visitor's:
    `tries` at the sensor's tests, `alarms` raised during them, and `withdrawn` follow-up alerts.
    """
    return {
        "id": new_id(),
        "time": iso_time(now),
        "code": "",
        "measures": {},
        "unable": [],
        "alert": None,
    }


def with_id(visit: Visit, list_name: str, added: str) -> Visit:
    return visit | {list_name: [*visit.get(list_name, []), added]}


def with_answers(visit: Visit, request: Request) -> Visit:
    code = read_code(request) or visit["code"]
    if visit["code"] not in ("", code):
        raise PibayesError(OTHER_CODE)
    measures = visit["measures"] | read_answers(request)
    if measures.get("fell_past_year") == "no":
        measures.pop("fall_was_serious", None)
    return visit | {"code": code, "measures": measures}


def with_test(visit: Visit, test: str, measures: Mapping[str, Any] | None) -> Visit:
    """A test's latest try replaces its earlier one whole. None says that they were unable."""
    replaced = _WALK_MEASURES if test == "walk" else {"tug_s"}
    kept = {name: value for name, value in visit["measures"].items() if name not in replaced}
    new = {
        name: value
        for name, value in (measures or {}).items()
        if name in replaced and value is not None
    }
    unable = {*visit["unable"]} - {test} | ({test} if measures is None else set())
    if test == "tug":
        visit = visit | {"tug_timing": (measures or {}).get("tug_timing")}
    return visit | {"measures": kept | new, "unable": sorted(unable)}


def without(visit: Visit, request: Request) -> Visit:
    """Takes back what the request names in `remove`. A field that is merely empty is kept."""
    names = request.get("remove") or []
    if not isinstance(names, list) or any(name not in REMOVABLE for name in names):
        raise PibayesError("remove must list some of: {names}", names=listed(REMOVABLE))
    for test in (name for name in names if name in TESTS):
        visit = with_test(visit, test, {})
    if "fell_past_year" in names:
        names = [*names, "fall_was_serious"]
    measures = {name: value for name, value in visit["measures"].items() if name not in names}
    return visit | {"code": "" if "code" in names else visit["code"], "measures": measures}


def read_code(request: Request) -> str:
    """Letters and digits, so that it is a card's number and not a name. Empty if none."""
    code = fold(text_field(request, "code", "")).replace(" ", "")
    if code and not _CODE.fullmatch(code):
        raise PibayesError("a visitor code is up to 20 letters, digits and hyphens")
    return code.upper()


def read_answers(request: Request) -> dict[str, Any]:
    """Only those that were given, though a serious fall is a fall."""
    given = [key for key in YES_OR_NO if request.get(key) is not None]
    answers = {key: "yes" if flag_field(request, key) else "no" for key in given}
    is_serious = answers.get("fall_was_serious") == "yes"
    if is_serious and answers.setdefault("fell_past_year", "yes") == "no":
        raise PibayesError("fall_was_serious is true, but fell_past_year is false. Correct one.")
    return {**answers, **_numbers(request, {"age": AGE_YEARS})}


def least_walk_s(course_m: float) -> float:
    distance_m = float(stopwatch_features(1, course_m)["speed_m_s"])
    return math.ceil(10 * distance_m / FASTEST_WALK_M_S) / 10


def read_stopwatch(request: Request, course_m: float) -> dict[str, float]:
    least_s = {"walk_s": least_walk_s(course_m), "tug_s": LEAST_TUG_S}
    return _numbers(request, {key: (low, LONGEST_TEST_S) for key, low in least_s.items()})


def read_unable(request: Request) -> list[str]:
    unable = request.get("unable") or []
    if not isinstance(unable, list) or any(test not in TESTS for test in unable):
        raise PibayesError("unable must list some of: {tests}", tests=listed(TESTS))
    return [test for test in TESTS if test in unable]


def _numbers(request: Request, limits: Mapping[str, tuple[float, float]]) -> dict[str, float]:
    found = {}
    for key, (low, high) in limits.items():
        if (typed := request.get(key)) not in (None, ""):
            # A Chinese keyboard gives a full stop for the point, and a European one a comma.
            number = read_number(re.sub("[,，。]", ".", str(typed)))
            if number is None or not low <= number <= high:
                raise PibayesError(
                    "{key} must be a number from {low} to {high}", key=key, low=low, high=high
                )
            found[key] = number
    return found
