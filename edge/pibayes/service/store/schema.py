"""The database's tables, and the steps that bring an older file up to date."""

import sqlite3
from contextlib import closing
from functools import cache
from typing import Any, NamedTuple

# The schema's version, kept in `user_version`, is the number of these steps that have run.
# A released step is never edited: add another.
# Each table needs a key of its own besides the rowid, since salvage merges rows by it,
# and a test of its rows in rows.py.
SCHEMA_STEPS = (
    """
    CREATE TABLE alerts (
        id TEXT PRIMARY KEY,
        sequence INTEGER NOT NULL,
        payload TEXT NOT NULL,
        key TEXT,
        broker_accepted INTEGER NOT NULL DEFAULT 0,
        closing TEXT,
        closing_accepted INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX alerts_in_order ON alerts (sequence);
    CREATE INDEX alerts_by_key ON alerts (key) WHERE key IS NOT NULL;
    CREATE INDEX alerts_unfinished ON alerts (sequence) WHERE closing_accepted = 0;

    CREATE TABLE faults (
        sensor TEXT NOT NULL,
        unit TEXT NOT NULL,
        reported TEXT NOT NULL,
        symptom TEXT,
        restored TEXT,
        escalated TEXT,
        owes_alert INTEGER NOT NULL,
        PRIMARY KEY (sensor, unit, reported)
    );

    CREATE TABLE signals (id TEXT PRIMARY KEY, kept_s REAL NOT NULL, snippet BLOB NOT NULL);
    CREATE TABLE reviews (
        id TEXT PRIMARY KEY,
        kept_s REAL NOT NULL,
        entry TEXT NOT NULL,
        snippet BLOB
    );

    CREATE TABLE drift (
        sensor TEXT NOT NULL,
        place INTEGER NOT NULL,
        entry TEXT NOT NULL,
        PRIMARY KEY (sensor, place)
    );

    CREATE TABLE visits (id TEXT PRIMARY KEY, code TEXT NOT NULL, entry TEXT NOT NULL);
    CREATE INDEX visits_by_code ON visits (code);
    """,
    """
    CREATE TABLE notes (name TEXT PRIMARY KEY, entry TEXT NOT NULL, checksum INTEGER);
    CREATE TABLE checksums (id TEXT PRIMARY KEY, of_payload INTEGER NOT NULL); -- Of open alerts.

    CREATE TABLE numbered_faults (
        sensor TEXT NOT NULL,
        unit TEXT NOT NULL,
        reported TEXT NOT NULL,
        symptom TEXT,
        restored TEXT,
        escalated TEXT,
        owes_alert INTEGER NOT NULL,
        number INTEGER NOT NULL DEFAULT 0,
        wordings TEXT NOT NULL DEFAULT '',
        PRIMARY KEY (sensor, unit, reported, number)
    );
    INSERT INTO numbered_faults SELECT *, 0, '' FROM faults;
    DROP TABLE faults;
    ALTER TABLE numbered_faults RENAME TO faults;

    -- Follow-up alerts once carried the visitor's measures, and had no key.
    UPDATE alerts SET payload = json_set(
        payload, '$.label', 'follow_up', '$.model', NULL, '$.model_version', NULL,
        '$.probability', NULL, '$.features', json('{}'), '$.reasons', json('[]')
    ) WHERE json_valid(payload) AND (
        payload LIKE '%"message":%"A visitor needs follow-up for fall risk%'
        OR payload LIKE '%"message":%"有访客需要做跌倒风险随访%'
    ) AND json_extract(payload, '$.unit') IS NULL;
    UPDATE alerts SET key = 'visit ' || visits.id FROM visits
    WHERE alerts.id = CASE WHEN json_valid(entry) THEN json_extract(entry, '$.alert') END;
    """,
    """
    CREATE TABLE outcomes (id TEXT PRIMARY KEY, entry TEXT NOT NULL);
    INSERT INTO outcomes SELECT id, json_object(
        'id', id, 'verdict', json_extract(entry, '$.verdict'),
        'by', json_extract(entry, '$.by'), 'time', json_extract(entry, '$.marked'),
        'note', json_extract(entry, '$.note'),
        'note_by', iif(json_extract(entry, '$.note') IS NULL, NULL, json_extract(entry, '$.by')),
        'note_time',
        iif(json_extract(entry, '$.note') IS NULL, NULL, json_extract(entry, '$.marked'))
    ) FROM reviews WHERE id IN (SELECT id FROM alerts)
    AND iif(json_valid(entry), json_extract(entry, '$.verdict'), NULL) IN ('right', 'wrong')
    ORDER BY rowid;
    """,
    """
    CREATE INDEX visits_by_alert
    ON visits (iif(json_valid(entry), json_extract(entry, '$.alert'), NULL));
    CREATE INDEX visits_by_follow_up ON visits (CASE
        WHEN NOT json_valid(entry) THEN NULL
        WHEN NOT json_extract(entry, '$.follow_up.is_outdated') THEN 'done'
        WHEN json_extract(entry, '$.band') IN ('high', 'medium')
        OR json_extract(entry, '$.has_slowed') THEN 'waiting' END);
    CREATE INDEX visits_by_band ON visits (
        iif(json_valid(entry), coalesce(json_extract(entry, '$.band'), 'low'), NULL),
        iif(json_valid(entry), julianday(json_extract(entry, '$.time')), NULL),
        code
    );
    """,
)


class Layout(NamedTuple):
    """What a sound file of one version holds."""

    version: int
    definitions: frozenset[tuple[Any, ...]]
    columns: dict[str, tuple[str, ...]]


@cache
def layout(version: int) -> Layout:
    with closing(sqlite3.connect(":memory:")) as empty:
        migrate(empty, 0, version)
        defined = definitions(empty)
        columns = {
            name: tuple(column[1] for column in empty.execute(f"PRAGMA table_info({name})"))
            for kind, name, *_ in defined
            if kind == "table"
        }
    return Layout(version, defined, columns)


def definitions(connection: sqlite3.Connection) -> frozenset[tuple[Any, ...]]:
    """Without the statistics that a database tool may add, or how it quotes and spaces."""
    query = "SELECT type, name, tbl_name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_stat%'"
    return frozenset(
        (*names, " ".join(str(sql).replace('"', "").split()))
        for *names, sql in connection.execute(query)
    )


def schema_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection, version: int, target: int | None = None) -> None:
    for number, step in enumerate(SCHEMA_STEPS[version:target], version + 1):
        connection.executescript(f"BEGIN; {step} PRAGMA user_version = {number}; COMMIT;")
