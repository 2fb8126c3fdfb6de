"""One wearable's connection, on the radio's thread."""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from bleak import BleakClient
from bleak.backends.device import BLEDevice

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.service.config import SensorConfig
from pibayes.sources import Lost, Needs, Opened
from pibayes.sources.bluetooth import causes, profiles


class Timing(NamedTuple):
    poll_s: float = 0.2
    scan_s: float = 5.0
    rest_s: float = 3.0
    """Between scans, since scanning can stall a Pi 3's Wi-Fi."""
    answer_s: float = 10.0
    """For any one request to BlueZ."""
    max_retry_s: float = 30.0
    command_s: float = 0.1
    """A WitMotion needs this long after each command."""
    battery_s: float = 60.0
    quiet_s: float = 15.0


class Link:
    def __init__(
        self, sensor: SensorConfig, tell: Callable[[Opened | Lost | bytes], None], needs: Needs
    ) -> None:
        """`tell` must not wait."""
        self.address = sensor.address
        self.adopts = needs.backlog
        """Takes over a link that BlueZ holds. A command would cut the service's when it ended."""
        self._is_stream = needs.is_stream
        self._sensor = sensor
        self._tell = tell
        self._stopping = threading.Event()
        self._client: BleakClient | None = None
        self._is_witmotion = self._is_open = False
        self._heard_s = self._retry_s = self._searched_s = 0.0
        self._tried_s = -math.inf

    def stop(self) -> None:
        """From any thread."""
        self._stopping.set()

    @property
    def is_stopping(self) -> bool:
        return self._stopping.is_set()

    @property
    def is_idle(self) -> bool:
        return self._client is None

    @property
    def is_wanted(self) -> bool:
        return self.is_idle and not self.is_stopping and time.monotonic() >= self.due_s

    @property
    def due_s(self) -> float:
        return self._tried_s + self._retry_s

    def report(self, cause: Message) -> None:
        self._searched_s = 0.0
        self._tell(Lost(cause))

    def note_unseen(self, timing: Timing) -> None:
        """Once for each poll of a scan. Scans end early for others' sake, so they are added up."""
        self._searched_s += timing.poll_s
        if self._searched_s >= timing.scan_s:
            self.report(causes.NOT_FOUND)

    async def connect(self, device: BLEDevice, timing: Timing) -> bool:
        """If True, `serve` must follow."""
        self._searched_s = 0.0
        try:
            async with asyncio.timeout(timing.answer_s * 1.5):  # bleak's own tidying can hang too.
                self._client = BleakClient(device, timeout=timing.answer_s)
                await self._client.connect()
                await self._subscribe(self._client, timing)
        except Exception as error:
            self.report(error.message if isinstance(error, PibayesError) else causes.NOT_CONNECTING)
            await self.disconnect(timing.answer_s)
            # Each failure may hold the others up, so it tries less and less often.
            self._retry_s = min(max(2 * self._retry_s, timing.rest_s), timing.max_retry_s)
            return False
        return True

    async def serve(self, timing: Timing) -> None:
        """Until the link ends."""
        cause = await self._watch(timing)
        if not self.is_stopping:
            self.report(cause)
        await self.disconnect(timing.answer_s)

    async def disconnect(self, timeout_s: float) -> None:
        with suppress(Exception):  # It is given up either way.
            async with asyncio.timeout(timeout_s):
                if self._client:
                    await self._client.disconnect()
        self._client, self._tried_s = None, time.monotonic()

    def forget(self) -> None:
        """The radio is starting afresh."""
        self._client, self._retry_s = None, 0.0

    async def _subscribe(self, client: BleakClient, timing: Timing) -> None:
        offers = {found.uuid for found in client.services.characteristics.values()}
        self._is_witmotion = profiles.WITMOTION.readings in offers
        profile = profiles.WITMOTION if self._is_witmotion else profiles.NORDIC_UART
        if profile.readings not in offers:
            raise PibayesError(causes.UNKNOWN_DEVICE)
        if self._is_witmotion:
            if self._sensor.format != profiles.WITMOTION_FORMAT:
                raise PibayesError(causes.NOT_ITS_FORMAT)
            # First, since readings at the old rate would be given the wrong times.
            await self._command(profiles.UNLOCK, timing)
            await self._command(profiles.SET_RATE[self._sensor.rate_hz], timing)
        self._is_open = False
        await client.start_notify(profile.readings, lambda _, chunk: self._hear(bytes(chunk)))
        self._hear(b"")

    def _hear(self, chunk: bytes) -> None:
        if not self._is_open:  # Bytes can overtake the answer to the subscription.
            self._tell(Opened())
        self._is_open, self._heard_s = True, time.monotonic()
        if chunk:
            self._tell(chunk)

    async def _watch(self, timing: Timing) -> Message:
        self._retry_s, asked_s = 0.0, -math.inf
        while self._client and self._client.is_connected and not self.is_stopping:
            now_s = time.monotonic()
            if self._is_stream and now_s - self._heard_s > timing.quiet_s:
                return causes.WENT_QUIET
            if self._is_witmotion and now_s - asked_s >= timing.battery_s:
                asked_s = now_s
                with suppress(Exception):  # Readings matter more than the battery's level.
                    await self._command(profiles.ASK_BATTERY, timing)
            await asyncio.sleep(timing.poll_s)
        return causes.DROPPED

    async def _command(self, command: bytes, timing: Timing) -> None:
        assert self._client
        async with asyncio.timeout(timing.answer_s):
            await self._client.write_gatt_char(profiles.WITMOTION_COMMANDS, command)
        await asyncio.sleep(timing.command_s)
