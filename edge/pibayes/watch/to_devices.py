"""What the watcher asks of devices: `ack`, `standby` and `feedback`.

This knows only of refusals. That a thing was done is for the device's own messages to show.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from pibayes.base.messages import Message
from pibayes.service.loop import Loop
from pibayes.service.mqtt_client import topic

REQUEST_TOPIC_NAMES = ("ack", "standby", "feedback")
ECHO_WITHIN_S = 2.0

REFUSED = Message(
    "The MQTT broker refused it: the watcher's account may not write to {topic}. "
    'On the broker\'s machine, run "manage.py upgrade" and reload Mosquitto.'
)
NO_BROKER = Message("It was not sent, because the watcher cannot reach the MQTT broker.")

Publish: TypeAlias = Callable[[str, bytes], int]
"""Takes a topic and a payload, and gives the number by which the broker will answer."""


@dataclass(slots=True, eq=False)
class _Sent:
    topic: str
    payload: bytes
    on_refused: Callable[[Message], None]


class ToDevices:
    def __init__(self, loop: Loop, protocol: str) -> None:
        self._loop = loop
        # MQTT 3.1.1 has no word for a refusal. But the watcher subscribes to these topics, so a
        # message that the broker has answered and does not pass back was thrown away.
        self._needs_echo = protocol != "5"
        self._publish: Publish | None = None
        self._unsettled: dict[int, _Sent] = {}

    def send(
        self,
        device: str,
        topic_name: str,
        fields: Mapping[str, object],
        on_refused: Callable[[Message], None],
    ) -> None:
        """`on_refused` is called at most once; with no broker, before this returns."""
        if self._publish is None:
            on_refused(NO_BROKER)
            return
        sent = _Sent(topic(device, topic_name), json.dumps(fields).encode(), on_refused)
        self._unsettled[self._publish(sent.topic, sent.payload)] = sent

    def connected(self, publish: Publish) -> None:
        self._publish = publish

    def disconnected(self) -> None:
        """An echo that is lost with the connection proves no refusal."""
        self._publish = None
        self._unsettled.clear()

    def answered(self, number: int, is_refused: bool) -> None:
        if is_refused:
            self._refuse(number)
        elif self._needs_echo:
            self._loop.call_later(ECHO_WITHIN_S, partial(self._refuse, number))
        else:
            self._unsettled.pop(number, None)

    def overheard(self, full_topic: str, payload: bytes) -> None:
        for number, sent in self._unsettled.items():
            if (sent.topic, sent.payload) == (full_topic, payload):
                del self._unsettled[number]
                return

    def _refuse(self, number: int) -> None:
        if sent := self._unsettled.pop(number, None):
            sent.on_refused(REFUSED.filled(topic=sent.topic))
