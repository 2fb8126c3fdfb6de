"""A wearable as a source: a thread that hands its link's bytes to the loop.

The radio's own thread serves every wearable, so it must never wait for the loop.
"""

import queue
import sys
import threading
import time
from contextlib import suppress
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from pibayes.base.command_line import NOT_INSTALLED
from pibayes.base.errors import PibayesError
from pibayes.service.config import Config, SensorConfig
from pibayes.service.loop import Loop
from pibayes.sources import Data, Lost, Needs, Opened, Source
from pibayes.sources.bluetooth.profiles import SET_RATE, WITMOTION_FORMAT

# Waking the loop costs far more than a reading does, so notifications go over together.
GATHER_S = 0.15
# Over a minute of readings. Past it they are dropped, and the guards see the gap.
MAX_WAITING_NOTIFICATIONS = 20_000


def require_bluetooth() -> None:
    if sys.platform != "linux":
        raise PibayesError("Bluetooth sensors are read only on Linux.")
    if find_spec("bleak"):
        return
    installed = Path(sys.prefix, "extras")  # The installer's list, which --extras replaces.
    if not installed.is_file():
        raise PibayesError(NOT_INSTALLED, name="bleak", extra="ble")
    raise PibayesError(
        "Bluetooth support is not installed. In the pibayes folder, run: "
        "sudo bash deploy/install.sh --extras {extras}",
        extras=",".join([*installed.read_text(encoding="utf-8").split(), "ble"]),
    )


class BluetoothSource(Source):
    def __init__(self, config: Config, sensor: SensorConfig, loop: Loop, needs: Needs) -> None:
        super().__init__(config, sensor, loop, needs)
        if sensor.format == WITMOTION_FORMAT and sensor.rate_hz not in SET_RATE:
            raise PibayesError(
                'Sensor {name}: over Bluetooth, "rate_hz" must be one of {rates}.',
                name=sensor.name,
                rates=", ".join(map(str, SET_RATE)),
            )
        require_bluetooth()
        from pibayes.sources.bluetooth import link, radio

        self._radio = radio.RADIO
        self._link = link.Link(sensor, self._queue, needs)
        self._waiting: queue.SimpleQueue[tuple[Opened | Lost | bytes, float]] = queue.SimpleQueue()
        self._is_open = self._has_overflowed = False
        self._thread = threading.Thread(target=self._hand_over, name=sensor.address, daemon=True)

    def stop(self) -> None:
        super().stop()
        self._link.stop()

    def is_stopped(self) -> bool:
        return not self._thread.is_alive()

    def _start_reading(self) -> None:
        self._radio.add(self._link)
        self._thread.start()
        self._has_tried.set()  # A first try takes seconds, and the other sensors must not wait.

    def _queue(self, item: Opened | Lost | bytes) -> None:
        now_s = self._loop.clock.monotonic_s()
        if isinstance(item, bytes):
            if not self._is_open:
                return
            if self._waiting.qsize() > MAX_WAITING_NOTIFICATIONS:
                self._has_overflowed = True
                return
            if self._has_overflowed:  # The two sides of the gap must not be joined.
                self._has_overflowed = False
                self._waiting.put((Opened(), now_s))
        else:
            self._is_open = isinstance(item, Opened)
        self._waiting.put((item, now_s))

    def _hand_over(self) -> None:
        while self._radio.holds(self._link) or not self._waiting.empty():
            with suppress(queue.Empty):
                items = [self._waiting.get(timeout=GATHER_S)]
                time.sleep(GATHER_S)
                self._deliver(items + [self._waiting.get() for _ in range(self._waiting.qsize())])

    def _deliver(self, items: list[tuple[Opened | Lost | bytes, float]]) -> None:
        events: list[Opened | Lost | Data] = []
        for is_bytes, group in groupby(items, key=lambda item: isinstance(item[0], bytes)):
            run = list(group)
            if is_bytes:
                chunk = b"".join(item for item, _ in run if isinstance(item, bytes))
                if events and isinstance(events[-1], Opened):
                    # It was sending already. A header, or `help`, is no end of a line of numbers.
                    events[-1] = Opened(mid_stream=not (chunk[:1].isalpha() or chunk[:1] == b"{"))
                events.append(Data(chunk, run[0][1], run[-1][1] - run[0][1]))
            else:
                events += [item for item, _ in run if not isinstance(item, bytes)]
        for event in events:
            if isinstance(event, Data):
                self._pass_on(event)
            elif not self._stopping.is_set():
                self._report(event)
