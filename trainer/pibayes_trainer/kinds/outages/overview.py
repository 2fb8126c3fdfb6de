"""A log's sums for its manager: faults, hours down and entrapments, by lift and by month."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from pibayes.kinds.outages import safety_en, safety_zh
from pibayes.kinds.outages.faults import wording_of
from pibayes.kinds.outages.history import HOUR_S
from pibayes.kinds.outages.safety import own_words
from pibayes.kinds.outages.times import read_time
from pibayes.model.values import fold, read_category
from pibayes_trainer.kinds.outages.entries import Entry

MAX_MONTHS = 12
RETURN_DAYS = 30

_NOT_TRAPPED = re.compile(
    "|".join([
        safety_en.DENIAL,
        safety_zh.DENIAL,
        r"\b(?:no|not|nobody|none|never|without)\b(?: [a-z]+){0,3} (?:trapped|entrap\w*)",
        r"\b(?:no ?one|nobody|no (?:person|people|passengers?))(?: [a-z]+){0,2} in(?:side)?\b",
        r"(?:trapped|entrapment|困人|被困)\W{0,3}(?:no|none|nil|0|否|无)(?=$|[,.;)。])",
        r"(?:finger|hand|arm|foot|leg|coat|bag|key|debris|stone|object|air)s?(?: \w+)? trapped",
        r"(?<!有)(?:[无未非]|没有?)(?:发生|造成|发现|出现)?(?:人员?|乘客)?(?:困人|[被受]困|关人)",
        r"(?:[无]|没有?)(?:人员?|乘客)|[相开机网有无]关(?=人)|困人(?:救援)?演[练习]",
    ])
)  # fmt: skip
_TRAPPED = re.compile(
    r"\b(?:trapped|entrap|man ?trap|trap ?in\b|(?:shut|lock) in\b(?! [a-z]))"
    rf"|{safety_en.PERSON}(?: (?:is|are|was|were|got|still))? "
    r"(?:stuck|stranded|(?:shut|locked) in|inside|rescued|freed|released|can.{0,3}t get out)"
    r"|困人|[被受]困|困梯|困[在于住]|人困|关人|被关在|出不来|[内里面]有人"
    r"|困[0-9一二两三四五六七八九十]+[人名]"
)

Span: TypeAlias = tuple[float, float]
"""Its start and end, in seconds."""


class Sums(NamedTuple):
    """Of one lift, or one stretch of time."""

    faults: int
    entrapments: int
    untimed: int
    """Faults whose length is unknown, so that `down_h` may be too low."""
    down_h: float
    repairs_h: list[float]
    """The length of each finished repair, shortest first."""


class Period(NamedTuple):
    first: date
    last: date
    sums: Sums
    availability: float | None
    """A share of the hours of every lift in the log. None if no repair has a known length."""


class Return(NamedTuple):
    unit: str
    symptom: str
    faults: int
    returns: int
    """How many came within RETURN_DAYS of the one before."""
    last: date


@dataclass(frozen=True)
class Overview:
    whole: Period
    months: list[Period]
    """The first holds all that came before the last MAX_MONTHS, if anything did."""
    lifts: dict[str, Sums]
    returns: list[Return]
    still_open: int
    """As on the repair list, so with the rows that need checking."""
    dates_only: int


def sum_up(faults: Sequence[Entry], zone: tzinfo, open_until_s: float = 0) -> Overview:
    """Takes one fault or more, in order. With none open, the log ends at its last entry."""
    if latest := read_time(faults[-1].reported, zone):
        zone = latest.tzinfo or zone  # Times that carry an offset keep their own calendar.
    end_s = max(fault.last_s for fault in faults)
    if any(map(_is_open, faults)):
        end_s = max(end_s, open_until_s)
    first, last = _day(faults[0].reported_s, zone), _day(end_s, zone)
    by_lift = defaultdict(list)
    for fault in faults:
        by_lift[read_category(fault.unit)].append(fault)
    lifts = [(own, _merged(_down(fault, end_s, zone) for fault in own)) for own in by_lift.values()]

    def period(first: date, last: date) -> Period:
        start_s, stop_s = _midnight_s(first, zone), _midnight_s(last + timedelta(days=1), zone)
        sums = _sums(
            [fault for fault in faults if start_s <= fault.reported_s < stop_s],
            ((max(a, start_s), min(b, stop_s)) for _, spans in lifts for a, b in spans),
        )
        lift_h = len(lifts) * (min(stop_s, end_s) - start_s) / HOUR_S
        is_known = lift_h > 0 and bool(sums.repairs_h or not sums.untimed)
        return Period(first, last, sums, 1 - sums.down_h / lift_h if is_known else None)

    starts = [first, *list(_month_starts(first, last))[-MAX_MONTHS:], last + timedelta(days=1)]
    returns = [found for own, _ in lifts for found in _returns(own, zone)]
    return Overview(
        period(first, last),
        [period(start, after - timedelta(days=1)) for start, after in pairwise(starts)],
        {str(own[0].unit): _sums(own, spans) for own, spans in lifts},
        sorted(returns, key=lambda found: (found.returns, found.last), reverse=True),
        sum(not fault.restored for fault in faults),
        sum(not fault.has_clocks and not fault.is_untimed for fault in faults),
    )


@lru_cache(maxsize=4096)
def is_entrapment(symptom: str | None) -> bool:
    """Narrower than the safety rule, which also takes fires, injuries and "no one trapped"."""
    words = re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", symptom or "")
    plain = fold(words).translate(safety_zh.SIMPLIFIED)
    return bool(_TRAPPED.search(_NOT_TRAPPED.sub("·", plain)))


def _is_open(fault: Entry) -> bool:
    return not fault.restored and not fault.may_be_restored


def _repair_h(fault: Entry) -> float | None:
    if fault.restored_s is None or not fault.has_clocks or fault.is_backwards:
        return None
    return (fault.restored_s - fault.reported_s) / HOUR_S


def _down(fault: Entry, end_s: float, zone: tzinfo) -> Span:
    """When the lift was surely down. Of dates with no time, that is the whole days between."""
    start_s = fault.reported_s
    stop_s = end_s if _is_open(fault) else fault.restored_s or start_s
    if fault.has_clocks:
        return start_s, stop_s
    next_day_s = _midnight_s(_day(start_s, zone) + timedelta(days=1), zone)
    return next_day_s, stop_s if _is_open(fault) else _midnight_s(_day(stop_s, zone), zone)


def _merged(spans: Iterable[Span]) -> list[Span]:
    """A lift with two faults at once is down only once."""
    merged: list[Span] = []
    for start_s, stop_s in sorted(span for span in spans if span[0] < span[1]):
        if merged and start_s <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], stop_s)
        else:
            merged.append((start_s, stop_s))
    return merged


def _sums(faults: Sequence[Entry], spans: Iterable[Span]) -> Sums:
    return Sums(
        len(faults),
        sum(is_entrapment(fault.symptom) for fault in faults),
        sum(_repair_h(fault) is None and not _is_open(fault) for fault in faults),
        sum(max(0, stop_s - start_s) for start_s, stop_s in spans) / HOUR_S,
        sorted(hours for hours in map(_repair_h, faults) if hours is not None),
    )


def _returns(own: Sequence[Entry], zone: tzinfo) -> Iterator[Return]:
    """A second report of a fault that is not yet repaired is no return."""
    by_wording = defaultdict(list)
    for fault in own:
        by_wording[wording_of(fault.symptom)].append(fault)
    for wording, alike in by_wording.items():
        returns = sum(
            not _is_open(before)
            and (before.restored_s or 0) <= after.reported_s
            and 0 < after.reported_s - before.reported_s <= RETURN_DAYS * 24 * HOUR_S
            for before, after in pairwise(alike)
        )
        if wording and returns:
            symptom, last = str(own_words(alike[-1].symptom)), _day(alike[-1].reported_s, zone)
            yield Return(str(own[0].unit), symptom, len(alike), returns, last)


def _month_starts(first: date, last: date) -> Iterator[date]:
    """Those after `first`."""
    for month in range(first.year * 12 + first.month, last.year * 12 + last.month):
        yield date(month // 12, month % 12 + 1, 1)


def _day(moment_s: float, zone: tzinfo) -> date:
    return datetime.fromtimestamp(moment_s, zone).date()


def _midnight_s(day: date, zone: tzinfo) -> float:
    return datetime.combine(day, time(), zone).timestamp()
