"""`pibayes demo`: the whole path, with no hardware."""

import argparse
import importlib
import os
import signal

from pibayes.base.errors import PibayesError
from pibayes.base.messages import LANGUAGES, Message
from pibayes.commands.recording_options import add_layout_arguments, read_layout
from pibayes.wire.motion_headings import Layout

SCENARIOS = ("falls", "lifts", "kiosk", "care")
"""Each is a module of `pibayes.commands.demo` with `play(language, speed) -> int`."""

MIN_SPEED, MAX_SPEED = 0.1, 1000
MAX_MINUTES = 1440
_OUT_OF_RANGE = Message("{option} must be from {low} to {high}.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scenario", nargs="?", choices=SCENARIOS, default="falls", help="default: falls"
    )
    parser.add_argument(
        "--recording", metavar="FILE", help="play this recording instead of the simulated signal"
    )
    parser.add_argument("--language", choices=LANGUAGES, default="en")
    parser.add_argument("--speed", type=float, default=1.0, help="times real time (default: 1)")
    parser.add_argument(
        "--minutes", type=float, help="kiosk and care: end after this long (default: 30)"
    )
    parser.add_argument(
        "--fall-after", type=float, metavar="SECONDS", help="kiosk: show a fall after this long"
    )
    add_layout_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if os.name != "posix":
        raise PibayesError("the demo does not run on Windows. Run it in WSL, or on the Pi.")
    if not MIN_SPEED <= arguments.speed <= MAX_SPEED:
        raise PibayesError(_OUT_OF_RANGE, option="--speed", low=MIN_SPEED, high=MAX_SPEED)
    if arguments.recording is not None and arguments.scenario != "falls":
        raise PibayesError("--recording is for the falls demo.")
    layout = read_layout(arguments)
    if arguments.recording is None and layout != Layout():
        raise PibayesError("the options for columns and units need --recording.")
    options = _timing_options(arguments)
    scenario = importlib.import_module(f"pibayes.commands.demo.{arguments.scenario}")
    # Unwind as for Ctrl-C, so that the service is never left running.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    if arguments.recording is None:
        return int(scenario.play(arguments.language, arguments.speed, **options))
    return int(
        scenario.play_recording(arguments.recording, layout, arguments.language, arguments.speed)
    )


def _timing_options(arguments: argparse.Namespace) -> dict[str, float]:
    limits = {"minutes": MAX_MINUTES, "fall_after": 60 * MAX_MINUTES}
    given = {name: value for name in limits if (value := getattr(arguments, name)) is not None}
    for name, value in given.items():
        option = f"--{name.replace('_', '-')}"
        if name == "minutes" and arguments.scenario not in ("kiosk", "care"):
            raise PibayesError("--minutes is for the kiosk demo and the care demo.")
        if name == "fall_after" and arguments.scenario != "kiosk":
            raise PibayesError("{option} is for the kiosk demo.", option=option)
        if not 0 <= value <= limits[name]:
            raise PibayesError(_OUT_OF_RANGE, option=option, low=0, high=limits[name])
    return given
