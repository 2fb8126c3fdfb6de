"""Fall models of both releases in the learning loop, whose rows hold more than the first knew.

All movement here is simulated.
"""

import json
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from pibayes import load_model
from pibayes.base.export_format import export_bytes
from pibayes.base.motion import COLUMNS
from pibayes.commands.demo import signal as moves
from pibayes.features.review.export import gather_export
from pibayes.kinds.falls.features import FEATURES
from pibayes.pipeline import Pipeline, findings_in
from pibayes.sensors.installed_models import InstalledModels
from pibayes_trainer.cli import main
from support.falls import sinking
from support.in_process import SteppedService
from support.review import answer
from support.service import FALL_SENSOR, write_config

FORMAT_1 = Path(__file__).parents[1] / "stored" / "format-1"
FIRST = str(FORMAT_1 / "fall.json")
MODELS = pytest.mark.parametrize("model", [FIRST, "fall"], ids=["first", "shipped"])
RATE_HZ = 50
# The walk is too long before the fall for a case's signal to hold it.
WALK = [moves.standing(2), moves.walking(12), moves.standing(20)]
FALL = [moves.falling(), moves.lying(8)]


def trainer(*words):
    return main(list(map(str, words)))


def replayed(model, signal):
    pipeline = Pipeline(load_model(model))
    return findings_in(pipeline.feed(signal.readings) + pipeline.flush())


class Device(SteppedService):
    def __init__(self, config):
        super().__init__(config)
        self.sensor = self.runtime.sensors.all[0]
        self.until(lambda: self.sensor.counters()["connected"])

    def play(self, signal, from_s=0, until_s=None):
        lines = signal.to_csv(header=False).splitlines(keepends=True)
        lines = lines[from_s * RATE_HZ : until_s and until_s * RATE_HZ]
        for first in range(0, len(lines), 10):
            self.pass_time(10 / RATE_HZ)
            self.sensor.received(b"".join(lines[first : first + 10]))

    def install(self, source):
        InstalledModels(self.config.state_dir).stage(model := load_model(source))
        self.runtime.commands["install"]({"version": model.version})

    def export(self, path):
        self.runtime.commands["save"]({})
        path.write_bytes(export_bytes(gather_export(self.config)))
        return path


@pytest.fixture
def start(tmp_path, stopped_broker, sensor, cleanup):
    def start(model):
        table = FALL_SENSOR | {"port": str(sensor.path), "models": [model]}
        device = Device(write_config(tmp_path, {"port": stopped_broker.port}, [table]))
        cleanup.callback(device.stop)
        device.sensor.received(b"\nt,ax,ay,az\n")
        return device

    return start


def retrained_from(export, model, words):
    sheet, new = export.with_name("cases.xlsx"), export.with_name("new.json")
    assert trainer("review", export, "--out", sheet, "--model", model) == 0
    assert trainer("retrain", model, answer(sheet, [words]), "--out", new, "--force") == 0
    return load_model(new)


def check_learnt(old, new, row):
    """Each value that the row has was counted in its own bin, and nothing else was."""
    tables = (model.document["members"][0]["features"] for model in (old, new))
    for was, now in zip(*tables, strict=True):
        value = row.get(was["input"])
        changed = [place for place, own in enumerate(now["counts"]) if own != was["counts"][place]]
        assert changed == ([] if value is None else [sum(value >= e for e in was["edges"])])


@MODELS
@pytest.mark.parametrize("verdict", ["right", "missed"])
def test_a_correction_teaches_the_values_that_the_device_saw(start, tmp_path, model, verdict):
    event = FALL if verdict == "right" else [moves.sitting_down(), moves.seated(8)]
    signal = moves.simulate(WALK + event, rate_hz=RATE_HZ)
    device = start(model)
    device.play(signal)
    ids = [{"id": alert.id} for alert in device.open_alerts("fall")]
    device.runtime.commands["mark"]({"verdict": verdict} | (ids[0] if ids else {}))
    export = device.export(tmp_path / "export.json")
    (case,) = json.loads(export.read_bytes())["cases"]
    (row,) = [found.row for found in replayed(model, signal) if found.row.t == case["t"]]
    assert case["features"] == row.features and set(row.features) == set(FEATURES)
    check_learnt(load_model(model), retrained_from(export, model, "fall"), row.features)
    assert trainer("drift", model, export, "--out", tmp_path / "drift.html") == 0


