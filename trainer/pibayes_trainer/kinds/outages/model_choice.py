"""Chooses between the shipped lift model and one trained on the building's own history."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pibayes.base.messages import Message
from pibayes.kinds.outages.history import DAY_S
from pibayes.kinds.outages.times import read_zone
from pibayes.model.scorer import Model
from pibayes_trainer.base.dataset import Dataset, Floats
from pibayes_trainer.base.progress import track
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting import fit_model
from pibayes_trainer.kinds.outages.examples import build_dataset, choose_features
from pibayes_trainer.kinds.outages.log import Log
from pibayes_trainer.kinds.outages.summary import TOP_SHARE
from pibayes_trainer.kinds.outages.targets import find_answers
from pibayes_trainer.kinds.outages.trainer import trained_until
from pibayes_trainer.validation.metrics import auc

_FEWEST_FAULTS = 200
_LATEST_FAULTS = 10_000
_TESTED_SHARE = 0.4
_FEWEST_OF_EACH = 15
_FEWEST_WEEKS = 6
_RESAMPLES = 400
# Strict, because the same question is asked again every morning.
_LUCK = 0.01

_TOO_FEW = Message(
    "Used the shipped model. Learning from your own history takes at least {fewest} faults with "
    "the times of both report and repair, and this log has {count:,}."
)
_NO_FAIR_TEST = Message(
    "Used the shipped model. A fair test of your own history takes more weeks, with both quick "
    "repairs and outages of over 8 hours."
)
_OWN = Message(
    "Used a model trained on your own history, which did clearly better than the shipped one. "
    "{test}"
)
_SHIPPED = Message(
    "Used the shipped model, because one trained on your own history was not clearly better. {test}"
)
_TEST = Message(
    "Both were tested on the {count:,} faults since {day}, which neither had learnt from. Yours "
    "put a long outage ahead of a short one {own:.0f} times in 100, and the shipped one "
    "{shipped:.0f}; guessing gives 50."
)
_COMPARING = Message("Comparing the two models")


class Choice(NamedTuple):
    model: Model
    why: Message


def choose_model(shipped: Model, log: Log, recipe: Recipe) -> Choice:
    """`log` and `recipe` are as `read_log_for` gave them for the shipped model."""
    past = [fault for fault in log.faults if not fault.is_future]
    log = replace(log, faults=past, notices=[])
    target = find_answers(log, recipe)
    # Without restore times every old fault looks long, so only finished repairs count.
    count = sum(
        answer is not None and fault.restored_s is not None
        for fault, answer in zip(past, target.answers, strict=True)
    )
    if count < _FEWEST_FAULTS:
        return Choice(shipped, _TOO_FEW.filled(fewest=_FEWEST_FAULTS, count=count))

    first_tested = int(len(past) * (1 - _TESTED_SHARE))
    own_types = choose_features(replace(log, faults=past[:first_tested]), recipe)
    types = {name: wanted.type for name, wanted in shipped.inputs.items()} | own_types
    dataset = build_dataset(log, recipe, target, types, shipped.classes)
    dataset = dataset.take(np.arange(len(dataset))[-_LATEST_FAULTS:])
    assert dataset.times is not None
    assert dataset.known_times is not None
    start_s = max(past[first_tested].reported_s, dataset.times[int(len(dataset) * 0.5)])
    if until := trained_until(shipped, log):
        start_s = max(start_s, until.timestamp() + 1)
    is_tested = dataset.times >= start_s
    earlier, later = dataset.take(dataset.known_times < start_s), dataset.take(is_tested)
    weeks = (dataset.times[is_tested] - start_s) // (7 * DAY_S)
    fewest = min(*earlier.class_counts, *later.class_counts)
    if fewest < _FEWEST_OF_EACH or len(np.unique(weeks)) < _FEWEST_WEEKS:
        return Choice(shipped, _NO_FAIR_TEST)

    recipe = replace(
        recipe, kind=shipped.kind, name="own", alert=shipped.alert_label, top=TOP_SHARE
    )

    def fitted(rows: Dataset) -> Model:
        columns = tuple(column for column in rows.columns if column.name in own_types)
        return Model(fit_model(replace(rows, columns=columns), replace(recipe, numbers="kde")))

    is_long = later.labels == shipped.alert_index
    own_scores, shipped_scores = (
        model.predict_many(later.values)[:, model.alert_index]
        for model in (fitted(earlier), shipped)
    )
    test = _TEST.filled(
        count=len(later),
        day=datetime.fromtimestamp(start_s, read_zone(recipe.timezone)).date(),
        own=100 * (auc(is_long, own_scores) or 0),
        shipped=100 * (auc(is_long, shipped_scores) or 0),
    )
    if _wins_beyond_luck(is_long, own_scores, shipped_scores, weeks, recipe):
        return Choice(fitted(dataset), _OWN.filled(test=test))
    return Choice(shipped, _SHIPPED.filled(test=test))


def _wins_beyond_luck(
    is_long: NDArray[np.bool_], own: Floats, shipped: Floats, weeks: Floats, recipe: Recipe
) -> bool:
    """Over the shipped model and over guessing. Whole weeks are resampled, since one storm or
    one absent technician affects many faults."""
    by_week = [np.flatnonzero(weeks == week) for week in np.unique(weeks)]
    chance, losses = np.random.default_rng(recipe.seed), 0
    for _ in track(range(_RESAMPLES), _COMPARING.say(recipe.language)):
        rows = np.concatenate([by_week[i] for i in chance.choice(len(by_week), len(by_week))])
        own_auc, shipped_auc = (auc(is_long[rows], scores[rows]) or 0 for scores in (own, shipped))
        losses += own_auc <= max(shipped_auc, 0.5)
    return losses <= _LUCK * _RESAMPLES
