"""The visit on the visitors' screen, from a test's start to its result.

The phases are `idle`, `testing`, `confirm`, `retry` and `result`. A page names its `screen` when
it starts a test; only that screen can go on with the visit, and only there is `confirm` asked.
The start button names nobody, so its test joins a visit only when someone says that it is theirs.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pibayes.alerts.alert import Alert
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, flag_field, text_field
from pibayes.base.kind import Row
from pibayes.base.messages import Message, listed
from pibayes.base.readings import Readings
from pibayes.features.walk_test.records import Reviews, VisitRecords
from pibayes.features.walk_test.sensor_timer import TRACE_HZ, SensorTimer
from pibayes.features.walk_test.visit import (
    TESTS,
    VISIT_OVER,
    Visit,
    least_walk_s,
    new_id,
    with_answers,
    with_id,
    with_test,
)
from pibayes.features.walk_test.waiting import WaitingVisits
from pibayes.pipeline import Pipeline
from pibayes.sensors.sensor import Sensor
from pibayes.service.parts import Services
from pibayes.service.store.notes import Notes

CLEAR_AFTER_S = 60.0
HOLD_FRESH_S = 6.0
"""A page repeats its hold well within this."""
RESUME_WITHIN_S = 300.0
_NOTE = "visit"
_RESULT_KEYS = (
    *("band", "needs_fall_answer", "reasons", "advice"),
    *("measures", "unable", "scales", "since_last", "tug_timing"),
)
_NOBODY: dict[str, Any] = {"test": "walk", "screen": "", "by_button": False, "in_doubt": False}

BUSY = Message("someone else's test is under way. Please wait for it to end.")
SEE_STAFF = Message(
    "An alarm was raised during your visit. Please rest, and do not take the test again today."
)
NOT_COMPLETED = Message("Only the whole test, out to the far line and back, can be scored.")
LOST = Message(
    "The device or its sensor restarted, and the test under way was lost."
    " Your answers and any finished test are kept. Please do it again."
)
STOPPED = Message("That test was stopped, and does not count. Your answers are kept.")
NO_SCORE = Message("These measures cannot be scored. Please try again, or ask the staff.")


class Screen:
    def __init__(
        self,
        sensor: Sensor,
        pipeline: Pipeline,
        services: Services,
        records: VisitRecords,
        reviews: Reviews,
    ) -> None:
        self._loop, self._notes = services.loop, Notes(services.database)
        self._records, self._reviews = records, reviews
        self._sensor_name = sensor.config.name
        self._timer = SensorTimer(sensor, pipeline, services.loop, self._measured)
        self._waiting = WaitingVisits(services, records)
        self._visit: Visit = {}
        self._try = dict(_NOBODY)
        """The latest test, and who began it. `in_doubt`: another person may have done it."""
        self._shown: dict[str, Any] = {"phase": "idle"}
        self._unconfirmed: Mapping[str, Any] = {}
        self._countdowns = 0
        self._clears_at_s = 0.0
        self._held_s = float("-inf")

    @property
    def course_m(self) -> float:
        return self._timer.course_m

    def state(self) -> dict[str, Any]:
        timer = self._timer
        state = self._shown | {
            "has_signal": timer.has_signal,
            "course_m": timer.course_m,
            "least_walk_s": least_walk_s(timer.course_m),
            "revision": self._records.revision,
        }
        if self._visit:
            state.update(self._try, visit=self._visit["id"])
        if state["phase"] == "testing":
            state.update(is_moving=timer.is_moving, trace=list(timer.trace), trace_hz=TRACE_HZ)
            state.update(hint=timer.hint and timer.hint.in_every_language(), go_in_s=timer.go_in_s)
        elif state["phase"] != "idle" and not state.get("see_staff"):
            left_s = self._clears_at_s - self._loop.clock.monotonic_s()
            state.update(clears_in_s=round(max(left_s, 0), 1), has_result=self._has_result)
        return state

    def find(self, visit_id: str) -> Visit:
        visit = self._visit if self._is_shown(visit_id) else self._records.find(visit_id)
        if visit is None:
            raise PibayesError(VISIT_OVER)
        return visit

    def get_ready(self, request: Request) -> dict[str, Any]:
        """The questions are answered, and the visitor is about to begin or else `has_left`."""
        screen, _ = (text_field(request, key) for key in ("screen", "request_id"))
        visit = self._waiting.visit_for(request)
        if request.get("has_left") is True:
            self._waiting.end(visit["id"])
        elif not self._is_shown(visit["id"]):
            self._waiting.put(screen, visit)
        return {}

    def begin(self, request: Request) -> dict[str, Any]:
        """Start a test, or with `is_unable` count it as one that they could not do.

        With `visit`, it joins that visit and keeps its answers.
        """
        test = text_field(request, "test", "walk")
        if test not in TESTS:
            raise PibayesError("test must be one of: {tests}", tests=listed(TESTS))
        screen, joined = (text_field(request, key, "") for key in ("screen", "visit"))
        owner, phase = self._try["screen"], self._shown["phase"]
        is_in_use = phase == "confirm" or (phase == "testing" and self._timer.is_in_use)
        if is_in_use and (screen or owner):
            if screen == owner:
                return self.state()  # The first answer was lost.
            raise PibayesError(BUSY)
        if (screen or owner) and not joined and phase == "result" and self._is_held:
            raise PibayesError(BUSY)  # They are getting ready for their second test.
        if screen and joined and owner not in ("", screen):
            raise PibayesError(VISIT_OVER)
        if joined:
            visit = with_answers(self.find(joined), request)
        else:
            visit = self._waiting.visit_for(request)
        in_doubt = request.get("in_doubt") is True or (joined and owner and self._try["in_doubt"])
        self._begin(visit, _NOBODY | {"test": test, "screen": screen, "in_doubt": bool(in_doubt)})
        if request.get("is_unable") is True:
            self._count_as_unable()
        return self.state()

    def press_button(self) -> None:
        phase, pressed = self._shown["phase"], self._try | {"by_button": True, "in_doubt": True}
        if self._shown.get("see_staff"):
            return
        if phase == "testing" and self._timer.is_in_use:
            self._try = pressed  # A second press must not restart a walk that is under way.
        elif phase == "result" and self._is_held:
            self._begin(self._visit, pressed | {"test": "tug"})
        elif phase in ("idle", "result"):
            self._begin(self._records.new(), pressed | {"test": "walk", "screen": ""})
        else:
            self._begin(self._visit, pressed)

    def confirm(self, request: Request) -> dict[str, Any]:
        """The visitor says whether they `came_back`, and in doubt whether the visit `is_mine`.

        If it is not, the test gets a visit of its own, with any answers that come with this.
        """
        screen = text_field(request, "screen")
        is_asked = self._shown["phase"] == "confirm" and self._is_shown(request.get("visit"))
        if screen == self._try["screen"] and not is_asked:
            return self.state()  # The first answer was lost.
        if not is_asked or self._try["screen"] not in ("", screen):
            raise PibayesError(VISIT_OVER)
        is_whole = flag_field(request, "came_back")
        if self._try["in_doubt"] and not flag_field(request, "is_mine"):
            self._turn_to(self._with_latest_try(self._waiting.visit_for(request)))
        self._try |= {"screen": screen, "by_button": False, "in_doubt": False}
        if is_whole:
            self._score(self._unconfirmed)
        else:
            self._show("retry", why=NOT_COMPLETED.in_every_language())
        return self.state()

    def answer(self, request: Request) -> dict[str, Any]:
        """Add answers to the visit on the screen. If it has a result, that is judged again."""
        self._check_is_theirs(request)
        visit = with_answers(self._visit, request)
        self._visit = (self._has_result and self._records.save(visit)) or visit
        if self._shown["phase"] == "result":
            self._show_result()
        else:
            self._write_note()
        return self.state()

    def give_up(self, request: Request) -> dict[str, Any]:
        """Drop the latest test, or with `is_unable` count it as one that they could not do.

        A result that rests on answers alone is shown only after another try has been offered.
        """
        self._check_is_theirs(request)
        if self._shown["phase"] == "result" or self._shown.get("see_staff"):
            return self.state()
        self._timer.end()
        if request.get("is_unable") is True:
            self._count_as_unable()
        elif self._visit.get("scales") or (self._has_result and self._shown["phase"] == "retry"):
            finished = "tug" if "tug_s" in self._visit["measures"] else "walk"
            self._try |= {"test": finished, "by_button": False}
            self._show_result(why=STOPPED.in_every_language())
        else:
            self._show("retry", why=STOPPED.in_every_language())
        return self.state()

    def hold(self, request: Request) -> dict[str, Any]:
        """A page is attending to this visit. A result's minute starts again.

        With `is_reading`, someone touched it: any minute starts again, and no test is awaited.
        """
        if self._is_shown(text_field(request, "visit", "")):
            is_reading = request.get("is_reading") is True
            if not is_reading:
                self._held_s = self._loop.clock.monotonic_s()
            if is_reading or self._shown["phase"] == "result":
                self._count_down()
        return {}

    def clear(self, request: Request) -> dict[str, Any]:
        """With `visit`, only if that is still the one on the screen."""
        if not (visit_id := text_field(request, "visit", "")) or self._is_shown(visit_id):
            self._timer.end()
            self._turn_to({})
            self._try = dict(_NOBODY)
            self._reviews.mark_readings(self._sensor_name, None)
            self._show("idle")
        return self.state()

    def forget(self, code: str, visit_id: str) -> list[Visit]:
        """Drop that visit, or that visitor's, and store nothing. Returns what was dropped."""
        key, value = ("id", visit_id) if visit_id else ("code", code)
        held = (self._visit, *(visit for _, visit in self._waiting.all()))
        dropped = [visit for visit in held if visit.get(key) == value]
        for visit in dropped:
            self._waiting.delete(visit["id"])
            if self._is_shown(visit["id"]):
                self._visit = {}
                self.clear({})
        return dropped

    def follow_correction(self, visit: Visit) -> None:
        if self._is_shown(visit["id"]):
            self._visit = visit
            if self._shown["phase"] == "result":
                self._show_result()

    def resume(self) -> None:
        """Take up the visit that a restart cut short."""
        self._waiting.resume()
        if not (note := self._notes.read(_NOTE)):
            return
        self._visit = self._records.find(note["visit"]["id"]) or note["visit"]
        self._try, shown = note["try"], note["shown"]
        age_s = self._loop.clock.now().timestamp() - note["time_s"]
        if abs(age_s) > RESUME_WITHIN_S and not self._has_open_alarm:
            self.clear({})
        elif shown["phase"] == "confirm" and note.get("unconfirmed"):
            self._show("confirm", note["unconfirmed"])
        elif shown["phase"] in ("testing", "confirm"):
            self._show("retry", why=LOST.in_every_language())
        else:
            self._show(**shown)

    def stop(self) -> None:
        """Its timers lapse, so that they cannot clear the visit that the next screen resumes."""
        self._countdowns += 1
        self._timer.stop()
        self._waiting.stop()

    def hear(self, readings: Readings | None) -> None:
        self._timer.hear(readings)

    def alert_opened(self, alert: Alert) -> None:
        """An alarm ends the visit of whoever may be wearing the sensor."""
        # The help button belongs to no sensor, so it is the visitor's only during a test.
        sources = (self._sensor_name, *([None] if self._shown["phase"] == "testing" else []))
        if alert.severity != "urgent" or alert.sensor not in sources:
            return
        # The start button names nobody, and was likely pressed by whoever is waiting.
        is_nobodys = self._try["by_button"] and not self._try["screen"]
        waiting = [] if self._is_wearer_known and not is_nobodys else self._waiting.all()
        if is_nobodys:
            waiting = [(screen, self._with_latest_try(visit)) for screen, visit in waiting]
        has_handed_on = waiting and (is_nobodys or self._shown["phase"] == "result")
        if self._visit and not has_handed_on:
            visit = self._strangers_visit() if self._try["by_button"] else self._visit
            self._count_alarm(alert, self._try["screen"], visit)
        for screen, visit in waiting:
            self._count_alarm(alert, screen, visit)

    def alert_closed(self, alert: Alert) -> None:
        if alert.severity == "urgent":
            for visit in self._records.follow_up_alarm(alert.id):
                self.follow_correction(visit)
        if self._shown.get("see_staff") and alert.id in self._visit["alarms"]:
            self._count_down()

    @property
    def _is_held(self) -> bool:
        return self._loop.clock.monotonic_s() - self._held_s < HOLD_FRESH_S

    @property
    def _is_wearer_known(self) -> bool:
        """It is this visit's, and not someone's who is getting ready at another screen."""
        phase = self._shown["phase"]
        is_in_test = phase in ("testing", "confirm") and not self._timer.began_late
        return is_in_test or (phase == "result" and self._is_held) or self._has_open_alarm

    @property
    def _has_open_alarm(self) -> bool:
        return self._records.has_open_alarm(self._visit)

    @property
    def _has_result(self) -> bool:
        return "band" in self._visit

    def _check_is_theirs(self, request: Request) -> None:
        is_owner = self._try["screen"] in ("", text_field(request, "screen", ""))
        if not (is_owner and self._is_shown(text_field(request, "visit"))):
            raise PibayesError(VISIT_OVER)

    def _is_shown(self, visit_id: object) -> bool:
        return bool(self._visit) and self._visit["id"] == visit_id

    def _strangers_visit(self) -> Visit:
        """For the latest try alone, with nobody's code or answers."""
        return self._with_latest_try(self._records.new())

    def _with_latest_try(self, visit: Visit) -> Visit:
        return with_id(visit, "tries", self._visit["tries"][-1])

    def _turn_to(self, visit: Visit) -> None:
        """The one way in which a visit leaves the screen, so that none takes its answers along."""
        if self._visit and not self._is_shown(visit.get("id")):
            self._store_answers()
        self._visit = visit

    def _store_answers(self) -> None:
        """A serious fall needs following up with or without a test."""
        if self._try["screen"] and not self._has_result:
            self._visit = self._records.save(self._visit) or self._visit

    def _count_alarm(self, alert: Alert, screen: str, visit: Visit) -> None:
        self._timer.end()
        visit = with_id(visit, "alarms", alert.id)
        self._turn_to(self._records.save(visit) or visit)
        self._try |= {"screen": screen, "by_button": False, "in_doubt": False}
        self._show("retry", why=SEE_STAFF.in_every_language(), see_staff=True)

    def _count_as_unable(self) -> None:
        self._timer.end()
        self._try |= {"by_button": False, "in_doubt": False}
        self._score(None)

    def _begin(self, visit: Visit, this_try: dict[str, Any]) -> None:
        mark = new_id()
        self._reviews.mark_readings(self._sensor_name, mark)
        self._turn_to(with_id(visit, "tries", mark))
        self._try = this_try
        if stored := self._records.find(visit["id"]):
            # Even if this try is given up, a deletion must find its signal.
            self._records.store.put(with_id(stored, "tries", mark))
        self._timer.begin(this_try["test"])
        self._show("testing")

    def _measured(self, result: Row | Message) -> None:
        this_try = self._try
        this_try["in_doubt"] |= bool(this_try["screen"]) and self._timer.began_late
        can_ask = self._is_held if this_try["by_button"] else bool(this_try["screen"])
        # Only a page that attends to the test can have said "Go".
        measures = result if isinstance(result, Message) else self._timer.measures(result, can_ask)
        if isinstance(measures, Message):
            self._show("retry", why=measures.in_every_language())
        elif can_ask:
            self._show("confirm", measures)
        else:
            if this_try["by_button"]:
                self._turn_to(self._strangers_visit())
                self._try = _NOBODY | {"test": this_try["test"]}
            self._score(measures)

    def _score(self, measures: Mapping[str, Any] | None) -> None:
        if saved := self._records.save(with_test(self._visit, self._try["test"], measures)):
            self._visit = saved
            self._show_result()
        else:
            self._show("retry", why=NO_SCORE.in_every_language())

    def _show_result(self, **details: Any) -> None:
        result = {key: self._visit.get(key) for key in _RESULT_KEYS}
        self._show("result", result=result, **details)

    def _show(
        self, phase: str, unconfirmed: Mapping[str, Any] | None = None, **details: Any
    ) -> None:
        if phase in ("confirm", "retry"):
            self._store_answers()  # They may leave now.
        self._shown, self._unconfirmed = {"phase": phase, **details}, unconfirmed or {}
        self._held_s = float("-inf")
        self._count_down()
        self._write_note()
        self._waiting.drop(self._visit.get("id", ""))  # Only now that this note has it.

    def _write_note(self) -> None:
        note = {"visit": self._visit, "try": self._try, "shown": self._shown}
        note["unconfirmed"] = dict(self._unconfirmed)
        time_s = self._loop.clock.now().timestamp()
        self._notes.write(_NOTE, note | {"time_s": time_s} if self._visit else {})

    def _count_down(self) -> None:
        self._countdowns += 1
        if self._shown["phase"] not in ("idle", "testing"):
            self._clears_at_s = self._loop.clock.monotonic_s() + CLEAR_AFTER_S
            self._loop.call_later(CLEAR_AFTER_S, partial(self._expire, self._countdowns))

    def _expire(self, countdown: int) -> None:
        if countdown == self._countdowns and not (
            self._shown.get("see_staff") and self._has_open_alarm
        ):
            self.clear({})
