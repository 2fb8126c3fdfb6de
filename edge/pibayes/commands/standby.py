"""`pibayes standby CONFIG [SENSOR] --minutes N|--away|--end`: say that silence is expected."""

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
AWAY = Message(
    "{name}: away until you give --end, or its readings come back after a silence. "
    "A fall that it sends still raises an alert."
)
WATCHED = Message("{name}: not on standby.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="the service's configuration")
    parser.add_argument("sensor", nargs="?", metavar="SENSOR", help="its name (default: all)")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--minutes", type=float, metavar="N", help="how long it will be silent")
    action.add_argument("--away", action="store_true", help="its wearer is out, for any time")
    action.add_argument("--end", action="store_true", help="watch it again now")


def run(arguments: argparse.Namespace) -> int:
    config = load_config(arguments.config)
    minutes = 0 if arguments.end else arguments.minutes
    request = {"away": True} if arguments.away else {"minutes": minutes}
    answer = ask(config.state_dir, "standby", sensor=arguments.sensor, **request)
    for name, until in answer["standby_until"].items():
        end = until and datetime.fromisoformat(until)
        message = AWAY if answer["away_since"][name] else UNTIL if end else WATCHED
        print(message.say(config.language, name=name, until=end))
    return 0
