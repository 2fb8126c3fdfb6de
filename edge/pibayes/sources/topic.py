"""An MQTT topic that feeds one sensor.

It has a lasting session of its own, so the broker keeps its messages while the service is away.
The service's main session stays clean, so that no stale `ack` or `standby` is ever kept.
"""

import json
import threading
from contextlib import suppress
from functools import partial
from typing import Any

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage, topic_matches_sub
from paho.mqtt.reasoncodes import ReasonCode

from pibayes.base.messages import Message
from pibayes.base.strict_json import parse_json
from pibayes.service.config import Config
from pibayes.service.loop import Action, Loop
from pibayes.service.mqtt_client import MAX_PACKET_BYTES, make_client
from pibayes.sources.serial_port import FIRST_TRY_TIMEOUT_S, MAX_QUEUED_CHUNKS, Receiver

NO_BROKER = Message(
    "there is no connection to the MQTT broker. Check that it is running, and that no other "
    "device has this one's name"
)
REFUSED = Message("the MQTT broker refused the subscription. Check its access rules")


class TopicSource:
    def __init__(
        self, config: Config, name: str, topic: str, loop: Loop, receiver: Receiver, *, dated: bool
    ) -> None:
        """`dated` readings say when they happened, so a retained one cannot pass for new."""
        self._topic = topic
        self._loop = loop
        self._receiver = receiver
        self._is_dated = dated
        self._takes_retained = False
        self._is_stopping = False
        self._room = threading.Semaphore(MAX_QUEUED_CHUNKS)
        self._has_tried = threading.Event()
        self._client = client = make_client(
            config.mqtt, f"pibayes-{config.device}/{name}", is_lasting=True
        )
        client.manual_ack_set(True)
        client.on_connect = self._subscribe
        client.on_subscribe = self._granted
        client.on_connect_fail = client.on_disconnect = lambda *_: self._report_lost(NO_BROKER)
        client.on_message = self._pass_on

    def start(self) -> None:
        """Return once the broker has been tried, so that `online` is not announced too early."""
        self._client.loop_start()
        self._has_tried.wait(FIRST_TRY_TIMEOUT_S)

    def stop(self) -> None:
        """Messages that come from now on are not acknowledged, so the broker keeps them."""
        self._is_stopping = True
        self._loop.post_at_once(self._client.disconnect)

    def is_stopped(self) -> bool:
        return self._client.socket() is None

    def _subscribe(
        self, client: Client, _data: object, flags: ConnectFlags, reason: ReasonCode, _more: Any
    ) -> None:
        if not reason.is_failure:
            # A session that lasted has had the retained message already.
            self._takes_retained = self._is_dated and not flags.session_present
            client.subscribe(self._topic, qos=1)

    def _granted(self, _c: Client, _u: object, _n: int, reasons: list[ReasonCode], _p: Any) -> None:
        if reasons[0].is_failure:
            self._report_lost(REFUSED)
        else:
            self._report(partial(self._receiver.opened, False))

    def _report_lost(self, cause: Message) -> None:
        self._report(partial(self._receiver.lost, cause))

    def _report(self, outcome: Action) -> None:
        if not self._is_stopping:
            self._loop.post_at_once(outcome)
        self._has_tried.set()

    def _pass_on(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        self._has_tried.set()
        if not self._is_stopping:
            self._room.acquire()
            self._loop.post(partial(self._deliver, message, self._loop.clock.monotonic_s()))

    def _deliver(self, message: MQTTMessage, arrival_s: float) -> None:
        self._room.release()
        try:
            # The session may still hold a topic from an earlier configuration.
            is_ours = topic_matches_sub(self._topic, message.topic)
            if is_ours and (self._takes_retained or not message.retain):
                payload = bytes(message.payload[:MAX_PACKET_BYTES])
                self._receiver.received(as_lines(payload), arrival_s)
        finally:
            self._client.ack(message.mid, message.qos)


def as_lines(payload: bytes) -> bytes:
    """A message needs no last newline, and may be one JSON object or list over many lines."""
    if payload.lstrip().startswith((b"{", b"[")):
        with suppress(ValueError):
            whole = parse_json(payload, allow_nan=True)
            items = whole if isinstance(whole, list) else [whole]
            payload = "\n".join(json.dumps(item) for item in items).encode()
    return payload + b"\n"
