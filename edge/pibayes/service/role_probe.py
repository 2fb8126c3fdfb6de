"""Whether the device's role on the broker is new enough to allow `update`.

A trial on `update` itself would reach its subscribers, and MQTT 3.1.1 hides a refusal. So the
role that allows it also allows a topic that nobody else reads, where a message comes back.
"""

from collections.abc import Mapping
from typing import Any

from pibayes.base.incoming import Request
from pibayes.service.control import Command
from pibayes.service.parts import Feature, Services


def role_probe_topic(device: str) -> str:
    return f"pibayes-probe/{device}/update"


class RoleProbe(Feature):
    """For `pibayes check`, which may lack the password of a running service."""

    def __init__(self, services: Services) -> None:
        self._broker = services.broker
        self._topic = role_probe_topic(services.config.device)
        self._is_old: bool | None = None

    def commands(self) -> Mapping[str, Command]:
        return {"probe_role": self._probe, "role": lambda _: {"is_old": self._is_old}}

    def _probe(self, _: Request) -> dict[str, Any]:
        self._is_old = None
        if self._broker.is_connected:
            self._is_old = True
            self._broker.overhear(self._topic, self._hear)
            self._broker.probe(self._topic, "probe")
        return {}

    def _hear(self, _payload: bytes, _is_retained: bool) -> None:
        self._is_old = False
