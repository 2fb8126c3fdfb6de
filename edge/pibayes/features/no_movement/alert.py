"""Counts each wearer's stillness in the readings' own time, so silence counts for nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from pibayes.alerts.alert import Cause, Event
from pibayes.base.messages import Message, sentences
from pibayes.base.readings import Readings
from pibayes.guard.stillness import Stillness
from pibayes.pipeline import Pipeline
from pibayes.sensors.sensor import Sensor
from pibayes.service.config import SensorConfig
from pibayes.service.parts import Feature, Services
from pibayes.service.store.notes import Notes
from pibayes.wire.base import Parser

STORE_EVERY_S = 900.0
"""Of stillness: the most that a power cut loses. Someone who is up and about costs no writes."""

HEADLINE = Message("Not worn, or not moving")
HOURS = Message("The sensor has shown no movement for {count:g} hours.")
MINUTES = Message("The sensor has shown no movement for {count} min.")
ADVICE = Message("Check on the wearer, and that the sensor is being worn.")


@dataclass(slots=True)
class _Wearer:
    sensor: SensorConfig
    stillness: Stillness
    still_s: float
    told_s: float
    """What `still_s` was when its alert was last open. The next is due a whole period later."""
    stored_s: float


class NoMovement(Feature):
    def __init__(self, services: Services, sensor_named: Callable[[str], Sensor]) -> None:
        self._alerts = services.alerts
        self._notes = Notes(services.database)
        self._sensor_named = sensor_named
        self._wearers: dict[str, _Wearer] = {}

    def on_sensor_added(
        self, sensor: SensorConfig, parser: Parser, pipelines: Sequence[Pipeline]
    ) -> None:
        note = self._notes.read(_key(sensor.name))
        if sensor.no_movement_hours and any(pipeline.kind.columns for pipeline in pipelines):
            still_s, told_s = note.get("still_s", 0.0), note.get("told_s", 0.0)
            self._wearers[sensor.name] = _Wearer(sensor, Stillness(), still_s, told_s, still_s)
        else:
            self.forget_sensor(sensor.name)
            if note:
                self._notes.write(_key(sensor.name), {})

    def on_sensor_removed(self, sensor: SensorConfig) -> None:
        if wearer := self._wearers.pop(sensor.name, None):
            self._store(wearer)

    def forget_sensor(self, name: str) -> None:
        self._alerts.end(_key(name), "withdrawn")

    def on_away(self, sensor: SensorConfig) -> None:
        if wearer := self._wearers.get(sensor.name):
            self._start_afresh(wearer, "withdrawn")

    def on_readings(self, sensor: SensorConfig, readings: Readings) -> None:
        if wearer := self._wearers.get(sensor.name):
            running = self._sensor_named(sensor.name)
            for spell in wearer.stillness.feed(readings):
                if spell.has_moved:
                    self._start_afresh(wearer, "recovered")
                elif not (running.standby_until or running.away_since):
                    self._note_stillness(wearer, spell.seconds)

    def counters(self) -> Mapping[str, object]:
        return {"still_s": {name: round(each.still_s) for name, each in self._wearers.items()}}

    def save(self) -> None:
        for wearer in self._wearers.values():
            self._store(wearer)

    def on_salvage(self) -> None:
        for wearer in self._wearers.values():
            wearer.stored_s = 0.0
        self.save()

    def _start_afresh(self, wearer: _Wearer, cause: Cause) -> None:
        wearer.still_s = wearer.told_s = 0.0
        self._store(wearer)
        self._alerts.end(_key(wearer.sensor.name), cause)

    def _note_stillness(self, wearer: _Wearer, seconds: float) -> None:
        key = _key(wearer.sensor.name)
        wearer.still_s += seconds
        is_open = self._alerts.open.with_key(key) is not None
        period_s = wearer.sensor.no_movement_hours * 3600
        is_due = not is_open and wearer.still_s - wearer.told_s >= period_s
        if is_due:
            self._alerts.raise_alert(self._event(wearer), key)
        if is_open or is_due:
            wearer.told_s = wearer.still_s
        if is_due or wearer.still_s - wearer.stored_s >= STORE_EVERY_S:
            self._store(wearer)

    def _store(self, wearer: _Wearer) -> None:
        if wearer.still_s != wearer.stored_s:
            wearer.stored_s = wearer.still_s
            note = {"still_s": wearer.still_s, "told_s": wearer.told_s}
            self._notes.write(_key(wearer.sensor.name), note)

    def _event(self, wearer: _Wearer) -> Event:
        sensor, minutes = wearer.sensor, round(wearer.still_s / 60)
        hours = round(minutes / 60, 1)
        why = HOURS.filled(count=hours) if hours >= 2 else MINUTES.filled(count=minutes)
        return Event(
            "no_movement",
            "high",
            HEADLINE,
            sensor.name,
            sensor.place,
            [why],
            advice=sentences([why, ADVICE]),
            features={"still_s": round(wearer.still_s)},
            wearer=sensor.wearer,
        )


def _key(sensor: str) -> str:
    """Of its alert, and of its note."""
    return f"no_movement/{sensor}"
