"""The open lift faults in order, their stored history, and the commands that staff give.

Events take the same path as any readings. This only listens to it, and feeds it.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

from pibayes.alerts.alert import Alert, Change, Event
from pibayes.alerts.findings import describe
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, flag_field, start_field, text_field
from pibayes.base.kind import Ending
from pibayes.base.messages import Message
from pibayes.base.translations import recall, translate
from pibayes.features.repair_queue.fault_log import FaultLog
from pibayes.kinds.outages.events import as_readings, make_event
from pibayes.kinds.outages.extractor import COLUMNS, UNDATED, URGENT, OutageExtractor
from pibayes.kinds.outages.faults import FaultEvent, FaultRecord, KnownFaults
from pibayes.kinds.outages.history import DAY_S
from pibayes.kinds.outages.reasons import explain
from pibayes.kinds.outages.repair_order import days_overdue, repair_order
from pibayes.kinds.outages.safety import ADDED, Danger
from pibayes.kinds.outages.times import read_time
from pibayes.model.values import read_category
from pibayes.pipeline import Finding, Pipeline, Result
from pibayes.sensors.sensor import Sensor
from pibayes.service.config import SensorConfig
from pibayes.service.control import Command
from pibayes.service.parts import Feature, Services
from pibayes.wire.base import Parser

MAX_FAULTS = 50_000
# Forgetting rebuilds the history, so it is done for many faults at once.
_SPARE_FAULTS = 1000
MAX_QUEUED = 100
MAX_LIFTS = 200
MAX_NAMES = 2000
TIDY_INTERVAL_S = 60.0
RETRY_INTERVAL_S = 10.0

_LIFT_FIELDS = ("sensor", "unit", "severity", "reported", "symptom")
_QUESTIONS = {
    "someone_inside": Message("someone inside"),
    "someone_hurt": Message("someone hurt"),
}


class Waiting(NamedTuple):
    order: tuple[int, float, int, float]
    fields: dict[str, Any]


class SensorFaults:
    """One sensor's part of the queue."""

    def __init__(self, sensor: Sensor, services: Services) -> None:
        self.sensor = sensor
        (self._pipeline,) = sensor.pipelines
        self.extractor = cast(OutageExtractor, self._pipeline.extractor)
        self.log = FaultLog(services.database, sensor.config.name)
        self._alerts = services.alerts.open
        self._clock = services.loop.clock
        self._described: dict[str, tuple[Event, Finding]] = {}

    def load(self) -> None:
        self.recall(self.log.read())

    def records(self) -> list[FaultRecord]:
        return [fault.record for fault in self.extractor.faults]

    def recall(self, records: Sequence[FaultRecord]) -> None:
        """Give the extractor its history, and so raise and end whatever is still owed."""
        if len(records) > MAX_FAULTS:
            faults = sorted(
                KnownFaults(self.extractor.zone, self.extractor.safety, records),
                key=lambda fault: (fault.restored_s is None, fault.reported_s, fault.number),
            )
            self.log.forget(fault.record for fault in faults[:-MAX_FAULTS])
            records = [fault.record for fault in faults[-MAX_FAULTS:]]
        stamps = {key: {"unit": a.unit, "reported": a.reported} for key, a in self._open_alerts()}
        self.extractor.recall(records, stamps)
        self._described = {}
        self.sensor.feed(as_readings([]))
        self._mark_alerted()

    def tidy(self) -> None:
        self._mark_alerted()
        if len(self.extractor.faults) > MAX_FAULTS + _SPARE_FAULTS:
            self.recall(self.records())

    def save(self) -> None:
        self.log.write(self.extractor.faults.take_changes())

    def follow(self, results: Iterable[Result]) -> None:
        name, place = self.sensor.config.name, self.sensor.config.place
        for result in results:
            if isinstance(result, Ending):
                self._described.pop(result.key, None)
            elif isinstance(result, Finding) and not str(result.row.key).startswith(UNDATED):
                event = describe(name, place, self._pipeline, result)
                self._described[str(result.row.key).removeprefix(URGENT)] = event, result

    def waiting(self) -> Iterator[Waiting]:
        """A fault with no readable time has no history: it is listed while its alert is open."""
        for fault in self.extractor.faults.still_open():
            event, finding = self._described[fault.key]
            yield self._waiting(event, fault.number, fault.record.reported, finding)
        for _, alert in self._open_alerts(UNDATED):
            yield self._waiting(alert, 0, alert.time)

    def _waiting(
        self, fault: Event | Alert, number: int, since: str, finding: Finding | None = None
    ) -> Waiting:
        config, model, score = self.sensor.config, self._pipeline.model, fault.probability
        if score is not None and fault.label != model.alert_label:
            score = 1 - score
            if len(model.classes) > 2:
                score = model.predict_one(fault.features).probabilities[model.alert_label]
        importance = config.site.get("importance", {}).get(read_category(fault.unit) or "", 0.0)
        since_at = read_time(since, self.extractor.zone)
        since_s = since_at.timestamp() if since_at else 0.0
        waited_s = self._clock.now().timestamp() - since_s
        if len(since.strip()) <= len("2026-03-01"):  # With a date alone, hours are unknown.
            waited_s -= waited_s % DAY_S
        if finding:
            reasons = explain(finding.row, model, finding.is_flagged, importance, waited_s)
        else:
            reasons = [recall(str(each), vars(fault)) for each in fault.reasons]
        fields: dict[str, Any] = {
            "sensor": config.name,
            "unit": fault.unit,
            "reported": fault.reported,
            "number": number,
            "symptom": fault.features.get("symptom"),
            "severity": fault.severity,
            "importance": importance,
            "score": score,
            "reasons": reasons,
        }
        danger = Danger.NONE
        if fault.severity == "urgent":
            danger = self.extractor.safety.danger(fields["symptom"]) or Danger.PRESENT
        points = (score or 0.0) + (finding.row.head_start if finding else 0.0)
        overdue_days = days_overdue(model, waited_s)
        return Waiting(repair_order(danger, importance, points, since_s, overdue_days), fields)

    def _mark_alerted(self) -> None:
        self.extractor.faults.mark_alerted(self.extractor.faults)
        self.save()

    def _open_alerts(self, beginning: str = "") -> list[tuple[str, Alert]]:
        """Each with its row's key."""
        prefix = f"{self._pipeline.kind.alert_prefix}/{self.sensor.config.name}/"
        alerts = self._alerts.with_prefix(prefix + beginning)
        return [(key.removeprefix(prefix), alert) for key, alert in alerts]


