"""Old model against new, on cases that neither trained on."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.model.scorer import Model
from pibayes_trainer.base.dataset import Dataset
from pibayes_trainer.base.folds import make_folds
from pibayes_trainer.base.progress import track
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds import Tally, find_trainer
from pibayes_trainer.retraining.confirmed_cases import ConfirmedCase
from pibayes_trainer.validation.metrics import interval

MISS_COST = 4
"""Against any other mistake's 1."""
_FOLDS = 5
_FEW_CASES = 100

_BY_GROUP = Message("Each wearer or device held out")
_BY_CASE = Message("Each case held out (all from one wearer or device, so others may differ)")
_ON_FILE = Message("On {name}")
_RESULT = Message(
    "{method}:\n  Missed, of {new.events} real events: {old.missed} before, {new.missed} now.\n"
    "  Wrong, of {new.others} other cases: {old.wrong} before, {new.wrong} now."
)
_NO_EVENTS = Message(
    "  No real event was tested, so this cannot show that they are still found. "
    "Mark right alerts too, or give --test."
)
_FEW = Message(
    "  So few cases show little: the share of real events found may be from {low:.0%} to "
    "{high:.0%}."
)


class Comparison(NamedTuple):
    method: Message
    old: Tally
    new: Tally

    @property
    def is_worse(self) -> bool:
        return _cost(self.new) > _cost(self.old)

    @property
    def is_better(self) -> bool:
        return _cost(self.new) < _cost(self.old)

    def lines(self) -> list[Message]:
        return [
            _RESULT.filled(**self._asdict()),
            *(self.doubts() if self.new.events else [_NO_EVENTS]),
        ]

    def doubts(self) -> list[Message]:
        reach = interval(self.new.events - self.new.missed, self.new.events)
        is_few = self.new.events < _FEW_CASES
        return [_FEW.filled(low=reach[0], high=reach[1])] if reach and is_few else []


def _cost(tally: Tally) -> int:
    return MISS_COST * tally.missed + tally.wrong


def tally(labels: Any, predicted: Any, alert: int) -> Tally:
    is_event, is_wrong = labels == alert, labels != predicted
    parts = (is_event, is_event & is_wrong, ~is_event, ~is_event & is_wrong)
    return Tally(*(int(part.sum()) for part in parts))


def compare_on_cases(
    old: Model,
    cases: Sequence[ConfirmedCase],
    retrain: Callable[[Sequence[ConfirmedCase]], Model],
) -> Comparison | None:
    """Each case is judged by a model that learnt only the others. None for a lone case."""
    labels = np.array([old.classes.index(case.label) for case in cases], np.intp)
    groups = np.array([case.group for case in cases], dtype=object)
    has_groups = len(set(groups)) > 1
    dataset = Dataset((), tuple(old.classes), labels, groups if has_groups else None)
    if not (folds := make_folds(dataset, _FOLDS)):
        return None
    before, after = np.empty_like(labels), np.empty_like(labels)
    for train, test in track(folds, old.name):
        new = retrain([cases[place] for place in train])
        for model, predicted in ((old, before), (new, after)):
            predicted[test] = [
                old.classes.index(model.predict_one(cases[place].row).label) for place in test
            ]
    method = _BY_GROUP if has_groups else _BY_CASE
    return Comparison(method, *(tally(labels, p, old.alert_index) for p in (before, after)))


def compare_on_data(old: Model, new: Model, data: Path, recipe: Recipe) -> Comparison:
    kind = find_trainer(old.kind)
    scores = [kind.evaluate(model, data, recipe).scores for model in (old, new)]
    before, after = (kind.tally(m, own) for m, own in zip((old, new), scores, strict=True))
    is_same_cases = (before.events, before.others) == (after.events, after.others)
    if not is_same_cases or any(own.get("seen_in_training") for own in scores):
        raise PibayesError(
            "{data}: a model trained on this, so it is no fair test. Give another.", data=data
        )
    return Comparison(_ON_FILE.filled(name=data.name), before, after)
