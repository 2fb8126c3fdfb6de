"""False drift alarms, shifts caught, and the change of wording in the Washington lift log.

Usage: python tests/benchmarks/drift.py [DATA_FOLDER]
"""

import sys
import time
from pathlib import Path

import numpy as np

from pibayes.drift.profile import read_profile
from pibayes.drift.tally import Tally
from pibayes.kinds import find_kind
from pibayes.kinds.load import load_model
from pibayes.model.scorer import Model
from pibayes_trainer.base.recipe import Recipe, read_recipe
from pibayes_trainer.drift.samples import compare_rows, play_days
from pibayes_trainer.fitting.drift_reference import ROWS_FOR_WEARERS, wearers_profile
from pibayes_trainer.kinds.falls.examples import CLASSES, extract_index
from pibayes_trainer.kinds.falls.trainer import fit, ordinary_rows
from pibayes_trainer.kinds.outages.examples import rows_by_day
from pibayes_trainer.kinds.outages.settings import read_log_for
from pibayes_trainer.reading.recordings import read_index

ROOT = Path(__file__).resolve().parents[2]
FOLDS = 5
RULES = {
    "p < 0.01 alone": lambda c: c.difference.is_significant,
    "and KS > 0.6": lambda c: (
        c.watched.edges and c.difference.is_significant and c.difference.distance > 0.6
    ),
    "stored limits": lambda c: c.has_drifted,
}


def wearers(data):
    """Each fold's model, reference and limits come from other people than those tested."""
    recipe = read_recipe(ROOT / "models/fall.toml")
    names = ("sisfall", "umafall", "hapt")
    indexes = [read_index(data / name, CLASSES, None, None) for name in names]
    extracted = [item for index in indexes for item in extract_index(index)]
    people = ordinary_rows(extracted)
    healthy, short, shifted = [], [], []
    for fold in range(FOLDS):
        tested = sorted(people)[fold::FOLDS]
        others = {name: rows for name, rows in people.items() if name not in tested}
        document = fit([item for item in extracted if item.person not in tested], recipe)
        model = Model(document | {"drift": wearers_profile(Model(document), others)})
        profile = read_profile(model, find_kind(model.kind))
        for rows in (people[name] for name in tested if not name.startswith("umafall")):
            healthy.append(compare_rows(model, profile, rows))
            starts = range(0, len(rows) - ROWS_FOR_WEARERS + 1, 30)
            short += [compare_rows(model, profile, rows[i : i + ROWS_FOR_WEARERS]) for i in starts]
            for watched in (watched for watched in profile if watched.edges):
                name = watched.input.name
                spread = np.nanstd(np.array([r[name] for o in others.values() for r in o], float))
                for shift in (2 * spread, -2 * spread):
                    moved = [r if r[name] is None else r | {name: r[name] + shift} for r in rows]
                    shifted.append(compare_rows(model, [watched], moved))
    for rule, is_alarm in RULES.items():
        for what, trials in (("healthy", healthy), ("stretches", short), ("shifted", shifted)):
            count = sum(any(map(is_alarm, found)) for found in trials)
            print(f"{rule:15} {what:12} {count} of {len(trials)} ({count / len(trials):.1%})")
    rows = [row for own in people.values() for row in own]
    tally, began_s = Tally(profile), time.process_time()
    for row in rows:
        tally.add(row, False)
    print(f"counting: {(time.process_time() - began_s) / len(rows) * 1e6:.1f} µs a row")


def lifts(path):
    model = load_model("lift-priority")
    log, recipe = read_log_for(model, path, Recipe(kind="outages"))
    periods = list(
        play_days(
            model,
            Tally(read_profile(model, find_kind(model.kind))),
            rows_by_day(log.faults, recipe),
        )
    )
    print(f"{path.name}: {len(periods)} periods; past a limit:")
    for day, drifted in periods:
        for found in drifted:
            print(f"  {day} {found.watched.title.say('en')} {found.difference.distance:.2f}")


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else ROOT.parent / "shared/data"
    lifts(folder / "lifts/wmata.csv")
    wearers(folder)
