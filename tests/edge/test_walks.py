"""The walk extractor and the Timed Up and Go timer, on simulated signals."""

import json

import numpy as np
import pytest

from pibayes.cli import main
from pibayes.commands.demo.gait import (
    BRISK,
    FRAIL,
    out_and_back,
    simulate_tug,
    simulate_walk,
    stepping,
)
from pibayes.commands.demo.signal import (
    falling,
    lying,
    seated,
    simulate,
    sitting_down,
    standing,
    standing_up,
    to_csv,
)
from pibayes.kinds.walks import extractor as walks
from pibayes.kinds.walks.bouts import SIGNAL_LOST
from pibayes.kinds.walks.extractor import WalkExtractor, stopwatch_features
from pibayes.kinds.walks.tug import UNFINISHED, TugTimer
from support.models import binned, document, save

COURSE = {"course_m": 10}


def cut(readings, which):
    return {name: column[which] for name, column in readings.items()}


def extract(readings, settings=COURSE, make=WalkExtractor):
    extractor = make(settings)
    rows = extractor.feed(readings) + extractor.flush()
    return rows, [retry.why for retry in extractor.retries]


def stopping_after(distance_m):
    _, *back = out_and_back(10, **BRISK)
    return [stepping(distance_m, **BRISK), standing(4), stepping(10 - distance_m, **BRISK), *back]


def giving_up_after(back_m, gait, course_m=10):
    return [*out_and_back(course_m, **gait)[:-1], stepping(back_m, **gait)]


def perform(*movements):
    return simulate([standing(2), *movements, standing(8)]).readings


@pytest.mark.parametrize("rate_hz", [20, 50, 200])
@pytest.mark.parametrize("gait", [BRISK, FRAIL])
def test_measures_a_walk(gait, rate_hz):
    [row], retries = extract(simulate_walk(**gait, rate_hz=rate_hz, start_s=500).readings)
    assert not retries
    assert row.t == pytest.approx(502, abs=0.7)
    assert row.features["speed_m_s"] == pytest.approx(gait["speed_m_s"], rel=0.05)
    assert row.features["cadence_spm"] == pytest.approx(gait["cadence_spm"], rel=0.04)
    assert set(row.features) == {*walks.FEATURES, "contacts_s"}


def test_an_uneven_walk_is_less_regular():
    even, uneven = (extract(simulate_walk(unevenness=u).readings)[0][0] for u in (0.01, 0.08))
    assert uneven.features["step_time_cv_percent"] > 2 * even.features["step_time_cv_percent"]
    assert uneven.features["stride_regularity"] < even.features["stride_regularity"]


@pytest.mark.parametrize("seed", range(4))
def test_mounting_and_batching_change_nothing(seed):
    random = np.random.default_rng(seed)
    readings = simulate_walk(seed=seed).readings
    expected = extract(readings)[0]
    axes = ("ax", "ay", "az")
    turned = np.linalg.qr(random.normal(size=(3, 3)))[0] @ [readings[axis] for axis in axes]
    readings = {"t": readings["t"], **dict(zip(axes, turned, strict=True))}
    extractor = WalkExtractor(COURSE)
    batches = np.split(np.arange(turned.shape[1]), np.sort(random.integers(0, 2300, 10**seed)))
    assert [row for b in batches for row in extractor.feed(cut(readings, b))] == expected != []


def test_the_row_comes_within_three_seconds():
    readings = simulate_walk().readings
    extractor = WalkExtractor(COURSE)
    assert not extractor.feed(cut(readings, slice(500)))
    assert extractor.is_moving
    assert len(extractor.feed(cut(readings, slice(500, -90)))) == 1
    assert not extractor.is_moving


@pytest.mark.parametrize("pause_s", [1, 3, 5])
@pytest.mark.parametrize("gait", [BRISK, FRAIL])
def test_a_pause_at_the_turn_is_not_in_the_speed(gait, pause_s):
    [row], retries = extract(perform(*out_and_back(10, **gait, pause_s=pause_s)))
    assert not retries
    assert row.features["speed_m_s"] == pytest.approx(gait["speed_m_s"], rel=0.07)


@pytest.mark.parametrize("wait_s", [1.5, 4, 9])
def test_stepping_to_the_start_line_does_not_count(wait_s):
    readings = perform(stepping(2, 0.9, 108), standing(wait_s), *out_and_back(10, **BRISK))
    [row], retries = extract(readings)
    assert not retries
    assert row.features["speed_m_s"] == pytest.approx(1.25, rel=0.05)


def test_shuffling_on_the_spot_is_no_attempt():
    assert extract(perform(stepping(2, 0.35, 120)), {}) == ([], [])


@pytest.mark.parametrize(
    ("movements", "why"),
    [
        ([stepping(10, **BRISK)], walks.TOO_SHORT),
        ([stepping(10, **FRAIL)], walks.TOO_SHORT),
        (out_and_back(4, **BRISK), walks.TOO_SHORT),
        (out_and_back(25, **BRISK), walks.OFF_COURSE),
        ([stepping(20, **FRAIL)], walks.NOT_BACK),
        (giving_up_after(5, BRISK), walks.NOT_BACK),
        (giving_up_after(4, FRAIL), walks.NOT_BACK),
        (giving_up_after(6, FRAIL), walks.NOT_BACK),
        (stopping_after(3), walks.INTERRUPTED),
        (stopping_after(5), walks.INTERRUPTED),
        (stopping_after(7), walks.INTERRUPTED),
        ([*out_and_back(10, **BRISK), falling(), lying(8)], walks.INTERRUPTED),
    ],
)
def test_a_spoilt_walk_asks_for_another_try(movements, why):
    assert extract(perform(*movements)) == ([], [why])


