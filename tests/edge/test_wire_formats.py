"""Every format: real captures, any chunking, and recovery after garbage."""

import random
import struct
import tracemalloc

import numpy as np
import pytest

from pibayes.wire import WireSettings, make_parser
from support.frames import ENCODERS, openlog_artemis, witmotion_20

MOTION = ("t", "ax", "ay", "az")


def parser_for(name, **keys):
    usual = {"rate_hz": 100} if "wit" in name else {"columns": MOTION} if name == "csv" else {}
    return make_parser(WireSettings(name, number_columns=frozenset(MOTION), **usual | keys))


def decode(parser, *chunks):
    batches = filter(None, map(parser.feed, chunks))
    return np.hstack([np.empty((4, 0)), *([batch[c] for c in MOTION] for batch in batches)]).T


def motion(rng, count):
    return [(n / 100, *(rng.randint(-64, 64) / 8 for _ in range(3))) for n in range(count)]


def encode(name, rows):
    return b"".join(ENCODERS[name](*row) for row in rows)


@pytest.mark.parametrize(
    ("file", "name", "count", "first", "mean_g"),
    [
        ("wt901ble-100hz.bin", "witmotion-20", 288, (0.7690, 0.2168, 0.8091), 1.0088),
        ("wt901blecl-rest.bin", "witmotion-20", 4, (-0.0088, 0, 1.0020), 1.0020),
        ("wt61c-cycle.bin", "witmotion-11", 1, (0, -0.0005, 1.0034), 1.0034),
        ("openlog-artemis.csv", "openlog-artemis", 1, (-0.6387, 0.1533, 0.7822), 1.0214),
    ],
)
def test_real_captures(shared_data, file, name, count, first, mean_g):
    parser = parser_for(name)
    rows = decode(parser, (shared_data / "serial" / file).read_bytes())
    assert (len(rows), parser.skipped) == (count, 0)
    assert rows[0, 1:] == pytest.approx(first, abs=1e-4)
    assert np.linalg.norm(rows[:, 1:], axis=1).mean() == pytest.approx(mean_g, abs=1e-4)


@pytest.mark.parametrize("name", ENCODERS)
@pytest.mark.parametrize("seed", range(12))
def test_any_chunking_and_recovery_after_garbage(name, seed):
    rng = random.Random(seed)
    rows = motion(rng, 60)
    data = encode(name, rows[:30]) + rng.randbytes(rng.randint(1, 300)) + encode(name, rows[30:])
    whole, cut = parser_for(name), parser_for(name)
    got = decode(whole, data)
    ends = [0, *sorted(rng.sample(range(len(data)), 400)), len(data)]
    assert np.array_equal(got, decode(cut, *map(data.__getitem__, map(slice, ends, ends[1:]))))
    assert whole.skipped == cut.skipped > 0
    assert len(got) in (59, 60)
    assert got[:30] == pytest.approx(np.array(rows[:30]))
    assert got[-29:, 1:] == pytest.approx(np.array(rows)[-29:, 1:])


@pytest.mark.parametrize("name", ENCODERS)
def test_endless_line_is_dropped_in_bounded_memory(name):
    parser = parser_for(name)
    tracemalloc.start()
    for _ in range(100):
        parser.feed(b"7" * 4000)
    held_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held_bytes < 100_000
    assert len(decode(parser, b"\n" + encode(name, motion(random.Random(0), 3)))) == 3
    assert parser.skipped


@pytest.mark.parametrize("kept", range(2, 20))
def test_frame_that_lost_bytes_is_never_an_impact(kept):
    frame = witmotion_20(0, 0, 1)
    rows = decode(parser_for("witmotion-20"), frame * 3 + frame[:kept] + frame * 3)
    assert rows[:, 1:].tolist() == [[0, 0, 1]] * 6


def test_status_text_is_neither_reading_nor_header():
    parser = parser_for("csv", columns=MOTION[1:], rate_hz=100)
    assert decode(parser, b"card ready\n0,0,1\n1) settings\n0,0,2\n")[:, 3].tolist() == [1, 2]
    assert parser.skipped == 2


def test_artemis_time_runs_on_through_midnight():
    rows = decode(parser_for("openlog-artemis"), *(openlog_artemis(t, 0, 0, 1) for t in (86399, 0)))
    assert np.diff(rows[:, 0]).tolist() == [1]


def test_artemis_started_mid_stream_uses_its_columns():
    parser = parser_for("openlog-artemis", columns=("rtcTime", "aZ", "aY", "aX"))
    assert decode(parser, b"0,0,\r\n00:00:01.50,1000,0,500,\r\n").tolist() == [[1.5, 0.5, 0, 1]]


