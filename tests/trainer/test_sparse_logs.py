"""A log that lacks a column trains on what there is."""

import pytest

from pibayes import load_model
from pibayes_trainer.cli import main
from support.ledgers import history, save

HEADINGS = ("unit", "reported", "symptom", "restored")


@pytest.fixture(params=["absent", "empty"])
def train_without(request, tmp_path):
    def run(lacking, *options):
        rows = history(200, lambda _, hour: 0.8 if hour > 15 else 0.1)
        kept = [name for name in HEADINGS if name not in lacking or request.param == "empty"]
        cells = [["" if n in lacking else row[HEADINGS.index(n)] for n in kept] for row in rows]
        log = save(tmp_path / "log.csv", cells, ",".join(kept))
        fixed = ["--kind", "outages", "--no-report", "--out", str(tmp_path / "model.json")]
        return main(["train", str(log), *fixed, *options])

    return run


def test_with_no_symptom_it_learns_from_the_hour(train_without, tmp_path):
    assert train_without(["symptom"]) == 0
    model = load_model(tmp_path / "model.json")
    morning, evening = (model.predict_one({"hour": h}).probabilities["long"] for h in (8, 20))
    assert evening > morning + 0.2


def test_repeats_need_only_the_lift_and_the_report(train_without, tmp_path):
    assert train_without(["symptom", "restored"], "--target", "repeat") == 0
    assert set(load_model(tmp_path / "model.json").classes) == {"repeat", "none"}


def test_lengths_need_times_of_restoring(train_without, capsys):
    assert train_without(["restored"]) == 2
    assert "restor" in capsys.readouterr().err.splitlines()[0].split("log.csv")[1]
