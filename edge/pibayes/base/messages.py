"""Words for people. The source holds English, and gettext translates it where it is shown.

Each language is one catalogue in `locale/`, which `make messages` keeps in step with the source.
"""

import gettext
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TypeAlias

Language: TypeAlias = str

LOCALE_FOLDER = Path(__file__).with_name("locale")
LANGUAGES: tuple[Language, ...] = ("en", *sorted(mo.stem for mo in LOCALE_FOLDER.glob("*.mo")))


@cache
def catalogue(language: Language) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    with (LOCALE_FOLDER / f"{language}.mo").open("rb") as file:
        return gettext.GNUTranslations(file)


class Message:
    """English written out in the call, with `{fields}` for anything that varies.

    `context` tells apart equal English that needs different translations.
    """

    def __init__(self, english: str, /, *, context: str = "", **values: object) -> None:
        self.english = english
        self.context = context
        self.values = values

    def filled(self, **values: object) -> "Message":
        return Message(self.english, context=self.context, **self.values | values)

    def say(self, language: Language, /, **values: object) -> str:
        """A value that is itself a message, or an error, is translated too."""
        words = catalogue(language)
        text = (
            words.pgettext(self.context, self.english)
            if self.context
            else words.gettext(self.english)
        )
        if not (values := self.values | values):
            return text
        return text.format_map({name: _shown(value, language) for name, value in values.items()})

    def in_every_language(self) -> dict[Language, str]:
        return {language: self.say(language) for language in LANGUAGES}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(self.english)

    def __repr__(self) -> str:
        return f"Message({self.say('en')!r})"


class GivenWords(Message):
    """Words from a model file, a recipe or another process, which bring their own translations."""

    def __init__(self, words: str | Mapping[Language, str]) -> None:
        self.by_language = {"en": words} if isinstance(words, str) else dict(words)
        super().__init__(self.by_language["en"])

    def say(self, language: Language, /, **values: object) -> str:
        return self.by_language.get(language, self.english)


def sentences(parts: Iterable[Message | str]) -> Message:
    """One after another, spaced as the language spaces them."""
    return _Chain(Message("{first} {second}"), parts)


def clauses(parts: Iterable[Message | str]) -> Message:
    return _Chain(Message("{first}; {second}"), parts)


def listed(parts: Iterable[Message | str]) -> Message:
    return _Chain(Message("{first}, {second}"), parts)


def line_by_line(parts: Iterable[Message | str]) -> Message:
    return _Chain(Message("{first}\n{second}"), parts)


def either(parts: Iterable[Message | str]) -> Message:
    return _Chain(Message("{first} or {second}"), parts)


class _Chain(Message):
    def __init__(self, pair: Message, parts: Iterable[Message | str]) -> None:
        super().__init__(pair.english)
        self.parts = [part for part in parts if part]

    def say(self, language: Language, /, **values: object) -> str:
        separator = super().say(language, first="", second="")
        return separator.join(filter(None, (str(_shown(part, language)) for part in self.parts)))


def _shown(value: object, language: Language) -> object:
    message = getattr(value, "message", value) if isinstance(value, Exception) else value
    return message.say(language) if isinstance(message, Message) else value
