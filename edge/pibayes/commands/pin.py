"""`pibayes pin [CONFIG]`: set or reset the PIN of the page's staff views."""

import argparse
import getpass
import sys
from pathlib import Path

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.messages import Language, Message
from pibayes.page.pin import set_pin, tidy
from pibayes.service.config import INSTALLED_CONFIG, Config, load_config
from pibayes.watch.config import is_for_a_service, load_watch_config

ASK = Message("New PIN (6 to 12 digits): ")
ASK_AGAIN = Message("The same again: ")
DONE = Message("The PIN is set. Everyone is signed out, and any lock-out is over.")
NO_PAGE = Message(
    "The page is off. Add the line [kiosk] at the end of {path}, and restart the service."
)
NO_BOARD = Message(
    "The board is off. Add the line [board] at the end of {path}, and restart the watcher."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config", nargs="?", type=Path, default=INSTALLED_CONFIG, metavar="CONFIG",
        help="the service's configuration, or the watcher's (default: %(default)s)",
    )  # fmt: skip


def run(arguments: argparse.Namespace) -> int:
    path = arguments.config
    config = load_config(path) if is_for_a_service(path) else load_watch_config(path)
    try:
        config.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise PibayesError(
            "{path}: cannot be made ({cause}). Put sudo before the command.",
            path=config.state_dir,
            cause=os_cause(error),
        ) from error
    set_pin(config.state_dir, _read_new_pin(config.language))
    print(DONE.say(config.language))
    page, hint = (config.kiosk, NO_PAGE) if isinstance(config, Config) else (config.board, NO_BOARD)
    if page is None:
        print(hint.say(config.language, path=config.path), file=sys.stderr)
    return 0


def _read_new_pin(language: Language) -> str:
    """Never an argument, which would stay in the shell's history."""
    if not sys.stdin.isatty():
        return sys.stdin.buffer.readline(200).decode("utf-8-sig", errors="replace")
    try:
        first, second = (getpass.getpass(ask.say(language)) for ask in (ASK, ASK_AGAIN))
    except EOFError as error:
        raise PibayesError("no PIN was typed. Nothing was changed.") from error
    if tidy(first) != tidy(second):
        raise PibayesError("the two PINs differ. Nothing was changed; try again.")
    return first
