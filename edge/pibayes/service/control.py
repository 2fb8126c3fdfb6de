"""Local commands, through a Unix socket in `state_dir`, so that they work with the broker down.

A connection carries one line of JSON each way.
"""

import getpass
import json
import os
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.incoming import Request, read_request
from pibayes.base.messages import LANGUAGES, GivenWords, Message
from pibayes.service.health import Health
from pibayes.service.loop import Loop

SOCKET_NAME = "control.sock"
MAX_REQUEST_BYTES = 65_536
REQUEST_TIMEOUT_S = 2.0
ANSWER_TIMEOUT_S = 30.0
RETRY_INTERVAL_S = 15.0
_MAX_ADDRESS_BYTES = 100

Command: TypeAlias = Callable[[Request], dict[str, Any]]
"""Runs on the loop's thread, and raises ValueError to refuse."""
SlowCommand: TypeAlias = Callable[[Request], dict[str, Any] | Future[dict[str, Any]]]
"""May answer later, so that the loop need not wait with it."""

FAILED = Message("the service could not do that. Read its log, or restart it.")
NO_SOCKET = Message(
    "Commands such as pibayes ack cannot reach the service ({cause}). Check the disk."
)


class UnreachableError(PibayesError):
    """The service gave no answer, as opposed to a refusal."""


class NotRunningError(UnreachableError):
    """No service listens in that state folder."""


class Control:
    def __init__(
        self, state_dir: Path, loop: Loop, health: Health, commands: Mapping[str, SlowCommand]
    ) -> None:
        self._commands = commands
        self._state_dir = state_dir
        self._loop = loop
        self._health = health

    def start(self) -> None:
        listener = socket.socket(socket.AF_UNIX)
        path = self._state_dir / SOCKET_NAME
        try:
            path.unlink(missing_ok=True)
            with _address(self._state_dir) as address:
                listener.bind(address)
            path.chmod(0o600)
            listener.listen()
        except OSError as error:
            listener.close()
            self._health.set("commands", NO_SOCKET, cause=os_cause(error))
            self._loop.call_later(RETRY_INTERVAL_S, self.start)
            return
        self._health.clear("commands")
        threading.Thread(target=self._serve, args=[listener], name="control", daemon=True).start()

    def stop(self) -> None:
        with suppress(OSError):
            (self._state_dir / SOCKET_NAME).unlink()

    def call(self, request: Request) -> dict[str, Any]:
        """From any thread but the loop's: run a command there. A refusal has the key `error`."""
        answer = self._begin(request)
        return self._await(answer) if isinstance(answer, Future) else answer

    def _begin(self, request: Request) -> dict[str, Any] | Future[dict[str, Any]]:
        first: Future[Any] = Future()
        self._loop.post(lambda: self._answer(request, first.set_result))
        return self._await(first)

    def _await(self, answer: Future[dict[str, Any]]) -> dict[str, Any]:
        try:
            return answer.result(ANSWER_TIMEOUT_S)
        except TimeoutError:
            return refusal_fields(PibayesError("the service did not answer in time"))

    def _serve(self, listener: socket.socket) -> None:
        while True:
            with suppress(OSError, ValueError), listener.accept()[0] as connection:
                connection.settimeout(REQUEST_TIMEOUT_S)
                with connection.makefile("rb") as stream:
                    request = read_request(stream.readline(MAX_REQUEST_BYTES))
                answer = self._begin(request)
                if isinstance(answer, Future):
                    answer.add_done_callback(partial(_send_later, connection.dup()))
                else:
                    connection.sendall(json.dumps(answer).encode() + b"\n")

    def _answer(self, request: Request, reply: Callable[[object], None]) -> None:
        answer: object = refusal_fields(PibayesError(FAILED))
        try:
            if command := self._commands.get(str(request.get("command"))):
                answer = command(request)
        except ValueError as error:
            answer = refusal_fields(error)
        finally:
            reply(answer)


def _send_later(connection: socket.socket, answer: Future[dict[str, Any]]) -> None:
    """On the loop, which a short answer to an empty socket does not hold up."""
    with suppress(OSError), connection:
        connection.sendall(json.dumps(answer.result()).encode() + b"\n")


def ask(state_dir: Path, command: str, **fields: object) -> dict[str, Any]:
    """Have the running service carry out a command."""
    return send(state_dir, {"command": command, **fields}, ANSWER_TIMEOUT_S + REQUEST_TIMEOUT_S)


def send(state_dir: Path, request: Request, timeout_s: float) -> dict[str, Any]:
    try:
        with socket.socket(socket.AF_UNIX) as connection, _address(state_dir) as address:
            connection.settimeout(timeout_s)
            connection.connect(address)
            connection.sendall(json.dumps(request).encode() + b"\n")
            with connection.makefile("rb") as stream:
                answer = read_request(stream.readline())
    except (FileNotFoundError, ConnectionRefusedError) as error:
        raise NotRunningError(
            "{path}: the service is not running. Start it first.", path=state_dir
        ) from error
    except PermissionError as error:
        raise PibayesError(
            "{path}: only the service's user may command it. Put sudo before the command.",
            path=state_dir,
        ) from error
    except (OSError, ValueError) as error:
        raise UnreachableError(
            "{path}: the service did not answer. Try again.", path=state_dir
        ) from error
    if "error" in answer:
        words = {
            language: str(answer.get(_error_key(language), answer["error"]))
            for language in LANGUAGES
        }
        raise PibayesError(GivenWords(words))
    return answer


def refusal_fields(error: Exception) -> dict[str, str]:
    """In every language, since only the one who asked knows which is wanted."""
    message = error.message if isinstance(error, PibayesError) else GivenWords(str(error))
    return {_error_key(language): words for language, words in message.in_every_language().items()}


def _error_key(language: str) -> str:
    return "error" if language == "en" else f"error_{language}"


def login_name() -> str:
    """Who is giving a command."""
    return os.environ.get("SUDO_USER") or getpass.getuser()


@contextmanager
def _address(state_dir: Path) -> Iterator[str]:
    """A socket's path is limited to about a hundred bytes; a deep folder goes by its descriptor."""
    path = state_dir / SOCKET_NAME
    if len(bytes(path)) <= _MAX_ADDRESS_BYTES:
        yield str(path)
        return
    folder = os.open(state_dir, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{SOCKET_NAME}"
    finally:
        os.close(folder)
