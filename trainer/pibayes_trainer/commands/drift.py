"""`pibayes-trainer drift`."""

import argparse
import sys
from pathlib import Path

from pibayes.base.errors import ModelError, PibayesError
from pibayes.base.messages import Message
from pibayes.drift.profile import read_profile
from pibayes.kinds import find_kind
from pibayes.kinds.load import load_model
from pibayes_trainer.base.recipe import LOG_KEYS, Recipe, add_options, with_options
from pibayes_trainer.drift.page import render_page, summarise
from pibayes_trainer.drift.samples import read_samples
from pibayes_trainer.reading.for_model import READING_KEYS
from pibayes_trainer.report import is_report
from pibayes_trainer.writing.files import check_output, write_file

_SAVED = Message("Open the plots in a browser: {path}")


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
    model = load_model(arguments.model)
    if model.kind == "walks":
        raise PibayesError(
            "{model} scores visitors, who differ from day to day, so it has no drift check. "
            "To see whether it suits yours: pibayes-trainer evaluate MODEL VISITS.csv",
            model=arguments.model,
        )
    try:
        profile = read_profile(model, find_kind(model.kind))
    except ModelError as error:
        raise PibayesError(
            "{model}: {error}. Train it again.", model=arguments.model, error=error
        ) from error
    if not profile:
        raise PibayesError(
            "{model} holds nothing to compare with. Train it again, on 30 rows or more.",
            model=arguments.model,
        )
    page = arguments.output or Path(f"{Path(arguments.model).stem}-drift.html")
    check_output(page, [arguments.source, Path(arguments.model)])
    if not arguments.output and page.exists() and not is_report(page):
        raise PibayesError(
            "{page} is not a pibayes page, and would be lost. Give --out.", page=page
        )
    recipe = with_options(Recipe(kind=model.kind), arguments)
    samples = read_samples(model, profile, arguments.source, recipe)
    for notice in (notice for sample in samples for notice in sample.notices):
        print(notice, file=sys.stderr)
    write_file(page, render_page(model.name, samples, recipe.language).encode("utf-8"))
    print(*summarise(samples, recipe.language), _SAVED.say(recipe.language, path=page), sep="\n")
    return 0
