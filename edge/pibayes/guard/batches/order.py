"""Puts batches back in order, and tells a repeat from a late batch and from a restarted clock."""

import math
from bisect import insort
from collections import deque
from typing import NamedTuple

import numpy as np

from pibayes.base import motion
from pibayes.base.motion import RESET_S, STOP_S, Floats
from pibayes.guard.batches.delay import Delay
from pibayes.guard.batches.history import CONTEXT_S, REMEMBERED_S, History, in_order, span_s

MAX_BATCH_S = 5.0
MIN_WAIT_S = 2.0
"""For a missing batch. It is less than a fall takes to score, so one after the hole is not late."""
MAX_WAIT_S = 10.0
MAX_HELD = 1024
REMEMBERED_BATCHES = 4096
REPLAYED_AFTER_S = 5.0

_MIN_HOLE_S = 0.07
_MIN_REPLAYED = 3
_MAX_LEAD_IN = 2048
_MAX_STRETCHES = 64


class Next(NamedTuple):
    """The signal goes on with these readings."""

    signal: Floats


class Late(NamedTuple):
    """The history has gained readings, or neighbours, between these times, which have passed."""

    from_t: float
    to_t: float


Step = Next | Late


class _Batch(NamedTuple):
    signal: Floats
    arrival_s: float

    @property
    def first_t(self) -> float:
        return self.signal.item(0, 0)

    @property
    def last_t(self) -> float:
        return self.signal.item(0, -1)


