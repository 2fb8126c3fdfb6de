"""A stream's bytes wait a moment in the serial reader, and that changes nothing but the cost."""

import threading

import numpy as np
import pytest

from pibayes.guard.pace import Pace
from pibayes.service.clock import Clock
from pibayes.service.config import Config, SensorConfig
from pibayes.service.loop import Loop
from pibayes.sources import Data, Needs, Opened, gathering, make_source
from pibayes.wire.counted_clock import CountedClock
from support.sensor import FakeSensor


class Line:
    def __init__(self, path, needs):
        self.chunks, self.events = [], []
        self.sensor = FakeSensor(path).plug_in()
        self.loop = Loop(Clock(), self.events.append)
        sensor = SensorConfig("s", str(path), ())
        self.port = make_source(Config(path, "d", path, (sensor,)), sensor, self.loop, needs)

    def hear(self, event):
        if isinstance(event, Data):
            self.chunks.append(event.chunk)
        else:
            self.events.append("opened" if isinstance(event, Opened) else "lost")

    def send(self, data):
        self.sensor.write(data)
        self.sensor.wait_until_read()

    def run_until(self, condition):
        self.loop.run_until(condition, 10)
        assert condition()


@pytest.fixture
def line(request, tmp_path, monkeypatch):
    """A port whose reader would gather for as long as it can."""
    monkeypatch.setattr(gathering, "GATHER_S", 1e12)
    monkeypatch.setattr(gathering, "PAUSE_S", 1e12)
    line = Line(tmp_path / "port", Needs(is_stream=getattr(request, "param", True)))
    line.port.start(line.hear)
    line.run_until(lambda: line.events == ["opened"])
    yield line
    line.sensor.unplug()
    line.port.stop()
    line.run_until(line.port.is_stopped)


def test_gathered_bytes_outlive_an_unplugging(line):
    line.send(b"1\n")
    line.send(b"2\n")
    line.sensor.unplug()
    line.run_until(lambda: "lost" in line.events)
    assert line.chunks == [b"1\n2\n"]


@pytest.mark.parametrize("line", [False], indirect=True)
def test_rows_and_events_do_not_wait(line):
    for count in (1, 2, 3):
        line.send(b"1\n")
        line.run_until(lambda count=count: len(line.chunks) == count)


@pytest.mark.parametrize("call", [b"help\n", b"HELP\r\n", b'{"help": true}\n'])
def test_a_call_for_help_does_not_wait(line, call):
    for piece in (b"1\n", call[:3], call[3:-2], call[-2:]):
        line.send(piece)
    line.run_until(lambda: b"".join(line.chunks).startswith(b"1\n" + call.strip()))


def test_a_pause_ends_the_wait(line, monkeypatch):
    line.send(b"1\n")
    monkeypatch.setattr(gathering, "PAUSE_S", 0.1)
    line.run_until(lambda: line.chunks == [b"1\n"])


def test_a_port_that_the_loop_is_behind_on_loses_nothing_and_holds_up_no_other(
    line, tmp_path, monkeypatch
):
    monkeypatch.setattr(gathering, "GATHER_S", 1e-6)
    monkeypatch.setattr(gathering, "LOOK_EVERY_S", 0.001)
    flood = bytes(range(256)) * 4000
    writer = threading.Thread(target=line.sensor.write, args=[flood])
    writer.start()
    other = Line(tmp_path / "other", Needs(is_stream=True))
    other.port.start(other.hear)
    for count in range(1, 20):
        other.send(b"1\n")
        other.run_until(lambda count=count: len(other.chunks) == count)
    other.sensor.unplug()
    other.port.stop()
    assert writer.is_alive()
    line.run_until(lambda: b"".join(line.chunks) == flood)


def test_stopping_hands_over_what_was_gathered(line, monkeypatch):
    line.send(b"1\n")
    line.port.stop()
    monkeypatch.setattr(gathering, "GATHER_S", 1e-6)
    line.run_until(lambda: line.port.is_stopped() and line.chunks == [b"1\n"])


def gathered(arrivals_s):
    """Each chunk's arrival, count and length in time, by the reader's rule."""
    ends = (np.diff(arrivals_s) > 0.1) | (np.diff(arrivals_s // 0.5) > 0)
    chunks = np.split(arrivals_s, np.flatnonzero(ends) + 1)
    return [(chunk[0], len(chunk), chunk[-1] - chunk[0]) for chunk in chunks]


@pytest.mark.parametrize("silence_s", [0.3, 0.45, 0.8, 2.0])
@pytest.mark.parametrize("from_s", np.arange(3, 3.5, 0.06))
@pytest.mark.parametrize("is_late", [False, True], ids=["lost", "late"])
def test_a_counted_clock_jumps_by_what_was_lost(silence_s, from_s, is_late):
    sent_s = np.arange(400) / 50 + 0.001
    is_silent = (sent_s > from_s) & (sent_s < from_s + silence_s)
    if is_late:
        arrivals_s = np.where(is_silent, from_s + silence_s, sent_s)
    else:
        arrivals_s = sent_s = sent_s[~is_silent]
    clock, times = CountedClock(50), []
    for arrival_s, count, gathered_s in gathered(arrivals_s):
        clock.note_arrival(arrival_s, gathered_s)
        times += clock.stamp(count).tolist()
    assert times == pytest.approx(sent_s, abs=0.03)


@pytest.mark.parametrize("real_hz", [20, 50, 100])
def test_the_real_rate_is_still_measured(real_hz):
    pace = Pace(50)
    for arrival_s, count, _ in gathered(np.arange(7 * real_hz) / real_hz + 0.123):
        pace.feed(count, arrival_s)
    assert (pace.is_measured, pace.rate_hz) == (True, real_hz)
