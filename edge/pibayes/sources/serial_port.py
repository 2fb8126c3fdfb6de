"""A thread that keeps one serial port open and hands its bytes to the loop."""

import errno
import math
import os
import select
import termios
import threading
from collections.abc import Callable
from functools import partial
from typing import Protocol

import serial

from pibayes.base.messages import Message
from pibayes.service.loop import Action, Loop

READ_TIMEOUT_S = 0.2
REOPEN_INTERVAL_S = 0.4
# Longer than a USB adapter holds bytes back, and than a device's node outlives its hang-up.
SETTLE_S = 0.05
FIRST_TRY_TIMEOUT_S = 1.0
MAX_READS_AT_STOP = 32
# So that a flood waits in its own port, and not in the queue that all sensors share.
MAX_QUEUED_CHUNKS = 4
# Waking the loop costs far more than a reading does, so those that can wait go over together.
MAX_GATHER_S = 0.1
MAX_GATHER_BYTES = 2048
END_GATHER_AFTER_QUIET_S = 0.025
READ_BYTES = 4096

UNPLUGGED = Message("it is not there. Plug the sensor in")
CAUSES = {
    errno.EACCES: Message("permission denied. Add this user to the group dialout"),
    errno.EAGAIN: Message("another program is using it"),
    errno.EBUSY: Message("another program is using it"),
}
UNUSABLE = Message("it does not work as a serial port. Check port and baud")


class Receiver(Protocol):
    """Called on the loop's thread, in the order that things happened."""

    def opened(self, mid_stream: bool) -> None:
        """`mid_stream` says that the first bytes may be the end of a reading."""

    def received(self, chunk: bytes, arrival_s: float) -> None: ...

    def lost(self, cause: Message) -> None: ...


class SerialPort:
    """Never writes to the port: some loggers open a menu on any byte."""

    def __init__(
        self,
        path: str,
        baud: int,
        loop: Loop,
        receiver: Receiver,
        patience_s: Callable[[], float] = lambda: 0.0,
    ) -> None:
        """`patience_s`, asked after each chunk, says how long nothing needs the next bytes."""
        self._patience_s = patience_s
        self._needed_at_s = -math.inf
        self._path = path
        self._baud = baud
        self._loop = loop
        self._receiver = receiver
        self._stopping = threading.Event()
        self._room = threading.Semaphore(MAX_QUEUED_CHUNKS)
        self._has_tried = threading.Event()
        self._thread = threading.Thread(target=self._keep_open, name=path, daemon=True)

    def start(self) -> None:
        """Return once the port has been tried, so that `online` is not announced too early."""
        self._thread.start()
        self._has_tried.wait(FIRST_TRY_TIMEOUT_S)

    def stop(self) -> None:
        """Ask the thread to end. The loop must keep running until `is_stopped`."""
        self._stopping.set()

    def is_stopped(self) -> bool:
        return not self._thread.is_alive()

    def _keep_open(self) -> None:
        while not self._stopping.is_set():
            try:
                with serial.Serial(self._path, self._baud, exclusive=True) as port:
                    self._stopping.wait(SETTLE_S)
                    self._report(partial(self._receiver.opened, port.in_waiting > 0))
                    self._read(port.fileno())
            except (OSError, termios.error, ValueError) as error:
                self._stopping.wait(SETTLE_S)
                self._report(partial(self._receiver.lost, explain(error, self._path)))
                self._stopping.wait(REOPEN_INTERVAL_S)

    def _report(self, outcome: Action) -> None:
        self._has_tried.set()
        self._loop.post(outcome)

    def _read(self, descriptor: int) -> None:
        while not self._stopping.is_set():
            self._pass_on_chunk(descriptor, READ_TIMEOUT_S)
        # Bytes still on their way may be the end of a fall, and `in_waiting` does not show them.
        for _ in range(MAX_READS_AT_STOP):
            if not self._pass_on_chunk(descriptor, SETTLE_S):
                break

    def _pass_on_chunk(self, descriptor: int, timeout_s: float) -> bool:
        """Wait for bytes, and gather more for as long as they can wait. False if none came.

        They are gathered here and not in the port, where a hang-up would discard them.
        """
        chunk = _read_some(descriptor, timeout_s)
        if not chunk:
            return False
        monotonic_s = self._loop.clock.monotonic_s
        arrival_s = monotonic_s()
        try:
            while (
                len(chunk) < MAX_GATHER_BYTES
                and monotonic_s() < min(self._needed_at_s, arrival_s + MAX_GATHER_S)
                and (more := _read_some(descriptor, END_GATHER_AFTER_QUIET_S))
            ):
                chunk += more
        finally:
            self._room.acquire()
            self._loop.post(partial(self._deliver, chunk, arrival_s))
        return True

    def _deliver(self, chunk: bytes, arrival_s: float) -> None:
        self._room.release()
        now_s = self._loop.clock.monotonic_s()
        self._receiver.received(chunk, arrival_s)
        self._needed_at_s = now_s + self._patience_s()


def _read_some(descriptor: int, timeout_s: float) -> bytes:
    """Whatever has come, in two system calls, where pyserial's `read` takes five."""
    if not select.select((descriptor,), (), (), timeout_s)[0]:
        return b""
    try:
        chunk = os.read(descriptor, READ_BYTES)
    except BlockingIOError:
        return b""
    if not chunk:
        raise OSError(errno.EIO, "the port has hung up")
    return chunk


def explain(error: Exception, path: str) -> Message:
    """Why a port could not be opened or read, and the cure."""
    code = getattr(error, "errno", None) or 0
    if code in CAUSES:
        return CAUSES[code]
    # Unlike Path.exists, this never raises.
    return UNUSABLE if os.path.exists(path) else UNPLUGGED  # noqa: PTH110
