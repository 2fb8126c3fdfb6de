"""Readings wait in the serial reader only while they could raise no alert, and none is lost."""

import numpy as np
import pytest

from pibayes import load_model
from pibayes.commands.demo import signal as moves
from pibayes.pipeline import Pipeline
from pibayes.service.clock import Clock
from pibayes.service.config import Config, SensorConfig
from pibayes.service.loop import Loop
from pibayes.sources import Data, Needs, Opened, make_source, serial_port
from support.models import door_model, save
from support.sensor import FakeSensor


class Line:
    """A port whose reader would gather for an hour, if its receiver let it."""

    def __init__(self, path):
        self.patience_s = 3600.0
        self.chunks, self.events = [], []
        self.sensor = FakeSensor(path).plug_in()
        self.loop = Loop(Clock(), self.events.append)
        sensor = SensorConfig("s", str(path), ())
        config = Config(path, "d", path, (sensor,))
        self.port = make_source(
            config, sensor, self.loop, Needs(patience_s=lambda: self.patience_s)
        )

    def hear(self, event):
        if isinstance(event, Data):
            self.chunks.append(event.chunk)
        else:
            self.events.append("opened" if isinstance(event, Opened) else "lost")

    def send(self, data):
        self.sensor.write(data)
        self.sensor.wait_until_read()

    def run_until(self, condition):
        self.loop.run_until(condition, 30)
        assert condition()


@pytest.fixture
def line(tmp_path, monkeypatch):
    monkeypatch.setattr(serial_port, "MAX_GATHER_S", 3600.0)
    monkeypatch.setattr(serial_port, "END_GATHER_AFTER_QUIET_S", 3600.0)
    line = Line(tmp_path / "port")
    line.port.start(line.hear)
    line.run_until(lambda: line.events == ["opened"])
    yield line
    line.sensor.unplug()
    line.port.stop()
    line.run_until(line.port.is_stopped)


def test_gathered_bytes_outlive_an_unplugging(line):
    line.send(b"1\n")
    line.run_until(lambda: line.chunks)
    line.send(b"2\n")
    line.send(b"3\n")
    line.sensor.unplug()
    line.run_until(lambda: "lost" in line.events)
    assert line.chunks == [b"1\n", b"2\n3\n"]


def test_bytes_that_are_needed_do_not_wait(line):
    line.patience_s = 0.0
    for count in (1, 2, 3):
        line.send(b"1\n")
        line.run_until(lambda count=count: len(line.chunks) == count)


def test_a_table_never_waits(tmp_path):
    save(door_model(), tmp_path / "door.json")
    assert Pipeline(load_model(tmp_path / "door.json")).due_t == -np.inf


@pytest.mark.parametrize("seed", range(3))
def test_no_impact_is_scored_before_it_was_said_to_be_due(seed):
    movements = [moves.walking(4 + seed / 3), moves.falling(), moves.lying(4), moves.standing_up()]
    readings = moves.simulate(movements * 3, rate_hz=100, seed=seed).readings
    pipeline, rows, patient = Pipeline(load_model("fall")), 0, 0
    for number, t in enumerate(readings["t"]):
        can_wait = t < pipeline.due_t
        found = pipeline.feed({name: v[number : number + 1] for name, v in readings.items()})
        assert not (found and can_wait)
        rows, patient = rows + len(found), patient + can_wait
    assert rows >= 3
    assert patient > 0.8 * len(readings["t"])
