"""The service's CPU for many wearers at 50 Hz, against a script that only reads and parses.

Both run at once and get the same simulated lines. The figure is user and system time of all threads
for each second of each wearer, after a warm-up, while half of them walk and half sit. Then thirty
fall. Both sides must have counted every line, and the service, with default settings, must have
told a subscriber of each fall, and of nothing else, within 4 s of the line that holds its impact.

Thirty wearers each have a pseudo-terminal, which gets one line at a time, and out of step with the
others. The script reads each port ten times a second, so it would lose bytes at a hang-up.

Two hundred each have a topic, and send half a second's lines in a message, with QoS 1. The script
hears them all on one connection. The broker's own CPU is not counted.
"""

import json
import time

import numpy as np
from live_rig import LiveRig, cpu_s, wait_for_readings
from timing import Comparison

from pibayes.commands.demo import signal as moves
from support.service import FALL_SENSOR, write_config
from support.waiting import wait_for

RATE_HZ = 50
WARM_UP_S, MEASURED_S, FALLING_S = 3, 12, 11
MAX_DELAY_S = 4
FALLS = 30


class Wearer:
    def __init__(self, number):
        calm_s = WARM_UP_S + MEASURED_S
        movements = [
            moves.walking(calm_s) if number % 2 else moves.seated(calm_s),
            moves.walking(1) if number % 2 else moves.standing_up(),
            moves.walking(2 + number * 0.37 % 2),
            *([moves.falling()] if number < FALLS else []),
            moves.lying(FALLING_S) if number < FALLS else moves.standing(FALLING_S),
        ]
        signal = moves.simulate(movements, rate_hz=RATE_HZ, seed=number)
        lines = moves.to_csv(signal.readings, header=False).splitlines(keepends=True)
        self.lines = lines[: (calm_s + FALLING_S) * RATE_HZ]
        self.impacts_s = signal.impacts_s


def race(rig, config, script, wearers, send, lines_at_once):
    """Each side's CPU for a second of a wearer, and the longest that an alert took."""
    alerts = []
    rig.subscribe("pibayes/+/alert", lambda payload: alerts.append((time.monotonic(), payload)))
    programs = rig.service(config), script
    start_s, marks_s = time.monotonic(), []
    for first in range(0, len(wearers[0].lines), lines_at_once):
        if first / RATE_HZ in (WARM_UP_S, WARM_UP_S + MEASURED_S):
            marks_s.append([cpu_s(program) for program in programs])
        for number, wearer in enumerate(wearers):
            due_s = start_s + (first + lines_at_once * number / len(wearers)) / RATE_HZ
            time.sleep(max(0, due_s - time.monotonic()))
            send(number, b"".join(wearer.lines[first : first + lines_at_once]))
    (used_s,) = np.diff(marks_s, axis=0)
    wait_for_readings(config, len(wearers[0].lines))
    wait_for(lambda: len(alerts) >= FALLS, "a fall was missed")
    time.sleep(0.5)  # For the script's last read.
    script.terminate()
    assert script.output.split()[-1] == str(sum(len(wearer.lines) for wearer in wearers))
    heard = {json.loads(payload)["sensor"]: heard_s for heard_s, payload in alerts}
    assert [json.loads(payload)["label"] for _, payload in alerts] == ["fall"] * FALLS
    # A message is sent here when its first line is due, and by a wearable when its last one is.
    early_s = (lines_at_once - 1) / RATE_HZ
    delay_s = max(
        heard[f"waist-{number}"]
        - start_s
        - wearer.impacts_s[0]
        + early_s
        - lines_at_once * number / len(wearers) / RATE_HZ
        for number, wearer in enumerate(wearers[:FALLS])
    )
    return *(used_s / MEASURED_S / len(wearers)).tolist(), delay_s


def over_serial(count):
    with LiveRig() as rig:
        ours, theirs = ([rig.sensor() for _ in range(count)] for _ in range(2))
        script = rig.bare("poll_ports", *(sensor.path for sensor in theirs))

        def send(number, line):
            ours[number].write(line)
            theirs[number].write(line)

        return race(rig, rig.fall_config(ours), script, list(map(Wearer, range(count))), send, 1)


def over_mqtt(count):
    with LiveRig() as rig:
        topics = [f"pibayes/kiosk-1/in/waist-{number}" for number in range(count)]
        tables = [FALL_SENSOR | {"name": topic.split("/")[-1], "topic": topic} for topic in topics]
        config = write_config(rig.folder(), {"port": rig.broker.port}, tables)
        script = rig.bare("hear_topics", rig.broker.port, "pibayes/kiosk-1/in/+")
        client = rig.client()

        def send(number, lines):
            client.publish(topics[number], lines, qos=1)

        return race(rig, config, script, list(map(Wearer, range(count))), send, RATE_HZ // 2)


def rows(name, ours_s, bare_s, delay_s, target):
    yield Comparison(f"{name}: CPU for a wearer's second", ours_s, "bare script", bare_s, target)
    yield Comparison(f"{name}: slowest alert", delay_s, "the limit", MAX_DELAY_S, 1)


def compare():
    yield from rows("30 serial wearers", *over_serial(30), 1 / 10)
    yield from rows("200 wearers over MQTT", *over_mqtt(200), 0)
