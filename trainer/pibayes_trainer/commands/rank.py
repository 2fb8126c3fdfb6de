"""`pibayes-trainer rank`."""

import argparse
from pathlib import Path

from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import LOG_KEYS, READING_KEYS, Recipe, add_options, with_options
from pibayes_trainer.commands import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="a lift model's file, lift-priority, or auto to learn from the log if that is better",
    )
    parser.add_argument("log", metavar="LOG", type=Path, help="the fault log, as CSV or Excel")
    parser.add_argument(
        "--out",
        dest="output",
        metavar="FILE",
        type=Path,
        required=True,
        help=".xlsx, .html or .csv",
    )
    add_options(parser, ("language", "importance", "only_lifts", *LOG_KEYS, *READING_KEYS))


def run(arguments: argparse.Namespace) -> int:
    recipe = with_options(Recipe(), arguments)
    return show(jobs.rank(arguments.model, arguments.log, arguments.output, recipe))
