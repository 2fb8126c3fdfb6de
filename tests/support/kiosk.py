"""The real service with its page."""

import http.client
import json
import os
import signal
import socket
import sys
import tty
from contextlib import closing, contextmanager
from typing import NamedTuple

from pibayes.page.pin import set_pin
from pibayes.service.control import ask
from support.ports import free_port
from support.service import FALL_SENSOR, Program, pibayes, write_config
from support.waiting import wait_for

PIN = "246810"
KIOSK_SENSOR = FALL_SENSOR | {"models": ["fall", "fall-risk"], "course_m": 4, "place": "Lobby"}

_RUN_WITH_BUTTON = """
import runpy, signal
from gpiozero import Device
from gpiozero.pins.mock import MockFactory
Device.pin_factory = MockFactory()
pin = Device.pin_factory.pin(24)
signal.signal(signal.SIGUSR1, lambda *_: pin.drive_low() or pin.drive_high())
runpy.run_module("pibayes", run_name="__main__")
"""


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Kiosk:
    """`sensor_end` is the serial line's far end. Requests keep the session's cookie."""

    def __init__(self, config_path, port, sensor_end):
        self.config_path, self.port, self.sensor_end = config_path, port, sensor_end
        self.state_dir = config_path.parent / "state"
        self.url = f"http://127.0.0.1:{port}"
        self.cookie = ""

    def start(self):
        self.service = Program(pibayes("run", self.config_path), self.config_path.parent / "run")

    def restart_with_button(self):
        self.service.terminate()
        with self.config_path.open("a", encoding="utf-8") as file:
            file.write("[gpio]\nstart_button = 24\n")
        words = [sys.executable, "-c", _RUN_WITH_BUTTON, "run", self.config_path]
        self.service = Program(words, self.config_path.parent / "run")
        self.wait_until_ready()

    def press_button(self):
        self.service.process.send_signal(signal.SIGUSR1)

    def wait_until_ready(self):
        self.service.wait_for_log(self.url)
        wait_for(self._is_port_open, lambda: f"the sensor's port is not open: {self.service.log}")

    def _is_port_open(self):
        return all(each["connected"] for each in self.ask("health")["sensors"].values())

    def ask(self, command, **fields):
        return ask(self.state_dir, command, **fields)

    def send(self, data):
        """Write to the serial line, as the sensor."""
        while data:
            data = data[os.write(self.sensor_end, data) :]

    def get(self, path, **headers):
        return self.request("GET", path, None, headers)

    def post(self, path, body=None, **headers):
        usual = {"Content-Type": "application/json", "X-Pibayes": "1"}
        return self.request("POST", path, json.dumps(body or {}), usual | headers)

    def log_in(self, pin=PIN):
        return self.post("/api/staff/login", {"pin": pin})

    def request(self, method, path, body, headers):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request(method, path, body, {"Cookie": self.cookie} | headers)
            response = connection.getresponse()
            self.cookie = response.getheader("Set-Cookie", self.cookie).partition(";")[0]
            return Reply(response.status, response.headers, response.read())


@contextmanager
def running_kiosk(folder, sensor=KIOSK_SENSOR, pin=PIN, port=None, **top):
    """With no broker: its port is held and refuses. Given a `port`, it does not wait."""
    sensor_end, service_end = os.openpty()
    tty.setraw(service_end)
    with socket.socket() as no_broker:
        no_broker.bind(("127.0.0.1", 0))
        mqtt = {"host": "127.0.0.1", "port": no_broker.getsockname()[1]}
        path = write_config(folder, mqtt, [sensor | {"port": os.ttyname(service_end)}], **top)
        page = Kiosk(path, port or free_port(), sensor_end)
        with path.open("a", encoding="utf-8") as file:
            file.write(f"[kiosk]\nport = {page.port}\n")
        page.state_dir.mkdir(exist_ok=True)
        if pin:
            set_pin(page.state_dir, pin)
        page.start()
        try:
            if port is None:
                page.wait_until_ready()
            yield page
        finally:
            page.service.kill()
            os.close(sensor_end)
            os.close(service_end)
