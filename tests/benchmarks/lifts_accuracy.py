"""Lift models on periods, and on a city, that they never saw.

python tests/benchmarks/lifts_accuracy.py
"""

import csv
import tempfile
from dataclasses import replace
from pathlib import Path

from pibayes import load_model
from pibayes.model.scorer import Model
from pibayes_trainer.base.recipe import Recipe, read_recipe
from pibayes_trainer.kinds.outages import trainer as outages

ROOT = Path(__file__).resolve().parents[2]
WMATA = ROOT.parent / "shared" / "data" / "lifts" / "wmata.csv"
TRAINING_SHARE = 0.7


def write_early_log(path):
    """The log as it stood at the cut: what was restored later is still open."""
    with WMATA.open(encoding="utf-8", newline="") as file:
        faults = [row for row in csv.DictReader(file) if row["category"] == "BROKEN"]
    cut = sorted(row["reported"] for row in faults)[int(TRAINING_SHARE * len(faults))]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, faults[0])
        writer.writeheader()
        for row in faults:
            if row["reported"] < cut:
                writer.writerow(row | {"restored": ""} if row["restored"] >= cut else row)


def show(name, scores):
    assert not scores.get("seen_in_training")
    model, first_come = scores["ranking"], scores["first_come"]
    low, high = model["auc_interval"]
    cells = (
        f"{name} | {scores['rows']:,} | {model['auc']:.3f} ({low:.2f} to {high:.2f})",
        f"{model['top_fifth']:.1%} | {first_come['auc']:.3f} | {first_come['top_fifth']:.1%}",
    )
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    print("| Test | Faults | AUC (95%) | Top fifth | First come: AUC | Top fifth |")
    print("| --- " * 6 + "|")
    shipped = read_recipe(ROOT / "models" / "lift-priority.toml")
    default = Recipe(kind="outages", only=shipped.only, timezone=shipped.timezone)
    recipes = {
        "Washington, over eight hours": default,
        "Washington, repeat within seven days": replace(default, target="repeat"),
        "Washington, the shipped recipe": shipped,
    }
    with tempfile.TemporaryDirectory() as folder:
        early = Path(folder) / "early.csv"
        write_early_log(early)
        for name, recipe in recipes.items():
            document, _ = outages.train(replace(recipe, data=(early,)))
            show(name, outages.evaluate(Model(document), WMATA, recipe).scores)
    uk = read_recipe(ROOT / "deploy" / "recipes" / "uk-stations.toml")
    model = load_model("lift-priority")
    show("Britain, the shipped model", outages.evaluate(model, uk.data[0], uk).scores)
    show("Britain, its own model, forward folds", outages.train(uk)[1].scores)


if __name__ == "__main__":
    main()
