"""Whether alerts can arrive at all: the broker, and every device that was ever heard."""

from pibayes.base.messages import Message
from pibayes.service.clock import Clock
from pibayes.service.mqtt_client import UNREACHABLE
from pibayes.watch.alarms import Alarms
from pibayes.watch.config import MAX_DEVICES, WatchConfig
from pibayes.watch.device import MAX_SILENCE_S, Device
from pibayes.watch.notice import Notifier
from pibayes.watch.store import WatchStore

BROKER_GRACE_S = 10.0

NOBODY = Message(
    "No device has been heard for three minutes. Check that this account may read pibayes/#."
)
SOMEBODY = Message("Devices' messages are arriving.")
BROKER_LOST = Message("No alert can arrive. {cause}")
BROKER_BACK = Message("The MQTT broker at {address} is back, and alerts can arrive again.")


class Liveness:
    """Silence is counted only while subscribed, so a lost broker is one alarm and not fifty."""

    def __init__(
        self,
        config: WatchConfig,
        notifier: Notifier,
        clock: Clock,
        store: WatchStore,
        alarms: Alarms,
    ) -> None:
        self._notifier = notifier
        self._clock = clock
        self._store = store
        self._alarms = alarms
        self._address = config.mqtt.address
        kept = store.read("devices")
        self.devices = {
            name: Device(name, kept.get(name, {}), notifier, alarms)
            for name in ([config.device] if config.device else [*config.devices, *kept])
        }
        self._checked_s = self._changed_s = clock.monotonic_s()
        self._cause: Message | None = UNREACHABLE.filled(address=self._address)
        self._alone_s = 0.0

    @property
    def has_broker(self) -> bool:
        return self._cause is None

    def broker_lost(self, cause: Message) -> None:
        if self._cause is None:
            self._changed_s = self._clock.monotonic_s()
        self._cause = cause
        for device in self.devices.values():
            device.lose_sight()

    def broker_found(self) -> None:
        self._cause = None
        self._checked_s = self._changed_s = self._clock.monotonic_s()
        self.check()

    def device(self, name: str) -> Device:
        if name not in self.devices:
            if len(self.devices) >= MAX_DEVICES:
                raise ValueError("too many devices")
            self.devices[name] = Device(name, {}, self._notifier, self._alarms)
        return self.devices[name]

    def can_reach(self, name: str) -> bool:
        """A broker on the device itself dies with it, and then nothing says `offline`."""
        return self._cause is None and name in self.devices and not self.devices[name].is_gone

    def is_listing(self, name: str) -> bool:
        """A retained list may be older than an alert, but a living device keeps it up to date."""
        device = self.devices.get(name)
        return device is not None and device.is_heard and not device.has_twin

    def retire(self, name: str) -> None:
        if device := self.devices.pop(name, None):
            device.retire()
            self._store.forget("devices", name)

    def remember(self, name: str) -> None:
        if name in self.devices:
            self._store.keep("devices", name, self.devices[name].to_keep)

    def check(self) -> None:
        now_s = self._clock.monotonic_s()
        elapsed_s, self._checked_s = now_s - self._checked_s, now_s
        if self._cause is not None:
            if now_s - self._changed_s >= BROKER_GRACE_S:
                self._alarms.sound("broker", BROKER_LOST, cause=self._cause)
            return
        self._alarms.end("broker", now_s - self._changed_s, BROKER_BACK, address=self._address)
        self._alone_s = 0.0 if self.devices else self._alone_s + elapsed_s
        if self._alone_s >= MAX_SILENCE_S:
            self._alarms.sound("devices", NOBODY)
        elif any(device.is_heard for device in self.devices.values()):
            self._alarms.end("devices", float("inf"), SOMEBODY)
        for device in self.devices.values():
            device.pass_time(elapsed_s)
