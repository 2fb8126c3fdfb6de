"""One sensor's faults, on disk and by key."""

from collections import defaultdict
from collections.abc import Iterable

from pibayes.features.repair_queue.store import FaultStore, StoredFault
from pibayes.kinds.outages.events import FaultEvent
from pibayes.kinds.outages.extractor import OutageExtractor, fault_key
from pibayes.kinds.outages.history import Fault
from pibayes.kinds.outages.same_fault import numbers_meant, reworded, wording_of

MAX_FAULTS = 50_000


class Ledger:
    def __init__(self, store: FaultStore, extractor: OutageExtractor) -> None:
        self._store = store
        self._extractor = extractor
        self.faults: dict[str, StoredFault] = {}
        self._keys_by_time: dict[tuple[str, float], list[str]] = defaultdict(list)
        for stored in store.all():
            if fault := self._read(stored):
                # With a spoilt restore time it is open, or it would swallow a later entrapment.
                is_open = fault.restored_s is None
                self._keep(fault, stored._replace(restored=None) if is_open else stored)

    def numbers_at(self, fault: Fault) -> dict[str, int]:
        """The key and number of each known fault of the same unit and time."""
        keys = self._keys_by_time.get((fault.unit, fault.reported_s), ())
        return {key: self.faults[key].number for key in keys}

    def meant_by(self, event: FaultEvent, *, is_live: bool = True) -> dict[str, int]:
        """The key and number of each fault, known or new. Empty without a unit and a time."""
        if (fault := self._extractor.read(*event)) is None:
            return {}
        known = [self._read(self.faults[key], with_urgency=True) for key in self.numbers_at(fault)]
        numbers = numbers_meant(fault, list(filter(None, known)), is_live=is_live)
        return {fault_key(fault, number): number for number in numbers}

    def merge(self, events: Iterable[FaultEvent], *, is_live: bool) -> int:
        """Store what is new in these, and count the new faults. From a log, only the open alert."""
        changed: dict[str, StoredFault] = {}
        count = len(self.faults)
        for event in events:
            for key, number in self.meant_by(event, is_live=is_live).items():
                known = self.faults.get(key)
                fault, stored = self._updated(known, event, number)
                if not is_live and stored.restored and (known is None or key in changed):
                    stored = stored._replace(owes_alert=False)
                if stored != known:
                    changed[key] = stored
                    self._keep(fault, stored)
        added = len(self.faults) - count
        if changed:
            self._store.write(changed.values())
        return added

    def restore(self, key: str, restored: str | None) -> None:
        if (stored := self.faults.get(key)) and not stored.restored:
            self.faults[key] = stored._replace(restored=restored)
            self._store.write([self.faults[key]])

    def mark_alerted(self) -> None:
        owing = {key: fault for key, fault in self.faults.items() if fault.owes_alert}
        if owing:
            paid = {key: fault._replace(owes_alert=False) for key, fault in owing.items()}
            self.faults.update(paid)
            self._store.write(paid.values())

    def write_again(self) -> None:
        self._store.write(self.faults.values())

    def in_order(self) -> list[tuple[str, Fault]]:
        """Oldest first. Past MAX_FAULTS it forgets the oldest, and the finished before the open."""
        read = [(key, fault) for key, kept in self.faults.items() if (fault := self._read(kept))]
        read.sort(key=lambda pair: (pair[1].reported_s, pair[1].number))
        if (excess := len(read) - MAX_FAULTS) > 0:
            read_by_fate = sorted(read, key=lambda pair: pair[1].restored_s is None)
            self._store.write((), [self._forget(*pair) for pair in read_by_fate[:excess]])
        return [pair for pair in read if pair[0] in self.faults]

    def _keep(self, fault: Fault, stored: StoredFault) -> None:
        key = fault_key(fault, stored.number)
        if key not in self.faults:
            self._keys_by_time[fault.unit, fault.reported_s].append(key)
        self.faults[key] = stored

    def _forget(self, key: str, fault: Fault) -> StoredFault:
        keys = self._keys_by_time.pop((fault.unit, fault.reported_s), [])
        if others := [other for other in keys if other != key]:
            self._keys_by_time[fault.unit, fault.reported_s] = others
        return self.faults.pop(key)

    def _read(self, stored: StoredFault, *, with_urgency: bool = False) -> Fault | None:
        """The safety rule would take most of the time of reading a whole history."""
        fault = self._extractor.read(*stored[:4], with_urgency=False)
        if fault:
            gravest = stored.escalated or stored.symptom
            fault.number, fault.wording = stored.number, wording_of(gravest)
            fault.rewordings = tuple(stored.wordings.splitlines())
            if with_urgency:
                fault.danger = self._extractor.safety.danger(gravest)
        return fault

    def _updated(
        self, known: StoredFault | None, event: FaultEvent, number: int
    ) -> tuple[Fault, StoredFault]:
        told = self._extractor.read(*event)
        assert told
        restored = event.restored if told.restored_s is not None else None
        if known is None:
            unit, reported = str(event.unit), str(event.reported)
            return told, StoredFault(unit, reported, event.symptom, restored, None, True, number)
        fault = self._read(known, with_urgency=True)
        if fault is None or known.restored:
            return told, known
        wording = told.wording
        if told.danger and not fault.danger and not restored:
            known = known._replace(escalated=event.symptom, owes_alert=True)
            fault.wording, wording = wording, fault.wording
        return told, known._replace(restored=restored, wordings="\n".join(reworded(fault, wording)))
