"""All of the configured sensors, each with a source of its own."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from pibayes.alerts.alert import Change
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, read_request, text_field
from pibayes.base.readings import Readings
from pibayes.pipeline import Pipeline, Result
from pibayes.sensors.batched import make_sensor
from pibayes.sensors.equipment import Equipment
from pibayes.sensors.plan import SensorPlan
from pibayes.sensors.sensor import Sensor
from pibayes.service.broker import Handler
from pibayes.service.config import SensorConfig
from pibayes.service.control import Command
from pibayes.service.parts import Feature, Services
from pibayes.service.store.notes import Notes
from pibayes.sources import FIRST_TRY_TIMEOUT_S, Event, Needs, Source, make_source, stop_sources
from pibayes.wire.notices import WearableNotice

_WEARERS_NOTE = "wearers"

log = logging.getLogger(__name__)


class SensorEvents(NamedTuple):
    """Where the sensors' news goes. `Feature` describes each."""

    on_added: Callable[[SensorPlan], None]
    on_removed: Callable[[SensorConfig], None]
    forget: Callable[[str], None]
    on_away: Callable[[SensorConfig], None]


class _Running(NamedTuple):
    plan: SensorPlan
    sensor: Sensor
    source: Source


class Sensors(Feature):
    """A start and a reload take the same steps: `keep_only`, then `add` for each that is new."""

    def __init__(
        self,
        services: Services,
        events: SensorEvents,
        *,
        equipment: Equipment,
        on_readings: Callable[[SensorConfig, Readings], None],
        on_notice: Callable[[SensorConfig, WearableNotice], None],
        on_results: Callable[[SensorConfig, Pipeline, list[Result]], None],
    ) -> None:
        self._config, self._loop, self._health = services.config, services.loop, services.health
        self._events, self._equipment = events, equipment
        self._notes = Notes(services.database)
        self._standby_topic = services.broker.topic("standby")
        self._make_sensor = partial(
            make_sensor,
            loop=self._loop,
            health=self._health,
            equipment=equipment,
            notes=self._notes,
            device=self._config,
            on_readings=on_readings,
            on_notice=on_notice,
            on_results=on_results,
        )
        self._running: dict[str, _Running] = {}
        self._wearers: dict[str, str | None] = self._notes.read(_WEARERS_NOTE)
        """By sensor, in the file's order. Stored, since the file may change between runs."""

    @property
    def all(self) -> list[Sensor]:
        return [running.sensor for running in self._in_order()]

    def plans(self) -> list[SensorPlan]:
        return [running.plan for running in self._in_order()]

    def named(self, name: str) -> Sensor:
        return self._running[name].sensor

    def make_source(self, plan: SensorPlan) -> Source:
        """On any thread. It opens nothing, but may refuse."""
        is_dated = plan.pipelines[0].kind.has_dated_events
        is_stream = any(pipeline.kind.columns for pipeline in plan.pipelines)
        needs = Needs(backlog=True, is_dated=is_dated, is_stream=is_stream)
        return make_source(self._config, plan.config, self._loop, needs)

    def keep_only(self, wanted: Sequence[SensorConfig]) -> None:
        """Forget every sensor that is not among these, or had another wearer. None is running."""
        wearers = {sensor.name: sensor.wearer for sensor in wanted}
        for name, wearer in self._wearers.items():
            if name not in wearers or wearers[name] != wearer:
                self._loop.attempt(partial(self._forget, name))
        # An older version, or a damaged database, leaves no note.
        self._loop.attempt(partial(self._equipment.keep_only, wearers))
        is_news, self._wearers = wearers != self._wearers, wearers
        if is_news:
            self._loop.attempt(self.on_salvage)

    def add(self, plan: SensorPlan, source: Source, wait_s: float = FIRST_TRY_TIMEOUT_S) -> None:
        """`wait_s` is for the source's first try."""
        name = plan.config.name
        self._health.forget_sensor(name)  # Only now, so that a changed one is never "ok" unseen.
        sensor = self._make_sensor(plan.config, plan.parser, plan.pipelines)
        running = self._running[name] = _Running(plan, sensor, source)

        def hear(event: Event) -> None:
            # A source that was slow to stop must not speak for its successor.
            if self._running.get(name) is running:
                sensor.hear(event)

        self._loop.attempt(sensor.start)
        self._events.on_added(plan)
        source.start(hear, wait_s)

    def stop_source(self, name: str) -> Source:
        source = self._running[name].source
        source.stop()
        return source

    def remove(self, name: str) -> None:
        """Once its source has stopped."""
        sensor = self.named(name)
        self._loop.attempt(sensor.stop)
        del self._running[name]
        self._events.on_removed(sensor.config)

    def commands(self) -> Mapping[str, Command]:
        return {"standby": self._set_standby}

    def topics(self) -> Mapping[str, Handler]:
        return {self._standby_topic: lambda data: self._set_standby(read_request(data))}

    def counters(self) -> Mapping[str, object]:
        return {"sensors": {sensor.config.name: sensor.counters() for sensor in self.all}}

    def on_change(self, change: Change) -> None:
        running, alert_t = self._running.get(change.alert.sensor or ""), change.alert.t
        if running and change.closing and alert_t is not None:
            running.sensor.note_closed(alert_t)

    def on_salvage(self) -> None:
        self._notes.write(_WEARERS_NOTE, self._wearers)

    def stop(self) -> None:
        stop_sources([running.source for running in self._running.values()], self._loop)
        for sensor in self.all:
            self._loop.attempt(sensor.stop)

    def _in_order(self) -> list[_Running]:
        return [self._running[name] for name in self._wearers if name in self._running]

    def _forget(self, name: str) -> None:
        self._equipment.forget(name)
        self._notes.erase_all_about(name)
        self._events.forget(name)

    def _set_standby(self, request: Request) -> dict[str, Any]:
        """Zero minutes ends standby and away alike. With no sensor named, it is for all."""
        # A misspelt "sensor" must not rest them all.
        if request.keys() - {"command", "sensor", "minutes", "away", "by"}:
            raise PibayesError("a standby request has only the keys sensor, minutes, away and by")
        name, by = text_field(request, "sensor", ""), text_field(request, "by", "")
        chosen = [sensor for sensor in self.all if name in ("", sensor.config.name)]
        if not chosen:
            names = ", ".join(sensor.config.name for sensor in self.all)
            raise PibayesError(
                "there is no sensor {name!r}. Use one of: {names}.", name=name, names=names
            )
        minutes, away = request.get("minutes"), request.get("away")
        if not isinstance(away, bool | None):
            raise PibayesError("{key} must be true or false", key="away")
        if away:
            self._begin_away(chosen, minutes)
        elif away is False and minutes is None:
            for sensor in chosen:
                sensor.end_away()
        else:
            self._hold_standby(chosen, minutes)
        log.info("standby %s", json.dumps([name, {"minutes": minutes, "away": away, "by": by}]))
        self._health.announce()  # Whoever asked is waiting to see it, even if nothing changed.
        return {
            "standby_until": {sensor.config.name: sensor.standby_until for sensor in chosen},
            "away_since": {sensor.config.name: sensor.away_since for sensor in chosen},
        }

    def _begin_away(self, chosen: Sequence[Sensor], minutes: object) -> None:
        """One at a time, since it has no end."""
        if minutes is not None:
            raise PibayesError("away has no end, so leave out minutes")
        if not (worn := [sensor for sensor in chosen if sensor.is_worn]):
            raise PibayesError("only a sensor that someone wears can be away. Use standby.")
        if len(worn) > 1:
            names = ", ".join(sensor.config.name for sensor in worn)
            raise PibayesError("name the sensor whose wearer is away: {names}", names=names)
        worn[0].begin_away()
        self._events.on_away(worn[0].config)

    def _hold_standby(self, chosen: Sequence[Sensor], minutes: object) -> None:
        if isinstance(minutes, bool) or not isinstance(minutes, int | float):
            raise PibayesError("minutes must be a number")
        for sensor in chosen:
            if minutes:
                sensor.hold_standby(minutes * 60)
            else:
                sensor.end_standby()
                sensor.end_away()
