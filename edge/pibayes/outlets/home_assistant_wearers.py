"""Each wearer as a device of their own in Home Assistant: fall, trouble, battery and away.

A wearer's four entities read one small topic, so that Home Assistant's work grows only with the
number of wearers. It has the form of a discovery entry for a component that does not exist,
because every `device` role may write those.
"""

import hashlib
import json
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from pibayes.alerts.alert import Alert, Change
from pibayes.base.messages import Message
from pibayes.service.parts import Outlet, Services
from pibayes.service.store.notes import Notes

REPEAT_EVERY_S = 60.0
EXPIRES_S = 180
SILENT_AFTER_S = 10
MAX_IN_FLIGHT = 8
"""Alerts share the connection, and must not wait behind a thousand entries."""
ALERT_FIELDS = ("id", "label", "time", "place", "message")
_NOTE = "home-assistant"

SensorHealth: TypeAlias = Mapping[str, Any]


class Entity(NamedTuple):
    component: str
    name: Message
    settings: Mapping[str, str]


ENTITIES = {
    "fall": Entity("binary_sensor", Message("Fall or call for help"), {"device_class": "safety"}),
    "trouble": Entity("binary_sensor", Message("Sensor trouble"), {"device_class": "problem"}),
    "battery": Entity(
        "sensor", Message("Battery"), {"device_class": "battery", "unit_of_measurement": "%"}
    ),
    "away": Entity("binary_sensor", Message("Away"), {"icon": "mdi:home-export-outline"}),
}


def wearer_key(sensor: str | None, wearer: str | None) -> str:
    """It follows a person from one sensor to the next, and never passes to another person."""
    identity = json.dumps([wearer, None if wearer else sensor])
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


def wearer_topics(node: str, key: str) -> dict[str, str]:
    """Each entity's discovery entry, and last the `state` that they read."""
    return {
        **{
            name: f"homeassistant/{entity.component}/{node}/{key}_{name}/config"
            for name, entity in ENTITIES.items()
        },
        "state": f"homeassistant/pibayes/{node}/{key}/config",
    }


def wearer_state(
    sensors: Sequence[SensorHealth], alerts: Sequence[Alert], has_device_failed: bool
) -> dict[str, Any]:
    """None stands for not known. `alerts` are the wearer's open ones, most severe first."""
    in_use = [each for each in sensors if not (each["away"] or each["standby_until"])]
    judged = [each for each in in_use if each["readings"] or each["state"] == "failed"]
    urgent = next((alert for alert in alerts if alert.severity == "urgent"), None)
    # After a cancelled fall nobody knows; and were it still on, the next fall would be no news.
    is_safe = (
        any(map(_is_watching, in_use))
        and not has_device_failed
        and all(alert.label != "cancelled_fall" for alert in alerts)
    )
    levels = [each["battery_percent"] for each in in_use or sensors]
    return {
        "fall": "ON" if urgent else "OFF" if is_safe else None,
        "trouble": _switch(any(each["state"] != "ok" for each in judged)) if judged else None,
        "battery": min((level for level in levels if level is not None), default=None),
        "away": _switch(not in_use and any(each["away"] for each in sensors)),
        "attributes": {
            "fall": {
                **{name: getattr(urgent, name, None) for name in ALERT_FIELDS},
                "fall_state": urgent and urgent.state,
            },
            "trouble": {"problems": [text for each in judged for text in each["problems"]]},
        },
    }


def _is_watching(sensor: SensorHealth) -> bool:
    is_heard = sensor["connected"] and sensor["readings"] and sensor["silent_s"] < SILENT_AFTER_S
    return bool(is_heard) and sensor["state"] != "failed"


def _switch(is_on: bool) -> str:
    return "ON" if is_on else "OFF"


