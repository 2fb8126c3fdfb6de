"""Counts, smoothed into a feature's table."""

from typing import Any, TypeAlias

from pibayes.model.tables import smoothed
from pibayes_trainer.base.dataset import Floats
from pibayes_trainer.base.recipe import Recipe

Feature: TypeAlias = dict[str, Any]


def inputs_of(feature: Feature) -> list[str]:
    return list(feature.get("inputs") or [feature["input"]])


def table(counts: Floats, recipe: Recipe) -> Feature:
    rows, smoothing = listed(counts), smoothing_for(counts.sum(axis=0), recipe)
    return {"smoothing": smoothing, "counts": rows, "probabilities": smoothed(rows, smoothing)}


def smoothing_for(class_totals: Floats, recipe: Recipe) -> list[float]:
    """What to add to each class's counts.

    Adding the same to all makes every seldom-seen value look like evidence for the rare class,
    so unless the model is plain the addition is shared out by the classes' sizes.
    """
    if recipe.plain:
        return [recipe.smoothing] * len(class_totals)
    shares = (class_totals + 1) / (class_totals + 1).mean()
    return [float(f"{recipe.smoothing * share:.4g}") for share in shares]


def listed(counts: Floats) -> Any:
    """Counts as nested lists, without decimal points if all are whole."""
    is_whole = ((counts % 1 == 0) & (counts < 2**53)).all()
    return (counts.astype(int) if is_whole else counts.round(10)).tolist()
