import os
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from pibayes.base.messages import GivenWords
from pibayes.model.scorer import Model
from pibayes_trainer.base import progress
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.base.folds import Fold
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.validation import assessment, held_out
from pibayes_trainer.validation.assessment import assess_model, train_and_assess
from pibayes_trainer.validation.summary import summarise
from support.english import english


def rows(size=600, share=0.4, signal=2.0, seed=0):
    chance = np.random.default_rng(seed)
    labels = (chance.random(size) < share).astype(np.intp)
    heat = Column("heat", "number", chance.normal(size=size) + signal * labels)
    return Dataset((heat, Column("same", "number", np.ones(size))), ("ok", "wrong"), labels)


def summary(dataset, **choices):
    recipe = Recipe(**choices)
    outcome = train_and_assess(dataset, recipe, [GivenWords("A notice.")])[1]
    return [line.say(recipe.language) for line in outcome.summary]


def test_a_good_model_is_explained():
    lines = summary(rows())
    assert lines[0].startswith("This model is better than guessing")
    assert "at random" in lines[3]
    assert lines[-1] == "A notice."


def test_columns_dropped_or_weighted_down_are_named():
    document, outcome = train_and_assess(rows(), Recipe(plain=True))
    document["members"][0]["features"][1]["weight"] = 0.2
    lines = english(summarise(replace(outcome.study, model=Model(document))))
    assert lines[-1].startswith("Weighted down") and lines[-1].endswith(": same.")
    del document["members"][0]["features"][1], document["inputs"][1]
    lines = english(summarise(replace(outcome.study, model=Model(document))))
    assert lines[-1].startswith("Not used") and lines[-1].endswith(": same.")


@pytest.mark.parametrize("share", [0.5, 0.1])
@pytest.mark.parametrize("seed", range(4))
def test_noise_is_no_better_than_guessing(share, seed):
    assert "no better than guessing" in summary(rows(share=share, signal=0, seed=seed))[0]


def test_too_little_data_comes_first():
    assert "too little data" in summary(rows(12))[0]
    assert "数据太少" in summary(rows(12), language="zh")[0]
    assert "too little data" in summary(replace(rows(), groups=np.zeros(600)))[0]
    assert "only 3 people" in summary(replace(rows(), groups=np.arange(600) % 3))[0]


def test_a_label_never_seen_in_training_is_never_found():
    lone_case = replace(rows(4), labels=np.array([0, 0, 0, 1]))
    assert train_and_assess(lone_case, Recipe())[1].scores["classes"]["wrong"]["recall"] == 0


def test_a_rare_label_is_judged_by_what_is_found_and_the_threshold_is_explained():
    lines = summary(rows(3000, share=0.02))
    assert "better than guessing: it finds" in lines[0]
    assert "under 5%" in " ".join(lines)
    assert "30% or more, as you asked" in " ".join(summary(rows(), threshold=0.3))


def test_the_way_of_testing_is_named():
    people = replace(rows(), groups=np.arange(600) % 20)
    assert "people or units held out" in summary(people)[3]
    fold = Fold(np.arange(400), np.arange(400, 600))
    outcome = train_and_assess(replace(people, times=np.arange(600.0)), Recipe(), [], [fold])[1]
    assert "forward in time" in english(outcome.summary)[3]
    assert outcome.scores["rows"] == 200


def test_a_large_table_is_tested_once(monkeypatch):
    for module in (assessment, held_out):
        monkeypatch.setattr(module, "MAX_ROWS_TO_CROSS_VALIDATE", 500)
    outcome = train_and_assess(rows(), Recipe())[1]
    assert outcome.scores["rows"] == 120
    assert "tested once" in english(outcome.summary)[4]


def test_a_finished_model_is_scored_on_new_rows():
    model = Model(train_and_assess(rows(), Recipe())[0])
    assert assess_model(model, rows(seed=1), Recipe()).scores["verdict"] == "useful"
    assert assess_model(model, rows(signal=0), Recipe()).scores["verdict"] == "guessing"


def test_progress_is_silent_until_watched_and_a_watcher_can_cancel(capsys):
    seen = []

    def cancel_after_two(items, description, total):
        for done, item in enumerate(items):
            seen.append((description, done, total))
            if done == 2:
                raise InterruptedError
            yield item

    with pytest.raises(InterruptedError), progress.watched_by(cancel_after_two):
        train_and_assess(rows(), Recipe())
    train_and_assess(rows(), Recipe())
    assert seen == [("Testing", done, 5) for done in range(3)]
    assert capsys.readouterr() == ("", "")


def test_only_a_terminal_gets_bars():
    script = """
from pibayes_trainer.base.progress import on_terminal, track
with on_terminal():
    print([a + b for a in track([0, 2], "[/Outer]") for b in track(iter([0, 1]), "Inner")])
"""
    run = partial(subprocess.run, [sys.executable, "-c", script], stdout=subprocess.PIPE)
    piped = run(stderr=subprocess.PIPE)
    screen, terminal = os.openpty()
    shown = run(stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    drawn = os.read(screen, 4096)
    os.close(screen)
    assert b"[/Outer]" in drawn
    assert (piped.stdout, piped.stderr, shown.stdout) == (b"[0, 1, 2, 3]\n", b"", piped.stdout)
