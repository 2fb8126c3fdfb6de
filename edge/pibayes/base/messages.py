"""Words for people, kept in both languages beside the code that says them."""

from typing import Literal, NamedTuple

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = ("en", "zh")


class Phrase(NamedTuple):
    """One sentence in English and in Chinese."""

    en: str
    zh: str

    def text(self, language: Language) -> str:
        """The words as they stand. Use this for anything that came from a user."""
        return self.zh if language == "zh" else self.en

    def say(self, language: Language, /, **values: object) -> str:
        """Fill in the `{fields}` of one of our own sentences."""
        return self.text(language).format(**values)
