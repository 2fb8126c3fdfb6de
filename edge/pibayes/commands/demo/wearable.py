"""A simulated wearable that runs for ever, and whose wearer can be given something to do."""

import itertools
from collections.abc import Sequence

import numpy as np

from pibayes.commands.demo.signal import Movement, Signal, simulate, to_csv
from pibayes.wire.base import ACCEL_COLUMNS


class Wearable:
    def __init__(self, habit: Sequence[Movement], rate_hz: int, first_seed: int = 0) -> None:
        self._habit = habit
        self._rate_hz = rate_hz
        self._seeds = itertools.count(first_seed)
        self._rows_sent = 0
        self._planned_g = np.empty((0, 3))

    @property
    def signal_s(self) -> float:
        return self._rows_sent / self._rate_hz

    @property
    def is_idle(self) -> bool:
        """Whether the next readings start the habit afresh."""
        return not len(self._planned_g)

    def play(self, signal: Signal) -> None:
        """At once, in place of whatever was planned."""
        self._planned_g = np.column_stack([signal.readings[axis] for axis in ACCEL_COLUMNS])

    def do(self, movements: Sequence[Movement], *, then: Sequence[Movement] = ()) -> None:
        """`then` becomes the habit: what is repeated when there is nothing else to do."""
        self._habit = then or self._habit
        self.play(simulate(movements, rate_hz=self._rate_hz, seed=next(self._seeds)))

    def read(self, duration_s: float) -> bytes:
        """The next lines, which stop short where a plan ends."""
        if self.is_idle:
            self.do(self._habit)
        now_g, self._planned_g = np.split(self._planned_g, [round(duration_s * self._rate_hz)])
        t = (self._rows_sent + np.arange(len(now_g))) / self._rate_hz
        self._rows_sent += len(now_g)
        return to_csv({"t": t, **dict(zip(ACCEL_COLUMNS, now_g.T, strict=True))}, header=False)
