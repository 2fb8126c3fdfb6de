"""What the guards find wrong with one sensor, as health and equipment alerts."""

from collections.abc import Sequence
from datetime import datetime

from pibayes.base.faults import INPUT_CAUSES, Problem
from pibayes.base.messages import Message, sentences
from pibayes.base.readings import Readings
from pibayes.guard.channels import RATE_CHANGE
from pibayes.guard.pace import WRONG_RATE, Pace
from pibayes.guard.signal import CAUSES, CLIPPING, SignalWatch
from pibayes.pipeline import Pipeline
from pibayes.sensors.away import Away
from pibayes.sensors.battery import Battery
from pibayes.sensors.equipment import Equipment, title
from pibayes.sensors.link_quality import LinkQuality
from pibayes.sensors.presence import Absence, Presence
from pibayes.sensors.standby import Standby
from pibayes.service.clock import Clock
from pibayes.service.config import Config, SensorConfig
from pibayes.service.health import Health, SensorPart
from pibayes.service.store.notes import Notes
from pibayes.sources import NOT_OPEN_YET
from pibayes.wire.base import Explainer, Parser

NO_READINGS = "no_readings"
"""One cause for unplugged, silent, patchy and unreadable: one outage often passes through all."""
BATTERY = "battery"
CALM_AFTER_QUIET_S = 600.0
_OUTPUT_CAUSES = ("breaker", "storm")
"""These cannot flap: the one ends with its model, and the other at half its rate."""

WORKING = Message("Sensor {name} is working.")
ABOUT = Message("Sensor {name}: {problem}")
ON_STANDBY = Message("Sensor {name} is on standby until {until}: its silence raises no alert.")
RESTING = Message("Sensor {name} is resting.")
AWAY = Message("Sensor {name}: the wearer is away.")
STANDBY_OVER = Message("Sensor {name}: standby is over.")
UNKNOWN_VALUES = Message(
    "Sensor {name} sends values that the model {model} does not know. Check columns and spelling."
)


