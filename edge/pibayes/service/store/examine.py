"""Decides, without changing it, whether a database file may be used as it is."""

import sqlite3
from contextlib import closing
from enum import Enum, auto
from pathlib import Path
from typing import Any

from pibayes.service.store import alert_rows, schema
from pibayes.service.store.image import has_sound_log
from pibayes.service.store.rows import IS_SOUND

READ_ERRORS = (sqlite3.Error, UnicodeDecodeError, MemoryError)
"""A damaged name spoils even SQLite's message, and a damaged length asks for any amount."""
_DISK_FAULTS = (
    *(sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM),
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PROTOCOL),
)


class Harm(Enum):
    DAMAGED = auto()
    NEWER = auto()
    EMPTIED = auto()


def is_disk_fault(error: Exception) -> bool:
    """Whether the file may well be sound, and the trouble may pass."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, OSError) or code in _DISK_FAULTS


def open_to_read(path: Path) -> sqlite3.Connection:
    # Without a log to replay, `immutable` reads even where nothing can be created.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    return sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True, timeout=1)


def examine(path: Path, *, was_in_use: bool) -> Harm | None:
    """Raises only for a fault of the disk. No connection to the file may be open meanwhile."""
    if not path.exists() or not path.stat().st_size:
        return Harm.EMPTIED if was_in_use else None
    with path.open("rb") as file:
        header = file.read(100)
    try:
        with closing(open_to_read(path)) as source:
            source.execute("PRAGMA cache_size = -128")
            version = schema.schema_version(source)
            if version > len(schema.SCHEMA_STEPS):
                return Harm.NEWER
            # With any other write version, SQLite would call the file read-only for ever.
            if version < 0 or header[18:19] not in b"\1\2" or not _is_sound(source, version):
                return Harm.DAMAGED
            (page_bytes,) = source.execute("PRAGMA page_size").fetchone()
    except READ_ERRORS as error:
        if is_disk_fault(error):
            raise
        return Harm.DAMAGED
    if not has_sound_log(path, page_bytes):
        return Harm.DAMAGED
    return Harm.EMPTIED if version == 0 and was_in_use else None


def has_sound_pages(source: sqlite3.Connection) -> bool:
    return bool(source.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))


def _is_sound(source: sqlite3.Connection, version: int) -> bool:
    expected = schema.layout(version)
    if schema.definitions(source) != expected.definitions or not has_sound_pages(source):
        return False

    def rows(table: str) -> Any:
        return source.execute(f"SELECT * FROM {table}") if table in expected.columns else ()

    checksums = dict(rows("checksums"))
    return all(
        alert_rows.is_sound(alert_rows.AlertRow(*row), checksums.get(row[0]))
        for row in rows("alerts")
    ) and all(is_sound(*row) for table, is_sound in IS_SOUND.items() for row in rows(table))
