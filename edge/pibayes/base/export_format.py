"""What the device and the laptop must agree on about an export."""

import json
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pibayes.base import motion

EXPORT_FORMAT = 1
VERDICTS = ("wrong", "right", "missed")
MARKS = (*VERDICTS, "note", "withdraw")
"""A note alone makes no case, and the last takes one back."""
BEFORE_S = 4.0
AFTER_S = 3.0
"""How far a case's signal reaches on each side of its event."""
_STEPS_PER_UNIT = 1000
"""Milliseconds and milli-g, as 16-bit integers."""


def pack(signal: NDArray[np.float64]) -> bytes:
    """One row for each of `motion.COLUMNS`, with `t` counted from the event."""
    steps = np.clip(np.round(signal * _STEPS_PER_UNIT), -32767, 32767)
    return zlib.compress(steps.astype("<i2").tobytes())


def unpack(snippet: bytes | None) -> dict[str, list[float]] | None:
    """None for none, or for one that the card has spoilt."""
    try:
        steps = np.frombuffer(zlib.decompress(snippet or b""), "<i2").reshape(4, -1)
    except (zlib.error, ValueError):
        return None
    return dict(zip(motion.COLUMNS, (steps / _STEPS_PER_UNIT).tolist(), strict=True))


def export_bytes(export: dict[str, Any]) -> bytes:
    return json.dumps(export, ensure_ascii=False, separators=(",", ":")).encode("utf-8") + b"\n"
