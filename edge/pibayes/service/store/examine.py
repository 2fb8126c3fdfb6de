"""Decides whether a database file may be used as it is, and reads its bytes. Changes nothing."""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing
from enum import Enum, auto
from pathlib import Path
from typing import Any

from pibayes.service.store import alert_rows, schema
from pibayes.service.store.rows import IS_SOUND

READ_ERRORS = (sqlite3.Error, UnicodeDecodeError, MemoryError)
"""A damaged name spoils even SQLite's message, and a damaged length asks for any amount."""
_DISK_FAULTS = (
    *(sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM),
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PROTOCOL),
)
_USUAL_PAGE_BYTES = 4096
_LOG_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24
_MAX_FILE_BYTES = 2**28
_FIXED_HEADER_PARTS = {
    0: b"SQLite format 3\0",
    18: bytes([1, 1, 0, 64, 32, 32]),
    28: bytes(4),  # With no stated size, SQLite takes the real one.
    44: (4).to_bytes(4),
    52: bytes(4) + (1).to_bytes(4),
}
"""By offset, from sqlite.org/fileformat2.html."""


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
    if not _has_sound_log(path, page_bytes):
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


def read_image(path: Path) -> bytearray:
    """With every commit in the log, even past a damaged one, and with a sound header."""
    image, log = bytearray(_read(path)), _read(Path(f"{path}-wal"))
    stated = int.from_bytes(image[16:18])
    page_bytes = stated if stated >= 512 and stated.bit_count() == 1 else _USUAL_PAGE_BYTES
    for frame in _committed_frames(log, page_bytes):
        end = int.from_bytes(frame[:4]) * page_bytes
        if 0 < end <= _MAX_FILE_BYTES:
            image += bytes(max(0, end - len(image)))
            image[end - page_bytes : end] = frame[_FRAME_HEADER_BYTES:]
    image += bytes(-len(image) % page_bytes if image else page_bytes)
    for offset, part in (_FIXED_HEADER_PARTS | {16: page_bytes.to_bytes(2)}).items():
        image[offset : offset + len(part)] = part
    return image


def _has_sound_log(path: Path, page_bytes: int) -> bool:
    """SQLite drops a damaged commit, and all after it, without a word."""
    log = _read(Path(f"{path}-wal"))
    frames = list(_committed_frames(log, page_bytes))
    if not frames:
        return True
    order = ">" if log[3] & 1 else "<"
    sums = _add_up(log[:24], order, 0, 0)
    if struct.pack(">II", *sums) != log[24:32]:
        return False
    for frame in frames:
        sums = _add_up(frame[:8] + frame[_FRAME_HEADER_BYTES:], order, *sums)
        if log[16:24] + struct.pack(">II", *sums) != frame[8:_FRAME_HEADER_BYTES]:
            return False
    return True


def _committed_frames(log: bytes, page_bytes: int) -> Iterator[bytes]:
    size, pending = _FRAME_HEADER_BYTES + page_bytes, []
    for start in range(_LOG_HEADER_BYTES, len(log) - size + 1, size):
        frame = log[start : start + size]
        # Both salts differ in a frame that is left from an earlier round of the log.
        if frame[8:12] == log[16:20] or frame[12:16] == log[20:24]:
            pending.append(frame)
            if any(frame[4:8]):
                yield from pending
                pending = []


def _add_up(content: bytes, order: str, first: int, second: int) -> tuple[int, int]:
    for one, other in struct.iter_unpack(f"{order}II", content):
        first = (first + one + second) & 0xFFFFFFFF
        second = (second + other + first) & 0xFFFFFFFF
    return first, second


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(min(path.stat().st_size, _MAX_FILE_BYTES))
    except FileNotFoundError:
        return b""
