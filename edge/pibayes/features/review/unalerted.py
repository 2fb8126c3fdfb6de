"""Rows that raised nothing, held for a while in case someone reports a missed event."""

import os
from collections import deque
from datetime import timedelta
from typing import Any, NamedTuple

from pibayes.alerts.alert import iso_time, json_value
from pibayes.features.review.snippets import RecentSignal
from pibayes.pipeline import Finding, Pipeline
from pibayes.service.clock import Clock

MAX_MINUTES_AGO = 360
SEARCH_MINUTES = 5


class Candidate(NamedTuple):
    seen_s: float
    share: float
    fields: dict[str, Any]
    snippet: bytes | None
    marks: set[str]
    """Of the kiosk's visits and tests that it may show."""


class Unalerted:
    """Of each minute, only the row that came nearest to an alert."""

    def __init__(self, pipeline: Pipeline, signal: RecentSignal, clock: Clock) -> None:
        self.pipeline = pipeline
        self._signal = signal
        self._clock = clock
        self._candidates: deque[Candidate] = deque(maxlen=MAX_MINUTES_AGO + SEARCH_MINUTES)

    def observe(self, finding: Finding) -> None:
        label = finding.prediction.label
        if finding.raises_alert or label == self.pipeline.model.alert_label:
            return
        if not finding.prediction.has_evidence:  # Its prior could outrank a real impact's score.
            return
        shares = finding.prediction.probabilities
        share, now_s = shares[self.pipeline.model.alert_label], self._clock.monotonic_s()
        if self._candidates and self._candidates[-1].seen_s // 60 == now_s // 60:
            if share < self._candidates[-1].share:
                return
            self._candidates.pop()
        fields = self._fields() | {
            "label": label,
            "probability": json_value(shares[label]),
            "t": json_value(finding.row.t),
            "features": {name: json_value(v) for name, v in finding.row.features.items()},
        }
        row, signal = finding.row, self._signal
        if self.pipeline.kind.scores_visits:
            # A visit is scored afterwards, when someone else may be wearing the sensor.
            candidate = Candidate(now_s, share, fields, None, {str(row.key)})
        else:
            candidate = Candidate(now_s, share, fields, signal.around(row.t), signal.marks)
        self._candidates.append(candidate)

    def forget(self, marks: set[str]) -> None:
        kept = [candidate for candidate in self._candidates if not candidate.marks & marks]
        self._candidates = deque(kept, self._candidates.maxlen)

    def forget_all(self) -> None:
        self._candidates.clear()

    def likeliest(self, minutes_ago: float) -> Candidate:
        """With no row near that time, a case that says just that."""
        then_s = self._clock.monotonic_s() - minutes_ago * 60
        near = [c for c in self._candidates if abs(c.seen_s - then_s) <= SEARCH_MINUTES * 60]
        if near:
            return max(near, key=lambda candidate: candidate.share)
        fields = self._fields(minutes_ago) | dict.fromkeys(
            ("label", "probability", "t", "features")
        )
        signal = RecentSignal() if minutes_ago else self._signal
        return Candidate(then_s, 0.0, fields, signal.around(None), signal.marks)

    def _fields(self, minutes_ago: float = 0) -> dict[str, Any]:
        model = self.pipeline.model
        return {
            "id": os.urandom(8).hex(),
            "time": iso_time(self._clock.now() - timedelta(minutes=minutes_ago)),
            "model": model.name,
            "model_version": model.version,
        }
