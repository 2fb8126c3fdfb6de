"""The `walks` kind. The visits made here are simulated."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import pibayes
from pibayes.base.errors import PibayesError
from pibayes.features.walk_test.sheet import sheet_bytes
from pibayes.features.walk_test.visit import YES_OR_NO
from pibayes.kinds.load import find_model
from pibayes_trainer.base.recipe import Recipe, read_recipe
from pibayes_trainer.cli import main
from pibayes_trainer.kinds.walks import trainer as walks
from pibayes_trainer.kinds.walks.visits import read_visits
from support.review import save_csv

RECIPE = Path(__file__).parents[2] / "models" / "fall-risk.toml"
HEADER = [
    *("visitor", "time", "label", "band", "probability", "unable", "walk_s", "steps"),
    *("cadence_spm", "step_regularity", "speed_m_s", "tug_s", "age", "walking_aid"),
]


def visits(count=80, seed=0, slowing=0.35):
    """Every column that must not be learnt gives the label away."""
    random = np.random.default_rng(seed)
    rows = []
    for place in range(count):
        fell = place % 2
        speed = max(0.2, round(random.normal(1.1 - slowing * fell, 0.18), 3))
        rows.append([
            f"V{seed}-{place % 30}" if place < 60 else "",
            f"2027-01-02T03:{place % 60:02}:{seed:02}Z",
            ("control", "faller")[fell], ("low", "high")[fell], fell, "tug" * fell, 20 + fell,
            30 + fell, round(70 + 35 * speed + random.normal(0, 5), 1), "", speed,
            round(11 / speed, 1) if place % 3 else "", random.integers(65, 95), "no",
        ])  # fmt: skip
    return rows


def sheet(path, rows, **style):
    return save_csv(path, [HEADER, *rows], **style)


def train(data, out, *options):
    return main(["train", str(data), "--kind", "walks", "--out", str(out), *options])


def risk(model, **row):
    return model.predict_one(row).probabilities["faller"]


def test_a_visit_spreadsheet_teaches_only_measures(tmp_path, capsys):
    unanswered = ["", "", "", "low", 0.1, "", 20, 30, 100, "", 1.0, "", 70, "no"]
    unable = ["", "", "faller", "high", "", "walk", "", "", "", "", "", "", 90, "yes"]
    data = sheet(tmp_path / "visits.csv", [*visits(), unanswered, unable])
    assert train(data, tmp_path / "m.json") == 0
    model = pibayes.load_model(tmp_path / "m.json")
    assert {"speed_m_s"} <= model.inputs.keys() <= {"speed_m_s", "cadence_spm", "tug_s", "age"}
    assert model.document["members"][0]["counts"] == pytest.approx([25, 25])
    assert risk(model, speed_m_s=0.5) > model.threshold > risk(model, speed_m_s=1.4)
    assert "V0" not in (tmp_path / "m.json").read_text(encoding="utf-8").upper()
    assert "82, 83" in capsys.readouterr().out
    assert (tmp_path / "m.html").exists()


def test_a_visitor_stays_in_one_fold(tmp_path):
    rows = visits()
    rows[30][0] = rows[30][0].lower() + " "
    _, outcome = walks.train(Recipe(kind="walks", data=(sheet(tmp_path / "v.csv", rows),)))
    assert len(outcome.study.trials) == 5
    for fold, _ in outcome.study.trials:
        tested = set(fold.test.tolist())
        assert all((row in tested) == (row + 30 in tested) for row in range(30))


def test_a_sheet_saved_by_a_european_excel_reads_the_same(tmp_path):
    rows = visits()
    resaved = [[str(cell).replace(".", ",").title() for cell in row] for row in rows]
    paths = sheet(tmp_path / "a.csv", rows), sheet(tmp_path / "b.csv", resaved, separator=";")
    plain, other = (read_visits(Recipe(data=(path,))).rows for path in paths)
    assert [(v.label, v.measures) for v in plain] == [(v.label, v.measures) for v in other]


@pytest.mark.parametrize(
    ("column", "cell"), [("label", "maybe"), ("speed_m_s", "95"), ("tug_s", "slow"), ("tug_s", 0)]
)
def test_a_bad_cell_is_named(tmp_path, column, cell):
    rows = visits()
    rows[5][HEADER.index(column)] = cell
    with pytest.raises(PibayesError, match=f"line 7: .*{column} is '{cell}'"):
        read_visits(Recipe(data=(sheet(tmp_path / "v.csv", rows),)))


def test_fallers_who_walk_faster_give_no_model(tmp_path, capsys):
    assert train(sheet(tmp_path / "v.csv", visits(slowing=-0.5)), tmp_path / "m.json") == 2
    assert "nothing to learn" in capsys.readouterr().err
    assert not (tmp_path / "m.json").exists()


def test_evaluate_leaves_out_the_people_it_trained_on(tmp_path):
    assert train(sheet(tmp_path / "old.csv", visits()), tmp_path / "m.json", "--no-report") == 0
    model = pibayes.load_model(tmp_path / "m.json")
    assert walks.evaluate(model, tmp_path / "old.csv", Recipe()).scores["seen_in_training"]
    later = visits(40, seed=1)
    later[0][0] = "V0-0"
    grown = sheet(tmp_path / "new.csv", visits() + later)
    scores = walks.evaluate(model, grown, Recipe()).scores
    assert (np.sum(scores["confusion"]), scores["people_left_out"]) == (39, 50)


def test_a_site_trains_on_its_recordings(shared_data, tmp_path):
    rows = [["file", "subject", "label", "TUG_s"]]
    for prefix, label, tug_s in (("co", "control", 9), ("fl", "faller", 16)):
        for number in range(4, 10):
            file = shared_data / "ltmm" / f"{prefix}{number:03}.csv.gz"
            rows.append([file, f"{prefix}{number // 2}", label, tug_s + number / 10])
    index = save_csv(tmp_path / "index.csv", rows)
    found = read_visits(Recipe(data=(tmp_path,))).rows
    assert len({visit.person for visit in found}) == 6
    assert all(60 < v.measures["cadence_spm"] < 140 and "tug_s" in v.measures for v in found)
    assert train(index, tmp_path / "m.json", "--no-report", "--extractor", "course_m=x") == 2
    assert train(index, tmp_path / "m.json", "--no-report") == 0
    assert pibayes.load_model(tmp_path / "m.json").origin["scores"]["test"] == "groups"


def test_drift_and_review_sheets_are_refused_with_a_way_forward(tmp_path, capsys):
    data = str(sheet(tmp_path / "v.csv", visits()))
    assert main(["drift", "fall-risk", data]) == 2
    assert "pibayes-trainer evaluate" in capsys.readouterr().err
    assert main(["retrain", "fall-risk", data, "--out", str(tmp_path / "m.json")]) == 2
    assert "--kind walks" in capsys.readouterr().err


def test_a_misspelt_source_key_is_named(tmp_path):
    path = tmp_path / "r.toml"
    path.write_text('[[source]]\nfile = "a.csv"\ncolums = {}\n', encoding="utf-8")
    with pytest.raises(PibayesError, match=r'"colums".*columns'):
        read_recipe(path)


def test_the_recipe_rebuilds_the_shipped_model(shared_data, tmp_path):
    out = tmp_path / "fall-risk.json"
    assert main(["train", str(RECIPE), "--out", str(out)]) == 0
    assert out.read_bytes() == find_model("fall-risk").read_bytes()
    assert json.loads(out.read_bytes())["extractor"] == {}
    study = shared_data / "gstride" / "Database_register.csv"
    assert walks.evaluate(pibayes.load_model(out), study, Recipe()).scores["seen_in_training"]


@pytest.mark.parametrize(
    ("name", "best", "worst"),
    [("speed_m_s", 9, 0), ("cadence_spm", 300, 0), ("tug_s", 0, 300), ("age", 18, 120)],
)
def test_a_worse_measure_never_looks_safer(name, best, worst):
    shares = pibayes.load_model("fall-risk").predict_many({name: np.linspace(best, worst, 3000)})
    assert (np.diff(shares[:, 1]) >= 0).all()
    assert shares[0, 1] < 0.3 < shares[-1, 1]


def test_each_sort_of_visit_can_go_either_way():
    model = pibayes.load_model("fall-risk")
    for name, frail, fit in (("speed_m_s", 0.79, 1.2), ("tug_s", 15, 8), ("cadence_spm", 85, 118)):
        assert risk(model, **{name: frail}) > model.threshold > risk(model, **{name: fit})


def test_a_quick_shuffle_does_not_hide_a_slow_walk():
    model = pibayes.load_model("fall-risk")
    for speed, cadence in product((0.3, 0.7), (120, 160)):
        assert risk(model, speed_m_s=speed, cadence_spm=cadence, age=60) > model.threshold


def test_the_kiosks_own_download_is_read_whole(tmp_path):
    stored = [
        {"id": place, "code": code, "time": "2027-01-02T03:04:05Z", "band": "low"}
        | {
            "probability": 0.1,
            "unable": [],
            "measures": {"tug_s": 9.5} | dict.fromkeys(YES_OR_NO, fell),
        }
        for place, (code, fell) in enumerate(
            [("007", "no"), ("", "yes"), ("", "no"), ("007", "yes")]
        )
    ]
    path = tmp_path / "visits.csv"
    path.write_bytes(sheet_bytes(stored, None))
    assert "fall_was_serious,unsteady,worried" in path.read_text("utf-8")
    found = read_visits(Recipe(data=(path,))).rows
    assert [visit.label for visit in found] == ["control", "faller", "control", "faller"]
    assert len({visit.person for visit in found}) == 3
    assert all(visit.measures == {"tug_s": 9.5} for visit in found)
