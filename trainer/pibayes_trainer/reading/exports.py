"""Reads the JSON that `pibayes export` wrote."""

from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.strict_json import parse_json

MAX_EXPORT_BYTES = 128 * 2**20
MAX_EXPORT_VALUES = 12_000_000
"""More than a full review queue of signals at 200 Hz."""


def parse_export(path: Path) -> Any:
    """Raises OSError or ValueError."""
    with path.open("rb") as file:
        content = file.read(MAX_EXPORT_BYTES + 1)
    if len(content) > MAX_EXPORT_BYTES:
        raise PibayesError(
            "{path}: an export may be {limit} MB at most",
            path=path,
            limit=MAX_EXPORT_BYTES // 2**20,
        )
    return parse_json(content, max_values=MAX_EXPORT_VALUES)
