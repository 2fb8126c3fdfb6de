"""Whether a sensor's topic may be read.

Mosquitto grants any subscription and then withholds what its rules forbid, so a forbidden topic
looks like a quiet one. It counts as readable once a message has come on it, or when the broker
shows that it has no rules, or when it lies under the device's own name and those topics are heard.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pibayes.base.messages import Message
from pibayes.pipeline import Pipeline
from pibayes.service.config import Config, SensorConfig
from pibayes.service.health import SensorPart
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
    def __init__(self, services: Services) -> None:
        self._config, self._loop, self._health, _, _, self._broker = services
        self._unproven: dict[str, tuple[str, Parser]] = {}
        """By sensor. The parser shows whether anything has come."""
        self._probed_s: float | None = None
        self._has_no_rules = False

    def start(self) -> None:
        self._loop.call_every(CHECK_EVERY_S, self._check)

    def on_sensor_added(
        self, sensor: SensorConfig, parser: Parser, pipelines: Sequence[Pipeline]
    ) -> None:
        if sensor.topic and not proof_file(self._config, sensor.topic).exists():
            self._unproven[sensor.name] = (sensor.topic, parser)
            if self._broker.is_connected:
                self.on_connect()

    def on_sensor_removed(self, sensor: SensorConfig) -> None:
        self._unproven.pop(sensor.name, None)

    def on_connect(self) -> None:
        # Only once, since some brokers hang up on a forbidden message.
        if self._unproven and self._probed_s is None:
            self._probed_s = self._loop.clock.monotonic_s()
            self._broker.overhear(probe_topic(self._config), self._hear_probe)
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
                self._health.clear(SensorPart(name, "topic"))
            elif self._probed_s is not None and now_s - self._probed_s >= ANSWER_WITHIN_S:
                self._health.set(SensorPart(name, "topic"), UNPROVEN, topic=sensor_topic, own=own)
