"""`pibayes-trainer train`."""

import argparse
from pathlib import Path

from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import Recipe, add_options, read_recipe, with_options
from pibayes_trainer.commands import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        metavar="DATA",
        nargs="+",
        type=Path,
        help="a table, a lift fault log, the index.csv of a folder of recordings, or RECIPE.toml",
    )
    add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    first, *others = arguments.sources
    recipe_file = first if first.suffix.lower() == ".toml" and not others else None
    recipe = read_recipe(first) if recipe_file else Recipe(data=(first, *others))
    trained = jobs.train(with_options(recipe, arguments), recipe_file, for_command=True)
    show(trained)
    return show(jobs.report(trained, for_command=True))
