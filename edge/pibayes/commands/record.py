"""`pibayes record CONFIG --out FOLDER --label L --subject S`: one recording for the trainer."""

import argparse
import errno
import signal
import sys
import termios
import threading
import time
from array import array
from pathlib import Path

import numpy as np
import serial

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Language, Message
from pibayes.base.motion import COLUMNS, Floats
from pibayes.commands.recordings_folder import RecordingsFolder
from pibayes.guard.gravity import gravity_problem
from pibayes.guard.pace import WRONG_RATE, Pace
from pibayes.guard.signal import CLIPPING, SignalWatch
from pibayes.sensors.plan import motion_parser
from pibayes.sensors.presence import ALERT_AFTER_S, LOST, SILENT, UNREADABLE
from pibayes.service.config import NAME, NAME_RULE, Config, SensorConfig, load_config
from pibayes.sources.serial_port import READ_TIMEOUT_S, SETTLE_S, explain
from pibayes.wire.base import Parser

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
    take = _Take(motion_parser(config, sensor), arguments.seconds, language)
    folder = RecordingsFolder(arguments.out)
    take.record(sensor)
    motion = take.finish()
    print(folder.add(motion, arguments.subject, arguments.label, arguments.activity))
    _tell(SAVED, language, count=motion.shape[1], seconds=motion[0, -1])
    watch = SignalWatch()
    watch.feed(dict(zip(COLUMNS, motion, strict=True)))
    for phrase, values in watch.problems_seen().values():
        _tell(phrase, language, **values)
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


class _Take:
    def __init__(self, parser: Parser, seconds: float, language: Language) -> None:
        self._parser = parser
        self._seconds = seconds
        self._language = language
        self._columns = [array("d") for _ in COLUMNS]
        self._pace = Pace(parser.clock.rate_hz) if parser.clock else None
        self._had_bytes = False
        self._stopping = threading.Event()

    def record(self, sensor: SensorConfig) -> None:
        """Whatever ends it, what has been read is kept."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self._stopping.set())
        values = {key: getattr(sensor, key) for key in ("name", "port", "format", "baud")}
        try:
            with serial.Serial(
                sensor.port, sensor.baud, timeout=READ_TIMEOUT_S, exclusive=True
            ) as port:
                time.sleep(SETTLE_S)
                self._parser.reset(mid_stream=port.in_waiting > 0)
                _tell(RECORDING, self._language, **values)
                is_whole = self._read(port)
            problem = UNREADABLE if self._had_bytes else SILENT
        except (OSError, termios.error, ValueError) as error:
            is_held = getattr(error, "errno", None) in (errno.EAGAIN, errno.EBUSY)
            is_whole, problem = False, HELD if is_held else LOST
            values["reason"] = explain(error, sensor.port).say(self._language)
        if not self._columns[0]:
            raise PibayesError(problem.say(self._language, **values))
        if not is_whole:
            _tell(CUT_SHORT, self._language)

    def finish(self) -> Floats:
        """Rows t, ax, ay and az, from time zero."""
        motion = np.array(self._columns)
        if self._is_counted() and (pace := self._pace):
            pace.conclude()
            # Silences keep their length.
            motion[0] += np.arange(motion.shape[1]) * (1 / pace.rate_hz - 1 / pace.stated_hz)
            if pace.rate_hz != pace.stated_hz:
                _tell(WRONG_RATE, self._language, real_hz=pace.rate_hz, stated_hz=pace.stated_hz)
        motion[0] -= motion[0, 0]
        return motion

    def _read(self, port: serial.Serial) -> bool:
        """False if the readings stopped early."""
        times, last_s, end_s = self._columns[0], time.monotonic(), float("inf")
        while not self._stopping.is_set() and len(times) < MAX_READINGS:
            chunk = port.read(port.in_waiting or 1)
            self._had_bytes |= bool(chunk)
            now_s = time.monotonic()
            if self._parser.clock:
                self._parser.clock.note_arrival(now_s)
            if readings := self._parser.feed(chunk):
                last_s, end_s = now_s, min(end_s, now_s + self._seconds)
                for column, name in zip(self._columns, COLUMNS, strict=True):
                    column.extend(readings[name].tolist())
                if self._pace:
                    self._pace.feed(len(readings["t"]), now_s)
            if now_s >= end_s:
                break
            if now_s - last_s >= ALERT_AFTER_S:
                return False
        return True

    def _is_counted(self) -> bool:
        return self._parser.clock is not None and self._parser.clock.is_used


def _tell(phrase: Message, language: Language, **values: object) -> None:
    print(phrase.say(language, **values), file=sys.stderr)
