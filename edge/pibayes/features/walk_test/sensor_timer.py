"""One sensor's part in a test: it listens only when asked to, and reports how the try went."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from pibayes.base import motion
from pibayes.base.kind import Row
from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.features.walk_test.go import Go
from pibayes.kinds.walks.extractor import STANDARD_COURSE_M, WalkExtractor
from pibayes.kinds.walks.tug import TugTimer
from pibayes.pipeline import Pipeline
from pibayes.sensors.sensor import Sensor
from pibayes.service.loop import Loop

TEST_LIMIT_S = 240.0
HINT_AFTER_S = 12.0
NOBODY_LIMIT_S = 45.0
"""These two count the time in which no movement was seen."""
STILL_LIMIT_S = 20.0
"""After movement that was too little to count as a try."""
LATE_AFTER_S = 30.0
"""Whoever sets off later than this may not be the one who began the test."""
WATCH_FALLS_AFTER_S = 30.0
TRACE_POINTS = 200
TRACE_HZ = 25
_SIGNAL_LOST_S = 2.0

HINTS = {
    "walk": Message("No walking yet. When you are ready, walk to the far line and back."),
    "tug": Message("Missed “Go”? Stand up and walk now. If getting up is hard, ask for help."),
}
SILENT = Message("The sensor is sending nothing. Ask the staff to check that it is switched on.")
NOBODY = Message("No walking was seen, so the test has ended. Try again whenever you are ready.")
NO_END = Message("The test did not come to an end. Please try again, and keep still afterwards.")
TOO_LITTLE = Message("That was too short to measure. Please try again, and do the whole test.")


class SensorTimer:
    def __init__(
        self,
        sensor: Sensor,
        pipeline: Pipeline,
        loop: Loop,
        on_result: Callable[[Row | Message], None],
    ) -> None:
        """`on_result` gets a test's measures, or the reason to try again."""
        self._sensor = sensor
        self._pipeline = pipeline
        self.trace: deque[float] = deque(maxlen=TRACE_POINTS)
        """The strength of the latest motion, in g."""
        self._loop = loop
        self._on_result = on_result
        self._timer: WalkExtractor | TugTimer | None = None
        self._try_number = 0
        self._moved_t: float | None = None
        self._began_s = self._active_s = 0.0
        self._test = "walk"
        self._go: Go | None = None
        self._set_off_s: float | None = None
        self._trace_tick = 0.0
        self._heard_s = float("-inf")
        pipeline.pause()
        self._rest(self._try_number)

    @property
    def course_m(self) -> float:
        """Never none: without a speed, step rate alone would call brisk walkers high risk."""
        trained_m = self._pipeline.model.extractor_settings.get("course_m")
        return float(self._sensor.config.site.get("course_m") or trained_m or STANDARD_COURSE_M)

    @property
    def is_moving(self) -> bool:
        return self._timer is not None and self._timer.is_moving

    @property
    def began_late(self) -> bool:
        now_s = self._loop.clock.monotonic_s()
        return (
            now_s if self._set_off_s is None else self._set_off_s
        ) - self._began_s > LATE_AFTER_S

    @property
    def is_in_use(self) -> bool:
        """Someone has set off on the latest test, or may be about to."""
        return self._set_off_s is not None or not self.began_late

    @property
    def has_signal(self) -> bool:
        return self._loop.clock.monotonic_s() - self._heard_s < _SIGNAL_LOST_S

    @property
    def hint(self) -> Message | None:
        if self._still_s < HINT_AFTER_S:
            return None
        return HINTS[self._test] if self.has_signal else SILENT

    @property
    def go_in_s(self) -> float | None:
        if self._go is None:
            return None
        return round(max(self._go.at_s - self._loop.clock.monotonic_s(), 0), 2)

    @property
    def _still_s(self) -> float:
        return self._loop.clock.monotonic_s() - self._active_s

    def measures(self, test: Row, was_go_said: bool) -> dict[str, Any] | Message:
        return self._go.time(test, was_go_said) if self._go else dict(test.features)

    def begin(self, test: str) -> None:
        self._try_number += 1
        settings = {"course_m": self.course_m}
        self._timer = WalkExtractor(settings) if test == "walk" else TugTimer({})
        self.trace.clear()
        self._moved_t = self._set_off_s = None
        self._began_s = self._active_s = self._loop.clock.monotonic_s()
        self._test, self._go = test, Go(self._began_s) if test == "tug" else None
        for pipeline in self._others():
            pipeline.resume()
        self._loop.call_later(NOBODY_LIMIT_S, partial(self._give_up, self._try_number))

    def end(self) -> None:
        if self._timer is not None:
            self._timer = None
            self._loop.call_later(WATCH_FALLS_AFTER_S, partial(self._rest, self._try_number))

    def stop(self) -> None:
        self._try_number += 1

    def _others(self) -> list[Pipeline]:
        return [pipeline for pipeline in self._sensor.pipelines if pipeline is not self._pipeline]

    def _rest(self, try_number: int) -> None:
        if self._sensor.config.site.get("standby_between_tests") and try_number == self._try_number:
            self._sensor.flush()  # An impact that is still being weighed must not be dropped.
            for pipeline in self._others():
                pipeline.pause()

    def _give_up(self, try_number: int) -> None:
        if self._timer is None or try_number != self._try_number:
            return
        if self._still_s >= NOBODY_LIMIT_S:
            self._finish(NOBODY if self.has_signal else SILENT)
        elif self._loop.clock.monotonic_s() - self._began_s >= TEST_LIMIT_S:
            self._finish(NO_END)
        else:
            self._loop.call_later(1.0, partial(self._give_up, try_number))

    def _finish(self, result: Row | Message) -> None:
        self.end()
        self._on_result(result)

    def hear(self, readings: Readings | None) -> None:
        if readings is not None:
            self._heard_s = self._loop.clock.monotonic_s()
        timer = self._timer
        if timer is None:
            return
        if readings is not None:
            self._draw(readings)
        rows = timer.flush() if readings is None else timer.feed(readings)
        t = float(readings["t"][-1]) if readings is not None and len(readings["t"]) else None
        if self._go and t is not None:
            self._go.hear(t, self._heard_s, timer.is_moving)
        if rows:
            self._finish(rows[0])
        elif timer.retries:
            self._finish(timer.retries[0].why)
        elif t is not None:
            if timer.is_moving:
                if self._moved_t is None:
                    self._set_off_s = self._heard_s
                self._moved_t, self._active_s = t, self._heard_s
            elif self._moved_t is not None and t - self._moved_t > STILL_LIMIT_S:
                self._finish(TOO_LITTLE)

    def _draw(self, readings: Readings) -> None:
        for t, *axes in zip(*(readings[name].tolist() for name in motion.COLUMNS), strict=True):
            if (tick := t * TRACE_HZ // 1) != self._trace_tick:
                self._trace_tick = tick
                self.trace.append(round(math.hypot(*axes), 2))
