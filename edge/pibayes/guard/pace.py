"""The real rate of a sensor that has no clock, from when its readings arrive."""

import statistics
from collections import deque

from pibayes.base.messages import Message

WINDOW_S = 1.5
WINDOWS = 3
PAUSE_S = 3.0
MAX_REAL_HZ = 250.0
"""Anything faster is taken for a recording that is being played at speed."""

_STEADY = 1.2
_DIFFERENT = 1.15

WRONG_RATE = Message(
    "About {real_hz:g} readings come each second, but rate_hz is {stated_hz:g}. "
    "The measured rate is used. Make the sensor and rate_hz agree."
)


class Pace:
    """Believes only a rate that holds steady, so that a burst or a dropout changes nothing."""

    def __init__(self, stated_hz: float) -> None:
        self.stated_hz = stated_hz
        self.rate_hz = stated_hz
        """The rate to keep time by: the stated one, unless it has proved wrong."""
        self.is_measured = False
        self._rates_hz: deque[float] = deque(maxlen=WINDOWS)
        self._start_s = self._last_s = -float("inf")
        self._count = 0

    def feed(self, count: int, arrival_s: float) -> None:
        if arrival_s - self._last_s > PAUSE_S:
            self._start_s, self._count = arrival_s, 0
        elif arrival_s - self._start_s >= WINDOW_S:
            self._rates_hz.append(self._count / (arrival_s - self._start_s))
            self._start_s, self._count = arrival_s, 0
            if len(self._rates_hz) == WINDOWS:
                self.conclude()
        self._count += count
        self._last_s = arrival_s

    @property
    def steady_hz(self) -> float | None:
        """The rate of arrival so far, or None unless it has held steady."""
        if not self._rates_hz or max(self._rates_hz) > _STEADY * min(self._rates_hz):
            return None
        return statistics.fmean(self._rates_hz)

    def conclude(self) -> None:
        """Judge by what there is."""
        if (real_hz := self.steady_hz) is None:
            return
        self.is_measured = True
        if real_hz > MAX_REAL_HZ or not rates_differ(real_hz, self.stated_hz):
            self.rate_hz = self.stated_hz
        elif rates_differ(real_hz, self.rate_hz):
            self.rate_hz = float(f"{real_hz:.2g}")


def rates_differ(first_hz: float, second_hz: float) -> bool:
    return max(first_hz, second_hz) > _DIFFERENT * min(first_hz, second_hz)
