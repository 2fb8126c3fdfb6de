"""Takes people's verdicts on alerts, and reports of missed events, into the review queue."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from pibayes.alerts.alert import Change, iso_time
from pibayes.base.errors import PibayesError
from pibayes.base.export_format import MARKS, unpack
from pibayes.base.incoming import Request, clearable_field, read_request, start_field, text_field
from pibayes.base.messages import listed
from pibayes.base.readings import Readings
from pibayes.features.review.snippets import RecentSignal
from pibayes.features.review.store import MAX_REVIEWS, ReviewStore
from pibayes.features.review.unalerted import MAX_MINUTES_AGO, Unalerted
from pibayes.pipeline import Finding, Pipeline
from pibayes.service.broker import Handler
from pibayes.service.config import SensorConfig
from pibayes.service.control import Command
from pibayes.service.parts import Feature, Services
from pibayes.service.steady_time import SteadyTime
from pibayes.service.store.outcomes import Outcome, Outcomes
from pibayes.wire.base import Parser

MAX_LISTED = 100
PRUNE_INTERVAL_S = 600.0
_STORE_SIGNAL_AFTER_S = 0.1
_ALERT_FIELDS = ("id", "time", "sensor", "model", "model_version", "label", "probability", "t")


class ReviewQueue(Feature):
    """Also keeps the signal around each alert. A verdict never closes an alert."""

    def __init__(self, services: Services, on_outcome: Callable[[Outcome], None]) -> None:
        loop, database = services.loop, services.database
        self._feedback_topic = services.broker.topic("feedback")
        self._store = ReviewStore(database)
        self._outcomes, self._on_outcome = Outcomes(database), on_outcome
        self._time = SteadyTime(loop.clock)
        self._wearers: dict[str, str | None] = {}
        self._signals: dict[str, RecentSignal] = {}
        self._marks: dict[str, str | None] = {}
        """Each by sensor name."""
        self._loop = loop
        self._alerts = services.alerts.store
        self._unalerted: list[tuple[str, Unalerted]] = []
        self._unstored: dict[str, Callable[[], bytes | None]] = {}

    def commands(self) -> Mapping[str, Command]:
        return {
            "mark": self._mark,
            "reviews": lambda request: {
                "count": self._store.count(),
                "cases": self._store.newest(MAX_LISTED, start_field(request, "reviews_from")),
            },
            "signal": lambda request: {"signal": unpack(self._snippet(text_field(request, "id")))},
        }

    def topics(self) -> Mapping[str, Handler]:
        return {self._feedback_topic: lambda data: self._mark(read_request(data))}

    def start(self) -> None:
        self._prune()
        self._loop.call_every(PRUNE_INTERVAL_S, self._prune)

    def on_sensor_added(
        self, sensor: SensorConfig, parser: Parser, pipelines: Sequence[Pipeline]
    ) -> None:
        signal, self._wearers[sensor.name] = RecentSignal(), sensor.wearer
        if any(pipeline.kind.columns for pipeline in pipelines):
            self._signals[sensor.name] = signal
        for pipeline in pipelines:
            self._unalerted.append((sensor.name, Unalerted(pipeline, signal, self._loop.clock)))

    def on_sensor_removed(self, sensor: SensorConfig) -> None:
        self._signals.pop(sensor.name, None)
        self._wearers.pop(sensor.name, None)
        self._marks.pop(sensor.name, None)
        self._unalerted = [pair for pair in self._unalerted if pair[0] != sensor.name]

    def on_readings(self, sensor: SensorConfig, readings: Readings) -> None:
        if signal := self._signals.get(sensor.name):
            signal.add(readings, self._marks.get(sensor.name))

    def on_finding(self, sensor: SensorConfig, pipeline: Pipeline, finding: Finding) -> None:
        for _, unalerted in self._unalerted:
            if unalerted.pipeline is pipeline:
                unalerted.observe(finding)

    def on_change(self, change: Change) -> None:
        alert = change.alert
        signal = self._signals.get(alert.sensor or "")
        if change.what == "opened" and signal and alert.t is not None:
            self._unstored[alert.id] = partial(signal.copy().around, alert.t)
            # Not now: packing and committing it would hold up the alert's own delivery.
            self._loop.call_later(_STORE_SIGNAL_AFTER_S, partial(self._store_signal, alert.id))

    def stop(self) -> None:
        for alert_id in list(self._unstored):
            self._store_signal(alert_id)

    def mark_readings(self, sensor: str, mark: str | None) -> None:
        """Those that come from now on, so that `forget` can find them."""
        self._marks[sensor] = mark

    def mark_cases(self, mark: str, measures: Mapping[str, Any]) -> None:
        """An earlier release's case is known only by its measures, which are about to change."""
        for case in self._store.newest(MAX_REVIEWS):
            if "marks" not in case and _shows(case, measures):
                self._store.add_mark(case["id"], mark)

    def forget(
        self, marks: set[str], alert_ids: list[str], measures: Sequence[Mapping[str, Any]]
    ) -> None:
        """Drop all that is held of one visitor: by its marks, its alerts, or else its measures."""
        for signal in self._signals.values():
            signal.forget(marks)
        for _, unalerted in self._unalerted:
            unalerted.forget(marks)
        for alert_id in alert_ids:
            self._unstored.pop(alert_id, None)

        def is_theirs(case: dict[str, Any]) -> bool:
            if "marks" in case:
                return not marks.isdisjoint(case["marks"])
            return any(_shows(case, each) for each in measures)

        cases = filter(is_theirs, self._store.newest(MAX_REVIEWS))
        self._store.erase([*alert_ids, *(case["id"] for case in cases)])

    def forget_wearer(self, wearer: str, alert_ids: list[str]) -> int:
        """Returns how many cases were theirs."""
        sensors = {sensor for sensor, name in self._wearers.items() if name == wearer}
        for sensor in sensors & self._signals.keys():
            self._signals[sensor].forget_all()
        for sensor, unalerted in self._unalerted:
            if sensor in sensors:
                unalerted.forget_all()
        for alert_id in alert_ids:
            self._unstored.pop(alert_id, None)
        ids = set(alert_ids)

        def is_theirs(case: dict[str, Any]) -> bool:
            if "wearer" in case:
                return bool(case["wearer"] == wearer)
            # An earlier release's case names only its alert or its sensor.
            return case["id"] in ids or (case["verdict"] == "missed" and case["sensor"] in sensors)

        cases = [case["id"] for case in self._store.newest(self._store.count()) if is_theirs(case)]
        self._store.erase(cases)
        return len(cases)

    def _store_signal(self, alert_id: str) -> None:
        if (pack := self._unstored.pop(alert_id, None)) and (snippet := pack()):
            self._store.keep_signal(alert_id, self._loop.clock.now().timestamp(), snippet)

    def _snippet(self, case_id: str) -> bytes | None:
        pack = self._unstored.get(case_id)
        return pack() if pack else self._store.signal(case_id)

    def _mark(self, request: Request) -> dict[str, Any]:
        """Answers with the case, if there is one, and with an alert's `outcome`."""
        verdict, time = text_field(request, "verdict"), iso_time(self._loop.clock.now())
        if verdict not in MARKS:
            raise PibayesError("the verdict must be one of: {verdicts}", verdicts=listed(MARKS))
        by, note = text_field(request, "by", "") or None, clearable_field(request, "note")
        if verdict == "withdraw":
            return self._withdraw(text_field(request, "id"), time)
        if verdict == "missed":
            case, snippet = self._missed(request)
            earlier = self._store.find(case["id"])
            note = note or (earlier or {}).get("note")
            outcome = Outcome(case["id"]).amended(verdict, note, by, time)
            case = self._queue(case, snippet, outcome)
            self._on_outcome(outcome)
            return case | {"is_repeat": earlier is not None}
        alert_id = text_field(request, "id")
        if (stored := self._alerts.find(alert_id)) is None:
            raise PibayesError("there is no alert with the id {id!r}", id=alert_id)
        alert, case = json.loads(stored.payload), {"id": alert_id}
        is_note = verdict == "note"
        if is_note and not note:
            raise PibayesError("the note is empty")
        outcome = self._outcomes.of(alert_id).amended(None if is_note else verdict, note, by, time)
        self._outcomes.put(outcome)
        if is_note:
            self._store.add_note(alert_id, str(note))
        elif alert["model"] is not None:  # Otherwise there is nothing to teach.
            case = self._queue(_case_of(alert), self._snippet(alert_id), outcome)
        self._on_outcome(outcome)
        return case | {"outcome": outcome._asdict()}

    def _withdraw(self, case_id: str, time: str) -> dict[str, Any]:
        """An alert keeps its outcome, which is the record of what happened."""
        if self._store.find(case_id) is None:
            raise PibayesError(
                "that case is not in the review queue. Someone may have withdrawn it already."
            )
        self._store.withdraw(case_id, time)
        return {"id": case_id}

    def _queue(
        self, case: dict[str, Any], snippet: bytes | None, outcome: Outcome
    ) -> dict[str, Any]:
        case |= {"verdict": outcome.verdict, "marked": outcome.time}
        case |= {"by": outcome.by, "note": outcome.note}
        self._store.put(case, self._loop.clock.now().timestamp(), snippet)
        return case

    def _missed(self, request: Request) -> tuple[dict[str, Any], bytes | None]:
        minutes_ago = request.get("minutes_ago") or 0
        if type(minutes_ago) not in (int, float) or not 0 <= minutes_ago <= MAX_MINUTES_AGO:
            raise PibayesError(
                "{key} must be a number from {low} to {high}",
                key="minutes_ago",
                low=0,
                high=MAX_MINUTES_AGO,
            )
        sensor, model = text_field(request, "sensor", ""), text_field(request, "model", "")
        chosen = [
            (name, unalerted)
            for name, unalerted in self._unalerted
            if sensor in ("", name) and model in ("", unalerted.pipeline.model.name)
        ]
        # Where an urgent model shares a device with others, it is the one whose miss is meant.
        chosen = [pair for pair in chosen if pair[1].pipeline.kind.severity == "urgent"] or chosen
        if len(chosen) != 1:
            names = listed(f"{name} ({u.pipeline.model.name})" for name, u in self._unalerted)
            raise PibayesError(
                "name the sensor, and if need be the model, that missed it: {names}", names=names
            )
        name, unalerted = chosen[0]
        candidate = unalerted.likeliest(minutes_ago)
        marks = {"marks": sorted(candidate.marks)} if candidate.marks else {}
        return candidate.fields | {
            "sensor": name,
            "wearer": self._wearers[name],
        } | marks, candidate.snippet

    def _prune(self) -> None:
        now = self._time.now()
        self._store.prune(now.timestamp() if now else None)


def _shows(case: dict[str, Any], measures: Mapping[str, Any]) -> bool:
    return bool(case["features"] and case["features"].items() <= measures.items())


def _case_of(alert: dict[str, Any]) -> dict[str, Any]:
    # A fall that was not scored has too few features to learn from, as has a deleted visitor's.
    is_whole = alert["probability"] is not None or alert["t"] is None
    case = {key: alert[key] for key in _ALERT_FIELDS}
    return case | {
        "wearer": alert.get("wearer"),
        "features": alert["features"] if is_whole else None,
    }
