"""Each device's last `health`, `queue` and `open`, whole, and recent closings, for the board."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from pibayes.base.incoming import read_request
from pibayes.service.clock import Clock

KEPT_TOPICS = ("health", "queue", "open")
MAX_CLOSINGS = 1_000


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
        self._closings: dict[str, dict[str, Any]] = {}

    def hear(self, device: str, topic_name: str, payload: bytes, is_retained: bool) -> None:
        """A message that the watcher has found readable."""
        if topic_name not in (*KEPT_TOPICS, "closed"):
            return
        live_s = -math.inf if is_retained else self._clock.monotonic_s()
        heard = Heard(read_request(payload or b"{}"), live_s)
        if topic_name in KEPT_TOPICS:
            self._devices[device][topic_name] = heard
        if topic_name in ("open", "closed"):
            for closing in heard.entries("closed") if topic_name == "open" else [heard.fields]:
                self.note_closing(closing | {"device": device})

    def note_closing(self, closing: dict[str, Any]) -> None:
        """The first word of it stands."""
        self._closings.setdefault(closing["id"], closing)
        while len(self._closings) > MAX_CLOSINGS:
            del self._closings[next(iter(self._closings))]

    def closing(self, alert_id: str) -> dict[str, Any] | None:
        return self._closings.get(alert_id)

    def of(self, device: str, topic_name: str) -> Heard:
        return self._devices.get(device, {}).get(topic_name, Heard())

    def forget(self, device: str) -> None:
        self._devices.pop(device, None)
