"""A database file and its log as plain bytes. Reading them so can change neither."""

import struct
from collections.abc import Iterator
from pathlib import Path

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


def has_sound_log(path: Path, page_bytes: int) -> bool:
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
