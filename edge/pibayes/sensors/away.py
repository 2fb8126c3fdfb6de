"""A wearer who is out, for an hour or for weeks, and the signs that they are back."""

from pibayes.alerts.alert import iso_time
from pibayes.base.readings import Readings
from pibayes.guard.stillness import Stillness
from pibayes.sensors.presence import ALERT_AFTER_S
from pibayes.service.clock import Clock
from pibayes.service.store.notes import Notes

STEADY_FOR_S = 5.0
"""Readings must keep coming this long. A backlog from before the wearer left comes all at once."""
LEFT_BEHIND_AFTER_S = 1800.0
"""Of stillness. A sensor on a table never falls silent, and its link may come and go."""
WORN_AFTER_S = 30.0
"""Of movement, with no long pause: more than a cleaner's moving it aside."""
LONG_PAUSE_S = 60.0


class Away:
    """It outlasts a restart, and no clock ends it."""

    def __init__(self, sensor: str, clock: Clock, notes: Notes) -> None:
        self._clock, self._notes, self._note_name = clock, notes, f"away/{sensor}"
        self._note = notes.read(self._note_name)
        self._stillness, self._still_s, self._moved_s = Stillness(), 0.0, 0.0
        self._resumed_s: float | None = None

    @property
    def since(self) -> str | None:
        return self._note.get("since")

    def begin(self) -> None:
        if not self.since:
            self._stillness, self._still_s, self._moved_s = Stillness(), 0.0, 0.0
            self._remember(since=iso_time(self._clock.now()))

    def end(self) -> None:
        if self.since:
            self._note = {}
            self._remember()

    def note_silence(self, silent_s: float) -> None:
        if self.since and silent_s >= ALERT_AFTER_S:
            self._resumed_s = None
            if not self._note.get("was_silent"):
                self._remember(was_silent=True)

    def note_readings(self, readings: Readings, now_s: float) -> bool:
        """True if they show that the wearer is back."""
        if not self.since:
            return False
        for spell in self._stillness.feed(readings):
            if spell.has_moved:
                self._still_s, self._moved_s = 0.0, self._moved_s + spell.seconds
            else:
                self._still_s += spell.seconds
            if self._still_s >= LONG_PAUSE_S:
                self._moved_s = 0.0
        if self._note.get("is_left_behind"):
            return self._moved_s >= WORN_AFTER_S
        if self._still_s >= LEFT_BEHIND_AFTER_S:
            self._remember(is_left_behind=True)
        if not self._note.get("was_silent"):
            return False
        if self._resumed_s is None:
            self._resumed_s = now_s
        return now_s - self._resumed_s >= STEADY_FOR_S

    def _remember(self, **facts: object) -> None:
        self._note |= facts
        self._notes.write(self._note_name, self._note)
