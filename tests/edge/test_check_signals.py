"""What `pibayes check` makes of a motion signal, on a clock that the signal itself moves."""

import json
import math
from functools import partial

import pytest

from pibayes.commands.check.sensors import check_models, check_signals
from pibayes.service.config import load_config
from pibayes.service.config.sources import SOURCE_KEYS, SourceKey
from pibayes.service.loop import Loop
from pibayes.sources import Data, Opened, Source
from support.clock import FakeClock
from support.service import FALL_SENSOR, write_config
from support.watcher import reraise


def walking(t):
    return f"{t:.3f},{0.1 * math.sin(9 * t):.4f},0.02,{1 + 0.1 * math.cos(7 * t):.4f}\n"


def clipped(t):
    return f"{t:.3f},{max(-2, min(2, 4 * math.sin(9 * t))):.4f},0.02,1\n"


@pytest.fixture
def check(tmp_path, monkeypatch):
    def check(line, rate_hz=50, source="port", **keys):
        clock = FakeClock()
        loop = Loop(clock, reraise)

        def send(emit, text):
            clock.advance(1 / rate_hz)
            if text:
                emit(Data(text.encode(), clock.monotonic_s()))

        class Scripted(Source):
            def start(self, emit):
                emit(Opened())
                for number in range(25 * rate_hz):
                    loop.post_at_once(partial(send, emit, line(number / rate_hz)))

            def is_stopped(self):
                return True

            def _start_reading(self):
                pass

        monkeypatch.setitem(globals(), "SCRIPTED", Scripted)
        monkeypatch.setitem(SOURCE_KEYS, source, SourceKey(f"{__name__}:SCRIPTED"))
        sensor = FALL_SENSOR | {source: "scripted"} | keys
        config = load_config(write_config(tmp_path, {}, [sensor]))
        return [each.line("en") for each in check_signals(config, check_models(config)[0], loop)]

    return check


def test_a_sound_signal_is_shown(check):
    shown, clipping = check(walking)
    assert shown.startswith("ok") and "50 a second" in shown and "ay=0.02" in shown
    assert clipping.startswith("note") and "no clipping seen" in clipping


@pytest.mark.parametrize(
    ("line", "rate_hz", "faults"),
    [
        (clipped, 10, ["Only 10", "2 g"]),
        (lambda t: f"{t * 1000:.0f},0.1,0.2,9.81\n", 50, ["their times say 0.05", "g → m/s²"]),
        (lambda t: f"{t:.3f},0.01,0.02,0.5\n", 50, ["now feel 0.5,"]),
        (lambda t: f"{t / 1000:.6f},0.01,0.02,1\n", 50, ["Correct time_unit"]),
        (lambda t: walking(t)[: 9 if round(t * 50) % 5 == 0 else None], 50, ["arrive damaged"]),
        (lambda t: walking(t) if t % 5 < 0.5 else "", 50, ["only part of the time"]),
        (lambda t: walking(t * 1.4), 50, ["arrive a second, but their times say 35.71"]),
        (lambda t: "", 50, ["nothing arrives"]),
    ],
    ids=["slow", "units", "half gravity", "time unit", "spliced", "patchy", "rate", "silent"],
)
def test_a_sensor_that_cannot_be_believed_fails(check, line, rate_hz, faults):
    said = check(line, rate_hz)
    for words in faults:
        assert any(words in each for each in said if each.startswith("FIX")), said


def test_a_phone_without_gravity_is_told_what_to_turn_on(check):
    def linear(t):
        row = {"name": "accelerometer", "time": round(t * 1e9), "values": dict.fromkeys("xyz", 0)}
        return json.dumps({"payload": [row]}) + "\n"

    (line,) = check(linear, format="sensor-logger")
    assert "Total Acceleration" in line


def batched(size, sent):
    """`sent` gives the numbers of the batches that go out in a batch's turn."""

    def line(t):
        turn, rest = divmod(round(t * 50), size)
        numbers = [n for batch in sent(turn) for n in range(batch * size, (batch + 1) * size)]
        return "" if rest else "".join(walking(n / 50) for n in numbers)

    return line


@pytest.mark.parametrize("size", [5, 50, 250])
@pytest.mark.parametrize(
    "sent", [lambda n: [n], lambda n: [n, n], lambda n: [[1, 0, 2][n % 3] + n // 3 * 3]]
)
def test_batches_that_come_late_or_twice_are_no_fault(check, size, sent):
    shown, _clipping = check(batched(size, sent), source="topic")
    assert shown.startswith("ok")


def test_lost_batches_are_a_fault(check):
    lines = check(batched(25, lambda n: [] if n % 2 else [n, n]), source="topic")
    assert any("heard only part of the time" in line for line in lines)
