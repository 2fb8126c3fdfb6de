"""The journal's SQLite file. No fault of it stops the watching: what cannot be written waits."""

import sqlite3
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.messages import Message
from pibayes.service.store.files import create_private, set_aside

FILE_NAME = "record.db"
VERSION = 1
MAX_UNSAVED = 50_000

NO_JOURNAL = Message(
    "{path} holds no record. Give the configuration that pibayes watch runs with, and run this as "
    'the same user, or set "state_dir".'
)

# Times are seconds since 1970. `heard_s` is by the watcher's clock, `device_s` by the device's.
_TABLES = f"""
    BEGIN IMMEDIATE;
    -- A deleted wearer's alert leaves a row with no fields, so that a repeat cannot bring it back.
    CREATE TABLE IF NOT EXISTS alerts (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, device TEXT NOT NULL, sequence INTEGER,
        time_s REAL NOT NULL, heard_s REAL, is_clock_sure INTEGER, wearer TEXT, fields TEXT);
    CREATE INDEX IF NOT EXISTS alerts_by_time ON alerts (time_s);
    CREATE INDEX IF NOT EXISTS alerts_by_wearer ON alerts (wearer, time_s);
    CREATE INDEX IF NOT EXISTS alerts_by_sequence ON alerts (device, sequence);
    CREATE TABLE IF NOT EXISTS events (
        id TEXT NOT NULL, what TEXT NOT NULL, detail TEXT NOT NULL, person TEXT, note TEXT,
        device_s REAL, heard_s REAL NOT NULL, is_clock_sure INTEGER NOT NULL);
    CREATE INDEX IF NOT EXISTS events_by_alert ON events (id);
    -- The device has raised the alerts numbered above `low`, up to `high`.
    CREATE TABLE IF NOT EXISTS counted (
        device TEXT, high INTEGER, low INTEGER, heard_s REAL, PRIMARY KEY (device, high)
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS wearing (
        device TEXT, sensor TEXT, wearer TEXT, place TEXT, start_s REAL, end_s REAL);
    CREATE TABLE IF NOT EXISTS spans (
        start_s REAL, wearer TEXT, kind TEXT, end_s REAL, PRIMARY KEY (start_s, wearer, kind)
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS days (day INTEGER PRIMARY KEY);
    PRAGMA user_version = {VERSION};
    COMMIT;
"""


class JournalFile:
    """Changes reach the disk together, at `save`. One that changes nothing writes nothing."""

    def __init__(self, folder: Path, *, is_taken: bool = False) -> None:
        self.path = folder / FILE_NAME
        self.failure: object = None
        """Why the last `save` wrote nothing."""
        self.damaged_file: Path | None = None
        self._is_taken = is_taken
        self._unsaved: deque[tuple[str, dict[str, object]]] = deque(maxlen=MAX_UNSAVED)
        self._connection: sqlite3.Connection | None = None

    def write(self, statement: str, /, **values: object) -> None:
        if not self._is_taken:
            self._unsaved.append((statement, values))

    def save(self) -> None:
        if not self._unsaved:
            return
        try:
            self._connection = self._connection or open_to_write(self.path, timeout_s=0)
            with self._connection as connection:
                for statement, values in self._unsaved:
                    connection.execute(statement, values)
        except (sqlite3.Error, OSError, PibayesError) as error:
            self._fail(error)
        else:
            self._unsaved.clear()
            self.failure = None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _fail(self, error: Exception) -> None:
        self.close()
        self.failure = os_cause(error) if isinstance(error, OSError) else error
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            with suppress(OSError):
                self.damaged_file = set_aside(self.path)


def open_to_write(path: Path, timeout_s: float) -> sqlite3.Connection:
    create_private(path)
    connection = sqlite3.connect(path, timeout=timeout_s)
    try:
        is_new = _version(connection, path) == 0
        # With a log, somebody who reads a whole month never holds up the watcher.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON;")
        if is_new:
            connection.executescript(_TABLES)
    except (sqlite3.Error, PibayesError):
        connection.close()
        raise
    return connection


def has_journal(folder: Path) -> bool:
    try:
        return (folder / FILE_NAME).stat().st_size > 0
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise _unreadable(folder, error) from error


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """One view of the file, from any thread or process. With no file yet, an empty one."""
    path, is_there = (folder / FILE_NAME).absolute(), has_journal(folder)
    try:
        address = f"{path.as_uri()}?mode=ro" if is_there else ":memory:"
        with closing(sqlite3.connect(address, uri=True)) as connection:
            if not is_there:
                connection.executescript(_TABLES)
            connection.execute("BEGIN")
            _version(connection, path)
            connection.row_factory = sqlite3.Row
            yield connection
    except sqlite3.Error as error:
        raise _unreadable(path, error) from error


def _unreadable(path: Path, error: Exception) -> PibayesError:
    return PibayesError(
        "{path}: cannot read the record ({cause}). Check the disk, or put sudo before the command.",
        path=path,
        cause=os_cause(error) if isinstance(error, OSError) else error,
    )


def _version(connection: sqlite3.Connection, path: Path) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise PibayesError("{path} was written by a later pibayes. Upgrade this one.", path=path)
    return version
