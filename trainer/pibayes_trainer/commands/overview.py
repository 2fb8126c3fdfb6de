"""`pibayes-trainer overview`."""

import argparse
from pathlib import Path

from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import LOG_KEYS, READING_KEYS, Recipe, add_options, with_options
from pibayes_trainer.commands import show

_FOR_MODELS = ("urgent", "holidays", "workdays")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", type=Path, help="the fault log, as CSV or Excel")
    parser.add_argument(
        "--out", dest="output", metavar="FILE", type=Path, required=True, help="the .html to write"
    )
    log_keys = [key for key in LOG_KEYS if key not in _FOR_MODELS]
    add_options(parser, ("language", *log_keys, *READING_KEYS))


def run(arguments: argparse.Namespace) -> int:
    return show(jobs.overview(arguments.log, arguments.output, with_options(Recipe(), arguments)))
