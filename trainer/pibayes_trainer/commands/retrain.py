"""`pibayes-trainer retrain MODEL SHEET... --out NEW.json`, or `retrain RECIPE.toml`."""

import argparse
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes_trainer import jobs
from pibayes_trainer.base.recipe import Recipe, add_options, read_recipe, with_options
from pibayes_trainer.commands import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="MODEL", help="a model file, a shipped model's name, or RECIPE.toml")
    add("sheets", metavar="SHEET", nargs="*", type=Path, help="an answered review sheet")
    add("--test", type=Path, metavar="DATA", help="also compare old and new on this labelled data")
    add("--force", action="store_true", help="save the model even if it is worse or untested")
    add("--weight", type=float, metavar="N", help="count each case as just N training rows")
    add("--cases-of", metavar="NAME", help="learn the cases of the model with this other name")
    add("--replaces", metavar="MODEL", help="for a recipe, the old model (default: its `out`)")
    add_options(parser, ("out", "window_days", "language", "encoding"))


def run(arguments: argparse.Namespace) -> int:
    if arguments.source.lower().endswith(".toml"):
        if arguments.sheets or arguments.cases_of or arguments.weight is not None:
            raise PibayesError("sheets, --weight and --cases-of go with a model, not a recipe.")
        return _refit(arguments)
    if not arguments.sheets or not arguments.out or arguments.replaces or arguments.window_days:
        raise PibayesError(
            "give MODEL SHEET... --out NEW.json. --replaces and --window-days go with a recipe."
        )
    result = jobs.retrain(
        arguments.source,
        arguments.sheets,
        with_options(Recipe(), arguments),
        weight=arguments.weight,
        cases_of=arguments.cases_of,
        test=arguments.test,
        force=arguments.force,
    )
    return show(result)


def _refit(arguments: argparse.Namespace) -> int:
    path = Path(arguments.source)
    written = read_recipe(path)
    recipe, replaced = with_options(written, arguments), arguments.replaces or written.out
    if not recipe.data or not replaced:
        raise PibayesError(
            "{path}: name the `data`, and the old model as `out` or --replaces.", path=path
        )
    return show(jobs.refit(replaced, recipe, path, test=arguments.test, force=arguments.force))
