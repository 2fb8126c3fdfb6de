"""Choices for rare events: the alert label, priors, undersampling and the threshold."""

import math

import numpy as np
from numpy.typing import NDArray

from pibayes.base.errors import PibayesError
from pibayes.model.values import read_category
from pibayes_trainer.base.dataset import Dataset, Floats
from pibayes_trainer.base.recipe import Recipe

RARE_SHARE = 0.05
_MIN_ALERT_ROWS = 3
_MIN_HITS = 2
_MISS_COST = 4
"""Against a false alarm's 1. This is the F2 score."""


def alert_label(dataset: Dataset, recipe: Recipe) -> str:
    if recipe.alert is None:
        counts = dataset.class_counts
        if (counts >= _MIN_ALERT_ROWS).sum() > 1:
            counts[counts < _MIN_ALERT_ROWS] = np.inf  # Likelier a slip of the keys than the event.
        # Of equally rare labels the last is the likelier event: 1, true, yes.
        return dataset.classes[-1 - int(counts[::-1].argmin())]
    return dataset.classes[_place(recipe.alert, dataset, "alert")]


def _place(label: str, dataset: Dataset, key: str) -> int:
    keys = [read_category(name) for name in dataset.classes]
    if read_category(label) not in keys:
        raise PibayesError(
            "{key} names {label!r}, but the labels are: {labels}",
            key=key,
            label=label,
            labels=", ".join(dataset.classes),
        )
    return keys.index(read_category(label))


def priors(dataset: Dataset, recipe: Recipe) -> Floats:
    """The given shares, with what is left divided among the other labels by their rows."""
    counts = dataset.class_counts
    given = {_place(label, dataset, "prior"): share for label, share in recipe.prior.items()}
    others = [place for place in range(len(counts)) if place not in given]
    left = 1 - sum(given.values())
    if 0 in given.values() or (left <= 0 if others else abs(left) > 0.02):
        raise PibayesError("prior must give every label a share above 0, and add up to 1")
    if not given:
        return counts / float(counts.sum())
    shares = np.zeros(len(counts))
    shares[list(given)] = list(given.values())
    rows = np.maximum(counts[others], 1e-9)
    shares[others] = left * rows / (rows.sum() or 1)
    return shares / float(shares.sum())


def undersample(dataset: Dataset, recipe: Recipe) -> Dataset:
    """Only the tables are counted from these rows; priors from all rows correct them back."""
    if recipe.undersample is None:
        return dataset
    rows = np.bincount(dataset.labels)
    most = math.ceil(rows[rows > 0].min() * recipe.undersample)
    order = np.random.default_rng(recipe.seed).permutation(len(dataset))
    kept = [order[dataset.labels[order] == label][:most] for label in range(len(rows))]
    return dataset.take(np.sort(np.concatenate(kept)))


def favours_rare_label(dataset: Dataset, recipe: Recipe, alert: int) -> bool:
    """Among dozens of labels, being under 5% is ordinary."""
    if recipe.plain or recipe.threshold is not None or recipe.recall is not None:
        return False
    share = dataset.class_counts[alert] / dataset.class_counts.sum()
    limit = min(RARE_SHARE, 0.5 / len(dataset.classes))
    return bool(share < limit and priors(dataset, recipe)[alert] < 0.5)


def threshold_for_rare_label(
    is_alert: NDArray[np.bool_], shares: Floats, prior: float, label_count: int
) -> float:
    """With calibrated probabilities, F2 is best at a fifth of its best value.

    That is steadier than reading the best threshold off a handful of rare rows. Among more than
    two labels a false alarm also displaces a useful answer, so each alert must be worth its cost.
    It stays above the prior, so that a row with no evidence raises nothing.
    """
    level = 1 / (_MISS_COST + 1)
    if label_count == 2:
        hits = is_alert[np.argsort(-shares, kind="stable")].cumsum()
        called = np.arange(1, len(shares) + 1)
        level = (hits / (_MISS_COST * is_alert.sum() + called)).max(initial=0.0)
    return float(f"{min(0.5, max(level, 1.5 * prior)):.2g}")


def alerts_help(
    is_alert: NDArray[np.bool_], is_raised: NDArray[np.bool_], label_count: int
) -> bool:
    """Whether out-of-fold alerts are clearly right more often than alerts at random would be."""
    hits, raised = int((is_alert & is_raised).sum()), int(is_raised.sum())
    if hits < _MIN_HITS or (label_count > 2 and raised - hits > _MISS_COST * hits):
        return False
    by_chance = raised * is_alert.mean()
    return bool(hits > by_chance + 2 * math.sqrt(by_chance))


def threshold_for_top(shares: Floats, top: float, prior: float) -> float:
    """It stays above the prior, so that a model that can tell little raises little."""
    level = float(np.quantile(shares, 1 - top)) if len(shares) else 0.5
    return float(f"{min(0.5, max(level, 1.2 * prior)):.2g}")


def threshold_for_recall(is_alert: NDArray[np.bool_], shares: Floats, recall: float) -> float:
    """A threshold that is expected to find this share of new cases."""
    found = np.sort(shares[is_alert])
    if not len(found):
        return 0.5
    # A new case is as likely to fall in any of the n + 1 gaps between n known ones.
    spare = math.floor((len(found) + 1) * (1 - recall) + 1e-9)
    highest = float(found[min(max(spare, 1), len(found)) - 1])
    # Down to the next false alarm, lowering it costs nothing.
    lowest = float(shares[~is_alert & (shares < highest)].max(initial=0.0))
    middle = (lowest + highest) / 2
    for digits in range(2, 17):
        if lowest < (threshold := float(f"{middle:.{digits}g}")) <= highest:
            return threshold
    return highest
