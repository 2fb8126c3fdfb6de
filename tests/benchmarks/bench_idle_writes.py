"""What the service writes to disk in an hour with no alert, against a limit that spares a card.

The whole runtime runs in this process with default settings, on a clock that is stepped. Thirty
simulated wearers walk and sit, and say each minute that their batteries are draining. The figure
is Linux's count of bytes that this process sent to storage, plus the log's lines. It leaves out the
broker's own file, and the file system's journal, which also records a file's time twice a minute.
"""

import io
import logging
from pathlib import Path

from live_rig import LiveRig
from timing import Comparison

from pibayes.commands.demo import signal as moves
from support.in_process import SteppedService

WEARERS, RATE_HZ = 30, 50
STEP_S, HOUR_S = 6, 3600
LIMIT_KB = 2000


def written_bytes():
    return int(Path("/proc/self/io").read_bytes().split(b"\nwrite_bytes:")[1].split()[0])


def steps():
    """The lines of a minute to warm up in, and of the hour after it."""
    minute = [moves.walking(20), moves.sitting_down(), moves.seated(40), moves.standing_up()]
    readings = moves.simulate(minute * 61, rate_hz=RATE_HZ).readings
    lines = moves.to_csv(readings, header=False).splitlines(keepends=True)
    for start_s in range(0, 60 + HOUR_S, STEP_S):
        battery = b"" if start_s % 60 else b"battery %d\n" % (90 - start_s // 600)
        yield start_s, b"".join(lines[start_s * RATE_HZ : (start_s + STEP_S) * RATE_HZ]) + battery


def compare():
    log, logger = io.StringIO(), logging.getLogger("pibayes")
    with LiveRig() as rig:
        logger.setLevel(logging.INFO)
        logger.addHandler(handler := logging.StreamHandler(log))
        rig.callback(logger.removeHandler, handler)
        rig.callback(logger.setLevel, logging.NOTSET)
        at_start = written_bytes()
        service = SteppedService(rig.fall_config([rig.sensor() for _ in range(WEARERS)]))
        rig.callback(service.stop)
        assert written_bytes() > at_start, "set TMPDIR to a folder on a disk"
        sensors = service.runtime.sensors.all
        service.until(lambda: all(sensor.counters()["connected"] for sensor in sensors))
        for start_s, chunk in steps():
            if start_s == 60:
                before = written_bytes() + log.tell()
            service.clock.advance(STEP_S)
            for sensor in sensors:
                sensor.received(chunk)
            service.runtime.loop.run_ready()
        hour_kb = (written_bytes() + log.tell() - before) / 1000
        assert not service.alerts.raised_count, service.open_alerts()
    yield Comparison("30 wearers: written in an idle hour", hour_kb, "the limit", LIMIT_KB, 1, "kB")
