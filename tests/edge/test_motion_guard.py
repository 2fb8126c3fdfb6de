"""Broken motion sensors, and sound ones that only look broken. The signals are simulated."""

import numpy as np
import pytest

from pibayes import load_model
from pibayes.base.faults import Problem
from pibayes.cli import main
from pibayes.commands.demo.signal import falling, lying, simulate, standing, to_csv, walking
from pibayes.guard.gravity import gravity_problem
from pibayes.pipeline import Pipeline, findings_in
from support.sensor_bench import Bench

AXES = ("ax", "ay", "az")
MODEL = load_model("fall")
WALK = simulate([standing(2), walking(48)]).readings
FALL = simulate([standing(2), walking(20), falling(), lying(30)]).readings


def changed(readings, names, change, start_s=10, end_s=25):
    during = (readings["t"] >= start_s) & (readings["t"] < end_s)
    return readings | {n: np.where(during, change(readings[n]), readings[n]) for n in names}


def kept(readings, mask):
    return {name: values[mask] for name, values in readings.items()}


def play(readings, size=10_000):
    """The findings, and each change of fault with its time."""
    pipeline, results, changes = Pipeline(MODEL), [], []

    def note(found):
        results.extend(found)
        for cause, words in (each for each in found if isinstance(each, Problem)):
            changes.append((cause, words and words.say("en"), batch["t"][-1]))

    for start in range(0, len(readings["t"]), size):
        batch = kept(readings, slice(start, start + size))
        note(pipeline.feed(batch))
    note(pipeline.flush())
    return findings_in(results), changes


def falls(findings):
    return [finding.row.t for finding in findings if finding.raises_alert]


IS_DURING = (WALK["t"] >= 10) & (WALK["t"] < 25)
IS_EVEN = np.arange(len(WALK["t"])) % 2 == 0
BROKEN = [
    ("impossible", "ay should be within a few g, and now reads -999", ["ay"], lambda v: -999.0),
    ("impossible", "ax, ay, az", AXES, lambda v: -999.0),
    ("impossible", "reads 16", ["ax"], lambda v: 16.0),
    ("unit", "raw counts", AXES, lambda v: v * 16384),
    ("unit", "the wrong range", AXES, lambda v: v * 2),
    ("unit", "missed or invented", AXES, lambda v: v / 2),
    ("unit", "g → m/s²", AXES, lambda v: v * 9.80665),
    ("unit", "g → mg", AXES, lambda v: np.round(v * 1000)),
    ("unit", "m/s² → g", AXES, lambda v: v / 9.80665),
    ("unit", "now feel 0,", AXES, lambda v: 0.0),
    ("stuck", "az should vary, and is now stuck at 0.1 g", ["az"], lambda v: 0.1),
    ("stuck", "ay should vary", ["ay"], lambda v: 0.0),
]
CASES = [(cause, words, changed(WALK, names, change)) for cause, words, names, change in BROKEN]
CASES += [
    ("rate", "100 Hz, and is now 50 Hz", kept(WALK, ~IS_DURING | IS_EVEN)),
    ("rate", "50 Hz, and is now 100 Hz", kept(WALK, IS_DURING | IS_EVEN)),
]


@pytest.mark.parametrize(("cause", "words", "readings"), CASES, ids=[case[1] for case in CASES])
def test_fault_is_named_once_raises_no_fall_and_ends_whatever_the_batching(cause, words, readings):
    findings, changes = play(readings, 1)
    assert [change[0] for change in changes] == [cause, cause]
    (_, said, began_s), (_, recovery, ended_s) = changes
    assert words in said
    assert recovery is None
    assert 10 < began_s < 20 < 25 < ended_s < 35
    assert falls(findings) == []
    for size in (7, 333, 10_000):
        other_findings, other_changes = play(readings, size)
        assert [f.row for f in other_findings] == [f.row for f in findings]
        assert [change[:2] for change in other_changes] == [change[:2] for change in changes]


@pytest.mark.parametrize("start_s", [0, 10, 21.5])
@pytest.mark.parametrize(
    ("names", "change"),
    [(AXES, lambda v: v * 9.80665), (AXES, lambda v: v * 1000), (["ax"], lambda v: -999.0)],
)
def test_fall_is_still_found(names, change, start_s):
    findings, changes = play(changed(FALL, names, change, start_s, 99))
    assert falls(findings) == [pytest.approx(22.7, abs=0.2)]
    assert len(changes) == 1


