"""The simulated care centre's people, who have numbers and letters for names."""

import os
from contextlib import ExitStack, suppress

from pibayes.base.messages import Language, Message
from pibayes.commands.demo.parts import (
    SerialLine,
    Table,
)
from pibayes.commands.demo.signal import standing, walking
from pibayes.commands.demo.wearable import Wearable

FLOORS = {f"floor-{floor}": range(100 * floor + 1, 100 * floor + 7) for floor in (1, 2)}
"""Each device's rooms."""
STAFF = [Message("Nurse {letter}", letter=letter) for letter in "ABC"]
ESCALATE_AFTER_S = 45
RESIDENT = Message("Resident {room}")
ROOM = Message("Room {room}")

POTTERING = (standing(6), walking(6))
_RATE_HZ = 50


class Resident:
    def __init__(self, parts: ExitStack, device: str, room: int, language: Language) -> None:
        self.device = device
        self.sensor = f"belt-{room}"
        self.name = RESIDENT.say(language, room=room)
        self.place = ROOM.say(language, room=room)
        self.wearable = Wearable(POTTERING, _RATE_HZ, first_seed=room * 10**6)
        self._line = SerialLine(parts)
        self._is_in_reach = True

    @property
    def table(self) -> Table:
        return "[[sensor]]", {
            "name": self.sensor,
            "wearer": self.name,
            "place": self.place,
            "port": self._line.port,
            "columns": ["t", "ax", "ay", "az"],
            "models": ["fall"],
        }

    def go_out_of_reach(self) -> None:
        self._is_in_reach = False

    def come_into_reach(self) -> None:
        self._is_in_reach = True

    def report_battery(self, percent: int) -> None:
        self._send(f"battery {percent}\n".encode())

    def live_until(self, signal_s: float) -> None:
        while (left_s := signal_s - self.wearable.signal_s) >= 1 / _RATE_HZ:
            self._send(self.wearable.read(left_s))

    def _send(self, data: bytes) -> None:
        # As on a real line, what nobody reads is lost.
        if self._is_in_reach:
            with suppress(BlockingIOError):
                os.write(self._line.sensor_end, data)
