"""What was known of each lift, and of the whole fleet, at the moment of a fault."""

import heapq
import math
from bisect import bisect_left, insort
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from pibayes.kinds.outages.faults import Fault

LONG_H = 8.0
HOUR_S = 3600.0
DAY_S = 24 * HOUR_S
MAX_FAULTS_A_UNIT = 2000
MAX_SYMPTOMS = 10_000

_RATE_MEMORY_DAYS = 45
_STALE_AFTER_S = 7 * DAY_S
_USUAL_LONG_SHARE = 0.2
_USUAL_REPAIR_H = 2.5
_SHORTEST_H = 0.25
"""Added before taking logs, so that a reset within a minute is not an extreme."""

_Repairs: TypeAlias = deque[float]
"""The logs of the latest repairs' hours."""


@dataclass(slots=True)
class _Unit:
    faults: dict[float, list[Fault]] = field(default_factory=dict)
    times_s: list[float] = field(default_factory=list)
    repairs: deque[tuple[str | None, float]] = field(default_factory=lambda: deque(maxlen=20))
    repaired_s: float | None = None


class Past(NamedTuple):
    """What a person could count in the log, where the features are smoothed."""

    alike_30d: int
    """This lift's earlier faults with the same symptom."""
    unit_repairs_h: list[float]
    symptom_repairs_h: list[float]


