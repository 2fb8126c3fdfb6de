"""`pibayes record CONFIG --out FOLDER --label L --subject S`: one recording for the trainer."""

import argparse
import math
import signal
import sys
from array import array
from pathlib import Path

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Language, Message
from pibayes.base.motion import COLUMNS, Floats, as_readings
from pibayes.base.names import NAME, NAME_RULE
from pibayes.commands.recordings_folder import RecordingsFolder
from pibayes.guard.batches.gathered import Gathered
from pibayes.guard.gravity import gravity_problem
from pibayes.guard.pace import WRONG_RATE, Pace
from pibayes.guard.signal import CLIPPING, SignalWatch
from pibayes.sensors.plan import motion_parser
from pibayes.sensors.presence import ALERT_AFTER_S, LOST, SILENT, UNREADABLE
from pibayes.service.config import Config, SensorConfig, load_config
from pibayes.service.loop import command_loop
from pibayes.sources import IN_USE, OPEN_TIMEOUT_S, Data, Event, Lost, Opened, listen, make_source

MAX_SECONDS = 3600
MAX_READINGS = 2_000_000

HELD = Message(
    "{port} is in use, most likely by the pibayes service. Stop it (sudo systemctl stop pibayes), "
    "record, and start it again. No alerts are raised while it is stopped."
)
RECORDING = Message("Recording from {name}. Press Ctrl+C to stop and save.")
CUT_SHORT = Message("The sensor stopped before the end.")
SAVED = Message("Saved {count} readings ({seconds:.1f} s), and added them to index.csv.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="the service's configuration")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="where to save")
    parser.add_argument("--label", required=True, help="what happens in it: fall or normal, say")
    parser.add_argument(
        "--subject", required=True, help="a code for the person, the same each time"
    )
    parser.add_argument("--activity", default="", help="such as walking or sitting down")
    parser.add_argument("--sensor", help="its name, if the configuration has several")
    parser.add_argument(
        "--seconds", type=float, default=MAX_SECONDS, metavar="N", help="default: until Ctrl+C"
    )


def run(arguments: argparse.Namespace) -> int:
    config = load_config(arguments.config)
    language, sensor = config.language, _choose_sensor(config, arguments.sensor)
    for key in ("subject", "label", *(["activity"] if arguments.activity else [])):
        if not NAME.fullmatch(getattr(arguments, key)):
            raise PibayesError(
                "--{key} cannot be {value!r}. Use {rule}.",
                key=key,
                value=getattr(arguments, key),
                rule=NAME_RULE,
            )
    if not 0 < arguments.seconds <= MAX_SECONDS:
        raise PibayesError("--seconds must be above 0 and at most {limit}.", limit=MAX_SECONDS)
    recorder = _Recorder(config, sensor, arguments.seconds)
    folder = RecordingsFolder(arguments.out)
    recorder.record()
    motion = recorder.finish()
    print(folder.add(motion, arguments.subject, arguments.label, arguments.activity))
    _tell(SAVED, language, count=motion.shape[1], seconds=motion[0, -1])
    watch = SignalWatch()
    watch.feed(as_readings(motion))
    for message in watch.problems_seen().values():
        _tell(message, language)
    if watch.is_clipping:
        _tell(CLIPPING, language)
    if wrong_gravity := gravity_problem(motion):
        _tell(wrong_gravity, language)
    return 0


def _choose_sensor(config: Config, name: str | None) -> SensorConfig:
    matches = [sensor for sensor in config.sensors if name in (None, sensor.name)]
    if len(matches) != 1:
        names = ", ".join(sensor.name for sensor in config.sensors)
        raise PibayesError(
            "{path}: choose a sensor with --sensor, one of: {names}.", path=config.path, names=names
        )
    return matches[0]


class _Recorder:
    def __init__(self, config: Config, sensor: SensorConfig, seconds: float) -> None:
        self._parser = parser = motion_parser(config, sensor)
        self._loop = command_loop()
        self._source = make_source(config, sensor, self._loop)
        self._sensor = sensor
        self._seconds = seconds
        self._language = config.language
        self._columns = [array("d") for _ in COLUMNS]
        self._batches = Gathered() if sensor.topic else None
        self._pace = Pace(parser.clock.rate_hz) if parser.clock else None
        self._last_reading_s = self._end_s = math.inf
        self._lost: Message | None = None
        self._had_bytes = self._is_interrupted = False

    def record(self) -> None:
        """Whatever ends it, what has been read is kept."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._interrupt)
        self._last_reading_s = self._loop.clock.monotonic_s() + OPEN_TIMEOUT_S
        listen({self._source: self._hear}, self._loop, self._is_over)
        if not self._columns[0]:
            raise PibayesError(self._why_empty())
        if self._lost or self._is_silent():
            _tell(CUT_SHORT, self._language)

    def finish(self) -> Floats:
        """Rows t, ax, ay and az, from time zero."""
        motion = self._batches.signal() if self._batches else np.array(self._columns)
        if self._is_counted() and (pace := self._pace):
            pace.conclude()
            # Silences keep their length.
            motion[0] += np.arange(motion.shape[1]) * (1 / pace.rate_hz - 1 / pace.stated_hz)
            if pace.rate_hz != pace.stated_hz:
                _tell(WRONG_RATE, self._language, real_hz=pace.rate_hz, stated_hz=pace.stated_hz)
        motion[0] -= motion[0, 0]
        return motion

    def _interrupt(self, *_: object) -> None:
        self._is_interrupted = True

    def _is_over(self) -> bool:
        has_ended = self._is_full(self._loop.clock.monotonic_s())
        return has_ended or self._is_interrupted or self._lost is not None or self._is_silent()

    def _is_full(self, now_s: float) -> bool:
        return now_s >= self._end_s or len(self._columns[0]) >= MAX_READINGS

    def _is_silent(self) -> bool:
        return self._loop.clock.monotonic_s() - self._last_reading_s >= ALERT_AFTER_S

    def _hear(self, event: Event) -> None:
        if self._lost:  # What comes after a break must not be joined on.
            return
        match event:
            case Opened(mid_stream):
                self._parser.reset(mid_stream=mid_stream)
                self._last_reading_s = self._loop.clock.monotonic_s()
                _tell(RECORDING, self._language, name=self._sensor.name)
            case Data(chunk, arrival_s) if not self._is_full(arrival_s):
                self._read(chunk, arrival_s)
            case Lost(cause):
                self._lost = cause

    def _read(self, chunk: bytes, arrival_s: float) -> None:
        self._had_bytes = True
        if self._parser.clock:
            self._parser.clock.note_arrival(arrival_s)
        readings = self._parser.feed(chunk)
        if readings and (self._batches is None or self._batches.add(readings, arrival_s)):
            self._last_reading_s = arrival_s
            self._end_s = min(self._end_s, arrival_s + self._seconds)
            for column, name in zip(self._columns, COLUMNS, strict=True):
                column.extend(readings[name].tolist())
            if self._pace:
                self._pace.feed(len(readings["t"]), arrival_s)

    def _why_empty(self) -> Message:
        sensor = self._sensor
        if self._lost:
            problem = HELD if self._lost == IN_USE else LOST.filled(reason=self._lost)
            return problem.filled(name=sensor.name, port=sensor.address)
        problem = UNREADABLE if self._had_bytes else SILENT
        return problem.filled(name=sensor.name, **sensor.advice._asdict())

    def _is_counted(self) -> bool:
        return self._parser.clock is not None and self._parser.clock.is_used


def _tell(message: Message, language: Language, **values: object) -> None:
    print(message.say(language, **values), file=sys.stderr)