class RepairQueue(Feature):
    def __init__(self, find_sensor: Callable[[str], Sensor], services: Services) -> None:
        self._find_sensor, self._services = find_sensor, services
        self._sensors: dict[str, SensorFaults] = {}
        self._loop, self._broker = services.loop, services.broker
        self._language = services.config.language
        self._seeds: dict[str, list[FaultEvent]] = {}
        self._is_stale = False
        self._is_sending = False
        self._sent: dict[str, Any] | None = None

    def commands(self) -> Mapping[str, Command]:
        if not self._sensors:
            return {}
        return {
            "queue": lambda request: self.listing(
                start_field(request, "faults_from"), start_field(request, "lifts_from")
            ),
            "lift_names": lambda _: {"names": self._lifts([])[:MAX_NAMES]},
            "report": self._report,
            "restore": self._restore,
            "seed": self._seed,
        }

    def start(self) -> None:
        self._loop.call_every(TIDY_INTERVAL_S, self._tidy)

    def on_sensor_added(
        self, sensor: SensorConfig, parser: Parser, pipelines: Sequence[Pipeline]
    ) -> None:
        if pipelines[0].kind.has_repairs:
            faults = SensorFaults(self._find_sensor(sensor.name), self._services)
            self._sensors[sensor.name] = faults
            self._changed()
            faults.load()

    def on_sensor_removed(self, sensor: SensorConfig) -> None:
        """Its history stays on disk, for when it comes back."""
        if faults := self._sensors.pop(sensor.name, None):
            self._changed()
            faults.tidy()

    def on_results(self, sensor: SensorConfig, pipeline: Pipeline, results: list[Result]) -> None:
        """Events are stored here, before they alert. A failure to store stops nothing else."""
        if faults := self._sensors.get(sensor.name):
            self._loop.attempt(faults.save)
            faults.follow(results)
            if results:
                self._changed()

    def on_new_model(self, sensor: SensorConfig, pipeline: Pipeline) -> None:
        if faults := self._sensors.get(sensor.name):
            faults.recall(faults.records())

    def on_salvage(self) -> None:
        for faults in self._sensors.values():
            faults.log.write(faults.records())

    def on_change(self, change: Change) -> None:
        """A fault with no readable time leaves the queue with its alert."""
        if change.closing and change.alert.sensor in self._sensors:
            self._changed()

    def listing(self, faults_from: int = 0, lifts_from: int = 0) -> dict[str, Any]:
        waiting = [fault for faults in self._sensors.values() for fault in faults.waiting()]
        in_order = [fault.fields for fault in sorted(waiting, key=lambda fault: fault.order)]
        lifts = self._lifts(in_order)
        shown, language = in_order[faults_from:][:MAX_QUEUED], self._language
        return {
            "count": len(waiting),
            "faults": [
                fault | {"reasons": [why.say(language) for why in fault["reasons"]]}
                for fault in shown
            ],
            "translations": translate(
                (why for fault in shown for why in fault["reasons"]), language
            ),
            "lift_count": len(lifts),
            "lifts": [
                {key: lift.get(key) for key in _LIFT_FIELDS}
                for lift in lifts[lifts_from:][:MAX_LIFTS]
            ],
        }

    def _lifts(self, open_faults: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        """Each lift's first open fault, and then the known lifts that have none."""
        lifts: dict[tuple[str, str | None], dict[str, Any]] = {}
        for fault in open_faults:
            lifts.setdefault((fault["sensor"], read_category(fault["unit"])), fault)
        for sensor, faults in self._sensors.items():
            for key, unit in sorted(faults.extractor.faults.unit_names.items()):
                lifts.setdefault((sensor, key), {"sensor": sensor, "unit": unit})
        return list(lifts.values())

    def _tidy(self) -> None:
        for faults in self._sensors.values():
            self._loop.attempt(faults.tidy)
        if self._sent and self._sent != self.listing():  # Waiting changes reasons and order.
            self._changed()

    def _report(self, request: Request) -> dict[str, Any]:
        faults = self._named(request)
        dangers = [
            say.say(self._language)
            for key, say in _QUESTIONS.items()
            if flag_field(request, key, False)
        ]
        values = {
            "unit": text_field(request, "unit"),
            "reported": self._time(faults, request, "reported"),
            "symptom": ADDED.join(filter(None, [text_field(request, "symptom", ""), *dangers])),
        }
        event = make_event(values, faults.extractor.safety)
        if not (event.unit and event.symptom):
            raise PibayesError("a fault needs a unit and a symptom")
        faults.sensor.feed(as_readings([event]))
        return {"unit": event.unit, "reported": event.reported}

    def _restore(self, request: Request) -> dict[str, Any]:
        faults, unit = self._named(request), text_field(request, "unit")
        reported = text_field(request, "reported", "") or None
        event = FaultEvent(unit, reported, None, self._time(faults, request, "restored"))
        before = len(list(faults.waiting()))
        faults.sensor.feed(as_readings([event], origin="staff", number=request.get("number")))
        if not (count := before - len(list(faults.waiting()))):
            raise PibayesError(
                "{unit!r} has no such open fault. Someone may have closed it already.", unit=unit
            )
        return {"restored": count}

    def _seed(self, request: Request) -> dict[str, Any]:
        """A log comes in parts under one `batch` name, and counts only once it is `complete`."""
        faults, batch = self._named(request), text_field(request, "batch")
        events = self._seeds.get(batch, [])
        self._seeds = {batch: events}
        if request.get("offset") != len(events) or len(events) > MAX_FAULTS:
            raise PibayesError("another log was being seeded at the same time. Try again.")
        events += [
            make_event(dict(zip(COLUMNS, cells, strict=True)), faults.extractor.safety)
            for cells in request.get("events", [])
        ]
        if not request.get("complete"):
            return {}
        self._seeds = {}
        added = faults.extractor.faults.add_log(events)
        try:
            faults.save()
        finally:
            faults.recall(faults.records())
            self._changed()
        return {"added": added}

    def _named(self, request: Request) -> SensorFaults:
        return self._sensors[choose_sensor(list(self._sensors), text_field(request, "sensor", ""))]

    def _time(self, faults: SensorFaults, request: Request, key: str) -> str:
        """By default, now."""
        zone = faults.extractor.zone
        now = self._loop.clock.now().astimezone(zone).isoformat("T", "milliseconds")
        if read_time(text := text_field(request, key, now), zone) is None:
            raise PibayesError(
                "{key} must be a time such as 2026-03-01T08:30, not {text!r}", key=key, text=text
            )
        return text

    def on_connect(self) -> None:
        self._is_sending = False
        self._changed()

    def _changed(self) -> None:
        """Only the latest queue matters, so a burst of events sends few."""
        if not self._is_stale or not self._is_sending:
            self._loop.call_later(0, self._send)
        self._is_stale = True

    def _send(self) -> None:
        if self._is_stale and not self._is_sending and self._broker.is_connected:
            self._sent = self.listing()
            payload = json.dumps(self._sent, ensure_ascii=False)
            self._is_stale, self._is_sending = False, True
            topic = self._broker.topic("queue")
            self._broker.publish(topic, payload, retain=True, on_answer=self._answered)

    def _answered(self, was_accepted: bool) -> None:
        self._is_sending = False
        self._is_stale |= not was_accepted
        self._loop.call_later(0 if was_accepted else RETRY_INTERVAL_S, self._send)


def choose_sensor(names: Sequence[str], name: str) -> str:
    """The name may be empty if there is only one lift sensor."""
    if name in names:
        return name
    if name or len(names) != 1:
        raise PibayesError("name the lift sensor, one of: {names}.", names=", ".join(names))
    return names[0]
