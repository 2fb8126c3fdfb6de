"""The service's connection to the MQTT broker: `status`, publishing, and incoming messages."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from pibayes.base.messages import Message
from pibayes.service.audience import NO_SUBSCRIBERS, Audience
from pibayes.service.config import Config
from pibayes.service.health import Health
from pibayes.service.loop import Action, Loop
from pibayes.service.mqtt_client import keep_connected, topic

MAX_INCOMING_BYTES = 4096
STOP_TIMEOUT_S = 2.0
ONLINE_EVERY_S = 30.0
ONLINE_EXPIRES_S = 90
"""A broker that is killed sends no will, and would bring back a dead device's `online`."""

CONNECTING = Message("Connecting to the MQTT broker at {address}.")
CONNECTED = Message("Connected to the MQTT broker.")
PUBLISH_REFUSED = Message(
    "The MQTT broker refused a message ({reason}). Alerts are kept and will be sent again. "
    "Check that this device may publish to {topic}."
)
SUBSCRIBE_REFUSED = Message(
    "The MQTT broker will not pass messages to this device ({reason}), so it cannot hear "
    "acknowledgements. Check its access rules."
)


Handler: TypeAlias = Callable[[bytes], object]
"""Raises ValueError for a malformed message, which is then counted as dropped."""
OwnTopicHandler: TypeAlias = Callable[[bytes, bool], object]
"""Also learns whether the message was retained."""


