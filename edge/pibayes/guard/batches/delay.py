"""How old a reading is, from how soon its sensor's readings have been seen to arrive."""

import math

STEADY_AFTER_S = 1.0
FORGIVEN_AFTER_S = 300.0
"""A delay that lasts this long is taken for a clock that paused."""
LATE_S = 3.0

_JITTER_S = 0.5
_DRIFT = 0.001


class Delay:
    """A sensor's clock says nothing of the date, so the quickest batch is taken to be on time."""

    def __init__(self) -> None:
        self.is_catching_up = False
        """The readings are a broker's backlog, until they come no faster than they were made."""
        self.forget_clock()

    def forget_clock(self) -> None:
        self._least_s = math.inf
        self.is_known = not self.is_catching_up
        self._mark_s, self._mark_delay_s = math.inf, math.inf
        self._late_since_s = self._last_s = math.inf

    def note_backlog(self, arrival_s: float) -> None:
        self.is_catching_up, self._mark_s = True, arrival_s
        self.is_known &= self._least_s < math.inf

    def note(self, t: float, arrival_s: float) -> None:
        """`t` is the time of the newest reading so far."""
        delay_s = arrival_s - t
        self._least_s += _DRIFT * max(arrival_s - self._last_s, 0.0)
        self._last_s = arrival_s
        if delay_s < self._mark_delay_s - _JITTER_S or delay_s > self._mark_delay_s + LATE_S:
            self._mark_s, self._mark_delay_s = arrival_s, delay_s
        elif arrival_s - self._mark_s >= STEADY_AFTER_S:
            self.is_catching_up, self.is_known = False, True
        if delay_s < self._least_s - _JITTER_S < math.inf:
            self.is_known = False  # What passed for on time was not, and nor may this be.
        is_late = delay_s > self._least_s + LATE_S
        self._late_since_s = min(self._late_since_s, arrival_s) if is_late else math.inf
        if delay_s < self._least_s or arrival_s - self._late_since_s > FORGIVEN_AFTER_S:
            self._least_s = delay_s

    def age_s(self, t: float, now_s: float) -> float | None:
        return now_s - t - self._least_s if self.is_known else None
