"""Where a sensor's bytes come from. `run`, `check` and `record` read them the same way.

To add a source, subclass `Source` in a new file, and give it a line in `SOURCE_KEYS`.
"""

import pkgutil
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple, TypeAlias

from pibayes.base.messages import Message
from pibayes.service.config import Config, SensorConfig
from pibayes.service.config.sources import SOURCE_KEYS
from pibayes.service.loop import Loop

FIRST_TRY_TIMEOUT_S = 1.0
# For commands. Every source reports sooner, but wearables take seconds each to connect.
OPEN_TIMEOUT_S = 60.0
STOP_TIMEOUT_S = 3.0
# So that a flood waits in its own source, and not in the queue that all sensors share.
MAX_QUEUED_CHUNKS = 4

NOT_OPEN_YET = Message("it has not answered yet. If this lasts, switch it off and on")
IN_USE = Message("another program is using it")


class Opened(NamedTuple):
    mid_stream: bool = False
    """The first bytes may be the end of a reading."""


class Data(NamedTuple):
    chunk: bytes
    arrival_s: float
    """Of the first bytes."""
    gathered_s: float = 0.0
    """How much later the last ones came, with no pause between."""
    was_kept: bool = False
    """A broker held it while nobody was reading, so it may be of any age."""


class Lost(NamedTuple):
    """The source keeps trying, and says so again each time that it fails."""

    cause: Message


Event: TypeAlias = Opened | Data | Lost
Emit: TypeAlias = Callable[[Event], object]


class Needs(NamedTuple):
    """What the reader asks of a source. The defaults take nothing away from the service."""

    backlog: bool = False
    """What was sent while it was away, which only the service may take."""
    is_dated: bool = False
    """Its readings say when they happened, so an old one cannot pass for new."""
    is_stream: bool = False
    """It sends motion without pause, and its bytes may wait a moment to go over together."""


class Source(ABC):
    """Reads on a thread of its own, which calls `_report` and `_pass_on`."""

    def __init__(self, config: Config, sensor: SensorConfig, loop: Loop, needs: Needs) -> None:
        self._sensor = sensor
        self._loop = loop
        self._needs = needs
        self._stopping = threading.Event()
        self._has_tried = threading.Event()
        self._room = threading.Semaphore(MAX_QUEUED_CHUNKS)

    def start(self, emit: Emit, wait_s: float = FIRST_TRY_TIMEOUT_S) -> None:
        """`emit` is called on the loop's thread, in the order that things happened.

        Waits `wait_s` for the first try, so that `online` is not announced too early.
        """
        self._emit = emit
        self._start_reading()
        self._has_tried.wait(wait_s)

    def stop(self) -> None:
        """The last bytes may be the end of a fall, so the loop must run until `is_stopped`."""
        self._stopping.set()

    @abstractmethod
    def is_stopped(self) -> bool: ...

    @abstractmethod
    def _start_reading(self) -> None: ...

    def _report(self, event: Opened | Lost) -> None:
        self._loop.post_at_once(partial(self._emit, event))
        self._has_tried.set()

    def _pass_on(self, data: Data) -> None:
        """Waits while the loop is behind."""
        self._has_tried.set()
        self._room.acquire()
        self._loop.post(partial(self._emit_queued, data))

    def _offer(self, data: Data) -> bool:
        """Pass it on, unless the loop is behind or the source is stopping."""
        is_taken = not self._stopping.is_set() and self._room.acquire(blocking=False)
        if is_taken:
            self._loop.post_at_once(partial(self._emit_queued, data))
        return is_taken

    def _emit_queued(self, data: Data) -> None:
        self._room.release()
        self._emit(data)


def make_source(
    config: Config, sensor: SensorConfig, loop: Loop, needs: Needs | None = None
) -> Source:
    """Raises PibayesError if a file that it needs, such as a password's, cannot be used."""
    source_class: type[Source] = pkgutil.resolve_name(SOURCE_KEYS[sensor.source].source_class)
    return source_class(config, sensor, loop, needs or Needs())


def stop_sources(sources: Collection[Source], loop: Loop) -> None:
    """All at once. Returns when their last bytes have been handled."""
    for source in sources:
        source.stop()
    loop.run_until(lambda: all(source.is_stopped() for source in sources), STOP_TIMEOUT_S)
    loop.run_ready()


def listen(sources: Mapping[Source, Emit], loop: Loop, is_over: Callable[[], bool]) -> None:
    for source, emit in sources.items():
        source.start(emit)
    loop.run_until(is_over)
    stop_sources(sources, loop)
