"""One row for every reported lift fault, and an ending for every restore."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, TypeAlias

from pibayes.base.errors import PibayesError
from pibayes.base.kind import Ending, Row
from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.kinds.outages.faults import Fault, FaultEvent, FaultRecord, KnownFaults, Origin
from pibayes.kinds.outages.history import History, Past
from pibayes.kinds.outages.reasons import ONLY_LIFT, recurring, sign_of_long_repair
from pibayes.kinds.outages.repair_order import RECURRING_FROM, RECURRING_SCORE
from pibayes.kinds.outages.safety import SafetyRule, own_words
from pibayes.kinds.outages.times import read_time, read_zone
from pibayes.model.dates import Calendar, Moment
from pibayes.model.values import read_category

COLUMNS = ("unit", "reported", "symptom", "restored")
SETTINGS = ("timezone", "holidays", "workdays", "urgent_symptoms", "only_lifts")
FEATURES = (
    *("symptom", "hour", "weekday", "working_day", "same_symptom"),
    *("faults_7d", "faults_30d", "faults_90d", "faults_a_month", "since_fault_h"),
    *("since_repair_h", "last_repair_h", "unit_repair_ratio", "unit_long_percent"),
    *("symptom_repair_h", "symptom_long_percent", "unit_symptom_long_ratio"),
    *("hour_long_ratio", "others_down"),
)
MAX_UNDATED = 10_000
URGENT, UNDATED = "urgent/", "undated/"
"""These begin a row's key. An escalated fault has two alerts, so an urgent one needs its own."""

_NO_TIME = Message("its time could not be read, so its history was not used")

Stamp: TypeAlias = Mapping[str, str | None]
"""A fault's `unit` and `reported`, as they were sent."""


