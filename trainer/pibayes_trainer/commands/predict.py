"""`pibayes-trainer predict`."""

import argparse
from pathlib import Path

from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import READING_KEYS, Recipe, add_options, with_options
from pibayes_trainer.commands import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or a shipped model's name")
    parser.add_argument("data", metavar="DATA", type=Path, help="a CSV, TSV or Excel table")
    parser.add_argument(
        "--out", dest="output", metavar="FILE", type=Path, required=True, help=".csv or .xlsx"
    )
    add_options(parser, ("language", *READING_KEYS))


def run(arguments: argparse.Namespace) -> int:
    recipe = with_options(Recipe(), arguments)
    return show(jobs.predict(arguments.model, arguments.data, arguments.output, recipe))
