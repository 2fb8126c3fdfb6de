"""The review queue, and the signal around alerts that may yet be marked."""

import json
from typing import Any

from pibayes.service.store.database import Database
from pibayes.service.store.notes import Notes

KEEP_SIGNALS_DAYS = 30
KEEP_REVIEWS_DAYS = 180
MAX_SIGNALS = MAX_REVIEWS = 2000
WITHDRAWN_NOTE = "withdrawn_cases"
_DAY_S = 86_400


class ReviewStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def keep_signal(self, alert_id: str, now_s: float, snippet: bytes) -> None:
        query = "INSERT OR IGNORE INTO signals VALUES (?, ?, ?)"
        self._database.write((query, (alert_id, now_s, snippet)))

    def signal(self, case_id: str) -> bytes | None:
        query = " UNION ALL ".join(
            f"SELECT snippet FROM {table} WHERE id = ?" for table in ("signals", "reviews")
        )
        return next((row[0] for row in self._database.read(query, case_id, case_id)), None)

    def put(self, case: dict[str, Any], now_s: float, snippet: bytes | None) -> None:
        """A later verdict on the same case replaces the earlier."""
        values = (case["id"], now_s, json.dumps(case, ensure_ascii=False), snippet)
        self._database.write(("INSERT OR REPLACE INTO reviews VALUES (?, ?, ?, ?)", values))

    def newest(self, limit: int, start: int = 0) -> list[dict[str, Any]]:
        query = "SELECT entry FROM reviews ORDER BY rowid DESC LIMIT ? OFFSET ?"
        return [json.loads(entry) for (entry,) in self._database.read(query, limit, start)]

    def find(self, case_id: str) -> dict[str, Any] | None:
        rows = self._database.read("SELECT entry FROM reviews WHERE id = ?", case_id)
        return next((json.loads(entry) for (entry,) in rows), None)

    def withdraw(self, case_id: str, time: str) -> None:
        """Its id stays for the export, since a laptop may have the case from an earlier one."""
        notes = Notes(self._database)
        times = notes.read(WITHDRAWN_NOTE) | {case_id: time}
        notes.write(WITHDRAWN_NOTE, dict([*times.items()][-MAX_REVIEWS:]))
        self._database.write(("DELETE FROM reviews WHERE id = ?", (case_id,)))

    def erase(self, case_ids: list[str]) -> None:
        """With the signals and outcomes that are kept under the same ids."""
        self._database.write(
            *(
                (f"DELETE FROM {table} WHERE id = ?", (case_id,))
                for case_id in case_ids
                for table in ("signals", "reviews", "outcomes")
            )
        )

    def add_note(self, case_id: str, note: str) -> None:
        query = "UPDATE reviews SET entry = json_set(entry, '$.note', ?) WHERE id = ?"
        self._database.write((query, (note, case_id)))

    def add_mark(self, case_id: str, mark: str) -> None:
        query = "UPDATE reviews SET entry = json_set(entry, '$.marks', json_array(?)) WHERE id = ?"
        self._database.write((query, (mark, case_id)))

    def count(self) -> int:
        return int(self._database.read("SELECT count(*) FROM reviews")[0][0])

    def prune(self, now_s: float | None) -> None:
        """Without a trustworthy time, only the counts limit what is kept."""
        limits = {
            "signals": (KEEP_SIGNALS_DAYS, MAX_SIGNALS),
            "reviews": (KEEP_REVIEWS_DAYS, MAX_REVIEWS),
        }
        for table, (days, most) in limits.items():
            too_many = f"rowid <= (SELECT rowid FROM {table} ORDER BY rowid DESC LIMIT 1 OFFSET ?)"
            oldest_s = None if now_s is None else now_s - days * _DAY_S
            self._database.write(
                (f"DELETE FROM {table} WHERE kept_s < ? OR {too_many}", (oldest_s, most))
            )
