"""A lift sensor's history: its events, one row a fault, as a finished log has them."""

from collections.abc import Iterable
from typing import NamedTuple

from pibayes.service.store.database import Database

_ONE = "sensor = ? AND unit = ? AND reported = ? AND number = ?"


class StoredFault(NamedTuple):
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


class FaultStore:
    def __init__(self, database: Database, sensor: str) -> None:
        self._database = database
        self._sensor = sensor

    def all(self) -> list[StoredFault]:
        query = f"SELECT {', '.join(StoredFault._fields)} FROM faults WHERE sensor = ?"
        return [StoredFault(*row) for row in self._database.read(query, self._sensor)]

    def write(self, faults: Iterable[StoredFault], forgotten: Iterable[StoredFault] = ()) -> None:
        """All in one transaction."""
        names, marks = ", ".join(StoredFault._fields), ", ?" * len(StoredFault._fields)
        insert = f"INSERT OR REPLACE INTO faults (sensor, {names}) VALUES (?{marks})"
        delete = f"DELETE FROM faults WHERE {_ONE}"
        self._database.write(
            *((insert, (self._sensor, *fault)) for fault in faults),
            *((delete, (self._sensor, f.unit, f.reported, f.number)) for f in forgotten),
        )
