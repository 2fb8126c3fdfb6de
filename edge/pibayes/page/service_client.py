"""Asks the service for the page. However many browsers there are, the service hears little."""

import math
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

from pibayes.base.incoming import Request
from pibayes.page.sessions import RefusalError
from pibayes.service.control import UnreachableError, send

TIMEOUT_S = 5.0
CHANGE_TIMEOUT_S = 9.0
"""A watcher waits some seconds for a device to confirm."""
FRESH_S = {"page_state": 0.1, "page_overview": 0.5}
MAX_VISITOR_REQUESTS = 50
VISITOR_WINDOW_S = 10.0


class ServiceClient:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._polling = threading.Lock()
        self._polled: dict[str, tuple[float, dict[str, Any] | None]] = {}
        self._visitor_times_s = deque([-math.inf], maxlen=MAX_VISITOR_REQUESTS)

    def poll(self, command: str) -> dict[str, Any]:
        """Browsers share a recent answer, or a recent failure, so that none queue behind it."""
        with self._polling:
            heard_s, answer = self._polled.get(command, (-math.inf, None))
            if time.monotonic() - heard_s > FRESH_S[command]:
                try:
                    answer = self.read(command)
                except UnreachableError:
                    answer = None
                self._polled[command] = (time.monotonic(), answer)
        if answer is None:
            raise UnreachableError("the service did not answer")
        return answer

    def read(self, command: str, fields: Request | None = None) -> dict[str, Any]:
        return send(self._state_dir, {**(fields or {}), "command": command}, TIMEOUT_S)

    def change(self, command: str, fields: Request) -> dict[str, Any]:
        try:
            return send(self._state_dir, {**fields, "command": command}, CHANGE_TIMEOUT_S)
        finally:  # A refusal may mean that another screen was first.
            with self._polling:
                self._polled.clear()

    def change_for_visitor(self, command: str, fields: Request) -> dict[str, Any]:
        """These need no PIN, so they have a limit of rate."""
        times_s, now_s = self._visitor_times_s, time.monotonic()
        if len(times_s) == times_s.maxlen and now_s - times_s[0] < VISITOR_WINDOW_S:
            raise RefusalError(429, "too many requests. Wait a few seconds.")
        times_s.append(now_s)
        return self.change(command, fields)
