"""What a model says of one row."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pibayes.base.messages import Language
from pibayes.model import explain

if TYPE_CHECKING:
    from pibayes.model.member import Member
    from pibayes.model.scorer import Model


class Prediction:
    """A label and probabilities. Everything else is worked out only when asked for.

    `Model.predict_one` fills it in, which is quicker than an `__init__`.
    """

    __slots__ = ("basis", "label", "probabilities")
    label: str
    probabilities: dict[str, float]
    basis: tuple["Model", "Member", Mapping[str, Any]]
    """The model, the member of it that spoke, and the row."""

    @property
    def left_out(self) -> dict[str, str]:
        """Inputs that gave no evidence, each `missing`, `unknown` or `unreadable`."""
        return explain.weigh(*self.basis[1:]).left_out

    @property
    def has_evidence(self) -> bool:
        """False if the probabilities come from the prior alone."""
        return explain.has_evidence(*self.basis[1:])

    @property
    def reasons(self) -> list[str]:
        return self.explain("en")

    def explain(self, language: Language) -> list[str]:
        """What weighed most for the label, strongest first."""
        return explain.reasons(*self.basis, self.label, [*self.probabilities.values()], language)

    def to_json(self, language: Language = "en") -> dict[str, Any]:
        return {
            "label": self.label,
            "probabilities": self.probabilities,
            "reasons": self.explain(language),
            "left_out": self.left_out,
        }

    def __repr__(self) -> str:
        return f"Prediction(label={self.label!r}, probabilities={self.probabilities!r})"