class Broker:
    """Everything here but paho's own callbacks runs on the loop's thread."""

    def __init__(
        self, config: Config, client: Client, loop: Loop, health: Health, on_connect: Action
    ) -> None:
        self.is_connected = False
        """From when what the broker retained has been read."""
        self._is_logged_in = self.hears_itself = False
        self.run = os.urandom(4).hex()
        """Tells this process's messages from an earlier one's, or a twin's."""
        self.audience = Audience(health, has_buzzer="buzzer" in config.gpio)
        self.dropped = 0
        self._on_connect = on_connect
        self._config = config
        self._client = client
        self._loop = loop
        self._health = health
        self._is_stopping = False
        self._subscriptions: Mapping[str, Handler] = {}
        self._subscription_number: int | None = None
        self._overheard: Mapping[str, OwnTopicHandler] = {}
        self._unanswered: dict[int, tuple[str, Callable[[bool], object] | None]] = {}
        self._refused: dict[str, ReasonCode] = {}

    def topic(self, name: str) -> str:
        return topic(self._config.device, name)

    def overhear(self, full_topic: str, handle: OwnTopicHandler) -> None:
        """One more of `own_topics`, once connected."""
        self._overheard = {**self._overheard, full_topic: handle}
        self._client.subscribe(full_topic)

    def probe(self, full_topic: str, payload: str) -> None:
        """Publish, and take a refusal for no problem."""
        self._client.publish(full_topic, payload)

    def publish(
        self,
        full_topic: str,
        payload: str,
        *,
        retain: bool = False,
        expiry_s: int | None = None,
        on_answer: Callable[[bool], object] | None = None,
    ) -> None:
        """Does nothing while disconnected. `on_answer` learns whether the broker accepted it."""
        if not self._is_logged_in:
            return
        properties = None
        if expiry_s and self._config.mqtt.protocol == "5":
            properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
            properties.MessageExpiryInterval = expiry_s
        number = self._client.publish(full_topic, payload, 1, retain, properties).mid
        self._unanswered[number] = (full_topic, on_answer)

    def start(
        self, topics: Mapping[str, Handler], own_topics: Mapping[str, OwnTopicHandler]
    ) -> None:
        """The device may be unable to read `own_topics`, and that is no problem."""
        self._subscriptions = topics
        self._overheard = {**own_topics, self.topic("status"): self._hear_status}
        client, post = self._client, self._loop.post_at_once
        client.will_set(self.topic("status"), "offline", qos=1, retain=True)
        client.on_publish = lambda _c, _u, number, reason, _p: post(
            partial(self._answered, number, reason)
        )
        client.on_subscribe = lambda _c, _u, number, reasons, _p: post(
            partial(self._granted, number, reasons)
        )
        client.on_message = self._pass_on
        self._health.set("broker", CONNECTING, address=self._config.mqtt.address)
        self._loop.call_every(ONLINE_EVERY_S, self._say_online)
        keep_connected(
            client, lambda _: post(self._connected), lambda cause: post(partial(self._lost, cause))
        )

    def stop(self) -> None:
        self._is_stopping = True
        self._wait_for_answers()
        # A clean disconnect sends no will, so it comes only once `offline` has arrived.
        self.publish(self.topic("status"), "offline", retain=True)
        self._wait_for_answers()
        if self._is_logged_in and not self._unanswered:
            self._is_logged_in = self.is_connected = False
            self._client.on_disconnect = None
            self._client.disconnect()
            self._loop.run_until(lambda: self._client.socket() is None, STOP_TIMEOUT_S)

    def _wait_for_answers(self) -> None:
        self._loop.run_until(lambda: not (self._is_logged_in and self._unanswered), STOP_TIMEOUT_S)

    def _connected(self) -> None:
        self._health.clear("broker", CONNECTED)
        self._is_logged_in = True
        # Without this option, a message being retained just now would look like a plain one.
        is_version_5 = self._config.mqtt.protocol == "5"
        options: Any = SubscribeOptions(qos=1, retainAsPublished=True) if is_version_5 else 1
        if self._subscriptions:
            wanted = [(name, options) for name in self._subscriptions]
            self._subscription_number = self._client.subscribe(wanted)[1]
        self._client.subscribe([(name, 0) for name in self._overheard])
        # The broker answers in order, so by this answer all that it retained has come.
        self._say_online(on_answer=self._run_connect_actions)

    def _run_connect_actions(self, _was_accepted: bool) -> None:
        self.is_connected = self._is_logged_in
        self._on_connect()

    def _say_online(self, on_answer: Callable[[bool], object] | None = None) -> None:
        if not self._is_stopping:
            status = self.topic("status")
            self.publish(
                status, "online", retain=True, expiry_s=ONLINE_EXPIRES_S, on_answer=on_answer
            )

    def _hear_status(self, payload: bytes, is_retained: bool) -> None:
        """An earlier run's will can come late, and a twin says `offline` when it stops."""
        self.hears_itself = True
        if payload != b"online" and not is_retained:
            self._say_online()

    def _lost(self, cause: Message) -> None:
        self._is_logged_in = self.is_connected = False
        self._health.set("broker", cause)

    def _granted(self, number: int, reasons: list[ReasonCode]) -> None:
        if number != self._subscription_number:
            return
        if refusal := next((reason for reason in reasons if reason.is_failure), None):
            self._health.set("subscribing", SUBSCRIBE_REFUSED, reason=refusal)
        else:
            self._health.clear("subscribing")

    def _answered(self, number: int, reason: ReasonCode) -> None:
        if number not in self._unanswered:
            return
        full_topic, on_answer = self._unanswered.pop(number)
        if reason.is_failure:
            # Older roles forbid `update`, and `open` carries the same news.
            if full_topic != self.topic("update"):
                self._refused[full_topic] = reason
        else:
            self._refused.pop(full_topic, None)
            name = full_topic.removeprefix(self.topic(""))
            self.audience.note(name, was_heard=reason.value != NO_SUBSCRIBERS)
        self._report_refusals()
        if on_answer is not None:
            on_answer(not reason.is_failure)

    def _report_refusals(self) -> None:
        if self.topic("alert") in self._refused:
            name = self.topic("alert")
            self._health.set(
                "publishing", PUBLISH_REFUSED, "failed", reason=self._refused[name], topic=name
            )
        elif self._refused:
            name, reason = next(iter(self._refused.items()))
            self._health.set("publishing", PUBLISH_REFUSED, reason=reason, topic=name)
        else:
            self._health.clear("publishing")

    def _pass_on(self, _client: Client, _userdata: object, message: MQTTMessage) -> None:
        """On paho's thread. Here it holds no lock that `publish` needs, so it may wait for room."""
        wanted, payload = self._subscriptions.get(message.topic), bytes(message.payload)
        if overheard := self._overheard.get(message.topic):
            self._loop.post(partial(self._handle, partial(overheard, payload, message.retain)))
        elif wanted is None or message.retain or len(payload) > MAX_INCOMING_BYTES:
            self._loop.post(self._count_dropped)
        else:
            self._loop.post(partial(self._handle, partial(wanted, payload)))

    def _handle(self, handle: Action) -> None:
        try:
            handle()
        except ValueError:
            self._count_dropped()

    def _count_dropped(self) -> None:
        self.dropped += 1