@pytest.fixture
def first_export(tmp_path):
    (export := tmp_path / "export.json").write_bytes((FORMAT_1 / "export.json").read_bytes())
    return export


def test_an_export_of_the_first_release_teaches_its_own_model(first_export):
    (case,) = json.loads(first_export.read_bytes())["cases"]
    new = retrained_from(first_export, FIRST, "normal")
    check_learnt(load_model(FIRST), new, case["features"])
    assert new.predict_one(case["features"]).label == "fall", "it looks just like a real fall"


def test_an_export_of_the_first_release_holds_too_little_for_the_shipped(first_export, capsys):
    sheet, new = first_export.with_name("cases.xlsx"), first_export.with_name("new.json")
    assert trainer("review", first_export, "--out", sheet) == 0
    assert trainer("retrain", "fall", answer(sheet, ["normal"]), "--out", new, "--force") == 2
    assert "an earlier release, which measured too little" in capsys.readouterr().out
    assert not new.exists()


@MODELS
def test_a_slow_row_is_a_miss_and_counts_for_drift_only_if_the_model_can_use_it(
    start, tmp_path, model
):
    device = start(model)
    signal = dict(zip(COLUMNS, sinking(1.6, 0.12), strict=True))
    device.play(SimpleNamespace(to_csv=partial(moves.to_csv, signal)))
    device.runtime.commands["mark"]({"verdict": "missed"})
    export = json.loads(device.export(tmp_path / "export.json").read_bytes())
    pipeline = Pipeline(load_model(model))
    rows = [found.row.features for found in findings_in(pipeline.feed(signal))]
    blows = [row for row in rows if not row["is_slow"]]
    assert len(blows) < len(rows)
    (case,), counted = export["cases"], sum(d["periods"][-1]["rows"] for d in export["drift"])
    assert bool(case["features"] and case["features"]["is_slow"]) == (model != FIRST)
    assert counted == len(blows if model == FIRST else rows)


@pytest.mark.parametrize("models", [(FIRST, "fall"), ("fall", FIRST)], ids=["upgrade", "go back"])
def test_a_model_installed_over_another_keeps_the_posture(start, models):
    signal, (old, new) = moves.simulate(WALK + FALL, rate_hz=RATE_HZ), models
    device = start(old)
    device.play(signal, until_s=25)
    device.install(new)
    device.play(signal, from_s=25)
    (alert,) = device.open_alerts()
    (expected,) = [found for found in replayed(new, signal) if found.raises_alert]
    assert alert.model_version == load_model(new).version
    assert alert.features == expected.row.features


@MODELS
def test_a_wearer_who_never_walks_has_falls_found_and_no_equipment_alert(start, model):
    chair = [moves.sitting_down(), moves.seated(3), moves.standing_up(), moves.standing(3)]
    device = start(model)
    device.play(moves.simulate([moves.standing(5), *chair * 35, *FALL], rate_hz=RATE_HZ))
    assert [alert.label for alert in device.open_alerts()] == ["fall"]


def test_the_first_model_scores_as_it_did():
    (case,) = json.loads((FORMAT_1 / "export.json").read_bytes())["cases"]
    prediction = load_model(FIRST).predict_one(dict.fromkeys(FEATURES, 1.0) | case["features"])
    assert prediction.probabilities["fall"] == pytest.approx(case["probability"], abs=1e-12)


def test_the_first_model_is_evaluated_and_checked_for_drift_on_recordings(tmp_path, capsys):
    (tmp_path / "fall.csv").write_bytes(moves.simulate_fall().to_csv())
    (tmp_path / "normal.csv").write_bytes(moves.simulate([moves.walking(200)]).to_csv())
    index = tmp_path / "index.csv"
    index.write_text("file,subject,label\nfall.csv,A,fall\nnormal.csv,A,normal\n", encoding="utf-8")
    assert trainer("evaluate", FIRST, index, "--json") == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["falls_found"], scores["false_alarms"]) == (1, 0)
    assert trainer("drift", FIRST, index, "--out", tmp_path / "drift.html") == 0
