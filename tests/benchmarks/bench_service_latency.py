"""From the last byte of a reading to the subscriber, against a bare script.

The script reads the port, commits to SQLite as durably as the service (WAL, synchronous FULL), and
publishes with QoS 1 and TCP_NODELAY. It parses and scores nothing: it is told beforehand which
lines raise an alert, and sends a ready-made one of the service's own. Both run at once on one
Mosquitto, get the same lines, and take turns to go first. Each alert must name the expected `t`.

The model is a table's, and each line is an alert. A fall's delay is in bench_wearers.py.
"""

import json
import queue
import time

import numpy as np
from live_rig import RATE_HZ, LiveRig
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from timing import Comparison

from support.door import write_door_config

ROWS = 400
PAUSE_S = 1 / RATE_HZ


class Race:
    """The service beside the script. `cases` are the lines that raise an alert, with its `t`."""

    def __init__(self, rig, config, sensor, cases):
        self._rig, self._cases = rig, cases
        self._arrivals = queue.SimpleQueue()
        self.sensors = [sensor]
        self.latencies_s = ([], [])
        client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect = lambda *_: client.subscribe("pibayes/+/alert", qos=1)
        client.on_subscribe = lambda *_: self._arrivals.put(None)
        client.on_message = lambda _c, _u, message: self._arrivals.put((time.monotonic(), message))
        client.connect("127.0.0.1", rig.broker.port)
        client.loop_start()
        rig.callback(client.loop_stop)
        rig.callback(client.disconnect)
        self._arrivals.get(timeout=30)
        rig.service(config)

    def run(self, number):
        """The first case is the service's alone, and gives the script an alert to copy."""
        if number == 0:
            self._start_script(self._time(0, *self._cases[0])[1])
            return
        for side in (0, 1) if number % 2 else (1, 0):
            time.sleep(PAUSE_S)
            self.latencies_s[side].append(self._time(side, *self._cases[number])[0])

    def _start_script(self, alert):
        answers = {line.decode().strip(): json.dumps(alert | {"t": t}) for line, t in self._cases}
        path = self._rig.folder() / "answers.json"
        path.write_text(json.dumps(answers), encoding="utf-8")
        self.sensors.append(self._rig.sensor())
        self._rig.bare("relay", self.sensors[1].path, self._rig.broker.port, path)

    def _time(self, side, line, t):
        sent_s = time.monotonic()
        self.sensors[side].write(line)
        arrival_s, message = self._arrivals.get(timeout=30)
        alert = json.loads(message.payload)
        assert (message.topic.split("/")[1], alert["t"]) == (("kiosk-1", "bare")[side], t), alert
        return arrival_s - sent_s, alert

    def rows(self, name, target):
        for measure, percent in {"median": 50, "99th percentile": 99}.items():
            ours_s, bare_s = np.percentile(self.latencies_s, percent, axis=1).tolist()
            yield Comparison(
                f"{name} to subscriber, {measure}", ours_s, "bare script", bare_s, target
            )


def compare():
    cases = [(b"%d,open,high\n" % t, t) for t in range(ROWS + 1)]
    with LiveRig() as rig:
        sensor = rig.sensor()
        config = write_door_config(rig.folder(), sensor.path, {"port": rig.broker.port})
        race = Race(rig, config, sensor, cases)
        for number in range(len(cases)):
            race.run(number)
    return race.rows("A table's row", 1 / 3)
