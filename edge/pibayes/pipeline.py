"""Readings to findings for one model: the path that replay, the trainer and the service share."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from pibayes.base.faults import Faults, Problem
from pibayes.base.kind import Configurable, Ending, Follower, Row, Severity, Update, Wording
from pibayes.base.messages import Language, Message
from pibayes.base.readings import Readings
from pibayes.guard.outputs import BREAKER, StormWatch, are_sound
from pibayes.kinds import find_kind
from pibayes.model.prediction import Prediction
from pibayes.model.scorer import Model

NOT_SCORED = Message("the model could not score it")

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Finding:
    """A row, what the model made of it, and whether it raises a new alert."""

    row: Row
    prediction: Prediction
    raises_alert: bool
    severity: Severity
    is_scored: bool = True
    """False for a suspicion, or if the model has failed: ignore the prediction."""
    error: Exception | None = None
    """What the extractor or the model raised on a row that must be told of all the same."""
    lateness: Message | None = None
    """How long ago it happened, if its readings came late."""

    @property
    def label(self) -> str:
        if self.is_scored:
            return self.prediction.label
        return self.prediction.model.alert_label if self.row.suspicion else "fault"

    @property
    def probability(self) -> float | None:
        return self.prediction.probabilities[self.label] if self.is_scored else None

    @property
    def is_flagged(self) -> bool | None:
        """Whether the model gave its alert label, on evidence. None if it could not score."""
        if not self.is_scored:
            return None
        return self.label == self.prediction.model.alert_label and self.prediction.has_evidence

    def reasons(self, language: Language) -> list[str]:
        row, model = self.row, self.prediction.model
        if explain := find_kind(model.kind).explain:
            return [why.say(language) for why in explain(row, model, self.is_flagged)]
        story = row.story if self.label == self.prediction.model.alert_label else None
        first = [why.say(language) for why in (row.urgency, row.suspicion, story) if why]
        try:
            own = self.prediction.explain(language) if self.is_scored else []
        except Exception:  # An alert without its reasons is better than none.
            log.exception("could not explain a finding")
            own = []
        if not self.is_scored and not row.suspicion:
            own = [NOT_SCORED.say(language)]
        return [*first, *own, *(note.say(language) for note in row.notes)]


class Passed(NamedTuple):
    """What a paused pipeline gives in place of findings: the readings that its guard believes."""

    readings: Readings | None
    """None when the signal stops."""


Result: TypeAlias = Finding | Ending | Update | Problem | Passed


def findings_in(results: Iterable[Result]) -> list[Finding]:
    return [result for result in results if isinstance(result, Finding)]


def missing_markers(models: Sequence[Model]) -> dict[str, frozenset[str | None]]:
    """The columns that these models' readings can do without, and their words for "no value"."""
    markers: dict[str, frozenset[str | None]] = {"t": frozenset()}
    needed: set[str] = set()
    for model in models:
        kind = find_kind(model.kind)
        needed.update(kind.columns)
        if kind.features is None:
            for name, given in model.inputs.items():
                markers[name] = given.missing_keys.union(markers.get(name, ()))
    return {name: words for name, words in markers.items() if name not in needed}


