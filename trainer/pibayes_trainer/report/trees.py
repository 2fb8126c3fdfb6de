"""Boosted trees on the model's own folds, to show what its simplicity costs."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.feature_selection import chi2
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from pibayes.base.messages import Message
from pibayes.model.batch import decide_many
from pibayes.model.words import split_words
from pibayes_trainer.base.dataset import Dataset, Floats
from pibayes_trainer.base.progress import track
from pibayes_trainer.report.experiments import Experiments
from pibayes_trainer.validation.held_out import HeldOut, sample

MAX_CLASSES = 20
_MAX_TRAIN_ROWS = 20_000
_MAX_TRAIN_CELLS = 2_000_000
_MAX_CATEGORIES = 250
_MAX_TEXT_CHARACTERS = 500
_TEXT_FEATURES = 200
_MAX_TREES = 400
_GROWING = Message("Comparing with boosted trees")


def train_row_limit(dataset: Dataset) -> int:
    return min(_MAX_TRAIN_ROWS, _MAX_TRAIN_CELLS // len(dataset.columns))


def predict_with_trees(experiments: Experiments) -> HeldOut:
    """For the sampled rows. Where the model has a threshold, the trees raise as many alerts."""
    dataset, recipe, ours = (
        experiments.study.dataset,
        experiments.study.recipe,
        experiments.untouched,
    )
    parts = []
    rows = [(sample(a, train_row_limit(dataset), recipe), b) for (a, b), _ in experiments.trials]
    used = np.unique(np.concatenate([side for fold in rows for side in fold]))
    dataset = dataset.take(used)
    # Hashing learns nothing from the rows, so once serves every fold.
    cells = [_fragments(c.values) if c.type == "text" else c.values for c in dataset.columns]
    # On a busy laptop, OpenMP's threads spend far longer waiting on each other than working.
    with threadpool_limits(1):
        for fold in track(rows, _GROWING.say(recipe.language)):
            places = np.searchsorted(used, np.concatenate(fold))
            train = dataset.take(places[: len(fold[0])])
            pairs = zip(dataset.columns, cells, strict=True)
            blocks = [_encode(column.type, values[places], train) for column, values in pairs]
            parts.append(_shares(train, blocks, recipe.seed))
    shares, threshold = np.concatenate(parts), None
    if experiments.study.model.threshold is not None:
        alerts = int((ours.predicted == ours.alert_index).sum())
        threshold = float(np.sort(shares[:, ours.alert_index])[-alerts]) if alerts else 2.0
    return replace(ours, shares=shares, predicted=decide_many(shares, ours.alert_index, threshold))


def _shares(train: Dataset, blocks: list[Floats], seed: int) -> Floats:
    """`blocks` holds each column's numbers: the training rows, and then the rows to predict."""
    test_count = len(blocks[0]) - len(train)
    shares = np.tile(train.class_counts / train.class_counts.sum(), (test_count, 1))
    label_count = len(np.unique(train.labels))
    if label_count < 2:
        return shares
    is_category = np.repeat(
        [column.type == "category" for column in train.columns], [b.shape[1] for b in blocks]
    )
    matrix = np.hstack(blocks)
    usable = np.isfinite(matrix[: len(train)]).any(axis=0)
    if not usable.any():
        return shares
    trees = HistGradientBoostingClassifier(
        max_iter=min(100, _MAX_TREES // label_count),
        max_leaf_nodes=16,
        min_samples_leaf=int(np.clip(len(train) // 20, 1, 20)),
        l2_regularization=1.0,
        categorical_features=is_category[usable],
        early_stopping=False,
        random_state=seed,
    ).fit(matrix[: len(train), usable], train.labels, sample_weight=train.weights)
    shares[:, trees.classes_] = trees.predict_proba(matrix[len(train) :, usable])
    return shares


def _encode(column_type: str, values: Any, train: Dataset) -> Any:
    """Numbers for all rows, by rules learnt from the training rows, which come first."""
    known = values[: len(train)]
    if column_type == "text":
        strength = np.nan_to_num(chi2(known, train.labels)[0])
        best = np.argsort(-strength, kind="stable")[:_TEXT_FEATURES]
        return np.column_stack([values[:, best].toarray(), values.getnnz(axis=1)])
    if column_type == "date":
        return np.array([_date_parts(value) for value in values])
    if column_type == "category":
        counts = Counter(value for value in known if value is not None)
        codes = {value: code for code, (value, _) in enumerate(counts.most_common(_MAX_CATEGORIES))}
        return np.array([codes.get(value, np.nan) for value in values], np.float64)[:, np.newaxis]
    return values[:, np.newaxis]


def _fragments(texts: Any) -> Any:
    """Which of the model's own words each text has, as a sparse table."""
    hasher = HashingVectorizer(
        analyzer=split_words, n_features=2**18, binary=True, norm=None, alternate_sign=False
    )
    return hasher.transform((text or "")[:_MAX_TEXT_CHARACTERS].lower() for text in texts)


def _date_parts(text: str | None) -> list[float]:
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return [np.nan] * 4
    return [moment.weekday(), moment.hour + moment.minute / 60, moment.day, moment.month]
