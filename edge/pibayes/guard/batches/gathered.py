"""A whole recording from batches, for a reader that can wait until the end."""

import numpy as np

from pibayes.base.motion import COLUMNS, Floats
from pibayes.base.readings import Readings
from pibayes.guard.batches.order import BatchOrder


class Gathered:
    def __init__(self) -> None:
        self._order = BatchOrder()
        self._by_clock: dict[int, list[Floats]] = {}

    @property
    def batch_s(self) -> float:
        return self._order.batch_s

    def add(self, readings: Readings, arrival_s: float) -> bool:
        """False if all of them have come before."""
        signal, repeated = np.array([readings[name] for name in COLUMNS]), self._order.repeated
        self._order.add(signal, arrival_s)
        if is_new := self._order.repeated - repeated < signal.shape[1]:
            self._by_clock.setdefault(self._order.clock_starts, []).append(signal)
        return bool(is_new)

    def signal(self) -> Floats:
        """In order, with each reading once."""
        return np.hstack([np.unique(np.hstack(own), axis=1) for own in self._by_clock.values()])
