"""Which way is up, learnt from the wearer's own walking.

A wrong answer would make someone who stands look as if already lying, so any doubt gives None.
"""

import math
from collections import deque

import numpy as np

from pibayes.base.motion import Floats, direction
from pibayes.kinds.falls.seconds import Second, SecondReader, Vector, apart_deg

SAME_WAY_DEG = 30.0
COUNT_TO_LEARN, COUNT_TO_RELEARN = 2, 5
"""Of a Walk: 5 s of walking teach, and 8 s overrule what was known."""
LONG_SILENCE_S = 120.0
"""Time enough to take the sensor off and put it on again."""

# A sleeper can lie as still as a table, so it is what follows that tells them apart: a turn in bed
# moves the sensor by up to 260 degrees.
RESTING_DEG_S, REST_S = 1.0, 15
HANDLED_DEG, HANDLING_S = 360.0, 10

_MAX_PAUSE_S = 6
"""Turning round breaks the rhythm, and so spoils this many stretches."""
_NEW_SHARE = 0.2


class Walk:
    """The latest run of walking in one posture."""

    def __init__(self) -> None:
        self.posture: Vector = (0.0, 0.0, 0.0)
        self.count = 0
        """How many of its seconds were found to end a stretch of walking; 0 once it is over."""
        self._last_t = -math.inf

    def take(self, second: Second) -> None:
        if not 0 < second.start_t - self._last_t <= _MAX_PAUSE_S:
            self.count = 0
        if second.walk:
            is_same = self.count and apart_deg(self.posture, second.walk) < SAME_WAY_DEG / 2
            self.count = self.count + 1 if is_same else 1
            self.posture, self._last_t = second.walk, second.start_t


class Upright:
    """Which way gravity points when the wearer walks: a sensor may be worn any way up."""

    def __init__(self, known: Vector | None = None) -> None:
        self.direction: Floats | None = None if known is None else np.array(known)
        """Of unit length, as it was known at the latest `until_t`."""
        self._reader = SecondReader()
        self._changes: deque[tuple[float, Vector | None]] = deque()
        self._known = known
        self._is_doubted = False
        self._walk = Walk()
        self._heard_t = math.inf
        self._rested_s = 0
        self._rested_until_t = -math.inf
        self._turned_deg = 0.0

    def advance(self, until_t: float) -> None:
        """Bring `direction` up to `until_t`, within what has been read. It never goes back."""
        while self._changes and self._changes[0][0] <= until_t:
            _, up = self._changes.popleft()
            self.direction = None if up is None else np.array(up)

    def read(self, signal: Floats) -> list[tuple[Second, Vector | None]]:
        """The new seconds of an unbroken signal, each with what was then known to be up."""
        if not signal.size:
            return []
        if signal[0, 0] - self._heard_t > LONG_SILENCE_S:
            self._known = None
            self._changes.append((self._heard_t, None))
        self._heard_t = float(signal[0, -1])
        seconds = []
        for second in self._reader.read(signal):
            before = self._trusted
            self._watch_for_handling(second)
            self._follow_walk(second)
            if self._trusted != before:
                self._changes.append((second.start_t + 1, self._trusted))
            seconds.append((second, self._trusted))
        return seconds

    @property
    def _trusted(self) -> Vector | None:
        return None if self._is_doubted else self._known

    def _watch_for_handling(self, second: Second) -> None:
        self._rested_s = self._rested_s + 1 if second.turn_deg < RESTING_DEG_S else 0
        if self._rested_s >= REST_S:
            self._rested_until_t, self._turned_deg = second.start_t, 0.0
        elif second.start_t - self._rested_until_t <= HANDLING_S and not second.walk:
            self._turned_deg += second.turn_deg
            if self._turned_deg > HANDLED_DEG:
                self._known = None

    def _follow_walk(self, second: Second) -> None:
        walk, known = self._walk, self._known
        walk.take(second)
        if not second.walk or walk.count < COUNT_TO_LEARN:
            return
        if known and apart_deg(known, walk.posture) < SAME_WAY_DEG:
            # Slowly, so that a few stairs do not tilt it.
            blend = (1 - _NEW_SHARE) * np.array(known) + _NEW_SHARE * np.array(walk.posture)
            self._known, self._is_doubted = tuple(direction(blend).tolist()), False
        elif known and walk.count < COUNT_TO_RELEARN:
            self._is_doubted = True
        else:
            self._known, self._is_doubted = walk.posture, False
