"""Who answered each sensor's silence. An answer to one silence is none to the next."""

from pibayes.watch.open_alert import OpenAlert
from pibayes.watch.payloads import HeardHealth
from pibayes.watch.store import WatchStore


class Silences:
    def __init__(self, store: WatchStore) -> None:
        self._store = store
        self._answered_by: dict[str, str] = store.read("silences")
        """By device and sensor."""
        self._not_failed: dict[str, set[str]] = {}

    def hear_health(self, device: str, health: HeardHealth) -> None:
        self._not_failed[device] = {
            name
            for name, each in health.sensors.items()
            if each.state != "failed" or each.is_resting
        } - health.untried
        for name in self._not_failed[device]:
            self.forget(device, name)

    def is_harmless(self, device: str, sensor: str) -> bool:
        """A sensor that is only patchy, or resting, wakes no tier."""
        return sensor in self._not_failed.get(device, ())

    def note_answer(self, device: str, sensor: str, by: str) -> None:
        self._answered_by[key := f"{device}/{sensor}"] = by
        self._store.keep("silences", key, by)

    def who_answered(self, alarm: OpenAlert) -> str | None:
        names = [self._answered_by.get(f"{alarm.device}/{name}") for name in alarm.failed_sensors]
        return names[0] if names and None not in names else None

    def forget(self, device: str, sensor: str) -> None:
        self._answered_by.pop(key := f"{device}/{sensor}", None)
        self._store.forget("silences", key)
