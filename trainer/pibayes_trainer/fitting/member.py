"""Fits one naive Bayes model: counts its tables, then weighs them on rows they did not see."""

from typing import Any, NamedTuple

import numpy as np

from pibayes.model.batch import term_log_odds
from pibayes.model.document import Node
from pibayes.model.inputs import Input
from pibayes.model.terms import read_terms
from pibayes_trainer.base.dataset import Column, Dataset, Floats, Indices
from pibayes_trainer.base.folds import Fold, make_folds
from pibayes_trainer.base.recipe import NUMBER_METHODS, Recipe
from pibayes_trainer.base.threads import map_columns
from pibayes_trainer.fitting import numbers, rare
from pibayes_trainer.fitting.dates import is_part, name_part
from pibayes_trainer.fitting.tables import Feature, inputs_of, listed, table
from pibayes_trainer.fitting.text import words_feature
from pibayes_trainer.fitting.weights import Calibration, calibrate, softmax

_INNER_FOLDS = 5
_MAX_ROWS_TO_WEIGH = 100_000
_MAX_EVIDENCE = 1000.0
_TINY = 1e-12
_TRENDS = ("rising", "falling")


class FittedMember(NamedTuple):
    entry: dict[str, Any]
    """For the model file's `members`."""
    unseen_labels: Indices
    unseen_shares: Floats
    """Out-of-fold probabilities for those rows, from which to choose a threshold."""


def input_entry(column: Column, recipe: Recipe) -> dict[str, Any]:
    own = {
        "text": {"boilerplate": recipe.boilerplate},
        "date": {"holidays": recipe.holidays, "workdays": recipe.workdays},
    }.get(column.type, {})
    return column.as_input() | {key: [*dict.fromkeys(items)] for key, items in own.items() if items}


def fit_member(dataset: Dataset, recipe: Recipe) -> FittedMember:
    counts, priors = dataset.class_counts, rare.priors(dataset, recipe)
    features = fit_features(rare.undersample(dataset, recipe), recipe)
    entry: dict[str, Any] = {"counts": listed(counts), "priors": priors.tolist()}
    needs_unseen = not recipe.plain or recipe.recall is not None or recipe.top is not None
    rows, evidence = _unseen_evidence(
        dataset, recipe, len(features), _inner_folds(dataset, recipe) if needs_unseen else []
    )
    sizes = dataset.sizes[rows]
    if dataset.subsets and features:
        rows, evidence, sizes = _in_each_subset(dataset, features, rows, evidence)
    fitted = Calibration(np.ones(len(features)), np.zeros(len(counts)))
    if not recipe.plain and features:
        # Calibrate at the data's own rates; other priors then shift it as Bayes' rule says.
        rates = np.maximum(counts / counts.sum(), _TINY)
        fitted = calibrate(evidence, dataset.labels[rows], sizes, rates)
        entry["calibration"] = {"offsets": fitted.offsets.tolist()}
        features = [
            {key: feature[key] for key in list(feature)[:2]} | {"weight": weight} | feature
            for feature, weight in zip(features, fitted.weights.tolist(), strict=True)
            if weight and _can_tell(feature)
        ]
    entry["features"] = [name_part(feature) for feature in features]
    start = np.log(np.maximum(priors, _TINY)) + fitted.offsets
    shares = softmax(start + np.tensordot(fitted.weights, evidence, axes=1))
    return FittedMember(entry, dataset.labels[rows], shares)


def _in_each_subset(
    dataset: Dataset, features: list[Feature], rows: Indices, evidence: Floats
) -> tuple[Indices, Floats, Floats]:
    """Each row once for each subset that has evidence on it, and how much each copy counts.

    Weights fitted to whole rows alone would leave a feature too timid when it comes by itself.
    """
    inputs = [inputs_of(feature) for feature in features]
    given = np.array([[subset.issuperset(own) for own in inputs] for subset in dataset.subsets])
    evidence = np.concatenate([evidence * mask[:, None, None] for mask in given], axis=1)
    # By the values and not the tables, so that every member of a vote keeps the same rows.
    present = {column.name: column.is_present[rows] for column in dataset.columns}
    has_evidence = np.concatenate(
        [
            np.any([present[n] for n in subset & present.keys()], axis=0)
            for subset in dataset.subsets
        ]
    )
    rows = np.tile(rows, len(given))[has_evidence]
    return rows, evidence[:, has_evidence], dataset.sizes[rows] / np.bincount(rows)[rows]


