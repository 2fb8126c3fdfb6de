"""What a demo of one device runs on: a broker, a serial line, the real service and a subscriber."""

import json
import os
import queue
import select
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any, Self

from paho.mqtt.client import MQTTMessage

from pibayes.alerts.lines import format_alert
from pibayes.base.messages import Language, Message
from pibayes.commands.demo.broker import embedded_broker
from pibayes.commands.demo.parts import (
    PATIENCE_S,
    STALLED,
    Program,
    SerialLine,
    Table,
    is_listening,
    make_folder,
    mqtt_table,
)
from pibayes.service.config import MqttConfig
from pibayes.service.config.kiosk import KioskConfig
from pibayes.service.control import ask
from pibayes.service.mqtt_client import make_client, topic

DEVICE = "demo"
_POLL_S = 0.05

READY = Message(
    "An MQTT broker is listening on {address}, and the pibayes service is reading {port}."
)
ALERT_ARRIVED = Message("This came back through the broker, on {topic}:")


class DemoService:
    """Runs `pibayes run` with one sensor, whose `[[sensor]]` table lacks only the port.

    Alerts are printed as they come back from the broker, and kept in `alerts`.
    """

    def __init__(
        self, sensor: Mapping[str, Any], language: Language, page: KioskConfig | None = None
    ) -> None:
        self.alerts: list[dict[str, Any]] = []
        self.latest: dict[str, Any] = {}
        """The last payload of each other topic."""
        self.language = language
        self._sensor = sensor
        self._page = page
        self._messages: queue.SimpleQueue[MQTTMessage] = queue.SimpleQueue()
        self._is_subscribed = False
        self._is_port_open = False
        self._is_offline = False
        self._is_finishing = False

    def __enter__(self) -> Self:
        with ExitStack() as parts:
            folder = make_folder(parts)
            self.state_dir = folder / "state"
            broker = parts.enter_context(embedded_broker())
            self._line = SerialLine(parts)
            self._service = Program(parts, "run", folder / "demo.toml", self._tables(broker))
            self._subscribe(parts, broker)
            # Opening a port discards what was written before.
            self._wait_until(lambda: self._is_port_open)
            if page := self._page:
                self._wait_until(lambda: is_listening(page.port))
            self._parts = parts.pop_all()
        self.say(READY, address=broker.address, port=self._line.port)
        return self

    def __exit__(self, *_: object) -> None:
        self._parts.close()

    def say(self, message: Message, **values: object) -> None:
        print(message.say(self.language, **values), flush=True)

    def ask(self, command: str) -> dict[str, Any]:
        return ask(self.state_dir, command)

    def send(self, data: bytes) -> None:
        """Write to the serial line, as the sensor."""
        while data:
            self._wait_until(lambda: bool(select.select([], [self._line.sensor_end], [], 0)[1]))
            data = data[os.write(self._line.sensor_end, data) :]

    def listen_until(self, monotonic_s: float) -> None:
        self._receive(0)
        while (left_s := monotonic_s - time.monotonic()) > 0:
            self._receive(left_s)

    def wait_for_alerts(self, count: int) -> None:
        self._wait_until(lambda: len(self.alerts) >= count)

    def finish(self) -> None:
        """Stop the service. It scores what it holds, and says `offline` after its last alert."""
        self._is_finishing = True
        process = self._service.process
        process.terminate()
        self._wait_until(lambda: self._is_offline and process.poll() is not None)
        if process.returncode:
            raise self._service.failure(
                Message("the service ended with status {status}", status=process.returncode)
            )

    def _subscribe(self, parts: ExitStack, broker: MqttConfig) -> None:
        def connected(*_: object) -> None:
            client.subscribe(topic(DEVICE, "#"), qos=1)

        def subscribed(*_: object) -> None:
            self._is_subscribed = True

        client = make_client(broker, "pibayes-demo-watch")
        client.on_connect = connected
        client.on_subscribe = subscribed
        client.on_message = lambda _c, _u, message: self._messages.put(message)
        client.loop_start()
        parts.callback(client.loop_stop)
        parts.callback(client.disconnect)
        self._wait_until(lambda: self._is_subscribed)

    def _tables(self, broker: MqttConfig) -> Iterator[Table]:
        yield "", {"device": DEVICE, "state_dir": "state", "language": self.language}
        yield mqtt_table(broker)
        yield "[[sensor]]", {**self._sensor, "port": self._line.port}
        if self._page:
            yield "[kiosk]", {"host": self._page.host, "port": self._page.port}

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        deadline_s = time.monotonic() + PATIENCE_S
        while not condition():
            if time.monotonic() > deadline_s:
                raise self._service.failure(STALLED)
            self._receive(_POLL_S)

    def _receive(self, timeout_s: float) -> None:
        if not self._is_finishing:
            self._service.check_running()
        try:
            message = self._messages.get(timeout=timeout_s)
        except queue.Empty:
            return
        if message.topic == topic(DEVICE, "status"):
            self._is_offline = message.payload == b"offline"
        elif message.topic == topic(DEVICE, "health"):
            sensors = json.loads(message.payload)["sensors"]
            self._is_port_open = sensors[self._sensor["name"]]["connected"]
        elif message.topic == topic(DEVICE, "alert"):
            self._show(json.loads(message.payload))
        elif message.payload:
            self.latest[message.topic.rpartition("/")[2]] = json.loads(message.payload)

    def _show(self, alert: dict[str, Any]) -> None:
        if all(alert["id"] != earlier["id"] for earlier in self.alerts):
            self.alerts.append(alert)
            heading = ALERT_ARRIVED.say(self.language, topic=topic(DEVICE, "alert"))
            print(f"\n{heading}\n{format_alert(alert, self.language)}\n", flush=True)
