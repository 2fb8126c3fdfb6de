"""Alerts about the equipment itself: one for each sensor and cause, until it is mended."""

import json
import math
from collections.abc import Collection, Iterable
from datetime import datetime

from pibayes.alerts.alert import Cause, Change, Event
from pibayes.alerts.naming import name_sensor
from pibayes.base.messages import Message, sentences
from pibayes.service.alerts import Alerts
from pibayes.service.config import SensorConfig
from pibayes.service.health import Health, SensorPart, State
from pibayes.service.loop import Loop
from pibayes.service.parts import Feature

REOPEN_AFTER_S = 24 * 3600.0
HOLD_S = 30.0
"""How long a fault must stay away before its alert closes."""
# Each time that a closed fault soon comes back, it must stay away for longer.
RELAPSE_WITHIN_S = 3600.0
RELAPSE_FACTOR = 4
MAX_HOLD_S = 1800.0
_CHECK_INTERVAL_S = 60.0
_KEY_PREFIX = "equipment/"

MENDED = Message("Sensor {name} has recovered ({cause}).")
RECOVERING = Message(
    "Sensor {name} seems to work again ({cause}). Its alert closes once that has lasted."
)
UNPROVEN = Message(
    "Sensor {name} had a fault before the restart ({cause}), and is not yet known to work."
)
HEADLINE = Message("Equipment problem")


