"""Messages for a reader who used no command, and so has no use for its options."""

import re
from dataclasses import fields

from pibayes.base.messages import GivenWords, Message
from pibayes_trainer.base.recipe import Recipe

_NAMES = "|".join(
    [*(key.name.replace("_", "-") for key in fields(Recipe)), "force", "test", "weight", "cases-of"]
)
# By name, since a user's own text may hold two hyphens too.
_OPTION = re.compile(rf"(?<![a-z-])--({_NAMES})(?![a-z-])|pibayes-trainer [a-z]")
_ASIDE = re.compile(r" ?[(（][^()（）]*[)）]")
_SENTENCE = re.compile(r"(?s).+?(?:\.\s+|[。\n]|$)")


def without_options(message: Message) -> Message:
    """Drops each bracket, or else each sentence, that names one. Nothing may be left."""
    texts = message.in_every_language()
    if not _OPTION.search(texts["en"]):
        return message
    return GivenWords({language: _dropped(text) for language, text in texts.items()})


def _dropped(text: str) -> str:
    text = _ASIDE.sub(lambda aside: "" if _OPTION.search(aside[0]) else aside[0], text)
    return "".join(part for part in _SENTENCE.findall(text) if not _OPTION.search(part)).strip()


def as_plain_words(text: str) -> str:
    """For a message that must be shown, though each of its sentences names an option."""
    return _OPTION.sub(lambda found: found[1] or found[0], text)


def named_key(text: str) -> str | None:
    """The recipe's key for the first option in `text`."""
    found = _OPTION.search(text)
    return found[1].replace("-", "_") if found and found[1] else None