@pytest.mark.parametrize(
    "readings",
    [
        FALL,
        changed(FALL, AXES, lambda v: v.clip(-2, 2), 0, 99),
        changed(FALL, AXES, lambda v: np.round(v * 16) / 16, 24, 99),
        changed(FALL, AXES, lambda v: v[2600], 26, 99),
    ],
    ids=["clean", "clipped", "coarse", "repeating"],
)
def test_fall_and_stillness_are_no_fault(readings):
    findings, changes = play(readings)
    assert (len(falls(findings)), changes) == (1, [])


@pytest.mark.parametrize("movement", [standing(15), walking(15)], ids=["still", "walking"])
@pytest.mark.parametrize(
    ("scale", "subtracted_g", "cure"),
    [(scale, 0, "raw counts") for scale in (0.256, 0.5, 2, 2.048, 4.096, 8.192, 16.384, 256, 4096)]
    + [(1, 1, "gravity left in"), (9.80665, 1, "gravity left in"), (9.80665, 0, "g → m/s²")],
)
def test_wrong_gravity_is_named_alike_live_and_in_a_whole_recording(
    movement, scale, subtracted_g, cure
):
    sound = simulate([movement]).readings
    assert gravity_problem(np.array(list(sound.values()))) is None
    wrong = changed(sound, AXES, lambda v: v - subtracted_g * v.mean(), 0, 99)
    wrong = changed(wrong, AXES, lambda v: v * scale, 0, 99)
    findings, changes = play(wrong, 50)
    assert {cause for cause, *_ in changes} == {"unit"}
    assert falls(findings) == []
    for said in (changes[-1][1], gravity_problem(np.array(list(wrong.values()))).say("en")):
        assert "accel_unit" in said
        assert cure in said


def test_service_opens_and_closes_one_alert(tmp_path):
    bench, readings = Bench(tmp_path), changed(WALK, AXES, lambda v: v * 9.80665)
    bench.sensor.received(to_csv(kept(readings, slice(2000)), header=False))
    assert bench.open_causes == ["unit"]
    bench.sensor.received(to_csv(kept(readings, slice(2000, None)), header=False))
    bench.wait(32, lambda s: to_csv(simulate([standing(0.5)], start_s=s).readings, header=False))
    assert (bench.open_causes, bench.alerts.raised_count) == ([], 1)


def test_stated_rate_is_expected_from_the_start(tmp_path):
    bench = Bench(tmp_path, rate_hz=100)
    bench.sensor.received(to_csv(kept(WALK, slice(0, 1000, 2)), header=False))
    assert bench.open_causes == ["rate"]


def test_replay_says_the_same(tmp_path, capsys):
    (path := tmp_path / "walk.csv").write_bytes(to_csv(CASES[0][2]))
    assert main(["replay", "fall", str(path)]) == 0
    output = capsys.readouterr()
    assert output.out == ""
    assert "-999" in output.err
    assert "Recovered (impossible)" in output.err


@pytest.mark.parametrize("size", [7, 10_000])
@pytest.mark.parametrize(("stated_hz", "causes"), [(None, []), (100, ["rate"])])
def test_next_recording_may_have_another_rate_unless_one_is_stated(size, stated_hz, causes):
    pipeline, seen = Pipeline(MODEL, rate_hz=stated_hz), []
    for readings in (WALK, kept(WALK, IS_EVEN)):
        for start in range(0, len(readings["t"]), size):
            seen += pipeline.feed(kept(readings, slice(start, start + size)))
    assert [each.cause for each in seen if isinstance(each, Problem)] == causes


@pytest.mark.parametrize(("end_s", "is_spoilt"), [(99, True), (15, False)])
def test_lost_axis_does_not_speak_against_a_fall(end_s, is_spoilt):
    findings, _ = play(changed(FALL, ["ay"], lambda v: -999.0, 10, end_s), 50)
    (fall,) = [finding.row.features for finding in findings if finding.raises_alert]
    assert (fall["fall_speed_m_s"] is None) == is_spoilt
