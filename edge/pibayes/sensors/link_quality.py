"""How much of a motion sensor's signal gets through, and how much is damaged on the way."""

from collections import deque
from itertools import pairwise
from typing import NamedTuple

from pibayes.base.messages import Message
from pibayes.wire.base import Parser

WINDOW_S = 60.0
MIN_HEARD_SHARE = 0.75
MAX_MISSED_S = (1 - MIN_HEARD_SHARE) * WINDOW_S
RECENT_S = 15.0
MAX_RECENT_MISSED_S = 1.5
MAX_DAMAGED_SHARE = 0.05
# A banner, or one burst of noise, is over sooner.
MIN_DAMAGED_SECONDS = 5
_RELAPSE_WEIGHT = 3

PATCHY = Message(
    "Sensor {name} is heard only part of the time, so falls may be missed. Bring its receiver "
    "closer, charge it, and switch off any sleep mode. If nothing is lost, check time_unit and "
    "rate_hz."
)
DAMAGED = Message(
    "Sensor {name}: many readings arrive damaged, so falls may be missed. {if_damaged}"
)


class _Totals(NamedTuple):
    time_s: float
    heard_s: float
    readings: int
    damaged: int


class LinkQuality:
    """Readings count for the time that they cover, so a sensor may send them in bursts."""

    def __init__(self, parser: Parser, now_s: float) -> None:
        self._parser = parser
        self._totals = deque([_Totals(now_s, 0.0, parser.readings, parser.damaged)])
        self._judged_from_s = now_s
        self._was_damaged = False
        self._repeated = 0

    def measure(self, now_s: float, rate_hz: float | None) -> None:
        """Call about once a second, with the rate between dropouts if that is known."""
        last, parser = self._totals[-1], self._parser
        count = parser.readings - last.readings - self._repeated
        self._repeated = 0
        heard_s = count / rate_hz if rate_hz else (now_s - last.time_s) * bool(count)
        self._totals.append(_Totals(now_s, last.heard_s + heard_s, parser.readings, parser.damaged))
        while self._totals[1].time_s <= now_s - WINDOW_S:
            self._totals.popleft()

    def discount(self, repeated: int) -> None:
        """Readings that come twice must not make up for those that are lost."""
        self._repeated += repeated

    def judge_from(self, now_s: float) -> None:
        """What came before was an outage, which is reported as one."""
        self._judged_from_s = now_s

    @property
    def heard_share(self) -> float | None:
        first, last = self._totals[0], self._totals[-1]
        span_s = last.time_s - first.time_s
        return min(1.0, (last.heard_s - first.heard_s) / span_s) if span_s >= 1 else None

    @property
    def is_damaging(self) -> bool:
        """Whether odd values may be the link's doing, even before it has earned an alert."""
        first = self._latest(RECENT_S)[0]
        damaged = self._parser.damaged - first.damaged
        # A link near the limit must not open and close its alert all day.
        weight = _RELAPSE_WEIGHT if self._was_damaged else 1
        return is_much_damage(weight * damaged, self._parser.readings - first.readings)

    def problem(self) -> Message | None:
        recent = self._latest(RECENT_S)
        damaged_seconds = sum(after.damaged > before.damaged for before, after in pairwise(recent))
        self._was_damaged = damaged_seconds >= MIN_DAMAGED_SECONDS and self.is_damaging
        if self._was_damaged:
            return DAMAGED
        goes_on = _missed_s(recent) > MAX_RECENT_MISSED_S
        return PATCHY if goes_on and _missed_s(self._latest(WINDOW_S)) > MAX_MISSED_S else None

    def _latest(self, seconds: float) -> list[_Totals]:
        last = self._totals[-1]
        from_s = max(last.time_s - seconds, self._judged_from_s)
        return [totals for totals in self._totals if totals.time_s >= from_s] or [last]


def is_much_damage(damaged: int, readings: int) -> bool:
    return damaged > MAX_DAMAGED_SHARE * (damaged + readings)


def _missed_s(totals: list[_Totals]) -> float:
    first, last = totals[0], totals[-1]
    return (last.time_s - first.time_s) - (last.heard_s - first.heard_s)
