"""A few seconds of each sensor's bytes, through the service's own sources."""

from collections.abc import Sequence
from pathlib import Path

from pibayes.base.messages import Message
from pibayes.service.clock import Clock
from pibayes.service.config import Config, SensorConfig
from pibayes.service.loop import command_loop
from pibayes.sources import OPEN_TIMEOUT_S, Data, Event, Lost, Opened, listen, make_source

LISTEN_S = 4.0
# Many boards restart when their port is opened.
FIRST_BYTES_TIMEOUT_S = 5.0
MAX_CHUNKS = 2000


class Sample:
    def __init__(self, sensor: SensorConfig, clock: Clock) -> None:
        self.sensor = sensor
        self.chunks: list[Data] = []
        self.cause: Message | None = None
        self._clock = clock
        self._ends_s = clock.monotonic_s() + OPEN_TIMEOUT_S

    def is_over(self) -> bool:
        is_full = len(self.chunks) >= MAX_CHUNKS or self._clock.monotonic_s() >= self._ends_s
        return is_full or self.cause is not None

    def hear(self, event: Event) -> None:
        if self.is_over():
            return
        if isinstance(event, Lost):
            self.cause = event.cause
        elif isinstance(event, Opened):
            self._ends_s = self._clock.monotonic_s() + FIRST_BYTES_TIMEOUT_S
        else:
            if not self.chunks:
                self._ends_s = event.arrival_s + LISTEN_S
            self.chunks.append(event)


def take_samples(sensors: Sequence[SensorConfig]) -> list[Sample]:
    """All at once."""
    loop, config = command_loop(), Config(Path(), "scan", Path(), tuple(sensors))
    samples = [Sample(sensor, loop.clock) for sensor in sensors]
    sources = {make_source(config, sample.sensor, loop): sample.hear for sample in samples}
    listen(sources, loop, lambda: all(sample.is_over() for sample in samples))
    return samples
