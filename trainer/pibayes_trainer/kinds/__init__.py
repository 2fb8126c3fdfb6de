"""The training counterpart of each kind of model. Each is a module that meets `TrainerKind`."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

from pibayes.base.messages import Language as Language
from pibayes.base.messages import Message as Message
from pibayes.model.scorer import Model

if TYPE_CHECKING:
    from pibayes_trainer.base.recipe import Recipe
    from pibayes_trainer.validation.study import Outcome


class TrainerKind(Protocol):
    def train(self, recipe: "Recipe") -> tuple[dict[str, Any], "Outcome"]:
        """A model document and its cross-validated outcome.

        The document's `origin` may hold `data` (see `model_file.describe_data`) and facts of
        the kind's own; the command adds the recipe and the scores.
        """

    def evaluate(self, model: Model, data: Path, recipe: "Recipe") -> "Outcome":
        """Score labelled data.

        If the model trained on any of it, the first line says that this is no fair test, and
        the scores hold `seen_in_training`.
        """


def find_trainer(kind: str) -> TrainerKind:
    return cast(TrainerKind, importlib.import_module(f"pibayes_trainer.kinds.{kind}.trainer"))
