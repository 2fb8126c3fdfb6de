"""The `translations` field: by each sentence sent beside it, that sentence in other languages."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from pibayes.base.messages import LANGUAGES, GivenWords, Language, Message

Translations: TypeAlias = dict[str, dict[Language, str]]

MAX_CHARACTERS = 40_000
"""Further sentences go untranslated, so that no report grows too large to be heard."""


def worded_by(say: Callable[[Language], str]) -> Message:
    return GivenWords({language: say(language) for language in LANGUAGES})


def translate(
    messages: Iterable[Message], language: Language, max_characters: int = MAX_CHARACTERS
) -> Translations:
    """For messages that are sent in `language`. The first come first to the room there is."""
    found: Translations = {}
    for message in messages:
        words = message.in_every_language()
        sent = words[language]
        others = {code: text for code, text in words.items() if text != sent}
        if others and sent not in found:
            max_characters -= len(sent) + sum(map(len, others.values()))
            if max_characters < 0:
                break
            found[sent] = others
    return found


def recall(sentence: str, *sources: Mapping[str, Any]) -> Message:
    """A sentence that was sent or stored, with what any of `sources` has in its `translations`."""
    others = next(filter(None, (_entry(sentence, source) for source in sources)), {})
    return worded_by(lambda language: others.get(language, sentence))


def pick(sentences: object, *sources: Mapping[str, Any]) -> Translations:
    """The translations of these sentences, and of no other, which might name someone."""
    listed = sentences if isinstance(sentences, list) else []
    return {
        sentence: entry
        for sentence in listed
        for source in sources
        if isinstance(sentence, str) and (entry := _entry(sentence, source))
    }


def is_translations(value: object) -> bool:
    return isinstance(value, dict) and all(
        isinstance(entry, dict) and all(isinstance(text, str) for text in entry.values())
        for entry in value.values()
    )


def _entry(sentence: str, source: Mapping[str, Any]) -> dict[Language, str]:
    """What came from the broker may be of any shape."""
    known = source.get("translations")
    entry = known.get(sentence) if isinstance(known, dict) else None
    return entry if entry and is_translations({sentence: entry}) else {}
