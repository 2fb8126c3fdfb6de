"""Whether a sensor's topic may be read.

Mosquitto grants any subscription and then withholds what its rules forbid, so a forbidden topic
looks like a quiet one. It counts as readable once a message has come on it, or when the broker
shows that it has no rules, or when it lies under the device's own name and those topics are heard.
"""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pibayes.base.messages import Message
from pibayes.service.broker import OwnTopicHandler
from pibayes.service.config import Config
from pibayes.service.mqtt_client import topic
from pibayes.service.parts import Feature, Services
from pibayes.wire.base import Parser

CHECK_EVERY_S = 1.0
ANSWER_WITHIN_S = 1.5

UNPROVEN = Message(
    "Nothing has ever come on {topic}, and the broker's access rules may forbid this device to "
    "read it. Allow that and send a message, or use a topic under {own}."
)


def probe_topic(config: Config) -> str:
    """No rule would name it, so a message that comes back shows a broker with none."""
    return f"pibayes-probe/{config.device}"


def proof_file(config: Config, sensor_topic: str) -> Path:
    """Exists once this account has had a message on that topic."""
    account = repr((config.mqtt.address, config.mqtt.username, sensor_topic)).encode()
    return config.state_dir / f"heard-{hashlib.sha256(account).hexdigest()[:12]}"


class TopicRights(Feature):
    def __init__(self, services: Services, parsers: Mapping[str, Parser]) -> None:
        """`parsers`, by sensor name, show whether anything has come."""
        config, self._loop, self._health, _, _, self._broker = services
        self._config = config
        self._unproven = {
            sensor.name: (sensor.topic, parsers[sensor.name])
            for sensor in config.sensors
            if sensor.topic and not proof_file(config, sensor.topic).exists()
        }
        self._probed_s: float | None = None
        self._has_no_rules = False

    def own_topics(self) -> Mapping[str, OwnTopicHandler]:
        return {probe_topic(self._config): self._hear_probe} if self._unproven else {}

    def start(self) -> None:
        if self._unproven:
            self._loop.call_every(CHECK_EVERY_S, self._check)

    def on_connect(self) -> None:
        # Only once, since some brokers hang up on a forbidden message.
        if self._unproven and self._probed_s is None:
            self._probed_s = self._loop.clock.monotonic_s()
            self._broker.probe(probe_topic(self._config), "probe")

    def _hear_probe(self, _payload: bytes, _is_retained: bool) -> None:
        self._has_no_rules = True

    def _check(self) -> None:
        own, now_s = topic(self._config.device, ""), self._loop.clock.monotonic_s()
        for name, (sensor_topic, parser) in list(self._unproven.items()):
            is_own = sensor_topic.startswith(own) and self._broker.hears_itself
            if has_come := parser.readings + parser.skipped > 0:
                del self._unproven[name]
                with suppress(OSError):
                    proof_file(self._config, sensor_topic).touch(mode=0o600)
            if has_come or is_own or self._has_no_rules:
                self._health.clear(f"topic {name}")
            elif self._probed_s is not None and now_s - self._probed_s >= ANSWER_WITHIN_S:
                self._health.set(f"topic {name}", UNPROVEN, topic=sensor_topic, own=own)
