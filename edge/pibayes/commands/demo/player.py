"""Sends motion readings down the serial line at their own pace, and draws them."""

import time

import numpy as np

from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.commands.demo.signal import Series, to_csv
from pibayes.commands.demo.stage import Stage
from pibayes.wire.base import ACCEL_COLUMNS

_TICKS_PER_LINE = 20
_TICK_S = 1 / _TICKS_PER_LINE
_LONGEST_PAUSE_S = 1.0
_BARS = "▁▂▃▄▅▆▇█"
_G_PER_BAR = 0.3

SECOND = Message("  {t:5.0f} s  {bars}  peak {peak_g:.1f} g")


def _steps_s(t: Series, previous_t: float | None) -> Series:
    """How long to wait before each reading. Long gaps and clock resets are not sat through."""
    steps = np.diff(t, prepend=t[0] if previous_t is None else previous_t)
    return np.clip(steps, 0, _LONGEST_PAUSE_S)


class Player:
    """Prints a line for each second, with a bar for the strongest acceleration of each tick."""

    def __init__(self, stage: Stage, speed: float) -> None:
        self._stage = stage
        self._speed = speed
        self._started_s = time.monotonic()
        self._played_s = 0.0
        self._previous_t: float | None = None
        self._line_number = 0
        self._line_t = 0.0
        self._peaks_g: dict[int, float] = {}

    def play(self, readings: Readings) -> None:
        t = readings["t"]
        played_s = self._played_s + np.cumsum(_steps_s(t, self._previous_t))
        self._played_s, self._previous_t = float(played_s[-1]), float(t[-1])
        magnitude_g = np.hypot.reduce([readings[axis] for axis in ACCEL_COLUMNS])
        ticks = (played_s / _TICK_S + 1e-6).astype(int)
        for batch in np.split(np.arange(len(t)), np.flatnonzero(np.diff(ticks)) + 1):
            tick = int(ticks[batch[0]])
            self._note(tick, float(t[batch[0]]), float(magnitude_g[batch].max()))
            self._stage.listen_until(self._started_s + tick * _TICK_S / self._speed)
            part = {name: column[batch] for name, column in readings.items()}
            self._stage.send(to_csv(part, header=False))

    def end_line(self) -> None:
        if self._peaks_g:
            bars = "".join(_bar(self._peaks_g.get(place)) for place in range(_TICKS_PER_LINE))
            self._stage.say(SECOND, t=self._line_t, bars=bars, peak_g=max(self._peaks_g.values()))
            self._peaks_g = {}

    def _note(self, tick: int, t: float, peak_g: float) -> None:
        line_number, place = divmod(tick, _TICKS_PER_LINE)
        if line_number != self._line_number:
            self.end_line()
        if not self._peaks_g:
            self._line_number, self._line_t = line_number, t
        self._peaks_g[place] = max(peak_g, self._peaks_g.get(place, 0.0))


def _bar(peak_g: float | None) -> str:
    return " " if peak_g is None else _BARS[int(min(peak_g / _G_PER_BAR, len(_BARS) - 1))]
