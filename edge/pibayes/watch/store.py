"""What the watcher keeps on disk. No fault of the disk or the file stops the watching."""

import json
import sqlite3
import zlib
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.messages import Message
from pibayes.service.store.files import set_aside

FILE_NAME = "watch.db"

_SET_UP = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, entry BLOB, checksum INTEGER);
    COMMIT;
"""


class WatchStore:
    """JSON values by group and name. Changes reach the disk together, at `save`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.failure: Message | Exception | str | None = None
        """Why the last `save` wrote nothing."""
        self.damaged_file: Path | None = None
        self.is_taken = False
        """Another watcher has the folder, so this one leaves it alone."""
        self._path = folder / FILE_NAME
        self._entries: dict[str, bytes] = {}
        self._unsaved: dict[str, None] = {}
        self._connection: sqlite3.Connection | None = None
        try:
            self._read(self._open())
        except (sqlite3.Error, OSError, ValueError) as error:
            self._fail(error)

    def read(self, group: str) -> dict[str, Any]:
        """The least recently kept come first."""
        return {
            key.removeprefix(f"{group}/"): json.loads(entry)
            for key, entry in self._entries.items()
            if key.startswith(f"{group}/")
        }

    def keep(self, group: str, name: str, value: object) -> None:
        key, entry = f"{group}/{name}", json.dumps(value).encode()
        if self._entries.get(key) != entry:
            self._entries[key], self._unsaved[key] = entry, None

    def forget(self, group: str, name: str) -> None:
        if self._entries.pop(key := f"{group}/{name}", None):
            self._unsaved[key] = None

    def save(self) -> None:
        if self.is_taken or not (self._unsaved or self.failure):
            return
        try:
            with self._connection or self._open() as connection:
                for key in self._unsaved:
                    connection.execute("DELETE FROM entries WHERE key = ?", (key,))
                    if entry := self._entries.get(key):
                        row = (key, entry, _checksum(key.encode(), entry))
                        connection.execute("INSERT INTO entries VALUES (?, ?, ?)", row)
        except (sqlite3.Error, OSError, ValueError) as error:
            self._fail(error)
        else:
            self._unsaved, self.failure = {}, None

    def scrub(self) -> None:
        """Save, and leave no trace in the file or its log of what was forgotten."""
        self.save()
        try:
            if self._connection:
                self._connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
        except sqlite3.Error as error:
            self._fail(error)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._path.exists():
            self._path.touch(mode=0o600)
        self._connection = sqlite3.connect(self._path, timeout=0)
        self._connection.executescript(_SET_UP)
        return self._connection

    def _read(self, connection: sqlite3.Connection) -> None:
        query = "SELECT CAST(key AS BLOB), CAST(entry AS BLOB), checksum FROM entries NOT INDEXED"
        is_whole = True
        for key, entry, checksum in connection.execute(query):
            if key and entry and checksum == _checksum(key, entry):
                self._entries[key.decode()] = entry
            else:
                is_whole = False
        if not is_whole or connection.execute("PRAGMA integrity_check").fetchone() != ("ok",):
            raise PibayesError("the file is damaged")

    def _fail(self, error: Exception) -> None:
        self.close()
        self.failure = os_cause(error) if isinstance(error, OSError) else error
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        self.is_taken = code == sqlite3.SQLITE_BUSY
        is_damage = code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        if is_damage and not isinstance(error, OSError):
            try:
                self.damaged_file = set_aside(self._path)
            except OSError:
                return
            self._unsaved = dict.fromkeys(self._entries)


def _checksum(key: bytes, entry: bytes) -> int:
    return zlib.crc32(key + entry)
