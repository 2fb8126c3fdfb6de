"""Calls an outside URL while the watcher works, so that a service there notices its death."""

import threading
import urllib.request
from collections.abc import Callable
from functools import partial
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.service.config.secrets import read_secret_lines
from pibayes.service.loop import Loop
from pibayes.watch.notice import Notifier

HEARTBEAT_CREDENTIAL = "heartbeat-url"
TIMEOUT_S = 10.0
RETRY_S = 10.0

FAILING = Message("Cannot call the heartbeat URL; still trying. Check it and the network.")
WORKING = Message("The heartbeat URL answers again.")


class Heartbeat:
    """The loop starts each call, so a loop that hangs makes none."""

    def __init__(
        self, url: str, every_s: float, loop: Loop, notifier: Notifier, is_well: Callable[[], bool]
    ) -> None:
        self._url = url
        self._every_s = every_s
        self._loop = loop
        self._notifier = notifier
        self._is_well = is_well
        self._due_s = float("-inf")
        self._is_calling = self._is_failing = False

    def tick(self) -> None:
        now_s = self._loop.clock.monotonic_s()
        if now_s >= self._due_s and not self._is_calling and self._is_well():
            self._due_s, self._is_calling = now_s + self._every_s, True
            threading.Thread(target=self._call, name="heartbeat", daemon=True).start()

    def _call(self) -> None:
        try:
            urllib.request.urlopen(self._url, timeout=TIMEOUT_S).close()
            has_failed = False
        except (OSError, ValueError, HTTPException):  # Their words could quote the URL.
            has_failed = True
        self._loop.post_at_once(partial(self._called, has_failed))

    def _called(self, has_failed: bool) -> None:
        if has_failed != self._is_failing:
            self._notifier.log(FAILING if has_failed else WORKING)
        if has_failed:
            self._due_s = min(self._due_s, self._loop.clock.monotonic_s() + RETRY_S)
        self._is_calling, self._is_failing = False, has_failed


def read_heartbeat_url(path: Path) -> str:
    lines = [line.strip() for line in read_secret_lines(path, "heartbeat_url_file")]
    urls = [line for line in lines if line and not line.startswith("#")]
    if len(urls) != 1 or not _is_web_address(urls[0]):
        raise PibayesError(
            "{path}: must hold one URL that begins with https:// or http://, with no user name, "
            "space or Chinese character in it.",
            path=path,
        )
    return urls[0]


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0 and parts.username is None
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and url.isascii() and " " not in url
