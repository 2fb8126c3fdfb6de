"""`pibayes-trainer app`."""

import argparse
import signal
import sys
from contextlib import suppress

from pibayes.base.command_line import user_language
from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes_trainer.app.running import running
from pibayes_trainer.app.settings import user_folder

_STARTED = Message(
    "pibayes is running. If no browser opens, copy the address above into one.\n"
    "Keep this window open while you work. To stop, press Quit on the page, or Ctrl+C here."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", metavar="N", type=int, default=0, help="the port to use, if it is free"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(arguments: argparse.Namespace) -> int:
    if not 0 <= arguments.port <= 65535:
        raise PibayesError("--port must be from 0 to 65535")
    language = user_language([])
    for ending in signal.Signals:  # Closing the window clears up, as Ctrl+C does.
        if ending.name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
            signal.signal(ending, signal.default_int_handler)
    with running(user_folder(), arguments.port, language) as app:
        print(app.address, flush=True)
        print(_STARTED.say(language), file=sys.stderr, flush=True)
        if not arguments.no_browser:
            app.open_browser()
        with suppress(KeyboardInterrupt):
            app.wait_for_quit()
    return 0
