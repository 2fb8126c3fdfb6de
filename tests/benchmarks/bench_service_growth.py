"""How the service's time and memory grow at ten times the sensors and the stored alerts.

Sensors: live 100 Hz sensors get the same simulated lines, one at a time, and each must raise its
one fall. Stored alerts: the service, with mock GPIO pins, starts on a database of them, all open or
all closed, sends the open ones again, and then raises more. Time is the CPU of all threads; memory
is peak resident.

Start-up would hide any growth, so sensors and open alerts are counted net of a run with one, and
ten times as many may cost 15 times as much: that allows for noise in a small difference, where
quadratic growth would give 100. Closed alerts, and one more alert, should cost the same however
many are stored; they are allowed 1.5 times, and 1.1 for memory.
"""

import json
import sqlite3
from contextlib import closing
from functools import partial

from live_rig import (
    PINS,
    LiveRig,
    cpu_s,
    health,
    peak_kb,
    send_live,
    simulated_lines,
    wait_for_readings,
)
from timing import Comparison

from pibayes.commands.demo import signal as moves
from support.broker import Subscriber
from support.door import faults, write_door_config
from support.service import stored_alerts
from support.waiting import wait_for

SENSORS = 3
STORED = 1000
NEW_ALERTS = 60


def with_sensors(count):
    lines = simulated_lines([moves.walking(2), moves.falling(), moves.lying(3)])
    with LiveRig() as rig:
        sensors = [rig.sensor() for _ in range(count)]
        config = rig.fall_config(sensors)
        service = rig.service(config)
        before_s = cpu_s(service)
        send_live(lines, sensors)
        spent_s = cpu_s(service) - before_s
        wait_for_readings(config, len(lines))
        assert [alert["label"] for alert in stored_alerts(config)] == ["fall"] * count
        return spent_s, peak_kb(service)


def copy_first_alert(config, count, is_open):
    [alert] = stored_alerts(config)
    rows = []
    for sequence in range(1, count + 1):
        alert |= {"id": f"{sequence:016x}", "sequence": sequence}
        closed = {"id": alert["id"], "time": alert["time"], "cause": "acknowledged", "by": None}
        ending = None if is_open else json.dumps(closed)
        rows.append((alert["id"], sequence, json.dumps(alert), ending, not is_open))
    with closing(sqlite3.connect(config.parent / "state" / "pibayes.db")) as database, database:
        database.execute("DELETE FROM alerts")
        database.executemany("INSERT INTO alerts VALUES (?, ?, ?, NULL, 1, ?, ?)", rows)


def with_stored_alerts(count, is_open):
    with LiveRig() as rig:
        sensor = rig.sensor()
        config = write_door_config(rig.folder(), sensor.path, {"port": rig.broker.port})
        config.write_text(config.read_text(encoding="utf-8") + PINS, encoding="utf-8")
        service = rig.service(config)
        sensor.write(faults([0]))
        wait_for(lambda: stored_alerts(config), "no alert was stored")
        service.terminate()
        copy_first_alert(config, count, is_open)
        subscriber = Subscriber(rig.broker)
        rig.callback(subscriber.close)
        service = rig.service(config)

        def wait_for_open(open_count):
            subscriber.wait_for_latest("open", lambda listing: listing["count"] == open_count)

        open_count = count if is_open else 0
        wait_for_open(open_count)
        wait_for(lambda: len(subscriber.on("alert")) >= open_count, "the backlog was not sent")
        assert health(config)["alerts_open"] == open_count
        start_s = cpu_s(service)
        for number in range(1, NEW_ALERTS + 1):
            subscriber.messages.clear()
            sensor.write(faults([number]))
            wait_for_open(open_count + number)
        return start_s, peak_kb(service), (cpu_s(service) - start_s) / NEW_ALERTS


def net_rows(name, count, measure):
    """`measure` gives seconds and kB first. Returns the rows, and the two larger measurements."""
    one, few, many = (measure(1 + more) for more in (0, count, 10 * count))
    rows = [
        Comparison(
            f"{10 * count:,} more {name}, {what}",
            many[place] - one[place],
            f"10 × {count:,} more",
            10 * (few[place] - one[place]),
            1 / 1.5,
            unit,
        )
        for place, (what, unit) in enumerate([("CPU", "s"), ("memory", "kB")])
    ]
    return rows, few, many


def compare():
    yield from net_rows("live sensors", SENSORS, with_sensors)[0]
    rows, few, many = net_rows("open alerts", STORED, partial(with_stored_alerts, is_open=True))
    yield from rows
    fewer, more = f"{STORED:,}", f"{10 * STORED:,}"
    yield Comparison(f"An alert after {more} open", many[2], f"after {fewer}", few[2], 1 / 1.5)
    few, many = (with_stored_alerts(count, is_open=False) for count in (STORED, 10 * STORED))
    # Every row is checked for damage at the start, and no more closed alerts than these are kept.
    yield Comparison(f"Start on {more} closed alerts", many[0], f"on {fewer}", few[0], 1 / 2.5)
    yield Comparison("The same, memory", many[1], f"on {fewer}", few[1], 1 / 1.1, "kB")
    yield Comparison(f"An alert after {more} closed", many[2], f"after {fewer}", few[2], 1 / 1.5)
