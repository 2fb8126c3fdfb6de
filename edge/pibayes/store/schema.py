"""The database's tables, and the steps that bring an older file up to date."""

import sqlite3

from pibayes.errors import PibayesError

# The schema's version, kept in `user_version`, is the number of these steps that have run.
# A released step is never edited: add another.
# Each table needs a key of its own besides the rowid, since salvage merges rows by it.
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
    CREATE TABLE notes (name TEXT PRIMARY KEY, entry TEXT NOT NULL);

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
    """,
)


def schema_version(connection: sqlite3.Connection, name: object) -> int:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > len(SCHEMA_STEPS):
        raise PibayesError(
            f"{name}: has schema version {version}, and this pibayes reads up to "
            f"{len(SCHEMA_STEPS)}. Upgrade pibayes."
        )
    return int(version)


def migrate(connection: sqlite3.Connection, version: int, target: int | None = None) -> None:
    for number, step in enumerate(SCHEMA_STEPS[version:target], version + 1):
        connection.executescript(f"BEGIN; {step} PRAGMA user_version = {number}; COMMIT;")
