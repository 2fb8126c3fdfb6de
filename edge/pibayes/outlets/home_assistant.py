"""Home Assistant's MQTT discovery, so that the device appears there with no YAML.

A device writes `homeassistant/<component>/<node_id(device)>/<object>/config` and
`pibayes/<device>/shown`, all retained, and reads `homeassistant/status`. Home Assistant reads
`shown`, `health` and `status`, and writes `ack`. Each wearer has entities too.
"""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from pibayes.alerts.alert import Alert, Change
from pibayes.base.messages import Message
from pibayes.outlets.home_assistant_wearers import WearerEntities
from pibayes.service.broker import ONLINE_EXPIRES_S, Handler
from pibayes.service.parts import Outlet, Services

BIRTH_TOPIC = "homeassistant/status"
TIME_TO_READ_S = 3.0
HEALTH_EXPIRES_S = 180
MAX_STATE_CHARACTERS = 255
NO_ALERT_ID = "none"
SHOWN_FIELDS = ("id", "label", "severity", "wearer", "place", "time", "message", "reasons", "state")

NAMES = {
    "alarm": Message("Alarm"),
    "alert": Message("Alert"),
    "open": Message("Open alerts"),
    "health": Message("Health"),
    "online": Message("Online"),
    "acknowledge": Message("Acknowledge"),
}
COMPONENTS = {
    "alarm": "binary_sensor",
    "alert": "sensor",
    "open": "sensor",
    "health": "sensor",
    "online": "binary_sensor",
    "acknowledge": "button",
}
NOTHING_OPEN = Message("No open alert")


def node_id(device: str) -> str:
    """The underscore keeps the ids of changed names apart from those of unchanged ones."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "", device)
    if safe == device:
        return f"pibayes-{device}"
    return f"pibayes_{safe}_{hashlib.sha256(device.encode()).hexdigest()[:16]}"


def discovery_topic(device: str, name: str) -> str:
    return f"homeassistant/{COMPONENTS[name]}/{node_id(device)}/{name}/config"


class HomeAssistantOutlet(Outlet):
    """Shows one alert, and writes its id into the button's own discovery entry.

    So a press is an ordinary `ack`, and a late one can close nothing else. The button is
    given an id only once that alert has been on show long enough to be seen.
    """

    def __init__(self, services: Services, worn: Callable[[], Collection[str]]) -> None:
        self._wearers = WearerEntities(services, node_id(services.config.device), worn)
        self._config, self._loop, _, _, self._alerts, self._broker = services
        self._shown_id = NO_ALERT_ID
        self._button_id: str | None = None
        self._turn = 0
        """Counts changes of the alert shown, so that a timer knows when it is out of date."""
        self._is_stale = False
        self._is_in_flight = False
        self._heard_birth = False

    def topics(self) -> Mapping[str, Handler]:
        return {BIRTH_TOPIC: self._on_birth}

    def start(self) -> None:
        self._wearers.start()

    def on_salvage(self) -> None:
        self._wearers.on_salvage()

    def tell(self, change: Change) -> None:
        if change.what != "repeated":
            self._show()
        self._wearers.tell(change)

    def tell_health(self, report: Mapping[str, Any]) -> None:
        self._wearers.tell_health(report)

    def _on_birth(self, payload: bytes) -> None:
        if payload == b"online" and not self._heard_birth:
            self._heard_birth = True
            self._loop.call_later(1.0, self.on_connect)

    def on_connect(self) -> None:
        """No template holds anything that a user wrote."""
        shown, health = self._broker.topic("shown"), self._broker.topic("health")
        self._describe(
            "alarm",
            state_topic=shown,
            value_template="{{ value_json.alarm }}",
            device_class="safety",
        )
        self._describe(
            "alert",
            state_topic=shown,
            value_template="{{ value_json.text }}",
            json_attributes_topic=shown,
        )
        self._describe("open", state_topic=shown, value_template="{{ value_json.count }}")
        self._describe(
            "health",
            state_topic=health,
            value_template="{{ value_json.state }}",
            json_attributes_topic=health,
            json_attributes_template="{{ {'problems': value_json.problems} | tojson }}",
            expire_after=HEALTH_EXPIRES_S,
        )
        self._describe(
            "online",
            state_topic=self._broker.topic("status"),
            payload_on="online",
            payload_off="offline",
            device_class="connectivity",
            expire_after=ONLINE_EXPIRES_S,
        )
        self._heard_birth = self._is_in_flight = False
        self._shown_id, self._button_id = "", None
        self._show()
        self._wearers.on_connect()

    def _show(self) -> None:
        """Only the latest state matters, so a burst of alerts sends few."""
        self._is_stale = True
        if self._is_in_flight or not self._broker.is_connected:
            return
        self._is_stale, self._is_in_flight = False, True
        alert = next(iter(self._alerts.open), None)
        alert_id = alert.id if alert else NO_ALERT_ID
        if alert_id != self._shown_id:
            self._shown_id = alert_id
            self._turn += 1
            self._point_button(NO_ALERT_ID, self._turn)
        self._broker.publish(
            self._broker.topic("shown"),
            json.dumps(self._state(alert), ensure_ascii=False),
            retain=True,
            on_answer=partial(self._answered, alert_id, self._turn),
        )

    def _answered(self, alert_id: str, turn: int, was_accepted: bool) -> None:
        self._is_in_flight = False
        if was_accepted:
            self._loop.call_later(TIME_TO_READ_S, partial(self._point_button, alert_id, turn))
        if self._is_stale:
            self._show()

    def _point_button(self, alert_id: str, turn: int) -> None:
        if turn == self._turn and alert_id != self._button_id:
            self._button_id = alert_id
            self._describe(
                "acknowledge",
                command_topic=self._broker.topic("ack"),
                payload_press=json.dumps({"id": alert_id, "by": "Home Assistant"}),
            )

    def _state(self, alert: Alert | None) -> dict[str, Any]:
        text = alert.message if alert else NOTHING_OPEN.say(self._config.language)
        return {
            "alarm": "ON" if alert and alert.severity != "routine" else "OFF",
            "text": text[:MAX_STATE_CHARACTERS],
            "count": len(self._alerts.open),
            **{name: getattr(alert, name, None) for name in SHOWN_FIELDS},
            "fall_state": alert and alert.state,  # Home Assistant drops an attribute named `state`.
        }

    def _describe(self, name: str, **settings: object) -> None:
        device = self._config.device
        entry = {
            "name": NAMES[name].say(self._config.language),
            "unique_id": f"{node_id(device)}.{name}",
            "device": {"identifiers": [node_id(device)], "name": device, "model": "pibayes"},
            "qos": 1,
            **settings,
        }
        if name != "online":  # That one has to say "off", not "unavailable".
            entry["availability_topic"] = self._broker.topic("status")
        self._broker.publish(
            discovery_topic(device, name),
            json.dumps(entry, ensure_ascii=False),
            retain=True,
        )
