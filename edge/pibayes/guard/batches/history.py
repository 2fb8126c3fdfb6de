"""The readings that have come lately, by their own time."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pibayes.base.motion import Floats

REMEMBERED_S = 60.0
MAX_READINGS = 32_768
CONTEXT_S = 7.0
"""How much is needed on each side of some readings, to score all that they bear on."""
MAX_HOLES = 16

_MAX_BLOCKS = 512
_BLOCK_READINGS = 256
_JOINED_S = 0.1
_ROUNDING_S = 0.0001
_MIN_CLASHES = 3
# Of the time between readings. Another clock's readings are never over a half from these.
_SAME_MOMENT = 0.55


class _Shelf:
    """Blocks of readings, in the order that they came."""

    def __init__(self) -> None:
        self.blocks: deque[Floats] = deque()

    def add(self, signal: Floats) -> list[Floats]:
        """Returns the blocks that there is no longer room for."""
        blocks = self.blocks
        has_room = blocks and blocks[-1].shape[1] < _BLOCK_READINGS
        if has_room and 0 <= signal.item(0, 0) - blocks[-1].item(0, -1) < _JOINED_S:
            blocks[-1] = np.concatenate((blocks[-1], signal), axis=1)
            return []
        dropped = []
        seconds, count = sum(map(span_s, blocks)), sum(block.shape[1] for block in blocks)
        while seconds > REMEMBERED_S or count > MAX_READINGS or len(blocks) >= _MAX_BLOCKS:
            dropped.append(block := blocks.popleft())
            seconds, count = seconds - span_s(block), count - block.shape[1]
        blocks.append(signal)
        return dropped


class History:
    """What lies beside a hole is kept for longer, since the hole may yet be filled."""

    def __init__(self) -> None:
        self.end_t = -np.inf
        """No reading is later than this."""
        self._recent, self._beside_holes = _Shelf(), _Shelf()
        self._holes: deque[tuple[float, float]] = deque(maxlen=MAX_HOLES)

    def add(self, signal: Floats) -> None:
        self.end_t = max(self.end_t, signal.item(0, -1))
        for block in self._recent.add(signal):
            if self.is_near_hole(block.item(0, 0), block.item(0, -1)):
                self._beside_holes.add(block)

    def note_hole(self, from_t: float, to_t: float) -> None:
        self._holes.append((from_t, to_t))

    def is_near_hole(self, from_t: float, to_t: float) -> bool:
        return any(
            low - CONTEXT_S <= to_t and from_t <= high + CONTEXT_S for low, high in self._holes
        )

    def between(self, from_t: float, to_t: float) -> Floats:
        """In order, with both ends."""
        blocks = [
            block
            for block in (*self._beside_holes.blocks, *self._recent.blocks)
            if block.item(0, -1) >= from_t and block.item(0, 0) <= to_t
        ]
        signal = np.concatenate([np.empty((4, 0)), *blocks], axis=1)
        return in_order(signal[:, (signal[0] >= from_t) & (signal[0] <= to_t)])

    def find_new(self, signal: Floats) -> NDArray[np.bool_] | None:
        """Which readings have not come before. None if other readings already have their times."""
        t = signal[0]
        known = self.between(t[0] - 1, t[-1] + 1)
        if not known.size:
            return np.ones(len(t), dtype=np.bool_)
        later = np.searchsorted(known[0], t)
        sides = np.array([later - 1, later]).clip(0, known.shape[1] - 1)
        apart_s = np.abs(known[0, sides] - t)
        is_same = (apart_s < _ROUNDING_S) & (known[1:, sides] == signal[1:, np.newaxis]).all(axis=0)
        is_new = ~is_same.any(axis=0)
        step_s = np.median(np.diff(known[0])) if known.shape[1] > 1 else 0.0
        clashes = np.count_nonzero(is_new & (apart_s.min(axis=0) <= _SAME_MOMENT * step_s))
        is_other = clashes >= min(_MIN_CLASHES, len(t)) and 2 * clashes > is_new.sum()
        return None if is_other else np.asarray(is_new)

    def holds(self, reading: Sequence[float]) -> bool:
        is_new = self.find_new(np.array(reading)[:, np.newaxis])
        return is_new is not None and not is_new[0]


def span_s(signal: Floats) -> float:
    return signal.item(0, -1) - signal.item(0, 0)


def in_order(signal: Floats) -> Floats:
    return signal[:, np.argsort(signal[0], kind="stable")]
