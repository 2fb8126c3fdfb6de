"""What the walk test and the Timed Up and Go share: waiting for a bout of movement to end."""

import statistics
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pibayes.base import motion
from pibayes.base.kind import Row
from pibayes.base.messages import Message
from pibayes.base.motion import Floats
from pibayes.base.readings import Readings
from pibayes.kinds.walks.grid import BLOCK_S, Block, Grid

MAX_BOUT_S = 300.0
MAX_RETRIES = 32

SIGNAL_LOST = Message("The sensor's readings broke off during the test. Please try again.")

_STILL_G = 0.012
_ALWAYS_MOVING_G = 0.05
_SHARE_OF_USUAL = 0.3
_LEAD_IN_BLOCKS = 16
_MOVING_BLOCKS = 4


class Retry(NamedTuple):
    """An attempt that gives no score, and what to tell the person."""

    t: float
    why: Message


class Bout(NamedTuple):
    t: float
    accel_g: Floats
    """On the grid, from a few seconds before the movement."""
    holes_s: list[float]
    """Times since `t`."""
    is_last_look: bool
    """False while the person may only be pausing."""


class BoutExtractor(ABC):
    """Holds the signal while the trunk bobs, and has it judged once the bobbing stops."""

    settled_s: float
    """A finished test is reported after this much stillness."""
    patience_s: float
    """An unfinished one may go on after a pause up to this long."""

    def __init__(self) -> None:
        self.retries: deque[Retry] = deque(maxlen=MAX_RETRIES)
        self._grid = Grid()
        self._blocks: list[Block] = []
        self._recent_g: deque[float] = deque(maxlen=10)
        self._bobs_g: deque[float] = deque(maxlen=40)
        self._still_blocks = 0

    @abstractmethod
    def _judge(self, bout: Bout) -> Row | Retry | None:
        """None for movement that was no attempt at the test."""

    @property
    def is_moving(self) -> bool:
        """Whether the wearer moved in the last second."""
        return bool(self._bobs_g) and self._still_blocks < _MOVING_BLOCKS

    def feed(self, readings: Readings) -> list[Row]:
        return self._take(self._grid.feed(readings))

    def flush(self) -> list[Row]:
        return self._take(self._grid.flush())

    def _take(self, blocks: Iterable[Block | None]) -> list[Row]:
        rows = []
        for block in blocks:
            outcome = self._end_signal() if block is None else self._add(block)
            if isinstance(outcome, Row):
                rows.append(outcome)
            elif outcome is not None:
                self.retries.append(outcome)
        return rows

    def _end_signal(self) -> Row | Retry | None:
        outcome = self._look(is_last=True) if self._bobs_g else None
        self._blocks = []
        self._recent_g.clear()
        return outcome

    def _add(self, block: Block) -> Row | Retry | None:
        self._blocks.append(block)
        self._recent_g.extend(motion.block_means(motion.magnitude(block.accel_g), 5).tolist())
        mean_g = sum(self._recent_g) / len(self._recent_g)
        bob_g = (sum((g - mean_g) ** 2 for g in self._recent_g) / len(self._recent_g)) ** 0.5
        # Relative to this person's walk, so that fidgeting afterwards does not hold up the result.
        usual_g = statistics.median(self._bobs_g) if self._bobs_g else 0.0
        if bob_g > min(max(_SHARE_OF_USUAL * usual_g, _STILL_G), _ALWAYS_MOVING_G):
            self._bobs_g.append(bob_g)
            self._still_blocks = 0
        elif self._bobs_g:
            self._still_blocks += 1
        else:
            del self._blocks[:-_LEAD_IN_BLOCKS]
            return None
        still_s = self._still_blocks * BLOCK_S
        if still_s >= self.patience_s or len(self._blocks) * BLOCK_S >= MAX_BOUT_S:
            return self._look(is_last=True)
        return self._look(is_last=False) if still_s == self.settled_s else None

    def _look(self, *, is_last: bool) -> Row | Retry | None:
        blocks = self._blocks
        holes_s = [block.t - blocks[0].t for block in blocks if block.has_hole]
        accel_g = np.hstack([block.accel_g for block in blocks])
        outcome = self._judge(Bout(blocks[0].t, accel_g, holes_s, is_last))
        if not is_last and not isinstance(outcome, Row):
            return None
        self._blocks = blocks[len(blocks) - self._still_blocks :]
        self._bobs_g.clear()
        return outcome
