"""What a release wrote must open whole in every later one. Never edit or remake tests/stored.

Its files hold simulated data.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pibayes import load_model
from pibayes_trainer.retraining.cases import read_cases
from support.clock import FakeClock
from support.in_process import SteppedService
from support.service import FALL_SENSOR, write_config

FORMAT_1 = Path(__file__).parents[1] / "stored" / "format-1"


def test_a_model_scores_as_it_did():
    row = {"heat": 0.4, "load": 0.2, "slips": 1, "opens": 2, "shuts": 3}
    row |= {"door": "open", "note": "门 fine", "day": "2027-04-05"}
    prediction = load_model(FORMAT_1 / "model.json").predict_one(row)
    assert prediction.probabilities["fault"] == pytest.approx(0.846730990866306, abs=1e-12)
    assert not prediction.left_out


def test_an_export_opens():
    (stored,) = json.loads((FORMAT_1 / "export.json").read_bytes())["cases"]
    (case,) = read_cases(FORMAT_1 / "export.json")
    assert case.features == stored["features"]


def test_a_database_opens_whole(tmp_path, stopped_broker, cleanup):
    (tmp_path / "state").mkdir()
    with closing(sqlite3.connect(tmp_path / "state" / "pibayes.db")) as database:
        database.executescript((FORMAT_1 / "pibayes.sql").read_text(encoding="utf-8"))
    waist = FALL_SENSOR | {"port": "waist", "models": ["fall", "fall-risk"]}
    lifts = {"name": "lifts", "port": "lifts", "models": ["lift-priority"]}
    clock = FakeClock()
    clock.synchronised = False  # Or the marked case would by now be past its time.
    config = write_config(tmp_path, {"port": stopped_broker.port}, [waist, lifts])
    service = SteppedService(config, clock)
    cleanup.callback(service.stop)
    service.pass_time(0)
    commands = service.runtime.commands
    fall, fault = service.open_alerts()
    assert (fall.label, fault.unit) == ("fall", "A1")
    assert commands["reviews"]({})["cases"][0]["id"] == fall.id
    assert len(commands["signal"]({"id": fall.id})["signal"]["t"]) > 100
    assert commands["queue"]({})["faults"][0]["symptom"] == "门关不上"
    assert commands["visits"]({"code": "7"})["visits"][0]["measures"] == {"tug_s": 9}
