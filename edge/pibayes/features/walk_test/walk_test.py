"""The walk test: the visitors' screen, and staff typing in, looking up and deleting visits."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from pibayes.alerts.alert import Change
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, text_field
from pibayes.base.kind import Row
from pibayes.base.messages import Message, listed
from pibayes.features.walk_test.follow_up import DUE_AFTER, due_time, is_done, read_what_was_done
from pibayes.features.walk_test.records import Reviews, VisitRecords
from pibayes.features.walk_test.screen import Screen
from pibayes.features.walk_test.store import (
    LAST_ROW,
    MAX_VISITS,
    last_seen_by,
    matching,
    with_follow_up,
)
from pibayes.features.walk_test.visit import (
    VISIT_OVER,
    Visit,
    id_from,
    new_id,
    read_code,
    read_stopwatch,
    read_unable,
    with_answers,
    with_test,
    without,
)
from pibayes.kinds.walks.extractor import stopwatch_features
from pibayes.pipeline import Finding, Passed, Pipeline, Result
from pibayes.sensors.sensor import Sensor
from pibayes.service.config import SensorConfig
from pibayes.service.control import Command
from pibayes.service.parts import Feature, Services

MAX_LISTED = 100
MAX_FOLLOW_UPS_LISTED = 20

ALARM_OPEN = Message(
    "an alarm from this visitor's test is still open. See to them and acknowledge it first."
)


class WalkTest(Feature):
    def __init__(
        self,
        sensor: Sensor,
        services: Services,
        judge: Callable[[SensorConfig, Pipeline, Row], Finding | None],
        reviews: Reviews,
    ) -> None:
        (pipeline,) = (each for each in sensor.pipelines if each.kind.scores_visits)
        self.sensor = sensor.config
        self._pipeline, self._alerts, self._clock = pipeline, services.alerts, services.loop.clock
        judge_row = partial(judge, sensor.config, pipeline)
        self._records = VisitRecords(sensor.config, pipeline, judge_row, services, reviews)
        self._screen = Screen(sensor, pipeline, services, self._records, reviews)

    def commands(self) -> Mapping[str, Command]:
        return {
            "visit_ready": self._screen.get_ready,
            "visit_start": self._screen.begin,
            "visit_confirm": self._screen.confirm,
            "visit_answer": self._screen.answer,
            "visit_stop": self._screen.give_up,
            "visit_hold": self._screen.hold,
            "visit_clear": self._screen.clear,
            "visit_state": lambda _: self.state(),
            "visit_enter": self._enter,
            "visits": self._listing,
            "follow_ups": self._follow_ups,
            "visit_follow_up": self._record_follow_up,
            "visit_delete": self._delete,
        }

    def start(self) -> None:
        self._screen.resume()

    def stop(self) -> None:
        self._screen.stop()

    def on_results(self, sensor: SensorConfig, pipeline: Pipeline, results: list[Result]) -> None:
        for result in results:
            if pipeline is self._pipeline and isinstance(result, Passed):
                self._screen.hear(result.readings)

    def on_change(self, change: Change) -> None:
        if change.what == "opened":
            self._screen.alert_opened(change.alert)
        elif change.closing:
            self._screen.alert_closed(change.alert)

    def state(self) -> dict[str, Any]:
        return self._screen.state()

    def press_button(self) -> None:
        self._screen.press_button()

    def begin_for_visitor(self, request: Request) -> dict[str, Any]:
        """Continuing a visit shows its results, so it must be the one on the screen."""
        if text_field(request, "visit", "") not in ("", self.state().get("visit")):
            raise PibayesError(VISIT_OVER)
        return self._screen.begin(request)

    def _enter(self, request: Request) -> Visit:
        """It leaves the visitors' screen, and any test on it, alone."""
        if joined := text_field(request, "visit", ""):
            visit = self._screen.find(joined)
        else:
            visit_id = _id_for(request)
            visit = self._records.find(visit_id) or self._records.new() | {"id": visit_id}
        visit, course_m = with_answers(without(visit, request), request), self._screen.course_m
        times, unable = read_stopwatch(request, course_m), read_unable(request)
        if both := [test for test in unable if f"{test}_s" in times]:
            raise PibayesError("{test} has both a time and unable. Keep one.", test=both[0])
        if "walk_s" in times:
            visit = with_test(visit, "walk", stopwatch_features(times["walk_s"], course_m))
        if "tug_s" in times:
            visit = with_test(visit, "tug", {"tug_s": times["tug_s"]})
        for test in unable:
            visit = with_test(visit, test, None)
        if (saved := self._records.save(visit)) is None:
            raise PibayesError("give a time, or say which test the visitor could not do")
        self._screen.follow_correction(saved)
        return saved

    def _listing(self, request: Request) -> dict[str, Any]:
        visit_id, alert_id = (text_field(request, key, "") for key in ("visit", "alert"))
        selection = matching(read_code(request), visit_id, alert_id)
        visits, following = self._records.store.page(selection, MAX_LISTED, _before(request))
        return {"visits": visits, "next": following}

    def _follow_ups(self, request: Request) -> dict[str, Any]:
        store, now = self._records.store, self._clock.now()
        lists = {
            "waiting": with_follow_up("waiting"),
            "due": last_seen_by({band: now - wait for band, wait in DUE_AFTER.items()}),
            "done": with_follow_up("done"),
        }
        if (name := text_field(request, "list", "waiting")) not in lists:
            raise PibayesError("list must be one of: {lists}", lists=listed(lists))
        visits, following = store.page(lists[name], MAX_FOLLOW_UPS_LISTED, _before(request))
        for visit in visits:
            is_latest = visit["code"] and not store.later(visit, 1)
            visit["due"] = due_time(visit) if is_latest else None
        counts = {name: store.count(selection) for name, selection in lists.items()}
        return {"visits": visits, "next": following, "counts": counts}

    def _record_follow_up(self, request: Request) -> dict[str, Any]:
        """A record is changed only by naming it in `replaces`, so nobody overwrites one unseen."""
        if (visit := self._records.find(text_field(request, "visit"))) is None:
            raise PibayesError("that visit has been deleted")
        done = None if request.get("undo") is True else read_what_was_done(request)
        if not is_done(visit) or visit["follow_up"]["id"] == request.get("replaces"):
            visit = self._records.put_follow_up(visit, done)
        kept = visit["follow_up"]
        if kept:
            self._alerts.acknowledge(visit["alert"] or "", kept["by"])
        is_kept = done.items() <= kept.items() if done else not kept
        return {"follow_up": kept, "is_kept": is_kept}

    def _delete(self, request: Request) -> dict[str, Any]:
        code, visit_id = read_code(request), text_field(request, "visit", "")
        if not code and not visit_id:
            raise PibayesError("give the visitor's code, or a visit")
        stored = self._records.store.newest(MAX_VISITS, code, visit_id)
        by = text_field(request, "by", "staff")
        if any(map(self._records.has_open_alarm, stored)):
            raise PibayesError(ALARM_OPEN)
        # First, since the screen too keeps its visits in the database.
        shown = self._screen.forget(code, visit_id)
        files = self._records.erase([*stored, *shown], by)
        return {"deleted": len(stored)} | ({"may_remain_in": files} if files else {})


def _before(request: Request) -> int:
    text = str(request.get("before") or "")
    if not re.fullmatch("[0-9]{0,18}", text):
        raise PibayesError("before must be the `next` of an earlier page")
    return int(text or LAST_ROW)


def _id_for(request: Request) -> str:
    """Saving again makes no second visit. With no code, other fields may be another person's."""
    if not (request_id := text_field(request, "request_id", "")):
        return new_id()
    return id_from([request_id, read_code(request) or request])
