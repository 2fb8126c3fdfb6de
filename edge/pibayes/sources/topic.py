"""An MQTT topic that feeds one sensor.

The service reads it in a lasting session, so the broker keeps its messages while it is away.
The service's main session stays clean, so that no stale `ack` or `standby` is ever kept.
"""

import json
import os
from contextlib import suppress
from functools import partial
from typing import Any

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage, topic_matches_sub
from paho.mqtt.reasoncodes import ReasonCode

from pibayes.base.messages import Message
from pibayes.base.strict_json import parse_json
from pibayes.service.config import Config, SensorConfig
from pibayes.service.loop import Loop
from pibayes.service.mqtt_client import MAX_PACKET_BYTES, keep_connected, make_client
from pibayes.sources import Data, Lost, Needs, Opened, Source

NO_BROKER = Message(
    "there is no connection to the MQTT broker. Check that it is running, and that no other "
    "device has this one's name"
)
REFUSED = Message("the MQTT broker refused the subscription. Check its access rules")


class TopicSource(Source):
    def __init__(self, config: Config, sensor: SensorConfig, loop: Loop, needs: Needs) -> None:
        super().__init__(config, sensor, loop, needs)
        self._takes_retained = False
        # Anyone else who gave the service's id would take over its session, and empty it.
        client_id = f"{config.device}/{sensor.name}" if needs.backlog else os.urandom(6).hex()
        self._client = make_client(config.mqtt, f"pibayes-{client_id}", is_lasting=needs.backlog)
        # A message is acknowledged once it has been acted on, so a crash before that loses none.
        self._client.manual_ack_set(True)
        self._client.on_subscribe = self._granted
        self._client.on_message = self._receive

    def stop(self) -> None:
        """Messages that come from now on are not acknowledged, so the broker keeps them."""
        super().stop()
        self._loop.post_at_once(self._client.disconnect)

    def is_stopped(self) -> bool:
        return self._client.socket() is None

    def _start_reading(self) -> None:
        keep_connected(self._client, self._subscribe, lambda _: self._report(Lost(NO_BROKER)))

    def _subscribe(self, flags: ConnectFlags) -> None:
        # A session that lasted has had the retained message already.
        self._takes_retained = self._needs.is_dated and not flags.session_present
        self._client.subscribe(self._sensor.address, qos=1)

    def _granted(self, _c: Client, _u: object, _n: int, reasons: list[ReasonCode], _p: Any) -> None:
        self._report(Lost(REFUSED) if reasons[0].is_failure else Opened())

    def _report(self, event: Opened | Lost) -> None:
        if not self._stopping.is_set():
            super()._report(event)

    def _receive(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        if self._stopping.is_set():
            return
        # The session may still hold a topic from an earlier configuration.
        is_ours = topic_matches_sub(self._sensor.address, message.topic)
        is_wanted = is_ours and (self._takes_retained or not message.retain)
        acknowledge = partial(self._client.ack, message.mid, message.qos)
        if is_wanted:
            lines = as_lines(bytes(message.payload[:MAX_PACKET_BYTES]))
            self._pass_on(Data(lines, self._loop.clock.monotonic_s()), acknowledge)
        else:  # In its turn, since MQTT wants acknowledgements in order.
            self._loop.post(acknowledge)


def as_lines(payload: bytes) -> bytes:
    """A message needs no last newline, and may be one JSON object or list over many lines."""
    if payload.lstrip().startswith((b"{", b"[")):
        with suppress(ValueError, RecursionError):
            whole = parse_json(payload, allow_nan=True)
            items = whole if isinstance(whole, list) else [whole]
            payload = "\n".join(json.dumps(item) for item in items).encode()
    return payload + b"\n"
