"""All of the configured sensors, each with a reader of its own."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, read_request, text_field
from pibayes.base.readings import Readings
from pibayes.pipeline import Pipeline, Result
from pibayes.sensors.equipment import Equipment
from pibayes.sensors.keepers import Keeper
from pibayes.sensors.plan import SensorPlan
from pibayes.sensors.sensor import Sensor
from pibayes.service.broker import Handler
from pibayes.service.config import SensorConfig
from pibayes.service.control import Command
from pibayes.service.parts import Feature, Services
from pibayes.service.store.notes import Notes
from pibayes.sources.serial_port import SerialPort
from pibayes.sources.topic import TopicSource

PORTS_STOP_TIMEOUT_S = 3.0


class Sensors(Feature):
    def __init__(
        self,
        services: Services,
        plans: Sequence[SensorPlan],
        *,
        equipment: Equipment,
        keepers: Mapping[str, Keeper],
        on_readings: Callable[[SensorConfig, Readings], None],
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
                on_results=on_results,
                keeper=keepers.get(plan.config.name),
            )
            for plan in plans
        ]
        self._ports = [
            TopicSource(
                config, s.config.name, topic, loop, s, dated=s.pipelines[0].kind.has_dated_events
            )
            if (topic := s.config.topic)
            else SerialPort(s.config.port, s.config.baud, loop, s, s.patience_s)
            for s in self.all
        ]

    def commands(self) -> Mapping[str, Command]:
        return {"standby": self._set_standby}

    def topics(self) -> Mapping[str, Handler]:
        return {self._standby_topic: lambda data: self._set_standby(read_request(data))}

    def counters(self) -> Mapping[str, object]:
        return {"sensors": {sensor.config.name: sensor.counters() for sensor in self.all}}

    def start(self) -> None:
        for sensor, port in zip(self.all, self._ports, strict=True):
            sensor.start()
            port.start()

    def stop(self) -> None:
        for port in self._ports:
            port.stop()
        self._loop.run_until(
            lambda: all(port.is_stopped() for port in self._ports), PORTS_STOP_TIMEOUT_S
        )
        self._loop.run_ready()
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
