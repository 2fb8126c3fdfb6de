"""`pibayes ack CONFIG [ID...]`: list the open alerts, or say that someone has responded."""

import argparse
import os
import sys
from pathlib import Path

from pibayes.alerts.lines import format_alert
from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.service.config import Whereabouts, load_config, salvage_whereabouts
from pibayes.service.control import SOCKET_NAME, ask, login_name
from pibayes.watch.config import is_for_a_service, load_watch_config

NONE_OPEN = Message("No alert is open.")
HOW = Message("To acknowledge one, give its id after the configuration; for all of them, --all.")
DONE = Message("Acknowledged {id}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config", type=Path, metavar="CONFIG", help="the service's configuration, or the watcher's"
    )
    parser.add_argument("ids", nargs="*", metavar="ID", help="with none, list the open alerts")
    parser.add_argument("--all", action="store_true", help="acknowledge every open alert")
    parser.add_argument("--by", metavar="NAME", help="who responded (default: your login)")


def run(arguments: argparse.Namespace) -> int:
    config = _find(arguments.config)
    ids = arguments.ids
    if not ids:
        alerts = ask(config.state_dir, "open")["alerts"]
        if not alerts or not arguments.all:
            for alert in alerts:
                print(alert["id"], format_alert(alert, config.language))
            print((HOW if alerts else NONE_OPEN).say(config.language), file=sys.stderr)
            return 0
        ids = [alert["id"] for alert in alerts]
    by = arguments.by or login_name()
    for alert_id in ids:
        ask(config.state_dir, "ack", id=alert_id, by=by)
        print(DONE.say(config.language, id=alert_id))
    return 0


def _find(path: Path) -> Whereabouts:
    """A mistake in the file of a running service must not keep an alarm sounding."""
    try:
        config = (load_config if is_for_a_service(path) else load_watch_config)(path)
    except PibayesError:
        if (found := salvage_whereabouts(path)) and os.path.exists(found.state_dir / SOCKET_NAME):  # noqa: PTH110
            return found
        raise
    return Whereabouts(config.state_dir, config.language)
