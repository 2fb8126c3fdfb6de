"""Whether a value read from the database has the shape that its readers rely on."""

import json
import re
import zlib
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NoReturn, TypeAlias

Test: TypeAlias = Callable[[Any], bool]
Shape: TypeAlias = Mapping[str, Test]

MAX_NUMBER = 2**53
"""Above this, JavaScript cannot tell one whole number from the next."""
_NOT_UTF_8 = re.compile("[\ud800-\udfff]")


def checksum(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "surrogatepass"))


def is_text(value: Any) -> bool:
    return type(value) is str and (value.isascii() or not _NOT_UTF_8.search(value))


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < MAX_NUMBER


def is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < MAX_NUMBER


def is_object(value: Any) -> bool:
    return type(value) is dict


def is_time(value: Any) -> bool:
    try:
        moment = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return False
    return moment.tzinfo is not None and 1970 <= moment.year < 3000 and is_text(value)


def one_of(*choices: object) -> Test:
    return lambda value: value in choices


def optional(test: Test) -> Test:
    return lambda value: value is None or test(value)


def list_of(test: Test) -> Test:
    return lambda value: type(value) is list and all(map(test, value))


def values_of(test: Test) -> Test:
    return lambda value: type(value) is dict and all(map(test, value.values()))


def having(shape: Shape) -> Test:
    """An object with at least these keys."""

    def has_shape(value: Any) -> bool:
        if type(value) is not dict:
            return False
        for key, test in shape.items():  # noqa: SIM110 (`all` would slow every start.)
            if key not in value or not test(value[key]):
                return False
        return True

    return has_shape


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


DECODER = json.JSONDecoder(parse_constant=_refuse)


def read_json(cell: Any) -> Any:
    """None if the cell does not hold JSON."""
    try:
        return DECODER.decode(cell) if is_text(cell) else None
    except (ValueError, RecursionError):
        return None
