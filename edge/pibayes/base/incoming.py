"""Checks on what arrives from outside the service. Each raises ValueError."""

from typing import Any, TypeAlias

from pibayes.base.errors import PibayesError
from pibayes.base.strict_json import parse_json

MAX_FIELD_CHARACTERS = 200
MAX_START = 999_999

Request: TypeAlias = dict[str, Any]


def read_request(payload: bytes) -> Request:
    request = parse_json(payload)
    if not isinstance(request, dict):
        raise PibayesError("a request must be a JSON object")
    return request


def text_field(request: Request, key: str, default: str | None = None) -> str:
    value = request.get(key)
    value = default if value in (None, "") else value
    if not isinstance(value, str) or len(value) > MAX_FIELD_CHARACTERS:
        raise PibayesError(
            "{key} must be text of at most {limit} characters", key=key, limit=MAX_FIELD_CHARACTERS
        )
    value.encode("utf-8")  # JSON can spell half a surrogate pair, which nothing can store.
    return value.strip()


def clearable_field(request: Request, key: str) -> str | None:
    """An empty text clears what is stored. None, for one that is missing, keeps it."""
    return "" if request.get(key) == "" else text_field(request, key, "") or None


def flag_field(request: Request, key: str, default: bool | None = None) -> bool:
    """With no default, it must be given."""
    answer = default if request.get(key) is None else request[key]
    if not isinstance(answer, bool):
        raise PibayesError("{key} must be true or false", key=key)
    return answer


def start_field(request: Request, key: str) -> int:
    """How many of a long list to pass over."""
    start = str(request.get(key) or 0)
    if not (start.isascii() and start.isdecimal() and len(start) <= len(str(MAX_START))):
        raise PibayesError(
            "{key} must be a number from {low} to {high}", key=key, low=0, high=MAX_START
        )
    return int(start)