def _can_tell(feature: Feature) -> bool:
    """A constant column gives every class the same likelihood."""
    if feature["type"] == "gaussian":
        return len({*zip(feature["means"], feature["variances"], strict=True)}) > 1
    return any(len(set(row)) > 1 for row in feature["probabilities"])


def _inner_folds(dataset: Dataset, recipe: Recipe) -> list[Fold]:
    """Rows from one person or one day cannot be split that way, but still need weighing."""
    folds = make_folds(dataset, _INNER_FOLDS, recipe.seed)
    if not folds:
        folds = make_folds(Dataset((), dataset.classes, dataset.labels), _INNER_FOLDS, recipe.seed)
    rows_before = np.cumsum([0, *(len(fold.test) for fold in folds)])
    return [f for f, done in zip(folds, rows_before, strict=False) if done < _MAX_ROWS_TO_WEIGH]


def _unseen_evidence(
    dataset: Dataset, recipe: Recipe, feature_count: int, folds: list[Fold]
) -> tuple[Indices, Floats]:
    """Each feature's evidence for each tested row, from tables counted without that row."""
    inputs = {c.name: Input(Node(input_entry(c, recipe))) for c in dataset.columns}
    class_count = len(dataset.classes)
    parts = [np.zeros((feature_count, 0, class_count))]
    for fold in folds:
        features = fit_features(rare.undersample(dataset.take(fold.train), recipe), recipe)
        tested = dataset.take(fold.test)
        part = np.zeros((feature_count, len(tested), class_count))
        for place, feature in enumerate(features):
            part[place, :, 1:] = _log_odds(feature, inputs, tested).T
        parts.append(part)
    rows = np.concatenate([np.empty(0, np.intp), *(fold.test for fold in folds)])
    return rows, np.concatenate(parts, axis=1).clip(-_MAX_EVIDENCE, _MAX_EVIDENCE)


def _log_odds(feature: Feature, inputs: dict[str, Input], tested: Dataset) -> Floats:
    """By the device's own scorer."""
    values = tested.values
    terms = read_terms(Node(feature), inputs, 1.0, len(tested.classes))
    return np.asarray(sum(term_log_odds(term, values[term.input.name]) for term in terms))


def fit_features(dataset: Dataset, recipe: Recipe) -> list[Feature]:
    """The same columns and recipe always give the same features in the same order."""
    alone: list[Column] = []
    together: dict[str, list[Column]] = {"gaussian": [], "multinomial": []}
    for column in dataset.columns:
        together.get(_method(column, recipe), alone).append(column)
    features = map_columns(lambda column: _fit_alone(column, dataset, recipe), alone, len(dataset))
    features += numbers.gaussians(together["gaussian"], dataset, recipe)
    if together["multinomial"]:
        features.append(numbers.multinomial(together["multinomial"], dataset, recipe))
    return features


def _fit_alone(column: Column, dataset: Dataset, recipe: Recipe) -> Feature:
    method = _method(column, recipe)
    if method == "category":
        return _categorical(column, dataset, recipe)
    if method == "text":
        return words_feature(column, dataset, recipe)
    if method == "bernoulli":
        return numbers.bernoulli(column, dataset, recipe)
    if method in _TRENDS:
        return numbers.trend(column, method == "rising", dataset, recipe)
    if method == "kde":
        return numbers.kernel_density(column, dataset, recipe)
    return numbers.binned(column, method, dataset, recipe)


def _method(column: Column, recipe: Recipe) -> str:
    if column.type != "number":
        return column.type
    if is_part(column):
        return "supervised"
    chosen = recipe.type.get(column.name)
    method = chosen if chosen in NUMBER_METHODS else recipe.numbers or "supervised"
    return "edges" if column.name in recipe.edges and method not in _TRENDS else method


def _categorical(column: Column, dataset: Dataset, recipe: Recipe) -> Feature:
    categories, codes = column.coded
    counts = dataset.count(codes, len(categories))
    head = {"type": "categorical", "input": column.name, "categories": categories}
    return head | table(counts, recipe)