@pytest.mark.parametrize("gait", [BRISK, FRAIL])
@pytest.mark.parametrize("back_m", range(1, 10))
def test_stopping_on_the_way_back_is_never_faster(gait, back_m):
    rows, retries = extract(perform(*giving_up_after(back_m, gait)))
    assert len(rows + retries) == 1
    assert all(row.features["speed_m_s"] < 1.05 * gait["speed_m_s"] for row in rows)


@pytest.mark.parametrize(("name", "cut_s"), [("7-1", 23.1), ("7-2", 22.2)])
def test_a_real_walk_given_up_on_the_way_back(shared_data, name, cut_s):
    signal = np.loadtxt(shared_data / "steps" / f"{name}.csv.gz", delimiter=",", skiprows=1)
    whole = dict(zip(("t", "ax", "ay", "az"), signal.T, strict=False))
    is_walking = whole["t"] < cut_s
    stood = {axis: np.where(is_walking, g, g[:300].mean()) for axis, g in whole.items()}
    assert len(extract(whole)[0]) == 1
    assert extract(stood | {"t": whole["t"]}) == ([], [walks.NOT_BACK])
    assert extract(cut(whole, is_walking)) == ([], [SIGNAL_LOST])


@pytest.mark.parametrize("gap_s", [1, 2.8, 5])
@pytest.mark.parametrize("lost_t", [1.5, 6, 13, 17])
def test_a_gap_never_passes_for_standing(lost_t, gap_s):
    readings = perform(*out_and_back(10, **BRISK))
    rows, retries = extract(cut(readings, np.abs(readings["t"] - lost_t - gap_s / 2) > gap_s / 2))
    assert not rows and SIGNAL_LOST in retries


def test_a_signal_that_ends_in_mid_walk_gives_no_speed():
    readings = simulate_walk().readings
    unfinished = cut(readings, readings["t"] < 17)
    assert extract(unfinished) == ([], [SIGNAL_LOST])
    assert extract(unfinished, {})[0][0].features["speed_m_s"] is None


@pytest.mark.parametrize("make", [WalkExtractor, TugTimer])
@pytest.mark.parametrize("seed", range(10))
def test_noise_raises_no_error(make, seed):
    random = np.random.default_rng(seed)
    t = np.cumsum(random.choice([0.02, 0.7, 4, -9], 6000, p=[0.994, 0.002, 0.002, 0.002]))
    accel = random.normal(0, 10.0 ** random.uniform(-2, 0.5), (3, 6000))
    accel[1] += seed % 2
    accel[0, ::97] = np.nan
    rows, _ = extract(dict(zip(("t", "ax", "ay", "az"), [t, *accel], strict=True)), {}, make)
    assert "NaN" not in json.dumps([row.features for row in rows])


@pytest.mark.parametrize("settings", [{"course_m": 0}, {"course_m": "10"}, {"course": 10}])
def test_refuses_bad_settings(settings):
    with pytest.raises(ValueError, match="course_m"):
        WalkExtractor(settings)


def test_a_stopwatch_agrees_with_the_sensor():
    [row], _ = extract(simulate_walk().readings)
    by_hand = stopwatch_features(row.features["walk_s"], 10)
    assert by_hand["speed_m_s"] == pytest.approx(row.features["speed_m_s"], rel=0.03)


@pytest.mark.parametrize("tug_s", [7, 10, 15, 28])
def test_times_the_up_and_go(tug_s):
    [row] = TugTimer({}).feed(simulate_tug(tug_s=tug_s, rate_hz=50).readings)
    assert row.features == {"tug_s": pytest.approx(tug_s, rel=0.06)}


def test_an_up_and_go_needs_both_rising_and_sitting():
    never_sat = simulate([seated(2), standing_up(), *out_and_back(3, **BRISK), standing(12)])
    for signal in (never_sat, simulate_walk()):
        assert extract(signal.readings, {}, TugTimer) == ([], [UNFINISHED])


@pytest.mark.parametrize("gait", [BRISK, FRAIL])
@pytest.mark.parametrize(("out_m", "back_m"), [(1.3, 1.3), (3, 0.1), (3, 0.8)])
def test_an_up_and_go_that_is_cut_short_is_not_timed(gait, out_m, back_m):
    walk = giving_up_after(back_m, gait, out_m)
    signal = simulate([seated(2), standing_up(), *walk, sitting_down(), seated(12)])
    assert not extract(signal.readings, {}, TugTimer)[0]


@pytest.mark.parametrize("lost_t", [1.5, 5, 8, 11])
def test_an_up_and_go_with_a_gap_is_not_timed(lost_t):
    readings = simulate_tug(tug_s=12).readings
    rows, retries = extract(cut(readings, np.abs(readings["t"] - lost_t - 1) > 1), {}, TugTimer)
    assert not rows and retries


def test_replay_prints_walks_and_reports_retries(tmp_path, capsys):
    speed = binned("speed_m_s", [0.8], [[1, 8], [8, 1]])
    model = document({"control": 9, "faller": 9}, [speed], "faller") | {"kind": "walks"}
    recording = tmp_path / "walks.csv"
    recording.write_bytes(
        to_csv(perform(stepping(10, **BRISK), standing(9), *out_and_back(10, **FRAIL)))
    )
    command = ["replay", str(save(model, tmp_path / "m.json")), str(recording), "--course-m"]
    assert main([*command, "10"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["label"] == "faller"
    assert "too short" in err
    assert main([*command, "0"]) == 2
    assert "--course-m" in capsys.readouterr().err
