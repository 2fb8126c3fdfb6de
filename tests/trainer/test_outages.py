"""Lift fault logs, through the commands that a manager uses. All logs here are simulated."""

import csv
import json
import random
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

from pibayes import load_model
from pibayes.cli import main as edge
from pibayes_trainer.base.folds import make_folds
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.cli import main
from pibayes_trainer.kinds.outages.examples import build_dataset, choose_features
from pibayes_trainer.kinds.outages.log import open_log, read_log
from pibayes_trainer.kinds.outages.summary import top_share
from pibayes_trainer.kinds.outages.targets import find_answers, highest_priority
from pibayes_trainer.kinds.outages.template import empty_log
from pibayes_trainer.reading import read_table
from support.english import english

RECIPES = Path(__file__).parents[2] / "deploy" / "recipes"
HEADER = "unit,reported,symptom,restored"


def simulate(count, prefix="L"):
    chance, now, rows = random.Random(1), datetime(2025, 1, 1), []
    for _ in range(count):
        now += timedelta(minutes=chance.randint(30, 1500))
        symptom = chance.choices(["door", "motor", "trapped"], [6, 3, 1])[0]
        is_long = chance.random() < (0.7 if symptom == "motor" else 0.08)
        end = now + timedelta(hours=chance.randint(9, 90) if is_long else chance.randint(1, 7))
        rows.append([f"{prefix}{chance.randint(1, 12)}", now.isoformat(), symptom, end.isoformat()])
    return rows


def write(path, rows, header=HEADER, encoding="utf-8"):
    lines = [row if isinstance(row, str) else ",".join(row) for row in rows]
    path.write_text("\n".join([header, *lines]) + "\n", encoding=encoding)
    return path


def run(*arguments):
    return main([str(argument) for argument in arguments])


def train(log, *options):
    out = log.with_suffix(".json")
    assert run("train", log, "--kind", "outages", "--out", out, "--no-report", *options) == 0
    return out


def read(path, **choices):
    recipe = Recipe(**choices)
    return read_log(open_log(path, recipe), recipe)


def dataset_of(path, **choices):
    log, recipe = read(path), Recipe(**choices)
    target = find_answers(log, recipe)
    return build_dataset(log, recipe, target, choose_features(log, recipe), sorted(target.titles))


def labels(path, **choices):
    return [a and a.label for a in find_answers(read(path), Recipe(**choices)).answers]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return train(write(tmp_path_factory.mktemp("lifts") / "log.csv", simulate(400)))


def test_it_beats_first_come_first_served_and_lists_urgent_symptoms(tmp_path, capsys):
    rows = simulate(400)
    scores = load_model(train(write(tmp_path / "log.csv", rows))).origin["scores"]
    assert scores["ranking"]["auc"] > 0.7 > scores["first_come"]["auc"]
    assert scores["test"] == "forward"
    out = capsys.readouterr().out
    assert "First come, first served" in out
    assert f"  trapped: {sum(row[2] == 'trapped' for row in rows)}\n" in out


def test_sixty_faults_tell_little(tmp_path, capsys):
    log = write(tmp_path / "log.csv", simulate(60))
    assert run("train", log, "--kind", "outages", "--out", tmp_path / "m.json") == 0
    assert capsys.readouterr().out.startswith("This log is too small to tell much")


@pytest.mark.parametrize("count", [40, 150, 333])
def test_cutting_off_the_future_changes_no_score(model, tmp_path, count):
    rows = simulate(400)
    cut = rows[count][1]
    early = [[*row[:3], row[3] if row[3] < cut else ""] for row in rows[: count + 1]]
    whole, part = (dataset_of(write(tmp_path / "log.csv", log)) for log in (rows, early))
    score = load_model(model).predict_many
    assert len(part) >= count - 3
    same_faults = whole.take(np.isin(whole.times, part.times))
    assert np.array_equal(score(part.values), score(same_faults.values))
    assert np.array_equal(part.labels, same_faults.labels)


def test_replay_of_a_converted_log_gives_the_trainers_scores(model, tmp_path, capsys):
    rows = simulate(120)
    expected = load_model(model).predict_many(dataset_of(write(tmp_path / "a.csv", rows)).values)
    messy = [*rows, *rows[:9]]
    random.Random(0).shuffle(messy)
    assert run("convert", write(tmp_path / "b.csv", messy), "--out", tmp_path / "c.csv") == 0
    capsys.readouterr()
    assert edge(["replay", str(model), str(tmp_path / "c.csv"), "--all"]) == 0
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    assert [line["probabilities"]["long"] for line in lines] == pytest.approx(expected[:, 0])


def test_no_fold_learns_a_repeat_before_its_week_has_ended(tmp_path):
    dataset = dataset_of(write(tmp_path / "log.csv", simulate(300)), target="repeat")
    outer = make_folds(dataset, 5)
    inner = dataset.take(outer[-1].train)
    for rows, folds in ((dataset, outer), (inner, make_folds(inner, 5))):
        assert len(folds) == 5
        for learnt, tested in folds:
            assert rows.times[learnt].max() + 7 * 86_400 < rows.times[tested].min()


def test_open_and_backward_outages_are_never_short(tmp_path):
    rows = [
        "A,2025-01-01 08:00,door,2025-01-01 16:00",
        "A,2025-01-02 08:00,door,2025-01-02 16:01",
        "B,2025-01-03 08:00,door,2025-01-03 07:00",
        "B,2025-01-04 08:00,door,2025-01-04",
        "C,2025-01-05 08:00,door,未修复",
        "A,2025-01-10 08:00,door,",
    ]
    log = write(tmp_path / "log.csv", rows)
    assert labels(log) == ["short", "long", None, None, "long", None]
    assert labels(log, target="repeat") == ["repeat", "none", "repeat", None, None, None]
    assert "whose length is unknown: 1 (lines: 4)" in "".join(english(read(log).notices))


def test_a_chinese_workbook_with_a_sheet_a_month_and_separate_times(tmp_path):
    header = ["梯号", "报修日期", "报修时间", "故障现象", "修复日期", "修复时间", "类别"]
    months = {
        "1月": [
            ["1号", "2025年1月5日", "下午3:00", "困人", "2025年1月6日", "9:05", "故障"],
            ["1号", "2025年1月7日", "9:00", "年检", "2025年1月7日", "11:00", "保养"],
        ],
        "2月": [
            ["2号", "2025年2月1日", "23:30", "异响", "", "0:15", "故障"],
            ["2号", "2025年2月3日", "8:00", "异响", "未修复", "", "故障"],
        ],
    }
    with xlsxwriter.Workbook(tmp_path / "log.xlsx") as book:
        for name, rows in months.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate([header, *rows]):
                sheet.write_row(place, 0, row)
    assert [fault.event for fault in read(tmp_path / "log.xlsx", skip=("类别=保养",)).faults] == [
        ("1号", "2025-01-05T15:00:00", "困人", "2025-01-06T09:05:00"),
        ("2号", "2025-02-01T23:30:00", "异响", "2025-02-02T00:15:00"),
        ("2号", "2025-02-03T08:00:00", "异响", None),
    ]


@pytest.mark.parametrize(
    ("header", "restored", "options", "message"),
    [
        (HEADER, "soon", (), "so they count as open: 1 (lines: 2)"),
        ("thing,reported,symptom,restored", "", (), "--column unit=HEADING"),
        (HEADER, "", ("--only", "symptom=x"), "--only matches no row"),
        (HEADER, "", ("--timezone", "Beijing"), "must be a time zone"),
        (HEADER, "", (), "nothing to learn"),
    ],
)
def test_bad_input_is_explained(tmp_path, capsys, header, restored, options, message):
    log = write(tmp_path / "log.csv", [f"A,2025-01-01 08:00,door,{restored}"], header)
    assert run("train", log, "--kind", "outages", "--out", tmp_path / "m.json", *options) == 2
    assert message in capsys.readouterr().err


def test_evaluate_scores_only_what_came_after_training(model, tmp_path, capsys):
    def scores(rows):
        assert run("evaluate", model, write(tmp_path / "log.csv", rows), "--json") == 0
        return json.loads(capsys.readouterr().out)

    later, seen, other = map(scores, (simulate(520), simulate(300), simulate(300, "M")))
    assert (later["rows"], other["rows"]) == (120, 300)
    assert [s.get("seen_in_training") for s in (later, seen, other)] == [None, True, None]


def test_it_learns_a_managers_priorities_from_free_text(tmp_path):
    rows = [
        [
            unit,
            start,
            f"{symptom} noticed near floor {n}",
            end,
            "高" if symptom == "motor" else "低",
        ]
        for n, (unit, start, symptom, end) in enumerate(simulate(200))
    ]
    log = write(tmp_path / "log.csv", rows, HEADER + ",优先级")
    learnt = load_model(train(log, "--label", "优先级"))
    assert (learnt.alert_label, learnt.inputs["symptom"].type) == ("高", "text")
    assert learnt.predict_one({"symptom": "the motor hums"}).label == "高"
    assert highest_priority(["high", "low", "Urgent"]) == "Urgent"
    assert highest_priority(["P1", "P2", "P3"]) == "P1"


