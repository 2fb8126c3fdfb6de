"""Splits for cross-validation that never let a person, a unit or the future leak."""

from typing import NamedTuple

import numpy as np

from pibayes_trainer.base.dataset import Dataset, Indices


class Fold(NamedTuple):
    train: Indices
    test: Indices


def make_folds(dataset: Dataset, fold_count: int, seed: int = 0) -> list[Fold]:
    """Up to `fold_count` folds: fewer, or none, where there is too little to split."""
    if dataset.groups is not None:
        places = _places_by_group(dataset, fold_count, seed)
    elif dataset.times is not None:
        return _forward_folds(dataset, fold_count)
    else:
        # Dealing out each class in turn gives every fold its share of the rare ones.
        shuffled = np.random.default_rng(seed).permutation(len(dataset))
        order = shuffled[np.argsort(dataset.labels[shuffled], kind="stable")]
        places = np.empty(len(dataset), dtype=np.intp)
        places[order] = np.arange(len(dataset)) % fold_count
    return _usable(
        [Fold(np.flatnonzero(places != i), np.flatnonzero(places == i)) for i in np.unique(places)]
    )


def _places_by_group(dataset: Dataset, fold_count: int, seed: int) -> Indices:
    """Deal the groups out, those with most of the rarest class first."""
    assert dataset.groups is not None
    names, codes = np.unique(dataset.groups.astype(str), return_inverse=True)
    counts = dataset.count(codes, len(names))
    ties = np.random.default_rng(seed).permutation(len(names))
    order = np.lexsort((ties, -counts[:, counts.sum(axis=0).argmin()]))
    places = np.empty(len(names), dtype=np.intp)
    places[order] = np.arange(len(names)) % fold_count
    return places[codes]


def _forward_folds(dataset: Dataset, fold_count: int) -> list[Fold]:
    """Test each stretch of the later 70% on a model of all that came before it."""
    times = dataset.times
    assert times is not None
    known = times if dataset.known_times is None else dataset.known_times
    starts = np.quantile(times, np.linspace(0.3, 1, fold_count + 1)[:-1], method="higher")
    return _usable(
        [
            Fold(np.flatnonzero(known < start), np.flatnonzero((times >= start) & (times < end)))
            for start, end in zip(starts, [*starts[1:], np.inf], strict=True)
        ]
    )


def _usable(folds: list[Fold]) -> list[Fold]:
    return [fold for fold in folds if len(fold.train) and len(fold.test)]
