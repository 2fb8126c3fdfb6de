"""The drift counts of each sensor's models."""

import json
from typing import Any

from pibayes.service.store.database import Database


class DriftStore:
    """`place` is the model's among its sensor's."""

    def __init__(self, database: Database, sensor: str, place: int) -> None:
        self._database = database
        self._key = (sensor, place)

    def read(self) -> dict[str, Any]:
        query = "SELECT entry FROM drift WHERE sensor = ? AND place = ?"
        return next((json.loads(row[0]) for row in self._database.read(query, *self._key)), {})

    def write(self, entry: dict[str, Any]) -> None:
        query = "INSERT OR REPLACE INTO drift VALUES (?, ?, ?)"
        self._database.write((query, (*self._key, json.dumps(entry))))
