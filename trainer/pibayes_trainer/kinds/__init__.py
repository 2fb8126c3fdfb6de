"""What the trainer asks of a kind of model.

Each name in `pibayes.kinds.KIND_NAMES` has a folder here, with a `KIND` and a `trainer` module.
A `KIND` imports the rest of its folder only when asked to work, so that commands start quickly.
"""

import importlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from pibayes.base.messages import Message
from pibayes.model.scorer import Model
from pibayes_trainer.base.recipe import Recipe

if TYPE_CHECKING:
    from pibayes_trainer.validation.study import Outcome


class Tally(NamedTuple):
    events: int
    missed: int
    others: int
    wrong: int


class NewRows(NamedTuple):
    """Data to check for drift, as the model would meet it on a device."""

    title: str
    parts: Iterable[tuple[str, Iterable[Mapping[str, Any]]]]
    """Each part's name and rows. Days come in order."""
    split_by: Literal["person", "day"] | None
    notices: Sequence[Message]


class TrainerKind:
    no_predict: Message | None = None
    no_drift: Message | None = None
    no_review: Message | None = None
    """Why that job cannot serve a `{model}` of this kind, and what to do instead."""
    may_raise_threshold = False
    """Whether confirmed cases may raise the probability that an alert needs."""

    def train(self, recipe: Recipe) -> tuple[dict[str, Any], "Outcome"]:
        """A model document, with its recipe and scores in `origin`, and its tested outcome."""
        document, outcome = self._trainer().train(recipe)
        origin = {"recipe": recipe.choices(), "scores": outcome.scores}
        return document | {"origin": document.get("origin", {}) | origin}, outcome

    def evaluate(self, model: Model, data: Path, recipe: Recipe) -> "Outcome":
        """Score labelled data.

        If the model trained on any of it, the first line says that this is no fair test, and
        the scores hold `seen_in_training`.
        """
        outcome: Outcome = self._trainer().evaluate(model, data, recipe)
        return outcome

    def tally(self, model: Model, scores: Mapping[str, Any]) -> Tally:
        """The mistakes in the scores that `evaluate` gave."""
        confusion, alert = scores["confusion"], model.alert_index
        events, found = sum(confusion[alert]), confusion[alert][alert]
        others = sum(map(sum, confusion)) - events
        right = sum(row[place] for place, row in enumerate(confusion))
        return Tally(events, events - found, others, others - (right - found))

    def read_new_rows(self, model: Model, path: Path, recipe: Recipe) -> NewRows:
        """Needed unless the kind has `no_drift`."""
        raise NotImplementedError

    def _trainer(self) -> Any:
        return importlib.import_module(f"{type(self).__module__}.trainer")


def find_trainer(name: str) -> TrainerKind:
    kind: TrainerKind = importlib.import_module(f"{__name__}.{name}").KIND
    return kind
