"""Decides how much a site's cases weigh, and adds them to a model."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pibayes.model.scorer import Model
from pibayes_trainer.kinds import find_trainer
from pibayes_trainer.retraining.confirmed_cases import ConfirmedCase, learnt_cases
from pibayes_trainer.retraining.counts import add_counts
from pibayes_trainer.retraining.probes import draw_probes, often_unknown, share_found, without
from pibayes_trainer.retraining.threshold import raised_threshold

CASE_SHARE = 0.01
"""Of its label's training rows, what one case weighs."""
ROUND_SHARE = 0.5
"""Of the same, the most that one round's cases weigh together."""
MAX_PROBES_LOST = 0.02
FAINT_SHARE = 0.1
"""A false alarm that is more convincing than this share of right alerts counts as one row."""


class Retrained(NamedTuple):
    model: Model
    weights: dict[str, float]
    is_held_back: bool
    lookalikes: int


class Retrainer:
    def __init__(self, model: Model, weight: float | None = None) -> None:
        """A given `weight` is used for every case as it stands."""
        self._model, self._weight = model, weight
        self._probes = draw_probes(model)
        self._probe_sets = {"probes_found": self._probes}
        if unknown := often_unknown(model):
            self._probe_sets["sparse_probes_found"] = without(self._probes, unknown)
        self._convincing: dict[frozenset[str], float] = {}
        """By the inputs that a case lacks."""
        # All are the first model's, so that rounds neither snowball nor wear recall away.
        self._history: dict[str, Any] = {
            "training_rows": _training_rows(model),
            **{key: round(share_found(model, own), 4) for key, own in self._probe_sets.items()},
            "rounds": [],
        } | model.origin.get("retraining", {})

    def retrain(self, cases: Sequence[ConfirmedCase]) -> Retrained:
        """Adds the counts and then, where that is shown to be safe, raises the threshold."""
        retrained = self._count(cases)
        if not self._may_raise_threshold():
            return retrained
        new = retrained.model
        threshold = raised_threshold(self._model, new, cases, lambda some: self._count(some).model)
        if threshold is None:
            return retrained
        decision = new.document["decision"] | {"threshold": threshold}
        raised = Model(new.document | {"decision": decision})
        return retrained._replace(model=raised) if self._keeps_recall(raised) else retrained

    def _may_raise_threshold(self) -> bool:
        """A later round no longer has the real events of earlier ones to check against."""
        recipe = self._model.origin.get("recipe", {})
        is_asked_for = self._weight or recipe.get("recall") or recipe.get("top")
        is_allowed = find_trainer(self._model.kind).may_raise_threshold
        return is_allowed and not is_asked_for and not self._history["rounds"]

    def _keeps_recall(self, model: Model) -> bool:
        return all(
            share_found(model, probes) >= self._history[key] - MAX_PROBES_LOST
            for key, probes in self._probe_sets.items()
        )

    def _count(self, cases: Sequence[ConfirmedCase]) -> Retrained:
        """Other labels' weights are halved, down to 1, while the model loses sight of alerts."""
        old, counts = self._model, Counter(case.label for case in cases)
        weights = [
            self._weight or max(1, int(rows * min(CASE_SHARE, ROUND_SHARE / (counts[label] or 1))))
            for label, rows in zip(old.classes, self._history["training_rows"], strict=True)
        ]
        wanted = weights
        lookalikes = [self.is_lookalike(case) for case in cases]
        while True:
            each = [
                1 if is_lookalike else weights[old.classes.index(case.label)]
                for case, is_lookalike in zip(cases, lookalikes, strict=True)
            ]
            document = add_counts(old, cases, each, pro_rata=not self._weight)
            lighter = [w if c == old.alert_index else max(1, w // 2) for c, w in enumerate(weights)]
            is_last = self._weight or lighter == weights
            if is_last or self._keeps_recall(Model(document)):
                break
            weights = lighter
        used = {label: w for label, w in zip(old.classes, weights, strict=True) if counts[label]}
        this_round = {"from": old.version, "cases": len(cases), "weights": used}
        history = self._history | {
            "rounds": [*self._history["rounds"], this_round],
            "cases": learnt_cases(old) | {case.key: case.label for case in cases},
        }
        document["origin"] = old.origin | {"retraining": history}
        return Retrained(Model(document), used, weights != wanted, sum(lookalikes))

    def is_lookalike(self, case: ConfirmedCase) -> bool:
        """To unlearn such a false alarm would be to unlearn the real events that it resembles."""
        alert = self._model.alert_label
        if self._weight or case.label == alert:
            return False
        inputs = self._model.inputs.items()
        lacking = frozenset(name for name, own in inputs if own.read(case.row.get(name)) is None)
        if lacking not in self._convincing:
            self._convincing[lacking] = self._faint_alert_share(lacking)
        return self._model.predict_one(case.row).probabilities[alert] > self._convincing[lacking]

    def _faint_alert_share(self, lacking: frozenset[str]) -> float:
        """With fewer values even a real event convinces less, so like is compared with like."""
        model = self._model
        shares = model.predict_many(without(self._probes, lacking))[:, model.alert_index]
        found = shares[shares >= (model.threshold or 0.5)]
        return float(np.quantile(found, FAINT_SHARE)) - 1e-9 if len(found) else 1.0


def _training_rows(model: Model) -> list[float]:
    """By class, the rows that the tables were counted from."""
    counts: list[float] = model.document["members"][0]["counts"]
    if ratio := model.origin.get("recipe", {}).get("undersample"):
        most = math.ceil(min(filter(None, counts), default=0) * ratio)
        return [min(count, most) for count in counts]
    return counts
