"""The trainer's cross-validated scores on public tables, from the files as they were saved.

python tests/benchmarks/tables_accuracy.py
"""

from pathlib import Path

from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.table import trainer as table

TABLES = Path(__file__).resolve().parents[3] / "shared" / "data" / "tables"
CHECKS = {
    "votes.csv": {"label": "Class", "plain": True, "missing": ("?",), "folds": 435},
    "sms-spam.tsv": {"label": "1"},
    "waimai.csv": {"label": "label"},
    "bank.csv": {"label": "y", "ignore": ("duration",)},
}


def main():
    print("| Table | Right | Accuracy | F1 | AUC | Calibration error |\n" + "| --- " * 6 + "|")
    for name, choices in CHECKS.items():
        scores = table.train(Recipe(data=(TABLES / name,), **choices))[1].scores
        f1 = scores["classes"][scores["alert"]]["f1"]
        figures = (scores["accuracy"], f1, scores["auc"], scores["calibration_error"])
        cells = [name, f"{scores['right']} of {scores['rows']}", *(f"{x:.3f}" for x in figures)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
