"""`pibayes-trainer evaluate`."""

import argparse
import json
from pathlib import Path

from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import LOG_KEYS, READING_KEYS, Recipe, add_options, with_options
from pibayes_trainer.commands import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or a shipped model's name")
    parser.add_argument(
        "data",
        metavar="DATA",
        type=Path,
        help="a labelled table, a fault log, or an index.csv of recordings",
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_options(parser, ("label", "language", *READING_KEYS, *LOG_KEYS))


def run(arguments: argparse.Namespace) -> int:
    result = jobs.evaluate(arguments.model, arguments.data, with_options(Recipe(), arguments))
    if not arguments.json:
        return show(result)
    print(json.dumps(result.scores, ensure_ascii=False))
    return 0
