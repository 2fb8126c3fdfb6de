"""Counts a number column into a feature, by each of the methods."""

from collections.abc import Sequence

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.model.terms import MIN_VARIANCE
from pibayes_trainer.base.dataset import Column, Dataset, Floats
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting import bins
from pibayes_trainer.fitting.rare import alert_label
from pibayes_trainer.fitting.tables import Feature, listed, table

_DENSITY_BINS = 32
_VARIANCE_FLOOR_SHARE = 1e-9
_SPREADS = np.array([5.0, 1.5])
"""How far the curve's level and slope are expected to lie from zero, in log odds."""
_LEAST_SLOPE = 0.01
_NEWTON_STEPS = 25
_DECIMALS = 6


def binned(column: Column, method: str, dataset: Dataset, recipe: Recipe) -> Feature:
    numbers = column.values
    if method == "edges":
        edges = recipe.edges[column.name]
    elif method == "quantile":
        edges = bins.quantile_edges(column, recipe.bins)
    elif method == "equal-width":
        edges = bins.equal_width_edges(numbers, recipe.bins)
    else:
        edges = bins.supervised_edges(numbers, dataset, recipe.bins)
    counts = dataset.count(bins.bin_codes(edges, numbers), len(edges) + 1)
    return {"type": "binned", "input": column.name, "edges": edges} | table(counts, recipe)


def bernoulli(column: Column, dataset: Dataset, recipe: Recipe) -> Feature:
    """The textbook asks whether a number is above zero; otherwise, above its best cut."""
    cuts = [] if recipe.plain else bins.supervised_edges(column.values, dataset, 2)
    above = cuts[0] if cuts else 0.0
    counts = dataset.count(np.where(np.isnan(column.values), -1, column.values > above), 2)
    return {"type": "bernoulli", "input": column.name, "above": above} | table(counts, recipe)


def multinomial(columns: Sequence[Column], dataset: Dataset, recipe: Recipe) -> Feature:
    if len(columns) < 2:
        raise PibayesError(
            "{name!r} is the only multinomial column, but that method compares the counts in two "
            "or more. Mark the others too, or give it another type.",
            name=columns[0].name,
        )
    for column in columns:
        if (column.values < 0).any():
            raise PibayesError(
                "{name!r} holds {value:g}, so it is no count. Give it another type than "
                "multinomial, or declare that value with --missing.",
                name=column.name,
                value=np.nanmin(column.values),
            )
    counts = np.array(
        [
            np.bincount(
                dataset.labels, np.nan_to_num(c.values) * dataset.sizes, len(dataset.classes)
            )
            for c in columns
        ],
        dtype=np.float64,
    )
    return {"type": "multinomial", "inputs": [c.name for c in columns]} | table(counts, recipe)


def gaussians(columns: Sequence[Column], dataset: Dataset, recipe: Recipe) -> list[Feature]:
    overall = [_moments(column.values, dataset.sizes) for column in columns]
    widest = max((variance for _, _, variance in overall), default=0.0)
    features = []
    for column, (_, mean, variance) in zip(columns, overall, strict=True):
        by_class = [
            _moments(column.values[rows], dataset.sizes[rows])
            for rows in (dataset.labels == c for c in range(len(dataset.classes)))
        ]
        counts, means, variances = np.array(by_class).T
        means[counts == 0], variances[counts == 0] = mean, variance
        if not variance:
            means[:], variances[:] = mean, 1.0
        elif recipe.plain:
            variances += _VARIANCE_FLOOR_SHARE * widest  # As scikit-learn does.
        else:
            # One imagined row of the overall spread keeps a small class from being a spike.
            variances = (variances * counts + variance) / (counts + 1)
        features.append(
            {"type": "gaussian", "input": column.name, "counts": listed(counts)}
            | {"means": means.tolist(), "variances": np.maximum(variances, MIN_VARIANCE).tolist()}
        )
    return features


def kernel_density(column: Column, dataset: Dataset, recipe: Recipe) -> Feature:
    """Each row is spread over fine bins by a bell curve, on a scale that draws long tails in."""
    from scipy.special import ndtr

    present = ~np.isnan(column.values)
    numbers = column.values[present]
    if len(np.unique(numbers)) < 3:
        return binned(column, "supervised", dataset, recipe)
    centre = np.median(numbers)
    spread = np.median(np.abs(numbers - centre)[numbers != centre])
    drawn_in = np.arcsinh((numbers - centre) / spread)
    even = np.linspace(drawn_in.min(), drawn_in.max(), _DENSITY_BINS + 1)[1:-1]
    edges = sorted({float(centre + float(f"{step:.4g}")) for step in np.sinh(even) * spread})
    bounds = [-np.inf, *np.arcsinh((np.array(edges) - centre) / spread), np.inf]
    labels, sizes = dataset.labels[present], dataset.sizes[present]
    counts = np.zeros((len(edges) + 1, len(dataset.classes)))
    for label in np.unique(labels):
        own, own_sizes = drawn_in[labels == label], sizes[labels == label]
        bandwidth = (own.std() or drawn_in.std()) * len(own) ** -0.2  # Scott's rule.
        # Not a dot product, whose last digits depend on the computer's number of cores.
        below = [(own_sizes * ndtr((end - own) / bandwidth)).sum() for end in bounds]
        counts[:, label] = np.diff(below)
    head = {"type": "binned", "input": column.name, "edges": edges}
    return head | table(np.maximum(counts, 0), recipe)


def _moments(numbers: Floats, sizes: Floats) -> tuple[float, float, float]:
    """Count, mean and variance of the numbers that are there."""
    present = ~np.isnan(numbers)
    numbers, sizes = numbers[present], sizes[present]
    if not sizes.sum():
        return 0.0, 0.0, 0.0
    if numbers.min() == numbers.max():
        return float(sizes.sum()), float(numbers[0]), 0.0
    mean = float(np.average(numbers, weights=sizes))
    return float(sizes.sum()), mean, float(np.average((numbers - mean) ** 2, weights=sizes))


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
