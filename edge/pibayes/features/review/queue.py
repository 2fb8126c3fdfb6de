"""Takes people's verdicts on alerts, and reports of missed events, into the review queue."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from pibayes.alerts.alert import Change, iso_time
from pibayes.base.errors import PibayesError
from pibayes.base.export_format import VERDICTS, unpack
from pibayes.base.incoming import Request, read_request, text_field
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
from pibayes.wire.base import Parser

MAX_LISTED = 100
PRUNE_INTERVAL_S = 600.0
_STORE_SIGNAL_AFTER_S = 0.1
_ALERT_FIELDS = ("id", "time", "sensor", "model", "model_version", "label", "probability", "t")


class ReviewQueue(Feature):
    """Also keeps the signal around each alert. A verdict never closes an alert."""

    def __init__(self, services: Services) -> None:
        loop, database = services.loop, services.database
        self._feedback_topic = services.broker.topic("feedback")
        self._store = ReviewStore(database)
        self._signals: dict[str, RecentSignal] = {}
        self._marks: dict[str, str | None] = {}
        """Both by sensor name."""
        self._loop = loop
        self._alerts = services.alerts.store
        self._unalerted: list[tuple[str, Unalerted]] = []
        self._unstored: dict[str, Callable[[], bytes | None]] = {}

    def commands(self) -> Mapping[str, Command]:
        return {
            "mark": self._mark,
            "reviews": lambda _: {
                "count": self._store.count(),
                "cases": self._store.newest(MAX_LISTED),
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
        signal = RecentSignal()
        if any(pipeline.kind.columns for pipeline in pipelines):
            self._signals[sensor.name] = signal
        for pipeline in pipelines:
            self._unalerted.append((sensor.name, Unalerted(pipeline, signal, self._loop.clock)))

    def on_sensor_removed(self, sensor: SensorConfig) -> None:
        self._signals.pop(sensor.name, None)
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
            features = (case["features"] or {}).items()
            return bool(features) and any(features <= each.items() for each in measures)

        cases = filter(is_theirs, self._store.newest(MAX_REVIEWS))
        self._store.erase([*alert_ids, *(case["id"] for case in cases)])

    def _store_signal(self, alert_id: str) -> None:
        if (pack := self._unstored.pop(alert_id, None)) and (snippet := pack()):
            self._store.keep_signal(alert_id, self._loop.clock.now().timestamp(), snippet)

    def _snippet(self, case_id: str) -> bytes | None:
        pack = self._unstored.get(case_id)
        return pack() if pack else self._store.signal(case_id)

    def _mark(self, request: Request) -> dict[str, Any]:
        verdict, now = text_field(request, "verdict"), self._loop.clock.now()
        if verdict not in VERDICTS:
            raise PibayesError("the verdict must be one of: {verdicts}", verdicts=listed(VERDICTS))
        opinion = {key: text_field(request, key, "") or None for key in ("by", "note")}
        case, snippet = self._missed(request) if verdict == "missed" else self._alerted(request)
        case |= {"verdict": verdict, "marked": iso_time(now), **opinion}
        self._store.put(case, now.timestamp(), snippet)
        return case

    def _alerted(self, request: Request) -> tuple[dict[str, Any], bytes | None]:
        alert_id = text_field(request, "id")
        stored = self._alerts.find(alert_id)
        if stored is None:
            raise PibayesError("there is no alert with the id {id!r}", id=alert_id)
        alert = json.loads(stored.payload)
        if alert["model"] is None:
            raise PibayesError(
                "that alert came from no model, so there is nothing to learn from it"
            )
        # A fall that was not scored has too few features to learn from, as has a deleted visitor's.
        is_whole = alert["probability"] is not None or alert["t"] is None
        case = {key: alert[key] for key in _ALERT_FIELDS}
        case["features"] = alert["features"] if is_whole else None
        return case, self._snippet(alert_id)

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
        return candidate.fields | {"sensor": name} | marks, candidate.snippet

    def _prune(self) -> None:
        clock = self._loop.clock
        self._store.prune(clock.now().timestamp() if clock.is_synchronised() else None)
