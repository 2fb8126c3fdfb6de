"""One lift sensor's events to history, alerts and open faults."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

from pibayes.alerts.alert import Alert, Event
from pibayes.alerts.findings import describe
from pibayes.base.kind import Ending, Row
from pibayes.base.messages import Message
from pibayes.features.repair_queue.fault_log import MAX_FAULTS, Ledger
from pibayes.features.repair_queue.store import FaultStore
from pibayes.kinds.outages.events import FaultEvent
from pibayes.kinds.outages.extractor import OutageExtractor
from pibayes.kinds.outages.history import History
from pibayes.kinds.outages.repair_order import repair_order
from pibayes.kinds.outages.safety import Danger
from pibayes.kinds.outages.times import read_time
from pibayes.model.values import read_category
from pibayes.pipeline import NOT_SCORED, Finding
from pibayes.sensors.plan import SensorPlan
from pibayes.service.alerts import Alerts
from pibayes.service.config import Config
from pibayes.service.loop import Loop
from pibayes.service.store.alerts import AlertStore
from pibayes.service.store.database import Database

# Forgetting rebuilds the history, so it is done for many faults at once.
_SPARE_FAULTS = 1000
_URGENT, _UNDATED = "urgent/", "undated/"

HEADLINE = Message("{kind}, {unit}, “{symptom}”")
REPORTED = Message("Reported {at:%Y-%m-%d %H:%M}.")
NO_UNIT = Message("unit unknown")
NO_SYMPTOM = Message("no symptom given")


class Waiting(NamedTuple):
    order: tuple[int, float, float]
    fields: dict[str, Any]


class LiftLine:
    def __init__(
        self,
        config: Config,
        plan: SensorPlan,
        loop: Loop,
        database: Database,
        alerts: Alerts,
        judge: Callable[[Row], Finding],
    ) -> None:
        self.sensor = plan.config
        (self._pipeline,) = plan.pipelines
        self.extractor = cast(OutageExtractor, self._pipeline.extractor)
        self.ledger = Ledger(FaultStore(database, self.sensor.name), self.extractor)
        self._language = config.language
        self._loop = loop
        self._stored = AlertStore(database)
        self._alerts = alerts
        self._prefix = f"lift/{self.sensor.name}/"
        self._open: dict[str, Event] = {}
        self._judge = judge

    def take(self, event: FaultEvent) -> int:
        """Store first and alert second, and let neither's failure stop the other. Counts rows."""
        meant = self.ledger.meant_by(event)
        faults = self.ledger.faults
        unfinished = [key for key in meant if key not in faults or not faults[key].restored]
        self._loop.attempt(partial(self.ledger.merge, [event], is_live=True))
        if meant:
            return sum(self._tell(event, key, meant[key]) for key in unfinished)
        return self._tell(event, None, None)

    def restore(self, unit: str, reported: str, number: int | None, restored: str) -> None:
        """For staff, who name open faults outright: all of a unit's, or of a time, or one."""
        named = self.extractor.read(unit, reported, None, None)
        if not named and not reported and number is None:
            self.take(FaultEvent(unit, None, None, restored))
        elif not named:
            self._end_undated(FaultEvent(unit, reported or None, None, restored))
        else:
            for key, meant in self.ledger.numbers_at(named).items():
                if key in self._open and number in (None, meant):
                    self._tell(FaultEvent(unit, reported, None, restored), key, meant)

    def _tell(self, event: FaultEvent, key: str | None, number: int | None) -> int:
        items = self._extract(event, number)
        for item in items:
            if isinstance(item, Ending):
                self._loop.attempt(partial(self._end, item, event.restored))
            elif key is None:
                self._loop.attempt(partial(self._raise_undated, item))
            else:
                self._open[key] = self._describe(item)
                self._raise_once(key, self._open[key])
        if key is None and read_time(event.restored, self.extractor.zone):
            self._end_undated(event)
        if len(self.ledger.faults) > MAX_FAULTS + _SPARE_FAULTS:
            self.rebuild()
        return sum(isinstance(item, Row) for item in items)

    def rebuild(self) -> None:
        """Play the ledger as replay plays a log, and finish what a crash or a seeding left."""
        history = self.extractor.history = History()
        self._open = {}
        for key, fault in self.ledger.in_order():
            stored = self.ledger.faults[key]
            restored_at = read_time(stored.restored, self.extractor.zone)
            if restored_at and not stored.owes_alert:
                # Its features are not needed, and would take most of the time.
                history.add(fault)
                history.restore(fault, restored_at.timestamp())
                continue
            event = FaultEvent(stored.unit, stored.reported, stored.symptom, None)
            items = [*self._extract(event, stored.number)]
            if stored.escalated:
                items += self._extract(event._replace(symptom=stored.escalated), stored.number)
            for row in [item for item in items if isinstance(item, Row)][-1:]:
                self._open[key] = self._describe(row)
                if stored.owes_alert:
                    self._raise_once(key, self._open[key])
            if restored_at:
                self._extract(event._replace(restored=stored.restored), stored.number)
                self._open.pop(key, None)
        for alert in self._stored.with_key_prefix(self._prefix):
            ended = self.ledger.faults.get(str(alert.key).removeprefix(self._prefix))
            if ended and (ended.restored or ended.escalated):
                self._alerts.end(str(alert.key), "restored" if ended.restored else "escalated")
        self.ledger.mark_alerted()

    def waiting(self) -> Iterator[Waiting]:
        """A fault with no readable time has no history: it is listed while its alert is open."""
        for key, event in self._open.items():
            stored = self.ledger.faults.get(key)
            yield self._waiting(event, stored.number if stored else 0, event.reported)
        for _, alert in self._undated_alerts():
            yield self._waiting(alert, 0, alert.time)

    def _waiting(self, fault: Event | Alert, number: int, since: str | None) -> Waiting:
        model, score = self._pipeline.model, fault.probability
        if score is not None and fault.label != model.alert_label:
            score = 1 - score if len(model.classes) == 2 else self._score(fault)
        importance = self.sensor.site.get("importance", {}).get(
            read_category(fault.unit) or "", 0.0
        )
        since_at = read_time(since, self.extractor.zone)
        since_s = since_at.timestamp() if since_at else 0.0
        fields: dict[str, Any] = {
            "sensor": self.sensor.name,
            "unit": fault.unit,
            "reported": fault.reported,
            "number": number,
            "symptom": fault.features.get("symptom"),
            "severity": fault.severity,
            "importance": importance,
            "score": score,
            "reasons": list(fault.reasons),
        }
        danger = Danger.NONE
        if fault.severity == "urgent":
            danger = self.extractor.safety.danger(fields["symptom"]) or Danger.PRESENT
        order = repair_order(danger, importance, score or 0.0, since_s)
        return Waiting(order, fields)

    def _score(self, fault: Event | Alert) -> float:
        model = self._pipeline.model
        return model.predict_one(fault.features).probabilities[model.alert_label]

    def _extract(self, event: FaultEvent, number: int | None) -> Sequence[Row | Ending]:
        items: list[Sequence[Row | Ending]] = []
        self._loop.attempt(lambda: items.append(self.extractor.take(*event, number=number)))
        if items or event.restored:
            return items[0] if items else []
        urgency = self.extractor.safety.reason(event.symptom)
        stamp = {"unit": event.unit, "reported": event.reported}
        return [Row({"symptom": event.symptom}, None, repr(event), (), stamp, urgency)]

    def _describe(self, row: Row) -> Event:
        """A fault is told of even if the model fails on it."""
        language, sensor, pipeline = self._language, self.sensor, self._pipeline
        reasons = filter(None, (row.urgency, NOT_SCORED, *row.notes))
        events = [
            Event(
                "fault", "urgent" if row.urgency else "high", "", sensor.name, sensor.place,
                [reason.say(language) for reason in reasons], model=pipeline.model.name,
                features=row.features,
            )
        ]  # fmt: skip

        def score() -> None:
            if (finding := self._judge(row)).is_scored:
                events.append(describe(language, sensor.name, sensor.place, pipeline, finding))

        self._loop.attempt(score)
        headline = HEADLINE.say(
            language,
            kind=pipeline.kind.headline.say(language),
            unit=row.stamp["unit"] or NO_UNIT.say(language),
            symptom=" ".join((row.features["symptom"] or NO_SYMPTOM.say(language)).split()),
        )
        reported_at = read_time(row.stamp["reported"], self.extractor.zone)
        advice = REPORTED.say(language, at=reported_at) if reported_at else ""
        return replace(events[-1], headline=headline, advice=advice, **row.stamp)

    def _raise_once(self, key: str, event: Event) -> None:
        key = self._prefix + (_URGENT if event.severity == "urgent" else "") + key
        raised: list[bool] = []
        self._loop.attempt(lambda: raised.append(self._stored.has_key(key)))
        if not any(raised):
            self._alerts.raise_alert(event, key)

    def _raise_undated(self, row: Row) -> None:
        """Nothing shows that this is an old event, so an answered alert does not silence it."""
        key, event = f"{self._prefix}{_UNDATED}{row.key}", self._describe(row)
        if row.urgency or not event.reported or not self._stored.has_key(key):
            self._alerts.raise_alert(event, key)

    def _end(self, ending: Ending, restored: str | None) -> None:
        if ending.cause == "restored":
            self._open.pop(ending.key, None)
            self._loop.attempt(partial(self.ledger.restore, ending.key, restored))
        self._alerts.end(self._prefix + ending.key, ending.cause)

    def _end_undated(self, event: FaultEvent) -> None:
        for key, alert in self._undated_alerts():
            is_same_unit = read_category(alert.unit) == read_category(event.unit)
            if is_same_unit and event.reported in (None, alert.reported):
                self._alerts.end(key, "restored")

    def _undated_alerts(self) -> list[tuple[str, Alert]]:
        return self._alerts.open.with_prefix(self._prefix + _UNDATED)