class History:
    """A restore counts only for faults reported after it, however early it was heard of.

    So a finished log, fed row by row, gives the same features as events that come live.
    """

    def __init__(self) -> None:
        self._units: dict[str, _Unit] = defaultdict(_Unit)
        self._restores: list[tuple[float, str, float, int, str | None, int]] = []
        self._down_since_s: list[float] = []
        self._fleet: _Repairs = deque(maxlen=200)
        self._by_symptom: dict[str | None, _Repairs] = {}
        self._by_hour: dict[int, _Repairs] = defaultdict(lambda: deque(maxlen=100))
        self._first_s = math.inf

    def add(self, fault: Fault) -> None:
        unit = self._units[fault.unit]
        unit.faults.setdefault(fault.reported_s, []).append(fault)
        insort(unit.times_s, fault.reported_s)
        insort(self._down_since_s, fault.reported_s)
        self._first_s = min(self._first_s, fault.reported_s)
        if len(unit.times_s) > MAX_FAULTS_A_UNIT:
            oldest_s = unit.times_s.pop(0)
            del unit.faults[oldest_s][0]
            if not unit.faults[oldest_s]:
                del unit.faults[oldest_s]

    def restore(self, fault: Fault) -> None:
        assert fault.restored_s is not None
        known_s = max(fault.restored_s, fault.reported_s)
        heapq.heappush(
            self._restores,
            (known_s, fault.unit, fault.reported_s, fault.number, fault.symptom, fault.hour),
        )

    def features(self, fault: Fault) -> dict[str, float | str | None]:
        """Only what came strictly before counts, so the order of a tie changes nothing."""
        now_s = fault.reported_s
        self._learn_restores_before(now_s)
        unit = self._units[fault.unit]
        times_s = unit.times_s[: bisect_left(unit.times_s, now_s)]
        repairs = [log_h for _, log_h in unit.repairs]
        alike = [log_h for symptom, log_h in unit.repairs if symptom == fault.symptom][-10:]
        of_symptom = self._by_symptom.get(fault.symptom, ())
        fleet_share = _long_share(self._fleet, _USUAL_LONG_SHARE, 5)
        fleet_log_h = _mean(self._fleet, _log_hours(_USUAL_REPAIR_H), 5)
        symptom_share = _long_share(of_symptom, fleet_share, 5)
        previous = unit.faults[times_s[-1]][-1] if times_s else None
        was_repaired = unit.repaired_s is not None and unit.repaired_s < now_s
        down_s = self._down_since_s
        values = {
            **{
                f"faults_{days}d": len(times_s) - bisect_left(times_s, now_s - days * DAY_S)
                for days in (7, 30, 90)
            },
            "faults_a_month": self._monthly_rate(times_s, now_s),
            "since_fault_h": (now_s - times_s[-1]) / HOUR_S if times_s else None,
            "since_repair_h": (now_s - (unit.repaired_s or 0)) / HOUR_S if was_repaired else None,
            "last_repair_h": _hours(repairs[-1]) if repairs else None,
            "unit_repair_ratio": math.exp(_mean(repairs, fleet_log_h, 3) - fleet_log_h),
            "unit_long_percent": 100 * _long_share(repairs, fleet_share, 8),
            "symptom_repair_h": _hours(_mean(of_symptom, fleet_log_h, 5)),
            "symptom_long_percent": 100 * symptom_share,
            "unit_symptom_long_ratio": _long_share(alike, symptom_share, 4) / symptom_share,
            "hour_long_ratio": _long_share(self._by_hour[fault.hour // 2], fleet_share, 10)
            / fleet_share,
            "others_down": bisect_left(down_s, now_s) - bisect_left(down_s, now_s - _STALE_AFTER_S),
        }
        rounded = {name: None if v is None else round(float(v), 3) for name, v in values.items()}
        is_same = None if previous is None else "yes" if previous.symptom == fault.symptom else "no"
        return {**rounded, "same_symptom": is_same}

    def past(self, fault: Fault) -> Past:
        now_s, unit = fault.reported_s, self._units[fault.unit]
        self._learn_restores_before(now_s)
        start, end = (bisect_left(unit.times_s, at_s) for at_s in (now_s - 30 * DAY_S, now_s))
        earlier = (other for at_s in set(unit.times_s[start:end]) for other in unit.faults[at_s])
        of_symptom = self._by_symptom.get(fault.symptom, ()) if fault.symptom else ()
        return Past(
            sum(other.symptom == fault.symptom for other in earlier) if fault.symptom else 0,
            [round(_hours(log_h), 6) for _, log_h in unit.repairs],
            [round(_hours(log_h), 6) for log_h in of_symptom],
        )

    def _learn_restores_before(self, now_s: float) -> None:
        while self._restores and self._restores[0][0] < now_s:
            restored_s, name, reported_s, _, symptom, hour = heapq.heappop(self._restores)
            del self._down_since_s[bisect_left(self._down_since_s, reported_s)]
            if restored_s == reported_s:  # How a log says "repaired, at no known time".
                continue
            log_h = _log_hours((restored_s - reported_s) / HOUR_S)
            unit = self._units[name]
            unit.repairs.append((symptom, log_h))
            unit.repaired_s = max(restored_s, unit.repaired_s or restored_s)
            # Put back last, so that the symptom longest unseen is the one to forget.
            of_symptom = self._by_symptom.pop(symptom, None) or deque(maxlen=50)
            self._by_symptom[symptom] = of_symptom
            if len(self._by_symptom) > MAX_SYMPTOMS:
                del self._by_symptom[next(iter(self._by_symptom))]
            for repairs in (self._fleet, of_symptom, self._by_hour[hour // 2]):
                repairs.append(log_h)

    def _monthly_rate(self, times_s: list[float], now_s: float) -> float:
        """Recent faults count most. A young log has seen few days, so it divides by few."""
        memory_s = _RATE_MEMORY_DAYS * DAY_S
        recent = times_s[bisect_left(times_s, now_s - 8 * memory_s) :]
        count = 0.5 + math.fsum(math.exp((time_s - now_s) / memory_s) for time_s in recent)
        watched_s = max(0.0, now_s - self._first_s) + 10 * DAY_S
        return 30 * count / (_RATE_MEMORY_DAYS * -math.expm1(-watched_s / memory_s))


def _log_hours(hours: float) -> float:
    return math.log(hours + _SHORTEST_H)


def _hours(log_h: float) -> float:
    return max(0.0, math.exp(log_h) - _SHORTEST_H)


def _mean(values: Sequence[float], usual: float, imagined: int) -> float:
    """With a few imagined usual values added, so that one repair proves little."""
    return (math.fsum(values) + usual * imagined) / (len(values) + imagined)


def _long_share(repairs: Sequence[float], usual: float, imagined: int) -> float:
    limit = _log_hours(LONG_H)
    return _mean([log_h > limit for log_h in repairs], usual, imagined)
