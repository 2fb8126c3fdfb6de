"""Guards on what a model says: the breaker's test, and storms of alerts."""

from collections import deque
from collections.abc import Collection

from pibayes.base.faults import Faults
from pibayes.base.messages import Message

STORM = (100, 60.0)
URGENT_STORM = (20, 600.0)
"""So many alerts in so many seconds."""
BURST_ALERTS = 10_000
SUSTAINED_ALERTS_PER_S = 1.0

BREAKER = Message(
    "The model {model} was stopped, since its probabilities add up to {total:g}, not 1. "
    "Install a sound model, or roll back."
)
STORMING = Message(
    "A storm of alerts: the model {model} raised {count} within {seconds:g} s. "
    "Check the sensor, and what it watches."
)
THINNED = Message("{storm} Only one a second is now raised, besides any that are urgent.")


def are_sound(probabilities: Collection[float]) -> bool:
    """NaN and infinity fail too, since they spoil the sum."""
    return 0.99 <= sum(probabilities) <= 1.01 and min(probabilities) >= 0


class StormWatch:
    def __init__(self, model: str, faults: Faults, *, is_urgent: bool) -> None:
        self.held_back = 0
        self._model = model
        self._faults = faults
        self._count, self._seconds = URGENT_STORM if is_urgent else STORM
        self._times_s: deque[float] = deque(maxlen=self._count)
        self._allowance = float(BURST_ALERTS)
        self._words = STORMING.filled(model=model, count=self._count, seconds=self._seconds)

    def admit(self, now_s: float, *, must_tell: bool) -> bool:
        """Count an alert. False if a long storm leaves no room for it."""
        self.pass_time(now_s)
        times_s = self._times_s
        if times_s:
            earned = max(now_s - times_s[-1], 0.0) * SUSTAINED_ALERTS_PER_S
            self._allowance = min(self._allowance + earned, BURST_ALERTS)
        times_s.append(now_s)
        is_storm = len(times_s) == self._count and now_s - times_s[0] <= self._seconds
        if is_storm and "storm" not in self._faults.open:
            self._faults.set("storm", self._words)
        if must_tell or self._allowance >= 1 or not is_storm:
            self._allowance = max(self._allowance - 1, 0.0)
            return True
        self.held_back += 1
        self._faults.set("storm", THINNED.filled(storm=self._words))
        return False

    def pass_time(self, now_s: float) -> None:
        """A storm is over at half its rate, or when the clock starts again."""
        times_s = self._times_s
        if times_s and now_s < times_s[-1] - self._seconds:
            self.calm()
        elif "storm" in self._faults.open and now_s - times_s[self._count // 2] > self._seconds:
            self._faults.set("storm", None)

    def calm(self) -> None:
        self._times_s.clear()
        self._allowance = float(BURST_ALERTS)
        self._faults.set("storm", None)
