"""Keeps people's text from steering a terminal, or from changing how a log's line reads."""

import io
import os
import re
import sys
from typing import Any, TextIO

# Every control character but the tab and the line feed, and those that turn text round.
_CONTROLS = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def show_controls(text: str) -> str:
    r"""As in `\u009b`, which leaves JSON valid and its values the same."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def guard_streams() -> None:
    """From now on, all that is printed or logged is UTF-8, with its controls shown as text."""
    os.environ["PYTHON_COLORS"] = "0"  # A traceback's colours would be shown as text too.
    if not isinstance(sys.stdout, _GuardedStream):
        sys.stdout, sys.stderr = _GuardedStream(sys.stdout), _GuardedStream(sys.stderr)


class _GuardedStream:
    def __init__(self, stream: TextIO) -> None:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(show_controls(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
