"""Simulated rows of the alert label, drawn from a model's own tables.

The original data is not at hand, so these stand in for it when asking whether a new model still
finds what the old one did.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

from pibayes.model.batch import decide_many
from pibayes.model.scorer import Model
from pibayes_trainer.base.dataset import Floats
from pibayes_trainer.fitting.tables import Feature

_ROWS = 2000
_WORDS_PER_TEXT = 12
_CORRELATION = 0.5
"""A faint event is faint in many features at once; independent draws would be too easy."""
_USUALLY_KNOWN = 0.97


def draw_probes(model: Model) -> dict[str, Any]:
    """Columns for `predict_many`. Dates are left without a value."""
    random, alert = np.random.default_rng(0), model.alert_index
    common = random.standard_normal(_ROWS) * _CORRELATION**0.5
    columns: dict[str, Any] = {"": common}
    for member in model.document["members"]:
        for feature in member["features"]:
            score = common + random.standard_normal(_ROWS) * (1 - _CORRELATION) ** 0.5
            if feature["type"] == "multinomial":
                for name, row in zip(feature["inputs"], feature["counts"], strict=True):
                    mean = min(row[alert] / max(member["counts"][alert], 1), 1e15)
                    columns[name] = random.poisson(mean, _ROWS).astype(np.float64)
            elif "part" not in feature and feature["counts"]:
                columns[feature["input"]] = _draw(feature, alert, score, random)
    return columns


def without(probes: dict[str, Any], inputs: Collection[str]) -> dict[str, Any]:
    return {name: column for name, column in probes.items() if name not in inputs}


def often_unknown(model: Model) -> set[str]:
    """The binned inputs that some real events lacked, as falls with no posture or tipping do."""
    known = {
        feature["input"]: sum(row[model.alert_index] for row in feature["counts"])
        for member in model.document["members"]
        for feature in member["features"]
        if feature["type"] == "binned"
    }
    usual = _USUALLY_KNOWN * np.quantile(list(known.values()) or [0], 0.75)
    return {name for name, rows in known.items() if rows < usual}


def share_found(model: Model, probes: dict[str, Any]) -> float:
    labels = decide_many(model.predict_many(probes), model.alert_index, model.threshold)
    return float((labels == model.alert_index).mean())


def _draw(feature: Feature, alert: int, score: Floats, random: Generator) -> Any:
    """A higher standard normal `score` gives a value that speaks more for the alert."""
    if feature["type"] == "gaussian":
        mean = feature["means"][alert]
        side = 1 if mean >= np.mean(feature["means"]) else -1
        return mean + side * score * feature["variances"][alert] ** 0.5
    table = np.array(feature["probabilities"]) + 1e-300
    shares = table[:, alert] / table[:, alert].sum()
    if feature["type"] == "words":
        picks = random.choice(len(shares), (_ROWS, _WORDS_PER_TEXT), p=shares)
        return [" ".join(feature["words"][pick] for pick in text) for text in picks]
    order = np.argsort(table[:, alert] / table.sum(axis=1), kind="stable")
    rows = order[np.searchsorted(shares[order].cumsum()[:-1], ndtr(score))]
    if feature["type"] == "categorical":
        return [feature["categories"][row] for row in rows]
    if feature["type"] == "bernoulli":
        return np.array([feature["above"], np.nextafter(feature["above"], np.inf)])[rows]
    edges = feature["edges"] or [0.0]
    return np.array([np.nextafter(edges[0], -np.inf), *edges])[rows]
