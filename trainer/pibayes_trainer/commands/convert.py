"""`pibayes-trainer convert`."""

import argparse
from pathlib import Path

from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import (
    LOG_KEYS,
    READING_KEYS,
    Recipe,
    add_options,
    read_recipe,
    with_options,
)
from pibayes_trainer.commands import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", type=Path, help="a fault log, or its RECIPE.toml")
    parser.add_argument(
        "--out", dest="output", metavar="FILE.csv", type=Path, required=True, help="what to write"
    )
    add_options(parser, ("language", *LOG_KEYS, *READING_KEYS))


def run(arguments: argparse.Namespace) -> int:
    recipe_file = arguments.log if arguments.log.suffix.lower() == ".toml" else None
    recipe = read_recipe(recipe_file) if recipe_file else Recipe(data=(arguments.log,))
    return show(jobs.convert(with_options(recipe, arguments), arguments.output, recipe_file))
