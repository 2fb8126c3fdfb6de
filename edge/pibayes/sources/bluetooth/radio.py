"""The one thread that finds and connects all wearables.

One scan serves them all, and it stops before each connects in turn: BlueZ fails at anything else.
Only a wearable that was just seen is tried, so an absent one holds nobody up.
"""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from bleak import BleakAdapter, BleakScanner
from bleak.backends.device import BLEDevice
from dbus_fast import BusType
from dbus_fast import Message as BusMessage
from dbus_fast.aio import MessageBus

from pibayes.base.errors import PibayesError
from pibayes.sources.bluetooth import causes, profiles
from pibayes.sources.bluetooth.link import Link, Timing

TIDY_S = 1.0
# What bleak gives for a device that BlueZ remembers, but has not heard in this scan.
_UNHEARD_DBM = -127
_BLUEZ_CHANGES = (
    "type=signal,sender=org.freedesktop.DBus,member=NameOwnerChanged,arg0=org.bluez",
    "type=signal,sender=org.bluez,member=InterfacesRemoved",
)


class Nearby(NamedTuple):
    address: str
    name: str
    """The device's own words, which may be anything."""
    services: Collection[str]
    signal_dbm: int | None
    """None if it is connected to this machine already."""


class Radio:
    """Its thread runs while it has links. `add` and `holds` are for any thread."""

    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        self._lock = threading.Lock()
        self._links: tuple[Link, ...] = ()
        self._is_running = False

    def add(self, link: Link) -> None:
        """It is dropped once it has been stopped, and has disconnected."""
        with self._lock:
            self._links += (link,)
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, name="bluetooth", daemon=True).start()

    def holds(self, link: Link) -> bool:
        return link in self._links

    def look_around(self) -> list[Nearby]:
        """The strongest first. Raises PibayesError if the radio does not work."""

        async def look() -> list[Nearby]:
            held = await _connected(self._timing)
            async with _scanning(self._timing) as scanner:
                await asyncio.sleep(self._timing.scan_s)
                seen = scanner.discovered_devices_and_advertisement_data.values()
            return [Nearby(device.address, device.name or "", (), None) for device in held] + [
                Nearby(device.address, device.name or "", advert.service_uuids, advert.rssi)
                for device, advert in sorted(seen, key=lambda pair: -pair[1].rssi)
                if advert.rssi != _UNHEARD_DBM and all(device.address != d.address for d in held)
            ]

        try:
            return asyncio.run(look())
        except Exception as error:
            raise PibayesError(causes.explain(error)) from error

    def _drop_stopped(self) -> None:
        with self._lock:
            self._links = tuple(k for k in self._links if not (k.is_stopping and k.is_idle))

    def _run(self) -> None:
        while True:
            with self._lock:
                if not self._links:
                    self._is_running = False
                    return
            # bleak keeps a picture of BlueZ for each event loop, which a crash of BlueZ leaves
            # stale for good. So each life of BlueZ gets a new loop.
            try:
                asyncio.run(self._serve_until_bluez_changes())
            except Exception as error:
                cause = error.message if isinstance(error, PibayesError) else causes.explain(error)
                for link in self._links:
                    link.forget()
                    link.report(cause)
                self._drop_stopped()
                time.sleep(self._timing.rest_s / 3)

    async def _serve_until_bluez_changes(self) -> None:
        async with _watching_bluez(self._timing) as (bus, changed):
            serving: set[asyncio.Task[None]] = set()
            finding = asyncio.create_task(self._find_for_ever(serving))
            while self._links:
                await asyncio.sleep(self._timing.poll_s)
                self._drop_stopped()
                if changed.is_set() or not bus.connected or finding.done():
                    break
            # bleak answers a cancel by asking BlueZ to tidy up, which may never reply.
            while tasks := {task for task in (finding, *serving) if not task.done()}:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks, timeout=TIDY_S)
            # Each holds a connection to D-Bus, which allows a user only so many.
            await asyncio.gather(*(link.disconnect(TIDY_S) for link in self._links))
            if not finding.cancelled():
                finding.result()
            if changed.is_set() or not bus.connected:
                raise PibayesError(causes.RESTARTED)

    async def _find_for_ever(self, serving: set[asyncio.Task[None]]) -> None:
        while True:
            await asyncio.sleep(self._timing.poll_s)
            if not self._wanted():
                continue
            try:
                found = await self._find()
            except Exception as error:
                found = {}
                for link in self._wanted():
                    link.report(causes.explain(error))
            # Those that have been failing go last.
            for link in sorted(found, key=lambda link: link.due_s):
                if link.is_wanted and await link.connect(found[link], self._timing):
                    serving.add(task := asyncio.create_task(link.serve(self._timing)))
                    task.add_done_callback(serving.discard)
            if not found:
                await self._rest()

    def _wanted(self) -> list[Link]:
        # At a reload, a sensor's new link waits for its old one to let go.
        busy = {link.address for link in self._links if not link.is_idle}
        return [link for link in self._links if link.is_wanted and link.address not in busy]

    async def _rest(self) -> None:
        """Cut short when one more goes missing."""
        missing, until_s = set(self._wanted()), time.monotonic() + self._timing.rest_s
        while time.monotonic() < until_s and missing.issuperset(self._wanted()):
            await asyncio.sleep(self._timing.poll_s)

    async def _find(self) -> dict[Link, BLEDevice]:
        # BlueZ keeps the links of a program that was killed, and a linked wearable is not seen.
        held = {device.address: device for device in await _connected(self._timing)}
        if adopted := {
            k: held[k.address] for k in self._wanted() if k.adopts and k.address in held
        }:
            return adopted
        for link in self._wanted():
            if link.address in held:
                link.report(causes.TAKEN)
        found: dict[Link, BLEDevice] = {}
        until_s = time.monotonic() + self._timing.scan_s + self._timing.poll_s
        async with _scanning(self._timing) as scanner:
            while not found and self._wanted() and time.monotonic() < until_s:
                await asyncio.sleep(self._timing.poll_s)
                seen = scanner.discovered_devices_and_advertisement_data
                for link in (link for link in self._wanted() if link.address not in held):
                    if link.address in seen and seen[link.address][1].rssi != _UNHEARD_DBM:
                        found[link] = seen[link.address][0]
                    else:
                        link.note_unseen(self._timing)
        return found


