"""Fits a whole model. It sees only the rows that it is given, so it is safe inside a fold."""

from dataclasses import replace
from typing import Any

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.model.document import FORMAT
from pibayes_trainer.base.dataset import Dataset, message_json
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting import rare
from pibayes_trainer.fitting.dates import split_dates
from pibayes_trainer.fitting.member import FittedMember, fit_member, input_entry
from pibayes_trainer.fitting.tables import inputs_of

_DAY_S = 86_400


def fit_model(
    dataset: Dataset, recipe: Recipe, has_threshold: bool | None = None
) -> dict[str, Any]:
    """A model document. Its `origin` holds at most the time of the latest row.

    `has_threshold` settles whether a rare label gets its default one, but never its level.
    """
    alert = rare.alert_label(dataset, recipe)
    dataset = within_window(dataset, recipe)
    inputs = {column.name: input_entry(column, recipe) for column in dataset.columns}
    variants = _voters(dataset, recipe) if recipe.vote else [recipe]
    dataset = split_dates(dataset, inputs)
    members = [fit_member(dataset, variant) for variant in variants]
    used = {
        name
        for member in members
        for feature in member.entry["features"]
        for name in inputs_of(feature)
    }
    threshold = _threshold(members, dataset, recipe, dataset.classes.index(alert), has_threshold)
    return {
        "format": FORMAT,
        "name": recipe.model_name,
        "kind": recipe.kind,
        "extractor": dict(recipe.extractor),
        "classes": list(dataset.classes),
        "class_titles": {name: message_json(title) for name, title in dataset.class_titles.items()},
        "decision": {"alert": alert, "threshold": threshold},
        "inputs": [entry for name, entry in inputs.items() if name in used],
        "members": [member.entry for member in members],
    } | ({} if dataset.times is None else {"origin": {"last_time": float(dataset.times.max())}})


def _voters(dataset: Dataset, recipe: Recipe) -> list[Recipe]:
    """Measurements are not counts, so for them the multinomial voter counts bins."""
    numbers = [
        column.values[~np.isnan(column.values)]
        for column in dataset.columns
        if column.type == "number" and column.name not in {*recipe.type, *recipe.edges}
    ]
    are_counts = len(numbers) > 1 and all(((n >= 0) & (n % 1 == 0)).all() for n in numbers)
    return [
        replace(recipe, numbers="bernoulli", words="bernoulli"),
        replace(recipe, numbers="multinomial" if are_counts else "supervised", words="multinomial"),
        replace(recipe, numbers="gaussian"),
    ]


def _threshold(
    members: list[FittedMember],
    dataset: Dataset,
    recipe: Recipe,
    alert: int,
    has_threshold: bool | None,
) -> float | None:
    is_alert = members[0].unseen_labels == alert
    # A majority reaches a threshold just when its middle member does.
    shares = np.median([member.unseen_shares[:, alert] for member in members], axis=0)
    if not dataset.class_counts[alert]:
        return None  # A fold may hold none of the label, and must earn no credit for it.
    if recipe.recall is not None:
        return rare.threshold_for_recall(is_alert, shares, recipe.recall)
    prior, label_count = members[0].entry["priors"][alert], len(dataset.classes)
    if recipe.top is not None:
        return rare.threshold_for_top(shares, recipe.top, prior)
    if recipe.threshold is not None:
        return recipe.threshold
    threshold = rare.threshold_for_rare_label(is_alert, shares, prior, label_count)
    if has_threshold is None:
        is_rare = rare.favours_rare_label(dataset, recipe, alert)
        has_threshold = is_rare and rare.alerts_help(is_alert, shares >= threshold, label_count)
    return threshold if has_threshold else None


def within_window(dataset: Dataset, recipe: Recipe) -> Dataset:
    if recipe.window_days is None:
        return dataset
    is_numbered = any(c.name == recipe.time and c.type == "number" for c in dataset.columns)
    if dataset.times is None or is_numbered:
        raise PibayesError(
            "window_days needs rows with dates. Name their column with `time`, and give no "
            "`group` or `shuffle`."
        )
    return dataset.take(dataset.times > dataset.times.max() - recipe.window_days * _DAY_S)
