"""Equipment alerts and standby, on a fake clock."""

from datetime import timedelta

import pytest

from pibayes.base.errors import PibayesError
from pibayes.service.config import load_config
from pibayes.service.config.sensor import Period
from pibayes.sources.serial_port import UNPLUGGED
from support.frames import witmotion_11, witmotion_20
from support.models import door_model, save
from support.sensor_bench import Bench
from support.service import FALL_SENSOR, write_config


def still(rate_hz):
    return lambda now_s: "".join(
        f"{now_s + n / rate_hz},0,0,1\n" for n in range(rate_hz // 2)
    ).encode()


def door(folder, **keys):
    return Bench(folder, str(save(door_model(), folder / "door.json")), ("door", "load"), **keys)


def test_one_outage_is_one_alert_until_readings_return(tmp_path):
    bench = Bench(tmp_path)
    bench.wait(9)
    assert bench.open_causes == []
    bench.wait(1)
    assert bench.open_causes == ["no_readings"]
    bench.sensor.lost(UNPLUGGED)
    bench.wait(20)
    bench.sensor.opened(mid_stream=False)
    assert len(bench.wait(20, b"noise\n")["problems"]) == 1
    assert bench.wait(29, still(100))["state"] == "degraded"
    assert bench.open_causes == ["no_readings"]
    assert bench.wait(3, still(100))["state"] == "ok"
    assert (bench.open_causes, bench.alerts.raised_count) == ([], 1)


@pytest.mark.parametrize("jump_h", [6, -6])
def test_dropouts_and_clock_jumps_raise_nothing(tmp_path, jump_h):
    bench = Bench(tmp_path)
    for _ in range(5):
        bench.wait(60, still(20))
        bench.sensor.lost(UNPLUGGED)
        bench.loop.clock.wall += timedelta(hours=jump_h)
        bench.wait(8)
        bench.sensor.opened(mid_stream=False)
    assert bench.alerts.raised_count == 0


@pytest.mark.parametrize(
    ("sending", "cause"), [(still(10), "slow"), (b"7,0,0,1\n" * 50, "frozen_clock")]
)
def test_bad_signal_is_one_alert_until_mended(tmp_path, sending, cause):
    bench = Bench(tmp_path)
    bench.wait(60, sending)
    assert bench.open_causes == [cause]
    assert bench.wait(35, still(100))["state"] == "ok"
    assert (bench.open_causes, bench.alerts.raised_count) == ([], 1)


def test_factory_witmotion_is_caught_and_scored_on_its_real_time(tmp_path):
    bench = Bench(tmp_path, columns=(), format="witmotion-11", rate_hz=100)
    bench.wait(15, witmotion_11(0, 0, 1) * 5)
    assert bench.open_causes == ["slow"]
    for _ in range(2):
        bench.wait(0.5, witmotion_11(5, 0, 0) + witmotion_11(1, 0, 0) * 4)
        bench.wait(19.5, witmotion_11(1, 0, 0) * 5)
    first, second = bench.findings
    assert second.row.t - first.row.t == pytest.approx(20)


def test_other_witmotion_format_is_named_within_five_seconds(tmp_path):
    bench = Bench(tmp_path, columns=(), format="witmotion-11", rate_hz=100, baud=9600)
    bench.sensor.received(witmotion_20(0, 0, 1) * 288)
    assert "witmotion-11 at 9600" in bench.wait(4)["problems"][0]
    bench.wait(6)
    assert "no valid reading" in next(iter(bench.alerts.open)).message


def test_clipping_shows_in_health_only(tmp_path):
    bench = Bench(tmp_path, columns=("ax", "ay", "az"), rate_hz=100)
    assert "2 g" in bench.wait(3, b"0,0,2.0\n" * 5 + b"0,0,1\n" * 45)["problems"][0]
    assert bench.alerts.raised_count == 0


def test_event_line_may_be_quiet_but_not_unplugged(tmp_path):
    bench = door(tmp_path, format="jsonl")
    bench.sensor.received(b'{"door": "open", "load": "high"}\n{"door": "shut"}\n')
    assert [finding.raises_alert for finding in bench.findings] == [True, False]
    bench.wait(100)
    bench.sensor.lost(UNPLUGGED)
    bench.wait(9)
    assert bench.open_causes == []
    bench.wait(1)
    assert bench.open_causes == ["no_readings"]
    bench.sensor.opened(mid_stream=False)
    bench.wait(31)
    assert bench.open_causes == []


def test_heartbeat_bounds_the_quiet(tmp_path):
    bench = door(tmp_path, heartbeat_s=60)
    bench.sensor.received(b"shut,low\n")
    assert bench.wait(59)["state"] == "ok"
    bench.wait(1)
    assert bench.open_causes == ["no_readings"]


def test_standby_still_scores_and_ends_by_itself(tmp_path):
    bench = Bench(tmp_path)
    bench.sensor.hold_standby(60)
    bench.wait(5, still(10))
    bench.sensor.received(b"5.5,5,0,0\n5.6,1,0,0\n")
    [problem] = bench.wait(54)["problems"]
    assert "standby until 03:05" in problem
    assert sum(finding.is_scored for finding in bench.findings) == 1
    bench.wait(10)
    assert bench.alerts.raised_count == 0
    bench.wait(1)
    assert bench.open_causes == ["no_readings"]


@pytest.mark.parametrize("ends_early", [False, True])
def test_schedule_spans_midnight(tmp_path, ends_early):
    bench = Bench(tmp_path, standby=(Period(22 * 60, 3 * 60 + 6),))
    bench.wait(60)
    assert bench.sensor.standby_until == "2030-01-02T03:06:00+00:00"
    assert bench.open_causes == []
    if ends_early:
        bench.sensor.end_standby()
    bench.wait(11 if ends_early else 70)
    assert bench.open_causes == ["no_readings"]
    bench.wait(60, still(100))
    bench.loop.clock.advance(20 * 3600)
    bench.wait(1)
    assert bench.sensor.standby_until == "2030-01-03T03:06:00+00:00"


def read_standby(folder, value):
    sensor = FALL_SENSOR | {"port": "p", "standby": value}
    return load_config(write_config(folder, {}, [sensor])).sensors[0].standby


@pytest.mark.parametrize("value", ["22:00-06:30", ["22：00 ~ 6：30"]])
def test_schedule_as_typed(tmp_path, value):
    assert read_standby(tmp_path, value) == (Period(1320, 390),)


@pytest.mark.parametrize("value", ["night", "25:00-06:00", "06:00-06:00", "06:00-23:00", 5])
def test_bad_schedule_is_refused(tmp_path, value):
    with pytest.raises(PibayesError, match="standby"):
        read_standby(tmp_path, value)


def test_an_acknowledged_alert_does_not_reopen_during_standby(tmp_path):
    bench = Bench(tmp_path)
    bench.equipment.start()
    bench.wait(11)
    [alert] = bench.alerts.open
    bench.alerts.acknowledge(alert.id, "carer")
    bench.loop.clock.advance(24 * 3600 - 30)
    bench.sensor.hold_standby(300)
    bench.wait(299)
    assert bench.open_causes == []
    bench.wait(15)
    assert bench.open_causes == ["no_readings"]
