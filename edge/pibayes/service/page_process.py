"""Keeps the page's process running. Whatever befalls it is only a health problem."""

import json
import logging
import os
import subprocess
import sys
import threading
import time
from functools import partial

from pibayes.base.errors import os_cause
from pibayes.base.messages import Message
from pibayes.service.config import Config
from pibayes.service.config.kiosk import KioskConfig
from pibayes.service.health import Health
from pibayes.service.loop import Loop
from pibayes.service.parts import Feature

FIRST_RETRY_S = 1.0
LAST_RETRY_S = 30.0
_PART = "page"

SERVING = Message("The page is at http://{address}/")
PROBLEMS = {
    "missing": Message(
        "The page is off, because {cause} is not installed. In the pibayes folder, run: "
        'pip install ".[kiosk]" (on an installed Pi: sudo bash install.sh --extras kiosk)'
    ),
    "address": Message(
        "The page cannot listen on {address} ({cause}). Change the port or host under [{table}]."
    ),
    "stopped": Message("The page stopped ({cause}) and is being restarted. Alerts still work."),
}


log = logging.getLogger(__name__)


class PageProcess(Feature):
    """The page ends when its standard input closes, so it cannot outlive even a killed service."""

    def __init__(
        self, config: Config, kiosk: KioskConfig, loop: Loop, health: Health, is_site: bool = False
    ) -> None:
        self._loop, self._health, self._language = loop, health, config.language
        self._address, self._table = kiosk.address, "board" if is_site else "kiosk"
        settings = {
            "device": config.device,
            "state_dir": str(config.state_dir),
            "language": config.language,
            "timezone": config.timezone and str(config.timezone),
            "host": kiosk.host,
            "port": kiosk.port,
            "visitors_on_network": kiosk.visitors_on_network,
            "keep_showing": kiosk.keep_showing,
            "is_site": is_site,
        }
        self._command = [sys.executable, "-P", "-m", "pibayes.page", json.dumps(settings)]
        self._is_stopping = threading.Event()
        self._process: subprocess.Popen[str] | None = None

    def start(self) -> None:
        threading.Thread(target=self._keep, name="page", daemon=True).start()

    def stop(self) -> None:
        self._is_stopping.set()
        if process := self._process:
            process.kill()
            process.wait(5)

    def _keep(self) -> None:
        retry_s = FIRST_RETRY_S
        while not self._is_stopping.is_set():
            began_s = time.monotonic()
            try:
                problem, cause = self._run_once()
            except OSError as error:
                problem, cause = "stopped", os_cause(error)
            if self._is_stopping.is_set():
                return
            values = {"cause": cause, "address": self._address, "table": self._table}
            self._loop.post(partial(self._health.set, _PART, PROBLEMS[problem], **values))
            if time.monotonic() - began_s > LAST_RETRY_S:
                retry_s = FIRST_RETRY_S
            self._is_stopping.wait(retry_s)
            retry_s = min(2 * retry_s, LAST_RETRY_S)

    def _run_once(self) -> tuple[str, Message | str]:
        """The page prints one line: `ready`, or a problem and its cause."""
        # In a group of its own, Ctrl-C reaches only the service, which then ends the page.
        with subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8",
            process_group=0,
        ) as process:  # fmt: skip
            self._process = process
            assert process.stdout is not None
            word, _, cause = process.stdout.readline().strip().partition(" ")
            if word == "ready" and not self._is_stopping.is_set():
                self._loop.post(self._note_serving)
                process.wait()
        if word == "address":
            return word, os_cause(OSError(int(cause), os.strerror(int(cause))))
        if word == "missing":
            return word, cause
        return "stopped", Message("exit {status}", status=process.returncode)

    def _note_serving(self) -> None:
        self._health.clear(_PART)
        log.info("%s", SERVING.say(self._language, address=self._address))
