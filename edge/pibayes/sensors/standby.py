"""When a sensor is expected to be silent. Every standby ends by itself."""

import math
from datetime import datetime, timedelta, tzinfo

from pibayes.base.errors import PibayesError
from pibayes.service.clock import Clock
from pibayes.service.config.sensor import MAX_STANDBY_MINUTES, SensorConfig
from pibayes.service.store.notes import Notes

SWITCHED_OFF_AFTER_S = 10.0


class Standby:
    """Commands outlast a restart. Times named `wall_s` are the wall clock's, as a timestamp."""

    def __init__(
        self, sensor: SensorConfig, timezone: tzinfo | None, clock: Clock, notes: Notes
    ) -> None:
        self._schedule = sensor.standby
        self._timezone = timezone
        self._clock = clock
        self._notes = notes
        self._note_name = f"standby/{sensor.name}"
        self._end_s: float | None = None
        self._latest_end_wall_s = math.inf
        stored = notes.read(self._note_name)
        self._note = {key: value for key, value in stored.items() if isinstance(value, float)}
        self._recall()

    def hold(self, seconds: float) -> None:
        if not 0 < seconds <= MAX_STANDBY_MINUTES * 60:
            raise PibayesError(
                "minutes must be above 0 and at most {most}", most=MAX_STANDBY_MINUTES
            )
        self._end_s, self._latest_end_wall_s = self._clock.monotonic_s() + seconds, math.inf
        wall_s = self._clock.now().timestamp()
        self._remember(start_wall_s=wall_s, end_wall_s=wall_s + seconds, off_wall_s=0.0)

    def end(self) -> None:
        """The wearer is up early. The schedule applies again from its next period."""
        if scheduled := self._scheduled_end():
            self._remember(skip_until_wall_s=scheduled.timestamp())
        self._release()

    def note_silence(self, silent_s: float) -> None:
        is_held = self._end_s is not None
        if is_held and silent_s >= SWITCHED_OFF_AFTER_S and not self._note.get("off_wall_s"):
            self._remember(off_wall_s=self._clock.now().timestamp())

    def note_readings(self) -> bool:
        """A sensor that was off and is on again is in use. True if that ended a command."""
        is_back = self._end_s is not None and bool(self._note.get("off_wall_s"))
        if is_back:
            self._release()
        return is_back

    def until(self) -> datetime | None:
        """The local time at which standby ends, or None if there is none now."""
        ends = [self._scheduled_end(), self._commanded_end()]
        return max(filter(None, ends), default=None)

    def _commanded_end(self) -> datetime | None:
        if self._end_s is None:
            return None
        now = self._clock.now().astimezone(self._timezone)
        left_s = min(
            self._end_s - self._clock.monotonic_s(), self._latest_end_wall_s - now.timestamp()
        )
        if left_s > 0:
            return now + timedelta(seconds=left_s)
        self._release()
        return None

    def _scheduled_end(self) -> datetime | None:
        if not self._schedule:
            return None
        now = self._clock.now().astimezone(self._timezone)
        left = max(period.minutes_left(now.hour * 60 + now.minute) for period in self._schedule)
        if not left or now.timestamp() < self._note.get("skip_until_wall_s", 0.0):
            return None
        return now.replace(second=0, microsecond=0) + timedelta(minutes=left)

    def _release(self) -> None:
        if self._end_s is not None:
            self._end_s = None
            self._remember(end_wall_s=0.0)

    def _remember(self, **times: float) -> None:
        self._note |= times
        self._notes.write(self._note_name, self._note)

    def _recall(self) -> None:
        """Only the wall clock spans a restart. If it has gone back, the sensor is watched."""
        start_s, end_s = (self._note.get(key, 0.0) for key in ("start_wall_s", "end_wall_s"))
        wall_s = self._clock.now().timestamp()
        if start_s <= wall_s < end_s and end_s - wall_s <= MAX_STANDBY_MINUTES * 60:
            self._end_s = self._clock.monotonic_s() + end_s - wall_s
            # A Pi wakes at the time it stopped, and learns only later how long it was off.
            self._latest_end_wall_s = end_s
