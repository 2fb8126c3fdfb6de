"""All of a device's lift sensors: the `queue` topic, and the commands that staff give."""

import heapq
import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from pibayes.alerts.alert import Change
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, text_field
from pibayes.base.kind import Row
from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.features.repair_queue.fault_log import MAX_FAULTS
from pibayes.features.repair_queue.sensor_faults import LiftLine
from pibayes.kinds.outages.events import FaultEvent, make_event
from pibayes.kinds.outages.extractor import COLUMNS
from pibayes.kinds.outages.safety import ADDED
from pibayes.kinds.outages.times import read_time
from pibayes.pipeline import Finding, Pipeline
from pibayes.sensors.keepers import Keeper
from pibayes.sensors.plan import SensorPlan
from pibayes.service.config import SensorConfig
from pibayes.service.control import Command
from pibayes.service.parts import Feature, Services

MAX_QUEUED = 100
MARK_INTERVAL_S = 60.0
RETRY_INTERVAL_S = 10.0

_QUESTIONS = {
    "someone_inside": Message("someone inside"),
    "someone_hurt": Message("someone hurt"),
}


class RepairQueue(Feature):
    def __init__(
        self,
        plans: Sequence[SensorPlan],
        services: Services,
        judge: Callable[[SensorConfig, Pipeline, Row], Finding],
    ) -> None:
        config, self._loop, _, database, alerts, self._broker = services
        self._lines = [
            LiftLine(
                config,
                plan,
                self._loop,
                database,
                alerts,
                partial(judge, plan.config, plan.pipelines[0]),
            )
            for plan in plans
        ]
        self._language = config.language
        self._seeds: dict[str, list[FaultEvent]] = {}
        self._is_stale = False
        self._is_sending = False
        self.keepers: dict[str, Keeper] = {
            line.sensor.name: partial(self._feed, line) for line in self._lines
        }

    def commands(self) -> Mapping[str, Command]:
        return {
            "queue": lambda _: self.listing(),
            "report": self._report,
            "restore": self._restore,
            "seed": self._seed,
        }

    def start(self) -> None:
        for line in self._lines:
            self._loop.attempt(line.rebuild)
            self._loop.call_every(MARK_INTERVAL_S, line.ledger.mark_alerted)

    def on_new_model(self, sensor: SensorConfig, pipeline: Pipeline) -> None:
        for line in self._lines:
            if line.sensor is sensor:
                self._loop.call_later(0, line.rebuild)

    def on_salvage(self) -> None:
        for line in self._lines:
            line.ledger.write_again()

    def on_change(self, change: Change) -> None:
        """A fault with no readable time leaves the queue with its alert."""
        if change.closing and any(change.alert.sensor == line.sensor.name for line in self._lines):
            self._changed()

    def listing(self) -> dict[str, Any]:
        waiting = [fault for line in self._lines for fault in line.waiting()]
        first = heapq.nsmallest(MAX_QUEUED, waiting, key=lambda fault: fault.order)
        return {"count": len(waiting), "faults": [fault.fields for fault in first]}

    def _feed(self, line: LiftLine, readings: Readings) -> int:
        events = [FaultEvent(*cells) for cells in zip(*(readings[n] for n in COLUMNS), strict=True)]
        return sum(self._take(line, event) for event in events)

    def _take(self, line: LiftLine, event: FaultEvent) -> int:
        self._changed()
        return line.take(event)

    def _report(self, request: Request) -> dict[str, Any]:
        line = self._line(request)
        dangers = [
            say.say(self._language) for key, say in _QUESTIONS.items() if _is_yes(request, key)
        ]
        values = {
            "unit": text_field(request, "unit"),
            "reported": self._time(line, request, "reported", self._now(line)),
            "symptom": ADDED.join(filter(None, [text_field(request, "symptom", ""), *dangers])),
        }
        event = make_event(values, line.extractor.safety)
        if not (event.unit and event.symptom):
            raise PibayesError(Message("a fault needs a unit and a symptom"))
        self._take(line, event)
        return {"unit": event.unit, "reported": event.reported}

    def _restore(self, request: Request) -> dict[str, Any]:
        line, unit = self._line(request), text_field(request, "unit")
        reported, number = text_field(request, "reported", ""), request.get("number")
        restored = self._time(line, request, "restored", self._now(line))
        before = len(list(line.waiting()))
        line.restore(unit, reported, number, restored)
        self._changed()
        if not (count := before - len(list(line.waiting()))):
            raise PibayesError(
                "{unit!r} has no such open fault. Take its name from the queue.", unit=unit
            )
        return {"restored": count}

    def _seed(self, request: Request) -> dict[str, Any]:
        """A log comes in parts under one `batch` name, and counts only once it is `complete`."""
        line, batch = self._line(request), text_field(request, "batch")
        events = self._seeds.get(batch, [])
        self._seeds = {batch: events}
        if request.get("offset") != len(events) or len(events) > MAX_FAULTS:
            raise ValueError("another log was being seeded at the same time. Try again.")
        events += [
            make_event(dict(zip(COLUMNS, cells, strict=True)), line.extractor.safety)
            for cells in request.get("events", [])
        ]
        if not request.get("complete"):
            return {}
        self._seeds = {}
        added = line.ledger.merge(events, is_live=False)
        line.rebuild()
        self._changed()
        return {"added": added}

    def _line(self, request: Request) -> LiftLine:
        sensors = [line.sensor for line in self._lines]
        return self._lines[choose_sensor(sensors, text_field(request, "sensor", ""))]

    def _now(self, line: LiftLine) -> str:
        return self._loop.clock.now().astimezone(line.extractor.zone).isoformat("T", "milliseconds")

    def _time(self, line: LiftLine, request: Request, key: str, default: str) -> str:
        text = text_field(request, key, default)
        if read_time(text, line.extractor.zone) is None:
            raise ValueError(f"{key} must be a time such as 2026-03-01T08:30, not {text!r}")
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
            payload = json.dumps(self.listing(), ensure_ascii=False)
            self._is_stale, self._is_sending = False, True
            topic = self._broker.topic("queue")
            self._broker.publish(topic, payload, retain=True, on_answer=self._answered)

    def _answered(self, was_accepted: bool) -> None:
        self._is_sending = False
        self._is_stale |= not was_accepted
        self._loop.call_later(0 if was_accepted else RETRY_INTERVAL_S, self._send)


def _is_yes(request: Request, key: str) -> bool:
    if not isinstance(answer := request.get(key), bool | None):
        raise ValueError(f"{key} must be true or false")
    return bool(answer)


def choose_sensor(sensors: Sequence[SensorConfig], name: str) -> int:
    """The place of the lift sensor with this name, which may be empty if there is only one."""
    names = [sensor.name for sensor in sensors]
    if name in names:
        return names.index(name)
    if name or len(names) != 1:
        raise PibayesError("name the lift sensor, one of: {names}.", names=", ".join(names))
    return 0
