"""Visits to the kiosk. A visitor's code is kept here and nowhere else."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from pibayes.service.store.database import Database

MAX_VISITS = 20_000
LAST_ROW = 2**63 - 1
# Each is spelt as its index in schema.py is, or SQLite would read every visit.
_ALERT_ID = "iif(json_valid(entry), json_extract(entry, '$.alert'), NULL)"
_FOLLOW_UP = """CASE WHEN NOT json_valid(entry) THEN NULL
    WHEN NOT json_extract(entry, '$.follow_up.is_outdated') THEN 'done'
    WHEN json_extract(entry, '$.band') IN ('high', 'medium')
    OR json_extract(entry, '$.has_slowed') THEN 'waiting' END"""
_BAND = "iif(json_valid(entry), coalesce(json_extract(entry, '$.band'), 'low'), NULL)"
_DAY = "iif(json_valid(entry), julianday(json_extract(entry, '$.time')), NULL)"
_ROW_OF = "(SELECT rowid FROM visits WHERE id = ?)"


class Selection(NamedTuple):
    where: str
    values: tuple[object, ...]


def matching(code: str = "", visit_id: str = "", alert_id: str = "") -> Selection:
    filters = (("id", visit_id), ("code", code), (_ALERT_ID, alert_id))
    column, value = next((pair for pair in filters if pair[1]), ("''", ""))
    return Selection(f"{column} = ?", (value,))


def with_follow_up(state: str) -> Selection:
    """`waiting` or `done`."""
    return Selection(f"{_FOLLOW_UP} = ?", (state,))


def last_seen_by(times: Mapping[str, datetime]) -> Selection:
    """Each code's latest visit, if it is no later than its band's time."""
    of_band = (
        f"SELECT rowid FROM visits AS old WHERE {_BAND} = ? AND {_DAY} <= julianday(?) AND "
        "code != '' AND rowid = (SELECT max(rowid) FROM visits WHERE code = old.code)"
    )
    values = tuple(each for band, time in times.items() for each in (band, time.isoformat()))
    return Selection(f"rowid IN ({' UNION ALL '.join([of_band] * len(times))})", values)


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

    def newest(self, limit: int, code: str = "", visit_id: str = "") -> list[dict[str, Any]]:
        return self.page(matching(code, visit_id), limit)[0]

    def page(
        self, selection: Selection, limit: int, before: int = LAST_ROW
    ) -> tuple[list[dict[str, Any]], int | None]:
        """Newest first, with the next page's `before` if there is one."""
        rows = self._database.read(
            f"SELECT rowid, entry FROM visits WHERE {selection.where} AND rowid < ? "
            "ORDER BY rowid DESC LIMIT ?",
            *selection.values,
            before,
            limit + 1,
        )
        visits = [json.loads(entry) for _, entry in rows[:limit]]
        return visits, rows[limit - 1][0] if len(rows) > limit else None

    def count(self, selection: Selection) -> int:
        query = f"SELECT count(*) FROM visits WHERE {selection.where}"
        return int(self._database.read(query, *selection.values)[0][0])

    def earlier(self, visit: dict[str, Any], limit: int) -> list[dict[str, Any]]:
        """Under its code, nearest first. It need not be stored yet."""
        return self._beside(visit, f"< coalesce({_ROW_OF}, {LAST_ROW}) ORDER BY rowid DESC", limit)

    def later(self, visit: dict[str, Any], limit: int) -> list[dict[str, Any]]:
        return self._beside(visit, f"> {_ROW_OF} ORDER BY rowid", limit)

    def _beside(self, visit: dict[str, Any], side: str, limit: int) -> list[dict[str, Any]]:
        query = f"SELECT entry FROM visits WHERE code = ? AND rowid {side} LIMIT ?"
        rows = self._database.read(query, visit["code"] or None, visit["id"], limit)
        return [json.loads(entry) for (entry,) in rows]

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
