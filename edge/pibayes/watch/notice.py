"""What the watcher has to say, and where it says it."""

import sys
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from pibayes.alerts.lines import printable
from pibayes.base.messages import Language, Message

NOTICE = Message("NOTICE")

AtNight = Literal["ring", "hush", "hold"]


class Link(NamedTuple):
    label: str
    target: str


class Notice(NamedTuple):
    subject: str
    """A later notice on the same subject takes the place of one that is still unsent."""
    title: str
    body: str
    severity: str = "routine"
    alert_id: str | None = None
    buttons: tuple[str, ...] = ()
    """Of "going" and "arrived"."""
    at_night: AtNight = "hush"
    """For a routine notice: `hush` is silent if it can be, and `hold` waits rather than ring."""
    is_hushed: bool = False
    """Decided as it leaves, as are the next two."""
    replies: tuple[Link, ...] = ()
    """For each button, the token that it posts."""
    board: Link | None = None


class Notifier:
    """Alerts and alarms go to standard output and to phones; other news to standard error."""

    def __init__(
        self, language: Language, phones: Sequence[tuple[int, Callable[[Notice], None]]]
    ) -> None:
        """Each phone comes with the number of its tier."""
        self.language = language
        self._phones = phones

    def announce(self, notice: Notice, lines: str | None = None, last_tier: int = 0) -> None:
        self.send(notice, last_tier)
        self.show(notice, lines)

    def send(self, notice: Notice, last_tier: int = 0, first_tier: int = 0) -> None:
        for tier, phone in self._phones:
            if first_tier <= tier <= last_tier:
                phone(notice._replace(body=printable(notice.body)))

    def show(self, notice: Notice, lines: str | None = None) -> None:
        print(lines or printable(f"[{notice.title}] {notice.body}"), flush=True)

    def log(self, message: Message, **values: object) -> None:
        print(printable(message.say(self.language, **values)), file=sys.stderr, flush=True)
