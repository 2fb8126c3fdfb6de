"""The training counterpart of each kind of model. Each is a module that meets `TrainerKind`."""

import importlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

from pibayes.base.messages import Language, Message
from pibayes.model.scorer import Model

if TYPE_CHECKING:
    from pibayes_trainer.base.recipe import Recipe
    from pibayes_trainer.validation.study import Study


_NO_FAIR_TEST = Message(
    "This is no fair test: the model trained on this data, so these figures flatter it. "
    "Its honest scores are under `origin` in the model file."
)


@dataclass(frozen=True)
class Outcome:
    """How well a model did on rows that it had not seen."""

    scores: dict[str, Any]
    """For programs: printed by `evaluate --json`, and kept in a new model's `origin`."""
    summary: list[str]
    """For people. The first line is the verdict."""
    study: "Study | None" = None
    """What the report is written from. A kind that leaves it out gets no report."""

    def on_training_data(self, language: Language = "en") -> "Outcome":
        """The same figures, marked as no measure of the model."""
        scores = self.scores | {"seen_in_training": True}
        return replace(self, scores=scores, summary=[_NO_FAIR_TEST.say(language), *self.summary])


class TrainerKind(Protocol):
    def train(self, recipe: "Recipe") -> tuple[dict[str, Any], Outcome]:
        """A model document and its cross-validated outcome.

        The document's `origin` may hold `data` (see `model_file.describe_data`) and facts of
        the kind's own; the command adds the recipe and the scores.
        """

    def evaluate(self, model: Model, data: Path, recipe: "Recipe") -> Outcome:
        """Score labelled data.

        If the model trained on any of it, the first line says that this is no fair test, and
        the scores hold `seen_in_training`.
        """


def find_trainer(kind: str) -> TrainerKind:
    return cast(TrainerKind, importlib.import_module(f"pibayes_trainer.kinds.{kind}.trainer"))