class Pipeline:
    """One model's guard, extractor and scorer, and the rule that one event raises one alert."""

    def __init__(
        self,
        model: Model,
        site_settings: Mapping[str, Any] | None = None,
        *,
        rate_hz: float | None = None,
    ) -> None:
        """`site_settings` overrule the model's extractor settings. `rate_hz` is the stated one."""
        self.kind = find_kind(model.kind)
        self.extractor = self.kind.make_extractor(
            {**model.extractor_settings, **(site_settings or {})}
        )
        self._follower = self.extractor if isinstance(self.extractor, Follower) else None
        self._faults = Faults()
        self._guard = self.kind.make_guard(model, self._faults, rate_hz)
        self._is_paused = False
        self._last_alert: Row | None = None
        self._closed_t = math.nan
        self._told_early: tuple[str | None, float] | None = None
        self._start_model(model)

    def _start_model(self, model: Model) -> None:
        self.model = model
        self.storm = StormWatch(model.name, self._faults, is_urgent=self.kind.severity == "urgent")
        self.has_scored = False
        self.last_had_evidence = True
        for cause in ("breaker", "storm"):
            self._faults.set(cause, None)

    @property
    def open_faults(self) -> Mapping[str, Message]:
        """By cause."""
        return self._faults.open

    @property
    def has_judged_inputs(self) -> bool:
        """Whether there were enough readings for "no faults" to mean anything."""
        return self._guard.has_judged

    @property
    def is_paused(self) -> bool:
        return self._is_paused

    def pause(self) -> None:
        """The guard still watches, but nothing is extracted."""
        self._is_paused = True

    def resume(self) -> None:
        self._is_paused = False

    def adopt(self, other: "Pipeline") -> None:
        """Take another pipeline's model, of the same kind, and keep the readings that are held."""
        if isinstance(self.extractor, Configurable):
            self.extractor.adopt(other.extractor)
        self._guard.adopt(other.model)
        self._start_model(other.model)

    def feed(self, readings: Readings, now_s: float | None = None) -> list[Result]:
        """All that these readings lead to, in order. `now_s` times rows that have no time."""
        return self._advance(self._guard.feed(readings), now_s, is_last=False)

    def flush(self, until_t: float = math.inf) -> list[Result]:
        """The signal has ended: score what there is, and start afresh.

        With `until_t` it has only stalled: give an urgent alert, up to then, that it keeps waiting.
        """
        if until_t < math.inf:
            return self._raise_overdue(until_t)
        return self._advance(self._guard.flush(), None, is_last=True)

    def follow(self, row: Row) -> None:
        """Watch what becomes of an alert that another pipeline raised from this one's signal."""
        if self._follower:
            self._follower.follow_told(row)

    def note_closed(self, alert_t: float, now_t: float) -> None:
        """A closed alert can stand for nothing that happens later."""
        if self._last_alert and self._last_alert.t == alert_t:
            self._closed_t = now_t

    def shares_alert(self, first_t: float, later_t: float) -> bool:
        was_closed = first_t < self._closed_t < later_t
        return later_t - first_t < self.kind.merge_window_s and not was_closed

    def take_problems(self) -> list[Problem]:
        """Those not yet returned, as after `judge` or `adopt`."""
        return self._faults.take_changes()

    def word(self, finding: Finding) -> Wording:
        if self.kind.word:
            return self.kind.word(finding.row, self.extractor)
        return Wording(self.kind.headline.filled(label=finding.label))

    def _advance(
        self, sound: Readings | None, now_s: float | None, *, is_last: bool
    ) -> list[Result]:
        results: list[Result] = [*self.take_problems()]
        if self._is_paused:
            results += [] if sound is None else [Passed(sound)]
            return [*results, Passed(None)] if is_last else results
        items = () if sound is None else self.extractor.feed(sound)
        for item in [*items, *self.extractor.flush()] if is_last else items:
            if isinstance(item, Ending):
                results.append(item)
            elif (item.key, item.t) != self._told_early:
                results += self._results_of(self.judge(item, now_s))
        return self._with_updates(results)

    def _with_updates(self, results: list[Result]) -> list[Result]:
        if self._follower:
            alerts = [finding.row for finding in findings_in(results) if finding.raises_alert]
            results += self._follower.follow(alerts)
        return results

    def _results_of(self, finding: Finding) -> list[Result]:
        is_wanted = finding.is_scored or finding.raises_alert or finding.row.was_told
        return [*self.take_problems(), *([finding] if is_wanted else [])]

    def _raise_overdue(self, until_t: float) -> list[Result]:
        """Copies are flushed, so that other rows get their whole window if the signal goes on."""
        if self._is_paused or self.kind.severity != "urgent":
            return []
        guard = deepcopy(self._guard, {id(self._faults): Faults()})
        extractor = deepcopy(self.extractor)
        held = guard.flush()
        for item in [*(() if held is None else extractor.feed(held)), *extractor.flush()]:
            if not isinstance(item, Row) or item.t is None or item.t > until_t:
                continue
            row = guard.screen(item)
            is_alert = self._is_alert(self.model.predict_one(row.features))
            if (is_alert or row.suspicion) and not self._continues_last_alert(row):
                self._told_early = (row.key, item.t)
                return self._with_updates(self._results_of(self.judge(row)))
        return []

    def judge(self, row: Row, now_s: float | None = None) -> Finding:
        """Score one extracted row. Rows must come in the extractor's order."""
        kind, row = self.kind, self._guard.screen(row)
        must_tell = kind.alerts_on_every_row or row.urgency is not None
        try:
            prediction, error = self.model.predict_one(row.features), row.error
        except Exception as raised:
            if not must_tell:
                raise
            prediction, error = Prediction(self.model, self.model.members[0], {}, {}), raised
        if row.suspicion:
            is_new = not self._continues_last_alert(row)
            raises_alert = self._admit(row, is_new, kind.severity, now_s)
            return Finding(row, prediction, raises_alert, kind.severity, False)
        if error or self._trips_breaker(prediction):
            severity: Severity = "urgent" if row.urgency else "high"
            return Finding(row, prediction, must_tell and not row.was_told, severity, False, error)
        # An extractor's row is not the sensor's fault: a model may have no use for a slow fall.
        self.last_had_evidence = kind.features is not None or prediction.has_evidence
        is_alert = self._is_alert(prediction)
        self._guard.note_verdict(is_alert)
        severity = "urgent" if row.urgency else kind.severity if is_alert else "routine"
        is_new = kind.alerts_on_every_row or (is_alert and not self._continues_last_alert(row))
        return Finding(row, prediction, self._admit(row, is_new, severity, now_s), severity)

    def _is_alert(self, prediction: Prediction) -> bool:
        return prediction.label == self.model.alert_label and prediction.has_evidence

    def _trips_breaker(self, prediction: Prediction) -> bool:
        self.has_scored = True
        shares = prediction.probabilities.values()
        if "breaker" not in self._faults.open and not are_sound(shares):
            self._faults.set("breaker", BREAKER.filled(model=self.model.name, total=sum(shares)))
        return "breaker" in self._faults.open

    def _admit(self, row: Row, is_new: bool, severity: Severity, now_s: float | None) -> bool:
        """Whether the row raises an alert, which a long storm may leave no room for."""
        if row.was_told:
            return False
        # A row with a stamp has its own clock, which must not be mixed with the device's.
        time_s = row.time_s if row.stamp else now_s if row.t is None else row.t
        if time_s is not None and is_new:
            must_tell = severity == "urgent" or self.kind.alerts_on_every_row
            is_new = self.storm.admit(time_s, must_tell=must_tell)
        elif time_s is not None:
            self.storm.pass_time(time_s)
        if is_new:
            self._last_alert = row
        return is_new

    def _continues_last_alert(self, row: Row) -> bool:
        last = self._last_alert
        if last is None or row.key is None or row.key != last.key:
            return False
        return row.t is None or last.t is None or self.shares_alert(last.t, row.t)
