"""Readings to findings for one model: the path that replay, the trainer and the service share."""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import UTC
from typing import Any

from pibayes.base.kind import Configurable, Ending, Row, Severity
from pibayes.base.messages import Language
from pibayes.base.motion import COLUMNS as MOTION_COLUMNS
from pibayes.base.readings import Readings
from pibayes.guard.faults import Faults
from pibayes.guard.motion import MotionGuard
from pibayes.guard.outputs import BREAKER, StormWatch, are_sound
from pibayes.guard.rows import RowGuard
from pibayes.kinds import find_kind
from pibayes.kinds.outages.times import read_time
from pibayes.model.prediction import Prediction
from pibayes.model.scorer import Model

_JUDGED_AFTER_S = 10.0
_JUDGED_AFTER_ROWS = 40


@dataclass(frozen=True, slots=True)
class Finding:
    """A row, what the model made of it, and whether it raises a new alert."""

    row: Row
    prediction: Prediction
    raises_alert: bool
    severity: Severity
    is_scored: bool = True
    """False for a suspicion, or once the breaker has stopped the model: ignore the prediction."""

    @property
    def label(self) -> str:
        return self.prediction.model.alert_label if self.row.suspicion else self.prediction.label

    @property
    def probability(self) -> float | None:
        return self.prediction.probabilities[self.label] if self.is_scored else None

    def reasons(self, language: Language) -> list[str]:
        row = self.row
        first = [why.say(language) for why in (row.urgency, row.suspicion) if why]
        own = self.prediction.explain(language) if self.is_scored else []
        return [*first, *own, *(n.say(language) for n in row.notes)]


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
    """One model's guards, extractor and scorer, and the rule that one event raises one alert."""

    def __init__(self, model: Model, site_settings: Mapping[str, Any] | None = None) -> None:
        """`site_settings` overrule the model's extractor settings."""
        self.model = model
        self.kind = find_kind(model.kind)
        self.extractor = self.kind.make_extractor(
            {**model.extractor_settings, **(site_settings or {})}
        )
        self.observers: list[Callable[[Finding], object]] = []
        """Told of every finding before it is acted on, so they must be quick."""
        self.sound_listeners: list[Callable[[Readings | None], object]] = []
        """Given the readings that the guards pass, and None when the signal stops."""
        self.is_paused = False
        """The guards still watch, but nothing is extracted."""
        self.on_new_model: list[Callable[[], object]] = []
        self._last_alert: Row | None = None
        self._told_early: tuple[str | None, float] | None = None
        self.faults = Faults()
        self.arrival_s: Callable[[], float] | None = None
        """Times a storm of rows that have no `t`."""
        self.motion = MotionGuard(self.faults) if self.kind.columns == MOTION_COLUMNS else None
        self._start_guards()

    def _start_guards(self) -> None:
        """Those that depend on the model. A motion sensor's faults outlast a change of model."""
        model, faults = self.model, self.faults
        self._rows = RowGuard(model, faults) if self.kind.features is None else None
        self.storm = StormWatch(model.name, faults, is_urgent=self.kind.severity == "urgent")
        self.has_scored = False
        self.last_had_evidence = True
        for cause in list(faults.open):
            if self.motion is None or cause in ("breaker", "storm"):
                faults.set(cause, None)

    @property
    def has_judged_inputs(self) -> bool:
        """Whether there were enough readings for "no faults" to mean anything."""
        if self.motion:
            return self.motion.channels.judged_s >= _JUDGED_AFTER_S
        return self._rows is None or self._rows.rows >= _JUDGED_AFTER_ROWS

    @property
    def due_t(self) -> float:
        """No row can come before this time of the signal, while the signal goes on unbroken."""
        return math.inf if self.is_paused else getattr(self.extractor, "due_t", -math.inf)

    def adopt(self, other: "Pipeline") -> None:
        """Take another pipeline's model, of the same kind, and keep the readings that are held."""
        self.model = other.model
        if isinstance(self.extractor, Configurable):
            self.extractor.adopt(other.extractor)
        self._start_guards()
        for action in self.on_new_model:
            action()

    def advance(self, readings: Readings | None) -> list[Finding | Ending]:
        """Findings and endings, in order. None says that the signal has ended or stopped."""
        sound = readings
        if self.motion:
            sound = self.motion.flush() if readings is None else self.motion.feed(readings)
        for listen in self.sound_listeners:
            if sound is not None:
                listen(sound)
            if readings is None:
                listen(None)
        if self.is_paused:
            if self.motion and sound is not None:
                self.motion.forget_losses(sound)
            return []
        items = () if sound is None else self.extractor.feed(sound)
        if readings is None:
            items = [*items, *self.extractor.flush()]
        if (motion := self.motion) and motion.channels.lost_t.size:
            items = [motion.screen_row(i) if isinstance(i, Row) else i for i in items]
            if sound is not None:
                motion.forget_losses(sound)
        if not items:
            return []
        items = [i for i in items if not isinstance(i, Row) or (i.key, i.t) != self._told_early]
        judged = [self.judge(item) if isinstance(item, Row) else item for item in items]
        return [j for j in judged if isinstance(j, Ending) or j.is_scored or j.raises_alert]

    def feed(self, readings: Readings) -> list[Finding]:
        return [item for item in self.advance(readings) if isinstance(item, Finding)]

    def flush(self) -> list[Finding]:
        return [item for item in self.advance(None) if isinstance(item, Finding)]

    def raise_overdue(self, until_t: float) -> list[Finding]:
        """Alert now on a fall, up to `until_t`, that a stalled signal keeps waiting.

        Copies are flushed, so that other impacts get their whole window if the signal goes on.
        """
        if self.is_paused or self.motion is None or self.kind.severity != "urgent":
            return []
        motion = deepcopy(self.motion, {id(self.faults): Faults()})
        extractor = deepcopy(self.extractor)
        held = motion.flush()
        for item in [*(() if held is None else extractor.feed(held)), *extractor.flush()]:
            if not isinstance(item, Row) or item.t is None or item.t > until_t:
                continue
            row = motion.screen_row(item)
            prediction = self.model.predict_one(row.features)
            is_fall = prediction.has_evidence and prediction.label == self.model.alert_label
            if (is_fall or row.suspicion) and not self._continues_last_alert(row):
                self._told_early = (row.key, item.t)
                finding = self.judge(row)
                return [finding] if finding.is_scored or finding.raises_alert else []
        return []

    def judge(self, row: Row) -> Finding:
        """Score one extracted row. Rows must come in the extractor's order."""
        if self._rows and (features := self._rows.screen(row.features)) is not row.features:
            row = replace(row, features=features)
        prediction = self.model.predict_one(row.features)
        if row.suspicion:
            is_new = not self._continues_last_alert(row)
            if raises_alert := self._weather_storm(row, is_new, self.kind.severity):
                self._last_alert = row
            return Finding(row, prediction, raises_alert, self.kind.severity, False)
        if self._trips_breaker(prediction):
            must_tell = self.kind.alerts_on_every_row or row.urgency is not None
            return Finding(row, prediction, must_tell, "urgent" if row.urgency else "high", False)
        has_evidence = prediction.has_evidence
        self.last_had_evidence = has_evidence or self.kind.alerts_on_every_row
        is_alert = prediction.label == self.model.alert_label and has_evidence
        if self._rows:
            self._rows.last_was_alert = is_alert
        severity = "urgent" if row.urgency else self.kind.severity if is_alert else "routine"
        raises_alert = self.kind.alerts_on_every_row or (
            is_alert and not self._continues_last_alert(row)
        )
        raises_alert = self._weather_storm(row, raises_alert, severity)
        if raises_alert:
            self._last_alert = row
        finding = Finding(row, prediction, raises_alert, severity)
        for observe in self.observers:
            observe(finding)
        return finding

    def _trips_breaker(self, prediction: Prediction) -> bool:
        self.has_scored = True
        shares = prediction.probabilities.values()
        if "breaker" not in self.faults.open and not are_sound(shares):
            self.faults.set("breaker", BREAKER.filled(model=self.model.name, total=sum(shares)))
        return "breaker" in self.faults.open

    def _weather_storm(self, row: Row, raises_alert: bool, severity: Severity) -> bool:
        if row.stamp:
            reported = read_time(row.stamp.get("reported"), UTC)
            now_s = reported.timestamp() if reported else None
        else:
            now_s = self.arrival_s() if row.t is None and self.arrival_s else row.t
        if now_s is None:
            return raises_alert
        if raises_alert:
            must_tell = severity == "urgent" or self.kind.alerts_on_every_row
            return self.storm.admit(now_s, must_tell=must_tell)
        self.storm.pass_time(now_s)
        return False

    def _continues_last_alert(self, row: Row) -> bool:
        last = self._last_alert
        if last is None or row.key is None or row.key != last.key:
            return False
        return row.t is None or last.t is None or row.t - last.t < self.kind.merge_window_s
