"""One thread that reads all streaming ports, since waking and handing over cost more than bytes.

The rule: bytes go over at each half second of the clock, or sooner at a pause or a call for help.
They wait here and not in the port, where a hang-up would discard them.
"""

import os
import selectors
import threading
import time
from collections.abc import Callable
from functools import cache

from pibayes.service.clock import Clock
from pibayes.sources import Data

# By the clock, so that all ports go together: the loop is much quicker at many batches in a row.
GATHER_S = 0.5
PAUSE_S = 0.1
LOOK_EVERY_S = 0.05
MAX_GATHER_BYTES = 16_384
READ_BYTES = 4096
# Beyond a few ports, each waking serves many. A USB adapter may hold bytes back as long.
FEW_PORTS = 4
REST_S = 0.015


class Stream:
    """A port whose bytes are flowing. `offer` hands some over, unless that would mean waiting."""

    def __init__(
        self, descriptor: int, first: Data, clock: Clock, offer: Callable[[Data], bool]
    ) -> None:
        self.descriptor = descriptor
        self.has_ended = threading.Event()
        self._clock = clock
        self._offer = offer
        self._chunk, self._arrival_s = first.chunk, first.arrival_s
        self._first_s = self._last_s = time.monotonic()

    @property
    def gathered(self) -> Data:
        return Data(self._chunk, self._arrival_s, self._last_s - self._first_s)

    def read(self, now_s: float) -> bool:
        """Whether it goes on. The port's own thread will meet any error again."""
        try:
            more = os.read(self.descriptor, READ_BYTES)
        except OSError:
            return False
        if not self._chunk:
            self._first_s, self._arrival_s = now_s, self._clock.monotonic_s()
        self._chunk += more
        self._last_s = now_s
        return bool(more) and len(self._chunk) < MAX_GATHER_BYTES

    def hand_over_if_due(self, now_s: float) -> bool:
        """Whether it goes on."""
        _, _, after_help = self._chunk.lower().partition(b"help")
        is_call = b"\n" in after_help or b"\r" in after_help
        is_due = is_call or now_s // GATHER_S > self._first_s // GATHER_S
        if is_due and self._chunk:
            if not self._offer(self.gathered):
                return False
            self._chunk = b""
        return now_s - self._last_s < PAUSE_S


class Gatherer:
    def __init__(self) -> None:
        self._selector = selectors.DefaultSelector()
        self._streams: set[Stream] = set()
        self._lock = threading.Lock()
        threading.Thread(target=self._run, name="gatherer", daemon=True).start()

    def follow(self, stream: Stream) -> Data:
        """Returns what is left, once the stream pauses or hangs up, or an offer is refused."""
        with self._lock:
            self._selector.register(stream.descriptor, selectors.EVENT_READ, stream)
            self._streams.add(stream)
        stream.has_ended.wait()
        return stream.gathered

    def _run(self) -> None:
        look_s = 0.0
        while True:
            ready = self._selector.select(look_s - time.monotonic())
            now_s = time.monotonic()
            with self._lock:
                ended = {key.data for key, _ in ready if not key.data.read(now_s)}
                if now_s >= look_s:
                    look_s = now_s + LOOK_EVERY_S
                    ended |= {each for each in self._streams if not each.hand_over_if_due(now_s)}
                for stream in ended:
                    self._selector.unregister(stream.descriptor)
                    self._streams.remove(stream)
                    stream.has_ended.set()
            if len(self._streams) > FEW_PORTS:
                time.sleep(REST_S)


@cache
def shared_gatherer() -> Gatherer:
    return Gatherer()
