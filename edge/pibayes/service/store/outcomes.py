"""What staff found when they checked on an alert. An outcome is kept as long as its alert."""

import json
from typing import Any, NamedTuple

from pibayes.service.store.database import Database


class Outcome(NamedTuple):
    """`by` and `time` are the verdict's or, while there is none, the note's."""

    id: str
    verdict: str | None = None
    by: str | None = None
    time: str | None = None
    note: str | None = None
    note_by: str | None = None
    note_time: str | None = None

    def amended(
        self, verdict: str | None, note: str | None, by: str | None, time: str
    ) -> "Outcome":
        """A verdict replaces only the verdict, and a note only the note, which a blank clears."""
        noted = self._replace(note=note or None, note_by=by, note_time=time)
        outcome = noted if note or (note == "" and self.note) else self
        if verdict or not self.verdict:
            return outcome._replace(verdict=verdict, by=by, time=time)
        return outcome

    def without_note(self) -> dict[str, Any]:
        """For the broker, where every subscriber would read it."""
        fields = self._asdict()
        return {"has_note": fields.pop("note") is not None} | fields


class Outcomes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, alert_id: str) -> Outcome:
        rows = self._database.read("SELECT entry FROM outcomes WHERE id = ?", alert_id)
        return _read(rows[0][0]) if rows else Outcome(alert_id)

    def put(self, outcome: Outcome) -> None:
        entry = json.dumps(outcome._asdict(), ensure_ascii=False)
        self._database.write(("INSERT OR REPLACE INTO outcomes VALUES (?, ?)", (outcome.id, entry)))

    def newest(self, limit: int) -> list[Outcome]:
        rows = self._database.read("SELECT entry FROM outcomes ORDER BY rowid DESC LIMIT ?", limit)
        return [_read(entry) for (entry,) in rows]


def _read(entry: str) -> Outcome:
    fields = json.loads(entry)
    return Outcome._make(fields[name] for name in Outcome._fields)
