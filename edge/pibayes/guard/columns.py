"""One column of a table sensor, against how it behaved in training."""

import math
import statistics
from collections import deque
from typing import Any

from pibayes.base.faults import looks_like_marker
from pibayes.base.messages import Message
from pibayes.guard.profile import WINDOW_ROWS, Expected
from pibayes.model.inputs import Input
from pibayes.model.values import read_category

MIN_IMPOSSIBLE = 3
MAX_CLEAN_ROWS = 200
FAR = 3.0
"""How many times beyond what training saw a value must be to count as far out."""

_FACTORS = (9.80665, 10, 12, 60, 100, 1000, 1e6)
_MAX_SHOWN = 40

IMPOSSIBLE = Message(
    "{name} was {before}, and now reads {now}, which looks like a “no value” marker."
)
STUCK = Message("{name} was {before} and varied, and is now stuck at {now}.")
LEVEL = Message("{name} was {before}, and is now about {now}.")
MISSING = Message("{name} was {before}, and is now mostly missing.")
UNSEEN = Message("{name} was {before}, and is now “{now}”.")
BETWEEN = Message("{low:g} to {high:g}")
ABOUT = Message("around {low:g} to {high:g}")
NEAR = Message("around {value:g}")
PRESENT = Message("present")
_WORDS = {"impossible": IMPOSSIBLE, "stuck": STUCK, "missing": MISSING, "unseen": UNSEEN}


