"""The clocks that the service reads. Tests pass in their own."""

import ctypes
import os
import sys
import time
from datetime import UTC, datetime

from pibayes.alerts.policy import Moment

_TIMESYNCD_FLAG = "/run/systemd/timesync/synchronized"
_TIME_ERROR = 5
_TIMEX_BYTES = 512


class Clock:
    def __init__(self) -> None:
        self._adjtimex = ctypes.CDLL(None).adjtimex if sys.platform == "linux" else None

    def monotonic_s(self) -> float:
        """For every interval, since a Pi's wall clock jumps when the network comes."""
        return time.monotonic()

    def now(self) -> datetime:
        """Only for telling people when."""
        return datetime.now(UTC)

    def moment(self) -> Moment:
        return Moment(self.now(), self.monotonic_s(), self.is_synchronised())

    def is_synchronised(self) -> bool:
        """timesyncd leaves a flag; of chrony and ntpd the kernel knows. Zeros only ask it."""
        if self._adjtimex is None or os.access(_TIMESYNCD_FLAG, os.F_OK):
            return True
        return 0 <= int(self._adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES))) < _TIME_ERROR
