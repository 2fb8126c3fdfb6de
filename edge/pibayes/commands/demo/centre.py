"""A simulated care centre: two real services, and the real watcher with its board and two tiers."""

from contextlib import ExitStack
from typing import Any

from pibayes.base.messages import Language, Message
from pibayes.commands.demo.broker import HOST, embedded_broker, free_port
from pibayes.commands.demo.parts import (
    Program,
    is_listening,
    make_folder,
    mqtt_table,
    set_random_pin,
)
from pibayes.commands.demo.past import write_past
from pibayes.commands.demo.phones import Phones
from pibayes.commands.demo.residents import FLOORS, STAFF, Resident
from pibayes.service.control import NotRunningError, ask

TIERS = {"carers": Message("Carers' phone"), "manager": Message("Manager's phone")}


class Centre:
    def __init__(self, parts: ExitStack, language: Language, escalate_after_s: float) -> None:
        self._folder = folder = make_folder(parts)
        broker = mqtt_table(parts.enter_context(embedded_broker()))
        self.phones = Phones(parts)
        self.residents = {
            room: Resident(parts, device, room, language)
            for device, rooms in FLOORS.items()
            for room in rooms
        }
        (watch_dir := folder / "watch").mkdir(mode=0o700)
        self.pin = set_random_pin(watch_dir)
        write_past(folder, watch_dir, self.residents, language)

        self.programs: dict[str, Program] = {}
        for device, rooms in FLOORS.items():
            top = {"device": device, "state_dir": device, "language": language}
            tables = [("", top | {"home_assistant": False}), broker]
            tables += [self.residents[room].table for room in rooms]
            self.programs[device] = Program(parts, "run", folder / f"{device}.toml", tables)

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
