"""The phone app's stream. The messages are made here, from the app's documentation."""

import json
import random

import numpy as np
import pytest

from pibayes.commands.demo.signal import simulate_fall
from pibayes.wire import WireSettings, make_parser
from pibayes.wire.sensor_logger import MAX_MESSAGE_BYTES, NO_GRAVITY, TWO_PHONES
from support.sensor_bench import Bench

MOTION = ("t", "ax", "ay", "az")
START_NS = 1_798_000_000_123_456_789
G = 9.80665


def new_parser(**keys):
    return make_parser(WireSettings("sensor-logger", number_columns=frozenset(MOTION), **keys))


def value_g(name, t):
    """Gravity turns steadily, so that only a join by time gives the right sum."""
    motion, gravity = np.array([np.sin(9 * t), 0.5, 0]), np.array([t / 100, 0, 1 - t / 100])
    return {"accelerometer": motion, "gravity": gravity}.get(name, motion + gravity)


def entries(name, second, late_ms=0):
    return [
        {
            "name": name,
            "time": START_NS + ms * 10**6,
            "accuracy": 3,
            "values": dict(zip("zyx", value_g(name, ms / 1000)[::-1] * G, strict=True)),
        }
        for ms in range(second * 1000 + late_ms, (second + 1) * 1000, 10)
    ]


def message(*sensors, session="a", device="phone"):
    payload = [entry for sensor in sensors for entry in sensor]
    whole = {"messageId": 0, "sessionId": session, "deviceId": device, "payload": payload}
    return json.dumps(whole).encode() + b"\n"


def read(parser, *chunks):
    """The times, having checked that each reading has its right value."""
    batches = list(filter(None, map(parser.feed, chunks)))
    rows = np.hstack([np.empty((4, 0)), *([batch[c] for c in MOTION] for batch in batches)]).T
    times = rows[:, 0] + round((parser.epoch_s or 0) - START_NS / 1e9, 3)
    for t, row in zip(times, rows, strict=True):
        assert np.allclose(row[1:], value_g("total", t), rtol=0, atol=1e-9)
    return [round(t * 1000) for t in times]


OTHERS = [{"name": "location", "time": 1, "values": {"latitude": 3}}, {"name": "test"}, 7]
ALL_THREE = ("accelerometer", "gravity", "totalacceleration")
STREAMS = {
    "android": lambda s: [message(OTHERS, *(entries(name, s) for name in ALL_THREE))],
    "android, a sensor a message": lambda s: [message(entries(name, s)) for name in ALL_THREE],
    "android, total alone": lambda s: [message(entries("TotalAcceleration", s)[::-1])],
    "ios": lambda s: [message(entries("gravity", s), OTHERS, entries("accelerometer", s))],
    "ios, apart": lambda s: [message(entries(name, s)) for name in ALL_THREE[:2]],
}


@pytest.mark.parametrize("stream", STREAMS)
@pytest.mark.parametrize("size", [1, 977, 1 << 30])
def test_each_moment_comes_once_with_gravity(stream, size):
    data = b"".join(line for second in range(2) for line in STREAMS[stream](second))
    parser = new_parser()
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    assert read(parser, *chunks) == list(range(0, 2000, 10))
    assert (parser.readings, parser.skipped, parser.problem) == (200, 0, None)


@pytest.mark.parametrize("seed", range(5))
def test_rows_that_do_not_line_up_are_joined_in_any_order(seed):
    lines = [message(entries("accelerometer", second, late_ms=4)) for second in range(5)]
    lines += [message(entries("gravity", second)) for second in range(6)]
    random.Random(seed).shuffle(lines)
    assert sorted(read(new_parser(), *lines)) == list(range(4, 5000, 10))


def test_gravity_is_not_guessed_across_a_lost_message():
    motion = [entries("accelerometer", second) for second in range(3)]
    lines = [message(*motion), message(entries("gravity", 0), entries("gravity", 2))]
    assert read(new_parser(), *lines) == [*range(0, 1000, 10), *range(2000, 3000, 10)]


