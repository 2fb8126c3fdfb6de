"""All of the configured sensors, each with a source of its own."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, read_request, text_field
from pibayes.base.readings import Readings
from pibayes.pipeline import Pipeline, Result
from pibayes.sensors.equipment import Equipment
from pibayes.sensors.plan import SensorPlan
from pibayes.sensors.sensor import Sensor
from pibayes.service.broker import Handler
from pibayes.service.config import SensorConfig
from pibayes.service.control import Command
from pibayes.service.parts import Feature, Services
from pibayes.service.store.notes import Notes
from pibayes.sources import Needs, make_source, stop_sources
from pibayes.wire.notices import WearableNotice


class Sensors(Feature):
    def __init__(
        self,
        services: Services,
        plans: Sequence[SensorPlan],
        *,
        equipment: Equipment,
        on_readings: Callable[[SensorConfig, Readings], None],
        on_notice: Callable[[SensorConfig, WearableNotice], None],
        on_results: Callable[[SensorConfig, Pipeline, list[Result]], None],
    ) -> None:
        config, loop, health, database, _, broker = services
        notes = Notes(database)
        self._standby_topic = broker.topic("standby")
        self._loop = loop
        self.all = [
            Sensor(
                plan.config,
                plan.parser,
                plan.pipelines,
                loop=loop,
                health=health,
                equipment=equipment,
                notes=notes,
                device=config,
                on_readings=on_readings,
                on_notice=on_notice,
                on_results=on_results,
            )
            for plan in plans
        ]
        self._sources = []
        for sensor in self.all:
            is_dated = sensor.pipelines[0].kind.has_dated_events
            needs = Needs(backlog=True, is_dated=is_dated, is_stream=sensor.streams)
            self._sources.append(make_source(config, sensor.config, loop, needs))

    def commands(self) -> Mapping[str, Command]:
        return {"standby": self._set_standby}

    def topics(self) -> Mapping[str, Handler]:
        return {self._standby_topic: lambda data: self._set_standby(read_request(data))}

    def counters(self) -> Mapping[str, object]:
        return {"sensors": {sensor.config.name: sensor.counters() for sensor in self.all}}

    def start(self) -> None:
        for sensor, source in zip(self.all, self._sources, strict=True):
            sensor.start()
            source.start(sensor.hear)

    def stop(self) -> None:
        stop_sources(self._sources, self._loop)
        for sensor in self.all:
            sensor.rescue()
            sensor.flush()

    def _set_standby(self, request: Request) -> dict[str, Any]:
        """Zero minutes ends it. With no sensor named, it is for all."""
        # A misspelt "sensor" must not rest them all.
        if request.keys() - {"command", "sensor", "minutes"}:
            raise PibayesError("a standby request has only the keys sensor and minutes")
        name, minutes = text_field(request, "sensor", ""), request.get("minutes")
        chosen = [sensor for sensor in self.all if name in ("", sensor.config.name)]
        if not chosen:
            names = ", ".join(sensor.config.name for sensor in self.all)
            raise PibayesError(
                "there is no sensor {name!r}. Use one of: {names}.", name=name, names=names
            )
        if isinstance(minutes, bool) or not isinstance(minutes, int | float):
            raise PibayesError("minutes must be a number")
        for sensor in chosen:
            if minutes:
                sensor.hold_standby(minutes * 60)
            else:
                sensor.end_standby()
        return {"standby_until": {sensor.config.name: sensor.standby_until for sensor in chosen}}
