"""The `falls` kind: one row for every impact in a waist or trunk accelerometer's signal.

A fall that a hole in the signal may hide gets a row too, with a `suspicion`.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pibayes.base import motion
from pibayes.base.errors import PibayesError
from pibayes.base.kind import Kind, Row, Update
from pibayes.base.messages import Message
from pibayes.base.motion import COLUMNS, TIME_SLACK_S, Floats
from pibayes.base.readings import Readings
from pibayes.guard.motion import MotionGuard
from pibayes.guard.splices import SpliceFilter
from pibayes.kinds.falls import gaps as fall_gaps
from pibayes.kinds.falls.aftermath import SAME_FALL_S, STATES, Aftermath
from pibayes.kinds.falls.features import FEATURES
from pibayes.kinds.falls.gaps import (
    MAX_FILLED_S,
    MIN_GAP_S,
    SIDE_S,
    PossibleFall,
    find_filled_gaps,
)
from pibayes.kinds.falls.impacts import JOLT_S, are_worth_a_row, describe_impacts, find_impacts
from pibayes.kinds.falls.posture import Upright
from pibayes.kinds.falls.seconds import Vector
from pibayes.kinds.falls.sensitivity import SITE, odds_factor
from pibayes.kinds.falls.windows import AFTER_S, BEFORE_S

MAX_HELD_SAMPLES = 24_576
"""Over 2 kHz for one impact's window; only a crawling clock reaches it."""

# A gap waits this much longer than an impact at its end, so that the model speaks first.
_GAP_LAG_S = 0.7
_NO_POSTURE = np.full(3, np.nan)
_CHUNK_SAMPLES = 16_384
_FEW_SAMPLES = 64
_MAX_WAITING_SAMPLES = 1024


