"""Input alarms on healthy data, and the delay for each injected fault.

python tests/benchmarks/guards.py DATA_FOLDER
"""

import csv
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

from pibayes import load_model
from pibayes.base.faults import Faults, Problem
from pibayes.base.kind import Row
from pibayes.guard.motion import MotionGuard
from pibayes.guard.rows import RowGuard
from pibayes.model.scorer import Model
from pibayes.pipeline import Pipeline, findings_in
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.fitting.guard_profile import guard_profile

COLUMNS = ("t", "ax", "ay", "az")
AXES = COLUMNS[1:]


def recordings(folder, every=1):
    with (folder / "index.csv").open(encoding="utf-8") as index:
        for entry in list(csv.DictReader(index))[::every]:
            table = np.loadtxt(folder / entry["file"], delimiter=",", skiprows=1, usecols=range(4))
            yield entry, dict(zip(COLUMNS, table.T.copy(), strict=True))


def play(model, readings, guarded=True):
    pipeline = Pipeline(model)
    if guarded:
        results = pipeline.feed(readings) + pipeline.flush()
    else:
        results = list(
            map(pipeline.judge, pipeline.extractor.feed(readings) + pipeline.extractor.flush())
        )
    findings, causes = findings_in(results), {r.cause for r in results if isinstance(r, Problem)}
    return [finding.row.t for finding in findings if finding.raises_alert], causes


def healthy(model, folder):
    alarms, count, changed, falls, seconds, cpu_s = Counter(), 0, 0, 0, 0.0, 0.0
    for _, readings in recordings(folder):
        started_s = time.process_time()
        alerts, causes = play(model, readings)
        cpu_s += time.process_time() - started_s
        seconds += np.ptp(readings["t"])
        alarms.update(causes)
        count, falls = count + 1, falls + len(alerts)
        changed += alerts != play(model, readings, guarded=False)[0]
    print(
        f"{folder.name}: {count} recordings, input alarms {dict(alarms)}, {falls} fall alerts, "
        f"{changed} recordings differ without guards, {seconds / cpu_s:,.0f} times real time"
    )


def replaced(readings, start, names, change):
    return readings | {
        name: np.concatenate((readings[name][:start], change(readings[name][start:])))
        for name in names
    }


def halved(readings, start):
    return {name: np.concatenate((v[:start], v[start::2])) for name, v in readings.items()}


MOTION_FAULTS = {
    "ay reads -999": ("impossible", lambda r, n: replaced(r, n, ["ay"], lambda v: v * 0 - 999)),
    "g to m/s2": ("unit", lambda r, n: replaced(r, n, AXES, lambda v: v * 9.80665)),
    "g to mg": ("unit", lambda r, n: replaced(r, n, AXES, lambda v: np.round(v * 1000))),
    "m/s2 to g": ("unit", lambda r, n: replaced(r, n, AXES, lambda v: v / 9.80665)),
    "ax stuck": ("stuck", lambda r, n: replaced(r, n, ["ax"], lambda v: v * 0 + v[0])),
    "half the rate": ("rate", halved),
}


def injected(model, folder, every):
    chosen = [r for e, r in recordings(folder, every) if e["label"] != "fall" and r["t"][-1] > 20]
    for name, (cause, inject) in MOTION_FAULTS.items():
        delays_s, others, extra = [], 0, 0
        for clean in chosen:
            start = int(np.searchsorted(clean["t"], clean["t"][-1] / 3))
            readings = inject(clean, start)
            alerts, causes = play(model, readings)
            others += bool(causes - {cause})
            extra += len(alerts) > len(play(model, clean)[0])
            guard = MotionGuard(faults := Faults())
            guard.feed({key: values[:start] for key, values in readings.items()})
            for end in range(start + 5, len(readings["t"]), 5):
                guard.feed({key: values[end - 5 : end] for key, values in readings.items()})
                if cause in faults.open:
                    delays_s.append(readings["t"][end] - readings["t"][start])
                    break
        print(
            f"{folder.name}, {name}: {sum(d <= 10 for d in delays_s)} of {len(chosen)} in 10 s "
            f"({len(delays_s)} in all), median {statistics.median(delays_s):.1f} s, longest "
            f"{max(delays_s):.1f} s; {others} with another cause, {extra} with an extra fall"
        )


def falls_despite_faults(model, folder, every):
    """The fault is there from the second second on."""
    chosen = [r for entry, r in recordings(folder, every) if entry["label"] == "fall"]
    for name, (_, inject) in {"no fault": ("", lambda r, _: r), **MOTION_FAULTS}.items():
        found = sum(bool(play(model, inject(r, np.searchsorted(r["t"], 1)))[0]) for r in chosen)
        print(f"{folder.name}, {name}: {found} of {len(chosen)} falls found")


def bank(path):
    """Profiles the first half; the faults go into the second."""
    text = path.read_text(encoding="utf-8").splitlines()
    rows = list(csv.DictReader(text, dialect=csv.Sniffer().sniff(text[0])))
    train, test = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    columns = tuple(
        Column(name, "number", np.array([float(row[name]) for row in train]))
        if value.lstrip("-").isdigit()
        else Column(name, "category", np.array([row[name] for row in train], dtype=object))
        for name, value in train[0].items()
        if name != "y"
    )
    labels = np.array([row["y"] == "yes" for row in train], dtype=np.intp)
    age = {"type": "gaussian", "input": "age", "counts": [1, 1], "means": [40, 42]}
    document = {
        "format": 1, "name": "bank", "kind": "table", "classes": ["no", "yes"],
        "decision": {"alert": "yes"}, "inputs": [column.as_input() for column in columns],
        "members": [{"counts": [1, 1], "priors": [0.5, 0.5],
                     "features": [age | {"variances": [100, 100]}]}],
    }  # fmt: skip
    document["guard"] = guard_profile(Dataset(columns, ("no", "yes"), labels), document)
    model = Model(document)
    changes = {
        "healthy": lambda r: {},
        "pdays -1 to -999": lambda r: {"pdays": "-999"} if r["pdays"] == "-1" else {},
        "age stuck": lambda r: {"age": "41"},
        "age in months": lambda r: {"age": float(r["age"]) * 12},
        "duration in ms": lambda r: {"duration": float(r["duration"]) * 1000},
        "duration in minutes": lambda r: {"duration": float(r["duration"]) / 60},
        "age and duration swapped": lambda r: {"age": r["duration"], "duration": r["age"]},
        "age and day swapped": lambda r: {"age": r["day"], "day": r["age"]},
        "job and marital swapped": lambda r: {"job": r["marital"], "marital": r["job"]},
        "balance missing": lambda r: {"balance": None},
        "job renamed": lambda r: {"job": r["job"] + "-2"},
    }
    for name, change in changes.items():
        delays, causes = [], Counter()
        for start in [0] if name == "healthy" else range(100, 2100, 100):
            guard, first = RowGuard(model, faults := Faults()), {}
            for place, row in enumerate(test[start - 50 : start + 100] if start else test):
                guard.screen(Row(row | change(row) if place >= 50 else row))
                first = dict.fromkeys(faults.open, place - 49) | first
            causes.update(first.keys())
            delays += sorted(first.values())[:1]
        print(f"bank, {name}: alarms {dict(causes)}, longest delay {max(delays, default=0)} rows")


def main(data):
    model = load_model("fall")
    bank(data / "tables" / "bank.csv")
    injected(model, data / "hapt", 1)
    injected(model, data / "sisfall", 11)
    falls_despite_faults(model, data / "sisfall", 11)
    for name in ("hapt", "umafall", "sisfall"):
        healthy(model, data / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