def test_the_list_puts_safety_then_importance_then_the_score_first(model, tmp_path):
    rows = [
        *([*row, "fault"] for row in simulate(100)),
        "L1,2025-06-02 09:00,door,,fault",
        "L2,2025-06-02 09:10,motor,,fault",
        "L3,2025-06-02 09:20,=door(),,fault",
        "L4,2025-06-02 09:30,困人,,planned",
        "L5,2025-06-02 09:40,painting,,planned",
        ",just now,person trapped,,fault",
    ]
    log, out = write(tmp_path / "log.csv", rows, HEADER + ",type"), tmp_path / "list.xlsx"
    options = ("--importance", "l3=1", "--skip", "type=planned", "--language", "zh")
    assert run("rank", model, log, "--out", out, *options) == 0
    cells = read_table(out).cells
    assert set(cells["故障现象"][:2]) == {"困人", "person trapped"}
    assert cells["故障现象"][2:].to_list() == ["=door()", "motor", "door"]
    assert cells["级别"].gather([0, 1, 3, 4]).to_list() == ["紧急", "紧急", "重要", "常规"]
    assert "有人被困" in cells["理由"][0]
    assert run("rank", model, log, "--out", out, "--importance", "L33=1") == 2


def test_ties_share_the_top_fifth():
    assert top_share(np.arange(10) < 2, np.zeros(10)) == pytest.approx(0.2)
    assert top_share(np.arange(10) < 4, -np.arange(10.0)) == 0.5


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_shipped_templates_are_current_and_readable(tmp_path, language):
    shipped = RECIPES / f"lift-log-{language}.xlsx"
    fresh = tmp_path / "log.xlsx"
    fresh.write_bytes(empty_log(language))
    assert read_table(fresh, Recipe(header_row=1)).cells.equals(
        read_table(shipped, Recipe(header_row=1)).cells
    )
    assert run("convert", shipped, "--out", tmp_path / "log.csv") == 0
    with (tmp_path / "log.csv").open(encoding="utf-8") as file:
        assert list(csv.reader(file)) == [HEADER.split(",")]
    assert run("template", "--out", fresh) == 2


def test_the_british_log_trains_from_its_recipe(shared_data, tmp_path, capsys):
    data, out = shared_data / "lifts" / "uk-stations.csv", tmp_path / "uk.json"
    assert data.exists()
    assert run("train", RECIPES / "uk-stations.toml", "--out", out, "--no-report") == 0
    assert "  51: 57\n" in capsys.readouterr().out
    assert load_model(out).extractor_settings["urgent_symptoms"] == ["51"]


def test_reworded_symptoms_are_judged_by_their_repairs_alone(tmp_path):
    rows = simulate(400)
    assert "symptom" in dataset_of(write(tmp_path / "log.csv", rows)).values
    for row in rows[-40:]:
        row[2] += " fault"
    assert "symptom" not in dataset_of(write(tmp_path / "log.csv", rows)).values


def test_a_month_with_another_heading_is_not_passed_over(tmp_path, capsys):
    with xlsxwriter.Workbook(tmp_path / "log.xlsx") as book:
        for header in (HEADER, HEADER.replace("symptom", "trouble")):
            sheet = book.add_worksheet()
            for place, row in enumerate([header.split(","), *simulate(5)]):
                sheet.write_row(place, 0, row)
    assert run("convert", tmp_path / "log.xlsx", "--out", tmp_path / "log.csv") == 2
    assert "different columns" in capsys.readouterr().err


def test_convert_loses_no_open_urgent_fault(tmp_path, capsys):
    rows = ["L1,2026-03-01 08:00,door,,fault", "L2,2026-03-01 09:00,困人,,planned"]
    log, out = write(tmp_path / "log.csv", rows, HEADER + ",type"), tmp_path / "pi.csv"
    assert run("convert", log, "--out", out, "--skip", "type=planned") == 0
    assert "困人" in out.read_text(encoding="utf-8")
    write(log, [*rows, "L3,,困人,,fault"], HEADER + ",type")
    assert run("convert", log, "--out", tmp_path / "other.csv") == 2
    assert "this open fault is urgent" in capsys.readouterr().err
