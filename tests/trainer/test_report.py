from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.cli import main
from pibayes_trainer.report import render_report
from pibayes_trainer.report.blocks import Grid
from pibayes_trainer.report.experiments import Experiments, ranking_score
from pibayes_trainer.report.results import precision_at, real_base_rate, section_makers
from pibayes_trainer.report.trees import predict_with_trees
from pibayes_trainer.validation.assessment import train_and_assess

MARKUP = "<script>$x$ & {0} 门</script>"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.text += text


def mixed_rows(classes=("fault", "ok"), rows=150):
    chance = np.random.default_rng(0)
    labels = np.arange(rows) % len(classes)
    columns = (
        Column("heat", "number", np.abs(chance.normal(size=rows) + 3 * labels)),
        Column("luck", "number", chance.random(rows)),
        Column(MARKUP, "category", np.where(labels, "shut", MARKUP).astype(object)),
        Column("note", "text", np.where(labels, "all well", "门不开 e21").astype(object)),
        Column("day", "date", np.where(labels, "2024-01-02 08:00", "2024-01-06").astype(object)),
    )
    return Dataset(columns, classes, labels)


def page_for(dataset, **choices):
    outcome = train_and_assess(dataset, Recipe(**choices))[1]
    return Page(render_report(outcome))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_page_is_whole_and_users_text_stays_text(language):
    page = page_for(mixed_rows((MARKUP, "ok")), language=language, plain=True, name=MARKUP)
    assert page.tags.count("section") == 10
    assert page.tags.count("figure") > 8
    assert not {"script", "link", "img"} & set(page.tags)
    assert MARKUP in page.text
    assert ("星期六" if language == "zh" else "Saturday") in page.text


@pytest.mark.parametrize("numbers", ["kde", "gaussian", "bernoulli", "multinomial"])
def test_every_kind_of_table_is_drawn(numbers):
    page = page_for(mixed_rows(rows=40), plain=True, numbers=numbers, folds=2)
    assert "heat" in page.text.split("The model is only these tables")[1]


def test_a_vote_shows_each_voter():
    assert "(voter 3)" in page_for(mixed_rows(rows=40), vote=True, plain=True, folds=2).text


def test_many_labels_are_merged_for_reading():
    page = page_for(mixed_rows(tuple(f"c{i:02}" for i in range(25))), plain=True, folds=2)
    assert "all others" in page.text
    assert "were not tried" in page.text


def test_importance_and_noise_find_the_column_that_matters():
    dataset = mixed_rows()
    dataset = Dataset(dataset.columns[:2], dataset.classes, dataset.labels)
    experiments = Experiments(train_and_assess(dataset, Recipe(plain=True))[1].study)
    falls = experiments.importances()
    assert falls["heat"] > 0.3 > 0.05 > falls["luck"]
    assert ranking_score(experiments.with_noise(2)) < ranking_score(experiments.untouched) - 0.1


def test_trees_see_what_naive_bayes_cannot():
    a, b = np.random.default_rng(0).integers(2, size=(2, 300))
    columns = (Column("a", "number", a * 1.0), Column("b", "number", b * 1.0))
    experiments = Experiments(
        train_and_assess(Dataset(columns, ("n", "y"), a ^ b), Recipe())[1].study
    )
    assert (
        ranking_score(predict_with_trees(experiments))
        > 0.95
        > 0.7
        > ranking_score(experiments.untouched)
    )


def test_precision_at_the_real_base_rate():
    assert precision_at(0.01, 0.9, 0.1) == pytest.approx(9 / 108)
    for choices in ({"base_rate": 0.02}, {"prior": {"FAULT": 0.02}}, {"prior": {"ok": 0.98}}):
        recipe = Recipe(alert="fault", plain=True, **choices)
        study = train_and_assess(mixed_rows(), recipe)[1].study
        assert real_base_rate(study) == pytest.approx(0.02)


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = "door,label\n" + "shut,ok\n" * 3 + "open,fault\n"
    (tmp_path / "t.csv").write_text(table, encoding="utf-8")
    return lambda *more: main(["train", "t.csv", "--label", "label", "--out", "m.json", *more])


def test_a_tiny_table_gets_a_report_beside_its_model(train, tmp_path):
    assert train("--no-report") == 0
    assert not (tmp_path / "m.html").exists()
    assert train() == train() == 0
    assert "too little data" in (tmp_path / "m.html").read_text(encoding="utf-8")


def test_a_report_overwrites_nothing_else(train, tmp_path):
    (tmp_path / "m.html").write_text("my page", encoding="utf-8")
    assert train() == train("--report", "t.csv") == train("--report", "m.json") == 2
    assert (tmp_path / "m.html").read_text(encoding="utf-8") == "my page"
    assert not (tmp_path / "m.json").exists()


@pytest.mark.parametrize(
    "change",
    [
        {"groups": np.zeros(12)},
        {"groups": np.arange(12) % 2},
        {"times": np.arange(12.0), "labels": np.array([0] + [1] * 11)},
        {"columns": (Column("empty", "number", np.full(12, np.nan)),)},
        {"columns": (Column("empty", "text", np.full(12, None)),)},
        {"columns": (Column("empty", "category", np.full(12, None)),)},
    ],
)
def test_awkward_tables_still_get_a_report(change):
    assert "too little data" in page_for(replace(mixed_rows(rows=12), **change), folds=2).text


@pytest.mark.parametrize(
    ("share", "choices"),
    [(0.2, {"top": 0.2}), (0.2, {"recall": 0.8}), (0.2, {}), (0.045, {}), (0.055, {})],
)
def test_the_threshold_in_use_has_the_headlines_figures(share, choices):
    chance = np.random.default_rng(0)
    labels = (chance.permutation(600) < 600 * share).astype(np.intp)
    columns = tuple(Column(name, "number", chance.normal(labels)) for name in "ab")
    dataset = Dataset(columns, ("ok", "stuck"), labels, times=np.arange(600.0))
    study = train_and_assess(dataset, Recipe(**choices))[1].study
    (_, false_alarms), (missed, _) = study.scores["confusion"]
    blocks = [block for make in section_makers(study) for block in make(study).blocks]
    rows = next(b.rows for b in blocks if isinstance(b, Grid) and b.head[0] == "Threshold")
    figures = {row[0].note: [cell.text for cell in row[3:]] for row in rows}
    assert figures["in use"] == [str(missed), str(false_alarms)]
    misses = [int(row[3].text) for row in rows]
    assert misses == sorted(misses)
    has_threshold = study.model.threshold is not None
    assert {trial.model.threshold is not None for trial in study.trials} == {has_threshold}
