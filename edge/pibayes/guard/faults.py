"""What the guards find wrong, in words."""

import re
from collections.abc import Callable

from pibayes.base.messages import Message

INPUT_CAUSES = ("impossible", "unit", "stuck", "rate", "swapped", "range", "missing", "unseen")

_NINES = re.compile(r"9{3,}(\.9+)?")
_INTEGER_LIMITS = frozenset(2.0**bits - less for bits in (15, 16, 31, 32) for less in (0, 1))


class Faults:
    """At most one fault for each cause."""

    def __init__(self) -> None:
        self.open: dict[str, Message] = {}
        self.listeners: list[Callable[[str, Message | None], object]] = []
        """Told of each change: the cause, and its words or None for a recovery."""

    def set(self, cause: str, words: Message | None) -> None:
        if self.open.get(cause) == words:
            return
        if words is None:
            del self.open[cause]
        else:
            self.open[cause] = words
        for listen in self.listeners:
            listen(cause, words)


def looks_like_marker(number: float) -> bool:
    """Whether firmware writes this for "no value": a row of nines, or the end of an integer."""
    size = abs(number)
    return size in _INTEGER_LIMITS or bool(_NINES.fullmatch(f"{size:.12g}"))
