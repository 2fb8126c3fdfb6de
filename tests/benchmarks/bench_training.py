"""Training from a CSV file, as whole processes, by the wall clock since both sides use threads.

Speed: `pibayes-trainer train FILE --label y --plain --out MODEL` on a simulated million rows of
16 columns, beside pandas' `read_csv` and scikit-learn's `CategoricalNB` behind `OrdinalEncoder`
for categories, or `KBinsDiscretizer` for numbers (`--numbers quantile`). Our side also runs its
held-out test, profiles the inputs for the guards and writes its report; the other only fits, and
prints its probabilities for the first 200 rows, which ours must match. The best of two runs counts.
Numbers are the closer race, so they are also timed with `--no-report`.

Growth: time and peak memory on a table of half numbers and half categories, at ten times the rows
and at ten times the columns, beside ten times the small table's. These runs write no report,
whose bounded cost would flatter them. Peak memory is read from Linux's /proc.
"""

import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import Comparison, best_wall_s

import pibayes

ROWS, COLUMNS, CHECKED_ROWS = 1_000_000, 16, 200
SMALL_ROWS, SMALL_COLUMNS = 10_000, 10
TYPED, BARE = ("with test and report", []), ("with test, `--no-report`", ["--no-report"])

SCIKIT_LEARN = f"""
import sys
import pandas
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import KBinsDiscretizer, OrdinalEncoder

table = pandas.read_csv(sys.argv[1])
labels = table.pop("y")
encoder = OrdinalEncoder() if sys.argv[2] == "categories" else KBinsDiscretizer(
    8, encode="ordinal", quantile_method="averaged_inverted_cdf", subsample=None
)
codes = encoder.fit_transform(table)
print(CategoricalNB().fit(codes, labels).predict_proba(codes[:{CHECKED_ROWS}]).tolist())
"""
WITH_PEAK_KB = """
import sys
from pibayes_trainer.cli import main

status = main(sys.argv[1:])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
sys.exit(status)
"""


def compare():
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "table.csv"
        yield from beside_scikit_learn(data, "categories", [], [TYPED])
        yield from beside_scikit_learn(data, "numbers", ["--numbers", "quantile"], [TYPED, BARE])
        yield from growth(data, "`--plain` training", ["--plain"])
        yield from growth(data, "Default training", [])


def beside_scikit_learn(data, kind, options, ways):
    first_rows = write_table(data, ROWS, [kind] * COLUMNS)
    printed = []

    def ours(more):
        python("-m", "pibayes_trainer", *training(data), "--plain", *options, *more)

    def theirs():
        printed.append(python("-c", SCIKIT_LEARN, data, kind))

    jobs = [partial(ours, more) for _, more in ways]
    *times_s, theirs_s = best_wall_s(*jobs, theirs, rounds=2)
    shares = pibayes.load_model(data.with_suffix(".json")).predict_many(first_rows)
    np.testing.assert_allclose(shares, json.loads(printed[0]), atol=1e-9)
    for (way, _), ours_s in zip(ways, times_s, strict=True):
        name = f"`--plain` training on a million rows of {kind}, {way}"
        # With the report the two are about level, and runs differ by a fifth.
        yield Comparison(name, ours_s, "pandas and scikit-learn", theirs_s, 0.8)


def growth(data, name, options):
    small = cost(data, SMALL_ROWS, SMALL_COLUMNS, options)
    for rows, columns in ((10 * SMALL_ROWS, SMALL_COLUMNS), (SMALL_ROWS, 10 * SMALL_COLUMNS)):
        large = cost(data, rows, columns, options)
        beside = f"ten times {SMALL_ROWS:,} rows of {SMALL_COLUMNS}"
        for unit, what in (("s", "time"), ("kB", "peak memory")):
            job = f"{name}, {rows:,} rows of {columns} columns: {what}"
            yield Comparison(job, large[unit], beside, 10 * small[unit], 1, unit)


def cost(data, rows, columns, options):
    write_table(data, rows, ["numbers", "categories"] * (columns // 2))
    start_s = time.perf_counter()
    printed = python("-c", WITH_PEAK_KB, *training(data), "--no-report", *options)
    return {"s": time.perf_counter() - start_s, "kB": int(printed.split()[-1])}


def write_table(path, rows, kinds):
    """Each column leans a little towards the label. Returns the first rows' columns."""
    chance = np.random.default_rng(0)
    labels = chance.integers(0, 2, rows)
    words = pl.Series(["idle", "slow", "steady", "brisk", "fast", "rough", "jerky", "stuck"])
    columns = {}
    for place, kind in enumerate(kinds):
        numbers = chance.normal(0.3 * labels).round(4)
        levels = (1.5 * numbers + 4).clip(0, 7).astype(int)
        columns[f"x{place}"] = numbers if kind == "numbers" else words.gather(levels)
    table = pl.DataFrame(columns)
    table.with_columns(y=pl.Series(["no", "yes"]).gather(labels)).write_csv(path)
    return table.head(CHECKED_ROWS).to_dict(as_series=False)


def training(data):
    return ["train", data, "--label", "y", "--out", data.with_suffix(".json")]


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout
