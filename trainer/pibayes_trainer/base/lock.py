"""A lock between threads, and between starts of the trainer."""

import sqlite3
from pathlib import Path


def take_lock(path: Path, wait_s: float = 0) -> sqlite3.Connection:
    """Held until closed. SQLite's lock works alike on every system, and ends with its process."""
    connection = sqlite3.connect(path, timeout=wait_s)
    connection.execute("BEGIN EXCLUSIVE")
    return connection
