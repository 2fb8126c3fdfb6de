"""Sensors that are partly heard, garbled, repeated or wrongly timed, on a fake clock."""

import json
import random
from datetime import timedelta

import numpy as np
import pytest

from pibayes.commands.demo.signal import simulate_fall
from pibayes.kinds.falls.features import NEED_POSTURE
from pibayes.service.config.sensor import Period
from pibayes.sources.serial_port import UNPLUGGED
from support.frames import witmotion_11, witmotion_20
from support.models import door_model, save
from support.sensor_bench import Bench


def resting(now_s, seed=None):
    """Half a second at 100 Hz, with noise."""
    axes = np.random.default_rng(seed or round(now_s * 2)).normal((0, 0, 1), 0.005, (50, 3))
    return [(now_s + n / 100, *row) for n, row in enumerate(axes.tolist())]


def as_csv(rows):
    return b"".join(b"%.2f,%.3f,%.3f,%.3f\n" % row for row in rows)


def as_json(rows):
    lines = (json.dumps(dict(zip(("t", "ax", "ay", "az"), row, strict=True))) for row in rows)
    return "".join(f"{line}\n" for line in lines).encode()


def as_frames(rows):
    return b"".join(witmotion_11(*row[1:]) for row in rows)


def noisy(now_s):
    return as_csv(resting(now_s))


def exact(now_s):
    return as_csv((now_s + n / 100, 0.013, -0.02, 0.998) for n in range(50))


WIRES = {
    "csv": (as_csv, {}),
    "jsonl": (as_json, {"format": "jsonl"}),
    "frames": (as_frames, {"format": "witmotion-11", "columns": (), "rate_hz": 100}),
}


def problems(bench):
    return " ".join(bench.health.report()["problems"])


def ended(bench):
    return bench.open_causes == [] and bench.health.report()["state"] == "ok"


@pytest.mark.parametrize("wire", ["csv", "frames"])
@pytest.mark.parametrize(("heard_s", "silent_s"), [(0.5, 8.5), (3, 6), (6, 4)])
def test_sensor_heard_part_of_the_time_is_one_alert(tmp_path, wire, heard_s, silent_s):
    encode, keys = WIRES[wire]
    bench = Bench(tmp_path, **keys)
    for _ in range(12):
        bench.wait(heard_s, lambda now_s: encode(resting(now_s)))
        bench.wait(silent_s)
    share = bench.sensor.counters()["heard_share"]
    assert share == pytest.approx(heard_s / (heard_s + silent_s), abs=0.05)
    assert (bench.open_causes, bench.alerts.raised_count) == (["no_readings"], 1)
    assert "only part of the time" in problems(bench)
    bench.wait(62, lambda now_s: encode(resting(now_s)))
    assert ended(bench) and bench.sensor.counters()["heard_share"] > 0.98


def test_readings_sent_in_bursts_are_all_heard(tmp_path):
    bench = Bench(tmp_path)
    for start_s in range(0, 100, 5):
        bench.wait(5)
        bench.sensor.received(b"".join(noisy(start_s + n / 2) for n in range(10)))
    assert bench.alerts.raised_count == 0
    assert bench.sensor.counters()["heard_share"] > 0.9


def test_silence_is_timed_and_shows_no_rate(tmp_path):
    bench = Bench(tmp_path)
    bench.wait(15, noisy)
    shown = ("silent_s", "rate_hz", "heard_share")
    assert [bench.sensor.counters()[key] for key in shown] == [0, 100, 1]
    bench.wait(45)
    assert [bench.sensor.counters()[key] for key in shown] == [45, None, 0.25]


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize("lost_share", [0.15, 0.3, 0.6])
def test_lost_packets_are_an_alert_about_the_link(tmp_path, wire, lost_share):
    encode, keys = WIRES[wire]
    bench, chance = Bench(tmp_path, **keys), random.Random(1)

    def lossy(now_s):
        sent = encode(resting(now_s))
        packets = (sent[start : start + 20] for start in range(0, len(sent), 20))
        return b"".join(packet for packet in packets if chance.random() > lost_share)

    bench.wait(60, lossy)
    assert (bench.open_causes, bench.alerts.raised_count) == (["no_readings"], 1)
    assert "arrive damaged" in problems(bench)
    assert not any(finding.raises_alert for finding in bench.findings)
    assert not any(finding.raises_alert for finding in bench.findings)


