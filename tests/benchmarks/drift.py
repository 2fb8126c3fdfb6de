"""False drift alarms, shifts caught, and the change of wording in the Washington lift log.

Usage: python tests/benchmarks/drift.py
"""

import time
from itertools import product

import numpy as np
from falls_accuracy import RECIPE, extract_all

from pibayes.drift.profile import read_profile
from pibayes.drift.tally import Tally
from pibayes.kinds import find_kind
from pibayes.kinds.load import load_model
from pibayes.model.scorer import Model
from pibayes_trainer.base.recipe import Recipe, read_recipe
from pibayes_trainer.drift.samples import compare_rows, play_days
from pibayes_trainer.fitting.drift_reference import ROWS_FOR_WEARERS, wearers_profile
from pibayes_trainer.kinds.falls.trainer import held_out_models, ordinary_rows
from pibayes_trainer.kinds.outages.examples import rows_by_day
from pibayes_trainer.kinds.outages.settings import read_log_for

LIFT_LOG = RECIPE.parents[2] / "shared/data/lifts/wmata.csv"
RULES = {
    "p < 0.01 alone": lambda c: c.difference.is_significant,
    "and KS > 0.6": lambda c: (
        c.watched.edges and c.difference.is_significant and c.difference.distance > 0.6
    ),
    "stored limits": lambda c: c.has_drifted,
}


def wearers(folds, people):
    """Each fold's model, reference and limits come from other people than those tested."""
    healthy, short, shifted = [], [], []
    for fitted, unseen in folds:
        tested = ordinary_rows(unseen)
        others = {name: rows for name, rows in people.items() if name not in tested}
        model = Model(fitted.document | {"drift": wearers_profile(fitted, others)})
        profile = read_profile(model, find_kind(model.kind))
        judged = [rows for rows in tested.values() if len(rows) >= ROWS_FOR_WEARERS]
        for rows in judged:
            healthy.append(compare_rows(model, profile, rows))
            starts = range(0, len(rows) - ROWS_FOR_WEARERS + 1, ROWS_FOR_WEARERS)
            short += [compare_rows(model, profile, rows[i : i + ROWS_FOR_WEARERS]) for i in starts]
        for watched in (watched for watched in profile if watched.edges):
            name = watched.input.name
            spread = np.nanstd(np.array([r[name] for o in others.values() for r in o], float))
            for rows, shift in product(judged, (2 * spread, -2 * spread)):
                tally = Tally([watched])
                for row in rows[:: len(rows) // ROWS_FOR_WEARERS]:
                    tally.add({name: None if row[name] is None else row[name] + shift}, False)
                # A measure that this person seldom has is never compared.
                shifted += filter(None, [tally.comparisons(-1)])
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
    lifts(LIFT_LOG)
    recipe = read_recipe(RECIPE)
    extracted = extract_all(recipe)
    wearers(held_out_models(extracted, recipe), ordinary_rows(extracted))
