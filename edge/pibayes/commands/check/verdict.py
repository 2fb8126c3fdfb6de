"""One line of a check's report."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pibayes.base.messages import Language, Phrase

Mark = Literal["ok", "note", "fix"]

MARKS = {
    "ok": Phrase("ok  ", "正常"),
    "note": Phrase("note", "提示"),
    "fix": Phrase("FIX ", "故障"),
}
AS_GIVEN = Phrase("{text}", "{text}")


class Verdict(NamedTuple):
    mark: Mark
    phrase: Phrase
    values: Mapping[str, object]

    def line(self, language: Language) -> str:
        return f"{MARKS[self.mark].text(language)}  {self.words(language)}"

    def words(self, language: Language) -> str:
        values = {
            name: value.text(language) if isinstance(value, Phrase) else value
            for name, value in self.values.items()
        }
        return self.phrase.say(language, **values)


def ok(phrase: Phrase, /, **values: object) -> Verdict:
    return Verdict("ok", phrase, values)


def note(phrase: Phrase, /, **values: object) -> Verdict:
    """Worth knowing, but no reason to fail the check."""
    return Verdict("note", phrase, values)


def fix(phrase: Phrase, /, **values: object) -> Verdict:
    return Verdict("fix", phrase, values)