def test_link_near_the_limit_of_damage_stays_one_alert(tmp_path):
    bench = Bench(tmp_path)
    for damaged_lines in (4, 2, 4):
        bench.wait(60, lambda now_s, lines=damaged_lines: noisy(now_s) + b"1.5,0.0\n" * lines)
    assert (bench.open_causes, bench.alerts.raised_count) == (["no_readings"], 1)


@pytest.mark.parametrize(
    ("wire", "status"), [("csv", b"battery 37\n"), ("jsonl", b'{"battery": 37}\nready\n')]
)
def test_status_text_and_one_burst_of_noise_are_no_damage(tmp_path, wire, status):
    encode, keys = WIRES[wire]
    bench = Bench(tmp_path, **keys)
    bench.wait(1, random.Random(1).randbytes(9000) + b"\n")
    bench.wait(40, lambda now_s: encode(resting(now_s)) + status * 10)
    assert ended(bench) and bench.alerts.raised_count == 0


@pytest.mark.parametrize("bits", [16, 32])
@pytest.mark.parametrize("is_signed", [False, True])
@pytest.mark.parametrize(("unit", "per_s"), [("ms", 1000), ("us", 1_000_000)])
def test_clock_that_wraps_before_the_impact_changes_nothing(tmp_path, bits, is_signed, unit, per_s):
    fall = simulate_fall(seed=3)
    t, *axes = fall.readings.values()
    least = -(2 ** (bits - 1)) if is_signed else 0
    ticks = np.round((t - fall.impacts_s[0] + 0.2) * per_s).astype(int)
    found = []
    for name, clock in (("plain", ticks - ticks[0]), ("wrapped", ticks % 2**bits + least)):
        bench = Bench(tmp_path / name, time_unit=unit)
        sent = as_csv(zip(clock, *axes, strict=True))
        for start in range(0, len(sent), 100):
            bench.sensor.received(sent[start : start + 100])
        bench.wait(4)
        assert bench.open_causes == []
        rows = [f.row.features for f in bench.findings if f.raises_alert]
        found.append([{n: v for n, v in r.items() if v and n not in NEED_POSTURE} for r in rows])
    (plain,), (wrapped,) = found
    assert wrapped == pytest.approx(plain, rel=1e-3)


@pytest.mark.parametrize(("unit", "per_s"), [("ms", 1), ("us", 1), ("us", 1000), ("s", 1000)])
def test_wrong_time_unit_is_one_alert_that_names_the_setting(tmp_path, unit, per_s):
    bench = Bench(tmp_path, time_unit=unit)
    bench.wait(40, lambda now_s: as_csv((t * per_s, *axes) for t, *axes in resting(now_s)))
    (alert,) = bench.alerts.open
    assert "time_unit" in alert.message and "time_unit" in problems(bench)


@pytest.mark.parametrize("counts_per_g", [8192, 16384])
def test_raw_counts_given_as_mg_are_not_blamed_on_another_unit(tmp_path, counts_per_g):
    def counts(now_s):
        return as_csv((t, *(counts_per_g * g for g in axes)) for t, *axes in resting(now_s))

    bench = Bench(tmp_path, accel_unit="mg")
    bench.wait(15, counts)
    (alert,) = bench.alerts.open
    assert "raw counts" in alert.message


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("packet_readings", [1, 5])
def test_repeated_reading_alerts_where_stillness_had_noise(tmp_path, restarts, packet_readings):
    def repeated(now_s):
        packet = resting(0, seed=1)[:packet_readings]
        return as_csv((now_s + n / 100, *packet[n % len(packet)][1:]) for n in range(50))

    bench = Bench(tmp_path)
    bench.wait(5, noisy)
    bench = bench.restarted() if restarts else bench
    bench.wait(13, repeated)
    assert bench.open_causes == ["repeating"]
    bench = bench.restarted()
    bench.wait(60, repeated)
    assert (bench.open_causes, bench.alerts.raised_count) == (["repeating"], 0)
    assert "ok" not in bench.states
    bench.wait(35, noisy)
    assert ended(bench)


