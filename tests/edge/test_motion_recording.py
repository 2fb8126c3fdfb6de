"""Exports and logs, all made here and none by a phone, against the same signal written plainly."""

import json
import os
import zipfile
from datetime import datetime, timedelta

import numpy as np
import pytest

from pibayes.base.errors import PibayesError
from pibayes.cli import main
from pibayes.commands.demo.signal import falling, lying, simulate, walking
from pibayes.motion_recording import read_motion
from support.phone_exports import (
    STYLES,
    G,
    as_text,
    gravity_in,
    phyphox,
    plain,
    save,
    sensor_logger,
    zipped,
)


def signal_of(*movements, rate_hz=50):
    return np.array(list(simulate(movements, rate_hz=rate_hz).readings.values()))


FALL = signal_of(walking(4), falling(), lying(3))
ANDROID, IOS = (sensor_logger(FALL, platform=platform) for platform in ("android", "ios"))
WRITERS = {
    "phyphox": (phyphox, "Raw Data.csv"),
    "android": (lambda *given: sensor_logger(*given, platform="android"), "TotalAcceleration.csv"),
    "ios": (lambda *given: sensor_logger(*given, platform="ios"), None),
}


def read(path):
    return np.hstack([list(batch.values()) for batch in read_motion(path, on_skipped=pytest.fail)])


@pytest.fixture
def replay(tmp_path, capsys):
    def replay(name, content, *options):
        status = main(["replay", "fall", str(save(tmp_path / name, content)), *options])
        out, err = capsys.readouterr()
        alerts = [json.loads(line) for line in out.splitlines()]
        shares = [(alert["t"], alert["probabilities"].get("fall", 0)) for alert in alerts]
        return status, np.round(shares, 4).tolist(), err

    return replay


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("app", WRITERS)
def test_an_export_reads_alike_zipped_unzipped_or_alone(tmp_path, app, style):
    write, alone = WRITERS[app]
    files = write(FALL, *style)
    nested = {f"walk/{name}": content for name, content in files.items()}
    twins = {f"__MACOSX/walk/._{name}": b"\0\5\26\7" for name in files}
    forms = {"a.zip": files, "a": files, "b.zip": nested | twins, "b": nested}
    forms |= {alone: files[alone], "renamed.csv": files[alone]} if alone else {}
    expected = FALL * [[1], *[[-1 if app == "ios" else 1]] * 3]
    for name, content in forms.items():
        np.testing.assert_allclose(read(save(tmp_path / name, content)), expected, atol=1e-8)


