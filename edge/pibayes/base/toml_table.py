"""Strict reading of a TOML file that a person typed: every mistake names its key and cure."""

import difflib
import re
import tomllib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pibayes.base.errors import PibayesError, os_cause, syntax_cause
from pibayes.base.messages import Message

MAX_FILE_BYTES = 1_000_000
MAX_KEY_DOTS = 10
"""The time and memory that a key takes to read grow with the square of its dots."""
_KEY_PART = rb"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_LONG_KEY = re.compile(rb"(?:\.[ \t]*+(?:%b)[ \t]*+){%d}" % (_KEY_PART, MAX_KEY_DOTS + 1))

Choice = TypeVar("Choice", bound=str)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise PibayesError(
            "{path}: cannot be read ({cause}). Check the path.", path=path, cause=os_cause(error)
        ) from error
    if len(content) > MAX_FILE_BYTES:
        raise PibayesError(
            "{path}: is over 1 MB, too large for a configuration. Check the path.", path=path
        )
    if found := _LONG_KEY.search(content):
        line = content.count(b"\n", 0, found.start()) + 1
        raise PibayesError(
            "{path}, line {line}: a name has over {limit} dots. Shorten it.",
            path=path,
            line=line,
            limit=MAX_KEY_DOTS,
        )
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise PibayesError(
            "{path}: is not UTF-8 text. Save it again with the encoding UTF-8.", path=path
        ) from error
    except (ValueError, RecursionError) as error:
        raise PibayesError(
            '{path}: is not valid TOML: {error}. Give each key once, as in name = "waist", '
            "with straight quotes and English punctuation. Text pasted from a page or a chat "
            "may hide no-break or full-width spaces: type that line again.",
            path=path,
            error=syntax_cause(error),
        ) from error


def suggestion(word: str, accepted: Collection[str]) -> Message:
    close = difflib.get_close_matches(word.lower(), accepted, n=1)
    if close:
        return Message('Did you mean "{name}"?', name=close[0])
    return Message("Use one of: {names}.", names=", ".join(accepted))


class TomlTable:
    """One table and the keys that it may hold. A getter with no default requires its key."""

    def __init__(self, values: dict[str, Any], where: str, keys: Sequence[str]) -> None:
        self.where = where
        self._values = values
        self._keys = keys
        for key in values:
            if key not in keys:
                raise PibayesError(
                    '{where}: unknown key "{key}". {cure}',
                    where=where,
                    key=key,
                    cure=suggestion(key, keys),
                )

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def error(self, key: str, problem: Message) -> PibayesError:
        return PibayesError(
            '{where}: "{key}" {problem}', where=self.where, key=key, problem=problem
        )

    def text(self, key: str, default: str | None = None) -> str:
        value = self.value(key, default)
        if not isinstance(value, str):
            raise self.error(key, Message("must be text in quotes, not {value!r}.", value=value))
        if "\0" in value or (default is None and not value.strip()):
            raise self.error(key, Message("must be readable text, and not empty."))
        return value.strip()

    def choice(self, key: str, accepted: Sequence[Choice], default: Choice) -> Choice:
        value = str(self.value(key, default)).strip()
        for choice in accepted:
            if choice == value.lower():
                return choice
        raise self.error(
            key,
            Message('cannot be "{value}". {cure}', value=value, cure=suggestion(value, accepted)),
        )

    def flag(self, key: str, default: bool) -> bool:
        return self.choice(key, ("true", "false"), str(default).lower()) == "true"

    def integer(self, key: str, low: int, high: int, default: int | None = None) -> int:
        value = self.value(key, default)
        if type(value) is not int or not low <= value <= high:
            raise self.error(
                key,
                Message(
                    "must be a whole number from {low} to {high} with no quotes, not {value!r}.",
                    low=low,
                    high=high,
                    value=value,
                ),
            )
        return value

    def number(self, key: str, low: float, high: float, default: float | None = None) -> float:
        value = self.value(key, default)
        if type(value) not in (int, float) or not low <= value <= high:
            raise self.error(
                key,
                Message(
                    "must be a number from {low:g} to {high:g} with no quotes, not {value!r}.",
                    low=low,
                    high=high,
                    value=value,
                ),
            )
        return float(value)

    def names(self, key: str, default: Sequence[str] | None = None) -> tuple[str, ...]:
        """A list of distinct, non-empty texts."""
        value = self.value(key, default)
        if not isinstance(value, list | tuple) or not all(
            isinstance(item, str) and item.strip() for item in value
        ):
            raise self.error(
                key,
                Message('must be a list of names, such as ["a", "b"], not {value!r}.', value=value),
            )
        names = tuple(item.strip() for item in value)
        if len(set(names)) < len(names):
            raise self.error(key, Message("holds a name twice. Give each once."))
        return names

    def table(self, key: str, keys: Sequence[str]) -> "TomlTable":
        """An optional `[key]` table."""
        value = self.value(key, {})
        if not isinstance(value, dict):
            raise self.error(
                key, Message("must be a table. Begin it with the line [{key}].", key=key)
            )
        return self._child(value, f"[{key}]", keys)

    def tables(self, key: str, keys: Sequence[str]) -> list["TomlTable"]:
        """Any number of `[[key]]` tables."""
        value = self.value(key, [])
        if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
            raise self.error(
                key, Message("needs double brackets. Begin each with the line [[{key}]].", key=key)
            )
        return [self._child(item, f"[[{key}]] {n}", keys) for n, item in enumerate(value, 1)]

    def _child(self, values: dict[str, Any], heading: str, keys: Sequence[str]) -> "TomlTable":
        where = f"{self.where}, {heading}"
        for key in values:
            # A line added at the end of the file lands in the last table.
            if key not in keys and key in self._keys:
                raise PibayesError(
                    '{where}: unknown key "{key}". Move it above the first line in [brackets].',
                    where=where,
                    key=key,
                )
        return TomlTable(values, where, keys)

    def value(self, key: str, default: object) -> Any:
        """Unchecked, for a value whose own keys are the user's."""
        if key not in self._values and default is None:
            raise self.error(key, Message("is missing. Add a line that begins: {key} =", key=key))
        return self._values.get(key, default)
