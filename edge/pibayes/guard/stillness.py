"""Tells a worn sensor's movement from its noise, a few seconds at a time. It reads no clock."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pibayes.base.motion import COLUMNS, RESET_S, STOP_S, Floats, drop_impossible, magnitude
from pibayes.base.readings import Readings
from pibayes.guard.repeats import is_repeated

SPELL_S = 5.0
SLICE_S = 0.2
"""Averaging over this removes noise and the hum of traffic or machines, and keeps steps."""
MOVED_SHARE = 0.08
"""Of gravity, so that a wrong unit changes nothing. It is a tilt of about five degrees."""
MIN_MOVED_SLICES = 8
"""In one spell. A knock or a glitch is over sooner."""

# The resting position follows drift within a minute or so, but not a slow roll in bed.
_FOLLOW_SHARE = 0.1
# Beyond these ratios, it is a marker or another unit, and not gravity.
_SLICE_RATIO, _SPELL_RATIO = 3.0, 1.5
_MAX_SPELL_READINGS = 32_768


class Spell(NamedTuple):
    seconds: float
    """Of signal, without its gaps."""
    has_moved: bool


class Stillness:
    def __init__(self) -> None:
        self._waiting: list[Readings] = []
        self._waiting_count = 0
        self._spell_number = math.nan
        self._last_t = math.nan
        self._rest: Floats | None = None

    def feed(self, readings: Readings) -> Iterator[Spell]:
        """The spells that these readings complete, however they were batched."""
        if not len(t := readings["t"]):
            return
        self._waiting.append(readings)
        self._waiting_count += len(t)
        if t.item(-1) // SPELL_S == self._spell_number and not self._is_full:
            return
        columns = [np.concatenate([batch[name] for batch in self._waiting]) for name in COLUMNS]
        signal = drop_impossible(np.array(columns))
        *spells, last = np.split(signal, _changes(signal[0] // SPELL_S), axis=1)
        self._waiting, self._waiting_count = [dict(zip(COLUMNS, last, strict=True))], len(last[0])
        self._spell_number = t.item(-1) // SPELL_S
        if self._is_full:  # Its clock stands still.
            self._waiting, self._waiting_count = [], 0
        for spell in spells:
            steps_s = np.diff(spell[0], prepend=self._last_t)
            self._last_t = spell.item(0, -1)
            seconds = float(steps_s[(steps_s > -RESET_S) & (steps_s < STOP_S)].sum())
            yield Spell(seconds, self._has_moved(spell))

    @property
    def _is_full(self) -> bool:
        return self._waiting_count > _MAX_SPELL_READINGS

    def _has_moved(self, spell: Floats) -> bool:
        starts = np.concatenate(([0], _changes(spell[0] // SLICE_S)))
        if len(starts) < MIN_MOVED_SLICES:
            return False
        slices = np.add.reduceat(spell[1:], starts, axis=1) / np.diff(starts, append=len(spell[0]))
        if is_repeated(spell[1:]):  # A receiver's last packet may shake for ever.
            slices[:] = spell[1:].mean(axis=1, keepdims=True)
        middle = np.sort(slices)[:, len(starts) // 2]
        gravity, rest = math.hypot(*middle), self._rest
        if rest is None or not gravity / _SPELL_RATIO < math.hypot(*rest) < gravity * _SPELL_RATIO:
            rest = middle
        self._rest = rest + _FOLLOW_SHARE * (middle - rest)
        moved = slices[:, magnitude(slices - rest[:, np.newaxis]) > MOVED_SHARE * gravity]
        if moved.shape[1] < MIN_MOVED_SLICES:
            return False
        sizes = magnitude(moved)
        is_real = (sizes > gravity / _SLICE_RATIO) & (sizes < gravity * _SLICE_RATIO)
        if np.count_nonzero(is_real) < MIN_MOVED_SLICES:
            return False
        self._rest = middle
        return True


def _changes(numbers: Floats) -> NDArray[np.intp]:
    return np.flatnonzero(numbers[1:] != numbers[:-1]) + 1
