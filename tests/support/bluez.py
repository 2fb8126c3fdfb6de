"""A stand-in for BlueZ and its wearables, on a private D-Bus, for the real bleak to talk to.

As in BlueZ, a connected wearable is not seen by a scan, and stays connected if its program dies.
"""

import asyncio
import subprocess
import threading
from contextlib import contextmanager

from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from pibayes.sources.bluetooth.link import Timing
from support.waiting import wait_for

ADAPTER = "/org/bluez/hci0"
ADAPTER1, DEVICE1 = "org.bluez.Adapter1", "org.bluez.Device1"
SERVICE1, CHARACTERISTIC1 = "org.bluez.GattService1", "org.bluez.GattCharacteristic1"
MANAGER = "org.freedesktop.DBus.ObjectManager"
# A service, what it notifies on, and what is written to.
WITMOTION = [f"0000ffe{n}-0000-1000-8000-00805f9a34fb" for n in (5, 4, 9)]
NORDIC_UART = [f"6e40000{n}-b5a3-f393-e0a9-e50e24dcca9e" for n in (1, 3, 2)]
HEART_RATE = [f"0000{n}-0000-1000-8000-00805f9b34fb" for n in ("180d", "2a37", "2a39")]
QUICK = Timing(0.02, 0.3, 0.1, answer_s=1.5, max_retry_s=1, command_s=0, quiet_s=60)
BUS_CONFIG = """<busconfig><listen>unix:path={path}</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""


def variants(properties):
    kinds = {bool: "b", int: "n", str: "s", list: "as", bytes: "ay"}
    return {
        key: Variant("o" if key in ("Adapter", "Device", "Service") else kinds[type(value)], value)
        for key, value in properties.items()
    }


class Wearable:
    def __init__(self, bluez, address, uuids, name):
        self.address, self.uuids, self.name = address, uuids, name
        self.path = f"{ADAPTER}/dev_{address.replace(':', '_')}"
        self.is_on, self.hangs = True, False
        self.is_connected = self.is_notifying = False
        self.connects, self.written = 0, []
        self.greeting = b""
        """Sent as soon as anyone subscribes."""
        self._bluez = bluez

    def wait_until_heard(self, connects=1):
        wait_for(lambda: self.connects >= connects and self.is_notifying, "it was not connected")

    def send(self, data):
        for start in range(0, len(data), 800):
            self._bluez.do(self._bluez.notify, self, data[start : start + 800])
            self._bluez.do(self._bluez.drain)

    def switch_off(self):
        self.is_on = False
        self._bluez.do(self._bluez.disconnect, self)


class BlueZ:
    def __init__(self, address):
        self.misuses, self.scans = [], 0
        self.is_scanning = False
        self._address, self._bus = address, None
        self._wearables, self._objects, self._connecting = [], {}, set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.do(self._advertise)

    def do(self, action, *arguments):
        async def run():
            result = action(*arguments)
            return await result if asyncio.iscoroutine(result) else result

        return asyncio.run_coroutine_threadsafe(run(), self._loop).result(30)

    def add(self, address, uuids=WITMOTION, name="WT901BLE68"):
        self._wearables.append(wearable := Wearable(self, address, uuids, name))
        return wearable

    def start(self, *, has_adapter=True):
        async def start():
            self._bus = await MessageBus(bus_address=self._address).connect()
            self._bus.add_message_handler(self._answer)
            if has_adapter:
                self._add_adapter()
            await self._bus.request_name("org.bluez")

        self.do(start)
        return self

    def crash(self):
        """With no farewell."""

        async def crash():
            bus, self._bus = self._bus, None
            self._forget_all()
            if bus:
                bus.disconnect()
                await bus.wait_for_disconnect()

        self.do(crash)

    def plug_in_adapter(self):
        self.do(self._add_adapter)

    def unplug_adapter(self):
        def unplug():
            for path in reversed(list(self._objects)):
                self._remove(path)
            self._forget_all()

        self.do(unplug)

    def power(self, is_on):
        def power():
            for wearable in self._wearables:
                self.disconnect(wearable)
            self.is_scanning = False
            self._change(ADAPTER, Powered=is_on)

        self.do(power)

    def close(self):
        self.crash()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def notify(self, wearable, data):
        for start in range(0, len(data) if wearable.is_notifying else 0, 20):
            self._change(f"{wearable.path}/service0001/char0002", Value=data[start : start + 20])

    async def drain(self):
        """dbus-fast gives up on a socket that is full."""
        if self._bus:
            await self._bus.call(Message("org.freedesktop.DBus", "/", member="GetId"))

    def disconnect(self, wearable):
        self._connecting.discard(wearable)
        if wearable.is_connected:
            wearable.is_connected = wearable.is_notifying = False
            self._change(wearable.path, Connected=False, ServicesResolved=False)
            for path in [p for p in reversed(self._objects) if p.startswith(f"{wearable.path}/")]:
                self._remove(path)

    def _forget_all(self):
        self._objects, self._connecting, self.is_scanning = {}, set(), False
        for wearable in self._wearables:
            wearable.is_connected = wearable.is_notifying = False

    def _add_adapter(self):
        self._add(ADAPTER, ADAPTER1, Powered=True, Roles=["central"])

    def _signal(self, path, interface, member, signature, *body):
        self._bus.send(Message.new_signal(path, interface, member, signature, list(body)))

    def _add(self, path, interface, **properties):
        self._objects[path] = (interface, properties)
        added = {interface: variants(properties)}
        self._signal("/", MANAGER, "InterfacesAdded", "oa{sa{sv}}", path, added)

    def _remove(self, path):
        self._signal("/", MANAGER, "InterfacesRemoved", "oas", path, [self._objects.pop(path)[0]])

    def _change(self, path, gone=(), **changes):
        interface, properties = self._objects[path]
        properties.update(changes)
        body = (interface, variants(changes), list(gone))
        self._signal(
            path, "org.freedesktop.DBus.Properties", "PropertiesChanged", "sa{sv}as", *body
        )

    def _advertise(self):
        self._loop.call_later(0.02, self._advertise)
        for wearable in self._wearables:
            if not (self.is_scanning and wearable.is_on) or wearable.is_connected:
                continue
            if wearable.path in self._objects:
                self._change(wearable.path, RSSI=-60)
                continue
            names = {"Address": wearable.address, "Name": wearable.name, "Alias": wearable.name}
            state = {"Connected": False, "ServicesResolved": False, "UUIDs": wearable.uuids[:1]}
            self._add(wearable.path, DEVICE1, Adapter=ADAPTER, RSSI=-60, **names, **state)

    def _connect(self, wearable, call):
        if wearable not in self._connecting:
            return
        self._connecting.discard(wearable)
        wearable.is_connected = True
        wearable.connects += 1
        self._change(wearable.path, Connected=True)
        service, (uuid, notified, written) = f"{wearable.path}/service0001", wearable.uuids
        self._add(service, SERVICE1, UUID=uuid, Device=wearable.path, Primary=True)
        for number, uuid, flag in ((2, notified, "notify"), (4, written, "write")):
            own = {"UUID": uuid, "Service": service, "Flags": [flag], "Value": b""}
            self._add(f"{service}/char000{number}", CHARACTERISTIC1, **own)
        self._change(wearable.path, ServicesResolved=True)
        self._bus.send(Message.new_method_return(call))

    def _answer(self, call):
        if call.message_type != MessageType.METHOD_CALL:
            return None
        if call.member == "GetManagedObjects":
            objects = {path: {name: variants(own)} for path, (name, own) in self._objects.items()}
            return Message.new_method_return(call, "a{oa{sa{sv}}}", [objects])
        if call.path not in self._objects:
            return Message.new_error(call, "org.freedesktop.DBus.Error.UnknownObject", "gone")
        if not self._objects[ADAPTER][1]["Powered"]:
            return Message.new_error(call, "org.bluez.Error.NotReady", "Resource Not Ready")
        wearable = next((w for w in self._wearables if call.path.startswith(w.path)), None)
        match call.member:
            case "StartDiscovery":
                self.is_scanning, self.scans = True, self.scans + 1
            case "StopDiscovery":
                self.is_scanning = False
                for path, (_, properties) in self._objects.items():
                    if properties.pop("RSSI", None):
                        self._change(path, gone=["RSSI"])
            case "Connect":
                if self.is_scanning or self._connecting:
                    self.misuses.append(f"{wearable.address} connected while the radio was busy")
                self._connecting.add(wearable)
                if wearable.is_on and not wearable.hangs:
                    self._loop.call_later(0.02, self._connect, wearable, call)
                return True
            case "Disconnect":
                self.disconnect(wearable)
                if wearable.hangs:
                    return True
            case "StartNotify":
                wearable.is_notifying = True
                self.notify(wearable, wearable.greeting)
            case "WriteValue":
                wearable.written.append(bytes(call.body[0]).hex(" "))
        return Message.new_method_return(call)


@contextmanager
def private_bluez(folder, monkeypatch):
    """Not yet started. This process and its children see no other system bus."""
    config = folder / "bus.conf"
    config.write_text(BUS_CONFIG.format(path=folder / "bus"), encoding="utf-8")
    command = ["dbus-daemon", f"--config-file={config}", "--nofork", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as daemon:
        try:
            address = daemon.stdout.readline().strip()
            assert address, "dbus-daemon did not start"
            monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", address)
            bluez = BlueZ(address)
            try:
                yield bluez
            finally:
                bluez.close()
        finally:
            daemon.kill()
