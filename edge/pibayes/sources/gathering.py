"""One thread that gathers the bytes of all streaming ports, since waking costs more than reading.

The rule: bytes go over at each half second of the clock, or sooner at a pause or a call for help.
They wait here and not in the port, where a hang-up would discard them.
"""

import os
import selectors
import threading
import time
from functools import cache

# A batch costs about the same whatever its size. A fall is judged 2.6 s after its impact anyway.
GATHER_S = 0.5
PAUSE_S = 0.1
MAX_GATHER_BYTES = 16_384
READ_BYTES = 4096
# Beyond a few ports, each waking serves several. A USB adapter holds bytes back for longer.
FEW_PORTS = 4
REST_S = 0.005
_CHECK_EVERY_S = 0.05


class Batch:
    def __init__(self, descriptor: int, chunk: bytes) -> None:
        self.descriptor = descriptor
        self.chunk = chunk
        self.first_s = self.last_s = time.monotonic()
        self.done = threading.Event()
        # All ports end together: the loop is much quicker at thirty batches in a row.
        self._end_s = self.first_s - self.first_s % GATHER_S + GATHER_S

    def read(self, now_s: float) -> bool:
        """Whether it can take more. The port's own thread will meet any error again."""
        try:
            more = os.read(self.descriptor, READ_BYTES)
        except OSError:
            return False
        self.chunk += more
        self.last_s = now_s
        return bool(more) and self.can_wait()

    def can_wait(self) -> bool:
        _, _, after_help = self.chunk.lower().partition(b"help")
        is_call = b"\n" in after_help or b"\r" in after_help
        return not is_call and len(self.chunk) < MAX_GATHER_BYTES

    def is_due(self, now_s: float) -> bool:
        return now_s >= self._end_s or now_s - self.last_s >= PAUSE_S


class Gatherer:
    def __init__(self) -> None:
        self._selector = selectors.DefaultSelector()
        self._lock = threading.Lock()
        threading.Thread(target=self._run, name="gatherer", daemon=True).start()

    def gather(self, descriptor: int, chunk: bytes) -> tuple[bytes, float]:
        """Wait for the bytes after `chunk`. Gives them all, and how long they took to come."""
        batch = Batch(descriptor, chunk)
        if batch.can_wait():
            with self._lock:
                self._selector.register(descriptor, selectors.EVENT_READ, batch)
            batch.done.wait()
        return batch.chunk, batch.last_s - batch.first_s

    def _run(self) -> None:
        check_s, ports = 0.0, self._selector.get_map()
        while True:
            ready = self._selector.select(_CHECK_EVERY_S)
            now_s = time.monotonic()
            with self._lock:
                over = {key.data for key, _ in ready if not key.data.read(now_s)}
                if now_s >= check_s:
                    check_s = now_s + _CHECK_EVERY_S
                    over |= {key.data for key in ports.values() if key.data.is_due(now_s)}
                for batch in over:
                    self._selector.unregister(batch.descriptor)
                    batch.done.set()
            if len(ports) > FEW_PORTS:
                time.sleep(REST_S)


@cache
def shared_gatherer() -> Gatherer:
    return Gatherer()
