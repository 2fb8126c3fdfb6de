"""Every alert raised, how it was closed, and what the broker has accepted."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from pibayes.alerts.alert import iso_time
from pibayes.service.store.database import Database
from pibayes.service.store.notes import Notes
from pibayes.service.store.rows import checksum

MAX_CLOSED_ALERTS = 10_000
"""Urgent ones stay until there are twice as many, so that small ones do not push out a fall."""
KEEP_CLOSED = timedelta(days=366)


class StoredAlert(NamedTuple):
    id: str
    payload: str
    key: str | None
    broker_accepted: int
    closing: str | None


_SELECT = f"SELECT {', '.join(StoredAlert._fields)} FROM alerts"
_WITH_OUTCOMES = "SELECT payload, closing, entry FROM alerts LEFT JOIN outcomes USING (id)"
_WEARER = "json_extract(payload, '$.wearer')"


class AlertStore:
    """Order comes from the sequence number, never from a clock."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._notes = Notes(database)

    def add(self, alert_id: str, sequence: int, payload: str, key: str | None) -> None:
        """Adding an open alert again replaces its earlier state, or what a salvage made of it."""
        upsert = (
            "INSERT INTO alerts (id, sequence, payload, key) VALUES (?, ?, ?, ?) ON CONFLICT (id) "
            "DO UPDATE SET (sequence, payload, key, closing, closing_accepted) = "
            "(excluded.sequence, excluded.payload, excluded.key, NULL, 0)"
        )
        self._database.write(
            (upsert, (alert_id, sequence, payload, key)),
            ("INSERT OR REPLACE INTO checksums VALUES (?, ?)", (alert_id, checksum(payload))),
        )

    def close(self, alert_id: str, closing: str) -> None:
        self._database.write(
            ("UPDATE alerts SET closing = ? WHERE id = ?", (closing, alert_id)),
            ("DELETE FROM checksums WHERE id = ?", (alert_id,)),
        )

    def mark_accepted(self, alert_ids: Iterable[str], closed_ids: Iterable[str]) -> None:
        self._database.write(
            *(("UPDATE alerts SET broker_accepted = 1 WHERE id = ?", (i,)) for i in alert_ids),
            *(("UPDATE alerts SET closing_accepted = 1 WHERE id = ?", (i,)) for i in closed_ids),
        )

    def forget_key(self, key: str) -> None:
        self._database.write(("UPDATE alerts SET key = NULL WHERE key = ?", (key,)))

    def find(self, alert_id: str) -> StoredAlert | None:
        return next(iter(self._select("WHERE id = ?", alert_id)), None)

    def has_key(self, key: str) -> bool:
        """Whether an alert, open or closed, was raised with it."""
        return bool(self._database.read("SELECT 1 FROM alerts WHERE key = ? LIMIT 1", key))

    def unfinished(self) -> list[StoredAlert]:
        """Those that are open, or whose closing the broker has not accepted; oldest first."""
        return self._select("WHERE closing_accepted = 0 ORDER BY sequence")

    def unfinished_ids(self) -> list[tuple[str, bool]]:
        """The same without their bulk: each id, and whether it is closed."""
        query = "SELECT id, closing IS NOT NULL FROM alerts WHERE closing_accepted = 0"
        return self._database.read(f"{query} ORDER BY sequence")

    def with_key_prefix(self, prefix: str) -> list[StoredAlert]:
        return self._select(
            "WHERE key >= ? AND key < ? ORDER BY sequence", prefix, prefix + "\U0010ffff"
        )

    def recent_closings(self, limit: int) -> list[tuple[str, bool]]:
        """Up to `limit` of urgent alerts, marked True, and as many of others; newest first."""
        query = """
            SELECT closing, is_urgent FROM (
                SELECT *, row_number() OVER (
                    PARTITION BY is_urgent ORDER BY time DESC, sequence DESC
                ) AS place FROM (
                    SELECT sequence, closing, json_extract(closing, '$.time') AS time,
                    json_extract(payload, '$.severity') = 'urgent' AS is_urgent
                    FROM alerts WHERE closing IS NOT NULL
                )
            ) WHERE place <= ? ORDER BY time DESC, sequence DESC"""
        return [(closing, bool(urgent)) for closing, urgent in self._database.read(query, limit)]

    def closed_before(
        self, sequence: int, wearer: str | None, limit: int
    ) -> list[tuple[str, str, str | None]]:
        """Newest first: each one's payload, closing and outcome."""
        query = f"""{_WITH_OUTCOMES}
            WHERE sequence < ? AND closing IS NOT NULL AND (? IS NULL OR {_WEARER} = ?)
            ORDER BY sequence DESC LIMIT ?"""
        return self._database.read(query, sequence, wearer, wearer, limit)

    def closed_falls(self, since: datetime) -> list[tuple[str, str, str | None]]:
        """As `closed_before`, among the latest alerts only: a board asks every few seconds."""
        query = f"""{_WITH_OUTCOMES}
            WHERE sequence > (SELECT max(sequence) FROM alerts) - 1000
            AND json_extract(closing, '$.time') > ? AND json_extract(payload, '$.label') = 'fall'"""
        return self._database.read(query, iso_time(since))

    def closed_of(self, wearer: str) -> list[StoredAlert]:
        return self._select(f"WHERE closing IS NOT NULL AND {_WEARER} = ?", wearer)

    def last_sequence(self) -> int:
        stored = self._database.read("SELECT max(sequence) FROM alerts")[0][0] or 0
        return int(max(stored, self._notes.read("sequence").get("used", 0)))

    def skip_sequences_to(self, used: int) -> None:
        """Alerts up to this number were published, though this database may not hold them."""
        if used > self.last_sequence():
            self._notes.write("sequence", {"used": used})

    def read_back(self) -> None:
        """Read the open alerts past SQLite's cache, so that damage shows while it can be undone."""
        self._database.read("PRAGMA shrink_memory")
        self._database.read(
            "SELECT sum(length(payload)) FROM alerts WHERE closing_accepted = 0 AND closing IS NULL"
        )

    def erase(self, alert_ids: list[str]) -> None:
        """With their outcomes and signals. Their numbers are never used again."""
        if alert_ids:
            self._notes.write("sequence", {"used": self.last_sequence()})
            self._database.write(
                *(
                    (f"DELETE FROM {table} WHERE id = ?", (alert_id,))
                    for alert_id in alert_ids
                    for table in ("alerts", "outcomes", "signals")
                )
            )

    def prune(self, now: datetime | None = None) -> None:
        """Never one that is open or unsent. Without a trustworthy time, only by their number."""
        self.erase(self._too_many())
        # Earlier releases promised to keep alerts of any age, so theirs are left to the count.
        if not (note := self._notes.read("kept a year")):
            self._notes.write("kept a year", note := {"after_sequence": self.last_sequence()})
        if now:
            self.erase(self._too_old(note["after_sequence"], iso_time(now - KEEP_CLOSED)))

    def _too_many(self) -> list[str]:
        nth_newest = """(
            SELECT sequence FROM alerts WHERE closing IS NOT NULL
            ORDER BY sequence DESC LIMIT 1 OFFSET ?)"""
        query = f"""
            SELECT id FROM alerts WHERE closing_accepted = 1 AND sequence <= {nth_newest}
            AND (sequence <= {nth_newest} OR json_extract(payload, '$.severity') != 'urgent')"""
        rows = self._database.read(query, MAX_CLOSED_ALERTS, 2 * MAX_CLOSED_ALERTS)
        return [alert_id for (alert_id,) in rows]

    def _too_old(self, after_sequence: int, oldest_time: str) -> list[str]:
        """One whose time may be wrong is old only once a later one, with a good time, is."""
        query = """
            WITH dated AS NOT MATERIALIZED (
                SELECT sequence, json_extract(payload, '$.time') AS time FROM alerts
                WHERE sequence > ? AND json_extract(payload, '$.clock_synchronised')
            )
            SELECT id FROM alerts WHERE closing_accepted = 1 AND sequence > ? AND sequence <= (
                SELECT max(sequence) FROM dated WHERE sequence < ifnull(
                    (SELECT sequence FROM dated WHERE time >= ? ORDER BY sequence LIMIT 1), 9e99
                )
            ) AND json_extract(closing, '$.time') < ?"""
        rows = self._database.read(query, after_sequence, after_sequence, oldest_time, oldest_time)
        return [alert_id for (alert_id,) in rows]

    def _select(self, condition: str, *values: object) -> list[StoredAlert]:
        return [StoredAlert(*row) for row in self._database.read(f"{_SELECT} {condition}", *values)]
