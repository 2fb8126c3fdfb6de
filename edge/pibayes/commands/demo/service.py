"""What every demo runs on: a broker, a pseudo-terminal, the real service and a subscriber."""

import json
import os
import queue
import select
import socket
import subprocess
import sys
import tempfile
import time
import tty
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from paho.mqtt.client import MQTTMessage

from pibayes.alerts.lines import format_alert
from pibayes.base.errors import PibayesError
from pibayes.base.messages import Language, Message
from pibayes.commands.demo.broker import embedded_broker
from pibayes.service.config import MqttConfig
from pibayes.service.config.kiosk import KioskConfig
from pibayes.service.control import ask
from pibayes.service.mqtt_client import make_client, topic

DEVICE = "demo"
_PATIENCE_S = 60.0
_POLL_S = 0.05
_END_TIMEOUT_S = 2.0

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
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        with ExitStack() as parts:
            folder = Path(parts.enter_context(tempfile.TemporaryDirectory(prefix="pibayes-demo-")))
            self._log_path = folder / "service.log"
            self.state_dir = folder / "state"
            broker = parts.enter_context(embedded_broker())
            self._subscribe(parts, broker)
            port = self._make_port(parts)
            self._start_service(parts, self._write_config(folder, broker, port))
            self._parts = parts.pop_all()
        self.say(READY, address=broker.address, port=port)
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
            self._wait_until(lambda: bool(select.select([], [self._sensor_end], [], 0)[1]))
            data = data[os.write(self._sensor_end, data) :]

    def listen_until(self, monotonic_s: float) -> None:
        self._receive(0)
        while (left_s := monotonic_s - time.monotonic()) > 0:
            self._receive(left_s)

    def wait_for_alerts(self, count: int) -> None:
        self._wait_until(lambda: len(self.alerts) >= count)

    def finish(self) -> None:
        """Stop the service. It scores what it holds, and says `offline` after its last alert."""
        service, self._process = self._process, None
        if service is not None:
            service.terminate()
            self._wait_until(lambda: self._is_offline and service.poll() is not None)
            if service.returncode:
                raise self._failure(
                    Message("the service ended with status {status}", status=service.returncode)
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

    def _make_port(self, parts: ExitStack) -> str:
        self._sensor_end, service_end = os.openpty()
        parts.callback(os.close, self._sensor_end)
        parts.callback(os.close, service_end)
        tty.setraw(service_end)
        os.set_blocking(self._sensor_end, False)
        return os.ttyname(service_end)

    def _write_config(self, folder: Path, broker: MqttConfig, port: str) -> Path:
        tables: dict[str, Mapping[str, Any]] = {
            "": {"device": DEVICE, "state_dir": "state", "language": self.language},
            "[mqtt]": {"host": broker.host, "port": broker.port, "protocol": broker.protocol},
            "[[sensor]]": {**self._sensor, "port": port},
        }
        if self._page:
            tables["[kiosk]"] = {"host": self._page.host, "port": self._page.port}
        lines = []
        for heading, table in tables.items():
            lines.append(heading)
            lines += [f"{key} = {_toml(table[key])}" for key in table]
        path = folder / "demo.toml"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path

    def _start_service(self, parts: ExitStack, config_path: Path) -> None:
        command = [sys.executable, "-m", "pibayes", "run", str(config_path)]
        with self._log_path.open("wb") as log:
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        parts.callback(_end, self._process)
        # Opening a port discards what was written before.
        self._wait_until(lambda: self._is_port_open)
        if page := self._page:
            self._wait_until(lambda: _is_listening(page))

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        deadline_s = time.monotonic() + _PATIENCE_S
        while not condition():
            if time.monotonic() > deadline_s:
                raise self._failure(
                    Message("nothing happened for {seconds:.0f} s", seconds=_PATIENCE_S)
                )
            self._receive(_POLL_S)

    def _receive(self, timeout_s: float) -> None:
        if self._process is not None and self._process.poll() is not None:
            raise self._failure(Message("the service stopped"))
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

    def _failure(self, cause: Message) -> PibayesError:
        log = self._log_path.read_text(encoding="utf-8") if self._log_path.exists() else ""
        return PibayesError(
            "the demo cannot go on: {cause}. The service's log:\n{log}",
            cause=cause,
            log=log.rstrip(),
        )


def _end(service: subprocess.Popen[bytes]) -> None:
    service.kill()
    # Ctrl-C inside `poll` can leave Popen's lock held, and a plain `wait` would never return.
    with suppress(subprocess.TimeoutExpired):
        service.wait(_END_TIMEOUT_S)


def _is_listening(page: KioskConfig) -> bool:
    with suppress(OSError), socket.create_connection((page.host, page.port)):
        return True
    return False


def _toml(value: Any) -> str:
    """JSON spells strings, numbers and lists as TOML does, and tables but for the colon."""
    return json.dumps(value, ensure_ascii=False, separators=(", ", " = "))
