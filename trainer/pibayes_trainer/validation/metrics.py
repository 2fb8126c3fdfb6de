"""Scores of held-out predictions.

Every training run and `evaluate` need these, and only the report loads scikit-learn, whose import
takes longer than training on a small table.
"""

import math
from typing import Any

import numpy as np

from pibayes_trainer.base.dataset import Floats, Indices

_Z_95 = 1.959964
_CALIBRATION_BINS = 10


def share(hits: float, total: float) -> float | None:
    return float(hits / total) if total else None


def interval(hits: float, total: float) -> list[float] | None:
    """Wilson's 95% interval for a share."""
    if not total:
        return None
    centre = (hits + _Z_95**2 / 2) / (total + _Z_95**2)
    reach = _Z_95 * math.sqrt(hits * (total - hits) / total + _Z_95**2 / 4) / (total + _Z_95**2)
    return [max(0.0, float(centre - reach)), min(1.0, float(centre + reach))]


def auc(is_positive: Any, scores: Floats) -> float | None:
    """The chance that a positive row outranks a negative one, ties counting half."""
    negatives = np.sort(scores[~is_positive])
    positives = np.sort(scores[is_positive])
    beaten = sum(np.searchsorted(negatives, positives, side).sum() for side in ("left", "right"))
    return share(beaten / 2, len(positives) * len(negatives))


def auc_interval(
    is_positive: Any, scores: Floats, positive_cases: int, negative_cases: int
) -> list[float] | None:
    """Hanley and McNeil's 95% interval, for that many independent cases."""
    area = auc(is_positive, scores)
    if area is None:
        return None
    variance = (
        area * (1 - area)
        + (positive_cases - 1) * (area / (2 - area) - area**2)
        + (negative_cases - 1) * (2 * area**2 / (1 + area) - area**2)
    ) / (positive_cases * negative_cases)
    reach = _Z_95 * math.sqrt(max(variance, 0))
    return [max(0.0, area - reach), min(1.0, area + reach)]


def calibration_bins(is_positive: Any, probabilities: Floats) -> tuple[Floats, Floats, Floats]:
    """For each tenth of the probability scale that is used: rows, mean claim, share that came."""
    bins = np.minimum(probabilities * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.intp)
    rows = np.bincount(bins).astype(np.float64)
    used = rows > 0
    claimed, happened = (np.bincount(bins, values)[used] for values in (probabilities, is_positive))
    return rows[used], claimed / rows[used], happened / rows[used]


def calibration_error(is_positive: Any, probabilities: Floats) -> float:
    rows, claimed, happened = calibration_bins(is_positive, probabilities)
    return float(np.average(np.abs(claimed - happened), weights=rows))


def score_predictions(
    classes: tuple[str, ...], alert: str, labels: Indices, predicted: Indices, shares: Floats
) -> dict[str, Any]:
    size = len(classes)
    confusion = np.bincount(labels * size + predicted, minlength=size * size).reshape(size, size)
    right, actual, called = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    place = classes.index(alert)
    scores = {
        "rows": len(labels),
        "right": int(right.sum()),
        "accuracy": share(right.sum(), len(labels)),
        "accuracy_interval": interval(right.sum(), len(labels)),
        "commonest_class": classes[int(actual.argmax())],
        "commonest_class_accuracy": share(actual.max(), len(labels)),
        "alert": alert,
        "auc": auc(labels == place, shares[:, place]),
        "calibration_error": calibration_error(labels == place, shares[:, place]),
        "confusion": confusion.tolist(),
        "classes": {
            label: _class_scores(*counts)
            for label, *counts in zip(classes, right, actual, called, strict=True)
        },
    }
    return dict(rounded(scores))


def _class_scores(right: int, actual: int, called: int) -> dict[str, Any]:
    # F1 rises with the share of hits among rows that were in the class or were called so,
    # so that share's interval carries over.
    overlap = interval(right, actual + called - right)
    return {
        "rows": int(actual),
        "recall": share(right, actual),
        "recall_interval": interval(right, actual),
        "precision": share(right, called),
        "precision_interval": interval(right, called),
        "f1": share(2 * right, actual + called),
        "f1_interval": overlap and [2 * end / (1 + end) for end in overlap],
    }


def rounded(value: Any) -> Any:
    """Four decimals throughout, so that a processor's last digit never changes a model's bytes."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    return round(float(value), 4) if isinstance(value, float) else value
