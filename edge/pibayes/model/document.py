"""Typed access to a model file's JSON, with errors that say where the fault is."""

from collections.abc import Iterable
from typing import Any, NoReturn

from pibayes.base.errors import ModelError
from pibayes.base.messages import GivenWords, Message
from pibayes.base.strict_json import MAX_PARTS

FORMAT = 1
MAX_MAGNITUDE = 1e100
"""Larger numbers are no measurement, and their squares would overflow."""


class Node:
    """A value in the document, and the path that leads to it."""

    __slots__ = ("path", "value")

    def __init__(self, value: Any, path: str = "") -> None:
        self.value = value
        self.path = path

    def fail(self, cause: Message) -> NoReturn:
        raise ModelError("{path} {cause}", path=self.path or Message("the file"), cause=cause)

    def mapping(self) -> dict[str, Any]:
        if not isinstance(self.value, dict):
            self.fail(Message("must be an object"))
        return self.value

    def allow(self, *keys: str) -> None:
        """Refuse other keys: ignoring a misspelt one could change every score."""
        for key in self.mapping():
            if key not in keys:
                self.fail(Message("has the unknown key {key!r}", key=key))

    def __getitem__(self, key: str) -> "Node":
        if key not in self.mapping():
            self.fail(Message("lacks the key {key!r}", key=key))
        return self.get(key, None)

    def get(self, key: str, default: Any) -> "Node":
        return Node(self.mapping().get(key, default), f"{self.path}.{key}".lstrip("."))

    def _list(self, length: int | None) -> list[Any]:
        if not isinstance(self.value, list):
            self.fail(Message("must be a list"))
        if length is not None and len(self.value) != length:
            self.fail(
                Message(
                    "must have {length} entries, not {found}", length=length, found=len(self.value)
                )
            )
        return self.value

    def items(self, length: int | None = None) -> list["Node"]:
        if len(entries := self._list(length)) > MAX_PARTS:
            self.fail(Message("has over {most:,} entries", most=MAX_PARTS))
        return [Node(item, f"{self.path}[{i}]") for i, item in enumerate(entries)]

    def text(self) -> str:
        if not isinstance(self.value, str):
            self.fail(Message("must be text"))
        return self.value

    def flag(self) -> bool:
        if not isinstance(self.value, bool):
            self.fail(Message("must be true or false"))
        return self.value

    def choice(self, choices: Iterable[str]) -> str:
        if self.text() not in choices:
            self.fail(
                Message(
                    "is {value!r}, but must be one of: {choices}",
                    value=self.value,
                    choices=", ".join(choices),
                )
            )
        return self.text()

    def number(self, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE) -> float:
        if type(self.value) not in (int, float) or not low <= self.value <= high:
            self.fail(Message("must be a number from {low:g} to {high:g}", low=low, high=high))
        return float(self.value)

    def numbers(self, length: int | None = None, low: float = -MAX_MAGNITUDE) -> list[float]:
        values = self._list(length)
        if all(type(v) in (int, float) and low <= v <= MAX_MAGNITUDE for v in values):
            return [float(value) for value in values]
        return [item.number(low) for item in self.items()]

    def table(self, row_count: int, column_count: int) -> list[list[float]]:
        """Rows of numbers that are not negative."""
        rows = self._list(row_count)
        # A vocabulary has tens of thousands of rows: name a cell only when one is wrong.
        if all(type(row) is list and len(row) == column_count for row in rows) and all(
            type(v) in (int, float) and 0 <= v <= MAX_MAGNITUDE for row in rows for v in row
        ):
            return rows
        return [row.numbers(column_count, low=0) for row in self.items()]

    def texts(self) -> list[str]:
        """A list of texts, all different."""
        texts = list(self._list(None))
        if not all(type(text) is str for text in texts):
            texts = [item.text() for item in self.items()]
        if len(set(texts)) != len(texts):
            self.fail(Message("names something twice"))
        return texts

    def words(self) -> Message:
        """One text for both languages, or an object with `en` and `zh`."""
        if isinstance(self.value, str):
            return GivenWords(self.value)
        self.allow("en", "zh")
        return GivenWords({language: self[language].text() for language in ("en", "zh")})
