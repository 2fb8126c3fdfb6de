"""Each sensor: its models, its port, and a few seconds of its readings."""

from collections.abc import Iterator, Sequence

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.base.motion import Floats, as_readings, as_signal
from pibayes.base.readings import Readings
from pibayes.commands.check.verdict import Verdict, fix, note, ok, untried
from pibayes.guard.batches.gathered import Gathered
from pibayes.guard.gravity import gravity_problem
from pibayes.guard.pace import Pace, rates_differ
from pibayes.guard.signal import CLIPPING, MIN_RATE_HZ, SLOW, SignalWatch
from pibayes.pipeline import findings_in
from pibayes.sensors.link_quality import DAMAGED, MIN_HEARD_SHARE, PATCHY, is_much_damage
from pibayes.sensors.plan import SensorPlan, plan_sensor
from pibayes.service.clock import Clock
from pibayes.service.config import Config
from pibayes.service.loop import Loop
from pibayes.sources import OPEN_TIMEOUT_S, Data, Event, Lost, Opened, listen, make_source
from pibayes.wire.base import Explainer

LISTEN_S = 4.0
# Many boards restart when their port is opened, and print a banner first.
FIRST_READING_TIMEOUT_S = 6.0
READINGS_SHOWN = 3

PAIRED = Message("Sensor {name}: the model {model} loads, and fits its settings.")
LOST = Message("Sensor {name}: cannot read {port}: {cause}.")
SILENT = Message("Sensor {name}: {port} opens, but nothing arrives. {if_silent}")
NO_EVENTS = Message(
    "Sensor {name}: {port} opens, but sent nothing. To see its readings, trigger it during "
    "the check."
)
UNREADABLE = Message(
    "Sensor {name} sends bytes, but no valid reading. {if_unreadable} It sent: {sample}"
)
MOSTLY_UNREADABLE = Message(
    "Sensor {name}: {skipped} lines or frames were unusable. {if_unreadable}"
)
READINGS = Message("Sensor {name}: {count} readings, {rate_hz:.0f} a second. The last:{examples}")
WRONG_RATE = Message(
    "Sensor {name}: {rate_hz:.0f} readings arrive a second, but their times say {stated_hz:.4g}. "
    "Check time_unit or rate_hz, and that the link drops nothing."
)
NAMED = Message("Sensor {name}: {problem}")
NOT_CLIPPING = Message(
    "Sensor {name}: no clipping seen. It shows only if you shake the sensor hard during the check."
)
UNKNOWN_VALUES = Message(
    "Sensor {name} sends values that the model {model} does not know. Check columns and spelling."
)


def check_models(config: Config) -> tuple[list[SensorPlan], list[Verdict]]:
    plans, verdicts = [], []
    for sensor in config.sensors:
        try:
            plans.append(plan := plan_sensor(config, sensor))
        except PibayesError as error:
            verdicts.append(fix(error.message))
        else:
            verdicts += [ok(PAIRED, name=sensor.name, model=p.model.name) for p in plan.pipelines]
    return plans, verdicts


def check_signals(config: Config, plans: Sequence[SensorPlan], loop: Loop) -> Iterator[Verdict]:
    """Listens to all at once, through the service's own sources and parsers."""
    trials = {}
    for plan in plans:
        try:
            trials[make_source(config, plan.config, loop)] = _Trial(plan, loop.clock)
        except PibayesError as error:
            yield fix(NAMED, name=plan.config.name, problem=error)
    emits = {source: trial.hear for source, trial in trials.items()}
    listen(emits, loop, lambda: all(trial.is_over() for trial in trials.values()))
    for trial in trials.values():
        yield from trial.verdicts()


