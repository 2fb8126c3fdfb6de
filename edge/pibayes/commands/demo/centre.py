"""A simulated care centre: two real services, and the real watcher with its board and two tiers."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from pibayes.base.messages import Language, Message
from pibayes.commands.demo.broker import HOST, embedded_broker, free_port
from pibayes.commands.demo.parts import (
    Program,
    SerialLine,
    Table,
    is_listening,
    make_folder,
    mqtt_table,
    set_random_pin,
)
from pibayes.commands.demo.phones import Phones
from pibayes.commands.demo.signal import standing, walking
from pibayes.commands.demo.wearable import Wearable
from pibayes.service.control import NotRunningError, ask

FLOORS = {f"floor-{floor}": range(100 * floor + 1, 100 * floor + 7) for floor in (1, 2)}
"""Each device's rooms."""
TIERS = {"carers": Message("Carers' phone"), "manager": Message("Manager's phone")}
STAFF = [Message("Nurse {letter}", letter=letter) for letter in "ABC"]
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


class Centre:
    """`prepare` is given the watcher's folder before the watcher opens it."""

    def __init__(
        self,
        parts: ExitStack,
        language: Language,
        escalate_after_s: float,
        prepare: Callable[[Path, dict[int, Resident]], None],
    ) -> None:
        self._folder = folder = make_folder(parts)
        broker = mqtt_table(parts.enter_context(embedded_broker()))
        self.phones = Phones(parts)
        self.residents = {
            room: Resident(parts, device, room, language)
            for device, rooms in FLOORS.items()
            for room in rooms
        }
        self.programs: dict[str, Program] = {}
        for device, rooms in FLOORS.items():
            top = {"device": device, "state_dir": device, "language": language}
            tables = [("", top | {"home_assistant": False}), broker]
            tables += [self.residents[room].table for room in rooms]
            self.programs[device] = Program(parts, "run", folder / f"{device}.toml", tables)

        (folder / "watch").mkdir(mode=0o700)
        self.pin = set_random_pin(folder / "watch")
        prepare(folder / "watch", self.residents)
        for tier in TIERS:
            (folder / tier).touch(mode=0o600)
            (folder / tier).write_text(self.phones.url(tier), encoding="utf-8")
        self._port = free_port()
        self.url = f"http://{HOST}:{self._port}/staff"
        first, second = TIERS
        staff = [name.say(language) for name in STAFF]
        tables = [
            ("", {"devices": [*FLOORS], "state_dir": "watch", "language": language}),
            broker,
            ("[notify]", {"urls_file": first}),
            ("[[notify.escalate]]", {"after_s": escalate_after_s, "urls_file": second}),
            ("[board]", {"port": self._port, "staff": staff}),
        ]
        self.programs["watch"] = Program(parts, "watch", folder / "watch.toml", tables)

    def ask(self, device: str, command: str, **fields: object) -> dict[str, Any]:
        return ask(self._folder / device, command, **fields)

    def find_unready(self) -> Program | None:
        for device in FLOORS:
            try:
                sensors = self.ask(device, "health")["sensors"]
            except NotRunningError:
                return self.programs[device]
            if not all(sensor["connected"] for sensor in sensors.values()):
                return self.programs[device]
        return None if is_listening(self._port) else self.programs["watch"]