@pytest.mark.parametrize("folder", ["sisfall", "umafall", "fallalld"])
def test_public_recordings_raise_the_same_alerts_as_exports(replay, shared_data, folder):
    lines = (shared_data / folder / "index.csv").read_text(encoding="utf-8").splitlines()
    alert_count = 0
    for label in ("fall", "normal"):
        names = [line.split(",")[0] for line in lines if f",{label}," in line]
        for name in names[:: len(names) // 2]:
            signal = read(shared_data / folder / name)
            _, expected, _ = replay("plain.csv", plain(signal))
            alert_count += len(expected)
            for write, _ in WRITERS.values():
                assert replay("phone.zip", write(signal))[:2] == (0, expected)
    assert alert_count


@pytest.mark.parametrize("rate_hz", [20, 63, 211, 500])
@pytest.mark.parametrize("app", WRITERS)
def test_any_rate_with_jitter_finds_the_fall_and_warns_of_nothing(replay, app, rate_hz):
    fine = signal_of(walking(15), falling(), lying(3), rate_hz=2000)
    steps = np.random.default_rng(rate_hz).uniform(0.6, 1.4, 19 * rate_hz) * 2000 / rate_hz
    signal = fine[:, steps.cumsum().astype(int)] - [[0.2], [0], [0], [0]]
    status, ((t, _),), err = replay("phone.zip", WRITERS[app][0](signal))
    assert (status, t) == (0, pytest.approx(15.4, abs=0.3))
    assert err.endswith(f"phone.zip: Someone may have fallen, at {t:.1f} s.\n")
    assert err.count("\n") == 1


def test_two_long_sensors_are_joined_across_batches(tmp_path):
    signal = signal_of(walking(40), rate_hz=500)
    path = save(tmp_path / "long.zip", sensor_logger(signal, platform="ios"))
    np.testing.assert_allclose(read(path)[1:], -signal[1:], atol=1e-8)


def test_a_pause_in_both_sensors_is_no_lack_of_gravity(tmp_path):
    later = sensor_logger(FALL + np.array([[12], [0], [0], [0]]), platform="ios")
    files = {name: IOS[name] + later[name] for name in ("Accelerometer.csv", "Gravity.csv")}
    files["Gravity.csv"] = IOS["Gravity.csv"] + later["Gravity.csv"].split(b"\n", 2)[2]
    assert sum(len(batch["t"]) for batch in read_motion(save(tmp_path / "a", files))) > 890


LINEAR = np.vstack([FALL[0], FALL[1:] - gravity_in(FALL)])
WITH_G, GRAVITY_ON = '"Acceleration with g"', "Accelerometer and Gravity turned on"
REFUSED = {
    "linear.zip": (phyphox(LINEAR, name="Linear Acceleration"), f"no gravity.*{WITH_G}"),
    "unnamed.zip": (phyphox(LINEAR, ";", ",", name=""), f"no gravity.*{WITH_G}"),
    "gravity.zip": (phyphox(FALL, name="Gravity"), f"gravity alone.*{WITH_G}"),
    "ios.zip": ({"Accelerometer.csv": IOS["Accelerometer.csv"]}, f"no gravity.*{GRAVITY_ON}"),
    "off.zip": (IOS | {"Gravity.csv": b""}, f"no gravity.*{GRAVITY_ON}"),
    "Accelerometer.csv": (IOS["Accelerometer.csv"], "no gravity.*whole zip"),
    "renamed.csv": (IOS["Accelerometer.csv"], f"no gravity.*{GRAVITY_ON}"),
    "Gravity (1).csv": (IOS["Gravity.csv"], "gravity alone"),
    "Gyroscope.csv": (IOS["Gyroscope.csv"], GRAVITY_ON),
    "half.zip": (IOS | {"Gravity.csv": IOS["Gravity.csv"][:5000]}, "gravity is missing for"),
    "none.zip": ({"Metadata.csv": b"a,b\n", "Light.csv": b"time,lux\n"}, "none of its files"),
    "two.zip": ({f"{n}/Raw Data.csv": plain(FALL) for n in "ab"}, "more than one recording"),
    "excel.zip": ({"xl/workbook.xml": b"<a/>"}, "not as Excel"),
    "excel.xls": (b"\xd0\xcf\x11\xe0\xa1\xb1", "not as Excel"),
    "cut.zip": (zipped(IOS)[:-200], "cut short"),
    "bzip.zip": (zipped(IOS, zipfile.ZIP_BZIP2), "Unzip it"),
    "many.zip": ({f"{n}.csv": b"" for n in range(201)}, "over 200 CSV files"),
    "huge.zip": (zipped({"a.csv": b"t,ax,ay,az\n" + b"0,0,0,1\n" * 600_000}), "over 100 times"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_an_unusable_export_is_refused_with_the_cure(tmp_path, name):
    content, message = REFUSED[name]
    with pytest.raises(PibayesError, match=message):
        list(read_motion(save(tmp_path / name, content)))


def test_names_in_a_zip_are_not_paths(tmp_path):
    path = save(tmp_path / "in" / "a.zip", {"../Raw Data.csv": plain(FALL)})
    assert np.array_equal(read(path), FALL)
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]


def test_a_garbled_zip_is_read_rightly_or_refused(tmp_path):
    whole, random = zipped({"a.csv": plain(FALL[:, :5])}), np.random.default_rng(0)
    refused = 0
    for place in range(len(whole)):
        garbled = bytearray(whole)
        garbled[place] ^= int(random.integers(1, 256))
        try:
            assert np.array_equal(read(save(tmp_path / "a.zip", bytes(garbled))), FALL[:, :5])
        except PibayesError:
            refused += 1
    assert refused


def test_a_pipe_is_read():
    reader, writer = os.pipe()
    os.write(writer, plain(FALL[:, :50]))
    os.close(writer)
    assert np.array_equal(read(f"/dev/fd/{reader}"), FALL[:, :50])
    os.close(reader)


def logged(header, per_s=1, per_g=1, *style):
    table = FALL * [[per_s], *[[per_g]] * 3]
    return as_text(header.split(","), [map(repr, row) for row in table.T.tolist()], *style)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (logged("t,ax,ay,az", 1, 1, ";", ","), ""),
        (logged("time,x,y,z", 1, 1, "\t"), ""),
        (logged("Timestamp [ms],Acc_X (m/s²),Acc_Y (m/s²),Acc_Z (m/s²)", 1e3, G), ""),
        (logged("time_us,accel_x_mg,accel_y_mg,accel_z_mg", 1e6, 1e3), ""),
        (logged("时间,加速度X(g),加速度Y(g),加速度Z(g)"), ""),
        (logged("Zeit,vor,auf,quer"), "--columns zeit,vor,auf,quer"),
        (logged("t,ax,ay,az", 1e3), "--time-unit ms"),
        (logged("timestamp,x,y,z", 1e9), "--time-unit ns"),
        (logged("time (ticks),x,y,z", 1e3), "--time-unit ms"),
        (logged("time,x,y,z", 1, G), "--accel-unit m/s2"),
        (logged("time,x,y,z", 1, 2048), "--counts-per-g 2048"),
        (logged("time,x (LSB),y (LSB),z (LSB)", 1, 2048), "--counts-per-g 2048"),
    ],
    ids=range(12),
)
def test_another_loggers_file_is_read_or_the_option_is_named(replay, content, options):
    _, expected, _ = replay("plain.csv", plain(FALL))
    assert replay("log.csv", content, *options.split())[:2] == (0, expected)
    if options:
        status, alerts, err = replay("log.csv", content)
        assert (status, alerts) == (2, [])
        assert options.split()[0] in err
        assert "No fall" not in err


