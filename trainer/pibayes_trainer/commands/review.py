"""`pibayes-trainer review EXPORT... --out SHEET`."""

import argparse
from pathlib import Path

from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import Recipe, add_options, with_options
from pibayes_trainer.commands import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "exports", metavar="EXPORT", nargs="+", type=Path, help="a file from `pibayes export`"
    )
    parser.add_argument(
        "--out", dest="path", required=True, type=Path, metavar="SHEET",
        help="an .xlsx or .csv file to write, or to add to",
    )  # fmt: skip
    parser.add_argument(
        "--model", action="append", default=[], help="a model of your own, to offer its labels"
    )
    add_options(parser, ("language", "timezone", "encoding"))


def run(arguments: argparse.Namespace) -> int:
    result = jobs.review(
        arguments.exports,
        arguments.path,
        with_options(Recipe(), arguments),
        models=arguments.model,
        keep_language=not arguments.language,
    )
    return show(result)
