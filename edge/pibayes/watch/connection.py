"""The watcher's connection to the broker. paho's thread only posts to the loop."""

import os
import sys
from functools import partial

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from pibayes.base.messages import Message
from pibayes.service.loop import Loop
from pibayes.service.mqtt_client import REFUSED, explain_failure, make_client, topic
from pibayes.watch.config import WatchConfig
from pibayes.watch.messages import MAX_PAYLOAD_BYTES
from pibayes.watch.watcher import TOPIC_NAMES, Watcher

WATCHING = Message("Watching {topic} at {address}.")
NOT_ALLOWED = Message("The broker refused the subscription to {topic}. Check its access rules.")


class Link:
    def __init__(self, config: WatchConfig, watcher: Watcher, loop: Loop) -> None:
        self._client = make_client(config.mqtt, f"pibayes-watch-{os.urandom(4).hex()}")
        self._address = config.mqtt.address
        self._topics = [topic(config.device or "+", name) for name in TOPIC_NAMES]
        self._watcher = watcher
        self._voice = watcher.voice
        self._loop = loop
        self._was_refused = False
        self._cause: str | None = None

    def start(self) -> None:
        client, post = self._client, self._loop.post_at_once
        client.on_connect = lambda _c, _u, _f, reason, _p: post(partial(self._connected, reason))
        client.on_connect_fail = lambda *_: post(partial(self._disconnected, sys.exc_info()[1]))
        client.on_disconnect = lambda *_: post(partial(self._disconnected, None))
        client.on_subscribe = lambda _c, _u, _n, reasons, _p: post(partial(self._granted, reasons))
        client.on_message = self._pass_on
        client.loop_start()

    def _connected(self, reason: ReasonCode) -> None:
        self._was_refused = reason.is_failure
        if reason.is_failure:
            self._lost(REFUSED, reason=reason)
        else:
            self._client.subscribe([(name, 1) for name in self._topics])

    def _granted(self, reasons: list[ReasonCode]) -> None:
        for name, reason in zip(self._topics, reasons, strict=False):
            if reason.is_failure:
                self._lost(NOT_ALLOWED, topic=name)
                return
        self._cause = None
        self._voice.remark(WATCHING, topic=self._topics[0], address=self._address)
        self._watcher.liveness.broker_found()

    def _disconnected(self, error: BaseException | None) -> None:
        if not self._was_refused:
            self._lost(explain_failure(error))
        self._was_refused = False

    def _lost(self, phrase: Message, **values: object) -> None:
        cause = phrase.say(self._voice.language, address=self._address, **values)
        if cause != self._cause:
            self._cause = cause
            self._voice.remark(phrase, address=self._address, **values)
            self._watcher.liveness.broker_lost(cause)

    def _pass_on(self, _client: Client, _userdata: object, message: MQTTMessage) -> None:
        payload = bytes(message.payload[: MAX_PAYLOAD_BYTES + 1])
        self._loop.post(partial(self._watcher.receive, message.topic, payload, message.retain))
