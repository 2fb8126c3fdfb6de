"""Each device's last `health`, `queue` and `open`, whole, for the board."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from pibayes.base.incoming import read_request
from pibayes.service.clock import Clock

KEPT_TOPICS = ("health", "queue", "open")


@dataclass(frozen=True, slots=True)
class Heard:
    fields: dict[str, Any] = field(default_factory=dict)
    live_s: float = -math.inf
    """When it came, unless the broker had only kept it."""

    def entries(self, key: str) -> list[dict[str, Any]]:
        found = self.fields.get(key)
        return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


class LastHeard:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._devices: defaultdict[str, dict[str, Heard]] = defaultdict(dict)

    def hear(self, device: str, topic_name: str, payload: bytes, is_retained: bool) -> None:
        if topic_name in KEPT_TOPICS:
            live_s = -math.inf if is_retained else self._clock.monotonic_s()
            self._devices[device][topic_name] = Heard(read_request(payload or b"{}"), live_s)

    def of(self, device: str, topic_name: str) -> Heard:
        return self._devices.get(device, {}).get(topic_name, Heard())

    def forget(self, device: str) -> None:
        self._devices.pop(device, None)
