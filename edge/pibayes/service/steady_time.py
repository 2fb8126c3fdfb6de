"""The time by which old records may be deleted. A wrong one would delete them all."""

from datetime import datetime

from pibayes.service.clock import Clock

STEADY_FOR_S = 3600.0
MAX_JUMP_S = 86_400.0


class SteadyTime:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._first: tuple[datetime, float] | None = None
        """Both clocks, when the time was first seen to be synchronised."""

    def now(self) -> datetime | None:
        """None until a synchronised clock has kept pace for a while, and while it has jumped."""
        if not self._clock.is_synchronised():
            return None
        now, now_s = self._clock.now(), self._clock.monotonic_s()
        first, first_s = self._first = self._first or (now, now_s)
        jump_s = (now - first).total_seconds() - (now_s - first_s)
        return now if now_s - first_s >= STEADY_FOR_S and abs(jump_s) <= MAX_JUMP_S else None
