"""Counts a number whose direction is known beforehand, so that chance cannot reverse it."""

import numpy as np

from pibayes_trainer.base.dataset import Column, Dataset, Floats
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting import bins
from pibayes_trainer.fitting.rare import alert_label
from pibayes_trainer.fitting.tables import Feature, table

_SPREADS = np.array([5.0, 1.5])
"""How far the curve's level and slope are expected to lie from zero, in log odds."""
_LEAST_SLOPE = 0.01
_NEWTON_STEPS = 25
_DECIMALS = 6


def trend(column: Column, is_rising: bool, dataset: Dataset, recipe: Recipe) -> Feature:
    """Bins, each shared among the classes by one logistic curve over their ranks.

    Rows that run against the direction give one bin, which is no evidence.
    """
    from scipy.special import expit, ndtri

    edges = recipe.edges.get(column.name) or bins.quantile_edges(column, recipe.bins)
    counts = dataset.count(bins.bin_codes(edges, column.values), len(edges) + 1)
    head: Feature = {"type": "binned", "input": column.name}
    flat: Feature = head | {"edges": []} | table(np.ones((1, len(dataset.classes))), recipe)
    alert = dataset.classes.index(alert_label(dataset, recipe))
    totals, rows = counts.sum(axis=0), counts.sum(axis=1)
    if not 0 < totals[alert] < totals.sum():
        return flat
    sizes = np.maximum(rows, rows[rows > 0].min())
    scores = ndtri((sizes.cumsum() - sizes / 2) / sizes.sum()) * (1 if is_rising else -1)
    level, slope = _fit_curve(scores, counts[:, alert], rows)
    if slope < _LEAST_SLOPE:
        return flat
    shares = expit(level + slope * scores)
    shared = np.outer(sizes * (1 - shares), totals / (totals.sum() - totals[alert]))
    shared[:, alert] = sizes * shares
    # The curve leaves no cell empty, and smoothing unequal bins could put them out of order.
    return head | {"edges": edges} | table(shared.round(_DECIMALS), Recipe(smoothing=0.0))


def _fit_curve(scores: Floats, hits: Floats, rows: Floats) -> Floats:
    from scipy.special import expit

    terms, curve = np.array([np.ones_like(scores), scores]), np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        shares = expit(curve @ terms)
        slope = terms @ (hits - rows * shares) - curve / _SPREADS**2
        bend = (terms * rows * shares * (1 - shares)) @ terms.T + np.diag(_SPREADS**-2.0)
        curve += np.linalg.solve(bend, slope)
    return curve
