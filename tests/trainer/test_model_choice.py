"""`rank auto`, on simulated logs."""

import csv

import pytest

from pibayes_trainer.cli import main
from support.ledgers import history, save

OPEN = [["L1", "2025-06-01 09:00", "door", ""], ["L2", "2025-06-01 13:00", "door", ""]]


def afternoons(_, hour):
    """A habit that the shipped model can hardly see."""
    return 0.85 if hour in (1, 5, 12, 13, 14) else 0.05


@pytest.fixture
def rank(tmp_path, capsys):
    def run(rows):
        log, out = save(tmp_path / "log.csv", rows + OPEN), tmp_path / "today.csv"
        assert main(["rank", "auto", str(log), "--out", str(out)]) == 0
        cells = [c for row in csv.reader(out.read_text("utf-8-sig").splitlines()) for c in row]
        return capsys.readouterr().out, [cell for cell in cells if cell in ("L1", "L2")]

    return run


def test_a_history_that_teaches_more_is_used(rank):
    said, order = rank(history(900, afternoons))
    assert "Used a model trained on your own history" in said
    assert order == ["L2", "L1"]


@pytest.mark.parametrize("seed", range(4))
def test_luck_does_not_win(rank, seed):
    assert "was not clearly better" in rank(history(400, lambda *_: 0.3, seed))[0]


def test_a_habit_of_the_tested_period_alone_earns_nothing(rank):
    rows = history(900, lambda place, hour: afternoons(place, hour) if place > 545 else 0.3)
    assert "was not clearly better" in rank(rows)[0]


def test_too_few_faults_or_no_restore_times_mean_the_shipped_model(rank):
    assert "this log has 60" in rank(history(60, afternoons))[0]
    assert "this log has 0" in rank([[*row[:3], ""] for row in history(250, afternoons)])[0]


def test_repairs_that_are_all_quick_allow_no_test(rank):
    assert "A fair test" in rank(history(250, lambda *_: 0))[0]