class Equipment(Feature):
    """Each method may be called again and again; only a change costs anything."""

    def __init__(self, loop: Loop, alerts: Alerts, health: Health) -> None:
        self._loop = loop
        self._store = store = alerts.store
        self._alerts = alerts
        self._health = health
        self._faults: dict[str, Event] = {}
        self._ids: dict[str, str] = {}
        """The latest alert of each fault that is not known to be mended, by key."""
        self._quiet_until_s: dict[str, float] = {}
        self._well_since_s: dict[str, float] = {}
        self._holds_s: dict[str, float] = {}
        self._mended_s: dict[str, float] = {}
        for stored in store.with_key_prefix(_KEY_PREFIX):
            self._recall(str(stored.key), stored.id, stored.closing)

    def broken(
        self,
        sensor: SensorConfig,
        cause: str,
        message: Message,
        state: State = "failed",
        /,
        hint: Message | None = None,
        **values: object,
    ) -> None:
        """Tell health and raise an alert. `message` says what is wrong and what to do.

        Its `{name}` is filled in here, and `hint` follows it.
        """
        key = _key(sensor, cause)
        self._well_since_s.pop(key, None)
        if key not in self._ids:
            well_s = self._loop.clock.monotonic_s() - self._mended_s.get(key, -math.inf)
            longer_s = min(self._holds_s.get(key, HOLD_S) * RELAPSE_FACTOR, MAX_HOLD_S)
            self._holds_s[key] = longer_s if well_s < RELAPSE_WITHIN_S else HOLD_S
        # An alert's opening words name the wearer already.
        in_health, in_alert = (
            sentences([message.filled(**values | {"name": name}), hint or ""])
            for name in (title(sensor), sensor.name)
        )
        self._health.set(_part(sensor, cause), in_health, state)
        self._faults[key] = Event(
            "equipment", "high", HEADLINE, sensor.name, sensor.place, [in_alert], advice=in_alert,
            features={"cause": cause}, wearer=sensor.wearer,
        )  # fmt: skip
        self._raise_if_due(key)

    def is_unmended(self, sensor: SensorConfig, cause: str) -> bool:
        return _key(sensor, cause) in self._ids

    def recall(self, sensor: SensorConfig, causes: Iterable[str]) -> None:
        """A restart mends nothing, so health keeps those of these faults that the last run left."""
        for cause in causes:
            if self.is_unmended(sensor, cause):
                self._health.set(_part(sensor, cause), UNPROVEN, name=title(sensor), cause=cause)

    def seems_mended(self, sensor: SensorConfig, cause: str) -> None:
        """Call this on each new sign that a cause is absent. It is mended once that has held."""
        key, now_s = _key(sensor, cause), self._loop.clock.monotonic_s()
        if key not in self._ids:
            return
        self._faults.pop(key, None)
        if now_s - self._well_since_s.setdefault(key, now_s) >= self._holds_s.get(key, HOLD_S):
            self.mended(sensor, cause)
        else:
            self._health.set(_part(sensor, cause), RECOVERING, name=title(sensor), cause=cause)

    def doubt(self, sensor: SensorConfig) -> None:
        """The sensor is away, so whatever seemed mended must hold afresh."""
        prefix = _key(sensor, "")
        self._well_since_s = {
            key: since_s
            for key, since_s in self._well_since_s.items()
            if not key.startswith(prefix)
        }

    def mended(self, sensor: SensorConfig, cause: str) -> None:
        """Call this once a cause is proved absent: its alert may be the last run's."""
        key = _key(sensor, cause)
        if key not in self._ids:
            return
        self._mended_s[key] = self._loop.clock.monotonic_s()
        self._close(key, "recovered")
        self._health.clear(_part(sensor, cause), MENDED, name=title(sensor), cause=cause)

    def rest(self, sensor: SensorConfig) -> None:
        """On standby: reopen none of this sensor's alerts until `broken` is called again."""
        self._faults = {k: e for k, e in self._faults.items() if e.sensor != sensor.name}

    def withdraw(self, sensor: SensorConfig, cause: str) -> None:
        """Nothing watches for this cause any longer."""
        if self.is_unmended(sensor, cause):
            self._close(_key(sensor, cause), "withdrawn")

    def forget(self, name: str) -> None:
        """The sensor has been removed. Nothing was mended, so its alerts are withdrawn."""
        for key in [key for key in self._ids | self._mended_s if _sensor_of(key) == name]:
            self._close(key, "withdrawn")
            self._holds_s.pop(key, None)
            self._mended_s.pop(key, None)
        self._health.forget_sensor(name)

    def keep_only(self, names: Collection[str]) -> None:
        """Forget any other sensor that still has a fault, such as one of the last run's."""
        for name in {_sensor_of(key) for key in self._ids}.difference(names):
            self.forget(name)

    def start(self) -> None:
        self._loop.call_every(_CHECK_INTERVAL_S, self._reopen_those_due)

    def on_change(self, change: Change) -> None:
        if change.closing and change.key and self._ids.get(change.key) == change.alert.id:
            self._quiet_until_s[change.key] = self._loop.clock.monotonic_s() + REOPEN_AFTER_S

    def _close(self, key: str, cause: Cause) -> None:
        for by_key in (self._ids, self._faults, self._quiet_until_s, self._well_since_s):
            by_key.pop(key, None)
        self._alerts.end(key, cause)
        self._store.forget_key(key)

    def _reopen_those_due(self) -> None:
        for key in list(self._faults):
            self._raise_if_due(key)

    def _raise_if_due(self, key: str) -> None:
        now_s = self._loop.clock.monotonic_s()
        if self._quiet_until_s.get(key, now_s) <= now_s:
            self._ids[key] = self._alerts.raise_alert(self._faults[key], key).id

    def _recall(self, key: str, alert_id: str, closing: str | None) -> None:
        self._ids[key] = alert_id
        self._quiet_until_s.pop(key, None)
        closed = json.loads(closing) if closing else {}
        if closed.get("cause") == "acknowledged":
            # Only the wall clock spans a restart; if it is wrong, the wait is still a day at most.
            clock = self._loop.clock
            waited_s = (clock.now() - datetime.fromisoformat(closed["time"])).total_seconds()
            self._quiet_until_s[key] = clock.monotonic_s() + REOPEN_AFTER_S - max(0.0, waited_s)


def title(sensor: SensorConfig) -> Message | str:
    return name_sensor(sensor.name, sensor.wearer, sensor.place)


def _key(sensor: SensorConfig, cause: str) -> str:
    return f"{_KEY_PREFIX}{sensor.name}/{cause}"


def _sensor_of(key: str) -> str:
    return key.split("/")[1]


def _part(sensor: SensorConfig, cause: str) -> SensorPart:
    return SensorPart(sensor.name, cause)