class BatchOrder:
    def __init__(self) -> None:
        self.history = History()
        self.delay = Delay()
        self.head_t = math.nan
        """The time of the last reading that has gone on."""
        self.batch_s = 0.0
        self.repeated = 0
        """How many readings were dropped for having come before."""
        self.clock_starts = 0
        self._step_s = 0.0
        self._held: list[_Batch] = []
        self._repeats: deque[_Batch] = deque(maxlen=MAX_HELD)
        self._behind: _Batch | None = None
        """The first of the batches that have come from the past, since any came that did not."""
        self._moved_s = self._filled_s = -math.inf
        self._digests = np.zeros(REMEMBERED_BATCHES, dtype=np.int64)
        self._digest_count = 0
        self._is_cut = True

    @property
    def is_waiting(self) -> bool:
        return bool(self._held)

    def add(self, signal: Floats, arrival_s: float) -> list[Step]:
        steps = []
        for stretch in _stretches(signal):
            steps += self._take(_Batch(stretch, arrival_s))
        return steps + self.release(arrival_s)

    def release(self, now_s: float = math.inf) -> list[Step]:
        """The batches that no longer wait for one before them."""
        steps: list[Step] = []
        while self._held:
            first = self._held[0]
            if not self._follows(self.head_t, first.signal):
                since_s = min(batch.arrival_s for batch in self._held)
                due_s = min(
                    max(since_s, self._moved_s) + self._wait_s(since_s), since_s + MAX_WAIT_S
                )
                held_s = self._held[-1].last_t - first.first_t
                if now_s < due_s and len(self._held) < MAX_HELD and held_s < REMEMBERED_S / 2:
                    break
                self.history.note_hole(self.head_t, first.first_t)
                known = self.history.between(self.head_t, first.first_t)
                known = known[:, (known[0] > self.head_t) & (known[0] < first.first_t)]
                steps += self._go_on(known) if known.size else []
            steps += self._go_on(self._held.pop(0).signal)
        return steps

    def cut(self) -> None:
        """The reader has ended the signal here. If it goes on, a fall may lie across the cut."""
        self._is_cut = True

    def age_s(self, t: float, now_s: float) -> float | None:
        """None if that is not known: a time from long before may be of another clock."""
        is_behind = self._behind is not None and abs(t - self._behind.first_t) < CONTEXT_S
        is_recent = t > self.head_t - REMEMBERED_S and not is_behind
        is_placed = is_recent or self.history.is_near_hole(t, t)
        return self.delay.age_s(t, now_s) if is_placed else None

    def _wait_s(self, now_s: float) -> float:
        """Longer on a link whose missing batches have lately turned up."""
        is_muddled = now_s - self._filled_s < REMEMBERED_S
        return max(MIN_WAIT_S, self.batch_s + 1) * (2 if is_muddled else 1)

    def _take(self, batch: _Batch) -> list[Step]:
        signal, digest = batch.signal, hash(batch.signal.tobytes())
        if (count := signal.shape[1]) > 1:
            self._step_s = span_s(signal) / (count - 1)
        is_next = batch.first_t > self.head_t and self._follows(self.head_t, signal)
        if not is_next and digest in self._digests:
            return self._take_repeat(batch)
        self._digests[self._digest_count % REMEMBERED_BATCHES] = digest
        self._digest_count += 1
        self.batch_s = min(span_s(signal) + self._step_s, MAX_BATCH_S)
        if batch.first_t > self.history.end_t:
            return self._place(batch)
        is_new = self.history.find_new(signal)
        if is_new is None:
            return self._start_clock(batch)
        if not is_new.any():
            return self._take_repeat(batch)
        self.repeated += count - int(is_new.sum())
        places = np.flatnonzero(is_new)
        runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)
        return [step for run in runs for step in self._place(batch._replace(signal=signal[:, run]))]

    def _place(self, batch: _Batch) -> list[Step]:
        self._repeats.clear()
        self.history.add(batch.signal)
        if batch.last_t < self.head_t:
            return self._take_late(batch)
        self._behind = None
        self.delay.note(max([batch.last_t, *(b.last_t for b in self._held[-1:])]), batch.arrival_s)
        if math.isnan(self.head_t) or self._follows(self.head_t, batch.signal):
            self._moved_s = batch.arrival_s
            if self._held:
                self._filled_s = batch.arrival_s
            return self._go_on(batch.signal)
        insort(self._held, batch, key=lambda each: each.first_t)
        return []

    def _go_on(self, signal: Floats) -> list[Step]:
        first_t, last_t = signal.item(0, 0), signal.item(0, -1)
        steps: list[Step] = [Next(signal)]
        if self._is_cut and self.history.between(first_t - STOP_S, first_t - 1e-6).size:
            steps.append(Late(first_t, first_t))
        self.head_t, self._is_cut = last_t, False
        return steps

    def _take_late(self, batch: _Batch) -> list[Step]:
        """Late, or of a clock that has restarted: if only such batches come, it has."""
        steps: list[Step] = [Late(batch.first_t, batch.last_t)]
        first, wait_s = self._behind, max(MIN_WAIT_S, self.batch_s / 2)
        if fills_hole := self.history.is_near_hole(batch.first_t, batch.last_t):
            self._filled_s = batch.arrival_s
            wait_s = self._wait_s(batch.arrival_s)
        if first is None or abs(batch.first_t - first.first_t) > REMEMBERED_S / 2:
            self._behind = batch
        elif batch.arrival_s - first.arrival_s >= wait_s:
            steps += self.release()
            signal = self.history.between(
                min(first.first_t, batch.first_t) - CONTEXT_S, batch.last_t
            )
            self._behind = None
            if not (fills_hole and self.delay.is_known):
                self.delay.forget_clock()
            self.delay.note(batch.last_t, batch.arrival_s)
            steps += self._go_on(signal)
        return steps

    def _take_repeat(self, batch: _Batch) -> list[Step]:
        """A sensor with no noise can restart and say the same again, but no faster than before."""
        self.repeated += batch.signal.shape[1]
        run = self._repeats
        if run and not self._continues_repeats(batch):
            run.clear()
        run.append(batch)
        while batch.last_t - run[0].last_t > REMEMBERED_S / 2:
            run.popleft()
        took_s, covers_s = batch.arrival_s - run[0].arrival_s, batch.last_t - run[0].last_t
        is_paced = took_s >= REPLAYED_AFTER_S and 0.5 < covers_s / took_s < 2
        if not is_paced or len(run) < _MIN_REPLAYED or self.delay.is_catching_up:
            return []
        self.repeated -= run.pop().signal.shape[1]
        return self._start_clock(batch)

    def _continues_repeats(self, batch: _Batch) -> bool:
        last_t = self._repeats[-1].last_t
        return batch.first_t > last_t and self._follows(last_t, batch.signal)

    def _start_clock(self, batch: _Batch) -> list[Step]:
        """The history is of another clock, but for what has led up to this batch."""
        past = np.empty((4, 0))
        if abs(batch.first_t - self.head_t) < RESET_S:
            past = self.history.between(self.head_t - 2 * CONTEXT_S, self.head_t)
            past = past[:, -_MAX_LEAD_IN:].copy()  # A frozen clock comes here with each batch.
        is_led_in = self._repeats and self._continues_repeats(batch)
        batches = [*(self._repeats if is_led_in else ()), batch]
        self.repeated -= sum(each.signal.shape[1] for each in batches[:-1])
        steps = self.release()
        self.history, self.head_t, self._is_cut = History(), math.nan, False
        self.delay.forget_clock()
        if past.size:
            self.history.add(past)
        else:
            self.clock_starts += 1
        return steps + [step for each in batches for step in self._place(each)]

    def _follows(self, last_t: float, signal: Floats) -> bool:
        """A sensor may skip a few readings while it sends a batch."""
        allowed_s = max(_MIN_HOLE_S, 2.5 * self._step_s, min(span_s(signal) / 4, 0.25))
        return signal.item(0, 0) - last_t <= allowed_s


def _stretches(signal: Floats) -> list[Floats]:
    """A batch may hold a garbled time, or a restart."""
    steps_s = np.diff(signal[0])
    if steps_s.size and 0 <= steps_s.min() <= steps_s.max() < STOP_S:
        return [signal]
    signal = signal[:, np.abs(signal[0]) < motion.MAX_TIME_S]
    signal = np.hstack(motion.drop_stray_times(signal, math.nan))
    stretches = [in_order(stretch) for _, stretch in motion.split_at_breaks(signal, math.nan)]
    # Lone readings are garbled if others are not alone. If all are, the guards must see why.
    runs = [each for each in stretches if each.shape[1] > 1]
    return runs if 0 < len(runs) <= _MAX_STRETCHES or not signal.size else [in_order(signal)]
