"""From the last byte of a reading to the subscriber, against a bare script.

The script reads the port, commits to SQLite as durably as the service (WAL, synchronous FULL), and
publishes with QoS 1 and TCP_NODELAY. It parses and scores nothing: it is told beforehand which
lines raise an alert, and sends a ready-made one of the service's own. Both run at once on one
Mosquitto, get the same lines, and take turns to go first. Each alert must name the expected `t`.

For a table model, each line is an alert. For the fall model, the clock starts at the line that
completes the seconds after an impact; the lines just before it come one at a time at 100 Hz, and
the rest of the simulated signal at full speed.
"""

import json
import queue
import time

import numpy as np
from live_rig import RATE_HZ, LiveRig, send_live, simulated_lines, wait_for_readings
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from timing import Comparison

from pibayes import load_model
from pibayes.base.motion import COLUMNS
from pibayes.commands.demo import signal as moves
from pibayes.pipeline import Pipeline, findings_in
from support.door import write_door_config

ROWS = 400
FALLS = 100
LIVE_LINES = 12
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


def table_rows():
    cases = [(b"%d,open,high\n" % t, t) for t in range(ROWS + 1)]
    with LiveRig() as rig:
        sensor = rig.sensor()
        config = write_door_config(rig.folder(), sensor.path, {"port": rig.broker.port})
        race = Race(rig, config, sensor, cases)
        for number in range(len(cases)):
            race.run(number)
    return race.rows("A table's row", 0.5)


def deciding_lines(lines, cycle):
    """For each fall, the index of the line that raises its alert, and the alert's `t`."""
    pipeline, fed = Pipeline(load_model("fall")), 0
    signal = np.loadtxt(lines, delimiter=",").T
    for start in range(0, len(lines), cycle):
        end = start + cycle - 5 * RATE_HZ
        while not (
            found := findings_in(pipeline.feed(dict(zip(COLUMNS, signal[:, fed:end], strict=True))))
        ) or (not found[-1].raises_alert):
            fed, end = end, end + 1
        assert end - fed == 1
        yield fed, found[-1].row.t
        fed = end


def fall_rows():
    # Far enough apart not to count as a storm.
    movements = [moves.standing(27), moves.falling(), moves.lying(4)]
    lines = simulated_lines(movements * (FALLS + 1))
    deciding = list(deciding_lines(lines, len(lines) // (FALLS + 1)))
    with LiveRig() as rig:
        sensor, sent = rig.sensor(), 0
        config = rig.fall_config([sensor])
        race = Race(rig, config, sensor, [(lines[index], t) for index, t in deciding])
        for number, (index, _) in enumerate(deciding):
            for each in race.sensors:
                each.write(b"".join(lines[sent : index - LIVE_LINES]))
                each.wait_until_read()
            wait_for_readings(config, index - LIVE_LINES)
            send_live(lines[index - LIVE_LINES : index], race.sensors)
            race.run(number)
            sent = index + 1
    return race.rows("A fall", 0)


def compare():
    yield from table_rows()
    yield from fall_rows()
