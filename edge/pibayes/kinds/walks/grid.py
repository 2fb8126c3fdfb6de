"""Readings, however they are timed and batched, as quarter-second blocks on an even grid."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pibayes.base import motion
from pibayes.base.motion import COLUMNS, Floats
from pibayes.base.readings import Readings

RATE_HZ = 100
BLOCK_SAMPLES = 25
BLOCK_S = BLOCK_SAMPLES / RATE_HZ

_HOLE_S = 0.5 + motion.TIME_SLACK_S
_CHUNK_SAMPLES = 1024


class Block(NamedTuple):
    t: float
    accel_g: Floats
    """Of shape (3, BLOCK_SAMPLES)."""
    has_hole: bool
    """Readings were lost here for long enough to hide a step."""


class Grid:
    """Gives blocks, and None wherever the signal stopped or its clock was reset."""

    def __init__(self) -> None:
        self._waiting: tuple[list[float], ...] = ([], [], [], [])
        self._undecided: Floats = np.empty((4, 0))
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._signal: Floats = np.empty((4, 0))
        self._previous_t = self._origin_t = self._due_t = math.nan
        self._blocks_given = 0

    def feed(self, readings: Readings) -> Iterator[Block | None]:
        for start in range(0, len(readings["t"]), _CHUNK_SAMPLES):
            # A live sensor sends a few readings at a time: keep them in lists until a block is due.
            for name, waiting in zip(COLUMNS, self._waiting, strict=True):
                waiting += readings[name][start : start + _CHUNK_SAMPLES].tolist()
            t = self._waiting[0]
            if len(t) >= _CHUNK_SAMPLES or not self._previous_t <= t[-1] < self._due_t:
                yield from self._take_waiting()

    def flush(self) -> Iterator[Block | None]:
        yield from self._take_waiting()
        yield from self._take_trusted(self._undecided)
        self._undecided = np.empty((4, 0))
        self._start_afresh()
        yield None

    def _take_waiting(self) -> Iterator[Block | None]:
        signal = motion.drop_impossible(np.array(self._waiting, dtype=np.float64))
        self._waiting = ([], [], [], [])
        trusted, self._undecided = motion.drop_stray_times(
            np.hstack((self._undecided, signal)), self._previous_t
        )
        yield from self._take_trusted(trusted)

    def _take_trusted(self, signal: Floats) -> Iterator[Block | None]:
        for after_break, stretch in motion.split_at_breaks(signal, self._previous_t):
            if after_break:
                self._start_afresh()
                yield None
            if not self._signal.size:
                self._origin_t = float(stretch[0, 0])
            self._previous_t = float(stretch[0, -1])
            self._signal = motion.drop_late(np.hstack((self._signal, stretch)))
            yield from self._cut_blocks()

    def _cut_blocks(self) -> Iterator[Block]:
        t = self._signal[0]
        holes = [(t[last], t[last + 1]) for last in np.flatnonzero(np.diff(t) > _HOLE_S)]
        while True:
            first = self._blocks_given * BLOCK_SAMPLES
            times = self._origin_t + np.arange(first, first + BLOCK_SAMPLES) / RATE_HZ
            start_t = float(times[0])
            self._due_t = self._origin_t + (first + BLOCK_SAMPLES) / RATE_HZ
            if t[-1] < self._due_t:
                break
            self._blocks_given += 1
            has_hole = any(lost < self._due_t and start_t < resumed for lost, resumed in holes)
            yield Block(start_t, motion.resample(self._signal, times), has_hole)
        needed = max(int(np.searchsorted(t, start_t)) - 1, 0)
        self._signal = self._signal[:, needed:][:, -_CHUNK_SAMPLES:]