def test_a_new_session_keeps_the_clock_and_may_have_other_sensors():
    parser = new_parser()
    later = message(entries("accelerometer", 9), entries("gravity", 9), session="b", device="new")
    times = read(parser, message(entries("totalacceleration", 0)), later)
    assert times == [*range(0, 1000, 10), *range(9000, 10_000, 10)]
    assert parser.epoch_s == START_NS / 1e9


@pytest.mark.parametrize("name", ["accelerometer", "gravity", "gyroscope"])
def test_a_stream_without_gravity_is_named_until_it_is_mended(name):
    parser = new_parser()
    assert read(parser, message(entries(name, 0))) == []
    assert parser.problem == NO_GRAVITY
    assert read(parser, message(entries("totalacceleration", 5), session="b"))
    assert parser.problem is None


def test_a_second_phone_is_named_and_not_mixed_in():
    parser = new_parser()
    for second in range(20):
        own = entries("totalacceleration", second)
        assert len(read(parser, message(own))) == 100
        if second < 8:
            intruding = read(parser, message(own, device="other", session="b"))
        if second == 7:
            assert (intruding, parser.problem) == ([], TWO_PHONES)
    assert parser.problem is None


def test_a_megabyte_is_read_and_more_than_the_limit_is_not():
    parser = new_parser()
    line = message(*(entries(name, s) for s in range(45) for name in ALL_THREE[:2]))
    assert len(line) > 1_000_000
    assert len(read(parser, line)) == 4500
    assert read(parser, line[:-2] + b" " * MAX_MESSAGE_BYTES + b"}\n") == []
    assert parser.skipped == 1


@pytest.mark.parametrize(
    "spoilt",
    [{"time": time} for time in (None, "soon", True, -1, 10**400, float("nan"), float("inf"))]
    + [{"values": {"x": x, "y": 0, "z": 0}} for x in (None, "1", True, 10**400, float("nan"))]
    + [{"values": values} for values in (None, [], {"x": 1})],
)
def test_a_spoilt_row_costs_only_itself(spoilt):
    rows, parser = entries("totalacceleration", 0), new_parser()
    rows[0] |= spoilt
    assert read(parser, message(rows)) == list(range(10, 1000, 10))
    assert parser.damaged == 1


def test_it_recovers_after_garbage_and_hears_help():
    parser, line = new_parser(), message(entries("totalacceleration", 0))
    garbage = random.Random(0).randbytes(500) + b"\n[]\n" + b"[" * 9000 + b"\n" + line[:700]
    assert len(read(parser, garbage + b"\n" + line + b'{"help": true}\n')) == 100
    assert parser.take_notices() == [("help", None, 0.99)]


@pytest.mark.parametrize("keys", [{"accel_unit": "g"}, {"counts_per_g": 9}, {"time_unit": "ms"}])
def test_units_are_the_apps_own(keys):
    with pytest.raises(ValueError, match=f"remove {next(iter(keys))}"):
        new_parser(**keys)


def test_a_simulated_fall_is_found_through_an_iphones_reversed_halves(tmp_path):
    fall = simulate_fall()
    times, *axes = (fall.readings[name] for name in MOTION)
    total = -G * np.array(axes)
    gravity = np.array([np.convolve(axis, np.ones(51) / 51, "same") for axis in total])
    halves = [
        [
            {
                "name": name,
                "time": START_NS + round(t * 1e9),
                "values": dict(zip("xyz", row, strict=True)),
            }
            for t, row in zip(times, values.T, strict=True)
        ]
        for name, values in (("accelerometer", total - gravity), ("gravity", gravity))
    ]
    bench = Bench(tmp_path, format="sensor-logger", columns=())
    for start in range(0, len(times), 50):
        bench.wait(0.5, b"".join(message(half[start : start + 50]) for half in halves))
    bench.wait(4)
    falls_s = [found.row.t for found in bench.findings if found.prediction.label == "fall"]
    assert falls_s == pytest.approx(fall.impacts_s, abs=0.1)
