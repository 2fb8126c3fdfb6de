"""An alarm for each failed sensor, by name, since its device goes on working for the others."""

from collections import defaultdict
from dataclasses import dataclass

from pibayes.alerts.naming import name_sensor
from pibayes.base.messages import Language, Message
from pibayes.watch.alarms import Alarms
from pibayes.watch.notice import NOTICE
from pibayes.watch.open_alert import About
from pibayes.watch.payloads import HeardHealth, HeardSensor

MAX_FAILED_S = 60.0
SETTLED_AFTER_S = 45.0
"""By then a service has judged a sensor that has just started, or come back."""

FAILED = Message("{device} may miss alerts from one sensor: {problems}")
WORKING = Message("{device}: sensor {name} is working again.")
IMPAIRED = Message("{device}: not all is well yet. {problems}")
RESTING = Message("{device}: sensor {name} is marked away or on standby, and may stay silent.")
REMOVED = Message("{device} no longer reports on the sensor {name}.")


@dataclass(slots=True)
class _Sensor:
    failed_s: float = 0.0
    well_s: float = 0.0
    was_told_with_device: bool = False


class SensorAlarms:
    def __init__(self, device: str, alarms: Alarms) -> None:
        self._device = device
        self._alarms = alarms
        self._prefix = f"sensor/{device}/"
        self._sensors = defaultdict(
            _Sensor, {name: _Sensor() for name in alarms.names_under(self._prefix)}
        )
        """Only those that have failed at some time."""

    def note_told(self, health: HeardHealth, language: Language) -> None:
        """The device's own alarm has just sounded. Those that it named need no second one."""
        told = health.problems.say(language)
        for name, heard in health.sensors.items():
            if heard.state == "failed" and heard.problems.say(language) in told:
                self._sensors[name].was_told_with_device = True

    def pass_time(self, elapsed_s: float, health: HeardHealth | None, *, has_twin: bool) -> None:
        if health is None:
            for sensor in self._sensors.values():
                sensor.failed_s = sensor.well_s = 0.0
            return
        for name, heard in health.sensors.items():
            if heard.is_resting:
                if name in self._sensors and not has_twin:
                    self._rests(name, heard)
            elif heard.state == "failed":
                self._has_failed(name, heard, elapsed_s)
            elif name in self._sensors and not has_twin:
                self._is_better(name, heard, elapsed_s)
        if not has_twin:  # One twin's report says nothing of the other's sensors.
            for name in self._sensors.keys() - health.sensors.keys():
                if self._alarms.is_sounding(subject := self._prefix + name):
                    self._alarms.end(
                        subject, float("inf"), REMOVED, NOTICE, device=self._device, name=name
                    )
                self._forget(name)

    def retire(self) -> None:
        for name in list(self._sensors):
            self._forget(name)

    def _has_failed(self, name: str, heard: HeardSensor, elapsed_s: float) -> None:
        sensor = self._sensors[name]
        sensor.failed_s, sensor.well_s = sensor.failed_s + elapsed_s, 0.0
        sensor.was_told_with_device &= self._alarms.is_sounding(f"device/{self._device}")
        if sensor.failed_s >= MAX_FAILED_S and not sensor.was_told_with_device:
            subject, about = self._prefix + name, About(self._device, {name: heard})
            self._alarms.sound(
                subject, FAILED, about=about, device=self._device, problems=heard.problems
            )

    def _rests(self, name: str, heard: HeardSensor) -> None:
        self._sensors[name] = _Sensor()
        values = {"device": self._device, "name": name_sensor(name, heard.wearer, heard.place)}
        self._alarms.end(self._prefix + name, float("inf"), RESTING, NOTICE, **values)

    def _is_better(self, name: str, heard: HeardSensor, elapsed_s: float) -> None:
        sensor, subject = self._sensors[name], self._prefix + name
        sensor.failed_s, sensor.well_s = 0.0, sensor.well_s + elapsed_s
        if heard.state == "ok":
            sensor.was_told_with_device = False
            title = name_sensor(name, heard.wearer, heard.place)
            self._alarms.end(subject, sensor.well_s, WORKING, device=self._device, name=title)
        elif sensor.well_s >= SETTLED_AFTER_S:
            values = {"device": self._device, "problems": heard.problems}
            self._alarms.end(subject, sensor.well_s, IMPAIRED, NOTICE, **values)
        elif not heard.is_untried:
            self._alarms.lull(subject)

    def _forget(self, name: str) -> None:
        del self._sensors[name]
        self._alarms.forget(self._prefix + name)
