"""Measures the fall-risk recipe on people that it did not train on.

python tests/benchmarks/risk_accuracy.py
"""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from pibayes import load_model
from pibayes.features.walk_test.advice import assess
from pibayes.model.scorer import Model
from pibayes.model.values import read_number
from pibayes.pipeline import Pipeline
from pibayes_trainer.base.folds import make_folds
from pibayes_trainer.base.recipe import read_recipe
from pibayes_trainer.fitting import fit_model
from pibayes_trainer.kinds.walks.measures import VISITS
from pibayes_trainer.kinds.walks.trainer import make_dataset, with_defaults
from pibayes_trainer.kinds.walks.visits import read_visits
from pibayes_trainer.reading import read_table

RECIPE = Path(__file__).parents[2] / "models" / "fall-risk.toml"
LOCKHART = RECIPE.parents[2] / "shared" / "data" / "tables" / "lockhart.csv"
REPEATS = 10
BANDS = ("low", "medium", "high")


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


def band_of(pipeline, measures, is_unable):
    """By the kiosk's own code. Falls are the label, so everyone is taken to answer "no"."""
    visit = {"id": "", "measures": measures | {"fell_past_year": "no"}}
    visit["unable"] = ["tug"] if is_unable else []
    return assess(pipeline.model, pipeline.judge, visit, had_alarm=False)["band"]


def show_bands(visits, dataset, recipe, cohorts, is_unable):
    bands = np.empty((REPEATS, len(visits)), object)
    for seed in range(REPEATS):
        for train, test in make_folds(dataset, recipe.folds, seed):
            pipeline = Pipeline(Model(fit_model(dataset.take(train), recipe)))
            for row in np.arange(len(visits))[test]:
                bands[seed, row] = band_of(pipeline, visits[row].measures, is_unable[row])
    no_model = Pipeline(pipeline.model)
    no_model.judge = lambda row: replace(pipeline.judge(row), is_scored=False)
    alone = [band_of(no_model, v.measures, u) for v, u in zip(visits, is_unable, strict=True)]
    for title, found in (("cross-validated", bands), ("with no model", np.array([alone]))):
        print(f"Bands without fall history, {title}")
        fell = np.broadcast_to(dataset.labels == 1, found.shape)
        for name, rows in cohorts.items():
            for band in BANDS:
                inside = (found == band) & rows
                people, fallers = inside.sum() / len(found), fell[inside].sum() / len(found)
                print(
                    f"  {name:8} {band:7} {people:5.1f} people ({people / rows.sum():.0%}), "
                    f"of whom {fallers:.1f} fell ({fallers / people if people else np.nan:.0%})"
                )


def show_lockhart(model):
    """A third study, on which nothing was trained or tuned."""
    with LOCKHART.open(encoding="utf-8-sig", newline="") as file:
        rows = [
            (row["Faller"] == "F", read_number(row["Velocity"]), read_number(row["GCTime_mean"]))
            for row in csv.DictReader(file)
            if row["Faller"] in ("F", "NF")
        ]
    fell, speed, stride_s = np.array([row for row in rows if None not in row]).T
    shares = model.predict_many({"speed_m_s": speed, "cadence_spm": 120 / stride_s})
    shares, everyone = shares[:, model.alert_index], np.ones(len(fell), bool)
    print(f"The shipped model on Lockhart, with {fell.sum():.0f} fallers")
    show("speed and step rate", fell, [(shares, shares >= model.threshold)], everyone)
    show("speed alone, under 0.8 m/s", fell, [(-speed, speed < 0.8)], everyone)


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
    is_unable = np.zeros(len(dataset), bool)
    tug_cells = table.cells[table.find(recipe.source[0]["columns"]["tug_s"], "the test")]
    is_unable[cohorts["GSTRIDE"]] = tug_cells.to_numpy() == "Incapable"
    show_bands(visits, dataset, recipe, cohorts, is_unable)
    show_lockhart(load_model(RECIPE.parent / "pibayes_models" / "fall-risk.json"))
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
