"""Cross-validation: every row is predicted by a model that was fitted without it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pibayes.base.messages import Message
from pibayes.model.batch import decide_many
from pibayes.model.scorer import Model
from pibayes_trainer.base.dataset import Dataset, Floats, Indices
from pibayes_trainer.base.folds import Fold, make_folds
from pibayes_trainer.base.progress import track
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting import fit_model
from pibayes_trainer.fitting.rare import alert_label
from pibayes_trainer.validation.metrics import score_predictions

MAX_ROWS_TO_CROSS_VALIDATE = 200_000
_SPLIT_TRAIN_ROWS = 160_000
_SPLIT_TEST_ROWS = 100_000
_TINY = 1e-12
_TESTING = Message("Testing")


@dataclass(frozen=True)
class HeldOut:
    """Predictions for rows that their model never saw."""

    classes: tuple[str, ...]
    alert: str
    labels: Indices
    predicted: Indices
    shares: Floats
    needed: Floats
    """The share at which each row's own model would alert."""

    @property
    def alert_index(self) -> int:
        return self.classes.index(self.alert)

    def chances_against(self, threshold: float) -> Floats:
        """The alert label's shares, with each model's odds scaled to alert just at `threshold`.

        Models that learnt from fewer rows are less sure, and choose lower thresholds. Holding
        them to the saved model's threshold would understate what that model finds.
        """
        shares = self.shares[:, self.alert_index]
        needed = self.needed.clip(_TINY, 1 - _TINY)
        above, below = shares * threshold * (1 - needed), (1 - shares) * (1 - threshold) * needed
        scaled = above / np.maximum(above + below, _TINY**2)
        # Rounding must move no row across the threshold.
        is_raised, under = self.predicted == self.alert_index, np.nextafter(threshold, -1)
        return np.asarray(np.where(is_raised, scaled.clip(min=threshold), scaled.clip(max=under)))

    def scores(self) -> dict[str, Any]:
        return score_predictions(self.classes, self.alert, self.labels, self.predicted, self.shares)


class Trial(NamedTuple):
    """A fold, and the model fitted on its training rows."""

    fold: Fold
    model: Model


def predict_dataset(model: Model, dataset: Dataset) -> HeldOut:
    return predict_columns(model, dataset.values, dataset.labels)


def predict_columns(model: Model, columns: Mapping[str, Any], labels: Indices) -> HeldOut:
    # A model that kept no column still needs to be told how many rows there are.
    shares = model.predict_many(columns or {"": labels})
    predicted = decide_many(shares, model.alert_index, model.threshold)
    needed = np.full(len(shares), 0.5 if model.threshold is None else model.threshold)
    return HeldOut(tuple(model.classes), model.alert_label, labels, predicted, shares, needed)


def plan_folds(dataset: Dataset, recipe: Recipe) -> list[Fold]:
    """The recipe's folds or, for a very large table, one split of bounded size."""
    if len(dataset) <= MAX_ROWS_TO_CROSS_VALIDATE:
        return make_folds(dataset, recipe.folds, recipe.seed)
    folds = make_folds(dataset, Recipe().folds, recipe.seed)
    # Forward in time the last fold is the latest; among groups the first is sure of the rare label.
    chosen = folds[-1:] if dataset.groups is None else folds[:1]
    return [
        Fold(sample(train, _SPLIT_TRAIN_ROWS, recipe), sample(test, _SPLIT_TEST_ROWS, recipe))
        for train, test in chosen
    ]


def sample(rows: Indices, limit: int, recipe: Recipe) -> Indices:
    if len(rows) <= limit:
        return rows
    return np.sort(np.random.default_rng(recipe.seed).choice(rows, limit, replace=False))


def fit_folds(
    dataset: Dataset, recipe: Recipe, folds: Sequence[Fold], saved: Model | None = None
) -> Iterator[Trial]:
    """Each fold answers as the `saved` model does: by a threshold, of its own, or without."""
    has_threshold = None if saved is None else saved.threshold is not None
    recipe = replace(recipe, alert=alert_label(dataset, recipe))
    for fold in track(folds, _TESTING.say(recipe.language)):
        yield Trial(fold, Model(fit_model(dataset.take(fold.train), recipe, has_threshold)))


def pool(parts: Sequence[HeldOut]) -> HeldOut:
    return replace(
        parts[0],
        labels=np.concatenate([part.labels for part in parts]),
        predicted=np.concatenate([part.predicted for part in parts]),
        shares=np.concatenate([part.shares for part in parts]),
        needed=np.concatenate([part.needed for part in parts]),
    )


def cross_validate(dataset: Dataset, recipe: Recipe) -> HeldOut | None:
    """None if the rows cannot be split, as when they all come from one person."""
    trials = fit_folds(dataset, recipe, plan_folds(dataset, recipe))
    parts = [predict_dataset(model, dataset.take(fold.test)) for fold, model in trials]
    return pool(parts) if parts else None
