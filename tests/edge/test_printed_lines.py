"""The `csv` format, as boards' example programs print it."""

import random

import pytest

from pibayes.wire import WireSettings, make_parser

AXES = ("ax", "ay", "az")
MOTION = frozenset({"t", *AXES})
LABELLED = [
    "ax:{} ay:{} az:{}",
    "ax:{},ay:{},az:{}",
    "ax: {}, ay: {}, az: {},",
    "AX={}\tAY={}\tAZ={}\t",
    "aX = {} | aY = {} | aZ = {} | tmp = 24.5",
    "AccelX:{},AccelY:{},AccelZ:{},GyroX:7,GyroY:8,GyroZ:9",
    "gx:7 gy:8 gz:9 acc_x:{}; acc_y:{}; acc_z:{}; state:ok",
    "X: {}  Y: {}  Z: {}  m/s^2 ",
    "x={}g y={}g z={}g",
    "ax(g): {} ay(g): {} az(g): {}",
    "ax {} ay {} az {}",
    "Acceleration X: {}, Y: {}, Z: {} m/s²",
    "(x={}, y={}, z={})",
    "az:{2} ax:{0} ay:{1}",
]
IN_ORDER = [
    "{}\t{}\t{}",
    "{}\t{}\t{}\t",
    "  {}   {} {}",
    "{};{};{}",
    "{}; {}; {};",
    "{},{},{};",
    "{} | {} | {}",
    "({}, {}, {})",
    "({},{},{}),",
    "[{}, {}, {}]",
    "[ {} {}  {} ]",
    "<{},{},{}>",
    "Acceleration (m/s^2): ({}, {}, {})",
    "accel: {} {} {}",
]


def parser_for(columns=AXES, **keys):
    return make_parser(WireSettings("csv", columns, MOTION, **{"rate_hz": 50} | keys))


def read(parser, data, size=1 << 20, names=AXES):
    batches = (parser.feed(data[start : start + size]) for start in range(0, len(data), size))
    return [row for b in batches if b for row in zip(*(b[n].tolist() for n in names), strict=True)]


def printed(form, rows):
    return "".join(form.format(*row) + "\r\n" for row in rows).encode()


@pytest.mark.parametrize("form", LABELLED + IN_ORDER)
def test_whole_bytewise_and_after_garbage(form):
    rng = random.Random(form)
    rows = [(round(rng.gauss(0, 3), 2), rng.choice([0, -2, 1e-05]), 9.79) for _ in range(20)]
    data = printed(form, rows)
    for size in (1, 50, 1 << 20):
        parser = parser_for()
        assert (read(parser, data, size), parser.skipped) == (rows, 0)
        assert read(parser, rng.randbytes(200) + b"\n" + data, size) == rows


@pytest.mark.parametrize("form", LABELLED)
def test_labels_need_no_columns(form):
    assert read(parser_for(()), printed(form, [(1, 2, 3)]) + b"4,5,6\n") == [(1, 2, 3)]


@pytest.mark.parametrize(
    "data",
    [
        b"t:1500 ax:0.5 ay:0 az:1\n",
        b"time=1500ms x=0.5 y=0 z=1\n",
        b"az\tay\tax\tt\n1\t0\t0.5\t1500\n",
        b"t ax ay az\n1500 0.5 0 1\n",
        b"t;ax;ay;az\n1500;0,5;0,0;1,0\n",
    ],
)
def test_the_clock_and_a_header(data):
    parser = parser_for((), rate_hz=None, time_unit="ms")
    assert (read(parser, data, names=("t", *AXES)), parser.skipped) == ([(1.5, 0.5, 0, 1)], 0)


@pytest.mark.parametrize(
    "line",
    [
        "Rotation X: 1, Y: 2, Z: 3 rad/s",
        "gx:1 gy:2 gz:3",
        "Offsets: 120 -40 16000",
        "ax:1 ay:2",
        "ax:1 ay:2 az:nan",
        "ax:1 ay:2 az:3.4.5",
        "ax:1 ay:2 az:3ax:1 ay:2 az:3",
        "ax:1 ay:2 ax:1 ay:2 az:3",
        "57, 0.0, 1.0)",
        "(0.1, 0.0, 1",
        "1 2,0,1",
        "1\t2",
        "1\t2\t3\t4",
        '{"ax": 1, "ay": 2, "az": 3}',
    ],
)
def test_other_lines_are_never_read(line):
    parser = parser_for()
    assert (read(parser, line.encode() + b"\n"), parser.skipped) == ([], 1)


@pytest.mark.parametrize("form", ["{}\t{}\t{}", "({}, {}, {})", "ax:{} ay:{} az:{}"])
def test_a_cut_line_is_no_impact_and_a_spoilt_one_is_damage(form):
    line = printed(form, [(-0.057, 0.012, 0.998)])
    for cut in range(1, len(line)):
        parser = parser_for()
        assert {abs(row[0]) for row in read(parser, line[cut:] + line)} == {0.057}
    assert (read(parser, line.replace(b"12", b"#")), parser.damaged) == ([], 1)


@pytest.mark.parametrize("size", [1, 1 << 20])
def test_among_plain_readings_they_are_status_text_until_they_last(size):
    parser, plain, other = parser_for(), b"0,0,1\n" * 200, b"120 -40 16000\n"
    assert read(parser, (plain + other * 2) * 5 + plain, size) == [(0, 0, 1)] * 1200
    assert len(read(parser, other * 20, size)) == 15


def test_notices_beside_labelled_readings():
    parser = parser_for()
    read(parser, b"ax:0 ay:0 az:1 help:0\nax:0 ay:0 az:1 battery:37% help:1\ncancel\n")
    said = [("help", None, 0.02), ("battery", 37, 0.02), ("cancel", None, 0.02)]
    assert parser.take_notices() == said


@pytest.mark.parametrize("banner", [b"Sending ax ay az now\n", b"offsets ax ay az\n"])
def test_a_banner_that_names_the_axes_shuts_nothing_out(banner):
    assert read(parser_for(), banner + b"1,2,3\n") == [(1, 2, 3)]
    assert read(parser_for(()), banner + b"az,ay,ax\n3,2,1\n") == [(1, 2, 3)]
    assert read(parser_for(()), banner + b"az ay ax\n3 2 1\n") == [(1, 2, 3)]
