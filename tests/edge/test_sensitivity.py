"""One setting moves a falls model's threshold, wherever the model came from."""

import json

import pytest

from pibayes import load_model
from pibayes.base.errors import PibayesError
from pibayes.cli import main
from pibayes.commands.demo.signal import simulate_fall, to_csv
from pibayes.features.model_updates.installer import ModelUpdates
from pibayes.kinds.falls.sensitivity import ODDS_FACTORS
from pibayes.pipeline import findings_in
from pibayes.sensors.installed_models import InstalledModels
from pibayes.sensors.plan import plan_sensor
from pibayes.service.config import load_config
from pibayes.service.health import Health
from support.models import binned, document, save
from support.service import FALL_SENSOR, write_config

FALL = simulate_fall(rate_hz=50).readings


def undecided_model(path, threshold):
    """It gives every impact an even chance."""
    feature = binned(next(iter(load_model("fall").inputs)), [0], [[1, 1], [1, 1]])
    made = document({"fall": 2, "normal": 2}, [feature], "fall", threshold)
    save(made | {"kind": "falls"}, path)
    return str(path)


def configure(folder, **keys):
    return load_config(write_config(folder, {}, [FALL_SENSOR | {"port": "absent"} | keys]))


def odds(model):
    return model.threshold / (1 - model.threshold)


@pytest.mark.parametrize(
    ("level", "threshold", "label"),
    [
        ("normal", 0.55, "normal"),
        ("High", 0.55, "fall"),
        ("normal", 0.45, "fall"),
        ("low", 0.45, "normal"),
        ("low", None, "normal"),
    ],
)
def test_service_and_replay_decide_alike(tmp_path, capsys, level, threshold, label):
    path = undecided_model(tmp_path / "even.json", threshold)
    config = configure(tmp_path, models=[path], sensitivity=level)
    (pipeline,) = plan_sensor(config, config.sensors[0]).pipelines
    first = findings_in(pipeline.feed(FALL) + pipeline.flush())[0]
    assert (first.label, first.raises_alert, first.probability) == (label, label == "fall", 0.5)
    (tmp_path / "a.csv").write_bytes(to_csv(FALL))
    assert main(["replay", path, str(tmp_path / "a.csv"), "--all", "--sensitivity", level]) == 0
    line = json.loads(capsys.readouterr().out.splitlines()[0])
    assert (line["label"], line["alert"]) == (label, label == "fall")
    assert line["reasons"] == first.reasons("en")


def test_it_holds_over_an_install_a_restart_and_a_rollback(tmp_path):
    config, factor = configure(tmp_path, sensitivity="low"), ODDS_FACTORS["low"]
    config.state_dir.mkdir()
    plan = plan_sensor(config, config.sensors[0])
    updates = ModelUpdates(config, lambda: [plan], Health("en"))
    new = load_model(undecided_model(tmp_path / "new.json", 0.3))
    InstalledModels(config.state_dir).stage(new)
    updates.install({"version": new.version})
    for each in (plan, plan_sensor(config, config.sensors[0])):
        assert each.pipelines[0].model.version == new.version
        assert odds(each.pipelines[0].model) == pytest.approx(odds(new) * factor)
    updates.roll_back({})
    assert odds(plan.pipelines[0].model) == pytest.approx(odds(load_model("fall")) * factor)


def test_it_never_adds_up():
    model = load_model("fall")
    assert model.with_threshold_odds(4).with_threshold_odds(1).threshold == model.threshold


def test_mistakes_are_named(tmp_path, capsys):
    with pytest.raises(PibayesError, match='Did you mean "high"'):
        configure(tmp_path, sensitivity="hihg")
    config = configure(tmp_path, models=["fall-risk"], sensitivity="normal")
    with pytest.raises(PibayesError, match='"sensitivity" is for falls models'):
        plan_sensor(config, config.sensors[0])
    assert main(["replay", "fall-risk", "a.csv", "--sensitivity", "low"]) == 2
    assert "--sensitivity is for falls models" in capsys.readouterr().err
