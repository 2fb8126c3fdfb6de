"""`pibayes reload CONFIG`: have the running service take up added, changed and removed sensors."""

import argparse
import sys
import time
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message, listed, sentences
from pibayes.features.reload.reloader import NEEDS_RESTART, Differences
from pibayes.service.config import load_config, salvage_whereabouts
from pibayes.service.control import NotRunningError, ask

POLL_S = 0.05

NO_CHANGE = Message("No sensor has changed.")
MOVED = Message('If you have changed "state_dir", restart it instead.')


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="the service's configuration")


def run(arguments: argparse.Namespace) -> int:
    path = arguments.config
    # The service judges the file, so that its health too says if it is wrong.
    service = salvage_whereabouts(path) or load_config(path)
    try:
        found = ask_to_reload(service.state_dir, path)
    except NotRunningError as error:
        load_config(path)  # A mistake in it may be the reason.
        raise PibayesError(sentences([error.message, MOVED])) from error
    language = service.language
    for line in found.of_sensors() or [NO_CHANGE]:
        print(line.say(language))
    if found.need_restart:
        print(NEEDS_RESTART.say(language, keys=listed(found.need_restart)), file=sys.stderr)
    return 0


def ask_to_reload(state_dir: Path, path: Path, *, only_compare: bool = False) -> Differences:
    begun = ask(state_dir, "reload", path=str(path.absolute()), only_compare=only_compare)
    while not (outcome := ask(state_dir, "reload_outcome", **begun)).pop("is_done"):
        time.sleep(POLL_S)
    return Differences(**outcome)
