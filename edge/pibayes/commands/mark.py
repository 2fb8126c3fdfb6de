"""`pibayes mark CONFIG wrong|right|note|withdraw ID`, or `missed`: what really happened."""

import argparse
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.base.export_format import MARKS
from pibayes.base.messages import Message
from pibayes.service.config import load_config
from pibayes.service.control import ask, login_name

QUEUED = Message("Case {id}, from {time}, is in the review queue.")
REPEATED = Message("That is the same event as case {id}, from {time}. No second case was added.")
WITHDRAWN = Message("Case {id} is withdrawn. It will not be exported.")
RECORDED = Message("Recorded with alert {id}.")
NO_ROW = Message(
    "The sensor gave nothing to score near that time, so this case cannot train the model."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="the service's configuration")
    parser.add_argument("verdict", choices=MARKS)
    parser.add_argument(
        "id", nargs="?", metavar="ID", help="the alert's, or the case's to withdraw"
    )
    parser.add_argument("--minutes-ago", type=float, metavar="N", help="when it was missed")
    parser.add_argument("--sensor", help="which one missed it, if there are several")
    parser.add_argument("--model", help="which one missed it, if there are several")
    parser.add_argument("--note", help="what really happened")
    parser.add_argument("--by", metavar="NAME", help="who says so (default: your login)")


def run(arguments: argparse.Namespace) -> int:
    config = load_config(arguments.config)
    if (arguments.id is None) != (arguments.verdict == "missed"):
        raise PibayesError(
            "give an id after wrong, right, note or withdraw, and none after missed."
        )
    keys = ("verdict", "id", "minutes_ago", "sensor", "model", "note")
    request = {key: getattr(arguments, key) for key in keys}
    case = ask(config.state_dir, "mark", **request, by=arguments.by or login_name())
    if "features" not in case:
        words = WITHDRAWN if arguments.verdict == "withdraw" else RECORDED
        print(words.say(config.language, id=case["id"]))
        return 0
    print((REPEATED if case.get("is_repeat") else QUEUED).say(config.language, **case))
    if case["features"] is None:
        print(NO_ROW.say(config.language))
    return 0
