"""What is wrong at present, and the latest news."""

import logging
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

from pibayes.base.messages import Language, Message
from pibayes.base.translations import translate, worded_by

State = Literal["ok", "degraded", "failed"]

MAX_NEWS = 5

RESOLVED = Message("No longer a problem: {problem}")

log = logging.getLogger(__name__)


class Problem(NamedTuple):
    text: str
    state: State
    words: Message


class SensorPart(NamedTuple):
    sensor: str
    cause: str


class Health:
    """Each part, such as "broker", has at most one problem at a time.

    A failed sensor fails the device only when no other is left to count on.
    """

    def __init__(self, language: Language, on_change: Callable[[], None] = lambda: None) -> None:
        self._on_change = on_change
        self._language = language
        self._own: dict[str, Problem] = {}
        self._by_sensor: dict[str, dict[str, Problem]] = {}
        self._counted_on: dict[str, bool] = {}
        self._news: list[str] = []
        self._is_held = False

    def set(
        self,
        part: str | SensorPart,
        message: Message,
        state: State = "degraded",
        /,
        **values: object,
    ) -> None:
        """Record a problem. Only a change is logged and announced."""
        text = message.say(self._language, **values)
        problems, key = self._find(part)
        if key not in problems or (problems[key].text, problems[key].state) != (text, state):
            problems[key] = Problem(text, state, worded_by(partial(message.say, **values)))
            self._announce(text)

    def clear(
        self, part: str | SensorPart, message: Message = RESOLVED, /, **values: object
    ) -> None:
        """End a part's problem, if it has one, and log `message` as the good news."""
        problems, key = self._find(part)
        if problem := problems.pop(key, None):
            self._announce(message.say(self._language, **{"problem": problem.text, **values}))

    def count_on(self, sensor: str, is_expected: bool) -> None:
        """Whether a sensor should be watching over someone now. One that rests is not."""
        if self._counted_on.get(sensor) != is_expected:
            before = self._state()
            self._counted_on[sensor] = is_expected
            if self._state() != before:
                self.announce()

    def forget_sensor(self, sensor: str) -> None:
        self._by_sensor.pop(sensor, None)
        self._counted_on.pop(sensor, None)
        self.announce()

    def mention(self, message: Message, /, **values: object) -> None:
        """Something that happened, and cannot be mended. A watcher tells the phones once."""
        if (text := message.say(self._language, **values)) not in self._news:
            self._news = [*self._news, text][-MAX_NEWS:]
            self._announce(text)

    def report(self) -> dict[str, Any]:
        groups = (self._own, *self._by_sensor.values())
        problems = _worst_first(problem for group in groups for problem in group.values())
        return {
            "state": self._state(),
            "problems": [problem.text for problem in problems],
            "news": self._news,
            "translations": translate((problem.words for problem in problems), self._language),
        }

    def report_on(self, sensor: str) -> dict[str, Any]:
        problems = self._by_sensor.get(sensor, {})
        texts = [problem.text for problem in _worst_first(problems.values())]
        return {"state": _worst(problems), "problems": texts}

    def _state(self) -> State:
        failed = {name for name, group in self._by_sensor.items() if _worst(group) == "failed"}
        expected = {name for name, is_expected in self._counted_on.items() if is_expected}
        if _worst(self._own) == "failed" or (failed and expected <= failed):
            return "failed"
        return "degraded" if self._own or any(self._by_sensor.values()) else "ok"

    def _find(self, part: str | SensorPart) -> tuple[dict[str, Problem], str]:
        if isinstance(part, str):
            return self._own, part
        return self._by_sensor.setdefault(part.sensor, {}), part.cause

    def _announce(self, change: str) -> None:
        log.info("%s", change)
        self.announce()

    def announce(self) -> None:
        """Have the report sent now."""
        if not self._is_held:
            self._on_change()

    @property
    def is_held(self) -> bool:
        return self._is_held

    def hold(self) -> None:
        """Send nothing until `release`: while sensors are swapped, a report would mislead."""
        self._is_held = True

    def release(self) -> None:
        self._is_held = False
        self.announce()


def _worst(problems: Mapping[str, Problem]) -> State:
    states = {problem.state for problem in problems.values()}
    return "failed" if "failed" in states else "degraded" if states else "ok"


def _worst_first(problems: Iterable[Problem]) -> list[Problem]:
    """Failures first, since a phone shows only the start."""
    return sorted(problems, key=lambda each: each.state != "failed")
