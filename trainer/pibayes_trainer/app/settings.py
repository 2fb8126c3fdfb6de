"""What the app remembers between starts."""

import json
import os
import threading
from pathlib import Path
from typing import Any

from pibayes_trainer.writing.files import write_file


def user_folder() -> Path:
    """Within the user's own profile, on every system."""
    base = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(base or Path.home() / ".local/state", "pibayes-trainer")


class Settings:
    """Read afresh each time, since the app may have been started twice."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writing = threading.Lock()

    def get(self, key: str, default: Any = None) -> Any:
        return self._read().get(key, default)

    def set(self, key: str, value: object) -> None:
        with self._writing:
            write_file(self._path, json.dumps(self._read() | {key: value}, indent=1).encode())

    def _read(self) -> dict[str, Any]:
        try:
            stored = json.loads(self._path.read_bytes())
        except (OSError, ValueError):
            return {}
        return stored if isinstance(stored, dict) else {}
