"""What the watcher has to say, and where it says it."""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pibayes.alerts.lines import printable
from pibayes.base.messages import Language, Message

NOTICE = Message("NOTICE")


class Notice(NamedTuple):
    subject: str
    """A later notice on the same subject takes the place of one that is still unsent."""
    title: str
    body: str
    severity: str = "routine"


class Notifier:
    """Alerts and alarms go to standard output and to phones; other news to standard error."""

    def __init__(self, language: Language, phones: Sequence[Callable[[Notice], None]]) -> None:
        self.language = language
        self._phones = phones

    def announce(self, notice: Notice, lines: str | None = None) -> None:
        self.send(notice)
        self.show(notice, lines)

    def send(self, notice: Notice) -> None:
        for phone in self._phones:
            phone(notice._replace(body=printable(notice.body)))

    def show(self, notice: Notice, lines: str | None = None) -> None:
        print(lines or printable(f"[{notice.title}] {notice.body}"), flush=True)

    def log(self, message: Message, **values: object) -> None:
        print(printable(message.say(self.language, **values)), file=sys.stderr, flush=True)