class _Trial:
    def __init__(self, plan: SensorPlan, clock: Clock) -> None:
        self._plan = plan
        self._clock = clock
        self._is_motion = any(pipeline.kind.columns for pipeline in plan.pipelines)
        self._watch = SignalWatch()
        self._pace = Pace(plan.config.rate_hz or MIN_RATE_HZ)
        self._ends_s = clock.monotonic_s() + OPEN_TIMEOUT_S
        self._advice = plan.config.advice._asdict()
        self._cause: Message | None = None
        self._sample = b""
        self._examples: list[str] = []
        self._first: tuple[float, int] | None = None
        """When the first readings came, and how many: they may have waited in a buffer."""
        self._last_s = 0.0
        self._signal: list[Floats] = []
        self._batches = Gathered() if plan.config.topic and self._is_motion else None
        self._damaged_at_first = 0
        self._has_evidence: dict[str, bool] = {}

    def is_over(self) -> bool:
        return self._cause is not None or self._clock.monotonic_s() >= self._ends_s

    def hear(self, event: Event) -> None:
        match event:
            case Opened(mid_stream):
                self._plan.parser.reset(mid_stream=mid_stream)
                self._ends_s = min(
                    self._ends_s, self._clock.monotonic_s() + FIRST_READING_TIMEOUT_S
                )
            case Data(chunk, arrival_s):
                self._read(chunk, arrival_s)
            case Lost(cause):
                self._cause = cause

    def _read(self, chunk: bytes, arrival_s: float) -> None:
        self._sample = (self._sample + chunk)[-60:]
        if self.is_over() or (readings := self._plan.parser.feed(chunk)) is None:
            return
        self._last_s = arrival_s
        if self._first is None:
            self._first = (self._last_s, self._plan.parser.readings)
            self._ends_s = self._last_s + LISTEN_S
            self._damaged_at_first = self._plan.parser.damaged
        self._examples = (self._examples + _describe_last(readings))[-READINGS_SHOWN:]
        if self._batches:
            self._batches.add(readings, arrival_s)
            self._ends_s = max(self._ends_s, self._first[0] + LISTEN_S + 2 * self._batches.batch_s)
        if self._is_motion and not self._is_timed_by_batches:
            self._watch.feed(readings)
            if self._first[1] < self._plan.parser.readings:  # Not those that waited in a buffer.
                self._pace.feed(len(readings["t"]), arrival_s)
            self._signal.append(as_signal(readings))
        for pipeline in self._plan.pipelines:
            for finding in (
                found for found in findings_in(pipeline.feed(readings)) if found.is_scored
            ):
                known = self._has_evidence.get(pipeline.model.name, False)
                self._has_evidence[pipeline.model.name] = known or finding.prediction.has_evidence

    def verdicts(self) -> Iterator[Verdict]:
        name, port, parser = self._plan.config.name, self._plan.config.address, self._plan.parser
        if self._cause is not None:
            yield fix(LOST, name=name, port=port, cause=self._cause)
        elif not self._sample:
            mark, message = (fix, SILENT) if self._is_motion else (untried, NO_EVENTS)
            yield mark(message, name=name, port=port, **self._advice)
        elif isinstance(parser, Explainer) and parser.problem:
            yield fix(NAMED, name=name, problem=parser.problem)
        elif self._first is None:
            yield fix(UNREADABLE, name=name, sample=repr(self._sample)[1:], **self._advice)
        else:
            rate_hz = self._arrival_rate_hz(*self._first)
            if self._batches and self._is_timed_by_batches:
                self._signal = [signal := self._batches.signal()]
                self._watch.feed(as_readings(signal))
                if covered_s := np.diff(signal[0]).clip(0).sum():
                    rate_hz = (signal.shape[1] - 1) / covered_s
            examples = "".join(f"\n        {example}" for example in self._examples)
            yield ok(READINGS, name=name, count=parser.readings, rate_hz=rate_hz, examples=examples)
            if parser.skipped > max(parser.readings / 2, 50):  # More than any banner.
                yield fix(MOSTLY_UNREADABLE, name=name, skipped=parser.skipped, **self._advice)
            if self._is_motion:
                yield from self._judge_motion(name, rate_hz)
        for model, has_evidence in self._has_evidence.items():
            if not has_evidence:
                yield fix(UNKNOWN_VALUES, name=name, model=model)

    @property
    def _is_timed_by_batches(self) -> bool:
        """They may come late or twice, so only their own times show the rate."""
        counted = self._plan.parser.clock
        return self._batches is not None and not (counted and counted.is_used)

    def _arrival_rate_hz(self, first_s: float, first_count: int) -> float:
        count, span_s = self._plan.parser.readings, self._last_s - first_s
        return (count - first_count) / span_s if span_s >= LISTEN_S * 0.75 else count / LISTEN_S

    def _judge_motion(self, name: str, rate_hz: float) -> Iterator[Verdict]:
        stated_hz, real_hz = self._watch.rate_hz, self._pace.steady_hz
        parser, problems = self._plan.parser, self._watch.problems()
        if is_much_damage(parser.damaged - self._damaged_at_first, parser.readings):
            yield fix(DAMAGED, name=name, **self._advice)
        elif stated_hz and real_hz and rates_differ(real_hz, stated_hz):
            yield fix(WRONG_RATE, name=name, rate_hz=real_hz, stated_hz=stated_hz)
        elif stated_hz and rate_hz < MIN_HEARD_SHARE * stated_hz:
            yield fix(PATCHY, name=name)
        elif not problems and rate_hz < MIN_RATE_HZ * 0.9:  # Too few readings for the watch.
            problems = {"slow": SLOW.filled(rate_hz=round(rate_hz, 1))}
        if wrong_gravity := gravity_problem(np.hstack(self._signal)):
            yield fix(NAMED, name=name, problem=wrong_gravity)
        for message in problems.values():
            yield fix(NAMED, name=name, problem=message)
        if self._watch.is_clipping:
            yield fix(NAMED, name=name, problem=CLIPPING)
        else:
            yield note(NOT_CLIPPING, name=name)


def _describe_last(readings: Readings) -> list[str]:
    columns = [values[-READINGS_SHOWN:].tolist() for values in readings.values()]
    return [
        "  ".join(
            f"{name}={round(value, 3) if isinstance(value, float) else value!r}"
            for name, value in zip(readings, row, strict=True)
        )
        for row in zip(*columns, strict=True)
    ]
