"""One line of a check's report."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pibayes.base.messages import Language, Message

Mark = Literal["ok", "note", "fix"]

MARKS = {
    "ok": Message("ok  "),
    "note": Message("note"),
    "fix": Message("FIX "),
}
AS_GIVEN = Message("{text}")


class Verdict(NamedTuple):
    mark: Mark
    phrase: Message
    values: Mapping[str, object]

    def line(self, language: Language) -> str:
        return f"{MARKS[self.mark].say(language)}  {self.words(language)}"

    def words(self, language: Language) -> str:
        values = {
            name: value.say(language) if isinstance(value, Message) else value
            for name, value in self.values.items()
        }
        return self.phrase.say(language, **values)


def ok(phrase: Message, /, **values: object) -> Verdict:
    return Verdict("ok", phrase, values)


def note(phrase: Message, /, **values: object) -> Verdict:
    """Worth knowing, but no reason to fail the check."""
    return Verdict("note", phrase, values)


def fix(phrase: Message, /, **values: object) -> Verdict:
    return Verdict("fix", phrase, values)