class Supervisor:
    """A new problem is always set before an old one is cleared, so `ok` never shows between."""

    def __init__(
        self,
        config: Config,
        sensor: SensorConfig,
        parser: Parser,
        pipelines: Sequence[Pipeline],
        *,
        streams: bool,
        clock: Clock,
        health: Health,
        equipment: Equipment,
        notes: Notes,
    ) -> None:
        self._notes = notes
        self._note_name = f"sensor/{sensor.name}"
        self._known = notes.read(self._note_name)
        was_unreadable = bool(self._known.get("was_unreadable"))
        self.presence = Presence(
            sensor, streams, clock.monotonic_s(), was_unreadable=was_unreadable
        )
        self.standby = Standby(sensor, config.timezone, clock, notes)
        self.standby_until: datetime | None = None
        self.away = Away(sensor.name, clock, notes)
        self._signal = SignalWatch(has_noise=bool(self._known.get("has_noise")))
        self._link = LinkQuality(parser, clock.monotonic_s())
        self._battery = Battery(sensor, notes)
        self._sensor = sensor
        self._title = title(sensor)
        self._pipelines = pipelines
        self._streams = streams
        self._parser = parser
        self._pace = Pace(parser.clock.rate_hz) if parser.clock and streams else None
        self._clock = clock
        self._health = health
        self._equipment = equipment
        self._port_problem = NOT_OPEN_YET
        self._is_absent = True

    def start(self) -> None:
        self._equipment.recall(
            self._sensor, (*INPUT_CAUSES, *_OUTPUT_CAUSES, NO_READINGS, *CAUSES, "rate_hz", BATTERY)
        )
        if self._equipment.is_unmended(self._sensor, BATTERY):
            self._check_battery()
        self.presence.expect_from(self._clock.monotonic_s())
        self.check_standby()

    def opened(self) -> None:
        self.presence.opened()
        self._watch_afresh()
        self._check_presence()

    def lost(self, cause: Message) -> None:
        self._port_problem = cause
        self.presence.lost(self._clock.monotonic_s())
        self._check_presence()

    def read(self, readings: Readings, now_s: float, arrival_s: float) -> None:
        self._note_silence(now_s)
        self.presence.read(now_s)
        if self._streams and self.away.note_readings(readings, now_s):
            self.end_away()
        if self.standby.note_readings():
            self.check_standby()
        if self._streams:
            self._signal.feed(readings)
        if self._pace and (counted := self._parser.clock) and counted.is_used:
            self._pace.feed(len(readings["t"]), arrival_s)
            if self._pace.rate_hz != counted.rate_hz:
                counted.set_rate(self._pace.rate_hz)
                self._watch_afresh()
        if self._is_absent:
            self._check_presence()

    def note_battery(self, percent: int) -> None:
        self._battery.note(percent)
        self._check_battery()

    def discount(self, repeated: int) -> None:
        self._link.discount(repeated)

    def check(self) -> None:
        """Call once a second."""
        now_s = self._clock.monotonic_s()
        self._link.measure(now_s, self._signal.rate_hz)
        self._note_silence(now_s)
        if self._streams and self._has_evidence:
            self._check_signal()
            self._battery.run_for(1.0)
        elif self._has_evidence:  # It may have been a motion sensor in the last run.
            for cause in (*CAUSES, "rate_hz"):
                self._equipment.seems_mended(self._sensor, cause)
        self.check_standby()
        self._remember()
        self._check_guards()

    def tell(self, pipeline: Pipeline, problem: Problem) -> None:
        """A fault that began and ended within one batch of readings is still reported."""
        found = [
            problem.message if each is pipeline else each.open_faults.get(problem.cause)
            for each in self._pipelines
        ]
        self._report_guards(problem.cause, found)

    def check_standby(self) -> None:
        until, part = self.standby.until(), self._part("standby")
        is_over = until is None and self.standby_until is not None
        self.standby_until = until
        if until is not None:
            self._equipment.rest(self._sensor)
            self._health.set(part, ON_STANDBY, name=self._title, until=f"{until:%H:%M}")
        elif is_over:
            self._expect_readings()
        self._check_presence()
        if is_over:
            self._health.clear(part, STANDBY_OVER, name=self._title)

    def begin_away(self) -> None:
        self.away.begin()
        self._equipment.rest(self._sensor)
        for cause in (NO_READINGS, BATTERY):
            self._equipment.withdraw(self._sensor, cause)
            self._health.clear(self._part(cause), AWAY, name=self._title)
        self._check_presence()
        self._health.announce()

    def end_away(self) -> None:
        """The battery is judged at its next report: it may have been charged meanwhile."""
        if self.away.since:
            self.away.end()
            self._expect_readings()
            self._check_presence()
            self._health.announce()

    @property
    def is_resting(self) -> bool:
        return bool(self.standby_until or self.away.since)

    def counters(self) -> dict[str, object]:
        now_s = self._clock.monotonic_s()
        rate_hz = self._signal.rate_hz if self.presence.is_fresh(now_s) else None
        share = self._link.heard_share if self._streams and not self.is_resting else None
        return {
            **self._health.report_on(self._sensor.name),
            "wearer": self._sensor.wearer,
            "place": self._sensor.place,
            "away": self.away.since is not None,
            "away_since": self.away.since,
            "battery_percent": self._battery.percent,
            "connected": self.presence.is_open,
            "silent_s": int(self.presence.silent_s(now_s)),
            "heard_share": share and round(share, 2),
            "rate_hz": rate_hz and round(rate_hz, 1),
            "clipping": self._signal.is_clipping,
        }

    @property
    def _has_evidence(self) -> bool:
        """Whether finding nothing wrong means anything now."""
        if self._streams:
            return self.presence.is_fresh(self._clock.monotonic_s())
        return not self._is_absent

    def _excuses(self, cause: str) -> bool:
        """Whether a guard's fault is to raise no alert. A counted clock's rate is judged here."""
        if cause in _OUTPUT_CAUSES:
            return False
        if cause == "rate" and self._is_counted:
            return True
        return self.is_resting or (self._streams and self._link.is_damaging)

    @property
    def _is_counted(self) -> bool:
        return self._parser.clock is not None and self._parser.clock.is_used

    def _note_silence(self, now_s: float) -> None:
        silent_s = self.presence.silent_s(now_s)
        self.standby.note_silence(silent_s)
        self.away.note_silence(silent_s)

    def _expect_readings(self) -> None:
        now_s = self._clock.monotonic_s()
        self.presence.expect_from(now_s)
        self._link = LinkQuality(self._parser, now_s)
        self._watch_afresh()

    def _watch_afresh(self) -> None:
        self._signal = SignalWatch(has_noise=self._signal.repeats.has_noise)

    def _remember(self) -> None:
        facts = {
            "has_noise": self._signal.repeats.has_noise,
            "was_unreadable": self.presence.was_unreadable,
        }
        if any(is_so != bool(self._known.get(fact)) for fact, is_so in facts.items()):
            self._known = facts
            self._notes.write(self._note_name, facts)

    def _check_battery(self) -> None:
        """Standby is no excuse: the wearer will need the sensor afterwards."""
        if self.away.since:
            return
        was_low = self._equipment.is_unmended(self._sensor, BATTERY)
        if problem := self._battery.problem(was_low=was_low):
            self._equipment.broken(self._sensor, BATTERY, problem, "degraded")
        elif self._battery.percent is not None:
            self._equipment.mended(self._sensor, BATTERY)

    def _check_presence(self) -> None:
        sensor, part, now_s = self._sensor, self._part(NO_READINGS), self._clock.monotonic_s()
        absence = self.presence.absence(now_s)
        self._is_absent = absence is not None
        self._health.count_on(sensor.name, not (self._is_absent and self.is_resting))
        if absence and absence.is_overdue:
            self._link.judge_from(now_s)
        elif poor := self._poor_link():
            absence = Absence(poor, "failed", True)
        if absence and (absence.is_overdue or not self._streams):
            self._equipment.doubt(sensor)
        is_unmended = self._equipment.is_unmended(sensor, NO_READINGS)
        if absence is None:
            if not is_unmended:
                self._health.clear(part, WORKING, name=self._title)
            elif self._has_evidence:
                self._equipment.seems_mended(sensor, NO_READINGS)
        elif not self.is_resting:
            self._report(absence)
        elif not is_unmended:
            self._health.clear(part, RESTING, name=self._title)

    def _poor_link(self) -> Message | None:
        if not self._streams or "time_unit" in self._signal.problems():
            return None
        return self._link.problem()

    def _report(self, absence: Absence) -> None:
        sensor, parser = self._sensor, self._parser
        is_garbled = absence.state == "failed" and not absence.is_silent
        if is_garbled and isinstance(parser, Explainer) and parser.problem:
            absence = absence._replace(
                message=ABOUT.filled(name=self._title, problem=parser.problem)
            )
        values = {
            "name": self._title,
            "port": sensor.address,
            **sensor.advice._asdict(),
            "reason": self._port_problem,
        }
        if absence.is_overdue:
            hint = self._battery.explain_silence() if absence.is_silent else None
            self._equipment.broken(
                sensor, NO_READINGS, absence.message, absence.state, hint, **values
            )
        else:
            self._health.set(self._part(NO_READINGS), absence.message, absence.state, **values)

    def _check_signal(self) -> None:
        if not self._signal.is_judged:
            return
        problems, pace = self._signal.problems(), self._pace
        knows_pace = pace is None or pace.is_measured or not self._is_counted
        # Neither a frozen clock nor an unproved rate_hz shows that a slow sensor was mended.
        can_tell = {
            "slow": knows_pace and problems.keys() <= {"repeating"},
            "repeating": self._signal.repeats.has_fresh_values,
        }
        for cause in CAUSES:
            if cause not in problems:
                if can_tell.get(cause, True):
                    self._equipment.seems_mended(self._sensor, cause)
            elif not self._excuses(cause):
                self._broken(cause, problems[cause], is_failed=cause != "slow")
        self._note("clipping", self._signal.is_clipping, CLIPPING)
        if pace and pace.rate_hz != pace.stated_hz:
            self._report_pace(pace, is_slow="slow" in problems)
        elif not self._equipment.is_unmended(self._sensor, "rate_hz"):
            self._health.clear(self._part("rate_hz"))
        elif knows_pace:
            self._equipment.seems_mended(self._sensor, "rate_hz")

    def _report_pace(self, pace: Pace, *, is_slow: bool) -> None:
        problem = WRONG_RATE.filled(real_hz=pace.rate_hz, stated_hz=pace.stated_hz)
        ratio = max(pace.rate_hz / pace.stated_hz, pace.stated_hz / pace.rate_hz)
        if ratio < RATE_CHANGE or is_slow or self._excuses("rate_hz"):
            self._note("rate_hz", True, problem)
        else:
            self._broken("rate_hz", problem, is_failed=False)

    def _check_guards(self) -> None:
        pipelines, name = self._pipelines, self._title
        for pipeline in pipelines:
            if self.presence.silent_s(self._clock.monotonic_s()) >= CALM_AFTER_QUIET_S:
                pipeline.storm.calm()
            for problem in pipeline.take_problems():
                self.tell(pipeline, problem)
        causes = {cause for pipeline in pipelines for cause in pipeline.open_faults}
        # An alert, even from the last run, stands until there is enough to show that it is over.
        if self._has_evidence and all(pipeline.has_judged_inputs for pipeline in pipelines):
            for cause in INPUT_CAUSES:
                if cause not in causes:
                    self._equipment.seems_mended(self._sensor, cause)
            causes.add("storm")
        if all(pipeline.has_scored for pipeline in pipelines):
            causes.add("breaker")
        for cause in sorted(causes):
            self._report_guards(cause, [pipeline.open_faults.get(cause) for pipeline in pipelines])
        for place, pipeline in enumerate(pipelines):
            part = self._part(f"model {place}")
            if pipeline.last_had_evidence or pipeline.open_faults:
                self._health.clear(part)
            else:
                self._health.set(part, UNKNOWN_VALUES, name=name, model=pipeline.model.name)

    def _report_guards(self, cause: str, messages: Sequence[Message | None]) -> None:
        """One alert for each cause, however many of the sensor's pipelines find it."""
        found = dict.fromkeys(message for message in messages if message)
        if not found and cause in _OUTPUT_CAUSES:
            self._equipment.mended(self._sensor, cause)
        elif found and not self._excuses(cause):
            self._broken(cause, sentences(found), is_failed=cause == "breaker")

    def _broken(self, cause: str, problem: Message, *, is_failed: bool) -> None:
        message = ABOUT.filled(problem=problem)
        self._equipment.broken(self._sensor, cause, message, "failed" if is_failed else "degraded")

    def _note(self, cause: str, is_so: bool, problem: Message) -> None:
        """For health alone."""
        if is_so:
            self._health.set(self._part(cause), ABOUT, name=self._title, problem=problem)
        else:
            self._health.clear(self._part(cause))

    def _part(self, cause: str) -> SensorPart:
        """As Equipment names it, so that a problem shows once before and after its alert."""
        return SensorPart(self._sensor.name, cause)
