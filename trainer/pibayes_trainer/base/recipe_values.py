"""Checks for recipe values. Each takes a TOML value or typed text, or raises ValueError."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from pibayes.kinds.outages.times import read_zone
from pibayes.model.values import read_number


def text(value: Any) -> str:
    if type(value) not in (str, int):
        raise ValueError("must be text")
    return str(value)


def flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be true or false")
    return value


def path(value: Any) -> Path:
    return Path(text(value))


def texts(value: Any) -> tuple[str, ...]:
    return tuple(map(text, value if isinstance(value, list) else [value]))


def pairs(value: Any) -> tuple[str, ...]:
    """COLUMN=VALUE texts, or a TOML table of each column's value or values."""
    if isinstance(value, dict):
        return tuple(f"{name}={item}" for name, items in value.items() for item in texts(items))
    if not all("=" in pair for pair in texts(value)):
        raise ValueError("must be in the form COLUMN=VALUE")
    return texts(value)


def zone(value: Any) -> str:
    try:
        read_zone(text(value))
    except ValueError:
        raise ValueError("must be a time zone such as Asia/Shanghai or Europe/London") from None
    return text(value)


def paths(value: Any) -> tuple[Path, ...]:
    return tuple(map(Path, texts(value)))


def one_of(choices: Sequence[str]) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"must be one of: {', '.join(choices)}")
        return str(value)

    return read


def number(low: float, high: float) -> Callable[[Any], float]:
    def read(value: Any) -> float:
        found = None if isinstance(value, bool) else read_number(value)
        if found is None or not low <= found <= high:
            raise ValueError(f"must be a number from {low:g} to {high:g}")
        return found

    return read


def whole(low: int, high: int) -> Callable[[Any], int]:
    def read(value: Any) -> int:
        found = None if isinstance(value, bool) else read_number(value)
        if found is None or not found.is_integer() or not low <= found <= high:
            raise ValueError(f"must be a whole number from {low} to {high}")
        return int(found)

    return read


def table_of(read: Callable[[Any], Any]) -> Callable[[Any], dict[str, Any]]:
    """A TOML table, or the NAME=VALUE pairs of a repeated option."""

    def read_table(value: Any) -> dict[str, Any]:
        if isinstance(value, list) and all(isinstance(v, str) and "=" in v for v in value):
            value = dict(pair.rsplit("=", 1) for pair in value)
        if not isinstance(value, dict):
            raise ValueError("must be pairs in the form NAME=VALUE")
        return {name: read(item) for name, item in value.items()}

    return read_table


def wording(value: Any) -> str | dict[str, str]:
    if isinstance(value, dict) and value.keys() == {"en", "zh"}:
        return {language: text(words) for language, words in value.items()}
    return text(value)


def _listed(value: Any) -> list[str]:
    """A TOML list, or items typed with commas between."""
    items = value if isinstance(value, list) else [value]
    return [part.strip() for item in items for part in re.split("[,，]", str(item)) if part.strip()]


def edges(value: Any) -> list[float]:
    found = [read_number(item) for item in _listed(value)]
    if not found or None in found:
        raise ValueError("must be numbers, such as 5,10")
    return sorted({number for number in found if number is not None})


def days(value: Any) -> tuple[str, ...]:
    try:
        found = {date(*map(int, re.split("[-/]", item))) for item in _listed(value)}
    except (TypeError, ValueError, OverflowError):
        found = {date.min}
    if any(day.year < 1900 for day in found):
        raise ValueError("must be dates with the year first, such as 2027-10-01,2027-10-02")
    return tuple(day.isoformat() for day in sorted(found))


def ratio(value: Any) -> float:
    """3, or 1:3."""
    return number(1, 1e6)(value.removeprefix("1:") if isinstance(value, str) else value)


def _setting(value: Any) -> Any:
    found = read_number(value) if isinstance(value, str) else None
    return value if found is None else found


settings = table_of(_setting)
