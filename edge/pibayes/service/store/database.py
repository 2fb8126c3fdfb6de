"""The service's database, which carries on in memory for as long as the disk fails it."""

import errno
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pibayes.base.errors import os_cause
from pibayes.base.messages import Language, Message
from pibayes.service.health import Health
from pibayes.service.store.examine import READ_ERRORS, Harm, examine, is_disk_fault, open_to_read
from pibayes.service.store.files import create_private, remove_database, set_aside
from pibayes.service.store.salvage import WHAT_HAPPENED, Salvage, add_checksums
from pibayes.service.store.schema import migrate, schema_version

DATABASE_NAME = "pibayes.db"
IN_USE_NAME = "in-use"
"""An empty file, by which a first start is told from a start without the database."""
RETRY_INTERVAL_S = 15.0
DEGRADED_FOR_S = 86_400.0
"""After a file is set aside. For ever would hide the next problem."""
MIN_FREE_BYTES = 1_000_000
_LOCK_WAIT_S = 0.25

Statement: TypeAlias = tuple[str, Sequence[object]]
_Result = TypeVar("_Result")

NOT_STORING = Message(
    "Alerts cannot be stored in the database on disk ({cause}). They still sound and publish, but "
    "a restart would forget them. Free some space, or replace the card."
)
DISK_FULL = Message(
    "The disk is full, so new alerts cannot be stored. They will still sound and publish. "
    "Free some space."
)
SET_ASIDE = Message(
    "A database that could not be used is kept as {kept}, so some records may be missing. "
    "The log says which. This notice ends after a day."
)


