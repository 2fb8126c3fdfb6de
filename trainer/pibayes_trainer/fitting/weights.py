"""Weights and calibration: how far to believe each feature, judged on rows it did not see.

Naive Bayes counts two features that say the same thing twice, and so is far too sure. A weight
for each feature, fitted to out-of-fold evidence, shares the credit and calibrates in one step.
"""

from typing import NamedTuple

import numpy as np

from pibayes_trainer.base.dataset import Floats, Indices

_USUAL_WEIGHT = 0.7
_WEIGHT_SPREAD = 0.4
_OFFSET_SPREAD = 1.0
_MIN_COMMON_WEIGHT = 0.05
_MAX_WEIGHT = 3.0
_NEGLIGIBLE_WEIGHT = 0.02
_DECIMALS = 4


class Calibration(NamedTuple):
    weights: Floats
    """One for each feature; zero drops it."""
    offsets: Floats
    """One for each class."""


def calibrate(evidence: Floats, labels: Indices, sizes: Floats, priors: Floats) -> Calibration:
    """`evidence` is features by rows by classes; `sizes` says how much each row counts."""
    start = np.log(priors)
    together = evidence.sum(axis=0, keepdims=True)
    common = _fit(together, labels, sizes, start, _USUAL_WEIGHT, _MIN_COMMON_WEIGHT)
    # With few rows the weights stay near the common one; with many, each finds its own.
    each = _fit(evidence, labels, sizes, start, common.weights[0], 0.0)
    weights = np.where(each.weights < _NEGLIGIBLE_WEIGHT * common.weights[0], 0.0, each.weights)
    if not weights.any():
        return Calibration(np.repeat(common.weights, len(evidence)), common.offsets)
    return Calibration(weights, each.offsets)


def softmax(scores: Floats) -> Floats:
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def _fit(
    evidence: Floats, labels: Indices, sizes: Floats, start: Floats, usual: float, least: float
) -> Calibration:
    from scipy.optimize import minimize  # A plain model need not wait for SciPy to load.

    feature_count, row_count, class_count = evidence.shape
    flat = evidence.reshape(feature_count, -1)
    targets = _cautious_targets(labels, sizes, class_count)
    centre = np.concatenate([np.full(feature_count, usual), np.zeros(class_count)])
    spread = np.repeat([_WEIGHT_SPREAD, _OFFSET_SPREAD], [feature_count, class_count])

    def loss_and_slope(values: Floats) -> tuple[float, Floats]:
        scores = (values[:feature_count] @ flat).reshape(row_count, class_count)
        scores += start + values[feature_count:]
        scores -= scores.max(axis=1, keepdims=True)
        logs = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
        errors = (np.exp(logs) - targets) * sizes[:, np.newaxis]
        strain = (values - centre) / spread
        loss = strain @ strain / 2 - sizes @ (targets * logs).sum(axis=1)
        return loss, np.concatenate([flat @ errors.ravel(), errors.sum(axis=0)]) + strain / spread

    bounds = [(least, _MAX_WEIGHT)] * feature_count + [(-20, 20)] * class_count
    options = {"ftol": 1e-13, "gtol": 1e-7, "maxiter": 500}
    best = minimize(loss_and_slope, centre, jac=True, bounds=bounds, options=options).x
    best = best.round(_DECIMALS) + 0.0  # Adding zero turns -0.0 into 0.0.
    return Calibration(best[:feature_count], best[feature_count:])


def _cautious_targets(labels: Indices, sizes: Floats, class_count: int) -> Floats:
    """Platt's rule: n rows of a class justify a probability of (n + 1) / (n + 2), not of 1."""
    doubt = 1 / (np.bincount(labels, sizes, class_count)[labels] + 2)
    targets = np.repeat(doubt[:, np.newaxis] / (class_count - 1), class_count, axis=1)
    targets[np.arange(len(labels)), labels] = 1 - doubt
    return targets
