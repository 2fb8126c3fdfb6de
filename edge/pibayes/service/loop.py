"""The one thread that owns the service's state: a queue of actions, and timers."""

import heapq
import itertools
import math
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, TypeAlias

from pibayes.service.clock import Clock

Action: TypeAlias = Callable[[], object]

MAX_QUEUED_ACTIONS = 256
MAX_WAIT_S = 0.25


class Loop:
    """Other threads may call `post` and `post_at_once`; all else is for the loop's own thread."""

    def __init__(self, clock: Clock, on_error: Callable[[Exception], None]) -> None:
        self.clock = clock
        self._on_error = on_error
        self._actions: queue.SimpleQueue[tuple[Action, bool]] = queue.SimpleQueue()
        self._room = threading.Semaphore(MAX_QUEUED_ACTIONS)
        self._timers: list[tuple[float, int, Action]] = []
        self._timer_order = itertools.count()

    def post(self, action: Action) -> None:
        """Queue an action from another thread, waiting for room so that nothing is dropped."""
        self._room.acquire()
        self._actions.put((action, True))

    def post_at_once(self, action: Action) -> None:
        """Queue an action without waiting, for events that are few by nature.

        Signal handlers need this, and so does paho, which calls back holding a lock that
        `publish` takes: waiting for room there would deadlock the loop.
        """
        self._actions.put((action, False))

    def call_later(self, delay_s: float, action: Action) -> None:
        now_s = self.clock.monotonic_s()
        due_s = now_s + delay_s
        if delay_s > 0:
            # A wait that rounds away would spin until the clock's next tick.
            due_s = max(due_s, math.nextafter(now_s, math.inf))
        heapq.heappush(self._timers, (due_s, next(self._timer_order), action))

    def call_every(self, interval_s: float, action: Action) -> Action:
        """Returns what ends it."""

        def repeat() -> None:
            self.call_later(interval_s, repeat)
            action()

        def cancel() -> None:
            self._timers = [timer for timer in self._timers if timer[2] is not repeat]
            heapq.heapify(self._timers)

        self.call_later(interval_s, repeat)
        return cancel

    def run_until(self, done: Callable[[], bool], timeout_s: float = float("inf")) -> None:
        deadline_s = self.clock.monotonic_s() + timeout_s
        while not done() and (now_s := self.clock.monotonic_s()) < deadline_s:
            next_timer_s = self._timers[0][0] if self._timers else deadline_s
            with suppress(queue.Empty):
                self._run_next(wait_s=max(0.0, min(MAX_WAIT_S, next_timer_s - now_s)))
            self.run_ready()

    def run_ready(self) -> None:
        """Run what is queued, then the timers that were due, without waiting.

        In that order, a slow disk cannot make a busy sensor look silent; and since both
        counts are fixed beforehand, a flood of readings cannot starve the timers.
        """
        now_s = self.clock.monotonic_s()
        for _ in range(self._actions.qsize()):
            self._run_next(wait_s=0)
        while self._timers and self._timers[0][0] <= now_s:
            self.attempt(heapq.heappop(self._timers)[2])

    def attempt(self, action: Action) -> None:
        """Run an action now. A fault in one part is reported and must not stop the others."""
        try:
            action()
        except Exception as error:
            self._on_error(error)

    def _run_next(self, wait_s: float) -> None:
        action, took_room = self._actions.get(timeout=wait_s)
        if took_room:
            self._room.release()
        self.attempt(action)


def command_loop() -> Loop:
    """For a command that any fault should end."""

    def give_up(error: Exception) -> NoReturn:
        raise error

    return Loop(Clock(), give_up)
