"""What staff do with visits: type a stopwatch's times, look visits up, and delete them."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, text_field
from pibayes.base.messages import Message
from pibayes.features.walk_test.records import VisitRecords
from pibayes.features.walk_test.store import MAX_VISITS
from pibayes.features.walk_test.visit import (
    Visit,
    new_id,
    read_code,
    read_stopwatch,
    read_unable,
    with_answers,
    with_test,
)
from pibayes.features.walk_test.walk_test import NO_SCORE, WalkTest
from pibayes.kinds.walks.extractor import stopwatch_features
from pibayes.service.control import Command
from pibayes.service.parts import Feature

MAX_LISTED = 100

ALARM_OPEN = Message(
    "an alarm from this visitor's test is still open. See to them and acknowledge it first."
)


class StaffCommands(Feature):
    def __init__(self, test: WalkTest, records: VisitRecords) -> None:
        self._test, self._records = test, records

    def commands(self) -> Mapping[str, Command]:
        return {"visit_enter": self.enter, "visits": self.listing, "visit_delete": self.delete}

    def enter(self, request: Request) -> Visit:
        """It leaves the visitors' screen, and any test on it, alone."""
        if joined := text_field(request, "visit", ""):
            visit = self._test.find(joined)
        else:
            visit_id = _id_for(request)
            visit = self._records.find(visit_id) or self._records.new() | {"id": visit_id}
        visit, course_m = with_answers(visit, request), self._test.course_m
        times, unable = read_stopwatch(request, course_m), read_unable(request)
        if not times and not unable and not joined:
            raise PibayesError("give a time, or say which test the visitor could not do")
        if both := [test for test in unable if f"{test}_s" in times]:
            raise PibayesError("{test} has both a time and unable. Keep one.", test=both[0])
        if "walk_s" in times:
            visit = with_test(visit, "walk", stopwatch_features(times["walk_s"], course_m))
        if "tug_s" in times:
            visit = with_test(visit, "tug", {"tug_s": times["tug_s"]})
        for test in unable:
            visit = with_test(visit, test, None)
        if (saved := self._records.save(visit)) is None:
            raise PibayesError(NO_SCORE)
        self._test.follow_correction(saved)
        return saved

    def listing(self, request: Request) -> dict[str, Any]:
        visit_id, alert_id = (text_field(request, key, "") for key in ("visit", "alert"))
        code = read_code(request)
        return {"visits": self._records.store.newest(MAX_LISTED, code, visit_id, alert_id)}

    def delete(self, request: Request) -> dict[str, Any]:
        code, visit_id = read_code(request), text_field(request, "visit", "")
        if not code and not visit_id:
            raise PibayesError("give the visitor's code, or a visit")
        stored = self._records.store.newest(MAX_VISITS, code, visit_id)
        shown, by = self._test.on_screen(code, visit_id), text_field(request, "by", "staff")
        if any(map(self._records.has_open_alarm, stored)):
            raise PibayesError(ALARM_OPEN)
        if shown:
            self._test.clear({})  # First, since the screen too keeps its visit in the database.
        files = self._records.erase([*stored, *shown], by)
        return {"deleted": len(stored)} | ({"may_remain_in": files} if files else {})


def _id_for(request: Request) -> str:
    """Saving again makes no second visit. With no code, other fields may be another person's."""
    if not (request_id := text_field(request, "request_id", "")):
        return new_id()
    same = [request_id, read_code(request) or request]
    return hashlib.sha256(json.dumps(same, sort_keys=True).encode()).hexdigest()[:16]
