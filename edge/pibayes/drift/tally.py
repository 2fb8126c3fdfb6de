"""One model's bounded counts, period by period. It does no I/O and reads no clock."""

from collections.abc import Mapping, Sequence
from typing import Any

from pibayes.drift.profile import (
    MIN_ROWS,
    SETTLING_PERIODS,
    Comparison,
    Counts,
    Watched,
    add_counts,
    values_of,
)

KEPT_PERIODS = 14
_BATCH_ROWS = 256


class Tally:
    """A period is a day, or as many days as it takes to see MIN_ROWS rows."""

    def __init__(self, profile: Sequence[Watched], periods: Sequence[dict[str, Any]] = ()) -> None:
        self.profile = profile
        self._periods = list(periods) or [self._new_period()]
        self._rows: list[Mapping[str, Any]] = []
        self._alerts: list[bool] = []

    def add(self, features: Mapping[str, Any], is_alert: bool) -> None:
        self._rows.append(features)
        self._alerts.append(is_alert)
        if len(self._rows) >= _BATCH_ROWS:
            self._count()

    @property
    def periods(self) -> list[dict[str, Any]]:
        """Oldest first. The last is still being counted."""
        self._count()
        return self._periods

    def end_day(self, time: str) -> bool:
        """Whether the period had enough rows to end."""
        current = self.periods[-1]
        if current["rows"] < MIN_ROWS:
            return False
        current["ended"] = time
        if len(self._periods) > KEPT_PERIODS:
            del self._periods[SETTLING_PERIODS if any(w.settles for w in self.profile) else 0]
        self._periods.append(self._new_period())
        return True

    def comparisons(self, period: int = -2) -> list[Comparison]:
        """By default, of the period that ended last. A sparse feature looks further back."""
        counts = [entry["counts"] for entry in self.periods[: period + 1 or None]]
        found = (
            _compare_latest(watched, [entry[place] for entry in counts])
            for place, watched in enumerate(self.profile)
        )
        return [comparison for comparison in found if comparison]

    def drifted(self) -> list[Comparison]:
        """The worst first."""
        found = [comparison for comparison in self.comparisons() if comparison.has_drifted]
        return sorted(found, key=lambda c: c.watched.limit - c.difference.distance)

    def _count(self) -> None:
        rows, alerts, self._rows, self._alerts = self._rows, self._alerts, [], []
        current = self._periods[-1]
        current["rows"] += len(rows)
        for watched, counts in zip(self.profile, current["counts"], strict=True):
            watched.count(values_of(watched, rows, alerts), counts)

    def _new_period(self) -> dict[str, Any]:
        return {"ended": None, "rows": 0, "counts": [{} for _ in self.profile]}


def _compare_latest(watched: Watched, periods: list[Counts]) -> Comparison | None:
    now: Counts = {}
    while periods and round(sum(now.values())) < watched.min_rows:
        now = add_counts([now, periods.pop()])
    return watched.compare(now, periods)
