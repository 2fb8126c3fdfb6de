"""`pibayes standby CONFIG [SENSOR] --minutes N|--end`: say that a sensor's silence is expected."""

import argparse
from datetime import datetime
from pathlib import Path

from pibayes.base.messages import Message
from pibayes.service.config import load_config
from pibayes.service.control import ask

UNTIL = Message(
    "{name}: on standby until {until:%H:%M}, or until it is switched off and on again. "
    "A fall that it sends still raises an alert."
)
WATCHED = Message("{name}: not on standby.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="the service's configuration")
    parser.add_argument("sensor", nargs="?", metavar="SENSOR", help="its name (default: all)")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--minutes", type=float, metavar="N", help="how long it will be silent")
    action.add_argument("--end", action="store_true", help="watch it again now")


def run(arguments: argparse.Namespace) -> int:
    config = load_config(arguments.config)
    minutes = 0 if arguments.end else arguments.minutes
    answer = ask(config.state_dir, "standby", sensor=arguments.sensor, minutes=minutes)
    for name, until in answer["standby_until"].items():
        end = until and datetime.fromisoformat(until)
        print((UNTIL if end else WATCHED).say(config.language, name=name, until=end))
    return 0
