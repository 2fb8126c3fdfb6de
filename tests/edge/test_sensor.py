"""A sensor's timers and health, on a fake clock."""

import pytest

from pibayes.commands.demo.signal import simulate_fall
from pibayes.sources.serial_port import UNPLUGGED
from support.models import door_model, save
from support.sensor_bench import Bench

# Standing, then an impact at t = 5 and half a second of lying still.
CUT_SHORT_FALL = "".join(
    f"{n / 100},{'0,0,1' if n < 495 else '5,0,0' if n < 505 else '1,0,0'}\n" for n in range(550)
).encode()


@pytest.fixture
def waist(tmp_path):
    return Bench(tmp_path)


@pytest.fixture
def door(tmp_path):
    return Bench(tmp_path, str(save(door_model(), tmp_path / "door.json")), ("door", "load"))


@pytest.mark.parametrize("noise", [b"", b"low battery\n"])
def test_impact_is_scored_three_seconds_after_the_last_reading(waist, noise):
    waist.sensor.received(CUT_SHORT_FALL[:2000])
    waist.wait(2)
    waist.sensor.received(CUT_SHORT_FALL[2000:])
    waist.wait(2.5, noise)
    assert waist.findings == []
    waist.wait(0.5, noise)
    assert [f.row.t for f in waist.findings if f.is_scored] == [pytest.approx(5, abs=0.1)]


@pytest.mark.parametrize("resumes", [False, True])
@pytest.mark.parametrize("stops_after_s", [0.7, 1.2, 1.7, 2.1, 2.5])
def test_fall_alerts_once_within_four_seconds_wherever_the_signal_stops(
    waist, stops_after_s, resumes
):
    fall = simulate_fall(seed=1)
    (impact_t,) = fall.impacts_s
    lines = fall.to_csv().splitlines(keepends=True)[1:]
    cut = int(fall.readings["t"].searchsorted(impact_t + stops_after_s))
    waist.sensor.received(b"".join(lines[:cut]))
    waist.wait((4 - stops_after_s) // 0.5 * 0.5)
    assert sum(finding.raises_alert for finding in waist.findings) == 1
    if resumes and stops_after_s > 1:
        waist.sensor.received(b"".join(lines[cut:]))
    waist.wait(5)
    (alert,) = [finding for finding in waist.findings if finding.raises_alert]
    assert [finding.row.t for finding in waist.findings].count(alert.row.t) == 1


def test_impact_is_scored_once_when_the_port_is_lost(waist):
    waist.sensor.received(CUT_SHORT_FALL)
    waist.sensor.lost(UNPLUGGED)
    assert [finding.is_scored for finding in waist.findings] == [True, False]
    assert waist.wait(20)["state"] == "failed"
    assert len(waist.findings) == 2


def test_motion_sensor_is_healthy_only_while_readings_come(waist):
    assert waist.wait(1)["state"] == "degraded"
    waist.sensor.received(b"0,0,0,1\n")
    assert waist.wait(9)["state"] == "ok"
    assert "silent" in waist.wait(1)["problems"][0]


def test_bytes_without_readings_name_what_to_check(waist):
    report = waist.wait(5, b"\x55\x61\x00\xff")
    assert report["state"] == "failed"
    assert "format, columns and baud" in report["problems"][0]


def test_quiet_event_line_is_healthy(door):
    door.sensor.received(b"card ready\n")
    assert door.wait(60)["state"] == "ok"


def test_unknown_values_raise_no_alert_and_count_against_health(door):
    assert door.wait(1, b"ajar,heavy\n")["state"] == "degraded"
    assert door.sensor.counters()["unusable_rows"] == 2
    assert not any(finding.raises_alert for finding in door.findings)
    assert door.wait(1, b"shut,low\n")["state"] == "ok"


def test_cut_first_line_is_never_a_reading(waist):
    waist.sensor.opened(mid_stream=True)
    waist.sensor.received(b"5,0,0,1\n12.06,0,0,1\n")
    counters = waist.sensor.counters()
    assert (counters["readings"], counters["skipped"]) == (1, 1)
