"""Trains a model on a dataset, tests it fairly, and says how it did."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pibayes.base.messages import Message
from pibayes.model.scorer import Model
from pibayes_trainer.base.dataset import Dataset
from pibayes_trainer.base.folds import Fold
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting import fit_model
from pibayes_trainer.fitting.drift_reference import table_profile
from pibayes_trainer.fitting.guard_profile import guard_profile
from pibayes_trainer.fitting.model import within_window
from pibayes_trainer.validation.held_out import (
    MAX_ROWS_TO_CROSS_VALIDATE,
    fit_folds,
    plan_folds,
    pool,
    predict_dataset,
)
from pibayes_trainer.validation.study import Method, Outcome, Study
from pibayes_trainer.validation.summary import summarise

_MAX_KEPT_TRIALS = 12


def train_and_assess(
    dataset: Dataset,
    recipe: Recipe,
    notices: Sequence[Message] = (),
    folds: Sequence[Fold] | None = None,
    *,
    with_profiles: bool = False,
) -> tuple[dict[str, Any], Outcome]:
    """A model document, less its `origin`, and its outcome. `notices` end the summary.

    `with_profiles` adds what the guard and the drift monitor need to judge rows of these columns.
    """
    document = fit_model(dataset, recipe)
    if with_profiles:
        learnt_from = within_window(dataset, recipe)
        document["guard"] = guard_profile(learnt_from, document)
        document["drift"] = table_profile(learnt_from, document)
    is_one_split = folds is None and len(dataset) > MAX_ROWS_TO_CROSS_VALIDATE
    folds = plan_folds(dataset, recipe) if folds is None else folds
    keep_every = -(-len(folds) // _MAX_KEPT_TRIALS)
    model, parts, kept = Model(document), [], []
    for place, trial in enumerate(fit_folds(dataset, recipe, folds, model)):
        parts.append(predict_dataset(trial.model, dataset.take(trial.fold.test)))
        if place % keep_every == 0:
            kept.append(trial)
    study = Study(
        model,
        dataset,
        recipe,
        _method(dataset, folds),
        pool(parts) if parts else None,
        np.concatenate([np.arange(0), *(fold.test for fold in folds)]),
        len(folds),
        tuple(kept),
        is_one_split,
        tuple(notices),
    )
    scores = study.scores | {"verdict": study.verdict, "test": study.method, "folds": len(folds)}
    return document, Outcome(scores, summarise(study), study)


def assess_model(
    model: Model, dataset: Dataset, recipe: Recipe, notices: Sequence[Message] = ()
) -> Outcome:
    """Score a finished model on labelled rows, whose classes must be the model's."""
    study = study_model(model, dataset, recipe, notices)
    return Outcome(study.scores | {"verdict": study.verdict}, summarise(study))


def study_model(
    model: Model, dataset: Dataset, recipe: Recipe, notices: Sequence[Message]
) -> Study:
    held_out = predict_dataset(model, dataset) if len(dataset) else None
    rows = np.arange(len(dataset))
    return Study(model, dataset, recipe, "given", held_out, rows, notices=tuple(notices))


def _method(dataset: Dataset, folds: Sequence[Fold]) -> Method:
    """Read from the folds themselves, since a kind may bring its own."""
    times, groups = dataset.times, dataset.groups
    if times is not None and all(times[a].max() <= times[b].min() for a, b in folds):
        return "forward"
    if groups is not None and all(set(groups[a]).isdisjoint(groups[b]) for a, b in folds):
        return "groups"
    return "random"
