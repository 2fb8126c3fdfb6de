"""The faults that are known, and which of them an event means.

Several may share a lift and a time: a log may have dates alone, or every building a "Lift 1".
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Any, Literal, NamedTuple, TypeAlias

from pibayes.kinds.outages.safety import Danger, SafetyRule, own_words
from pibayes.kinds.outages.safety_zh import SIMPLIFIED
from pibayes.kinds.outages.times import read_time
from pibayes.model.values import read_category

MAX_REWORDINGS = 20

_MENDED = (
    "restored?|repaired|fixed|resolved|recovered|clear(?:ed)?|closed|done|completed?|reset|normal"
    "|ok(?:ay)?|running|working|(?:in|to) (?:service|operation)|released|rescued|freed"
    "|[恢修]复|修好|正常|[排解消]除|复位|已处理|已解决|完[成毕]|救出|解救"
)
_FILLER = (
    "the|lift|elevator|car|unit|fault|alarm|service|operation|passengers?|is|was|were|has|been|now"
    "|and|to|back|again|all|returned|电梯|故障|报警|人员|乘客|处理|维修|运行|使用|已经?|了"
)
_ONLY_MENDED = re.compile(rf"(?=.*(?:{_MENDED}))(?:{_MENDED}|{_FILLER}|[\W_])++")

Origin: TypeAlias = Literal["live", "log", "staff"]
"""Staff restore the open faults that they were shown, whatever their words."""
News: TypeAlias = Literal["new", "escalated", "restored"]


class FaultEvent(NamedTuple):
    unit: str | None
    reported: str | None
    symptom: str | None
    restored: str | None


class FaultRecord(NamedTuple):
    """A fault in the words of its events: all that must be stored to know it again."""

    unit: str
    reported: str
    symptom: str | None
    restored: str | None = None
    escalated: str | None = None
    """An urgent symptom that was reported later."""
    owes_alert: bool = False
    """Set before the alert is raised, so that a crash between the two loses none."""
    number: int = 0
    """Tells apart the faults of one unit and time."""
    wordings: str = ""
    """Other words in which it was reported, one wording a line."""

    @property
    def gravest_symptom(self) -> str | None:
        return self.escalated or self.symptom


@dataclass(slots=True)
class Fault:
    """A record, and what was read from it."""

    record: FaultRecord
    unit: str
    reported_s: float
    hour: int
    symptom: str | None
    restored_s: float | None

    @property
    def number(self) -> int:
        return self.record.number

    @property
    def key(self) -> str:
        return f"{self.unit}/{self.reported_s:.3f}" + (f"#{self.number}" if self.number else "")

    @property
    def wording(self) -> str | None:
        return wording_of(self.record.escalated) if self.record.escalated else self.symptom


class KnownFaults:
    def __init__(
        self, zone: tzinfo, safety: SafetyRule, records: Iterable[FaultRecord] = ()
    ) -> None:
        self._zone, self._safety = zone, safety
        self._by_time: dict[tuple[str, float], list[Fault]] = defaultdict(list)
        self._open_by_unit: dict[str, dict[str, Fault]] = defaultdict(dict)
        self._changed: dict[str, FaultRecord] = {}
        self._count = 0
        self.unit_names: dict[str, str] = {}
        """Each lift that has had a fault, as it was last spelt, by its key."""
        for fault in {f.key: f for f in map(self._read, records) if f}.values():
            self._add(fault)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Fault]:
        return (fault for together in self._by_time.values() for fault in together)

    def still_open(self) -> list[Fault]:
        return [fault for faults in self._open_by_unit.values() for fault in faults.values()]

    def take(
        self, event: FaultEvent, origin: Origin, number: int | None = None
    ) -> list[tuple[News, Fault]] | None:
        """What is news in an event. None if its unit or times cannot be read."""
        unit, restored_at = read_category(event.unit), read_time(event.restored, self._zone)
        if unit and restored_at and read_category(event.reported) is None:
            restored_s = restored_at.timestamp()
            faults = self._open_by_unit.get(unit, {}).values() if number is None else ()
            over = [fault for fault in faults if fault.reported_s <= restored_s]
            return [self._restore(fault, event.restored, restored_s) for fault in over]
        told = self._read(FaultRecord(event.unit or "", event.reported or "", *event[2:]))
        if told is None:
            return None
        known = {f.number: f for f in self._by_time.get((told.unit, told.reported_s), ())}
        if origin == "staff":
            numbers = [shown for shown in known if number in (None, shown)]
        elif number is None:
            numbers = self._numbers_meant(told, list(known.values()), origin)
        else:
            numbers = [number]
        news: list[tuple[News, Fault]] = []
        for meant in numbers:
            if (fault := known.get(meant)) is None:
                record = told.record._replace(number=meant, restored=None)
                self._add(fault := replace(told, record=record, restored_s=None))
                self._change(fault, owes_alert=True)
                news.append(("new", fault))
            elif fault.restored_s is not None:
                continue
            elif told.restored_s is None and self._danger(told) and not self._danger(fault):
                # The same fault again is nothing new, unless someone turns out to be inside.
                self._change(fault, escalated=event.symptom, owes_alert=True)
                self._reword(fault, fault.symptom)
                news.append(("escalated", fault))
            else:
                self._reword(fault, told.wording)
            if told.restored_s is not None:
                news.append(self._restore(fault, event.restored, told.restored_s))
        return news

    def add_log(self, events: Iterable[FaultEvent]) -> int:
        """Counts the new faults. Those that the log also restores owe no alert."""
        news = [item for event in events for item in self.take(event, "log") or ()]
        self.mark_alerted(f for what, f in news if what != "restored" and f.restored_s is not None)
        return sum(what == "new" for what, _ in news)

    def take_changes(self) -> list[FaultRecord]:
        """The records that changed since the last call."""
        changed, self._changed = self._changed, {}
        return list(changed.values())

    def mark_alerted(self, faults: Iterable[Fault]) -> None:
        for fault in faults:
            if fault.record.owes_alert:
                self._change(fault, owes_alert=False)

    def _numbers_meant(self, told: Fault, known: Sequence[Fault], origin: Origin) -> list[int]:
        """Of the `known` faults of its lift and time, or else a new number.

        A gateway may describe an open fault again in new words, if a time of day shows which it is.
        In a log, or once a fault is closed, new words are a new fault.
        """
        if told.restored_s is not None:
            is_general = names_no_fault(told.wording)
            if named := [fault for fault in known if is_general or fault.wording == told.wording]:
                repeated = [fault for fault in named if fault.restored_s == told.restored_s]
                return [fault.number for fault in repeated or named]
        fitting = [fault for fault in known if not self._would_hide_danger(told, fault)]
        same = [
            fault
            for fault in fitting
            if told.wording in (None, fault.wording, *fault.record.wordings.splitlines())
            or fault.wording is None
        ]
        has_clock = len(told.record.reported.strip()) > len("2026-03-01")
        if not same and origin == "live" and has_clock:
            same = [fault for fault in fitting if fault.restored_s is None]
        if same:
            return [min(same, key=lambda fault: fault.wording != told.wording).number]
        return [1 + max((fault.number for fault in known), default=-1)]

    def _would_hide_danger(self, told: Fault, fault: Fault) -> bool:
        """An open fault that is not urgent is escalated; any other has had its last alert."""
        new, old = self._danger(told), self._danger(fault)
        if told.restored_s is None:
            return new > old and (bool(old) or fault.restored_s is not None)
        return fault.restored_s is None and old > new

    def _danger(self, fault: Fault) -> Danger:
        """Only when it is needed: it would take most of the time of reading a whole history."""
        return self._safety.danger(fault.record.gravest_symptom)

    def _read(self, record: FaultRecord) -> Fault | None:
        unit, at = read_category(record.unit), read_time(record.reported, self._zone)
        if not unit or not at:
            return None
        # With a spoilt restore time it is open, or it would swallow a later entrapment.
        restored_at = read_time(record.restored, self._zone)
        restored_s = restored_at.timestamp() if restored_at else None
        return Fault(record, unit, at.timestamp(), at.hour, wording_of(record.symptom), restored_s)

    def _add(self, fault: Fault) -> None:
        self._count += 1
        self.unit_names[fault.unit] = fault.record.unit.strip()
        self._by_time[fault.unit, fault.reported_s].append(fault)
        if fault.restored_s is None:
            self._open_by_unit[fault.unit][fault.key] = fault

    def _reword(self, fault: Fault, wording: str | None) -> None:
        """Keep its latest other wordings, so that a late repeat of any of them is known."""
        others = fault.record.wordings.splitlines()
        if wording and wording not in (fault.wording, *others):
            self._change(fault, wordings="\n".join([*others, wording][-MAX_REWORDINGS:]))

    def _restore(self, fault: Fault, restored: str | None, restored_s: float) -> tuple[News, Fault]:
        fault.restored_s = restored_s
        self._change(fault, restored=restored)
        del self._open_by_unit[fault.unit][fault.key]
        return "restored", fault

    def _change(self, fault: Fault, **fields: Any) -> None:
        self._changed[fault.key] = fault.record = fault.record._replace(**fields)


def wording_of(symptom: str | None) -> str | None:
    return read_category(own_words(symptom))


def names_no_fault(wording: str | None) -> bool:
    """A restore's symptom may be empty, or say no more than "back in service"."""
    return wording is None or bool(_ONLY_MENDED.fullmatch(wording.translate(SIMPLIFIED)))
