"""`pibayes-trainer evaluate`."""

import argparse
import json
from pathlib import Path

from pibayes.kinds.load import load_model
from pibayes_trainer.base.recipe import LOG_KEYS, Recipe, add_options, with_options
from pibayes_trainer.kinds import find_trainer
from pibayes_trainer.reading.for_model import READING_KEYS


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
    model = load_model(arguments.model)
    recipe = with_options(Recipe(kind=model.kind), arguments)
    outcome = find_trainer(model.kind).evaluate(model, arguments.data, recipe)
    if arguments.json:
        print(json.dumps(outcome.scores, ensure_ascii=False))
    else:
        print("\n".join(outcome.summary))
    return 0
