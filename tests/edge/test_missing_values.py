"""A missing number adds no evidence to a table's row, but spoils a motion reading."""

import json
from pathlib import Path

import pytest

from pibayes.cli import main
from pibayes.sensors.plan import plan_sensor
from pibayes.service.config import Config, SensorConfig
from support.models import binned, door_model, save


@pytest.fixture
def model(tmp_path):
    document = door_model(binned("heat", [30], [[0, 3], [1, 0]]))
    document["inputs"][-1]["missing"] = ["N/A"]
    return str(save(document, tmp_path / "door.json"))


def plan(models, columns):
    sensor = SensorConfig("s", "/dev/example", models, columns=columns)
    return plan_sensor(Config(Path("c.toml"), "d", Path(), (sensor,)), sensor)


@pytest.mark.parametrize("cell", ["", " ", '""', "nan", "NaN", "-nan", "n/a"])
def test_table_line_with_a_missing_number_still_alerts(model, cell):
    _, parser, [pipeline], _ = plan((model,), ("t", "door", "load", "heat"))
    [finding] = pipeline.feed(parser.feed(f",open,high,{cell}\n".encode()))
    assert finding.raises_alert
    assert finding.prediction.probabilities["fault"] == pytest.approx(0.787, abs=0.001)
    assert finding.prediction.left_out == {"heat": "missing"}
    assert finding.row.t is None


@pytest.mark.parametrize("cell", ["hot", "1.2.3", "inf", "1_0"])
def test_table_line_with_a_garbled_number_is_skipped(model, cell):
    parser = plan((model,), ("door", "load", "heat")).parser
    assert parser.feed(f"open,high,{cell}\n".encode()) is None
    assert parser.skipped == 1


def test_motion_reading_needs_its_own_columns_and_no_others(model):
    parser = plan(("fall", model), ("t", "ax", "ay", "az", "door", "load", "heat")).parser
    lines = [",0,0,1,,,20", "1,,0,1,,,20", "2,0,nan,1,,,20", "3,0,0,1,,,"]
    assert parser.feed("".join(f"{line}\n" for line in lines).encode())["t"].tolist() == [3]
    assert parser.skipped == 3


def test_replay_prints_a_missing_number_as_null(model, tmp_path, capsys):
    recording = tmp_path / "door.csv"
    recording.write_text("t,door,load,heat\n,open,high,\n", encoding="utf-8")
    assert main(["replay", model, str(recording)]) == 0
    output = capsys.readouterr()
    alert = json.loads(output.out)
    assert (alert["t"], alert["features"]["heat"], output.err) == (None, None, "")
