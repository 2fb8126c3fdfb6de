"""A motion sensor whose signal comes in batches through a broker, and so in any order."""

import base64
import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pibayes.base.kind import Row, Update
from pibayes.base.messages import Message
from pibayes.base.motion import as_readings, as_signal
from pibayes.base.readings import Readings
from pibayes.guard.batches.delay import LATE_S
from pibayes.guard.batches.history import CONTEXT_S, REMEMBERED_S
from pibayes.guard.batches.late import REACH_S, LateParts, Window
from pibayes.guard.batches.order import MAX_WAIT_S, BatchOrder, Next, Step
from pibayes.pipeline import Finding, Pipeline, Result, findings_in
from pibayes.sensors.sensor import FLUSH_AFTER_QUIET_S, STALL_CHECK_INTERVAL_S, Sensor
from pibayes.service.config import SensorConfig
from pibayes.service.store.notes import Notes
from pibayes.sources import Data, Event
from pibayes.wire.base import Dated, Parser
from pibayes.wire.notices import WearableNotice

TICK_S = 0.25
ON_TIME_S = 4.0
"""Besides a batch's own length. An alert that is later than this says so."""
TAIL_S = 6.0
"""Of the signal, kept over a restart, so that a fall across one is still whole."""
MAX_TOLD = 32
REMEMBER_AFTER_S = 3.0
"""So that the write holds no alert up. After a crash, twice is better than never."""
DOUBT_S = 10.0
"""A possible fall that rests on a missing batch waits this long for it."""

_UNBROKEN_S = 1.0
_WHOLE_S = 0.1

SECONDS_LATE = Message("The signal came late: it happened about {count} seconds before then.")
MINUTES_LATE = Message("The signal came late: it happened about {count} minutes before then.")
AGE_UNKNOWN = Message("The signal came late: how long before then it happened is not known.")


