"""A real Mosquitto on a free loopback port, and a subscriber to it."""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import threading

import pytest
from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion

from support.ports import is_listening
from support.waiting import wait_for


def find_program(name):
    path = shutil.which(name, path=os.environ.get("PATH", "") + os.pathsep + "/usr/sbin")
    if path is None:
        pytest.skip(f"{name} is not installed; .ci/run installs it")
    return path


class Broker:
    """Keeps its port across `stop` and `start`."""

    def __init__(self, folder):
        self._program = find_program("mosquitto")
        self._folder = folder
        self._process = None
        # Bound but never listening: while the broker is away nobody else is given its port.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.port = self._reservation.getsockname()[1]

    def start(self, settings="allow_anonymous true"):
        config = self._folder / f"mosquitto-{self.port}.conf"
        config.write_text(
            f"listener {self.port} 127.0.0.1\nuser {getpass.getuser()}\n"
            f"set_tcp_nodelay true\n{settings}\n",
            encoding="utf-8",
        )
        with config.with_suffix(".log").open("ab") as log:
            self._process = subprocess.Popen([self._program, "-c", config], stdout=log, stderr=log)
        wait_for(lambda: is_listening(self.port), "Mosquitto did not start")
        return self

    def reload(self):
        self._process.send_signal(signal.SIGHUP)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def close(self):
        self.stop()
        self._reservation.close()


class Subscriber:
    """Collects every device's messages; subscribed by the time that it is built."""

    def __init__(self, broker, login=()):
        self.messages = []
        subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
        if login:
            self.client.username_pw_set(*login)
        self.client.on_connect = lambda client, *_: client.subscribe("pibayes/#", qos=1)
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = lambda _c, _u, message: self.messages.append(message)
        self.client.connect("127.0.0.1", broker.port)
        self.client.loop_start()
        wait_for(subscribed.is_set, "the subscription was not granted")

    def unsubscribe(self, topic):
        done = threading.Event()
        self.client.on_unsubscribe = lambda *_: done.set()
        self.client.unsubscribe(topic)
        wait_for(done.is_set, "the broker did not answer")

    def on(self, name):
        return [message for message in self.messages if message.topic.endswith(f"/{name}")]

    def payloads(self, name):
        decode = bytes.decode if name == "status" else json.loads
        return [decode(message.payload) for message in self.on(name)]

    def wait_for_alerts(self, count):
        wait_for(lambda: len(self.on("alert")) >= count, lambda: self.payloads("alert"))
        return self.payloads("alert")

    def wait_for_status(self, status):
        self.wait_for_latest("status", lambda latest: latest == status)

    def wait_for_latest(self, name, condition):
        def matching():
            return [payload for payload in self.payloads(name)[-1:] if condition(payload)]

        return wait_for(matching, lambda: self.payloads(name))[0]

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()
