"""The watcher's connection to the broker. paho's thread only posts to the loop."""

import os
from functools import partial

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from pibayes.base.messages import Message
from pibayes.service.loop import Loop
from pibayes.service.mqtt_client import keep_connected, make_client, topic
from pibayes.watch.config import WatchConfig
from pibayes.watch.payloads import MAX_PAYLOAD_BYTES
from pibayes.watch.to_devices import REQUEST_TOPIC_NAMES
from pibayes.watch.watcher import TOPIC_NAMES, Watcher

OPTIONAL_TOPICS = ("/update", "/standby", "/feedback", "/queue")
"""Alerts arrive without these: `open` says what `update` does."""

WATCHING = Message("Watching {topic} at {address}.")
NOT_ALLOWED = Message("The broker refused the subscription to {topic}. Check its access rules.")


class Connection:
    def __init__(self, config: WatchConfig, watcher: Watcher, loop: Loop) -> None:
        self._client = make_client(config.mqtt, f"pibayes-watch-{os.urandom(4).hex()}")
        self._address = config.mqtt.address
        names = dict.fromkeys([*TOPIC_NAMES, *REQUEST_TOPIC_NAMES])
        self._topics = [topic(config.device or "+", name) for name in names]
        self._watcher = watcher
        self._notifier = watcher.notifier
        self._loop = loop
        self._cause: Message | None = None

    def start(self) -> None:
        client, post = self._client, self._loop.post_at_once
        client.on_subscribe = lambda _c, _u, _n, reasons, _p: post(partial(self._granted, reasons))
        client.on_publish = lambda _c, _u, number, reason, _p: post(
            partial(self._watcher.to_devices.answered, number, reason.is_failure)
        )
        client.on_message = self._pass_on
        keep_connected(
            client,
            lambda _: client.subscribe([(name, 1) for name in self._topics]),
            lambda cause: post(partial(self._lost, cause)),
        )

    def _granted(self, reasons: list[ReasonCode]) -> None:
        for name, reason in zip(self._topics, reasons, strict=False):
            if reason.is_failure and not name.endswith(OPTIONAL_TOPICS):
                self._lost(NOT_ALLOWED.filled(topic=name))
                return
        self._cause = None
        self._notifier.log(WATCHING, topic=self._topics[0], address=self._address)
        self._watcher.to_devices.connected(
            lambda name, data: self._client.publish(name, data, 1).mid
        )
        self._watcher.liveness.broker_found()

    def _lost(self, cause: Message) -> None:
        self._watcher.to_devices.disconnected()
        if cause != self._cause:
            self._cause = cause
            self._notifier.log(cause)
            self._watcher.liveness.broker_lost(cause)

    def _pass_on(self, _client: Client, _userdata: object, message: MQTTMessage) -> None:
        payload = bytes(message.payload[: MAX_PAYLOAD_BYTES + 1])
        name = message.topic.rpartition("/")[2]
        if name in REQUEST_TOPIC_NAMES:
            self._loop.post(partial(self._watcher.to_devices.overheard, message.topic, payload))
        if name in TOPIC_NAMES:
            self._loop.post(partial(self._watcher.receive, message.topic, payload, message.retain))
