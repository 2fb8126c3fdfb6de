"""What the guards find wrong, in words."""

import re
from typing import NamedTuple

from pibayes.base.messages import Message

INPUT_CAUSES = ("impossible", "unit", "stuck", "rate", "swapped", "range", "missing", "unseen")

_NINES = re.compile(r"9{3,}(\.9+)?")
_INTEGER_LIMITS = frozenset(2.0**bits - less for bits in (15, 16, 31, 32) for less in (0, 1))


class Problem(NamedTuple):
    """A fault of the sensor or the model has begun, changed or ended."""

    cause: str
    message: Message | None
    """None for a recovery."""


class Faults:
    """At most one fault for each cause."""

    def __init__(self) -> None:
        self.open: dict[str, Message] = {}
        self._changes: list[Problem] = []

    def set(self, cause: str, message: Message | None) -> None:
        if self.open.get(cause) == message:
            return
        if message is None:
            del self.open[cause]
        else:
            self.open[cause] = message
        self._changes.append(Problem(cause, message))

    def take_changes(self) -> list[Problem]:
        changes, self._changes = self._changes, []
        return changes


def looks_like_marker(number: float) -> bool:
    """Whether firmware writes this for "no value": a row of nines, or the end of an integer."""
    size = abs(number)
    return size in _INTEGER_LIMITS or bool(_NINES.fullmatch(f"{size:.12g}"))
