"""Writes a model so that a person can read it and the same model gives the same bytes."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pibayes.kinds.load import read_model
from pibayes_trainer.writing.files import write_file


def save_model(document: dict[str, Any], path: Path) -> None:
    """Readable by all, since the service runs as a user of its own."""
    content = (_layout(document) + "\n").encode("utf-8")
    read_model(content, path)  # Never write a file that the device would refuse.
    write_file(path, content, is_private=False)


def describe_data(name: str, rows: int, content: Iterable[bytes]) -> dict[str, Any]:
    """An entry of `origin.data`."""
    digest = hashlib.sha256()
    for part in content:
        digest.update(part)
    return {"name": name, "rows": rows, "sha256": digest.hexdigest()}


def _layout(value: Any, indent: str = "") -> str:
    """JSON with each table row, and each other list of plain values, on one line."""
    inner = indent + " "
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if not any(isinstance(item, dict | list) for item in items):
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    if isinstance(value, dict):
        lines = [f"{inner}{_layout(key)}: {_layout(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
