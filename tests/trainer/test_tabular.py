import json
from pathlib import Path

import numpy as np
import pytest

from pibayes.base.errors import PibayesError
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.cli import main
from pibayes_trainer.kinds.table.training import build_dataset
from pibayes_trainer.reading import read_table
from support.english import english

TABLE_T = "door,load,label\n" + "shut,low,ok\n" * 3 + "open,high,fault\n"
LABELS = ["ok", "fault"] * 20


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build(columns, **choices):
    columns = {"label": LABELS} | columns
    rows = [columns, *zip(*columns.values(), strict=True)]
    Path("t.csv").write_text("".join(",".join(map(str, r)) + "\n" for r in rows), encoding="utf-8")
    recipe = Recipe(**{"label": "label"} | choices)
    table = read_table(Path("t.csv"), recipe, ["label"])
    return build_dataset(table, recipe)[0], " ".join(english(table.notices))


def train(text, *options):
    Path("t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    common = ["--label", "label", "--plain", "--no-report", "--out", "m.json"]
    assert main(["train", "t.csv", *common, *options]) == 0
    return json.loads(Path("m.json").read_text(encoding="utf-8"))


def test_identifiers_go_but_unique_measurements_stay():
    columns = {"row": range(40), "code": [f"A{i}" for i in range(40)], "kg": np.sin(range(40))}
    dataset, notices = build(columns)
    assert list(dataset.values) == ["kg"]
    assert "“code”, which looks like an identifier" in notices
    assert len(build(columns, plain=True)[0].columns) == 3


def test_strays_and_markers_are_missing_but_words_are_not():
    columns = {"wait": ["-", -1, 2, 3] * 10, "door": ["NA", "None", "?", ""] * 10}
    dataset, notices = build(columns, missing=("?", "-1"))
    np.testing.assert_equal(dataset.values["wait"][:4], [np.nan, np.nan, 2, 3])
    assert dataset.values["door"][:4].tolist() == ["NA", "None", None, None]
    assert "10 cells that hold no number, such as '-' (line 2)" in notices


def test_people_are_held_out_before_time_is():
    days = [f"2024-03-{i // 2 + 1:02}" for i in range(40)]
    columns = {"姓名": [f"P{i % 7}" for i in range(40)], "day": days}
    dataset, _ = build(columns)
    assert (len(set(dataset.groups)), dataset.times, list(dataset.values)) == (7, None, ["day"])
    assert np.ptp(build({"day": days})[0].times) == 19 * 86_400
    shuffled, _ = build(columns, shuffle=True)
    assert (shuffled.groups, shuffled.times) == (None, None)


def test_a_give_away_is_named_but_kept():
    dataset, notices = build({"cost": [i % 2 * 100 + i for i in range(40)], "x": [1, 1, 2, 2] * 10})
    assert "“cost” nearly gives" in notices
    assert "“x” nearly gives" not in notices
    assert "cost" in dataset.values


def test_labels_merge_and_rows_without_one_are_reported():
    dataset, notices = build({"label": ["OK", " ok", "OK", "Fault", ""] * 8, "x": [1, 2] * 20})
    assert (dataset.classes, len(dataset)) == (("Fault", "OK"), 32)
    assert "nothing under “label”: 6, 11" in notices


def test_an_unknown_label_gets_a_suggestion():
    with pytest.raises(PibayesError, match='Did you mean "label"'):
        build({"x": [1, 2] * 20}, label="lable")


def test_a_messy_file_gives_the_clean_model():
    clean = train(TABLE_T)
    text = "Log\n\ndoor ;load;label\n SHUT;low;ok\nshut;Low ;OK\n;;\nshut;low;ok\nopen;high;fault\n"
    messy = train(text.encode("utf-16"))
    assert (messy["members"], messy["classes"]) == (clean["members"], clean["classes"])


@pytest.mark.parametrize(("out", "guard"), [("结果.csv", "'"), ("结果.xlsx", "")])
def test_predict_writes_the_table_back(out, guard):
    train(TABLE_T)
    text = "No.,Door,load,note\n007,open,high,=1+1\n008,ajar,high,-2\n009,,,空\n"
    Path("新.csv").write_text(text, encoding="utf-8")
    assert main(["predict", "m.json", "新.csv", "--out", out]) == 0
    cells = read_table(Path(out)).cells
    assert cells["No."].to_list() == ["007", "008", "009"]
    assert cells["note"].to_list() == [guard + "=1+1", "-2", "空"]
    assert cells["prediction"].to_list() == ["fault", "fault", None]
    assert [float(p) for p in cells["probability"][:2]] == pytest.approx([0.787, 0.526], abs=5e-4)
    assert "door: open" in cells["reasons"][0]
    assert cells["left out"][1] == "door (never seen in training)"


def test_predict_remembers_the_decimal_mark_and_names_what_it_cannot_read():
    train(
        "load;label\n1.000;ok\n2.000;ok\n8.000;fault\n9.000;fault\n",
        "--decimal",
        ",",
        "--edges",
        "LOAD=5000",
    )
    Path("new.csv").write_text("load;x\n8.500;a\nbroken;b\n1.500;c\n", encoding="utf-8")
    assert main(["predict", "m.json", "new.csv", "--out", "o.csv"]) == 0
    cells = read_table(Path("o.csv")).cells
    assert cells["prediction"].to_list() == ["fault", None, "ok"]
    assert cells["left out"][1] == "load (cannot be read)"


def test_predict_refuses_a_table_of_other_columns(capsys):
    train(TABLE_T)
    Path("new.csv").write_text("a,b\n1,2\n", encoding="utf-8")
    assert main(["predict", "m.json", "new.csv", "--out", "o.csv"]) == 2
    assert "none of the model's columns: door, load" in capsys.readouterr().err


@pytest.mark.parametrize("count", [1, 30])
@pytest.mark.parametrize("units", ["years,m/s,", "岁,米/秒,-", "-,-,", "-,m/s,1=M", ",,(M/F)"])
def test_predict_skips_a_row_of_units_as_training_does(units, count):
    rows = [f"{60 + n},{n / 10},{'MF-'[n % 3]}" for n in range(30)]
    train(f"age,speed,sex,label\n{units},\n" + "".join(map("{},{}\n".format, rows, LABELS)))
    Path("new.csv").write_text("\n".join(["age,speed,sex", units, *rows[:count]]), encoding="utf-8")
    assert main(["predict", "m.json", "new.csv", "--out", "o.csv"]) == 0
    written = Path("o.csv").read_text(encoding="utf-8").splitlines()[1:]
    assert [line.split(",")[0] for line in written] == [str(60 + n) for n in range(count)]
