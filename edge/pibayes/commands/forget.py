"""`pibayes forget CONFIG WEARER`: delete a wearer's records from a watcher, or from a device."""

import argparse
import os
import sys
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message, listed
from pibayes.service.config import load_config
from pibayes.service.control import NotRunningError, ask
from pibayes.watch.config import WatchConfig, is_for_a_service, load_watch_config
from pibayes.watch.record.file import NO_JOURNAL, has_journal
from pibayes.watch.record.forget import forget_wearer
from pibayes.watch.record.values import text
from pibayes.watch.store import WatchStore

FROM_WATCHER = Message(
    "Deleted {wearer} from the watcher's record, with {alerts} alerts. Each device keeps its own "
    "copy until you run this with that device's configuration."
)
FROM_DEVICE = Message(
    "Deleted {wearer} from this device, with {alerts} alerts and {cases} marked cases. A watcher "
    "keeps its own copy until you run this with the watcher's configuration."
)
NOTHING = Message("Nothing is kept here for {wearer}. Check the spelling against the board.")
KEPT_IN = Message("These files may still hold a copy: {files}")
ELSEWHERE = Message(
    "Copies may remain on phones, in logs, Home Assistant, backups, exports and saved records. "
    "While a device's configuration names this wearer, new records are made."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config", type=Path, metavar="CONFIG", help="the watcher's configuration, or a service's"
    )
    parser.add_argument("wearer", metavar="WEARER", help="the name, as the board shows it")


def run(arguments: argparse.Namespace) -> int:
    config, wearer = load_watch_config(arguments.config), text(arguments.wearer)
    answers = []
    if is_for_a_service(arguments.config):
        answer = ask(load_config(arguments.config).state_dir, "forget_wearer", wearer=wearer)
        answers.append((FROM_DEVICE, {"was_known": answer["alerts"] or answer["cases"]} | answer))
    # A watcher may run on a service's configuration, too.
    if has_journal(config.state_dir):
        answers.append((FROM_WATCHER, _forget_at_watcher(config, wearer)))
    if not answers:
        raise PibayesError(NO_JOURNAL, path=config.state_dir)
    done = [words.filled(**answer) for words, answer in answers if answer["was_known"]]
    for words in done or [NOTHING]:
        print(words.say(config.language, wearer=wearer), file=sys.stdout if done else sys.stderr)
    if files := [file for _, answer in answers for file in answer["kept_in"]]:
        print(KEPT_IN.say(config.language, files=listed(files)))
    if done:
        print(ELSEWHERE.say(config.language))
    return 0 if done else 2


def _forget_at_watcher(config: WatchConfig, wearer: str) -> dict[str, Any]:
    if os.name == "posix":
        with suppress(NotRunningError):
            return ask(config.state_dir, "forget_wearer", wearer=wearer)
    with closing(WatchStore(config.state_dir)) as store:
        if store.failure:
            raise PibayesError(
                "{path}: cannot delete from it ({cause}). Stop the watcher, and try again.",
                path=config.state_dir,
                cause=store.failure,
            )
        return forget_wearer(store, wearer, partial(store.forget, "open"))
