"""One sensor's bytes to findings, on the loop's thread, whatever carries the bytes."""

from collections.abc import Callable, Sequence
from functools import partial

from pibayes.base.faults import Problem
from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.pipeline import Finding, Pipeline, Result
from pibayes.sensors.equipment import Equipment
from pibayes.sensors.supervisor import Supervisor
from pibayes.service.config import Config, SensorConfig
from pibayes.service.health import Health
from pibayes.service.loop import Loop
from pibayes.service.store.notes import Notes
from pibayes.sources import Data, Event, Lost, Opened
from pibayes.wire.base import Parser, Rescuer
from pibayes.wire.notices import WearableNotice

FLUSH_AFTER_QUIET_S = 3.0
# With these three, a fall waits at most 3.6 s, wherever after it the signal stops. A serial
# port's last bytes may have waited 0.15 s before that.
STALLED_AFTER_QUIET_S = 1.0
STALL_CHECK_INTERVAL_S = 0.5
OVERDUE_AFTER_S = 3.1
CHECK_INTERVAL_S = 1.0


class Sensor:
    def __init__(
        self,
        config: SensorConfig,
        parser: Parser,
        pipelines: Sequence[Pipeline],
        *,
        loop: Loop,
        health: Health,
        equipment: Equipment,
        notes: Notes,
        device: Config,
        on_readings: Callable[[SensorConfig, Readings], None],
        on_notice: Callable[[SensorConfig, WearableNotice], None],
        on_results: Callable[[SensorConfig, Pipeline, list[Result]], None],
    ) -> None:
        self.config = config
        self._parser = parser
        self.pipelines = pipelines
        self._loop = loop
        self._on_readings = on_readings
        self._on_notice = on_notice
        self._on_results = on_results
        self.streams = any(pipeline.kind.columns for pipeline in pipelines)
        self._rescuer = parser if isinstance(parser, Rescuer) else None
        self._last_bytes_s = 0.0
        self._supervisor = Supervisor(
            device,
            config,
            parser,
            pipelines,
            streams=self.streams,
            clock=loop.clock,
            health=health,
            equipment=equipment,
            notes=notes,
        )
        self._needs_flush = False
        self._flush_timer_set = False
        self._last_reading_s = 0.0
        self._latest: Readings | None = None
        self._rows = 0
        self._unusable_rows = 0
        self._is_stopped = False

    def start(self) -> None:
        self._supervisor.start()
        if not self.is_worn:  # A reload may have given it another job.
            self.end_away()
        self._check_later()

    def stop(self) -> None:
        """Score its last signal, and watch it no more."""
        self._is_stopped = True
        self.rescue()
        self.flush()

    def hold_standby(self, seconds: float) -> None:
        """Expect silence for a while; call again to renew. Readings that come are still scored.

        Raises PibayesError for more than MAX_STANDBY_MINUTES.
        """
        self._supervisor.standby.hold(seconds)
        self._supervisor.check_standby()

    def end_standby(self) -> None:
        """This also ends a scheduled period that is under way."""
        self._supervisor.standby.end()
        self._supervisor.check_standby()

    def begin_away(self) -> None:
        """Expect silence until the wearer is back. Readings that come are still scored."""
        self._supervisor.begin_away()

    def end_away(self) -> None:
        self._supervisor.end_away()

    @property
    def away_since(self) -> str | None:
        return self._supervisor.away.since

    @property
    def is_worn(self) -> bool:
        """By one person all day, unlike the walk test's."""
        is_an_alarm = any(pipeline.kind.severity == "urgent" for pipeline in self.pipelines)
        return self.streams and (is_an_alarm or bool(self.config.wearer))

    @property
    def standby_until(self) -> str | None:
        """In ISO 8601, or None if the sensor is not on standby."""
        until = self._supervisor.standby_until
        return until.isoformat(timespec="seconds") if until else None

    def counters(self) -> dict[str, object]:
        return {
            **self._supervisor.counters(),
            "is_worn": self.is_worn,
            "standby_until": self.standby_until,
            "paused_models": [p.model.name for p in self.pipelines if p.is_paused],
            "is_paused": all(pipeline.is_paused for pipeline in self.pipelines),
            "readings": self._parser.readings,
            "skipped": self._parser.skipped,
            "rows": self._rows,
            "unusable_rows": self._unusable_rows,
            "alerts_held_back": sum(pipeline.storm.held_back for pipeline in self.pipelines),
        }

    def hear(self, event: Event) -> None:
        match event:
            case Opened(mid_stream):
                self.opened(mid_stream)
            case Data(chunk, arrival_s, gathered_s):
                self.received(chunk, arrival_s, gathered_s)
            case Lost(cause):
                self.lost(cause)

    def opened(self, mid_stream: bool) -> None:
        self._parser.reset(mid_stream=mid_stream)
        self._supervisor.opened()

    def received(
        self, chunk: bytes, arrival_s: float | None = None, gathered_s: float = 0.0
    ) -> None:
        now_s = self._last_bytes_s = self._loop.clock.monotonic_s()
        arrival_s = now_s if arrival_s is None else arrival_s
        if self._parser.clock and self.streams:
            self._parser.clock.note_arrival(arrival_s, gathered_s)
        readings = self._parser.feed(chunk)
        notices = self._parser.take_notices()
        if readings is not None:
            # Whatever befalls the readings, a call for help must still be heard.
            self._loop.attempt(partial(self._read, readings, now_s, arrival_s))
        elif not notices:
            self._supervisor.presence.could_not_read(chunk, now_s)
        for notice in notices:
            if notice.percent is None:
                self._on_notice(self.config, notice)
            else:
                self._loop.attempt(partial(self._supervisor.note_battery, notice.percent))

    def _read(self, readings: Readings, now_s: float, arrival_s: float) -> None:
        self._take(readings, now_s)
        self._supervisor.read(readings, now_s, arrival_s)

    def _take(self, readings: Readings, now_s: float) -> None:
        self._last_reading_s, self._latest = now_s, readings
        self._needs_flush = True
        self.feed(readings)
        if not self._flush_timer_set:
            self._flush_when_quiet()

    def note_closed(self, alert_t: float) -> None:
        if self.streams and self._latest is not None:
            for pipeline in self.pipelines:
                pipeline.note_closed(alert_t, float(self._latest["t"][-1]))

    def lost(self, cause: Message) -> None:
        self.rescue()
        self.flush()
        self._supervisor.lost(cause)

    def rescue(self) -> None:
        """Act on an unfinished line, if it cannot wait."""
        if self._rescuer and (readings := self._rescuer.rescue()):
            self.feed(readings)

    def _check_later(self) -> None:
        """On the second, so that one waking serves all sensors."""
        since_s = self._loop.clock.monotonic_s() % CHECK_INTERVAL_S
        self._loop.call_later(CHECK_INTERVAL_S - since_s, self._check)

    def _check(self) -> None:
        if self._is_stopped:
            return
        self._check_later()
        self._loop.attempt(self._supervisor.check)
        if self._loop.clock.monotonic_s() - self._last_bytes_s >= FLUSH_AFTER_QUIET_S:
            self.rescue()

    def flush(self) -> None:
        """Score what there is: a fall may be the very reason that the signal stopped."""
        if self._needs_flush:
            self._needs_flush = False
            self._each_pipeline(Pipeline.flush)

    def feed(self, readings: Readings) -> None:
        """Score readings. Those that come another way than as bytes say nothing of the sensor."""
        self._on_readings(self.config, readings)
        now_s = self._loop.clock.monotonic_s()
        self._each_pipeline(lambda pipeline: pipeline.feed(readings, now_s))

    def _each_pipeline(self, step: Callable[[Pipeline], list[Result]]) -> None:
        for pipeline in self.pipelines:
            self._loop.attempt(partial(self._advance, pipeline, step))

    def _advance(self, pipeline: Pipeline, step: Callable[[Pipeline], list[Result]]) -> None:
        results = step(pipeline)
        for result in results:
            if isinstance(result, Problem):
                self._loop.attempt(partial(self._supervisor.tell, pipeline, result))
            elif isinstance(result, Finding) and not result.row.was_told:
                self._rows += 1
                self._unusable_rows += result.is_scored and not result.prediction.has_evidence
        self._on_results(self.config, pipeline, results)

    def _quiet_s(self) -> float:
        return self._loop.clock.monotonic_s() - self._last_reading_s

    def _flush_when_quiet(self) -> None:
        quiet_s = self._quiet_s()
        self._flush_timer_set = quiet_s < FLUSH_AFTER_QUIET_S
        if not self._flush_timer_set:
            self.flush()
        elif quiet_s < STALLED_AFTER_QUIET_S:
            self._loop.call_later(STALLED_AFTER_QUIET_S - quiet_s, self._flush_when_quiet)
        else:
            wait_s = min(STALL_CHECK_INTERVAL_S, FLUSH_AFTER_QUIET_S - quiet_s)
            self._loop.call_later(wait_s, self._flush_when_quiet)
            if self.streams and self._latest is not None and self._needs_flush:
                until_t = float(self._latest["t"][-1]) + quiet_s - OVERDUE_AFTER_S
                self._each_pipeline(lambda pipeline: pipeline.flush(until_t))
