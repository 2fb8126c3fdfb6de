"""`pibayes replay` on an hour of simulated 100 Hz signal, against the hour itself.

The time is the least CPU time of several runs in this process, with the guards on, after checking
that every simulated fall is found. Machines differ, so the target is against numpy only reading the
same file. Growth compares ten hours with one: time is allowed a fifth over ten times, for
noise, and peak resident memory a tenth over the one hour's.
"""

import contextlib
import gzip
import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import Comparison, best_cpu_s

from pibayes.cli import main
from pibayes.commands.demo import signal

RATE_HZ = 100


def replay(path):
    with (
        contextlib.redirect_stdout(io.StringIO()) as output,
        contextlib.redirect_stderr(io.StringIO()),
    ):
        assert main(["replay", "fall", str(path)]) == 0
    return [json.loads(line)["t"] for line in output.getvalue().splitlines()]


def peak_kb(path):
    """In a process of its own, which reports on itself as it ends."""
    script = (
        "import sys; from pibayes.cli import main; assert main(sys.argv[1:]) == 0; "
        "print(open('/proc/self/status').read())"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script, "replay", "fall", path], stderr=subprocess.DEVNULL
    )
    return int(output.split(b"VmHWM:")[1].split()[0])


def write_ten_times(hour, duration_s, path):
    """The same movements, with a clock that runs on."""
    header, *lines = hour.to_csv().splitlines(keepends=True)
    timed = [(float(t), rest) for t, rest in (line.split(b",", 1) for line in lines)]
    with path.open("wb") as file:
        file.write(header)
        for number in range(10):
            file.writelines(b"%.3f,%s" % (t + number * duration_s, rest) for t, rest in timed)


def compare():
    # A restless wearer: nearly always moving, with a fall every minute.
    minute = [
        *(signal.walking(20), signal.sitting_down(), signal.seated(5), signal.standing_up()),
        *(signal.walking(20), signal.falling(), signal.lying(8.5)),
    ]
    hour = signal.simulate(minute * 60, rate_hz=RATE_HZ)
    duration_s = len(hour.readings["t"]) / RATE_HZ
    with tempfile.TemporaryDirectory() as folder:
        plain, packed = Path(folder, "hour.csv"), Path(folder, "hour.csv.gz")
        plain.write_bytes(hour.to_csv())
        packed.write_bytes(gzip.compress(plain.read_bytes()))
        for path in (plain, packed):
            np.testing.assert_allclose(replay(path), hour.impacts_s, atol=0.1)
        plain_s, packed_s, read_s = best_cpu_s(
            lambda: replay(plain),
            lambda: replay(packed),
            lambda: np.loadtxt(plain, delimiter=",", skiprows=1),
        )
        long = Path(folder, "ten-hours.csv")
        write_ten_times(hour, duration_s, long)
        impacts_s = [t + number * duration_s for number in range(10) for t in hour.impacts_s]
        np.testing.assert_allclose(replay(long), impacts_s, atol=0.1)
        long_s, ten_s = best_cpu_s(
            lambda: replay(long), lambda: [replay(plain) for _ in range(10)], rounds=2
        )
        long_kb, hour_kb = peak_kb(long), peak_kb(plain)
    yield Comparison("Replay an hour at 100 Hz", plain_s, "real time", duration_s, 0)
    yield Comparison("The same", plain_s, "numpy.loadtxt alone", read_s, 1 / 3)
    yield Comparison("The same, gzipped", packed_s, "numpy.loadtxt alone", read_s, 1 / 4)
    yield Comparison("Replay ten hours", long_s, "10 × one hour", ten_s, 1 / 1.2)
    yield Comparison("Replay ten hours, memory", long_kb, "one hour", hour_kb, 1 / 1.1, "kB")
