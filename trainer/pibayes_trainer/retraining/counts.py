"""Adds rows to a model's counts. Bins, weights, priors and the threshold stay as they are."""

from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from pibayes.model.scorer import Model
from pibayes.model.tables import presence, smoothed
from pibayes.model.terms import MIN_VARIANCE
from pibayes.model.values import bin_of, read_category
from pibayes_trainer.fitting.tables import Feature, listed
from pibayes_trainer.retraining.confirmed_cases import ConfirmedCase

_Seen = list[tuple[Any, int, float]]
"""Each row's value, class and weight."""


def add_counts(
    model: Model,
    cases: Sequence[ConfirmedCase],
    weights: Sequence[float],
    *,
    pro_rata: bool = False,
) -> dict[str, Any]:
    """`weights` says how many rows each case counts as.

    With `pro_rata` it counts as fewer in bins that few rows had a value for, not to swamp them.
    """
    document = deepcopy(model.document)
    places = [model.classes.index(case.label) for case in cases]
    for member in document["members"]:
        class_rows = member["counts"]
        member["counts"] = _plus(member["counts"], [*zip(cases, places, weights, strict=True)])
        for feature in member["features"]:
            values = (_value(model, feature, case.row) for case in cases)
            seen = [row for row in zip(values, places, weights, strict=True) if row[0] is not None]
            if pro_rata and feature["type"] == "binned":
                shares = np.sum(feature["counts"], axis=0) / np.maximum(class_rows, 1)
                seen = [(v, c, max(1, round(weight * min(shares[c], 1)))) for v, c, weight in seen]
            add = _add_to_gaussian if feature["type"] == "gaussian" else _add_to_table
            add(feature, seen)
    return document


def _plus(totals: list[float], seen: _Seen) -> Any:
    added = np.array(totals, dtype=np.float64)
    for _, place, weight in seen:
        added[place] += weight
    return listed(added)


def _value(model: Model, feature: Feature, row: dict[str, Any]) -> Any:
    if feature["type"] == "multinomial":
        return [model.inputs[name].read(row.get(name)) for name in feature["inputs"]]
    source = model.inputs[feature["input"]]
    value = source.read(row.get(source.name))
    if value is not None and "part" in feature:
        return source.calendar.part(feature["part"], value)
    return value


def _add_to_table(feature: Feature, seen: _Seen) -> None:
    """Categories and words that are new get rows of their own."""
    class_count = len(feature["smoothing"])
    hits = [(_hits(feature, value), place, weight) for value, place, weight in seen]
    names = feature.get("categories", feature.get("words"))
    keys: list[Any] = list(range(len(feature["counts"])))
    if names is not None:
        keys = list(map(read_category, names) if "categories" in feature else names)
        new = sorted({key for hit, _, _ in hits for key in hit} - set(keys))
        keys += new
        names += new
    rows = {key: row for row, key in enumerate(keys)}
    counts = np.zeros((len(keys), class_count))
    counts[: len(feature["counts"])] = np.reshape(feature["counts"], (-1, class_count))
    for hit, place, weight in hits:
        for key, times in hit.items():
            counts[rows[key], place] += weight * times
    if "texts" in feature:
        feature["texts"] = _plus(feature["texts"], seen)
        feature["counts"] = np.minimum(listed(counts), feature["texts"]).tolist()
        shares = presence(feature["counts"], feature["texts"], feature["smoothing"])
    else:
        feature["counts"] = listed(counts)
        shares = smoothed(feature["counts"], feature["smoothing"])
    feature["probabilities"] = shares


def _hits(feature: Feature, value: Any) -> dict[Any, Any]:
    """How many times the value counts in each row of the table."""
    match feature["type"]:
        case "binned":
            return {bin_of(feature["edges"], value): 1}
        case "bernoulli":
            return {int(value > feature["above"]): 1}
        case "categorical":
            return {read_category(value): 1}
        case "multinomial":
            return {row: count for row, count in enumerate(value) if count and count > 0}
    is_once = feature.get("once") or feature["method"] == "bernoulli"
    return dict.fromkeys(value, 1) if is_once else Counter(value)


def _add_to_gaussian(feature: Feature, seen: _Seen) -> None:
    counts, means, variances = list(feature["counts"]), feature["means"], feature["variances"]
    for value, place, weight in seen:
        share, gap = weight / (counts[place] + weight), value - means[place]
        means[place] += share * gap
        if counts[place]:  # One row has no spread, so it keeps the one that stood in for it.
            variance = (1 - share) * (variances[place] + share * gap**2)
            variances[place] = max(variance, MIN_VARIANCE)
        counts[place] += weight
    feature["counts"] = _plus(feature["counts"], seen)
