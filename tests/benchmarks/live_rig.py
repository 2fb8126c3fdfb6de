"""What the service's benchmarks share: Mosquitto, pseudo-terminals, and Linux's accounts."""

import itertools
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from pibayes.base.errors import PibayesError
from pibayes.commands.demo import signal as moves
from pibayes.service.control import ask
from support.broker import Broker
from support.sensor import FakeSensor
from support.service import FALL_SENSOR, Program, pibayes, write_config
from support.waiting import wait_for

RATE_HZ = 100
PINS = "[gpio]\nbuzzer = 17\nled = 27\nack_button = 22\n"


class LiveRig(ExitStack):
    """A broker, and whatever is started beside it, all ended together."""

    def __init__(self):
        super().__init__()
        self._root = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._numbers = itertools.count()
        # By default Mosquitto drops what a subscriber is over 1,000 messages behind on.
        self.broker = Broker(self._root).start("allow_anonymous true\nmax_queued_messages 0")
        self.callback(self.broker.close)

    def folder(self):
        folder = self._root / str(next(self._numbers))
        folder.mkdir()
        return folder

    def sensor(self):
        sensor = FakeSensor(self.folder() / "port").plug_in()
        self.callback(sensor.unplug)
        return sensor

    def launch(self, command):
        program = Program(command, self.folder() / "program")
        self.callback(program.kill)
        return program

    def bare(self, *words):
        program = self.launch([sys.executable, Path(__file__).with_name("bare_scripts.py"), *words])
        program.wait_for_output("ready")
        return program

    def client(self):
        client = Client(CallbackAPIVersion.VERSION2)
        client.max_inflight_messages = 0
        client.connect("127.0.0.1", self.broker.port)
        client.loop_start()
        self.callback(client.loop_stop)
        self.callback(client.disconnect)
        return client

    def subscribe(self, topic, on_payload):
        client, is_granted = self.client(), threading.Event()
        client.on_subscribe = lambda *_: is_granted.set()
        client.on_message = lambda _c, _u, message: on_payload(message.payload)
        client.subscribe(topic, qos=1)
        assert is_granted.wait(30)

    def fall_config(self, sensors, **top):
        tables = [
            FALL_SENSOR | {"name": f"waist-{number}", "port": str(sensor.path)}
            for number, sensor in enumerate(sensors)
        ]
        return write_config(self.folder(), {"port": self.broker.port}, tables, **top)

    def service(self, config):
        """`pibayes run`, once its ports are open and it has reached the broker."""
        program = self.launch(["env", "GPIOZERO_PIN_FACTORY=mock", *pibayes("run", config)])
        program.wait_for_log("Connected to the MQTT broker")
        wait_for(lambda: all(sensor_counts(config, "connected") or [False]), lambda: program.log)
        return program


def health(config):
    with suppress(PibayesError):
        return ask(config.parent / "state", "health")


def sensor_counts(config, name):
    return [sensor[name] for sensor in (health(config) or {}).get("sensors", {}).values()]


def wait_for_readings(config, count):
    wait_for(lambda: set(sensor_counts(config, "readings")) == {count}, lambda: health(config))


def simulated_lines(movements):
    readings = moves.simulate(movements, rate_hz=RATE_HZ).readings
    return moves.to_csv(readings, header=False).splitlines(keepends=True)


def send_live(lines, sensors):
    """One line at a time to each sensor, at the rate of a real one."""
    due_s = time.monotonic()
    for line in lines:
        due_s += 1 / RATE_HZ
        time.sleep(max(0, due_s - time.monotonic()))
        for sensor in sensors:
            sensor.write(line)


def cpu_s(program):
    """User and system time of all threads, from the scheduler's count of nanoseconds."""
    threads = Path(f"/proc/{program.process.pid}/task").glob("*/schedstat")
    total_ns = 0
    for path in threads:
        with suppress(FileNotFoundError, ProcessLookupError):  # A request's thread has ended.
            total_ns += int(path.read_bytes().split()[0])
    return total_ns / 1e9


def peak_kb(program):
    status = Path(f"/proc/{program.process.pid}/status").read_bytes()
    return int(status.split(b"VmHWM:")[1].split()[0])
