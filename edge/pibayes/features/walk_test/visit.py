"""One visit, as it is stored. Each change gives a copy, so a refused request changes nothing."""

import os
from collections.abc import Mapping
from datetime import datetime
from typing import Any, TypeAlias

from pibayes.alerts.alert import iso_time
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request
from pibayes.base.messages import Message
from pibayes.features.walk_test.entries import read_answers, read_code
from pibayes.kinds.walks.extractor import FEATURES

Visit: TypeAlias = dict[str, Any]

_WALK_MEASURES = frozenset(FEATURES) - {"tug_s", "age", "walking_aid"}

OTHER_CODE = Message("that visit has another visitor's code. Start a new one.")


def new_id() -> str:
    return os.urandom(8).hex()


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
    return visit | {"code": code, "measures": visit["measures"] | read_answers(request)}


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
    return visit | {"measures": kept | new, "unable": sorted(unable)}
