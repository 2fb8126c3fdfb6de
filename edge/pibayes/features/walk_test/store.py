"""Visits to the kiosk. A visitor's code is kept here and nowhere else."""

import json
from typing import Any

from pibayes.service.store.database import Database

MAX_VISITS = 20_000
_ALERT_ID = "CASE WHEN json_valid(entry) THEN json_extract(entry, '$.alert') END"


class VisitStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, visit: dict[str, Any]) -> None:
        """A visit that gains a second test keeps its place."""
        upsert = (
            "INSERT INTO visits VALUES (?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET code = excluded.code, entry = excluded.entry"
        )
        prune = (
            "DELETE FROM visits WHERE rowid <= "
            "(SELECT rowid FROM visits ORDER BY rowid DESC LIMIT 1 OFFSET ?)"
        )
        values = (visit["id"], visit["code"], json.dumps(visit, ensure_ascii=False))
        self._database.write((upsert, values), (prune, (MAX_VISITS,)))

    def newest(
        self, limit: int, code: str = "", visit_id: str = "", alert_id: str = ""
    ) -> list[dict[str, Any]]:
        filters = (("id", visit_id), ("code", code), (_ALERT_ID, alert_id))
        column, value = next((pair for pair in filters if pair[1]), ("''", ""))
        query = f"SELECT entry FROM visits WHERE {column} = ? ORDER BY rowid DESC LIMIT ?"
        return [json.loads(entry) for (entry,) in self._database.read(query, value, limit)]

    def erase(self, visit_ids: list[str], alert_ids: list[str]) -> list[str]:
        """With their alerts' details. Returns the names of files that may still hold them."""
        blank_out = (
            "UPDATE alerts SET payload = json_set(payload, '$.features', json('{}'), "
            "'$.reasons', json('[]'), '$.probability', NULL) WHERE id = ? AND closing IS NOT NULL"
        )
        self._database.write(
            *(("DELETE FROM visits WHERE id = ?", (visit_id,)) for visit_id in visit_ids),
            *((blank_out, (alert_id,)) for alert_id in alert_ids),
        )
        return self._database.scrub()
