"""Signal time for a sensor that sends none."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

MIN_SILENCE_S = 0.25
"""Less is the unevenness of a link, and of the reader."""
_BURST_S = 2.0
_MAX_CHUNKS = 512


class CountedClock:
    def __init__(self, rate_hz: float) -> None:
        self.rate_hz = rate_hz
        self.is_used = False
        """Stays False if the sensor turns out to send a time of its own."""
        self._start_s = 0.0
        self._count = 0
        self._arrival_s: float | None = None
        self._gathered_s = self._last_gathered_s = 0.0
        self._chunks: deque[tuple[float, int]] = deque(maxlen=_MAX_CHUNKS)

    def note_arrival(self, arrival_s: float, gathered_s: float = 0.0) -> None:
        """When the next bytes began to come, and for how long they then came without pause.

        Time then jumps over a silence that no readings fill.
        """
        self._arrival_s, self._gathered_s = arrival_s, gathered_s

    def stamp(self, count: int) -> NDArray[np.float64]:
        """The times of the next readings."""
        if self._arrival_s is not None:
            self._start_s += self._lost_s(self._arrival_s, count)
            self._chunks.append((self._arrival_s, count))
            self._last_gathered_s = self._gathered_s
        first, self._count, self.is_used = self._count, self._count + count, True
        times = np.arange(first, self._count, dtype=np.float64) / self.rate_hz
        return times + self._start_s if self._start_s else times

    def set_rate(self, rate_hz: float) -> None:
        """Time goes on from where it is."""
        self._start_s += self._count / self.rate_hz
        self._count, self.rate_hz = 0, rate_hz

    def _lost_s(self, arrival_s: float, count: int) -> float:
        if not self._chunks:
            return 0.0
        last_s, last_count = self._chunks[-1]
        lost_s = arrival_s - last_s - self._last_gathered_s
        if lost_s < MIN_SILENCE_S:
            return 0.0
        # A backlog in this chunk, or a burst just before the silence, accounts for its own time.
        longer_s = self._gathered_s - self._last_gathered_s
        readings = max(count - last_count - longer_s * self.rate_hz, 0)
        for chunk_s, chunk_count in reversed(self._chunks):
            if last_s - chunk_s > _BURST_S:
                break
            readings += chunk_count
            lost_s = min(lost_s, arrival_s - chunk_s - readings / self.rate_hz)
        return lost_s if lost_s >= MIN_SILENCE_S else 0.0
