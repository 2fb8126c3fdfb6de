"""A thread that keeps one serial port open and hands its bytes to the loop."""

import errno
import os
import select
import termios
import threading

import serial

from pibayes.base.messages import Message
from pibayes.service.config import Config, SensorConfig
from pibayes.service.loop import Loop
from pibayes.sources import IN_USE, Data, Lost, Needs, Opened, Source
from pibayes.sources.gathering import READ_BYTES, Stream, shared_gatherer

READ_TIMEOUT_S = 0.2
REOPEN_INTERVAL_S = 0.4
# Longer than a USB adapter holds bytes back, and than a device's node outlives its hang-up.
SETTLE_S = 0.05
MAX_READS_AT_STOP = 32

UNPLUGGED = Message("it is not there. Plug the sensor in")
CAUSES = {
    errno.EACCES: Message("permission denied. Add this user to the group dialout"),
    errno.EAGAIN: IN_USE,
    errno.EBUSY: IN_USE,
}
UNUSABLE = Message("it does not work as a serial port. Check port and baud")


class SerialPort(Source):
    """Never writes to the port: some loggers open a menu on any byte."""

    def __init__(self, config: Config, sensor: SensorConfig, loop: Loop, needs: Needs) -> None:
        super().__init__(config, sensor, loop, needs)
        self._gatherer = shared_gatherer() if needs.is_stream else None
        self._thread = threading.Thread(target=self._keep_open, name=sensor.address, daemon=True)

    def is_stopped(self) -> bool:
        return not self._thread.is_alive()

    def _start_reading(self) -> None:
        self._thread.start()

    def _keep_open(self) -> None:
        path = self._sensor.address
        while not self._stopping.is_set():
            try:
                with serial.Serial(path, self._sensor.baud, exclusive=True) as port:
                    self._stopping.wait(SETTLE_S)
                    self._report(Opened(mid_stream=port.in_waiting > 0))
                    self._read(port.fileno())
            except (OSError, termios.error, ValueError) as error:
                self._stopping.wait(SETTLE_S)
                self._report(Lost(_explain(error, path)))
                self._stopping.wait(REOPEN_INTERVAL_S)

    def _read(self, descriptor: int) -> None:
        while not self._stopping.is_set():
            self._pass_on_chunk(descriptor, READ_TIMEOUT_S)
        # Bytes still on their way may be the end of a fall, and `in_waiting` does not show them.
        for _ in range(MAX_READS_AT_STOP):
            if not self._pass_on_chunk(descriptor, SETTLE_S):
                break

    def _pass_on_chunk(self, descriptor: int, timeout_s: float) -> bool:
        """Wait for bytes, and hand them over. False if none came."""
        chunk, clock = _read_some(descriptor, timeout_s), self._loop.clock
        if not chunk:
            return False
        data = Data(chunk, clock.monotonic_s())
        if self._gatherer and not self._stopping.is_set():
            data = self._gatherer.follow(Stream(descriptor, data, clock, self._offer))
        if data.chunk:
            self._pass_on(data)
        return True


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


def _explain(error: Exception, path: str) -> Message:
    """Why a port could not be opened or read, and the cure."""
    code = getattr(error, "errno", None) or 0
    if code in CAUSES:
        return CAUSES[code]
    # Unlike Path.exists, this never raises.
    return UNUSABLE if os.path.exists(path) else UNPLUGGED  # noqa: PTH110
