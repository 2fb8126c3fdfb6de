"""A connection for a command that asks the broker a few things, and waits for each answer."""

import os
import queue
from typing import Self, TypeVar

from paho.mqtt.reasoncodes import ReasonCode

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.service.config import MqttConfig
from pibayes.service.mqtt_client import keep_connected, make_client

ANSWER_TIMEOUT_S = 8.0

NO_ANSWER = Message(
    "The MQTT broker at {address} does not answer. Check host, port, tls and protocol."
)

_Answer = TypeVar("_Answer")


class ShortConnection:
    """It has an id of its own and no will, so a service and its status are left alone.

    Raises PibayesError if it cannot log in, or if the broker stops answering.
    """

    def __init__(self, config: MqttConfig, command: str) -> None:
        self._address = config.address
        self._client = make_client(config, f"pibayes-{command}-{os.urandom(4).hex()}")

    def __enter__(self) -> Self:
        failures: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        keep_connected(self._client, lambda _: failures.put(None), failures.put, NO_ANSWER)
        try:
            if failure := self._wait_for(failures):
                raise PibayesError(failure)
        except PibayesError:
            self._client.disconnect()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()

    def publish(self, topic: str, payload: str = "", *, retain: bool = False) -> ReasonCode:
        """Under MQTT 3.1.1 the answer is success even for a message that was refused."""
        answers: queue.SimpleQueue[ReasonCode] = queue.SimpleQueue()
        self._client.on_publish = lambda _c, _u, _n, reason, _p: answers.put(reason)
        self._client.publish(topic, payload, qos=1, retain=retain)
        return self._wait_for(answers)

    def first_message(self, topic: str, within_s: float, *, send: str = "") -> bytes | None:
        """What the topic retains, or what comes back once `send` is published there."""
        heard: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._client.on_message = lambda _c, _u, message: heard.put(bytes(message.payload))
        self._client.subscribe(topic)
        try:
            if send:
                self.publish(topic, send)
            return heard.get(timeout=within_s)
        except queue.Empty:
            return None
        finally:
            self._client.unsubscribe(topic)

    def _wait_for(self, answers: queue.SimpleQueue[_Answer]) -> _Answer:
        try:
            return answers.get(timeout=ANSWER_TIMEOUT_S)
        except queue.Empty:
            raise PibayesError(NO_ANSWER, address=self._address) from None
