"""What each rare-event option adds, on SisFall impacts thinned to 12 falls in 1,000.

    python tests/benchmarks/rare_falls.py

Each draw keeps every ordinary impact and a random few of the falls, and is cross-validated with
each person wholly on one side.
"""

from pathlib import Path

import numpy as np

from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.falls.examples import CLASSES, FALL, extract_index, make_dataset
from pibayes_trainer.reading.recordings import read_index
from pibayes_trainer.validation import cross_validate

SISFALL = Path(__file__).resolve().parents[3] / "shared" / "data" / "sisfall"
FALL_SHARE = 0.012
DRAWS = 10
CHOICES = {
    "`--threshold 0.5`": {"threshold": 0.5},
    "The default": {},
    "`--recall 0.95`": {"recall": 0.95},
    "`--threshold 0.3`": {"threshold": 0.3},
    "`--threshold 0.5 --undersample 3`": {"threshold": 0.5, "undersample": 3},
    "`--threshold 0.5 --vote`": {"threshold": 0.5, "vote": True},
    "`--threshold 0.3 --undersample 3 --vote`": {"threshold": 0.3, "undersample": 3, "vote": True},
    "`--plain`": {"plain": True},
}


def thinned(impacts, seed):
    is_fall = impacts.labels == CLASSES.index(FALL)
    wanted = round((~is_fall).sum() * FALL_SHARE / (1 - FALL_SHARE))
    kept = np.random.default_rng(seed).choice(np.flatnonzero(is_fall), wanted, replace=False)
    return impacts.take(np.sort([*kept, *np.flatnonzero(~is_fall)]))


def main():
    impacts = make_dataset(list(extract_index(read_index(SISFALL, CLASSES, None, None))))
    draws = [thinned(impacts, seed) for seed in range(DRAWS)]
    print(
        f"{DRAWS} draws of {draws[0].class_counts.min():.0f} falls in {len(draws[0]):,} impacts\n"
    )
    print("| Options | Recall | Precision |\n| --- | --- | --- |")
    for name, choices in CHOICES.items():
        scores = [cross_validate(d, Recipe(**choices)).scores()["classes"][FALL] for d in draws]
        recall, precision = np.mean([[s["recall"], s["precision"]] for s in scores], axis=0)
        print(f"| {name} | {recall:.3f} | {precision:.3f} |", flush=True)


if __name__ == "__main__":
    main()
