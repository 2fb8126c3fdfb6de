"""The few seconds of motion around an event, packed small."""

from collections import deque

import numpy as np

from pibayes.base import motion
from pibayes.base.export_format import AFTER_S, BEFORE_S, pack
from pibayes.base.readings import Readings

_MAX_HELD_SAMPLES = 2000
"""Ten seconds at 200 Hz."""


class RecentSignal:
    def __init__(self) -> None:
        self._batches: deque[Readings] = deque()
        self._marks: deque[str | None] = deque()
        self._older_samples = 0

    @property
    def marks(self) -> set[str]:
        return set(filter(None, self._marks))

    def forget(self, marks: set[str]) -> None:
        if marks & self.marks:
            self.forget_all()

    def forget_all(self) -> None:
        self._batches, self._marks, self._older_samples = deque(), deque(), 0

    def add(self, readings: Readings, mark: str | None = None) -> None:
        """The newest batch is held whole and besides the limit, since its events come next.

        `mark` tells later whose readings they were.
        """
        batches = self._batches
        if batches:
            self._older_samples += len(batches[-1]["t"])
            while self._older_samples - len(batches[0]["t"]) >= _MAX_HELD_SAMPLES:
                self._older_samples -= len(batches.popleft()["t"])
                self._marks.popleft()
        batches.append(readings)
        self._marks.append(mark)

    def copy(self) -> "RecentSignal":
        """The signal as it stands, to be packed later. Quick, since the batches are shared."""
        other = RecentSignal()
        other._batches, other._older_samples = self._batches.copy(), self._older_samples
        return other

    def around(self, t: float | None) -> bytes | None:
        """With no `t`, the latest seconds."""
        if not self._batches:
            return None
        held = np.array(
            [np.concatenate([b[name] for b in self._batches]) for name in motion.COLUMNS]
        )
        held = motion.drop_impossible(held)
        # Only where the clock starts again, since a fall may lie within a gap.
        resets = np.flatnonzero(np.diff(held[0]) < -motion.RESET_S) + 1
        for stretch in reversed(np.split(held, resets, axis=1) if held.size else ()):
            centre = stretch[0, -1] - AFTER_S if t is None else t
            if t is None or stretch[0, 0] <= t <= stretch[0, -1]:
                stretch[0] -= centre
                window = stretch[:, (stretch[0] >= -BEFORE_S) & (stretch[0] <= AFTER_S)]
                return pack(window)
        return None
