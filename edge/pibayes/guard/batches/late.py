"""Which parts of the signal to score again, since readings came after their turn."""

from collections.abc import Iterator
from typing import NamedTuple

from pibayes.base.motion import Floats
from pibayes.guard.batches.history import CONTEXT_S, REMEMBERED_S, History

SETTLE_S = 1.5
"""Late batches seldom come alone."""
REACH_S = 3.3
"""A reading bears on impacts this far from it."""
MAX_PARTS = 32


class Window(NamedTuple):
    signal: Floats
    from_t: float
    to_t: float
    """What is found outside these times is for want of the signal around it."""
    is_whole: bool
    """False if the signal is still coming."""


class _Part(NamedTuple):
    from_t: float
    to_t: float
    due_s: float
    grown_s: float


class LateParts:
    def __init__(self) -> None:
        self._parts: list[_Part] = []

    def __bool__(self) -> bool:
        return bool(self._parts)

    def add(self, from_t: float, to_t: float, now_s: float) -> None:
        due_s = now_s + SETTLE_S
        for part in list(self._parts):
            if part.from_t - CONTEXT_S <= to_t and from_t <= part.to_t + CONTEXT_S:
                self._parts.remove(part)
                from_t, to_t = min(from_t, part.from_t), max(to_t, part.to_t)
                # So that a link on which batches are always late does not put it off for ever.
                due_s = min(due_s, part.due_s)
        self._parts.append(_Part(from_t, to_t, due_s, now_s))

    def take(self, history: History, head_t: float, now_s: float) -> Iterator[Window]:
        """Those that are due, or that the history could not hold much longer.

        `head_t` is the end of a signal that is still coming, or NaN.
        """
        parts, self._parts = self._parts, []
        for place, part in enumerate(parts):
            is_long = part.to_t - part.from_t > REMEMBERED_S / 2
            if now_s < part.due_s and not is_long and len(parts) - place <= MAX_PARTS:
                self._parts.append(part)
                continue
            signal = history.between(part.from_t - CONTEXT_S, part.to_t + CONTEXT_S)
            if not signal.size:
                continue
            end_t = signal.item(0, -1)
            is_growing = now_s - part.grown_s < SETTLE_S
            if is_growing := is_growing or part.to_t <= head_t < part.to_t + CONTEXT_S:
                from_t = max(part.from_t, min(part.to_t, end_t - CONTEXT_S))
                self._parts.append(part._replace(from_t=from_t, due_s=now_s + SETTLE_S))
            yield Window(signal, part.from_t - REACH_S, part.to_t + REACH_S, not is_growing)
