"""One round of retraining at a laboratory that the shipped recipe was trained without.

Half of the people are the site, where every alert and miss is marked and confirmed. The other
half are the test. Usage: python tests/benchmarks/retrain_falls.py
"""

import numpy as np
from falls_accuracy import RECIPE, extract_all

from pibayes.model.scorer import Model
from pibayes.pipeline import Pipeline
from pibayes_trainer.base.recipe import read_recipe
from pibayes_trainer.kinds.falls.examples import FALL
from pibayes_trainer.kinds.falls.scores import judge, lab_of
from pibayes_trainer.kinds.falls.trainer import fit
from pibayes_trainer.retraining.confirmed_cases import ConfirmedCase
from pibayes_trainer.retraining.retrainer import Retrainer

SPLITS = 10


def marked(model, item):
    """What the device would queue: each alert or, for a miss, the row that came nearest."""
    findings = list(map(Pipeline(model).judge, item.rows))
    chosen = [finding for finding in findings if finding.raises_alert]
    if item.recording.label == FALL and findings:
        chosen = [max(chosen or findings, key=lambda f: f.prediction.probabilities[FALL])]
    return [
        ConfirmedCase(
            f"{item.digest.hex()}/{f.row.t}", f.row.features, item.recording.label, item.person
        )
        for f in chosen
    ]


def score(model, items):
    """False alarms, falls found, falls."""
    verdicts = [(item.recording.label == FALL, judge(model, item).alerts) for item in items]
    falls = [alerts > 0 for is_fall, alerts in verdicts if is_fall]
    return sum(alerts for is_fall, alerts in verdicts if not is_fall), sum(falls), len(falls)


def worst_recall(retrainer, site, cases):
    """After five of one person's real falls are confirmed as false alarms, on everyone else."""
    recalls = []
    for person in sorted({case.group for case in cases if case.label == FALL}):
        falls = [case for case in cases if (case.group, case.label) == (person, FALL)]
        new = retrainer.retrain([case._replace(label="normal") for case in falls[:5]]).model
        _, found, total = score(new, [item for item in site if item.person != person])
        recalls.append(found / total)
    return min(recalls)


def report(lab, extracted, recipe):
    site = [item for item in extracted if lab_of(item) == lab]
    people = sorted({item.person for item in site})
    old = Model(fit([item for item in extracted if item.person not in people], recipe))
    retrainer, totals = Retrainer(old), np.zeros((2, 3))
    cases = [one for item in site for one in marked(old, item)]
    for seed in range(SPLITS // 2):
        half = set(np.random.default_rng(seed).permutation(people)[: len(people) // 2])
        for taught in (half, set(people) - half):
            new = retrainer.retrain([case for case in cases if case.group in taught]).model
            others = [item for item in site if item.person not in taught]
            totals += [score(old, others), score(new, others)]
    (before, found_before, falls), (after, found_after, _) = totals / SPLITS
    print(
        f"{lab}: false alarms {before:.2f} -> {after:.2f}, "
        f"recall {found_before / falls:.3f} -> {found_after / falls:.3f}; "
        f"after five wrong labels, at worst {worst_recall(retrainer, site, cases):.3f}"
    )


def main():
    recipe = read_recipe(RECIPE)
    extracted = extract_all(recipe)
    for lab in ("umafall", "fallalld"):
        report(lab, extracted, recipe)


if __name__ == "__main__":
    main()
