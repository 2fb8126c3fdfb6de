"""The `kiosk` demo: the real service and page, and a simulated visitor who does as it asks."""

import importlib
import itertools
import math
import os
import secrets
import select
import socket
import sys
import time
from contextlib import suppress
from typing import Any

import numpy as np

from pibayes.base.command_line import NOT_INSTALLED
from pibayes.base.errors import PibayesError
from pibayes.base.messages import Language, Message
from pibayes.commands.demo.gait import BRISK, FRAIL, simulate_tug, simulate_walk
from pibayes.commands.demo.service import DemoService
from pibayes.commands.demo.signal import Signal, falling, lying, simulate, standing, to_csv, walking
from pibayes.kinds.walks.extractor import STANDARD_COURSE_M
from pibayes.page.pin import set_pin
from pibayes.service.config.kiosk import KioskConfig

DEFAULT_MINUTES = 30.0
_RATE_HZ = 100
_TICK_ROWS = 10

SIMULATED = Message("pibayes demo. The sensor and the visitors are simulated; all else is real.")
PLACE = Message("Demo: simulated sensor")
INVITATION = Message(
    "\n  Visitors:   {url}/\n  Staff:      {url}/staff\n  Staff PIN:  {pin}\n\n"
    "Start a test on the page, and a simulated visitor does it. Press Enter here for a fall.\n"
    "The demo ends on Ctrl-C or after {minutes:g} min, and keeps nothing."
)
DOES = {
    "walk": Message("A simulated {who} visitor walks the course."),
    "tug": Message("A simulated {who} visitor does the Timed Up and Go."),
}
FALLS = Message("The simulated visitor falls.")
ENDED = Message("The demo has ended.")

_VISITORS = ((Message("brisk"), BRISK, 9.0), (Message("frail"), FRAIL, 19.0))


class Wearer:
    """Stands still unless given something to do. Brisk and frail visitors take turns."""

    def __init__(self, service: DemoService) -> None:
        self._service = service
        self._seeds = itertools.count()
        self._visitors = itertools.cycle(_VISITORS)
        self._visitor = _VISITORS[0]
        self._visit_id = self._test = None
        self._is_down = False
        self._rows_sent = 0
        self._planned_g = np.empty((0, 3))

    @property
    def signal_s(self) -> float:
        return self._rows_sent / _RATE_HZ

    def follow(self, shown: dict[str, Any]) -> None:
        """Begin the test that the page has just started, and give up one that it has ended."""
        test = shown["test"] if shown["phase"] == "testing" else None
        if self._is_down or (test == self._test and shown.get("visit") == self._visit_id):
            return
        if test and shown["visit"] != self._visit_id:
            self._visitor = next(self._visitors)
        self._test, self._visit_id = test, shown.get("visit")
        who, gait, tug_s = self._visitor
        if test == "walk":
            self._plan(simulate_walk(**gait, seed=next(self._seeds)))
        elif test == "tug":
            self._plan(simulate_tug(tug_s=tug_s, seed=next(self._seeds)))
        else:
            self._stand()
            return
        self._service.say(DOES[test], who=who)

    def fall(self) -> None:
        self._service.say(FALLS)
        self._plan(simulate([walking(2), falling(), lying(6)], seed=next(self._seeds)))
        self._is_down = True

    def tick(self) -> None:
        if not len(self._planned_g):
            self._stand()
        now_g, self._planned_g = np.split(self._planned_g, [_TICK_ROWS])
        t = (self._rows_sent + np.arange(len(now_g))) / _RATE_HZ
        self._rows_sent += len(now_g)
        ax, ay, az = now_g.T
        self._service.send(to_csv({"t": t, "ax": ax, "ay": ay, "az": az}, header=False))

    def _stand(self) -> None:
        self._plan(simulate([standing(4.2)], seed=next(self._seeds)))
        self._is_down = False

    def _plan(self, signal: Signal) -> None:
        self._planned_g = np.column_stack([signal.readings[axis] for axis in ("ax", "ay", "az")])


def play(
    language: Language,
    speed: float,
    minutes: float = DEFAULT_MINUTES,
    fall_after: float = math.inf,
) -> int:
    for name in ("flask", "waitress"):
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            raise PibayesError(NOT_INSTALLED, name=name, extra="demo,kiosk") from error
    print(SIMULATED.say(language), flush=True)
    sensor = {
        "name": "waist",
        "place": PLACE.say(language),
        "columns": ["t", "ax", "ay", "az"],
        "models": ["fall", "fall-risk"],
        "course_m": STANDARD_COURSE_M,
    }
    page, pin = _free_address(), f"{secrets.randbelow(10**6):06}"
    with suppress(KeyboardInterrupt), DemoService(sensor, language, page) as service:
        set_pin(service.state_dir, pin)
        service.say(INVITATION, url=f"http://{page.address}", pin=pin, minutes=minutes)
        _simulate_visitors(service, speed, 60 * minutes, fall_after)
    print(ENDED.say(language))
    return 0


def _simulate_visitors(
    service: DemoService, speed: float, duration_s: float, fall_after_s: float
) -> None:
    wearer, began_s = Wearer(service), time.monotonic()
    while (age_s := time.monotonic() - began_s) < duration_s:
        if age_s >= fall_after_s:
            fall_after_s = math.inf
            wearer.fall()
        elif _was_enter_pressed():
            wearer.fall()
        wearer.follow(service.ask("visit_state"))
        wearer.tick()
        service.listen_until(began_s + wearer.signal_s / speed)


def _was_enter_pressed() -> bool:
    with suppress(OSError):
        # A job in the background would be stopped for reading its terminal.
        if sys.stdin.isatty() and os.tcgetpgrp(0) != os.getpgrp():
            return False
        return bool(select.select([0], [], [], 0)[0] and os.read(0, 4096))
    return False


def _free_address() -> KioskConfig:
    """The usual port if it is free."""
    usual = KioskConfig()
    with suppress(OSError), socket.create_server((usual.host, usual.port)):
        return usual
    with socket.create_server((usual.host, 0)) as probe:
        return KioskConfig(port=probe.getsockname()[1])
