"""What a reviewer may answer, and which label each answer means."""

from pibayes.base.messages import GivenWords, Language, Message
from pibayes.model.scorer import Model
from pibayes.model.values import read_category

SHOULD_ALERT = Message("should alert")
SHOULD_NOT_ALERT = Message("should not alert")
BAD_DATA = Message("bad data")


def answer_choices(model: Model | None, language: Language) -> list[str]:
    """An export does not list the labels, so without the model the choice is to alert or not."""
    labels = model.class_titles.values() if model else (SHOULD_ALERT, SHOULD_NOT_ALERT)
    return [phrase.say(language) for phrase in (*labels, BAD_DATA)]


def answer_meanings(model: Model) -> dict[str | None, str | None]:
    """From each folded answer, in either language, to its label, or to None for bad data."""
    phrases: list[tuple[Message, str | None]] = [
        (BAD_DATA, None),
        (SHOULD_ALERT, model.alert_label),
    ]
    if len(model.classes) == 2:
        phrases.append((SHOULD_NOT_ALERT, model.classes[1 - model.alert_index]))
    phrases += [(title, label) for label, title in model.class_titles.items()]
    phrases += [(GivenWords(label), label) for label in model.classes]
    return {
        read_category(words): label
        for phrase, label in phrases
        for words in phrase.in_every_language().values()
    }
