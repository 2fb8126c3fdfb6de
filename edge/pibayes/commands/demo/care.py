"""The `care` demo: a short story in a simulated care centre, seen on the board and two phones."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import NamedTuple

from pibayes.alerts.lines import printable
from pibayes.base.messages import Language, Message
from pibayes.commands.demo.centre import TIERS, Centre
from pibayes.commands.demo.parts import (
    DEFAULT_MINUTES,
    ENDED,
    PATIENCE_S,
    STALLED,
    require,
    was_enter_pressed,
)
from pibayes.commands.demo.phones import Phones
from pibayes.commands.demo.residents import ESCALATE_AFTER_S, POTTERING, STAFF, Resident
from pibayes.commands.demo.signal import falling, getting_up, lying, walking

_TICK_S = 0.5
"""Of signal. A service takes a longer pause for a stalled line."""
_SOONEST_ESCALATION_S = 10
_AWAY_ROOM = 206

SIMULATED = Message(
    "pibayes demo. The residents, their sensors, the phones and the earlier history are "
    "simulated; all else is real."
)
INVITATION = Message(
    "\n  Board:      {url}\n  Staff PIN:  {pin}\n\n"
    "The carers' phone is told at once, and the manager's after {after_s:.0f} s with no answer. "
    "Both print here.\n"
    "Answer on the board, then record what happened under History.\n"
    "The demo ends on Ctrl-C or after {minutes:g} min, and keeps nothing.\n"
)
AWAY = Message("{name} is away for the day, so that silence raises nothing.")
AGAIN = Message("That is the whole story. Press Enter here to play it again.")
RING = Message("    {phone} > [{title}] {body}")


class Scene(NamedTuple):
    at_s: float
    room: int
    caption: Message
    act: Callable[[Resident], None]


def _stay_down(resident: Resident) -> None:
    resident.wearable.do([walking(4), falling()], then=[lying(8)])


def _get_up_again(resident: Resident) -> None:
    resident.wearable.do([walking(4), falling(), lying(8), getting_up(), walking(14)])


_DOWN = Scene(10, 103, Message("{name} falls, and stays down."), _stay_down)
_SILENT = Scene(70, 105, Message("{name}'s sensor goes silent."), Resident.go_out_of_reach)
STORY = (
    Scene(3, 204, Message("{name}'s battery runs low."), lambda who: who.report_battery(15)),
    _DOWN,
    Scene(35, 202, Message("{name} falls, and gets up again."), _get_up_again),
    _SILENT,
)


def play(language: Language, speed: float, minutes: float = DEFAULT_MINUTES) -> int:
    require("flask", "waitress", "apprise")
    print(SIMULATED.say(language), flush=True)
    after_s = max(ESCALATE_AFTER_S / speed, _SOONEST_ESCALATION_S)
    with suppress(KeyboardInterrupt), ExitStack() as parts:
        centre = Centre(parts, language, after_s)
        story = Story(centre, language, speed)
        story.wait_until_ready()
        values = {"url": centre.url, "pin": centre.pin, "after_s": after_s, "minutes": minutes}
        print(INVITATION.say(language, **values), flush=True)
        story.tell(60 * minutes)
    print(ENDED.say(language))
    return 0


class Story:
    def __init__(self, centre: Centre, language: Language, speed: float) -> None:
        self._centre = centre
        self._language = language
        self._speed = speed
        self._signal_s = self._began_s = 0.0
        self._due_s = time.monotonic()
        self._scenes = deque(STORY)

    def wait_until_ready(self) -> None:
        deadline_s = time.monotonic() + PATIENCE_S
        while program := self._centre.find_unready():
            if time.monotonic() > deadline_s:
                raise program.failure(STALLED)
            self._tick()

    def tell(self, duration_s: float) -> None:
        end_s = time.monotonic() + duration_s
        self._begin()
        while time.monotonic() < end_s:
            self._tick()
            self._follow_outing()
            _print_rings(self._centre.phones, self._language)
            if self._scenes and self._signal_s - self._began_s >= self._scenes[0].at_s:
                self._act(self._scenes.popleft())
            if was_enter_pressed() and not self._scenes:
                residents = self._centre.residents
                residents[_DOWN.room].wearable.do([getting_up()], then=POTTERING)
                residents[_SILENT.room].come_into_reach()
                self._begin()

    def _begin(self) -> None:
        self._scenes, self._began_s = deque(STORY), self._signal_s
        for room, resident in self._centre.residents.items():
            resident.report_battery(55 + room * 7 % 45)
        away, by = self._centre.residents[_AWAY_ROOM], STAFF[0].say(self._language)
        self._centre.ask(away.device, "standby", sensor=away.sensor, away=True, by=by)
        self._follow_outing()
        self._say(AWAY, name=away.name)

    def _follow_outing(self) -> None:
        """Whom staff mark as back on the board really does come back."""
        resident = self._centre.residents[_AWAY_ROOM]
        if self._centre.ask(resident.device, "health")["sensors"][resident.sensor]["away"]:
            resident.go_out_of_reach()
        else:
            resident.come_into_reach()

    def _act(self, scene: Scene) -> None:
        resident = self._centre.residents[scene.room]
        self._say(scene.caption, name=resident.name)
        scene.act(resident)
        if not self._scenes:
            self._say(AGAIN)

    def _tick(self) -> None:
        for program in self._centre.programs.values():
            program.check_running()
        step_s = _TICK_S * min(self._speed, 1)
        self._signal_s += step_s
        for resident in self._centre.residents.values():
            resident.live_until(self._signal_s)
        self._due_s = max(self._due_s + step_s / self._speed, time.monotonic())
        time.sleep(max(self._due_s - time.monotonic(), 0))

    def _say(self, message: Message, **values: object) -> None:
        print(message.say(self._language, **values), flush=True)


def _print_rings(phones: Phones, language: Language) -> None:
    for phone, title, body in phones.new_rings():
        for line in body.splitlines():
            said = RING.say(language, phone=TIERS[phone], title=title, body=line)
            print(printable(said), flush=True)