@pytest.mark.parametrize("az", ["true", "null", "NaN", "1e999", "[1]", '"x"', "9" * 400])
def test_json_line_without_a_good_axis_is_skipped(az):
    parser = parser_for("jsonl")
    assert parser.feed(b'{"t":0,"ax":0,"ay":0,"az":%s}\n' % az.encode()) is None
    assert parser.skipped == 1


def test_json_units_case_and_extra_keys():
    parser = parser_for("jsonl", time_unit="ms", accel_unit="mg")
    line = b'{"T":1500,"aX":0,"ay":"500","az":1000,"battery":{"v":3}}\r\n'
    assert decode(parser, line).tolist() == [[1.5, 0, 0.5, 1]]


def test_witmotion_needs_its_rate():
    with pytest.raises(ValueError, match="rate_hz"):
        parser_for("witmotion-11", rate_hz=None)


def dated_frame(*axes, ms=0):
    return witmotion_20(*axes) + struct.pack("<6BH", 27, 1, 31, 23, 59, 59, ms)


@pytest.mark.parametrize("seed", range(8))
def test_witmotions_dated_frames(seed):
    rng = random.Random(seed)
    rows = [list(row[1:]) for row in motion(rng, 40)]
    frames = [dated_frame(*row, ms=rng.randrange(1000)) for row in rows]
    frames.insert(9, b"\x55\x71\x64\x00\x7e\x01" + bytes(14))
    data = b"".join(frames)
    for chunks in ([data], [bytes([byte]) for byte in data]):
        parser = parser_for("witmotion-20")
        assert (decode(parser, *chunks)[:, 1:].tolist(), parser.skipped) == (rows, 0)
        assert [notice.percent for notice in parser.take_notices()] == [60]
        assert decode(parser, rng.randbytes(99), *chunks)[:, 1:].tolist() == rows


@pytest.mark.parametrize("lost", range(1, 26))
def test_dated_frame_that_lost_bytes_is_never_an_impact(lost):
    frame = dated_frame(0, 0, 1)
    rows = decode(parser_for("witmotion-20"), frame * 3 + frame[:2] + frame[2 + lost :] + frame * 3)
    assert rows[:, 1:].tolist() == [[0, 0, 1]] * 6


def iso_line(t, time_format, rate_hz):
    time = f"2030-01-07T{int(t // 3600) % 24:02}:{int(t // 60) % 60:02}:" + time_format(t % 60)
    return f"{time},0,0,1000,0,0,0,0,0,0,21.5,{rate_hz},\r\n".encode()


@pytest.mark.parametrize("zone", ["", "Z", "+08:00", "-03:30"])
@pytest.mark.parametrize("header", ["", "rtcDate,rtcTime,", "rtcTime,", "rtcDate,"])
def test_artemis_iso_dates(zone, header):
    header = header and header + "aX,aY,aZ,gX,gY,gZ,mX,mY,mZ,imu_degC,output_Hz,\r\n"
    times = 86399.5 + np.arange(100) / 100
    data = b"".join(iso_line(t, lambda s: f"{s:05.2f}{zone}", 100) for t in times)
    rows = decode(parser_for("openlog-artemis"), b"\xfe\x01,2\n" + header.encode() + data)
    assert rows == pytest.approx(np.array([[t, 0, 0, 1] for t in times]), abs=1e-6)


@pytest.mark.parametrize(("rate_hz", "stated_hz"), [(50, 50), (97.3, 97.3), (50, 0), (100, 70)])
def test_artemis_iso_dates_in_whole_seconds_are_spread(rate_hz, stated_hz):
    times = 86390.4 + np.arange(int(20 * rate_hz)) / rate_hz
    data = b"".join(iso_line(t, lambda s: f"{int(s):02}+00:00", stated_hz) for t in times)
    got = decode(parser_for("openlog-artemis"), data)[:, 0]
    bytewise = decode(parser_for("openlog-artemis"), *(bytes([byte]) for byte in data))
    assert np.array_equal(got, bytewise[:, 0])
    assert (np.diff(got) > 0).all()
    settled = times > times[0] + 4
    assert np.abs(got - times)[settled].max() < 2.5 / rate_hz


def test_artemis_prefers_the_hundredths_beside_an_iso_date():
    line = iso_line(61, lambda _: "01+08:00,00:01:01.25", 100)
    parser = parser_for("openlog-artemis")
    assert decode(parser, line, line.replace(b",1000,", b",")).tolist() == [[61.25, 0, 0, 1]]
