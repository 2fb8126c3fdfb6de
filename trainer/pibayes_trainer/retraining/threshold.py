"""How far a site's confirmed cases allow the alert threshold to rise."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, logit

from pibayes.model.scorer import Model
from pibayes_trainer.retraining.confirmed_cases import ConfirmedCase

MIN_EVENTS = 50
"""A new event is fainter than all of 50 like it about once in 51 times."""
MIN_GROUPS = 3
MARGIN = math.log(2)
"""The faintest confirmed event keeps twice the odds that an alert needs."""
_FOLDS = 5
_SUREST = 1 - 1e-12


def raised_threshold(
    old: Model,
    new: Model,
    cases: Sequence[ConfirmedCase],
    retrain: Callable[[Sequence[ConfirmedCase]], Model],
) -> float | None:
    """Just clears the false alarms that are fainter than every real event; None to stay put.

    Each case is scored by a model that did not learn its wearer or device. Real events must
    also keep their margin under `new`, which learnt them all.
    """
    alert, threshold = old.alert_label, old.threshold or 0.5
    if len(old.classes) > 2 or len(old.document["members"]) > 1:
        return None
    is_event = np.array([case.label == alert for case in cases])
    groups = np.array([case.group for case in cases])
    if is_event.sum() < MIN_EVENTS or is_event.all():
        return None
    folds = np.unique(groups, return_inverse=True)[1] % _FOLDS
    shares = np.empty(len(cases))
    for fold in np.unique(folds):
        model = retrain([cases[place] for place in np.flatnonzero(folds != fold).tolist()])
        for place in np.flatnonzero(folds == fold).tolist():
            shares[place] = model.predict_one(cases[place].row).probabilities[alert]
    alerts = shares >= threshold
    found = is_event & alerts
    if found.sum() < MIN_EVENTS or len(set(groups[found])) < MIN_GROUPS:
        return None
    events = (new.predict_one(case.row) for case in cases if case.label == alert)
    retrained = [event.probabilities[alert] for event in events if event.label == alert]
    ceiling = logit(min(*shares[found], *retrained, _SUREST)) - MARGIN
    odds = logit(shares)
    cleared = odds[alerts & ~is_event & (odds < ceiling)]
    return float(expit(min(cleared.max() + MARGIN, ceiling))) if len(cleared) else None
