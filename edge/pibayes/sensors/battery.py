"""A wearable's last known battery level. It outlasts a restart, since a flat one says no more."""

from pibayes.base.messages import Message
from pibayes.service.config import SensorConfig
from pibayes.service.store.notes import Notes

FLAT_PERCENT = 10
LOW_PERCENT = 20
CHARGED_PERCENT = 35
"""Far above low, since a level that is worked out from volts wanders with the load."""
OUTDATED_AFTER_S = 3600.0
"""After this much more use, a good level is no sign that the battery is still good."""
_STORE_STEP_PERCENT = 5

LOW = Message("Sensor {name}: the battery is low, at {percent}%. Charge it before it stops.")
FLAT = Message("Its battery was last at {percent}%, so it is probably flat. Charge it.")
IN_DOUBT = Message("Its battery was last at {percent}%, and may have run down since.")
WAS_CHARGED = Message("Its battery was last at {percent}%, so a lost link is more likely.")


class Battery:
    def __init__(self, sensor: SensorConfig, notes: Notes) -> None:
        self._notes = notes
        self._note_name = f"battery/{sensor.name}"
        self._address = sensor.address
        note = notes.read(self._note_name)
        # Another wearable may have taken over the name.
        self.percent: int | None = note["percent"] if note.get("address") == self._address else None
        self._stored_percent = self.percent
        self._used_s = OUTDATED_AFTER_S if note.get("is_outdated") else 0.0

    def note(self, percent: int) -> None:
        """Small changes of a good level are not written, to spare the card."""
        self.percent, stored = percent, self._stored_percent
        step = 1 if min(percent, stored or 0) <= LOW_PERCENT else _STORE_STEP_PERCENT
        was_outdated, self._used_s = self._is_outdated, 0.0
        if stored is None or abs(percent - stored) >= step or was_outdated:
            self._store()

    def run_for(self, seconds: float) -> None:
        if self.percent is not None and not self._is_outdated:
            self._used_s += seconds
            if self._is_outdated:
                self._store()

    def problem(self, *, was_low: bool) -> Message | None:
        if self.percent is None:
            return None
        is_low = self.percent < CHARGED_PERCENT if was_low else self.percent <= LOW_PERCENT
        return LOW.filled(percent=self.percent) if is_low else None

    def explain_silence(self) -> Message | None:
        if (percent := self.percent) is None:
            return None
        if percent <= FLAT_PERCENT:
            return FLAT.filled(percent=percent)
        is_in_doubt = percent <= LOW_PERCENT or self._is_outdated
        return (IN_DOUBT if is_in_doubt else WAS_CHARGED).filled(percent=percent)

    @property
    def _is_outdated(self) -> bool:
        return self._used_s >= OUTDATED_AFTER_S

    def _store(self) -> None:
        self._stored_percent = self.percent
        note = {"percent": self.percent, "address": self._address, "is_outdated": self._is_outdated}
        self._notes.write(self._note_name, note)
