"""`help`, `cancel` and `battery` among a wearable's readings."""

import random
import struct

import pytest

from pibayes.wire import WireSettings, make_parser
from pibayes.wire.notices import MAX_WAITING
from support.frames import ENCODERS

MOTION = ("t", "ax", "ay", "az")
HELP, CANCEL, BATTERY = ("help", None), ("cancel", None), ("battery", 37)


def parser_for(name):
    keys = {"rate_hz": 100} if "wit" in name else {"columns": MOTION} if name == "csv" else {}
    return make_parser(WireSettings(name, number_columns=frozenset(MOTION), **keys))


def rest(name, first, count):
    return b"".join(ENCODERS[name](n / 100, 0, 0, 1) for n in range(first, first + count))


def hear(parser, data, size=1 << 20):
    notices = []
    for start in range(0, len(data), size):
        parser.feed(data[start : start + size])
        notices += parser.take_notices()
    return notices


@pytest.mark.parametrize("name", ["csv", "jsonl"])
@pytest.mark.parametrize(
    ("said", "lines"),
    [
        ([HELP], ["help", " HELP! ", "Help.", '{"help": true}', '{"help":1}', "{'help': True}"]),
        ([HELP], ["help\0", "\0help", "2990,help", "3.00,0.0help", "\ufffdHELP"]),
        ([CANCEL], ["cancel", "Cancel\r", "cancel:1", '{"cancel":true}', '{ "Cancel" : "true" }']),
        ([BATTERY], ["battery 37", "Battery: 37%", "battery=37.00", "battery,37", "battery\t37 %"]),
        ([BATTERY], ['{"battery": 37}', '{"battery":36.8}', '{"battery": "37%"}']),
        ([HELP, BATTERY], ['{"t": 3, "help": true, "cancel": false, "battery": 37}']),
        ([], ['{"help": false}', '{"help": null}', "help:0", "help:", '{"battery": true}']),
        ([], ["battery 3.70", "battery 3.7V", "battery 3700", "battery -1", "battery low"]),
        ([], ["type help for a list", "helper", "help menu", "cancelled", "no help"]),
    ],
)
def test_lines_as_boards_print_them(name, said, lines):
    for line in lines:
        for size in (1, 1 << 20):
            parser = parser_for(name)
            data = rest(name, 0, 300) + line.encode() + b"\n" + rest(name, 300, 20)
            assert hear(parser, data, size) == [(*notice, 2.99) for notice in said], line
            assert (parser.readings, parser.damaged) == (320, 0), line
            assert not (said and parser.skipped), line


def test_beside_a_reading_it_comes_after_that_reading():
    parser = parser_for("jsonl")
    data = b'cancel\n{"t": 5, "ax": 0, "ay": 0, "az": 1, "help": true, "battery": 37}\n'
    assert hear(parser, data) == [(*CANCEL, None), (*HELP, 5), (*BATTERY, 5)]
    assert (parser.readings, parser.skipped) == (1, 0)


@pytest.mark.parametrize("name", ["csv", "jsonl"])
@pytest.mark.parametrize(("own_ms", "after_t"), [(3000, 3), (2500, 2.5), (500, None)])
def test_a_cancel_is_dated_by_its_own_time(name, own_ms, after_t):
    parser = make_parser(
        WireSettings(name, MOTION, number_columns=frozenset(MOTION), time_unit="ms")
    )
    data = ENCODERS[name](2990, 0, 0, 1) + b'{"t": %d, "cancel": true}\n' % own_ms
    assert hear(parser, data) == [(*CANCEL, after_t)]


def test_a_menu_is_no_call_for_help():
    menu = "3) Help\n3. Help\n3 - help\n--help\n1. 输入 help\n".encode()
    assert hear(parser_for("csv"), menu) == []


def test_help_beside_a_phones_readings():
    entry = b'{"name": "totalacceleration", "time": 5, "values": {"x": 0, "y": 0, "z": 9.8}}'
    data = b'{"help": true, "payload": [%s]}\n' % entry
    assert hear(parser_for("sensor-logger"), data) == [(*HELP, 0)]


def test_help_is_heard_as_the_first_line_of_a_running_sensor():
    parser = parser_for("csv")
    parser.reset(mid_stream=True)
    assert hear(parser, b"help\n") == [(*HELP, None)]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("csv", b"help\ncancel\n"),
        ("jsonl", b'{"word": "help", "help": true}\n{"word": "a", "battery": 3}\n'),
    ],
)
def test_a_tables_values_are_not_notices(name, data):
    parser = make_parser(WireSettings(name, ("word",), text_columns=frozenset({"word"})))
    assert (hear(parser, data), parser.readings) == ([], 2)


@pytest.mark.parametrize("name", ENCODERS)
def test_noise_says_nothing(name):
    assert hear(parser_for(name), random.Random(1).randbytes(100_000)) == []


def test_levels_that_nobody_takes_are_bounded_and_push_out_no_call():
    parser = parser_for("csv")
    parser.feed(b"help\n" + b"battery 37\n" * 1000)
    notices = parser.take_notices()
    assert (notices[0].word, len(notices)) == ("help", MAX_WAITING)


@pytest.mark.parametrize(
    ("centivolts", "percents"),
    [(420, [100]), (382, [60]), (360, [15]), (340, [5]), (320, [0]), (0, [])],
)
def test_witmotions_battery_reply(centivolts, percents):
    name = "witmotion-20"
    reply = b"\x55\x71\x64\x00" + struct.pack("<H", centivolts) + bytes(14)
    other_register = b"\x55\x71\x3a\x00" + reply[4:]
    data = rest(name, 0, 3) + reply + other_register + rest(name, 3, 3)
    for size in (1, 1000):
        parser = parser_for(name)
        assert hear(parser, data, size) == [("battery", percent, 0.02) for percent in percents]
        assert (parser.readings, parser.skipped) == (6, 0)