def test_our_own_columns_in_another_unit_are_still_converted_aloud(replay):
    status, alerts, err = replay("log.csv", logged("t,ax,ay,az", 1, G))
    assert (status, len(alerts)) == (0, 1)
    assert "--accel-unit" in err


def test_a_wrong_unit_is_refused_even_if_it_was_given(replay):
    assert replay("log.csv", plain(FALL), "--accel-unit", "mg")[:2] == (2, [])
    assert replay("log.csv", plain(FALL), "--time-unit", "ms")[:2] == (2, [])


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S.%f+08:00",
        "%Y-%m-%d %H:%M:%S,%f",
        "%Y/%m/%d %H:%M:%S.%f",
        "%d.%m.%Y %H:%M:%S.%f",
        "%m/%d/%y %I:%M:%S.%f %p",
        "%H:%M:%S.%f",
    ],
)
@pytest.mark.parametrize("separator", [",", ";"])
def test_dates_count_from_the_first_and_run_through_midnight(tmp_path, form, separator):
    start = datetime.fromisoformat("2026-01-31 23:59:56")
    lines = [
        separator.join([f'"{start + timedelta(seconds=t):{form}}"', *map(repr, axes)])
        for t, *axes in FALL.T.tolist()
    ]
    content = "\n".join([separator.join(["t", "ax", "ay", "az"]), *lines]).encode()
    np.testing.assert_allclose(read(save(tmp_path / "log.csv", content)), FALL, atol=1e-6)


def test_no_fall_is_said_only_of_a_sound_recording(replay):
    walk = signal_of(walking(12))
    assert replay("walk.csv", plain(walk))[2].endswith("No fall was found in 12 s of readings.\n")
    for content in (plain(walk[:, ::10]), plain(walk) + b"card full\n"):
        err = replay("walk.csv", content)[2]
        assert "may have been missed" in err
        assert "No fall" not in err
