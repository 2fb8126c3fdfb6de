"""The `outages` kind: one row for every reported lift fault, and an ending for every restore."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.kind import Ending, Kind, Row
from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.kinds.outages.history import Fault, History
from pibayes.kinds.outages.safety import Danger, SafetyRule
from pibayes.kinds.outages.same_fault import numbers_meant, reworded, wording_of
from pibayes.kinds.outages.times import read_time, read_zone
from pibayes.model.dates import Calendar, Moment
from pibayes.model.values import read_category

COLUMNS = ("unit", "reported", "symptom", "restored")
SETTINGS = ("timezone", "holidays", "workdays", "urgent_symptoms")
FEATURES = (
    *("symptom", "hour", "weekday", "working_day", "same_symptom"),
    *("faults_7d", "faults_30d", "faults_90d", "faults_a_month", "since_fault_h"),
    *("since_repair_h", "last_repair_h", "unit_repair_ratio", "unit_long_percent"),
    *("symptom_repair_h", "symptom_long_percent", "unit_symptom_long_ratio"),
    *("hour_long_ratio", "others_down"),
)

_ORDINALS = (
    Message("second"),
    Message("third"),
    Message("fourth"),
    Message("fifth"),
    Message("sixth"),
    Message("seventh"),
    Message("eighth"),
    Message("ninth"),
    Message("tenth"),
)
_NO_TIME = Message("its time could not be read, so its history was not used")


class OutageExtractor:
    """Takes events with the text COLUMNS, in the order in which they were reported.

    A fault has no `restored`. A restore repeats its fault's `unit` and `reported`, or leaves
    `reported` empty to mean all of that unit's. A finished log's row is both at once.
    """

    def __init__(self, settings: Mapping[str, Any]) -> None:
        if unknown := set(settings) - set(SETTINGS):
            raise PibayesError(
                "{name!r} is not one of: {names}", name=unknown.pop(), names=", ".join(SETTINGS)
            )
        self.zone = read_zone(settings.get("timezone"))
        self.safety = SafetyRule(_texts(settings, "urgent_symptoms"))
        self.history = History()
        holidays, workdays = (
            [date.fromisoformat(day) for day in _texts(settings, key)]
            for key in ("holidays", "workdays")
        )
        self._calendar = Calendar(sorted(holidays), frozenset(workdays))

    def adopt(self, other: "OutageExtractor") -> None:
        self.zone, self.safety, self._calendar = other.zone, other.safety, other._calendar

    def feed(self, readings: Readings) -> list[Row | Ending]:
        count = len(next(iter(readings.values()), ()))
        columns = (
            readings[name].tolist() if name in readings else [None] * count for name in COLUMNS
        )
        events = zip(*columns, strict=True)
        return [item for event in events for item in self.take(*event, is_live=False)]

    def flush(self) -> list[Row | Ending]:
        """A quiet line is normal, and forgets nothing."""
        return []

    def take(
        self,
        unit: str | None,
        reported: str | None,
        symptom: str | None,
        restored: str | None,
        *,
        is_live: bool = True,
        number: int | None = None,
    ) -> list[Row | Ending]:
        """One event. A caller that tells faults apart itself gives the fault's `number`."""
        unit_key, restored_at = read_category(unit), read_time(restored, self.zone)
        stamp = {"unit": unit and unit.strip(), "reported": reported and reported.strip()}
        if unit_key and restored_at and read_category(reported) is None:
            faults, restored_s = self.history.open_faults_of(unit_key), restored_at.timestamp()
            return [self._restore(f, restored_s) for f in faults if f.reported_s <= restored_s]
        event = self.read(unit, reported, symptom, restored)
        if event is None:
            return self._without_history(stamp, symptom, has_ended=bool(restored_at))
        known = self.history.find(event.unit, event.reported_s)
        numbers = numbers_meant(event, known, is_live=is_live) if number is None else [number]
        items: list[Row | Ending] = []
        for meant in numbers:
            fault = next((fault for fault in known if fault.number == meant), None)
            wording = event.wording
            if fault is None:
                fault = replace(event, number=meant, restored_s=None)
                items.append(self._row(fault, symptom, stamp))
                self.history.add(fault)
            elif fault.restored_s is not None:
                continue
            elif event.danger and not fault.danger and event.restored_s is None:
                # The same fault again is nothing new, unless someone turns out to be inside.
                items += [Ending(fault_key(fault), "escalated"), self._row(fault, symptom, stamp)]
                fault.danger, fault.wording, wording = event.danger, wording, fault.wording
            fault.rewordings = reworded(fault, wording)
            if event.restored_s is not None:
                items.append(self._restore(fault, event.restored_s))
        return items

    def read(
        self,
        unit: str | None,
        reported: str | None,
        symptom: str | None,
        restored: str | None,
        *,
        with_urgency: bool = True,
    ) -> Fault | None:
        """None without a unit and a readable time."""
        unit_key, at = read_category(unit), read_time(reported, self.zone)
        if not unit_key or not at:
            return None
        restored_at = read_time(restored, self.zone)
        return Fault(
            unit_key,
            at.timestamp(),
            wording_of(symptom),
            at.hour,
            danger=self.safety.danger(symptom) if with_urgency else Danger.NONE,
            has_clock=len(str(reported).strip()) > len("2026-03-01"),
            restored_s=restored_at.timestamp() if restored_at else None,
            wording=wording_of(symptom),
        )

    def _restore(self, fault: Fault, restored_s: float) -> Ending:
        self.history.restore(fault, restored_s)
        return Ending(fault_key(fault), "restored")

    def _row(self, fault: Fault, symptom: str | None, stamp: Mapping[str, Any]) -> Row:
        reported_at = read_time(stamp["reported"], self.zone)
        assert reported_at
        moment = Moment(reported_at.date(), reported_at.hour)
        features: dict[str, Any] = {
            "symptom": symptom and symptom.strip(),
            "hour": round(reported_at.hour + reported_at.minute / 60, 2),
            **{part: self._calendar.part(part, moment) for part in ("weekday", "working_day")},
            **self.history.features(fault),
        }
        notes = [_nth_fault(int(features["faults_30d"]) + 1)] if features["faults_30d"] else []
        urgency = self.safety.reason(symptom)
        return Row(
            features, None, fault_key(fault), tuple(notes), stamp, urgency, time_s=fault.reported_s
        )

    def _without_history(
        self, stamp: Mapping[str, Any], symptom: str | None, *, has_ended: bool
    ) -> list[Row | Ending]:
        """A fault with a bad time is still a fault, and a trapped person needs no unit's name."""
        urgency = self.safety.reason(symptom)
        if not (urgency or (stamp["unit"] and read_category(symptom))):
            return []
        key = "/".join(str(read_category(text)) for text in (*stamp.values(), symptom))
        if has_ended and not urgency:
            return [Ending(key, "restored")]
        features = dict.fromkeys(FEATURES) | {"symptom": symptom}
        return [Row(features, None, key, (_NO_TIME,), stamp, urgency)]


def fault_key(fault: Fault, number: int | None = None) -> str:
    number = fault.number if number is None else number
    return f"{fault.unit}/{fault.reported_s:.3f}" + (f"#{number}" if number else "")


def _nth_fault(number: int) -> Message:
    if number > 10:
        return Message("fault number {number} in 30 days", number=number)
    return Message("{ordinal} fault in 30 days", ordinal=_ORDINALS[number - 2])


def _texts(settings: Mapping[str, Any], key: str) -> list[str]:
    texts = settings.get(key, [])
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise PibayesError("{key} must be a list of texts", key=key)
    return list(texts)


KIND = Kind(
    make_extractor=OutageExtractor,
    columns=(),
    features=FEATURES,
    severity="high",
    headline=Message("Lift fault"),
    alerts_on_every_row=True,
)