class BatchedSensor(Sensor):
    """The pipelines get the signal in order. What comes too late for that is scored beside them."""

    def __init__(
        self,
        *parts: Any,
        notes: Notes,
        on_notice: Callable[[SensorConfig, WearableNotice], None],
        **others: Any,
    ) -> None:
        def pass_on_notice(config: SensorConfig, notice: WearableNotice) -> None:
            if self._is_news(notice):
                on_notice(config, notice)

        super().__init__(*parts, notes=notes, on_notice=pass_on_notice, **others)
        self._notes = notes
        self._note_name = f"batches/{self.config.name}"
        self._order = BatchOrder()
        self._late = LateParts()
        self._told: deque[tuple[str, list[float]]] = deque(maxlen=MAX_TOLD)
        """For each alert, its model and a reading at its time: a time alone may be any clock's."""
        self._doubts: list[tuple[Pipeline, Finding]] = []
        self._doubted_t = -math.inf
        self._late_falls: deque[tuple[Pipeline, Row]] = deque(maxlen=MAX_TOLD)
        self._has_recalled = self._is_ticking = self._is_last_stored = False
        self._chunk, self._has_readings, self._is_repeat = b"", False, False
        self._came_late_s = -math.inf
        self._calls: deque[int] = deque(maxlen=MAX_TOLD)

    def hear(self, event: Event) -> None:
        if isinstance(event, Data):
            self._chunk, self._has_readings, self._is_repeat = event.chunk, False, False
            if event.was_kept:
                self._order.delay.note_backlog(event.arrival_s)
        super().hear(event)

    def counters(self) -> dict[str, object]:
        return {**super().counters(), "repeated": self._order.repeated}

    def flush(self) -> None:
        self._follow(self._order.release())
        super().flush()
        self._order.cut()
        self._score_late(math.inf)

    def stop(self) -> None:
        super().stop()
        while self._doubts:
            self._settle(self._doubts[0])
        self._remember()
        self._is_last_stored = True

    def _read(self, readings: Readings, now_s: float, arrival_s: float) -> None:
        if not self._has_recalled:
            self._has_recalled = True
            self._loop.attempt(self._recall)
        order, history, repeated = self._order, self._order.history, self._order.repeated
        clock_starts = order.clock_starts
        steps = order.add(as_signal(readings), arrival_s)
        self._has_readings, self._is_repeat = True, order.repeated - repeated >= len(readings["t"])
        self._supervisor.discount(order.repeated - repeated)
        age_s = order.delay.age_s(readings["t"][-1], arrival_s)
        if age_s is None or age_s > LATE_S:
            self._came_late_s = now_s
        if order.clock_starts != clock_starts:
            for window in self._late.take(history, math.nan, math.inf):
                self._score(window)
            self._told.clear()
            self._late_falls.clear()
        if not self._is_repeat and not order.delay.is_catching_up:
            self._supervisor.presence.read(now_s)
        self._follow(steps, arrival_s)
        self._score_late(now_s)
        self._keep_ticking()

    def _is_news(self, notice: WearableNotice) -> bool:
        """In doubt, a call for help counts and a `cancel` does not."""
        if notice.word == "cancel":
            # One that comes alone is dated by its arrival, which needs a link that is on time.
            is_muddled = self._loop.clock.monotonic_s() - self._came_late_s < MAX_WAIT_S
            is_undated = (self._order.delay.is_catching_up or is_muddled) and not self._has_readings
            return not (self._is_repeat or is_undated)
        was_heard = self._is_repeat and hash(self._chunk) in self._calls
        self._calls.append(hash(self._chunk))
        return not was_heard

    def _follow(self, steps: list[Step], arrival_s: float | None = None) -> None:
        now_s = self._loop.clock.monotonic_s()
        for step in steps:
            if not isinstance(step, Next):
                self._late.add(step.from_t, step.to_t, now_s)
                continue
            readings = as_readings(step.signal)
            self._take(readings, now_s)
            if not self._order.delay.is_catching_up:
                self._supervisor.read(readings, now_s, now_s if arrival_s is None else arrival_s)

    def _keep_ticking(self) -> None:
        if not self._is_ticking and (self._order.is_waiting or self._late):
            self._is_ticking = True
            self._loop.call_later(TICK_S, self._tick)

    def _tick(self) -> None:
        self._is_ticking, now_s = False, self._loop.clock.monotonic_s()
        self._follow(self._order.release(now_s))
        self._score_late(now_s)
        self._keep_ticking()

    def _quiet_s(self) -> float:
        """From about when the next batch was due. While one is awaited, it has not ended."""
        quiet_s = super()._quiet_s() - max(self._order.batch_s - STALL_CHECK_INTERVAL_S, 0.0)
        if self._order.is_waiting:
            quiet_s = min(quiet_s, FLUSH_AFTER_QUIET_S - STALL_CHECK_INTERVAL_S)
        return round(quiet_s, 3)  # A wait too short to add to the clock would never end.

    def _score_late(self, now_s: float) -> None:
        if self._late:
            head_t = self._order.head_t if self._needs_flush else math.nan
            for window in self._late.take(self._order.history, head_t, now_s):
                self._score(window)
                for pipeline, row in self._late_falls:
                    if 0 <= window.to_t - (row.t or 0.0) <= 2 * REMEMBERED_S:
                        self._look_back(pipeline, row)

    def _fresh(self, pipeline: Pipeline) -> Pipeline:
        return Pipeline(pipeline.model, rate_hz=self.config.rate_hz)

    def _score(self, window: Window) -> None:
        readings = as_readings(window.signal)
        for pipeline in self.pipelines:
            if pipeline.kind.severity != "urgent" or pipeline.is_paused:
                continue
            fresh = self._fresh(pipeline)
            results = fresh.feed(readings) + (fresh.flush() if window.is_whole else [])
            for finding in findings_in(results):
                is_inside = window.from_t <= (finding.row.t or 0.0) <= window.to_t
                is_alert = finding.raises_alert and (finding.is_scored or window.is_whole)
                if is_inside and is_alert and not self._was_told(pipeline, finding):
                    self._on_readings(self.config, readings)  # For the signal kept with the alert.
                    self._raise(pipeline, finding, is_sure=self._is_whole(finding.row.t or 0.0))

    def _raise(self, pipeline: Pipeline, finding: Finding, *, is_sure: bool) -> None:
        vet = self._tell_once if is_sure else self._vet
        vetted = vet(pipeline, finding)
        super()._advance(pipeline, lambda _: [vetted])
        if isinstance(vetted, Finding) and vetted.raises_alert:
            pipeline.follow(finding.row)
            self._late_falls.append((pipeline, finding.row))
            self._loop.call_later(0, partial(self._look_back, pipeline, finding.row))

    def _look_back(self, pipeline: Pipeline, fall: Row) -> None:
        """The pipeline follows a late fall only from now on, and the wearer may be up already."""
        signal = self._order.history.between((fall.t or 0.0) - CONTEXT_S, self._order.head_t)
        if signal.size:
            fresh = self._fresh(pipeline)
            fresh.follow(fall)
            updates = [each for each in fresh.feed(as_readings(signal)) if isinstance(each, Update)]
            latest = [each for each in updates if (each.key, each.t) == (fall.key, fall.t)][-1:]
            super()._advance(pipeline, lambda _: [*latest])

    def _advance(self, pipeline: Pipeline, step: Callable[[Pipeline], list[Result]]) -> None:
        super()._advance(pipeline, lambda _: [self._vet(pipeline, each) for each in step(pipeline)])

    def _vet(self, pipeline: Pipeline, result: Result) -> Result:
        """An alert is raised once, and says how old it is."""
        if not isinstance(result, Finding) or result.severity != "urgent":
            return result
        t, history = result.row.t or 0.0, self._order.history
        # The pipeline takes a possible fall that is held back for one that was told.
        if not result.raises_alert and abs(t - self._doubted_t) >= pipeline.kind.merge_window_s:
            return result
        if not result.is_scored and history.is_near_hole(t, t):
            self._doubts.append(doubt := (pipeline, result))
            self._doubted_t = t
            self._loop.call_later(DOUBT_S, partial(self._settle, doubt))
            return replace(result, raises_alert=False)
        return self._tell_once(pipeline, result)

    def _settle(self, doubt: tuple[Pipeline, Finding]) -> None:
        if not self._doubts or self._doubts[0] is not doubt:
            return
        pipeline, finding = self._doubts.pop(0)
        if not self._is_whole(t := finding.row.t or 0.0):
            self._raise(pipeline, finding, is_sure=True)
        else:
            signal = self._order.history.between(t - CONTEXT_S, t + CONTEXT_S)
            self._score(Window(signal, t - REACH_S, t + REACH_S, is_whole=True))

    def _is_whole(self, t: float) -> bool:
        times = self._order.history.between(t - REACH_S, t + REACH_S)[0]
        return bool(np.diff([t - REACH_S, *times, t + REACH_S]).max() < _WHOLE_S)

    def _tell_once(self, pipeline: Pipeline, result: Finding) -> Finding:
        if self._was_told(pipeline, result):
            return replace(result, raises_alert=False)
        t = result.row.t or 0.0
        if (near := self._order.history.between(t - REACH_S, t + REACH_S)).size:
            self._told.append((pipeline.model.name, near[:, abs(near[0] - t).argmin()].tolist()))
            self._loop.call_later(REMEMBER_AFTER_S, self._remember)
        return replace(result, raises_alert=True, lateness=self._lateness(t))

    def _was_told(self, pipeline: Pipeline, finding: Finding) -> bool:
        history, t = self._order.history, finding.row.t or 0.0
        for model, reading in self._told:
            low_t, high_t = sorted((t, reading[0]))
            is_near = pipeline.shares_alert(low_t, high_t)
            if model == pipeline.model.name and is_near and history.holds(reading):
                times = [low_t, *history.between(low_t, high_t)[0], high_t]
                is_one_signal = np.diff(times).max() < _UNBROKEN_S or history.is_near_hole(t, t)
                if is_one_signal or high_t - low_t < REACH_S:
                    return True
        return False

    def _lateness(self, t: float) -> Message | None:
        clock, expected_s = self._loop.clock, ON_TIME_S + self._order.batch_s
        age_s = self._order.age_s(t, clock.monotonic_s())
        if age_s is None:
            return AGE_UNKNOWN
        if age_s >= 120:
            return MINUTES_LATE.filled(count=round(age_s / 60))
        return SECONDS_LATE.filled(count=round(age_s)) if age_s > expected_s else None

    @property
    def _epoch_s(self) -> float:
        """A phone's times count from the first that this run heard."""
        return (self._parser.epoch_s if isinstance(self._parser, Dated) else None) or 0.0

    def _remember(self) -> None:
        if self._is_last_stored or not self._has_recalled:
            return
        head_t = self._order.head_t
        tail = self._order.history.between(head_t - TAIL_S, head_t)
        entry = {
            "epoch_s": self._epoch_s,
            "tail": base64.b64encode(tail.astype("<f8").tobytes()).decode(),
            "told": list(self._told),
        }
        self._notes.write(self._note_name, entry)

    def _recall(self) -> None:
        if not (entry := self._notes.read(self._note_name)):
            return
        shift_s = entry["epoch_s"] - self._epoch_s
        self._told += [(model, [t + shift_s, *axes]) for model, (t, *axes) in entry["told"]]
        tail = np.frombuffer(base64.b64decode(entry["tail"]), "<f8").reshape(4, -1).copy()
        tail[0] += shift_s
        if tail.size:
            self._order.history.add(tail)


def make_sensor(
    config: SensorConfig, parser: Parser, pipelines: Sequence[Pipeline], **others: Any
) -> Sensor:
    is_batched = config.topic and any(pipeline.kind.columns for pipeline in pipelines)
    return (BatchedSensor if is_batched else Sensor)(config, parser, pipelines, **others)
