"""One alert and all that happened to it, as read from the journal."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any

from pibayes.watch.record.values import seconds, text

CLOCKS_AGREE_S = 10.0


@dataclass(frozen=True, slots=True)
class Entry:
    row: sqlite3.Row
    fields: dict[str, Any]
    events: list[sqlite3.Row]

    @classmethod
    def read(cls, connection: sqlite3.Connection, row: sqlite3.Row) -> "Entry":
        query = "SELECT * FROM events WHERE id = ? ORDER BY rowid"
        events = connection.execute(query, (row["id"],)).fetchall()
        return cls(row, json.loads(row["fields"]), events)

    def text(self, key: str) -> str:
        return text(self.fields.get(key))

    def all(self, what: str) -> list[sqlite3.Row]:
        return [event for event in self.events if event["what"] == what]

    def first(self, what: str) -> sqlite3.Row | None:
        return next(iter(self.all(what)), None)

    @property
    def is_alarm(self) -> bool:
        """The watcher's own, such as for a dead device."""
        return self.text("label") == "alarm"

    @property
    def is_lift(self) -> bool:
        return bool(self.fields.get("unit") or self.fields.get("reported"))

    @property
    def is_fall(self) -> bool:
        """Of an urgent alert. A site's own model may have its own word for a fall."""
        return not (self.is_alarm or self.is_lift or self.text("label") == "help")

    @property
    def state(self) -> str | None:
        states = {event["detail"] for event in self.all("state")}
        return next((state for state in ("up_again", "still_down") if state in states), None)

    @property
    def outcomes(self) -> list[sqlite3.Row]:
        """The latest last. One list from a device may bring several, in any order."""
        return sorted(self.all("outcome"), key=lambda each: (each["heard_s"] // 1, when_s(each)))

    @property
    def verdict(self) -> str | None:
        """A later note does not undo a verdict."""
        verdicts = [each["detail"] for each in self.outcomes if each["detail"]]
        return verdicts[-1] if verdicts else None

    @property
    def note(self) -> str | None:
        return notes[-1]["note"] if (notes := self.all("note")) else None

    @property
    def ending(self) -> str | None:
        return closing["detail"] if (closing := self.first("closed")) else None

    @property
    def answer(self) -> sqlite3.Row | None:
        """The first word from staff. A wearer's own cancelling is none."""
        words = [
            event
            for event in self.events
            if event["what"] in ("going", "arrived") or event["detail"] == "acknowledged"
        ]
        timed = [(wait_s, each) for each in words if (wait_s := self.wait_s(each)) is not None]
        return min(timed, key=lambda each: each[0])[1] if timed else next(iter(words), None)

    def wait_s(self, event: sqlite3.Row | None) -> float | None:
        """From the alert to the event, or None where the clocks cannot show it."""
        if event is None:
            return None
        raised_s, heard_s = seconds(self.fields.get("time")), self.row["heard_s"]
        is_device_sure = self.fields.get("clock_synchronised") is True
        by_watcher_s = None if heard_s is None else event["heard_s"] - heard_s
        if event["device_s"] is not None and raised_s is not None:
            own_s = event["device_s"] - raised_s
            # A clock that was not set may have been set since: the watcher's must bear it out.
            agrees = by_watcher_s is not None and abs(own_s - by_watcher_s) <= CLOCKS_AGREE_S
            wait_s = own_s if is_device_sure or agrees else None
        elif raised_s is not None and is_device_sure and event["is_clock_sure"]:
            wait_s = max(event["heard_s"] - raised_s, by_watcher_s or -CLOCKS_AGREE_S)
        else:
            wait_s = by_watcher_s if event["is_clock_sure"] == self.row["is_clock_sure"] else None
        return wait_s if wait_s is not None and wait_s >= 0 else None


def when_s(event: sqlite3.Row) -> float:
    return float(event["device_s"] or event["heard_s"])
