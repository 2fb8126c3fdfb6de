"""`pibayes check CONFIG [--test-alert]`: try each part, and say what to fix."""

import argparse
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.commands.check.verdict import Verdict, fix
from pibayes.service.config import Config, load_config

ALL_WELL = Message("All is well.")
WELL_SO_FAR = Message("All that was tried is well. The notes say what could not be tried.")
TO_FIX = Message("Things to fix: {count}.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="the service's configuration")
    parser.add_argument(
        "--test-alert", action="store_true", help="also send an alert that is marked as a test"
    )


def run(arguments: argparse.Namespace) -> int:
    if os.name != "posix":
        raise PibayesError("the check does not run on Windows. Run it on the Pi.")
    config = load_config(arguments.config)
    marks: Counter[str] = Counter()
    for verdict in _try_each_part(config, arguments.test_alert):
        print(verdict.line(config.language), flush=True)
        marks[verdict.mark] += 1
    ending = TO_FIX if marks["fix"] else WELL_SO_FAR if marks["untried"] else ALL_WELL
    print(ending.say(config.language, count=marks["fix"]))
    return 2 if marks["fix"] else 0


def _try_each_part(config: Config, send_test_alert: bool) -> Iterator[Verdict]:
    from pibayes.commands.check import broker, machine, sensors, service
    from pibayes.service.clock import Clock
    from pibayes.service.control import NotRunningError, ask
    from pibayes.service.loop import command_loop

    plans, verdicts = sensors.check_models(config)
    yield from verdicts
    yield machine.check_clock(config, Clock())
    yield machine.check_state_dir(config)
    try:
        report = ask(config.state_dir, "health")
    except PibayesError as error:
        if not isinstance(error, NotRunningError) and os.path.isdir(config.state_dir):  # noqa: PTH112
            # A service may be running, and its ports and pins must be left to it.
            yield fix(error.message)
            return
    else:
        yield from service.check_service(config, report, send_test_alert=send_test_alert)
        return
    yield from sensors.check_signals(config, plans, command_loop())
    heard = {plan.config.name for plan in plans if plan.parser.readings + plan.parser.skipped}
    yield from broker.check_broker(config, heard, send_test_alert=send_test_alert)
    yield from machine.check_pins(config, switch_on=send_test_alert)
    yield from machine.check_user()
