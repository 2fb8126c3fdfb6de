"""One connection to the broker, and its thread, for any number of sensors' topics."""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage
from paho.mqtt.matcher import MQTTMatcher
from paho.mqtt.reasoncodes import ReasonCode

from pibayes.base.messages import Message
from pibayes.service.loop import Loop
from pibayes.service.mqtt_client import MAX_PACKET_BYTES, keep_connected
from pibayes.sources import Lost, Opened

# So that a flood waits at the broker, and not in the queue that all sensors share.
MAX_QUEUED_MESSAGES = 32
UNCLAIMED_S = 5.0
"""A sensor that a reload changes comes back within this, and gets what came meanwhile."""
MAX_UNCLAIMED = 256

NO_BROKER = Message(
    "there is no connection to the MQTT broker. Check that it is running, and that no other "
    "device has this one's name"
)
REFUSED = Message("the MQTT broker refused the subscription. Check its access rules")


class Delivery(NamedTuple):
    topic: str
    payload: bytes
    arrival_s: float
    was_kept: bool
    """It came before any subscription was granted, so from the session's queue."""
    is_retained: bool
    is_new_session: bool


class Reader(NamedTuple):
    topic: str
    report: Callable[[Opened | Lost], None]
    """Called on any thread."""
    receive: Callable[[Delivery], None]
    """Called on the loop's thread."""


class TopicSession:
    """Connects for its first reader, and disconnects for good when the last has left."""

    def __init__(self, client: Client, loop: Loop, on_message: Callable[[], None]) -> None:
        """`on_message` shows, on paho's thread, that the broker answers."""
        self.is_over = False
        self._client = client
        self._loop = loop
        self._on_message = on_message
        self._lock = threading.Lock()
        self._readers: dict[str, Reader] = {}
        self._matcher: Any = MQTTMatcher()  # type: ignore[no-untyped-call]
        self._asked: dict[int | None, Reader] = {}
        self._unclaimed: deque[Delivery] = deque(maxlen=MAX_UNCLAIMED)
        self._room = threading.Semaphore(MAX_QUEUED_MESSAGES)
        self._is_started = self._is_connected = self._is_lost = False
        self._is_new = self._is_granted = False
        # A message is acknowledged once it has been acted on, so a crash before that loses none.
        client.manual_ack_set(True)
        client.on_subscribe = self._granted
        client.on_message = self._receive

    def join(self, reader: Reader) -> None:
        with self._lock:
            self._readers[reader.topic] = self._matcher[reader.topic] = reader
            if self._is_connected:
                self._subscribe(reader)
            elif self._is_lost:
                reader.report(Lost(NO_BROKER))
        for delivery in [each for each in self._unclaimed if reader in self._readers_of(each)]:
            self._unclaimed.remove(delivery)
            self._loop.attempt(partial(reader.receive, delivery))
        if not self._is_started:
            self._is_started = True
            keep_connected(self._client, self._connected, self._lost)

    def leave(self, reader: Reader) -> None:
        """The subscription stays, so that a lasting session goes on filling."""
        with self._lock:
            if self._readers.get(reader.topic) is reader:
                del self._readers[reader.topic], self._matcher[reader.topic]
        if not self._readers and not self.is_over:
            self.is_over = True
            self._client.disconnect()

    @property
    def is_closed(self) -> bool:
        return self._client.socket() is None

    def _connected(self, flags: ConnectFlags) -> None:
        with self._lock:
            self._is_connected, self._is_lost, self._is_granted = True, False, False
            self._is_new = not flags.session_present
            self._asked.clear()
            for reader in self._readers.values():
                self._subscribe(reader)
        if self.is_over:  # It was told to disconnect while it was still connecting.
            self._loop.post_at_once(self._client.disconnect)

    def _lost(self, _cause: Message) -> None:
        with self._lock:
            self._is_connected, self._is_lost = False, True
            for reader in self._readers.values():
                reader.report(Lost(NO_BROKER))

    def _subscribe(self, reader: Reader) -> None:
        self._asked[self._client.subscribe(reader.topic, qos=1)[1]] = reader

    def _granted(
        self, _c: Client, _u: object, number: int, reasons: list[ReasonCode], _p: Any
    ) -> None:
        with self._lock:
            self._is_granted = True
            if reader := self._asked.pop(number, None):
                reader.report(Lost(REFUSED) if reasons[0].is_failure else Opened())

    def _receive(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        delivery = Delivery(
            message.topic,
            bytes(message.payload[:MAX_PACKET_BYTES]),
            self._loop.clock.monotonic_s(),
            was_kept=not (self._is_granted or self._is_new),
            is_retained=message.retain,
            is_new_session=self._is_new,
        )
        self._on_message()
        if not self.is_over:
            self._room.acquire()
            self._loop.post(partial(self._deliver, delivery, message.mid, message.qos))

    def _deliver(self, delivery: Delivery, number: int, qos: int) -> None:
        self._room.release()
        if self.is_over:  # Not acknowledged, so the broker keeps it.
            return
        readers = self._readers_of(delivery)
        for reader in readers:
            self._loop.attempt(partial(reader.receive, delivery))
        if not readers:
            self._unclaimed.append(delivery)
            self._loop.call_later(UNCLAIMED_S, partial(self._give_up, delivery.topic))
        self._client.ack(number, qos)

    def _readers_of(self, delivery: Delivery) -> list[Reader]:
        return list(self._matcher.iter_match(delivery.topic))

    def _give_up(self, topic: str) -> None:
        """The session still holds a topic from an earlier configuration."""
        if old := [each for each in self._unclaimed if each.topic == topic]:
            for delivery in old:
                self._unclaimed.remove(delivery)
            self._client.unsubscribe(topic)
