"""The stored visits. Each is scored as it is saved, and its follow-up alert follows its band."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Protocol

from pibayes.alerts.alert import Event, iso_time
from pibayes.base.messages import Message
from pibayes.features.walk_test.advice import Judge, assess
from pibayes.features.walk_test.comparison import compared
from pibayes.features.walk_test.follow_up import is_done, with_follow_up_of
from pibayes.features.walk_test.store import VisitStore
from pibayes.features.walk_test.visit import Visit, new_id, new_visit, with_id
from pibayes.pipeline import Pipeline
from pibayes.service.config import SensorConfig
from pibayes.service.parts import Services

ALARM_COUNTS_FOR = timedelta(hours=12)
_RECENT_VISITS = 100
_COMPARED_VISITS = 10

FOLLOW_UP = Message("A visitor needs follow-up for fall risk")


class Reviews(Protocol):
    """Whoever else keeps a visitor's signal and measures, which must go when the visit does."""

    def mark_readings(self, sensor: str, mark: str | None) -> None: ...

    def mark_cases(self, mark: str, measures: Mapping[str, Any]) -> None: ...

    def forget(
        self, marks: set[str], alert_ids: list[str], measures: Sequence[Mapping[str, Any]]
    ) -> None: ...


class VisitRecords:
    def __init__(
        self,
        sensor: SensorConfig,
        pipeline: Pipeline,
        judge: Judge,
        services: Services,
        reviews: Reviews,
    ) -> None:
        self.store = VisitStore(services.database)
        self.revision = new_id()
        """Changes with the records, so that an open page knows to read them again."""
        self._pipeline, self._judge, self._reviews = pipeline, judge, reviews
        self._alerts, self._clock = services.alerts, services.loop.clock
        # It says nothing of the visitor, since it is published. Staff find the visit by its id.
        self._follow_up = Event(
            "follow_up", "routine", FOLLOW_UP, sensor.name, sensor.place, wearer=sensor.wearer
        )

    def new(self) -> Visit:
        return new_visit(self._clock.now())

    def find(self, visit_id: str) -> Visit | None:
        return next(iter(self.store.newest(1, visit_id=visit_id)), None)

    def save(self, visit: Visit) -> Visit | None:
        """The visit, banded afresh. None, with nothing stored, if there is nothing to show."""
        result = assess(self._pipeline.model, self._judge, visit, had_alarm=self._had_alarm(visit))
        if not (result["band"] or result["scales"] or self.find(visit["id"])):
            return None
        return self._keep(visit | result)

    def _keep(self, visit: Visit) -> Visit:
        """Stores it with the band that it has, and makes its alert agree."""
        band, was_told = visit["band"], visit["alert"]
        earlier = self.find(visit["id"])
        visit = with_follow_up_of(self._compared(visit), earlier or {})
        if band == "high" and not (was_told or is_done(visit) or self.has_open_alarm(visit)):
            visit["alert"] = self._alerts.raise_alert(self._follow_up, _alert_key(visit)).id
        elif band != "high" and visit["alert"]:
            visit = with_id(visit, "withdrawn", visit["alert"]) | {"alert": None}
        if earlier and not earlier["measures"].items() <= visit["measures"].items():
            self._reviews.mark_cases(visit["id"], earlier["measures"])
        self.store.put(visit)
        self._compare_later_visits(visit)
        if earlier and earlier["code"] != visit["code"]:
            self._compare_later_visits(earlier)
        self.revision = new_id()
        # Only now, so that a power cut cannot leave a high result with no alert.
        if band != "high":
            self._alerts.end(_alert_key(visit), "withdrawn")
        return visit

    def put_follow_up(self, visit: Visit, done: Mapping[str, Any] | None) -> Visit:
        """None puts it back on the list. The visit keeps the band that it was given."""
        stamp = {"id": new_id(), "time": iso_time(self._clock.now()), "is_outdated": False}
        visit = visit | {"follow_up": done and {**done, **stamp}}
        self.store.put(visit)
        self.revision = new_id()
        return visit

    def follow_up_alarm(self, alert_id: str) -> list[Visit]:
        """The follow-up waits for the alarm to be answered, so that nothing competes with that."""
        recent = self.store.newest(_RECENT_VISITS)
        return [self._keep(visit) for visit in recent if alert_id in visit.get("alarms", [])]

    def has_open_alarm(self, visit: Visit) -> bool:
        return any(map(self._alerts.open.find, visit.get("alarms", [])))

    def erase(self, visits: list[Visit], by: str) -> list[str]:
        """The names of the files that may still hold them."""
        alert_ids = [
            alert_id
            for visit in visits
            for alert_id in (visit["alert"], *visit.get("withdrawn", []), *visit.get("alarms", []))
            if alert_id
        ]
        for visit in visits:
            self._alerts.acknowledge(visit["alert"] or "", by)
        self._reviews.forget(
            {mark for visit in visits for mark in (visit["id"], *visit.get("tries", []))},
            alert_ids,
            [visit["measures"] for visit in visits],
        )
        for newest in visits[:1]:
            self._compare_later_visits(newest, without=newest["id"])
        self.revision = new_id()
        return self.store.erase([visit["id"] for visit in visits], alert_ids)

    def _compared(self, visit: Visit, without: str = "") -> Visit:
        earlier = self.store.earlier(visit, _COMPARED_VISITS)
        return compared(visit, [each for each in earlier if each["id"] != without])

    def _compare_later_visits(self, visit: Visit, without: str = "") -> None:
        """They may have been compared with a time that is now corrected or deleted."""
        for later in self.store.later(visit, _COMPARED_VISITS):
            if (fresh := with_follow_up_of(self._compared(later, without), later)) != later:
                self.store.put(fresh)

    def _had_alarm(self, visit: Visit) -> bool:
        """Starting afresh under the same code does not undo a fall."""
        time, code = datetime.fromisoformat(visit["time"]), visit["code"]
        return any(
            each.get("alarms")
            and abs(datetime.fromisoformat(each["time"]) - time) < ALARM_COUNTS_FOR
            for each in (visit, *(self.store.newest(_RECENT_VISITS, code) if code else ()))
        )


def _alert_key(visit: Visit) -> str:
    return f"visit {visit['id']}"
