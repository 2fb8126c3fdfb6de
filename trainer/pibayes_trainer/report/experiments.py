"""Disturbs a sample of the held-out rows, and scores each with the model that never saw it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from pibayes_trainer.base.dataset import Column
from pibayes_trainer.base.folds import Fold, make_folds
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.validation.held_out import (
    HeldOut,
    Trial,
    fit_folds,
    pool,
    predict_columns,
    sample,
)
from pibayes_trainer.validation.study import Study

_MAX_ROWS = 6000
_MAX_TEXT_ROWS = 3000
_MAX_CELLS = 600_000
_MAX_COLUMNS = 40
_SHUFFLES = 3


class Experiments:
    def __init__(self, study: Study) -> None:
        self.study = study
        trials = study.trials
        if len(trials) < study.fold_count and study.method != "forward":
            # A few of very many folds hold too few rows to measure anything.
            folds = make_folds(study.dataset, Recipe().folds, study.recipe.seed)
            trials = tuple(fit_folds(study.dataset, study.recipe, folds, study.model))
        rows = min(_MAX_ROWS, _MAX_CELLS // max(1, len(study.dataset.columns)))
        if any(column.type == "text" for column in study.dataset.columns):
            rows = min(rows, _MAX_TEXT_ROWS)
        per_fold = max(1, rows // len(trials))
        self.trials = [
            Trial(Fold(fold.train, sample(fold.test, per_fold, study.recipe)), model)
            for fold, model in trials
        ]
        self.rows = study.dataset.take(np.concatenate([fold.test for fold, _ in self.trials]))
        self.untouched = self._predict({})

    def importances(self) -> dict[str, float]:
        """How far the ranking score falls when one column is shuffled among the rows."""
        chance = np.random.default_rng(self.study.recipe.seed)
        before = ranking_score(self.untouched)
        if before is None:
            return {}
        weights = self.study.input_weights
        heaviest = sorted(weights, key=weights.__getitem__, reverse=True)[:_MAX_COLUMNS]
        falls = {}
        for name in heaviest:
            shuffles = (chance.permutation(self.rows.values[name]) for _ in range(_SHUFFLES))
            after = [ranking_score(self._predict({name: values})) or 0 for values in shuffles]
            falls[name] = before - float(np.mean(after))
        return falls

    def with_noise(self, level: float) -> HeldOut:
        if not level:
            return self.untouched
        chance = np.random.default_rng(self.study.recipe.seed)
        return self._predict({c.name: _noisy(c, level, chance) for c in self.rows.columns})

    def _predict(self, changes: Mapping[str, Any]) -> HeldOut:
        values = self.rows.values | dict(changes)
        parts, start = [], 0
        for fold, model in self.trials:
            rows = slice(start, start + len(fold.test))
            columns = {name: cells[rows] for name, cells in values.items()}
            parts.append(predict_columns(model, columns, self.rows.labels[rows]))
            start = rows.stop
        return pool(parts)


def ranking_score(held_out: HeldOut) -> float | None:
    """AUC, averaged over the labels that were tested."""
    labels = held_out.labels
    if len(tested := np.unique(labels)) < 2:
        return None
    return float(roc_auc_score(labels[:, None] == tested, held_out.shares[:, tested]))


def _noisy(column: Column, level: float, chance: np.random.Generator) -> Any:
    values = column.values
    if values.dtype == object:
        return np.where(chance.random(len(values)) < level, chance.permutation(values), values)
    known = values[np.isfinite(values)]
    if not len(known):
        return values
    moved = values + chance.normal(0, level * known.std(), len(values))
    # Counts and yes/no columns must stay whole: 0.01 would read as "present".
    moved = moved.round() if (known == known.round()).all() else moved
    return moved.clip(known.min(), known.max())