class OutageExtractor:
    """Takes events with the text COLUMNS, in the order in which they were reported.

    A fault has no `restored`. A restore repeats its fault's `unit` and `reported`, or leaves
    `reported` empty to mean all of that unit's. A finished log's row is both at once.
    Two more columns may give an event's `origin`, and the `number` of the fault that it means.
    """

    def __init__(self, settings: Mapping[str, Any]) -> None:
        if unknown := set(settings) - set(SETTINGS):
            raise PibayesError(
                "{name!r} is not one of: {names}", name=unknown.pop(), names=", ".join(SETTINGS)
            )
        self.zone = read_zone(settings.get("timezone"))
        self.safety = SafetyRule(_texts(settings, "urgent_symptoms"))
        self.only_lifts = frozenset(map(read_category, _texts(settings, "only_lifts")))
        self.faults = KnownFaults(self.zone, self.safety)
        self._history = History()
        self._undated: dict[str, tuple[str | None, str | None]] = {}
        self._recalled: list[Row | Ending] = []
        holidays, workdays = (
            [date.fromisoformat(day) for day in _texts(settings, key)]
            for key in ("holidays", "workdays")
        )
        self._calendar = Calendar(sorted(holidays), frozenset(workdays))

    def adopt(self, other: "OutageExtractor") -> None:
        """Known faults are read by the new settings once they are recalled."""
        self.zone, self.safety, self._calendar = other.zone, other.safety, other._calendar
        self.only_lifts = other.only_lifts

    def recall(self, records: Iterable[FaultRecord], open_alerts: Mapping[str, Stamp]) -> None:
        """Start again from stored faults, as if a log of them had been fed.

        The next feed begins with a row for each open fault, and with whatever alerts and endings
        are still owed, as after a crash or a seeding.
        """
        self.faults, self._history = KnownFaults(self.zone, self.safety, records), History()
        self._undated = {}
        for key, stamp in open_alerts.items():
            if key.startswith(UNDATED):
                self._keep_undated(key, stamp)
        items = self._recalled = list[Row | Ending]()
        for fault in sorted(self.faults, key=lambda fault: (fault.reported_s, fault.number)):
            is_owed, is_open = fault.record.owes_alert, fault.restored_s is None
            if is_open and fault.record.escalated and fault.key in open_alerts:
                items.append(Ending(fault.key, "escalated"))
            if is_open or is_owed:
                items.append(self._row(fault))
            self._history.add(fault)
            if not is_open:
                self._history.restore(fault)
                if is_owed or fault.key in open_alerts:
                    items.append(Ending(fault.key, "restored"))

    def feed(self, readings: Readings) -> list[Row | Ending]:
        items, self._recalled = self._recalled, []
        for cells in zip(*readings.values(), strict=True):
            event = dict(zip(readings, cells, strict=True))
            origin, number = event.get("origin", "live"), event.get("number")
            items += self.take(*map(event.get, COLUMNS), origin=origin, number=number)
        return items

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
        origin: Origin = "live",
        number: int | None = None,
    ) -> list[Row | Ending]:
        """One event. A caller that tells faults apart itself gives the fault's `number`."""
        event = FaultEvent(unit, reported, symptom, restored)
        news = self.faults.take(event, origin, number)
        items: list[Row | Ending] = [] if news is not None else [*self._undated_row(event)]
        for what, fault in news or ():
            if what != "new":
                items.append(Ending(fault.key, what))
            if what != "restored":
                items.append(self._row(fault))
            if what == "new":
                self._history.add(fault)
            elif what == "restored":
                self._history.restore(fault)
        return items + self._end_undated(event)

    def _row(self, fault: Fault) -> Row:
        symptom = fault.record.gravest_symptom
        features: dict[str, Any] = {"symptom": symptom and symptom.strip()}
        error, past = None, Past(0, [], [])
        try:
            features |= self._measure(fault)
            past = self._history.past(fault)
        except Exception as raised:  # It is known now, so no repeat would ever tell of it.
            error = raised
        urgency, notes = self.safety.reason(symptom), self.site_notes(fault.unit)
        if is_recurring := past.alike_30d + 1 >= RECURRING_FROM:
            notes += (recurring(past.alike_30d + 1, own_words(fault.record.symptom) or ""),)
        return Row(
            features,
            key=URGENT + fault.key if urgency else fault.key,
            notes=notes,
            stamp=_stamp(fault.record),
            urgency=urgency,
            time_s=fault.reported_s,
            is_once=True,
            was_told=not fault.record.owes_alert,
            error=error,
            story=sign_of_long_repair(past),
            head_start=RECURRING_SCORE if is_recurring else 0.0,
        )

    def site_notes(self, unit: str | None) -> tuple[Message, ...]:
        """A log shows only the lifts that failed, so it cannot tell that there is no other."""
        return (ONLY_LIFT,) if unit and read_category(unit) in self.only_lifts else ()

    def _measure(self, fault: Fault) -> dict[str, Any]:
        reported_at = read_time(fault.record.reported, self.zone)
        assert reported_at
        moment = Moment(reported_at.date(), reported_at.hour)
        return {
            "hour": round(reported_at.hour + reported_at.minute / 60, 2),
            **{part: self._calendar.part(part, moment) for part in ("weekday", "working_day")},
            **self._history.features(fault),
        }

    def _undated_row(self, event: FaultEvent) -> list[Row]:
        """A fault with a bad time is still a fault, and a trapped person needs no unit's name."""
        stamp, urgency = _stamp(event), self.safety.reason(event.symptom)
        is_open = not read_time(event.restored, self.zone)
        if not (urgency or (is_open and stamp["unit"] and read_category(event.symptom))):
            return []
        key = UNDATED + "/".join(str(read_category(text)) for text in event[:3])
        self._keep_undated(key, stamp)
        features = dict.fromkeys(FEATURES) | {"symptom": event.symptom}
        # Nothing shows that this is an old event, so an answered alert does not silence it.
        is_once = bool(stamp["reported"]) and not urgency
        notes = (*self.site_notes(event.unit), _NO_TIME)
        return [Row(features, None, key, notes, stamp, urgency, is_once=is_once)]

    def _keep_undated(self, key: str, stamp: Stamp) -> None:
        """So that a restore can end its alert. One that is forgotten waits for a person."""
        self._undated[key] = (read_category(stamp["unit"]), stamp["reported"])
        if len(self._undated) > MAX_UNDATED:
            del self._undated[next(iter(self._undated))]

    def _end_undated(self, event: FaultEvent) -> list[Ending]:
        if not self._undated or not read_time(event.restored, self.zone):
            return []
        restored_unit = read_category(event.unit)
        keys = [
            key
            for key, (unit, reported) in self._undated.items()
            if unit == restored_unit and event.reported in (None, reported)
        ]
        for key in keys:
            del self._undated[key]
        return [Ending(key, "restored") for key in keys]


def _stamp(fault: FaultEvent | FaultRecord) -> Stamp:
    unit, reported = fault.unit, fault.reported
    return {"unit": unit and unit.strip(), "reported": reported and reported.strip()}


def _texts(settings: Mapping[str, Any], key: str) -> list[str]:
    texts = settings.get(key, [])
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise PibayesError("{key} must be a list of texts", key=key)
    return list(texts)
