"""Which alerts are open and which are done with, kept across restarts.

Each is known by its id alone, since a renamed device takes its alerts with it.
"""

from collections.abc import Iterator

from pibayes.service.clock import Clock
from pibayes.watch.escalation import WatchTime
from pibayes.watch.open_alert import OpenAlert
from pibayes.watch.store import WatchStore

MAX_OPEN = 5_000
MAX_PAST = 5_000


class OpenAlerts:
    def __init__(self, clock: Clock, store: WatchStore) -> None:
        self.time = WatchTime(clock, store)
        self.alarms: dict[str, OpenAlert] = {}
        """Those that are the watcher's own, by subject."""
        self._store = store
        self._open: dict[str, OpenAlert] = {}
        self._past: dict[str, list[str] | None] = store.read("past")
        """None once all is told, or a closing that has come before its alert."""
        self.answered_by: dict[str, str] = store.read("answered")
        """Of those put away, the ones that a person answered."""
        for kept in store.read("open").values():
            self.keep(OpenAlert(*kept))

    def __len__(self) -> int:
        return len(self._open) + len(self._past)

    def __iter__(self) -> Iterator[OpenAlert]:
        return iter(list(self._open.values()))

    def get(self, alert_id: str) -> OpenAlert | None:
        return self._open.get(alert_id)

    def waiting(self) -> list[OpenAlert]:
        return [alert for alert in self if alert.is_waiting]

    def find(self, alert_id: str) -> OpenAlert | None:
        """Only one that waits for a person."""
        alert = self.get(alert_id)
        return alert if alert and alert.is_waiting else None

    def raised_by(self, device: str) -> list[OpenAlert]:
        return [alert for alert in self if alert.device == device and not alert.is_alarm]

    def silences_behind(self, alarm: OpenAlert) -> list[OpenAlert]:
        """The device's own alerts for the sensors that an alarm names."""
        own = self.raised_by(alarm.device) if alarm.failed_sensors else []
        return [a for a in own if a.is_waiting and a.silent_sensor in alarm.failed_sensors]

    def keep(self, alert: OpenAlert) -> None:
        if alert.began_s is None:
            alert.began_s = self.time.stamp_s()
        alert.complete_fields()
        self._open[alert.id] = alert
        if alert.alarm_subject:
            self.alarms[alert.alarm_subject] = alert
        self._store.keep("open", alert.id, alert.to_keep)

    def make_room(self) -> None:
        if len(self._open) > MAX_OPEN:
            self.drop(min(self, key=lambda each: each.severity == "urgent").id)

    def drop(self, alert_id: str) -> None:
        """If its device speaks of it again, it is new."""
        if (alert := self._open.pop(alert_id, None)) and alert.alarm_subject:
            del self.alarms[alert.alarm_subject]
        self._store.forget("open", alert_id)

    def put_away(self, alert_id: str, early_closing: list[str] | None = None) -> None:
        """No list or repeat can bring it back."""
        self.drop(alert_id)
        self._past[alert_id] = early_closing
        self._store.keep("past", alert_id, early_closing)
        if len(self._past) > MAX_PAST:
            self.take_back(next(iter(self._past)))

    def put_away_answered(self, alert_id: str, by: str) -> None:
        self.answered_by[alert_id] = by
        self._store.keep("answered", alert_id, by)
        self.put_away(alert_id)

    def is_done_with(self, alert_id: str) -> bool:
        return self._past.get(alert_id, ()) is None

    def keep_early_closing(self, alert_id: str, closing: list[str]) -> None:
        if alert_id not in self._past:
            self.put_away(alert_id, closing)

    def take_back(self, alert_id: str) -> list[str] | None:
        """Undo `put_away`, and give any early closing."""
        self.answered_by.pop(alert_id, None)
        for group in ("past", "answered"):
            self._store.forget(group, alert_id)
        return self._past.pop(alert_id, None)
