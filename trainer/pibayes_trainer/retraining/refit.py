"""Refits a recipe, and tests that against the model it replaces on rows newer than that model."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.model.scorer import Model
from pibayes_trainer.base.dataset import Dataset
from pibayes_trainer.base.folds import Fold, make_folds
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds import find_trainer
from pibayes_trainer.retraining.comparison import Comparison, tally
from pibayes_trainer.validation.held_out import fit_folds, pool, predict_dataset

_FORWARD = Message("On rows newer than the old model, each refit knowing only what came before")


def refit(old: Model, recipe: Recipe) -> tuple[Model, Comparison | None]:
    """No comparison if the rows have no times, or too few are new."""
    if recipe.kind != old.kind:
        raise PibayesError(
            "the recipe is for a {kind} model, and the old is {other_kind}",
            kind=recipe.kind,
            other_kind=old.kind,
        )
    recipe = replace(recipe, name=recipe.name or old.name, alert=recipe.alert or old.alert_label)
    document, outcome = find_trainer(recipe.kind).train(recipe)
    new = Model(document | {"origin": document["origin"] | {"replaces": old.version}})
    if (new.classes, new.alert_label) != (old.classes, old.alert_label):
        raise PibayesError(
            "the old model tells {choices} apart and alerts on {alert_label}; the new one "
            "differs, so they cannot be compared. Use `pibayes-trainer train`.",
            choices=", ".join(old.classes),
            alert_label=old.alert_label,
        )
    study, until_s = outcome.study, _trained_until_s(old)
    if study is None or until_s is None or not (folds := _later_folds(study.dataset, until_s)):
        return new, None
    parts = [
        [predict_dataset(model, study.dataset.take(fold.test)) for model in (old, refitted)]
        for fold, refitted in fit_folds(study.dataset, study.recipe, folds, new)
    ]
    pooled = (pool(side) for side in zip(*parts, strict=True))
    tallies = (tally(side.labels, side.predicted, old.alert_index) for side in pooled)
    return new, Comparison(_FORWARD, *tallies)


def _trained_until_s(model: Model) -> float | None:
    ends = [
        datetime.fromisoformat(source["until"]).timestamp()
        for source in model.origin.get("data", [])
        if "until" in source
    ]
    return max(ends, default=model.origin.get("last_time"))


def _later_folds(dataset: Dataset, until_s: float) -> list[Fold]:
    times = dataset.times
    if times is None or not len(later := np.flatnonzero(times > until_s)):
        return []
    known = times if dataset.known_times is None else dataset.known_times
    folds = make_folds(replace(dataset.take(later), groups=None), Recipe().folds)
    tests = [later[fold.test] for fold in folds]
    return [Fold(np.flatnonzero(known < times[test].min()), test) for test in tests]
