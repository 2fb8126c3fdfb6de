"""Measures the fall-risk recipe on people that it did not train on.

python tests/benchmarks/risk_accuracy.py
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from pibayes.model.scorer import Model
from pibayes_trainer.base.folds import make_folds
from pibayes_trainer.base.recipe import read_recipe
from pibayes_trainer.fitting import fit_model
from pibayes_trainer.kinds.walks.measures import VISITS
from pibayes_trainer.kinds.walks.trainer import make_dataset, with_defaults
from pibayes_trainer.kinds.walks.visits import read_visits
from pibayes_trainer.reading import read_table

RECIPE = Path(__file__).parents[2] / "models" / "fall-risk.toml"
REPEATS = 10


def predict(model, dataset, given):
    """Probabilities and alerts, as two rows. NaN for people with no such test."""
    columns = {name: values for name, values in dataset.values.items() if name in given}
    shares = model.predict_many(columns)[:, model.alert_index]
    is_tested = np.any([~np.isnan(v) for name, v in columns.items() if name != "age"], axis=0)
    return np.where(is_tested, [shares, shares >= model.threshold], np.nan)


def out_of_fold(dataset, recipe):
    """For each sort of visit, repeats by (probability, alert) by people."""
    found = {visit: np.empty((REPEATS, 2, len(dataset))) for visit in VISITS}
    for seed in range(REPEATS):
        for train, test in make_folds(dataset, recipe.folds, seed):
            model = Model(fit_model(dataset.take(train), recipe))
            for visit, given in VISITS.items():
                found[visit][seed][:, test] = predict(model, dataset.take(test), given)
    return found


def show(name, labels, repeats, rows):
    rows = rows & ~np.isnan(repeats[0][0])
    fell = labels[rows] == 1
    aucs = [roc_auc_score(fell, scores[rows]) for scores, _ in repeats]
    alerts = np.mean([alerts[rows] for _, alerts in repeats], axis=0)
    print(
        f"  {name:42} {rows.sum():3} people  AUC {np.mean(aucs):.3f} "
        f"({min(aucs):.3f} to {max(aucs):.3f})  recall {alerts[fell].mean():.2f}  "
        f"specificity {1 - alerts[~fell].mean():.2f}"
    )


def show_calibration(name, labels, repeats, prior):
    """Said and found, in thirds by probability, with people weighted to the community's rate."""
    shares, fell = repeats[:, 0].ravel(), np.tile(labels, len(repeats))
    shares, fell = shares[~np.isnan(shares)], fell[~np.isnan(shares)]
    weights = np.where(fell, prior / fell.mean(), (1 - prior) / (1 - fell.mean()))
    thirds = [
        "said {:.2f} found {:.2f}".format(
            *(np.average(values[rows], weights=weights[rows]) for values in (shares, fell))
        )
        for rows in np.array_split(np.argsort(shares, kind="stable"), 3)
    ]
    print(f"  {name:42}", *thirds, sep="  ")


def main():
    recipe = with_defaults(read_recipe(RECIPE))
    visits = read_visits(recipe).rows
    dataset = make_dataset(visits, recipe.ignore)
    labels, everyone = dataset.labels, np.ones(len(dataset), bool)
    cohorts = {n: np.array([v.cohort == n for v in visits]) for n in ("GSTRIDE", "LTMM")}
    pooled = out_of_fold(dataset, recipe)
    for name, rows in (cohorts | {"both": everyone}).items():
        print(f"Trained on both, cross-validated, scored on {name}")
        for visit, repeats in pooled.items():
            show(visit, labels, repeats, rows)
    print("Calibration")
    for visit, repeats in pooled.items():
        show_calibration(visit, labels, repeats, recipe.prior["faller"])
    full = next(iter(VISITS))
    print("Within each of GSTRIDE's locations")
    table = read_table(recipe.data[0])
    locations = table.cells[table.find("Location", "the site")].to_numpy()
    for location in sorted(set(locations)):
        rows = cohorts["GSTRIDE"].copy()
        rows[cohorts["GSTRIDE"]] = locations == location
        show(location, labels, pooled[full], rows)
    speed, tug = dataset.values["speed_m_s"], dataset.values["tug_s"]
    for name, rows in cohorts.items():
        print(f"Scored on {name}")
        own = dataset.take(rows)
        show(
            "trained on it alone, cross-validated",
            own.labels,
            out_of_fold(own, recipe)[full],
            rows[rows],
        )
        model = Model(fit_model(dataset.take(~rows), replace(recipe, name="other")))
        for visit in (full, "walk"):
            show(f"from the other: {visit}", labels, [predict(model, dataset, VISITS[visit])], rows)
        show("speed alone, under 0.8 m/s", labels, [(-speed, speed < 0.8)], rows)
        show("Timed Up and Go alone, 15 s or more", labels, [(tug, tug >= 15)], rows)


if __name__ == "__main__":
    main()
