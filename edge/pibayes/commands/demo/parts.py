"""What the demos are built from. Each part is undone when the `ExitStack` that it is given ends."""

import importlib
import json
import os
import secrets
import select
import socket
import subprocess
import sys
import tempfile
import tty
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from pibayes.base.command_line import NOT_INSTALLED
from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.commands.demo.broker import HOST
from pibayes.page.pin import set_pin
from pibayes.service.config import MqttConfig

DEFAULT_MINUTES = 30.0
PATIENCE_S = 60.0
_END_TIMEOUT_S = 2.0

STALLED = Message("nothing happened for {seconds:.0f} s", seconds=PATIENCE_S)
ENDED = Message("The demo has ended.")

Table = tuple[str, Mapping[str, Any]]
"""A heading such as `[mqtt]`, or "" for the top of the file, and its keys."""


class Program:
    """`pibayes COMMAND CONFIG` in a process of its own, with its log beside the configuration."""

    def __init__(
        self, parts: ExitStack, command: str, config_path: Path, tables: Iterable[Table]
    ) -> None:
        lines = []
        for heading, table in tables:
            lines += [heading, *(f"{key} = {_toml(value)}" for key, value in table.items())]
        config_path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        self._log_path = config_path.with_suffix(".log")
        with self._log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "pibayes", command, str(config_path)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # So that nothing meant for this computer is handed to a proxy.
                env=os.environ | {"no_proxy": "*"},
            )
        parts.callback(self._end)

    def check_running(self) -> None:
        if self.process.poll() is not None:
            raise self.failure(Message("the service stopped"))

    def failure(self, cause: Message) -> PibayesError:
        return PibayesError(
            "the demo cannot go on: {cause}. The service's log:\n{log}",
            cause=cause,
            log=self._log_path.read_text(encoding="utf-8").rstrip(),
        )

    def _end(self) -> None:
        self.process.kill()
        # Ctrl-C inside `poll` can leave Popen's lock held, and a plain `wait` would never return.
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_END_TIMEOUT_S)


class SerialLine:
    """A pseudo-terminal. The service reads `port`, and writing to `sensor_end` never waits."""

    def __init__(self, parts: ExitStack) -> None:
        self.sensor_end, service_end = os.openpty()
        parts.callback(os.close, self.sensor_end)
        parts.callback(os.close, service_end)
        tty.setraw(service_end)
        os.set_blocking(self.sensor_end, False)
        self.port = os.ttyname(service_end)


def make_folder(parts: ExitStack) -> Path:
    return Path(parts.enter_context(tempfile.TemporaryDirectory(prefix="pibayes-demo-")))


def mqtt_table(broker: MqttConfig) -> Table:
    return "[mqtt]", {"host": broker.host, "port": broker.port, "protocol": broker.protocol}


def require(*modules: str) -> None:
    """Say what to install before anything starts."""
    for name in modules:
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            raise PibayesError(NOT_INSTALLED, name=name, extra="demo,kiosk") from error


def set_random_pin(state_dir: Path) -> str:
    pin = f"{secrets.randbelow(10**6):06}"
    set_pin(state_dir, pin)
    return pin


def is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection((HOST, port)):
        return True
    return False


def was_enter_pressed() -> bool:
    with suppress(OSError):
        # A job in the background would be stopped for reading its terminal.
        if sys.stdin.isatty() and os.tcgetpgrp(0) != os.getpgrp():
            return False
        return bool(select.select([0], [], [], 0)[0] and os.read(0, 4096))
    return False


def _toml(value: Any) -> str:
    """JSON spells strings, numbers and lists as TOML does, and tables but for the colon."""
    return json.dumps(value, ensure_ascii=False, separators=(", ", " = "))
