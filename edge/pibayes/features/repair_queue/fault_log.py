"""A lift sensor's stored history: one row a fault, as a finished log has them."""

from collections.abc import Iterable

from pibayes.kinds.outages.faults import FaultRecord
from pibayes.service.store.database import Database

_FIELDS = ", ".join(FaultRecord._fields)


class FaultLog:
    def __init__(self, database: Database, sensor: str) -> None:
        self._database = database
        self._sensor = sensor

    def read(self) -> list[FaultRecord]:
        query = f"SELECT {_FIELDS} FROM faults WHERE sensor = ?"
        return [FaultRecord(*row) for row in self._database.read(query, self._sensor)]

    def exists(self) -> bool:
        query = "SELECT 1 FROM faults WHERE sensor = ? LIMIT 1"
        return bool(self._database.read(query, self._sensor))

    def write(self, records: Iterable[FaultRecord]) -> None:
        marks = ", ?" * len(FaultRecord._fields)
        insert = f"INSERT OR REPLACE INTO faults (sensor, {_FIELDS}) VALUES (?{marks})"
        if statements := [(insert, (self._sensor, *record)) for record in records]:
            self._database.write(*statements)

    def forget(self, records: Iterable[FaultRecord]) -> None:
        delete = "DELETE FROM faults WHERE sensor = ? AND unit = ? AND reported = ? AND number = ?"
        self._database.write(
            *((delete, (self._sensor, r.unit, r.reported, r.number)) for r in records)
        )