class WearerEntities(Outlet):
    """A device cannot read its entries back, so it stores whose they are until each is removed."""

    def __init__(self, services: Services, node: str, worn: Callable[[], Collection[str]]) -> None:
        """`worn` names the sensors that watch for falls."""
        self._config, self._loop, _, database, self._alerts, self._broker = services
        self._node, self._worn = node, worn
        self._notes = Notes(database)
        self._announced: set[str] = set(self._notes.read(_NOTE).get("wearers", ()))
        self._sensors: dict[str, list[SensorHealth]] = {}
        self._has_device_failed = False
        self._wanted: dict[str, str] = {}
        """Payloads by topic. An empty one removes."""
        self._retained: dict[str, str] = {}
        self._waiting: OrderedDict[str, None] = OrderedDict()
        self._in_flight: set[str] = set()

    def start(self) -> None:
        self._loop.call_every(REPEAT_EVERY_S, self._repeat)

    def on_connect(self) -> None:
        self._retained.clear()
        self._in_flight.clear()
        self._repeat()

    def on_salvage(self) -> None:
        self._notes.write(_NOTE, {"wearers": sorted(self._announced)})

    def tell(self, change: Change) -> None:
        key = wearer_key(change.alert.sensor, change.alert.wearer)
        if change.what != "repeated" and key in self._sensors:
            self._show([key])

    def tell_health(self, report: Mapping[str, Any]) -> None:
        known, self._sensors = self._sensors, {}
        self._has_device_failed = report["state"] == "failed"
        titles = {}
        for name in self._worn():
            sensor = report["sensors"][name]
            key = wearer_key(name, sensor["wearer"])
            self._sensors.setdefault(key, []).append(sensor)
            titles[key] = sensor["wearer"] or f"{self._config.device} {name}"
        gone = {key for key in self._announced - titles.keys() if not self._is_removed(key)}
        if (announced := gone.union(titles)) != self._announced:
            for key in self._announced - announced:
                for topic in wearer_topics(self._node, key).values():
                    del self._wanted[topic], self._retained[topic]
            self._announced = announced
            self._loop.attempt(self.on_salvage)
        for key in gone:
            for topic in wearer_topics(self._node, key).values():
                self._want(topic, "")
        for key in titles.keys() - known.keys():
            self._describe(key, titles[key])
        self._show(titles)

    def _is_removed(self, key: str) -> bool:
        return all(
            self._retained.get(topic) == "" == self._wanted[topic]
            and not (topic in self._in_flight or topic in self._waiting)
            for topic in wearer_topics(self._node, key).values()
        )

    def _describe(self, key: str, title: str) -> None:
        """No template holds anything that a user wrote."""
        topics = wearer_topics(self._node, key)
        for name, entity in ENTITIES.items():
            is_known = f"{{{{ 'offline' if value_json.{name} is none else 'online' }}}}"
            attributes = f"{{{{ value_json.attributes.get('{name}', {{}}) | tojson }}}}"
            entry = {
                "name": entity.name.say(self._config.language),
                "unique_id": f"{self._node}.{key}.{name}",
                "device": {
                    "identifiers": [f"{self._node}.{key}"],
                    "name": title,
                    "model": "pibayes",
                    "via_device": self._node,
                },
                "state_topic": topics["state"],
                "value_template": f"{{{{ value_json.{name} }}}}",
                "json_attributes_topic": topics["state"],
                "json_attributes_template": attributes,
                "availability": [
                    {"topic": self._broker.topic("status")},
                    {"topic": topics["state"], "value_template": is_known},
                ],
                "availability_mode": "all",
                "expire_after": EXPIRES_S,
                "qos": 1,
                **entity.settings,
            }
            self._want(topics[name], json.dumps(entry, ensure_ascii=False))

    def _show(self, keys: Iterable[str]) -> None:
        alerts: dict[tuple[str | None, str | None], list[Alert]] = {}
        for alert in self._alerts.open:
            who = (None, alert.wearer) if alert.wearer else (alert.sensor, None)
            alerts.setdefault(who, []).append(alert)
        by_key = {wearer_key(*who): found for who, found in alerts.items()}
        for key in keys:
            state = wearer_state(self._sensors[key], by_key.get(key, ()), self._has_device_failed)
            topic = wearer_topics(self._node, key)["state"]
            if self._want(topic, json.dumps(state, ensure_ascii=False)):
                self._waiting.move_to_end(topic, last=False)
        self._send()

    def _want(self, topic: str, payload: str) -> bool:
        if is_news := self._wanted.get(topic) != payload:
            self._wanted[topic] = payload
            self._waiting[topic] = None
        return is_news

    def _repeat(self) -> None:
        """Every state, lest it expire, and then whatever the broker has not taken."""
        states = [wearer_topics(self._node, key)["state"] for key in self._sensors]
        untaken = [t for t, payload in self._wanted.items() if self._retained.get(t) != payload]
        self._waiting = OrderedDict.fromkeys([*states, *self._waiting, *untaken])
        self._send()

    def _send(self) -> None:
        while self._broker.is_connected and len(self._in_flight) < MAX_IN_FLIGHT:
            topic = next((each for each in self._waiting if each not in self._in_flight), None)
            if topic is None:
                return
            del self._waiting[topic]
            self._in_flight.add(topic)
            payload = self._wanted[topic]
            self._broker.publish(
                topic,
                payload,
                # Retaining a mere repeat would have the broker write its disk.
                retain=self._retained.get(topic) != payload or not payload,
                on_answer=partial(self._answered, topic, payload),
            )

    def _answered(self, topic: str, payload: str, was_accepted: bool) -> None:
        self._in_flight.discard(topic)
        if was_accepted and topic in self._wanted:
            self._retained[topic] = payload
        self._send()
