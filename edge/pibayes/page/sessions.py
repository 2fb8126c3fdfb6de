"""Who is staff: limited tries at the PIN, and the sessions that it opens."""

import json
import math
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.page.pin import read_pin
from pibayes.service.store.files import write_durably

TRIES_FILE = "kiosk-tries.json"
TRIES_FORMAT = 1
FREE_TRIES = 5
LOCKS_S = (60, 120, 300, 900)
"""After the last free try, and after each wrong one from then on."""
SESSION_IDLE_S = 300.0
MAX_SESSIONS = 32


class RefusalError(Exception):
    """An answer other than 200."""

    def __init__(self, status: int, error: str, **details: int) -> None:
        self.status = status
        self.body: dict[str, Any] = {"error": error, **details}


class StaffSessions:
    def __init__(self, state_dir: Path, monotonic_s: Callable[[], float] = time.monotonic) -> None:
        self._state_dir, self._now_s = state_dir, monotonic_s
        self._one_try_at_a_time = threading.Lock()
        self._sessions_lock = threading.Lock()
        self._sessions: dict[str, tuple[str, float]] = {}
        """The PIN's salt and the time of the last action, by token."""
        self._salt, self._failures, self._locked_until_s = "", 0, 0.0
        self._recall_tries()

    def log_in(self, typed: str) -> str:
        """The new session's token."""
        with self._one_try_at_a_time:
            pin = read_pin(self._state_dir)
            if pin is None:
                raise RefusalError(409, "no_pin")
            if pin.salt != self._salt:
                self._salt, self._failures, self._locked_until_s = pin.salt, 0, 0.0
            self._refuse_if_locked()
            # Counted first, so that pulling the plug cannot take a try back.
            self._count(self._failures + 1)
            if not pin.matches(typed):
                self._refuse_if_locked()
                raise RefusalError(401, "wrong", tries_left=FREE_TRIES - self._failures)
            self._count(0)
        token = secrets.token_urlsafe(32)
        with self._sessions_lock:
            self._sessions[token] = (pin.salt, self._now_s())
            if len(self._sessions) > MAX_SESSIONS:
                del self._sessions[next(iter(self._sessions))]
        return token

    def admit(self, token: str, *, is_action: bool, may_be_idle: bool = False) -> None:
        pin, now_s = read_pin(self._state_dir), self._now_s()
        with self._sessions_lock:
            salt, acted_s = self._sessions.get(token, ("", -math.inf))
            is_idle = now_s - acted_s > SESSION_IDLE_S
            if pin is None or salt != pin.salt or (is_idle and not may_be_idle):
                raise RefusalError(401, "no_session")
            # Moved last, so that others' signing in does not push out a board on a wall.
            del self._sessions[token]
            self._sessions[token] = (salt, now_s if is_action and not is_idle else acted_s)

    def log_out(self, token: str) -> None:
        with self._sessions_lock:
            self._sessions.pop(token, None)

    def _refuse_if_locked(self) -> None:
        if (wait_s := self._locked_until_s - self._now_s()) > 0:
            raise RefusalError(429, "locked", wait_s=math.ceil(wait_s))

    def _count(self, failures: int) -> None:
        self._failures, self._locked_until_s = failures, self._now_s() + _lock_s(failures)
        tries = {"format": TRIES_FORMAT, "salt": self._salt, "failures": failures}
        # With a full card staff must still answer an alert; the count then lives in memory.
        with suppress(PibayesError):
            content = json.dumps(tries | {"time_s": time.time()}).encode()
            write_durably(self._state_dir / TRIES_FILE, content)

    def _recall_tries(self) -> None:
        with suppress(OSError, ValueError, KeyError, TypeError):
            tries = json.loads((self._state_dir / TRIES_FILE).read_bytes())
            self._salt, self._failures = tries["salt"], int(tries["failures"])
            # A Pi's clock may restart in the past, which must not lengthen the wait.
            served_s = max(0.0, time.time() - tries["time_s"])
            self._locked_until_s = self._now_s() + _lock_s(self._failures) - served_s


def _lock_s(failures: int) -> int:
    return 0 if failures < FREE_TRIES else LOCKS_S[min(failures - FREE_TRIES, len(LOCKS_S) - 1)]
