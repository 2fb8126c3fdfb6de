"""Chooses each column's method, and counts it into a feature."""

from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.base.recipe import NUMBER_METHODS, Recipe
from pibayes_trainer.base.threads import map_columns
from pibayes_trainer.fitting import numbers
from pibayes_trainer.fitting.dates import is_part
from pibayes_trainer.fitting.tables import Feature, table
from pibayes_trainer.fitting.text import words_feature
from pibayes_trainer.fitting.trend import trend

_TRENDS = ("rising", "falling")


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
        return trend(column, method == "rising", dataset, recipe)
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
