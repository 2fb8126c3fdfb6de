"""A model together with its test: all that the summary and the report are written from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from pibayes.base.messages import Message
from pibayes.model.scorer import Model
from pibayes_trainer.base.dataset import Dataset, Indices
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting.tables import inputs_of
from pibayes_trainer.validation.held_out import HeldOut, Trial
from pibayes_trainer.validation.metrics import auc_interval

Method = Literal["groups", "forward", "random", "given"]
Verdict = Literal["untested", "too_little", "guessing", "weak", "useful"]

_ENOUGH_ROWS = 30
_ENOUGH_OF_A_LABEL = 10
_ENOUGH_GROUPS = 5
_UNCOMMON_SHARE = 0.25
_NO_FAIR_TEST = Message(
    "This is no fair test: the model trained on this data, so these figures flatter it. "
    "Its honest scores are under `origin` in the model file."
)


@dataclass(frozen=True)
class Study:
    model: Model
    dataset: Dataset
    recipe: Recipe
    method: Method
    held_out: HeldOut | None
    tested_rows: Indices
    """The dataset's row for each held-out prediction."""
    fold_count: int = 0
    trials: tuple[Trial, ...] = ()
    """The folds' models, or some of them where there are very many."""
    is_one_split: bool = False
    notices: tuple[Message, ...] = ()

    @cached_property
    def scores(self) -> dict[str, Any]:
        return self.held_out.scores() if self.held_out else {}

    def title(self, label: str) -> str:
        return self.model.class_titles[label].say(self.recipe.language)

    def column_title(self, name: str) -> str:
        return self._column_titles.get(name, name)

    @cached_property
    def _column_titles(self) -> dict[str, str]:
        return {c.name: c.title.say(self.recipe.language) for c in self.dataset.columns if c.title}

    @cached_property
    def input_weights(self) -> dict[str, float]:
        """The weight of each column's heaviest feature."""
        weights: dict[str, float] = {}
        for member in self.model.document["members"]:
            for feature in member["features"]:
                for name in inputs_of(feature):
                    weights[name] = max(weights.get(name, 0), feature.get("weight", 1))
        return weights

    def leading_labels(self, limit: int) -> list[int]:
        """The places of the alert label and then of the commonest others."""
        alert = self.model.alert_index
        by_size = np.argsort(-self.dataset.class_counts, kind="stable").tolist()
        return [alert, *(place for place in by_size if place != alert)][:limit]

    @property
    def alert_share(self) -> float:
        counts = self.dataset.class_counts
        return float(counts[self.model.alert_index] / counts.sum())

    @property
    def is_judged_on_alerts(self) -> bool:
        """Accuracy says little where alerts are uncommon, or where it was traded for recall."""
        is_uncommon = self.alert_share < _UNCOMMON_SHARE
        return (is_uncommon or self.recipe.recall is not None) and len(self.model.classes) == 2

    def independent_cases(self, picked: Any = slice(None)) -> int:
        """Among the tested rows. Many rows of one person are one case."""
        rows, groups = self.tested_rows[picked], self.dataset.groups
        return len(rows) if groups is None else len(set(groups[rows].tolist()))

    @property
    def has_too_few_groups(self) -> bool:
        return self.method == "groups" and self.independent_cases() < _ENOUGH_GROUPS

    @cached_property
    def verdict(self) -> Verdict:
        if self.held_out is None:
            return "untested"
        labels, scores = self.held_out.labels, self.scores
        runner_up = np.sort(np.bincount(labels, minlength=2))[-2]
        if len(labels) < _ENOUGH_ROWS or runner_up < _ENOUGH_OF_A_LABEL:
            return "too_little"
        if self.has_too_few_groups:
            return "too_little"
        ranks = self._ranks_better_than_chance(self.held_out)
        if ranks and self.is_judged_on_alerts:
            found = scores["classes"][scores["alert"]]
            precision_low = (found["precision_interval"] or [0])[0]
            return "useful" if precision_low > found["rows"] / len(labels) else "weak"
        if ranks and scores["accuracy_interval"][0] > scores["commonest_class_accuracy"]:
            return "useful"
        return "weak" if ranks else "guessing"

    def _ranks_better_than_chance(self, held_out: HeldOut) -> bool:
        """Judged on the alert label or, among many labels, on the commonest."""
        is_pair = len(held_out.classes) == 2
        place = held_out.alert_index if is_pair else int(np.bincount(held_out.labels).argmax())
        is_positive = held_out.labels == place
        cases = self.independent_cases(is_positive), self.independent_cases(~is_positive)
        ends = auc_interval(is_positive, held_out.shares[:, place], *cases)
        return ends is not None and ends[0] > 0.5


@dataclass(frozen=True)
class Outcome:
    """How well a model did on rows that it had not seen."""

    scores: dict[str, Any]
    """For programs: printed by `evaluate --json`, and kept in a new model's `origin`."""
    summary: list[Message]
    """For people. The first line is the verdict."""
    study: Study | None = None
    """What the report is written from. A kind that leaves it out gets no report."""

    def on_training_data(self) -> "Outcome":
        """The same figures, marked as no measure of the model."""
        scores = self.scores | {"seen_in_training": True}
        return replace(self, scores=scores, summary=[_NO_FAIR_TEST, *self.summary])