class FallExtractor:
    """Finds impacts among the raw samples, and describes each on a time grid centred on it.

    No filter or grid runs from the start of the signal, so an impact's row depends only on the
    few seconds around it, and on the posture learnt by then.
    """

    def __init__(self, settings: Mapping[str, Any], upright: Vector | None = None) -> None:
        """`upright` is the wearer's walking posture, where other recordings have shown it."""
        if settings:
            raise PibayesError("a falls model has no extractor settings")
        self._waiting: tuple[list[float], ...] = ([], [], [], [])
        self._undecided: Floats = np.empty((4, 0))
        self._splices = SpliceFilter()
        self._clock_starts = 0
        self._upright = Upright(upright)
        self._aftermath = Aftermath()
        self._last_heard: Floats = np.empty((4, 0))
        """The end of the signal before this stretch."""
        self._ended_in_fall = False
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._start_t = math.nan
        self._signal: Floats = np.empty((4, 0))
        self._previous_t = math.nan
        self._described_until_t = -math.inf
        self._due_t = -math.inf
        """The earliest time of the signal at which the next row can come."""

    def feed(self, readings: Readings) -> list[Row]:
        self._aftermath.forget_old()
        count = len(readings["t"])
        if count > _FEW_SAMPLES:
            rows = self._take_waiting()
            for start in range(0, count, _CHUNK_SAMPLES):
                chunk = [readings[name][start : start + _CHUNK_SAMPLES] for name in COLUMNS]
                rows += self._take(np.array(chunk, dtype=np.float64))
            return rows
        if not count:
            return []
        # A live sensor sends a few readings at a time: keep them in lists until a row can be due.
        t, ax, ay, az = self._waiting
        previous_t = t[-1] if t else self._previous_t
        t += readings["t"].tolist()
        ax += readings["ax"].tolist()
        ay += readings["ay"].tolist()
        az += readings["az"].tolist()
        if previous_t - motion.RESET_S <= t[-1] < self._due_t and len(t) < _MAX_WAITING_SAMPLES:
            return []
        return self._take_waiting()

    def flush(self) -> list[Row]:
        rows = self._take_waiting() + self._take_believed(self._splices.flush())
        rows += self._take_trusted(self._undecided)
        self._undecided = np.empty((4, 0))
        return rows + self._end_stretch()

    @property
    def upright(self) -> Floats | None:
        return self._upright.direction

    def follow(self, alerts: Sequence[Row]) -> list[Update]:
        return self._aftermath.follow(alerts)

    def follow_told(self, row: Row) -> None:
        self._aftermath.follow_told(self._clock_starts, row)

    def _take_waiting(self) -> list[Row]:
        if not self._waiting[0]:
            return []
        signal = np.array(self._waiting, dtype=np.float64)
        self._waiting = ([], [], [], [])
        return self._take(signal)

    def _take(self, signal: Floats) -> list[Row]:
        return self._take_believed(self._splices.feed(motion.drop_impossible(signal)))

    def _take_believed(self, signal: Floats) -> list[Row]:
        possible = np.concatenate((self._undecided, signal), axis=1)
        trusted, self._undecided = motion.drop_stray_times(possible, self._previous_t)
        return self._take_trusted(trusted)

    def _take_trusted(self, signal: Floats) -> list[Row]:
        rows = []
        for after_break, stretch in motion.split_at_breaks(signal, self._previous_t):
            if after_break:
                rows += self._end_stretch()
            if not self._signal.size:
                self._begin_stretch(float(stretch[0, 0]))
            self._previous_t = float(stretch[0, -1])
            self._signal = motion.drop_late(np.concatenate((self._signal, stretch), axis=1))
            self._aftermath.hear(self._clock_starts, self._upright.read(self._signal))
            rows += self._describe_until(float(self._signal[0, -1]) - AFTER_S)
            # The sample just before a window is kept too: to interpolate from, or as a gap's edge.
            t = self._signal[0]
            edge = max(int(t.searchsorted(self._described_until_t - _GAP_LAG_S)) - 1, 0)
            needed = int(t.searchsorted(t[edge] - max(BEFORE_S, MAX_FILLED_S + SIDE_S))) - 1
            self._signal = self._signal[:, max(needed, 0) :][:, -MAX_HELD_SAMPLES:].copy()
        return rows

    def _begin_stretch(self, start_t: float) -> None:
        self._start_t = start_t
        if self._last_heard.size and start_t < self._last_heard[0, -1] - motion.RESET_S:
            self._clock_starts += 1
            self._upright = Upright()  # It may be another recording, or another wearer.

    def _end_stretch(self) -> list[Row]:
        rows = self._describe_until(math.inf) if self._signal.size else []
        if self._signal.shape[1] >= fall_gaps.MIN_SAMPLES:
            self._last_heard = self._before(self._signal.shape[1]).copy()
            fall = fall_gaps.at_end(self._last_heard)
            self._ended_in_fall = fall is not None
            rows += [self._suspect(fall)] if fall else []
        self._start_afresh()
        return rows

    def _describe_until(self, until_t: float) -> list[Row]:
        """Give the rows of new impacts and gaps up to `until_t`, and note when the next is due."""
        signal, t = self._signal, self._signal[0]
        known_until_t = until_t + AFTER_S - JOLT_S
        times, is_slow = find_impacts(signal, self._described_until_t, known_until_t)
        ready = int(times.searchsorted(until_t, side="right"))
        next_t = float(times[ready]) if ready < len(times) else known_until_t
        wanted = are_worth_a_row(signal, times[:ready], is_slow[:ready]).nonzero()[0]
        times, is_slow = times[wanted], is_slow[wanted]
        gaps = (np.flatnonzero(t[1:] - t[:-1] > MIN_GAP_S) + 1).tolist()
        lost_from = {place: place for place in gaps} | find_filled_gaps(signal)
        due = [(impact_t, -1) for impact_t in times.tolist()]
        for place in [0, *lost_from] if t[0] == self._start_t else lost_from:
            gap_t = float(t[place]) + _GAP_LAG_S
            if gap_t > until_t:
                next_t = min(next_t, gap_t)
            elif gap_t > self._described_until_t:
                due.append((gap_t, place))
        # In order of time, since each is judged by the posture that was known then.
        rows, uprights = [], []
        for due_t, place in sorted(due):
            self._upright.advance(due_t - _GAP_LAG_S)
            if place < 0:
                uprights.append(_NO_POSTURE if self.upright is None else self.upright)
            elif fall := self._judge_gap(lost_from.get(place, 0), place):
                rows.append((due_t, self._suspect(fall)))
        if uprights:
            key = str(self._clock_starts)
            impacts = describe_impacts(signal, times, is_slow, np.array(uprights).T, key)
            rows[:0] = zip(times.tolist(), impacts, strict=True)
        self._upright.advance(min(until_t - _GAP_LAG_S, float(t[-1])))
        self._described_until_t = until_t
        self._due_t = next_t + AFTER_S
        return [row for _, row in sorted(rows, key=lambda timed: timed[0])]

    def _judge_gap(self, lost_from: int, place: int) -> PossibleFall | None:
        """The gap before `place`; for a stretch's first, whatever came before the stretch."""
        t = self._signal[0]
        after = self._signal[:, place : t.searchsorted(t[place] + AFTER_S + TIME_SLACK_S)]
        if not place and self._ended_in_fall:
            return None
        before = self._before(lost_from) if place else self._last_heard
        if not before.size:
            return fall_gaps.at_start(after)
        return fall_gaps.across_gap(before, after, self.upright)

    def _before(self, place: int) -> Floats:
        t = self._signal[0]
        return self._signal[:, t.searchsorted(t[place - 1] - SIDE_S) : place]

    def _suspect(self, fall: PossibleFall) -> Row:
        return Row(dict.fromkeys(FEATURES), fall.t, str(self._clock_starts), suspicion=fall.why)


KIND = Kind(
    make_extractor=FallExtractor,
    columns=COLUMNS,
    features=FEATURES,
    severity="urgent",
    headline=Message("Someone may have fallen"),
    nothing_found=Message("No fall was found in {seconds:,.0f} s of readings."),
    merge_window_s=SAME_FALL_S,
    states=STATES,
    site=SITE,
    odds_factor=odds_factor,
    make_guard=lambda _, faults, rate_hz: MotionGuard(faults, rate_hz),
)
