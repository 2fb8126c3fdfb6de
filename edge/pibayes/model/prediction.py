"""What a model says of one row."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pibayes.base.messages import Language
from pibayes.model import explain

if TYPE_CHECKING:
    from pibayes.model.member import Member
    from pibayes.model.scorer import Model


class Prediction:
    """One member's probabilities for a row. All else is worked out only when asked for."""

    __slots__ = ("_member", "_row", "model", "probabilities")

    def __init__(
        self,
        model: "Model",
        member: "Member",
        row: Mapping[str, Any],
        probabilities: dict[str, float],
    ) -> None:
        self.model = model
        self._member = member
        self._row = row
        self.probabilities = probabilities

    @property
    def label(self) -> str:
        return self.model.label_for(self.probabilities)

    @property
    def left_out(self) -> dict[str, str]:
        """Inputs that gave no evidence, each `missing`, `unknown` or `unreadable`."""
        return explain.weigh(self._member, self._row).left_out

    @property
    def has_evidence(self) -> bool:
        """False if the probabilities come from the prior alone."""
        return explain.has_evidence(self._member, self._row)

    @property
    def reasons(self) -> list[str]:
        return self.explain("en")

    def explain(self, language: Language) -> list[str]:
        """What weighed most for the label, strongest first."""
        return explain.reasons(
            self.model,
            self._member,
            self._row,
            self.label,
            [*self.probabilities.values()],
            language,
        )

    def to_json(self, language: Language = "en") -> dict[str, Any]:
        return {
            "label": self.label,
            "probabilities": self.probabilities,
            "reasons": self.explain(language),
            "left_out": self.left_out,
        }

    def __repr__(self) -> str:
        return f"Prediction(label={self.label!r}, probabilities={self.probabilities!r})"