RADIO = Radio(Timing())
"""There is one for the process, as there is one BlueZ for the machine."""


async def _connected(timing: Timing) -> list[BLEDevice]:
    async with asyncio.timeout(timing.answer_s):
        adapter = await BleakAdapter.get()
        return await adapter.get_connected_devices(profiles.SERVICES)


@asynccontextmanager
async def _scanning(timing: Timing) -> AsyncIterator[BleakScanner]:
    scanner = BleakScanner()
    async with asyncio.timeout(timing.answer_s):
        await scanner.start()
    try:
        yield scanner
    finally:
        with suppress(Exception):  # What was seen is still worth trying.
            async with asyncio.timeout(timing.answer_s):
                await scanner.stop()


@asynccontextmanager
async def _watching_bluez(timing: Timing) -> AsyncIterator[tuple[MessageBus, asyncio.Event]]:
    """The event is set when BlueZ starts, stops or loses an adapter, which bleak does not tell."""
    bus, changed = MessageBus(bus_type=BusType.SYSTEM), asyncio.Event()

    def hear(signal: BusMessage) -> None:
        is_removal = signal.member == "InterfacesRemoved" and "org.bluez.Adapter1" in signal.body[1]
        if is_removal or signal.member == "NameOwnerChanged":
            changed.set()

    try:
        async with asyncio.timeout(timing.answer_s):
            await bus.connect()
            bus.add_message_handler(hear)
            daemon = ("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus")
            for rule in _BLUEZ_CHANGES:
                await bus.call(BusMessage(*daemon, "AddMatch", signature="s", body=[rule]))
        yield bus, changed
    finally:
        bus.disconnect()
        with suppress(Exception):
            async with asyncio.timeout(timing.poll_s):
                await bus.wait_for_disconnect()  # type: ignore[no-untyped-call]
