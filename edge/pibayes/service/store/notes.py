"""Small facts that must outlast a restart, each a JSON object under a name."""

import json
from typing import Any

from pibayes.service.store.database import Database
from pibayes.service.store.rows import checksum


class Notes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, name: str) -> dict[str, Any]:
        rows = self._database.read("SELECT entry FROM notes WHERE name = ?", name)
        return next((json.loads(entry) for (entry,) in rows), {})

    def erase_all_about(self, sensor: str) -> None:
        """A sensor's notes have names such as `standby/waist`."""
        query = "DELETE FROM notes WHERE substr(name, instr(name, '/')) = ?"
        self._database.write((query, (f"/{sensor}",)))

    def write(self, name: str, entry: dict[str, Any]) -> None:
        query, text = "INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", json.dumps(entry)
        self._database.write((query, (name, text, checksum(name + text))))
