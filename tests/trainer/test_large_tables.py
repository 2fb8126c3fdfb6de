"""The column-at-a-time code that large tables need gives what a plain loop gives."""

import json
from itertools import groupby

import numpy as np
import pytest

from pibayes.guard.profile import WINDOW_ROWS
from pibayes.model.values import bin_of
from pibayes_trainer.base import threads
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.cli import main
from pibayes_trainer.fitting.bins import bin_codes
from pibayes_trainer.fitting.guard_profile import guard_profile
from pibayes_trainer.kinds.table.repeats import find_copies


@pytest.mark.parametrize("edge_count", [0, 5, 32, 200])
def test_bins_are_the_devices(edge_count):
    edges = [float(edge) for edge in range(edge_count)]
    numbers = np.arange(-2, 202, 0.5)
    expected = [bin_of(edges, number) for number in numbers]
    assert bin_codes(edges, np.append(numbers, np.nan)).tolist() == [*expected, -1]


@pytest.mark.parametrize("seed", range(10))
def test_guard_profile_counts_runs_and_gaps(seed):
    chance = np.random.default_rng(seed)
    cells = chance.choice(np.array(["Open", "open", "shut", "n/a", None], object), 150)
    dataset = Dataset((Column("door", "category", cells),), ("a", "b"), np.zeros(150, np.intp))
    document = {"inputs": [{"name": "door", "type": "category", "missing": ["n/a"]}]}
    found = guard_profile(dataset, document)["inputs"]["door"]
    gaps = [cell in (None, "n/a") for cell in cells]
    read = [cell.lower() for cell, gap in zip(cells, gaps, strict=True) if not gap]
    assert found == {
        "most_missing": max(sum(gaps[i : i + WINDOW_ROWS]) for i in range(150)),
        "longest_gap": max(sum(run) for _, run in groupby(gaps)),
        "longest_run": max(len(list(run)) for _, run in groupby(read)),
        "commonest_share": max(map(read.count, read)) / len(read),
        "categories": ["open", "shut"],
        "unseen_share": 0,
    }


def test_copies_are_found_among_over_a_thousand_columns():
    values = np.random.default_rng(0).normal(size=(1200, 3))[:, [0, 1, 2, 0]]
    columns = [Column(str(place), "number", own) for place, own in enumerate(values)]
    assert find_copies(columns, np.array([0, 1, 1, 0])).tolist() == [0, 1, 2, 0]


def test_threads_change_neither_the_model_nor_the_notices(tmp_path, monkeypatch, capsys):
    chance = np.random.default_rng(0)
    rows = [
        f"{chance.normal(y):.3f},{chance.choice(['a', 'b'])},{chance.normal(y):.3f},,{y}"
        for y in chance.integers(0, 2, 300)
    ]
    data, out = tmp_path / "t.csv", tmp_path / "m.json"
    data.write_text("\n".join(["p,q,r,s,y", *rows, "oops,a,unable,,1"]), encoding="utf-8")

    def train():
        assert main(["train", str(data), "--label", "y", "--out", str(out), "--no-report"]) == 0
        return json.loads(out.read_bytes()), capsys.readouterr().out

    alone = train()
    monkeypatch.setattr(threads, "MIN_ROWS", 0)
    assert train() == alone
    assert alone[1].index("oops") < alone[1].index("unable")
