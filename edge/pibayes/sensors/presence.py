"""Whether a sensor's readings are arriving and, if not, why. It is told the time."""

from typing import NamedTuple

from pibayes.base.messages import Message
from pibayes.service.config import SensorConfig
from pibayes.service.health import State

ALERT_AFTER_S = 10.0
UNREADABLE_AFTER_S = 3.0
FRESH_S = 3.0
"""After this long, the last readings say nothing about the present."""
# More than one unfinished reading, or one line of status text.
_MIN_UNREAD_BYTES = 64

STARTING = Message("Sensor {name}: opening {port}.")
WAITING = Message("Sensor {name}: {port} is open; waiting for readings.")
LOST = Message("Sensor {name}: cannot read {port}: {reason}.")
SILENT = Message("Sensor {name} is silent. {if_silent}")
UNREADABLE = Message("Sensor {name} sends bytes, but no valid reading. {if_unreadable}")


class Absence(NamedTuple):
    message: Message
    state: State
    is_overdue: bool
    is_silent: bool = False
    """Nothing at all arrives, as when a battery is flat."""


class Presence:
    def __init__(
        self, config: SensorConfig, streams: bool, now_s: float, *, was_unreadable: bool
    ) -> None:
        self.is_open = False
        self.was_unreadable = was_unreadable
        """Then an open port is not enough, even for a line that may be quiet."""
        self._streams = streams
        # A motion sensor never pauses; a line of events may rightly be quiet for days.
        self._max_quiet_s = config.heartbeat_s or (ALERT_AFTER_S if streams else None)
        self._was_lost = False
        self._has_read = False
        self._heard_s = self._closed_s = self._last_bytes_s = self._unread_since_s = now_s
        self._last_reading_s = now_s
        self._unread_bytes = 0

    def expect_from(self, now_s: float) -> None:
        """Count any absence from now."""
        self._heard_s = self._closed_s = now_s
        self._has_read &= self.is_fresh(now_s)
        self._unread_bytes = 0

    def silent_s(self, now_s: float) -> float:
        """Since the last valid reading, or the start."""
        return now_s - self._last_reading_s

    def is_fresh(self, now_s: float) -> bool:
        return self.is_open and self._has_read and self.silent_s(now_s) < FRESH_S

    def opened(self) -> None:
        self.is_open, self._has_read, self._unread_bytes = True, False, 0

    def lost(self, now_s: float) -> None:
        if self.is_open:
            self._closed_s = now_s
        self.is_open, self._was_lost = False, True

    def read(self, now_s: float) -> None:
        self._heard_s, self._has_read, self._unread_bytes = now_s, True, 0
        self._last_reading_s, self.was_unreadable = now_s, False

    def could_not_read(self, chunk: bytes, now_s: float) -> None:
        if size := len(chunk.strip()):
            if not self._unread_bytes:
                self._unread_since_s = now_s
            self._unread_bytes += size
            self._last_bytes_s = now_s

    def absence(self, now_s: float) -> Absence | None:
        is_quiet = self._max_quiet_s is not None and now_s - self._heard_s >= self._max_quiet_s
        if not self.is_open:
            is_overdue = is_quiet or now_s - self._closed_s >= ALERT_AFTER_S
            if self._was_lost or is_overdue:
                return Absence(LOST, "failed", is_overdue, is_silent=True)
            return Absence(STARTING, "degraded", False)
        if self._is_unreadable(now_s):
            goes_on = self._last_bytes_s - self._unread_since_s >= ALERT_AFTER_S
            is_much = self._unread_bytes >= _MIN_UNREAD_BYTES
            self.was_unreadable |= goes_on and is_much and self._max_quiet_s is None
            return Absence(UNREADABLE, "failed", is_quiet or (goes_on and is_much))
        if is_quiet:
            return Absence(SILENT, "failed", True, is_silent=True)
        if self.was_unreadable or (self._max_quiet_s is not None and not self._has_read):
            return Absence(WAITING, "degraded", False)
        return None

    def _is_unreadable(self, now_s: float) -> bool:
        if not self._unread_bytes:
            return False
        is_much = self._unread_bytes >= _MIN_UNREAD_BYTES
        goes_on = self._last_bytes_s - self._unread_since_s >= UNREADABLE_AFTER_S
        if not self._streams:
            return goes_on and is_much
        is_recent = now_s - self._last_bytes_s < ALERT_AFTER_S
        has_waited = now_s - self._unread_since_s >= UNREADABLE_AFTER_S
        return (is_much and has_waited) or (goes_on and is_recent)
