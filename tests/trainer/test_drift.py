"""The stored reference, the device's statistics against SciPy's, and the `drift` command."""

import numpy as np
import pytest
from scipy import stats

from pibayes.drift.profile import MAX_KEYS, read_profile
from pibayes.drift.statistics import Difference, compare_bins, compare_categories
from pibayes.drift.tally import KEPT_PERIODS, Tally
from pibayes.kinds import find_kind
from pibayes.kinds.load import load_model
from pibayes_trainer.cli import main
from pibayes_trainer.drift.page import p_value


def write_table(path, seed, shift=0, doors=("open", "shut"), count=400):
    random = np.random.default_rng(seed)
    lines = ["load,door,label"]
    for is_fault in random.random(count) < 0.3:
        door = doors[int(random.random() < (0.2 if is_fault else 0.8))]
        load = random.normal(10 + is_fault + shift)
        lines.append(f"{load:.2f},{door},{'fault' if is_fault else 'ok'}")
    path.write_text("\n".join(lines), encoding="utf-8")
    return str(path)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drift")
    data, out = write_table(folder / "old.csv", 0), str(folder / "m.json")
    assert main(["train", data, "--label", "label", "--out", out, "--no-report"]) == 0
    return out


@pytest.mark.parametrize(
    ("changes", "language", "expected"),
    [
        ({}, "en", "No drift"),
        ({"shift": 2.2}, "en", "load: was typically"),
        ({"shift": -2.2}, "zh", "load：原来一般是"),
        ({"doors": ("0", "1")}, "en", "anything new or rare was 0%, now 100%"),
        ({"count": 10, "shift": 9}, "en", "Too few rows"),
    ],
)
def test_the_command_names_what_changed(model, tmp_path, capsys, changes, language, expected):
    data, page = write_table(tmp_path / "new.csv", 1, **changes), tmp_path / "page.html"
    assert main(["drift", model, data, "--out", str(page), "--language", language]) == 0
    assert expected in capsys.readouterr().out
    assert expected in page.read_text(encoding="utf-8")


@pytest.mark.parametrize("content", ["", "[]", '{"pibayes_export": 1, "drift": [3]}'])
def test_a_damaged_export_is_named(model, tmp_path, capsys, content):
    (export := tmp_path / "export.json").write_text(content, encoding="utf-8")
    assert main(["drift", model, str(export), "--out", str(tmp_path / "page.html")]) == 2
    assert "export.json: this is damaged" in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(5))
def test_the_statistics_are_scipys(seed):
    random = np.random.default_rng(seed)
    old, new = random.integers(0, 6, 900), random.binomial(5, 0.5, 200)
    table = [np.bincount(values, minlength=6) for values in (old, new)]
    was, now = ({str(key): int(count) for key, count in enumerate(row)} for row in table)
    assert compare_bins(was, now, 6).distance == pytest.approx(stats.ks_2samp(old, new).statistic)
    expected, found = stats.chi2_contingency(table), compare_categories(was, now)
    assert (found.statistic, found.freedom) == pytest.approx((expected.statistic, expected.dof))


@pytest.mark.parametrize("freedom", [None, 1, 2, 10, 100])
def test_the_device_finds_significance_without_scipy(freedom):
    critical = stats.chi2.isf(0.01, freedom) if freedom else stats.kstwobign.isf(0.01)
    for factor in (0.99, 1.01):
        difference = Difference(0.5, critical * factor, freedom)
        assert difference.is_significant == (p_value(difference) < 0.01) == (factor > 1)


def test_counts_are_bounded():
    tally = Tally(read_profile(load_model("lift-priority"), find_kind("outages")))
    for day in range(20):
        for number in range(400):
            tally.add({"symptom": f"code{day}x{number}"}, False)
        tally.end_day(str(day))
    assert len(tally.periods) == KEPT_PERIODS + 1
    assert max(len(period["counts"][0]) for period in tally.periods) == MAX_KEYS + 1