class Database:
    """No content of the file and no fault of the disk reaches a store: it reads only sound rows."""

    def __init__(
        self,
        state_dir: Path,
        health: Health,
        language: Language = "en",
        on_salvage: Callable[[], None] = lambda: None,
    ) -> None:
        """`on_salvage` is run when rows may have been lost, to write again what is still known."""
        self._on_salvage = on_salvage
        self._path = state_dir / DATABASE_NAME
        self._health = health
        self._language = language
        self._is_in_memory = False
        self._file_was_read = True
        self._harm: tuple[Harm, Salvage] | None = None
        """Of a file that has yet to be replaced."""
        try:
            if harm := self._examine():
                self._move_to_memory(harm)
            else:
                self._connection = self._open_file()
        except (*READ_ERRORS, OSError) as error:
            self._move_to_memory(error)
        self.mend()

    @property
    def is_on_disk(self) -> bool:
        return not self._is_in_memory

    def read(self, query: str, *values: object) -> list[Any]:
        return self._run(lambda: self._connection.execute(query, values).fetchall())

    def write(self, *statements: Statement) -> None:
        """One transaction. It is on disk when this returns, unless health says otherwise."""

        def commit() -> None:
            with self._connection:
                for query, values in statements:
                    self._connection.execute(query, values)

        self._run(commit)

    def scrub(self) -> list[str]:
        """Leave no trace of deleted rows. Returns the names of files that may still hold some."""
        # Even with secure_delete, rows that SQLite has moved leave copies in its pages' gaps.
        self.read("PRAGMA temp_store = MEMORY")  # The service's /tmp is read-only.
        self.read("VACUUM")
        ((is_busy, *_),) = self.read("PRAGMA wal_checkpoint(TRUNCATE)")
        # A file that was set aside is never changed: it may be the only copy of other records.
        kept = sorted(path.name for path in self._path.parent.glob(f"{DATABASE_NAME}.*"))
        return kept if self.is_on_disk and not is_busy else [DATABASE_NAME, *kept]

    def mend(self) -> None:
        """Go back to the disk if it works again. Call this every RETRY_INTERVAL_S."""
        # SQLite goes on writing to a deleted file without a word. Unlike Path's, this never raises.
        if not self._is_in_memory and not os.path.exists(self._path):  # noqa: PTH110
            self._move_to_memory(Harm.EMPTIED, self._connection)
        if self._is_in_memory:
            try:
                self._move_to_disk()
            except (*READ_ERRORS, OSError) as error:
                self._report(error)
                if not is_disk_fault(error) and not self._harm:
                    with suppress(OSError):
                        self._read_file(Harm.DAMAGED)
        # Known before an alert needs the room, and steady while small writes still fit.
        if _is_full(self._path.parent):
            self._health.set("disk", DISK_FULL, "failed")
        else:
            self._health.clear("disk")
        if kept := _lately_set_aside(self._path):
            self._health.set("damaged database", SET_ASIDE, kept=kept)
        else:
            self._health.clear("damaged database")

    def close(self) -> None:
        self.mend()
        self._connection.close()

    def _run(self, job: Callable[[], _Result]) -> _Result:
        try:
            return job()
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except READ_ERRORS as error:
            if self._is_in_memory:
                raise
            self._move_to_memory(error, self._connection)
        result = job()  # If the mistake was our own and not the file's, it is raised again here.
        if self._harm:
            self.mend()
        return result

    def _examine(self) -> Harm | None:
        return examine(self._path, was_in_use=self._path.with_name(IN_USE_NAME).exists())

    def _open_file(self) -> sqlite3.Connection:
        create_private(self._path)
        connection = sqlite3.connect(self._path, timeout=_LOCK_WAIT_S)
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            # With less than FULL, a power cut can undo a commit.
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA cache_size = -128")  # In kB. Linux caches the file anyway.
            connection.execute("PRAGMA secure_delete = ON")  # A visitor's records must really go.
            migrate(connection, schema_version(connection))
            add_checksums(connection)  # The first schema had none.
            # A write, so that a read-only disk shows now and not at the first alert.
            connection.execute(f"PRAGMA user_version = {schema_version(connection)}")
            create_private(self._path.with_name(IN_USE_NAME))
        except BaseException:
            connection.close()
            raise
        return connection

    def _move_to_memory(
        self, cause: Harm | Exception, failed: sqlite3.Connection | None = None
    ) -> None:
        self._connection = sqlite3.connect(":memory:")
        migrate(self._connection, 0)
        self._is_in_memory, self._file_was_read = True, False
        if isinstance(cause, Exception) and is_disk_fault(cause):
            self._report(cause)
            if failed is not None:  # The quick way, since an alert may be waiting.
                with suppress(*READ_ERRORS, OSError):
                    failed.backup(self._connection, progress=_give_up_if_locked)
                    self._file_was_read = True
        if not self._file_was_read:
            self._save_what_can_be(cause if isinstance(cause, Harm) else None, failed)
        if failed is not None:
            failed.close()
        self._on_salvage()

    def _save_what_can_be(self, harm: Harm | None, failed: sqlite3.Connection | None) -> None:
        try:
            self._read_file(harm)
        except (*READ_ERRORS, OSError):
            # With no room for its log's index, SQLite reads nothing. Open alerts must still sound.
            with suppress(*READ_ERRORS, OSError):
                Salvage(self._connection, self._language).rescue(self._path)
        if failed is not None:
            # Its cache and its open files may hold rows that the path no longer leads to.
            Salvage(self._connection, self._language).copy(failed)

    def _read_file(self, harm: Harm | None = None) -> None:
        harm = harm or self._examine()
        saved = Salvage(self._connection, self._language)
        saved.rescue(self._path)
        self._harm, self._file_was_read = (harm, saved) if harm else None, True

    def _move_to_disk(self) -> None:
        # Memory is about to replace the file, so nothing unread may be left in that.
        if not self._file_was_read:
            self._read_file()
        if self._harm:
            self._replace_file(*self._harm)
            self._harm = None
        else:
            with closing(self._open_file()) as disk:
                self._connection.backup(disk, progress=_give_up_if_locked)
        memory, self._connection = self._connection, self._open_file()
        memory.close()
        self._is_in_memory = False
        self._health.clear("database")

    def _replace_file(self, harm: Harm, saved: Salvage) -> None:
        """The old file stays in place until the new is whole, so a restart can read it again."""
        new = self._path.with_name(f".{DATABASE_NAME}.new")
        try:
            remove_database(new)
            create_private(new)
            with closing(sqlite3.connect(new)) as disk:
                self._connection.backup(disk)
            kept = None if harm is Harm.EMPTIED else set_aside(self._path, harm.name.lower())
            remove_database(self._path)
            new.rename(self._path)
        finally:
            remove_database(new)
        self._health.mention(WHAT_HAPPENED[harm], kept=kept and kept.name, losses=saved.losses())

    def _report(self, error: Exception) -> None:
        cause = os_cause(error) if isinstance(error, OSError) else error
        self._health.set("database", NOT_STORING, "failed", cause=cause)


def read_copy(state_dir: Path, *queries: str) -> list[list[Any]] | None:
    """Each query's rows, or None unless all is sound. The service is not held up, nor needed."""
    path = state_dir / DATABASE_NAME
    with closing(sqlite3.connect(":memory:")) as copy:
        migrate(copy, 0)
        try:
            if path.exists():
                with closing(open_to_read(path)) as source:
                    source.execute("BEGIN")
                    if not Salvage(copy).copy(source):
                        return None
        except (*READ_ERRORS, OSError):
            return None
        return [copy.execute(query).fetchall() for query in queries]


def _is_full(folder: Path) -> bool:
    with suppress(OSError):
        usage = shutil.disk_usage(folder)
        return usage.free < min(MIN_FREE_BYTES, usage.total // 10)
    return False


def _lately_set_aside(path: Path) -> str | None:
    with suppress(OSError):
        for kept in sorted(path.parent.glob(f"{path.name}.*-*[0-9]"), reverse=True):
            # Renaming a file sets this time.
            is_recent = abs(time.time() - kept.stat().st_ctime) < DEGRADED_FOR_S
            if is_recent and kept.suffix.startswith((".damaged-", ".newer-")):
                return kept.name
    return None


def _give_up_if_locked(status: int, _remaining: int, _total: int) -> None:
    """Left alone, `backup` would wait for ever, and the alarm with it."""
    if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        raise OSError(errno.EBUSY, "database is locked")
