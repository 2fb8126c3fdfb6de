"""A model's evidence in words for the person who has just walked."""

from collections.abc import Mapping
from typing import Any

from pibayes.base.messages import Language, Message
from pibayes.model.explain import MAX_REASONS, plain_number, weigh
from pibayes.model.scorer import Model

_NOTICEABLE_LOG_ODDS = 0.05

RAISES = Message("{title}: {value}. This is more like people who have fallen.")
LOWERS = Message("{title}: {value}. This is more like people who have not fallen.")
_SIGNIFICANT_DIGITS = 2
WHEN_MEASURES_DO_NOT_EXPLAIN = {
    "high": Message(
        "Your result is near the line. This test errs on the side of care, so it advises a check."
    ),
    "medium": Message(
        "Your result is a little short of low risk. This test errs on the side of care."
    ),
    "low": Message("None of your measures stands out."),
}


def visitor_reasons(
    model: Model, features: Mapping[str, Any], band: str, language: Language
) -> list[str]:
    """Strongest first. A medium result gives both sides; the others, only their own."""
    alert = model.alert_index
    pushes = [
        (
            term.weight * (logs[alert] - max(x for i, x in enumerate(logs) if i != alert)),
            term,
            value,
        )
        for term, value, logs in weigh(model.members[0], features).used
    ]
    sentences = []
    for push, term, value in sorted(pushes, key=lambda entry: -abs(entry[0])):
        if abs(push) > _NOTICEABLE_LOG_ODDS and band != ("low" if push > 0 else "high"):
            shown = value if isinstance(value, str) else plain_number(value, _SIGNIFICANT_DIGITS)
            amount = f"{shown} {term.input.unit.say(language)}".rstrip()
            sentence = RAISES if push > 0 else LOWERS
            sentences.append(sentence.say(language, title=term.title(language), value=amount))
    # A screening threshold lies below the prior, so measures that lean the good way can reach it.
    leans_to_falls = sum(push for push, _, _ in pushes) > _NOTICEABLE_LOG_ODDS
    if not sentences or (band != "low" and not leans_to_falls):
        sentences.insert(0, WHEN_MEASURES_DO_NOT_EXPLAIN[band].say(language))
    return sentences[:MAX_REASONS]
