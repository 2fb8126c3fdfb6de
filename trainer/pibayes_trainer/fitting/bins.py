"""Where to cut a number into bins."""

from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pibayes_trainer.base.dataset import Column, Dataset, Floats, Indices

_MAX_CANDIDATES = 255
_MAX_SAMPLE = 100_000
_MIN_BIN_SHARE = 0.01
_MAX_EDGES_TO_COMPARE = 32


def bin_codes(edges: Floats | list[float], numbers: Floats) -> NDArray[Any]:
    """`pibayes.model.values.bin_of` for a column, with -1 where there is no number."""
    if len(edges) > _MAX_EDGES_TO_COMPARE:
        return np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers, side="right"))
    codes = -np.isnan(numbers).view(np.int8)
    for edge in edges:
        codes += (numbers >= edge).view(np.int8)
    return codes


def quantile_edges(column: Column, max_bins: int) -> list[float]:
    present = column.ordered
    if not len(present):
        return []
    shares = np.linspace(0, 1, max_bins + 1)[1:-1]
    lowest, highest = present[0], present[-1]
    edges = np.unique(np.quantile(present, shares, method="averaged_inverted_cdf"))
    if len(edges) == 1 and edges[0] == lowest < highest:
        # Nearly all are the lowest value, as with a count that is mostly zero.
        return [float(present[present > lowest][0])]
    return [float(edge) for edge in edges if edge > lowest]


def equal_width_edges(numbers: Floats, max_bins: int) -> list[float]:
    """Worked in decimals, so that the third fifth of 0 to 1 is 0.6 and not a hair above it."""
    present = numbers[~np.isnan(numbers)]
    if not len(present) or present.min() == present.max():
        return []
    low, high = (Decimal(repr(float(end))) for end in (present.min(), present.max()))
    return sorted({float(low + (high - low) * step / max_bins) for step in range(1, max_bins)})


def supervised_edges(numbers: Floats, dataset: Dataset, max_bins: int) -> list[float]:
    """Cut again and again where it tells the classes apart best, while the gain beats chance."""
    candidates, below = _candidates(numbers, dataset)
    if not len(candidates):
        return []
    counts = dataset.count(bin_codes(candidates, numbers), len(candidates) + 1)
    running = np.vstack([np.zeros(counts.shape[1]), counts.cumsum(axis=0)])
    class_totals = running[-1][running[-1] > 0]
    total = class_totals.sum()
    # A bin must be able to hold a rare class alone.
    min_rows = min(_MIN_BIN_SHARE * total, class_totals.min() / 4)
    # Akaike's rule: a cut must pay for itself and for the probabilities that it adds.
    chance_gain = len(class_totals)
    bounds = [0, len(counts)]
    while len(bounds) <= max_bins:
        gains = _gains(running, np.array(bounds), min_rows)
        # The first cut is always made: weighting can still find it worthless.
        if gains.max() <= (chance_gain if len(bounds) > 2 else 1e-9):
            break
        bounds = sorted([*bounds, int(gains.argmax())])
    return [_roundest(below[cut - 1], candidates[cut - 1]) for cut in bounds[1:-1]]


def _candidates(numbers: Floats, dataset: Dataset) -> tuple[Floats, Floats]:
    """Values that could open a bin, and the value just below each."""
    step = len(numbers) // _MAX_SAMPLE + 1
    sample, labels = numbers[::step], dataset.labels[::step]
    present = ~np.isnan(sample)
    distinct = np.unique(sample[present])
    places = np.arange(1, len(distinct))
    if len(places) > _MAX_CANDIDATES:
        # Each class offers its own quantiles, so that a rare one is cut finely too.
        classes = np.unique(labels[present])
        shares = np.linspace(0, 1, max(2, _MAX_CANDIDATES // len(classes)))
        ordered = (np.sort(sample[present & (labels == c)]) for c in classes)
        offered = [own[((len(own) - 1) * shares).astype(np.intp)] for own in ordered]
        at = np.searchsorted(distinct, np.concatenate(offered))
        past_ends = np.searchsorted(distinct, [values[-1] for values in offered]) + 1
        places = np.intersect1d(np.concatenate([at, past_ends]), places)
    return distinct[places], distinct[places - 1]


def _gains(running: Floats, bounds: Indices, min_rows: float) -> Floats:
    """How much log likelihood a further cut at each place would add."""
    places = np.arange(len(running) - 1)
    bin_numbers = np.searchsorted(bounds, places, side="right")
    left = running[places] - running[bounds[bin_numbers - 1]]
    right = running[bounds[bin_numbers]] - running[places]
    gains = _log_likelihood(left) + _log_likelihood(right) - _log_likelihood(left + right)
    smaller = np.minimum(left.sum(axis=1), right.sum(axis=1))
    # Rounding lets ties fall the same way on every processor.
    return np.where((smaller >= min_rows) & (smaller > 0), gains.round(9), 0.0)


def _log_likelihood(counts: Floats) -> Floats:
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    return np.asarray((counts * np.log(np.maximum(shares, 1e-300))).sum(axis=1))


def _roundest(low: float, high: float) -> float:
    """A number near the middle of the gap that is easy to read."""
    low, high = float(low), float(high)
    middle = (low + high) / 2
    for digits in range(17):
        edge = float(f"{middle:.{digits}e}")
        if low < edge <= high and abs(edge - middle) <= (high - low) / 4:
            return edge
    return high
