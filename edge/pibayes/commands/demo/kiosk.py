"""The `kiosk` demo: the real service and page, and a simulated visitor who does as it asks."""

import itertools
import math
import socket
import time
from contextlib import suppress
from typing import Any

from pibayes.base.messages import Language, Message
from pibayes.commands.demo.broker import free_port
from pibayes.commands.demo.gait import BRISK, FRAIL, simulate_tug, simulate_walk
from pibayes.commands.demo.parts import (
    DEFAULT_MINUTES,
    ENDED,
    require,
    set_random_pin,
    was_enter_pressed,
)
from pibayes.commands.demo.service import DemoService
from pibayes.commands.demo.signal import falling, lying, seated, standing, walking
from pibayes.commands.demo.wearable import Wearable
from pibayes.kinds.walks.extractor import STANDARD_COURSE_M
from pibayes.service.config.kiosk import KioskConfig

_RATE_HZ = 100
_TICK_S = 0.1
_STANDING = (standing(4.2),)
_PLAY_BEFORE_GO_S = 1.4
"""A simulated Timed Up and Go opens with 2 s of sitting, which leaves 0.6 s to react."""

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

_VISITORS = ((Message("brisk"), BRISK, 9.0), (Message("frail"), FRAIL, 19.0))


class Wearer:
    """Stands still unless given something to do. Brisk and frail visitors take turns."""

    def __init__(self, service: DemoService) -> None:
        self._service = service
        self._seeds = itertools.count()
        self._visitors = itertools.cycle(_VISITORS)
        self._visitor = _VISITORS[0]
        self._visit_id = self._test = None
        self._is_down = self._awaits_go = False
        self.wearable = Wearable(_STANDING, _RATE_HZ)

    def follow(self, shown: dict[str, Any]) -> None:
        """Begin the test that the page has just started, and give up one that it has ended."""
        test = shown["test"] if shown["phase"] == "testing" else None
        if self._is_down:
            return
        if (test, shown.get("visit")) != (self._test, self._visit_id):
            self._begin(test, shown.get("visit"))
        if self._awaits_go and (not shown["screen"] or shown["go_in_s"] <= _PLAY_BEFORE_GO_S):
            self._awaits_go = False
            self.wearable.play(simulate_tug(tug_s=self._visitor[2], seed=next(self._seeds)))

    def _begin(self, test: Any, visit_id: Any) -> None:
        if test and visit_id != self._visit_id:
            self._visitor = next(self._visitors)
        self._test, self._visit_id, self._awaits_go = test, visit_id, test == "tug"
        who, gait, _ = self._visitor
        if test == "walk":
            self.wearable.play(simulate_walk(**gait, seed=next(self._seeds)))
        else:
            self.wearable.do([seated(60)] if test else _STANDING)
        if test:
            self._service.say(DOES[test], who=who)

    def fall(self) -> None:
        self._service.say(FALLS)
        self.wearable.do([walking(2), falling(), lying(6)])
        self._is_down = True

    def tick(self) -> None:
        self._is_down &= not self.wearable.is_idle
        self._service.send(self.wearable.read(_TICK_S))


def play(
    language: Language,
    speed: float,
    minutes: float = DEFAULT_MINUTES,
    fall_after: float = math.inf,
) -> int:
    require("flask", "waitress")
    print(SIMULATED.say(language), flush=True)
    sensor = {
        "name": "waist",
        "place": PLACE.say(language),
        "columns": ["t", "ax", "ay", "az"],
        "models": ["fall", "fall-risk"],
        "course_m": STANDARD_COURSE_M,
    }
    page = _free_address()
    with suppress(KeyboardInterrupt), DemoService(sensor, language, page) as service:
        pin = set_random_pin(service.state_dir)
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
        elif was_enter_pressed():
            wearer.fall()
        wearer.follow(service.ask("visit_state"))
        wearer.tick()
        service.listen_until(began_s + wearer.wearable.signal_s / speed)


def _free_address() -> KioskConfig:
    """The usual port if it is free."""
    usual = KioskConfig()
    with suppress(OSError), socket.create_server((usual.host, usual.port)):
        return usual
    return KioskConfig(port=free_port())