class ColumnWatch:
    def __init__(self, source: Input, expected: Expected) -> None:
        self.name = source.name
        self.faults: dict[str, Message] = {}
        self.has_changed = False
        self._source = source
        self._expected = expected
        self._recent: deque[Any] = deque(maxlen=WINDOW_ROWS)
        self._is_missing: deque[bool] = deque(maxlen=WINDOW_ROWS)
        self._last: Any = None
        self._run = self._gap = self._impossible = self._clean = self._clean_needed = 0
        self._odd_reviews = 0
        self._median: float | None = None
        self._latest = 0.0
        self._unseen: list[str] = []

    def take(self, raw: Any) -> bool:
        """Whether this value may be scored."""
        source, expected = self._source, self._expected
        value: Any = source.read(raw) if source.type == "number" else read_category(raw)
        if value in source.missing_keys:
            value = None
        self._is_missing.append(value is None)
        if value is not None and expected.range and self._is_impossible(value, *expected.range):
            self._note_impossible(value)
            return False
        if self._impossible:
            self._note_possible()
        if value is None:
            self._gap += 1
            return True
        if "stuck" in self.faults and value != self._last:
            self._recent.clear()
            self._median = None
        self._recent.append(value)
        self._run = self._run + 1 if value == self._last else 1
        self._last, self._gap = value, 0
        if not self.faults and self._run < expected.stuck_limit:
            return True
        is_explained = bool(self.faults.keys() - {"stuck", "impossible"})
        self.set("stuck", self._run >= expected.stuck_limit and not is_explained, value)
        return self.faults.keys().isdisjoint(("stuck", "unit", "swapped"))

    def _is_impossible(self, value: float, low: float, high: float) -> bool:
        is_far = value < FAR * min(low, 0) or (
            self._expected.is_measured and value > FAR * abs(high)
        )
        return is_far and not low <= value <= high and looks_like_marker(value)

    def _note_impossible(self, value: float) -> None:
        # A marker that comes now and then must not open and close its alert all day.
        self._clean_needed = max(self._clean_needed, 5 * self._clean, WINDOW_ROWS)
        self._impossible, self._clean = self._impossible + 1, 0
        self.set("impossible", self._impossible >= MIN_IMPOSSIBLE, value)

    def _note_possible(self) -> None:
        self._clean += 1
        is_open = "impossible" in self.faults
        if self._clean >= min(self._clean_needed if is_open else math.inf, MAX_CLEAN_ROWS):
            self._impossible = self._clean = self._clean_needed = 0
            self.set("impossible", False)

    def measure(self) -> bool:
        """Sum up the last rows. True if they are unlike this column."""
        expected = self._expected
        missing_limit = expected.missing_limit / (2 if "missing" in self.faults else 1)
        is_flood = expected.missing_limit <= WINDOW_ROWS and sum(self._is_missing) >= missing_limit
        self.set("missing", is_flood or self._gap >= expected.gap_limit)
        if expected.categories is not None:
            self._unseen = [value for value in self._recent if value not in expected.categories]
            return len(self._unseen) >= WINDOW_ROWS // 2 - 2
        # What a new marker leaves of a column is no fair sample of it.
        if (
            expected.medians is None
            or len(self._recent) < WINDOW_ROWS
            or "impossible" in self.faults
        ):
            self._median = None
            return False
        self._median = statistics.median_low(self._recent)
        # Just after a change the window is part old, but its newer half is not.
        self._latest = statistics.median(list(self._recent)[WINDOW_ROWS // 2 :])
        return not self._is_usual(self._median, 0.0)

    def is_swapped_with(self, other: "ColumnWatch") -> bool:
        """Each must look like the other, and one be clearly unlike itself."""
        is_clear = any(c._median is None or not c._is_usual(c._median, 0.25) for c in (self, other))
        return is_clear and self._looks_like(other) and other._looks_like(self)

    def _looks_like(self, other: "ColumnWatch") -> bool:
        if self._median is not None:
            return other._is_usual(self._median, 0.25) or other._is_usual(self._latest, 0.5)
        known = other._expected.categories or frozenset()
        return 2 * sum(value in known for value in self._unseen) > len(self._unseen)

    def conclude(self, *, is_swapped: bool) -> None:
        cause = "swapped" if is_swapped else self._diagnose()
        self._odd_reviews = self._odd_reviews + 1 if cause else 0
        # Wait once, in case the other half of a swap is about to show.
        is_sure = is_swapped or self._odd_reviews > 1
        now = self._median if self._median is not None else next(reversed(self._unseen), None)
        causes = ("swapped", "unit", "range", "unseen")
        if cause is None or is_swapped or self.faults.keys().isdisjoint(causes):
            for each in causes:
                self.set(each, each == cause and is_sure, now)

    def _diagnose(self) -> str | None:
        expected, median = self._expected, self._median
        if "stuck" in self.faults:
            return None
        if expected.categories is not None:
            limit = expected.unseen_limit / (2 if "unseen" in self.faults else 1)
            return "unseen" if len(self._unseen) >= limit else None
        if median is None or expected.medians is None or expected.range is None:
            return None
        if self._run >= WINDOW_ROWS // 2 and self.faults.keys().isdisjoint(("unit", "range")):
            return None  # On its way to being stuck.
        (least, most), (low, high) = expected.medians, expected.range
        is_outside = not low <= median <= high and not self._is_usual(median, 1.0)
        is_shrunk = 0 < median < least / FAR**2
        if not (is_outside or is_shrunk):
            return None
        is_far = is_shrunk or abs(median) > FAR * max(-least, most) or 0 < median < least / FAR
        restored = [self._latest * factor**power for factor in _FACTORS for power in (1, -1)]
        return "unit" if is_far and any(self._is_usual(v, 0.5) for v in restored) else "range"

    def _is_usual(self, median: float, margin: float) -> bool:
        if self._expected.medians is None:
            return False
        least, most = self._expected.medians
        slack = margin * (most - least)
        # A level that stays well clear of zero is not widened down to it.
        lowest = max(least - slack, least / FAR) if least > 0 else least - slack
        return lowest <= median <= most + slack

    def set(self, cause: str, is_so: bool, now: Any = None) -> None:
        if is_so == (cause in self.faults):
            return
        self.has_changed = True
        if not is_so:
            del self.faults[cause]
            return
        shown = f"{now:g}" if isinstance(now, float) else str(now)[:_MAX_SHOWN]
        message = _WORDS.get(cause, LEVEL if isinstance(now, float) else UNSEEN)
        self.faults[cause] = message.filled(name=self.name, before=self._before(), now=shown)

    def _before(self) -> Message | str:
        expected = self._expected
        if expected.range:
            low, high = expected.range
            if low == high and not expected.is_measured:
                return NEAR.filled(value=low)
            return (BETWEEN if expected.is_measured else ABOUT).filled(low=low, high=high)
        if known := sorted(map(str, expected.categories or ())):
            return "/".join(known[:4]) + ("/…" if known[4:] else "")
        return PRESENT