def test_sensor_that_is_exact_at_rest_may_repeat_itself(tmp_path):
    bench = Bench(tmp_path)
    bench.wait(5, lambda s: as_csv((t, np.sin(t) / 9, np.cos(t) / 9, 1) for t, *_ in resting(s)))
    bench.wait(60, exact)
    assert ended(bench)


@pytest.mark.parametrize(("resolution_g", "flicker_s"), [(0.047, 0), (0.01, 3)])
def test_coarse_sensor_that_was_shaken_may_sleep_exactly(tmp_path, resolution_g, flicker_s):
    def coarse(unrest_g, x_levels=0):
        def send(now_s):
            random = np.random.default_rng(round(now_s * 2))
            axes = random.normal((x_levels * resolution_g, 0, 1), unrest_g, (50, 3))
            levels = (np.round(axes / resolution_g) * resolution_g).tolist()
            return as_csv((now_s + n / 100, *row) for n, row in enumerate(levels))

        return send

    bench = Bench(tmp_path)
    bench.wait(5, coarse(0.025))
    bench.wait(flicker_s, coarse(0.001, x_levels=0.5))
    bench.wait(5, coarse(0.025))
    bench.wait(30, coarse(0.001))
    assert bench.alerts.raised_count == 0


def frozen(now_s):
    return as_csv((7, *axes) for _, *axes in resting(now_s))


def doubled(now_s):
    return as_csv((t, x, y, 2 * z) for t, x, y, z in resting(now_s))


@pytest.mark.parametrize("fault", [b"", b"noise\n" * 9, frozen, doubled])
def test_restart_is_no_recovery(tmp_path, fault):
    bench = Bench(tmp_path)
    bench.wait(15, fault)
    (alert,) = bench.alerts.open
    bench = bench.restarted()
    bench.wait(45, fault)
    assert list(bench.alerts.open) == [alert] and "ok" not in bench.states
    bench.wait(45, noisy)
    assert ended(bench)


@pytest.mark.parametrize("fault", [frozen, doubled])
def test_silence_is_no_recovery(tmp_path, fault):
    bench = Bench(tmp_path)
    bench.wait(15, fault)
    (alert,) = bench.alerts.open
    bench.wait(10, noisy)
    bench.wait(60)
    bench.wait(2, noisy)
    assert alert in bench.alerts.open


def test_unreadable_event_line_needs_a_valid_row_even_after_a_restart(tmp_path):
    bench = Bench(tmp_path, str(save(door_model(), tmp_path / "door.json")), ("door", "load"))
    bench.wait(15, b"\xff\xfe noise\n")
    bench.sensor.lost(UNPLUGGED)
    bench = bench.restarted()
    bench.wait(100)
    assert bench.open_causes == ["no_readings"] and "ok" not in bench.states
    bench.sensor.received(b"shut,low\n")
    bench.wait(31)
    assert ended(bench)


@pytest.mark.parametrize("fault", [b"", frozen, doubled])
@pytest.mark.parametrize("well_s", [3, 20])
def test_flapping_cause_is_one_alert(tmp_path, fault, well_s):
    bench = Bench(tmp_path)
    bench.wait(12, fault)
    bench.states.clear()
    for _ in range(6):
        bench.wait(well_s, noisy)
        bench.wait(12, fault)
    assert bench.alerts.raised_count == 1 and "ok" not in bench.states


