"""`pibayes-trainer drift`."""

import argparse
from pathlib import Path

from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import LOG_KEYS, READING_KEYS, Recipe, add_options, with_options
from pibayes_trainer.commands import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or a shipped model's name")
    parser.add_argument(
        "source",
        metavar="DATA",
        type=Path,
        help="a table, a fault log, an index.csv of recordings, or a device's export (.json)",
    )
    parser.add_argument(
        "--out", dest="output", metavar="PAGE", type=Path, help="default: MODEL-drift.html, here"
    )
    add_options(parser, ("language", *READING_KEYS, *LOG_KEYS))


def run(arguments: argparse.Namespace) -> int:
    recipe = with_options(Recipe(), arguments)
    return show(jobs.drift(arguments.model, arguments.source, arguments.output, recipe))
