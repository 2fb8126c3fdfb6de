"""A database with rows in every table, and ways to harm it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from pibayes.alerts.alert import Alert, Closing
from pibayes.service.health import Health
from pibayes.service.store.alerts import AlertStore
from pibayes.service.store.database import DATABASE_NAME, Database
from pibayes.service.store.notes import Notes

FIRST_SCHEMA = Path(__file__).parents[1] / "stored" / "format-1" / "pibayes.sql"
TIME = "2030-01-02T03:04:05.000Z"


def alert_id(number):
    return f"{number * 0x9E3779B97F4A7C15 % 2**64:016x}"


def make_alert(number, **changes):
    fields = dict.fromkeys(("model", "model_version", "probability", "t", "place"))
    fields |= {"id": alert_id(number), "sequence": number, "device": "d", "sensor": "waist"}
    fields |= {"label": "fall", "severity": "urgent", "time": TIME, "clock_synchronised": True}
    fields |= {"reasons": ["x" * 600], "features": {"label": 1.5}, "message": "Room 101 有人跌倒."}
    return Alert(**fields | changes)


def run_sql(folder, script):
    with closing(sqlite3.connect(folder / DATABASE_NAME)) as connection:
        connection.executescript(script)


class Opened:
    def __init__(self, folder, language="en"):
        self.health = Health(language)
        self.database = Database(folder, self.health, language)
        self.store = AlertStore(self.database)

    def add(self, numbers, key=None, **changes):
        for alert in (make_alert(number, **changes) for number in numbers):
            self.store.add(alert.id, alert.sequence, alert.to_json(), key)
        return self

    def acknowledge(self, numbers, is_accepted=True):
        for one in map(alert_id, numbers):
            self.store.close(one, Closing(one, TIME, "acknowledged", "nurse").to_json())
            self.store.mark_accepted([one], [one] if is_accepted else [])
        return self

    def numbers(self):
        query = "SELECT sequence FROM alerts WHERE closing_accepted = 0 ORDER BY sequence"
        return [number for (number,) in self.database.read(query)]

    def problems(self):
        return " ".join(self.health.report()["problems"])

    def news(self):
        return str(self.health.report().get("news") or "")


def fill_every_table(folder):
    """The first release's rows, with open alerts 1, 2 and 9, and 3 to 8 closed."""
    folder.mkdir(exist_ok=True)
    run_sql(folder, FIRST_SCHEMA.read_text(encoding="utf-8"))
    opened = Opened(folder).add(range(3, 8))
    opened.add([8], "equipment/waist/silent", label="equipment", severity="high").add([9])
    opened.acknowledge(range(3, 7)).acknowledge([7, 8], is_accepted=False)
    Notes(opened.database).write("example", {"until": 12})
    opened.database.close()
