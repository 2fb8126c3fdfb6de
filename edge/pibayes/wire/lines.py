"""Chunks of bytes to whole lines."""

import re

MAX_LINE_BYTES = 65_536

# It starts like a number or an object, or holds a piece of one, or bytes that no text has.
_DAMAGED = re.compile(rb'^\s*[-+.,0-9{]|":|[\x00-\x08\x0e-\x1a]')


def looks_damaged(line: bytes) -> bool:
    """Whether a line that could not be read was a reading once, and not status text."""
    return _DAMAGED.search(line) is not None


class LineSplitter:
    """Holds back the unfinished line. LF, CR and CRLF all end a line."""

    def __init__(self, max_line_bytes: int = MAX_LINE_BYTES) -> None:
        self._max_line_bytes = max_line_bytes
        self._pending = bytearray()

    def feed(self, chunk: bytes) -> bytes:
        """The lines that `chunk` completes, still joined. Over-long ones stay over-long."""
        end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
        if not end:
            # One spare byte remembers an overflow, so that the line is refused when it ends.
            self._pending += chunk[: self._max_line_bytes + 1 - len(self._pending)]
            return b""
        ended = bytes(self._pending) + chunk[:end] if self._pending else chunk[:end]
        self._pending[:] = chunk[end : end + self._max_line_bytes + 1]
        return ended

    def discard(self) -> bytes:
        """Forget the unfinished line, and return it."""
        pending, self._pending = bytes(self._pending), bytearray()
        return pending