def test_slow_flapping_must_hold_for_longer_each_time(tmp_path):
    bench = Bench(tmp_path)
    for _ in range(5):
        bench.wait(15)
        bench.wait(60, noisy)
    assert (bench.open_causes, bench.alerts.raised_count) == (["no_readings"], 2)
    bench.wait(62, noisy)
    assert ended(bench)


@pytest.mark.parametrize("restarts", [False, True])
def test_readings_after_silence_end_a_commanded_standby(tmp_path, restarts):
    bench = Bench(tmp_path)
    bench.wait(5, noisy)
    bench.sensor.hold_standby(3600)
    bench.wait(9)
    bench.wait(5, noisy)
    bench.wait(11)
    bench = bench.restarted() if restarts else bench
    assert bench.sensor.standby_until == "2030-01-02T04:04:10+00:00"
    bench.wait(1, noisy)
    assert ended(bench)
    bench = bench.restarted() if restarts else bench
    bench.wait(11)
    assert bench.open_causes == ["no_readings"]


@pytest.mark.parametrize(
    ("before_h", "after_h", "rests"), [(0, 0, True), (2, 0, False), (-2, 0, False), (0, 2, False)]
)
def test_standby_outlasts_a_restart_but_never_its_end(tmp_path, before_h, after_h, rests):
    bench = Bench(tmp_path)
    bench.sensor.hold_standby(100)
    bench.wait(20)
    bench.loop.clock.wall += timedelta(hours=before_h)
    bench = bench.restarted()
    bench.loop.clock.wall += timedelta(hours=after_h)
    bench.wait(79)
    assert bench.open_causes == ([] if rests else ["no_readings"])
    bench.wait(12)
    assert bench.open_causes == ["no_readings"]


def test_scheduled_period_that_was_ended_stays_ended(tmp_path):
    bench = Bench(tmp_path, standby=(Period(0, 6 * 60),))
    bench.wait(11)
    bench.wait(1, noisy)
    assert bench.sensor.standby_until
    bench.sensor.end_standby()
    assert bench.restarted().sensor.standby_until is None


@pytest.mark.parametrize("alerts_first", [False, True])
def test_end_of_standby_is_no_recovery(tmp_path, alerts_first):
    bench = Bench(tmp_path)
    bench.wait(5, noisy)
    bench.wait(11 if alerts_first else 0)
    bench.sensor.hold_standby(60)
    bench.states.clear()
    bench.wait(120)
    assert (bench.open_causes, bench.alerts.raised_count) == (["no_readings"], 1)
    assert "ok" not in bench.states


def phone_message(now_s, name, device="a"):
    payload = [
        {"name": name, "time": round(t * 1e9), "values": {"x": x * 9.8, "y": y * 9.8, "z": z * 9.8}}
        for t, x, y, z in resting(now_s)
    ]
    return json.dumps({"deviceId": device, "payload": payload}).encode() + b"\n"


@pytest.mark.parametrize(
    ("name", "devices", "advice"),
    [("accelerometer", "a", "Total Acceleration"), ("totalacceleration", "ab", "Two phones")],
)
def test_a_phones_wrong_setting_is_named(tmp_path, name, devices, advice):
    bench = Bench(tmp_path, format="sensor-logger", columns=())
    bench.wait(20, lambda now_s: b"".join(phone_message(now_s, name, each) for each in devices))
    assert any(advice in alert.message for alert in bench.alerts.open)


def test_witmotions_displacement_mode_is_named(tmp_path):
    def millimetres(now_s):
        return b"".join(witmotion_20(x, y, z - 1) for _, x, y, z in resting(now_s))

    bench = Bench(tmp_path, format="witmotion-20", columns=(), rate_hz=100)
    bench.wait(15, millimetres)
    (alert,) = bench.alerts.open
    assert "displacement mode" in alert.message
