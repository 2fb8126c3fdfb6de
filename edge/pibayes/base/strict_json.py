"""JSON as its standard has it: no NaN, and no key given twice."""

import json
from typing import Any, NoReturn

from pibayes.base.errors import PibayesError, syntax_cause

MAX_VALUES = 6_000_000
MAX_PARTS = 1_000_000
"""Texts, lists and objects, each of which takes many times its length in memory."""


def parse_json(text: str | bytes, *, allow_nan: bool = False, max_values: int = MAX_VALUES) -> Any:
    """Raise ValueError, with the cause, for anything that is not strict JSON.

    `allow_nan` admits the NaN that Python and many sensors write for "no value".
    """
    if len(text) > MAX_PARTS:
        _check_size(text, max_values)
    constant = float if allow_nan else _refuse_constant
    try:
        return json.loads(text, parse_constant=constant, object_pairs_hook=_unique_keys)
    except json.JSONDecodeError as error:
        raise PibayesError("{cause}", cause=syntax_cause(error)) from error
    except RecursionError:
        raise PibayesError("it is nested too deeply") from None


def _check_size(text: str | bytes, max_values: int) -> None:
    """By counting marks, even those inside texts, since parsing is what must be avoided."""
    content = text.encode("utf-8", "replace") if isinstance(text, str) else text
    if content.count(b"[") + content.count(b"{") + content.count(b'"') // 2 > MAX_PARTS:
        raise PibayesError("it has over {limit:,} texts, lists and objects", limit=MAX_PARTS)
    if content.count(b",") > max_values:
        raise PibayesError("it has over {limit:,} values", limit=max_values)


def _refuse_constant(name: str) -> NoReturn:
    raise PibayesError("{name} is not a JSON number", name=name)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise PibayesError("the key {key!r} is given twice", key=key)
        members[key] = value
    return members
