"""Guards on table rows, the breaker and storms. The rows are simulated."""

import math

import numpy as np
import pytest

from pibayes import load_model
from pibayes.base.errors import ModelError
from pibayes.base.kind import Row
from pibayes.base.messages import Message
from pibayes.guard.outputs import BURST_ALERTS
from pibayes.model.scorer import Model
from pibayes.pipeline import Pipeline
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.fitting.guard_profile import guard_profile
from support.models import binned, categorical, document, door_model, save
from support.sensor_bench import Bench

FAULT = {"door": "open", "load": "high"}


def rows(count, seed):
    random = np.random.default_rng(seed)
    return [
        {
            "heat": random.normal(40, 3),
            "load": -1.0 if random.random() < 0.3 else random.normal(500, 50),
            "door": str(random.choice(["open", "shut"])),
        }
        for _ in range(count)
    ]


@pytest.fixture(scope="module")
def plain():
    features = [
        binned("heat", [55], [[1, 99], [99, 1]]),
        binned("load", [0], [[90, 30], [10, 70]]),
        categorical("door", {"open": [50, 50], "shut": [50, 50]}),
    ]
    model = document({"fault": 100, "ok": 100}, features, threshold=0.6)
    model["inputs"][1]["missing"] = ["-1"]
    return model


@pytest.fixture(scope="module")
def model(plain):
    table = rows(500, 0)
    columns = tuple(
        Column(name, kind, np.array([row[name] for row in table], dtype=dtype))
        for name, kind, dtype in [
            ("heat", "number", float),
            ("load", "number", float),
            ("door", "category", object),
        ]
    )
    dataset = Dataset(columns, ("fault", "ok"), np.arange(500) % 2)
    return Model(plain | {"guard": guard_profile(dataset, plain)})


def play(model, change, count=120):
    pipeline, findings, changes = Pipeline(model), [], []
    for place, row in enumerate(rows(400, 1)):
        findings.append(pipeline.judge(Row(row | change(row) if 0 <= place - 100 < count else row)))
        for cause, words in pipeline.take_problems():
            changes.append((cause, words and words.say("en"), place - 100))
    return findings[100 : 100 + count], changes


def new_marker(row):
    return {"load": -999.0} if row["load"] == -1 else {}


@pytest.mark.parametrize(
    ("cause", "words", "change", "within_rows"),
    [
        ("impossible", "now reads -999", new_marker, 24),
        ("stuck", "stuck at 61", lambda r: {"heat": 61.0}, 24),
        ("stuck", "stuck at open", lambda r: {"door": "open"}, 104),
        ("unit", "heat was", lambda r: {"heat": r["heat"] * 10}, 24),
        ("swapped", "load was", lambda r: {"heat": max(r["load"], 450.0), "load": r["heat"]}, 24),
        ("missing", "door was open/shut", lambda r: {"heat": None, "door": None}, 24),
        ("unseen", "“ajar”", lambda r: {"door": "ajar"}, 24),
    ],
)
def test_one_cause_is_one_fault_until_it_ends(model, cause, words, change, within_rows):
    findings, changes = play(model, change)
    assert {change[0] for change in changes} == {cause}
    assert any(words in change[1] for change in changes[:-1])
    assert changes[0][2] < within_rows
    assert [change[1] is None for change in changes].index(True) == len(changes) - 1
    assert not any(finding.raises_alert for finding in findings[within_rows:])


def test_new_marker_never_alerts_even_without_a_profile(plain, model):
    for each in (model, Model(plain)):
        findings, changes = play(each, new_marker)
        assert not any(finding.raises_alert for finding in findings)
        assert all(finding.prediction.has_evidence for finding in findings)
        assert changes[0][0] == "impossible"


def test_healthy_rows_and_one_extreme_are_no_fault(model):
    [finding], changes = play(model, lambda r: {"heat": 4000.0}, 1)
    assert (finding.raises_alert, changes) == (True, [])


def test_lasting_extreme_keeps_alerting(model):
    findings, changes = play(model, lambda r: {"heat": r["heat"] + 50})
    assert all(finding.raises_alert for finding in findings)
    assert changes[0][0] == "range"


@pytest.mark.parametrize("guard", [[], {"rows": 9}, {"rows": 9, "inputs": {"colour": {}}}])
def test_unsound_profile_is_refused(plain, guard):
    with pytest.raises(ModelError, match="guard"):
        Pipeline(Model(plain | {"guard": guard}))


@pytest.mark.parametrize("shares", [[math.nan, 0.5], [math.inf, 0.0], [0.9, 0.2]])
def test_breaker_stops_the_model_until_a_new_one_comes(tmp_path, monkeypatch, shares):
    bench = Bench(tmp_path, str(save(door_model(), tmp_path / "m.json")), ("door", "load"))
    with monkeypatch.context() as patch:
        model = bench.sensor.pipelines[0].model
        spoilt = model.predict_one(FAULT)
        spoilt.probabilities = dict(zip(model.classes, shares, strict=True))
        patch.setattr(model, "predict_one", lambda _: spoilt)
        bench.wait(1, b"open,high\n")
    bench.wait(1, b"open,high\n")
    assert (bench.findings, bench.open_causes) == ([], ["breaker"])
    bench.sensor.pipelines[0].adopt(Pipeline(Model(door_model())))
    bench.wait(1, b"open,high\n")
    assert (len(bench.findings), bench.open_causes) == (2, [])


def test_urgent_lift_fault_passes_the_breaker(monkeypatch):
    pipeline = Pipeline(load_model("lift-priority"))
    not_numbers = dict.fromkeys(pipeline.model.classes, math.nan)
    monkeypatch.setattr(pipeline.model.members[0], "probabilities", lambda _: not_numbers)
    finding = pipeline.judge(Row({"symptom": "trapped"}, urgency=Message("trapped")))
    assert (finding.raises_alert, finding.severity, finding.is_scored) == (True, "urgent", False)


def test_long_storm_is_reported_and_thinned_but_not_when_urgent():
    pipeline = Pipeline(Model(door_model()))
    raised = [pipeline.judge(Row(FAULT, n / 100)).raises_alert for n in range(BURST_ALERTS + 1000)]
    assert all(raised[:BURST_ALERTS])
    assert sum(raised[-500:]) == pytest.approx(5, abs=1)
    assert list(pipeline.open_faults) == ["storm"]
    urgent = Row(FAULT, 110.0, urgency=Message("now"))
    assert all(pipeline.judge(urgent).raises_alert for _ in range(5))
    pipeline.judge(Row({"door": "shut", "load": "low"}, 200.0))
    assert pipeline.open_faults == {}


def test_alert_sent_again_and_again_keeps_alerting(model):
    findings, changes = play(model, lambda _: {"heat": 61.0, "load": 480.0, "door": "open"})
    assert all(finding.raises_alert for finding in findings)
    assert changes == []


def test_sensor_frozen_on_a_quiet_row_is_stuck(model):
    findings, changes = play(model, lambda _: {"heat": 40.0, "load": 480.0, "door": "open"})
    assert not findings[0].raises_alert
    assert changes[0][0] == "stuck"
