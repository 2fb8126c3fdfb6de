"""One line of a check's report."""

from typing import Literal, NamedTuple

from pibayes.base.messages import Language, Message

Mark = Literal["ok", "note", "untried", "fix"]

_NOTE = Message("note")
MARKS = {"ok": Message("ok  "), "note": _NOTE, "untried": _NOTE, "fix": Message("FIX ")}


class Verdict(NamedTuple):
    mark: Mark
    message: Message

    def line(self, language: Language) -> str:
        return f"{MARKS[self.mark].say(language)}  {self.message.say(language)}"


def ok(message: Message, /, **values: object) -> Verdict:
    return Verdict("ok", message.filled(**values) if values else message)


def note(message: Message, /, **values: object) -> Verdict:
    """Worth knowing, but no reason to fail the check."""
    return ok(message, **values)._replace(mark="note")


def untried(message: Message, /, **values: object) -> Verdict:
    """A note that keeps the check from ending with "All is well"."""
    return ok(message, **values)._replace(mark="untried")


def fix(message: Message, /, **values: object) -> Verdict:
    return ok(message, **values)._replace(mark="fix")
