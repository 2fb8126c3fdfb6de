"""`pibayes-trainer template`."""

import argparse
from pathlib import Path

from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import Recipe, add_options, with_options
from pibayes_trainer.commands import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", dest="output", metavar="FILE.xlsx", type=Path, required=True, help="a new file"
    )
    add_options(parser, ("language",))


def run(arguments: argparse.Namespace) -> int:
    return show(jobs.template(arguments.output, with_options(Recipe(), arguments).language))
