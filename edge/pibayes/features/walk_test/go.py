"""The "Go" of a Timed Up and Go: when it fell on the sensor's clock, and the time from it."""

from typing import Any

from pibayes.base.kind import Row
from pibayes.base.messages import Message

COUNT_S = 5.0
USUAL_WAIT_S = 3.0
LONGEST_WAIT_S = 6.0
"""Whoever sits still for longer did not hear it."""
_MATCH_CLOCKS_AFTER_S = 3.0
_SETTLING_S = 1.0
_STARTING_TO_RISE_S = 3.0

FROM_RISE = Message("The Timed Up and Go was timed from rising, not from “Go”, so it may be short.")
EARLY = Message("You rose before “Go”, so the Timed Up and Go was timed from then.")
SLOW_START = Message(
    "The Timed Up and Go includes {wait_s:.0f} s between “Go” and rising."
    " If you did not hear “Go”, do it again."
)
LATE = Message(
    "You rose {wait_s:.0f} s after “Go”, and that wait is not in your time."
    " If you needed it to get up, ask the staff to time you."
)
UNCLEAR_START = Message(
    "It is not clear when you began to get up. Please try again, or ask the staff to time you."
)


class Go:
    """Names that end in `_s` are on the device's clock, and those in `_t` on the sensor's."""

    def __init__(self, now_s: float) -> None:
        self.at_s = now_s + COUNT_S
        self._at_t: float | None = None
        self._latest_t = float("-inf")
        self._moving_t: list[float] = []

    def hear(self, latest_t: float, now_s: float, is_moving: bool) -> None:
        if latest_t < self._latest_t - _SETTLING_S:
            self._at_t = None  # The sensor's clock began again.
        self._latest_t = latest_t
        if is_moving:
            self._moving_t.append(latest_t)
        if now_s <= self.at_s + _MATCH_CLOCKS_AFTER_S:
            # Delay only makes this too early, so the batch that came quickest is the best guide.
            at_t = latest_t + self.at_s - now_s
            self._at_t = at_t if self._at_t is None else max(self._at_t, at_t)

    def time(self, test: Row, was_said: bool) -> dict[str, Any] | Message:
        """`tug_s`, and `tug_timing`: what it ran `from`, and a `note` if that needs saying."""
        if not was_said or self._at_t is None or test.t is None:
            return _timed(test, None, FROM_RISE)
        wait_s = test.t - self._at_t
        if wait_s < 0:
            return _timed(test, None, EARLY)
        if wait_s <= USUAL_WAIT_S:
            return _timed(test, wait_s, None)
        if wait_s <= LONGEST_WAIT_S:
            return _timed(test, wait_s, SLOW_START.filled(wait_s=wait_s))
        if any(self._at_t + _SETTLING_S < t < test.t - _STARTING_TO_RISE_S for t in self._moving_t):
            return UNCLEAR_START  # A struggle to rise must count, and fidgeting must not.
        return _timed(test, None, LATE.filled(wait_s=wait_s))


def _timed(test: Row, wait_s: float | None, note: Message | None) -> dict[str, Any]:
    timing = {"from": "rise" if wait_s is None else "go", "note": note and note.in_every_language()}
    return {"tug_s": round(test.features["tug_s"] + (wait_s or 0), 2), "tug_timing": timing}
