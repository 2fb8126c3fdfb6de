"""What is wrong at present, and the latest news."""

import logging
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from pibayes.base.messages import Language, Message

State = Literal["ok", "degraded", "failed"]

MAX_NEWS = 5

RESOLVED = Message("No longer a problem: {problem}")

log = logging.getLogger(__name__)


class Problem(NamedTuple):
    text: str
    state: State


class Health:
    """Each part, such as "broker" or "sensor waist", has at most one problem at a time."""

    def __init__(self, language: Language, on_change: Callable[[], None] = lambda: None) -> None:
        self._on_change = on_change
        self._language = language
        self._problems: dict[str, Problem] = {}
        self._news: list[str] = []

    def set(
        self, part: str, phrase: Message, state: State = "degraded", /, **values: object
    ) -> None:
        """Record a problem. Only a change is logged and announced."""
        problem = Problem(phrase.say(self._language, **values), state)
        if self._problems.get(part) != problem:
            self._problems[part] = problem
            self._announce(problem.text)

    def clear(self, part: str, phrase: Message = RESOLVED, /, **values: object) -> None:
        """End a part's problem, if it has one, and log `phrase` as the good news."""
        if problem := self._problems.pop(part, None):
            self._announce(phrase.say(self._language, **{"problem": problem.text, **values}))

    def mention(self, phrase: Message, /, **values: object) -> None:
        """Something that happened, and cannot be mended. A watcher tells the phones once."""
        if (text := phrase.say(self._language, **values)) not in self._news:
            self._news = [*self._news, text][-MAX_NEWS:]
            self._announce(text)

    def report(self) -> dict[str, Any]:
        states = {problem.state for problem in self._problems.values()}
        return {
            "state": "failed" if "failed" in states else "degraded" if states else "ok",
            "problems": [problem.text for problem in self._problems.values()],
            "news": self._news,
        }

    def _announce(self, change: str) -> None:
        log.info("%s", change)
        self.announce()

    def announce(self) -> None:
        """Have the report sent now."""
        self._on_change()
