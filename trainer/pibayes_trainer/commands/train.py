"""`pibayes-trainer train`."""

import argparse
import sys
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes_trainer.base.recipe import Recipe, add_options, read_recipe, with_options
from pibayes_trainer.kinds import find_trainer
from pibayes_trainer.report import is_report, render_report
from pibayes_trainer.writing.files import check_output, write_file
from pibayes_trainer.writing.model_file import save_model

_SAVED = Message("Saved {path}")
_REPORTED = Message("Open the report in a browser: {path}")
_NO_REPORT = Message("A {kind} model has no report.")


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
    is_recipe = first.suffix.lower() == ".toml" and not others
    recipe = read_recipe(first) if is_recipe else Recipe(data=(first, *others))
    recipe = with_options(recipe, arguments)
    if not recipe.data:
        raise PibayesError(
            '{first}: name the data to train on, as in: data = "table.csv"', first=first
        )
    if recipe.out is None:
        raise PibayesError("name the model to write: --out model.json, or `out` in a recipe")
    check_output(recipe.out, [first, *recipe.data])
    report = _report_path(recipe, recipe.out, [first, *recipe.data])
    document, outcome = find_trainer(recipe.kind).train(recipe)
    origin = {"recipe": recipe.choices(), "scores": outcome.scores}
    document["origin"] = document.get("origin", {}) | origin
    save_model(document, recipe.out)
    print(*outcome.summary, _SAVED.say(recipe.language, path=recipe.out), sep="\n", flush=True)
    if report and outcome.study:
        write_file(report, render_report(outcome.study, outcome.summary).encode("utf-8"))
        print(_REPORTED.say(recipe.language, path=report))
    elif report and recipe.report:
        print(_NO_REPORT.say(recipe.language, kind=recipe.kind), file=sys.stderr)
    return 0


def _report_path(recipe: Recipe, model: Path, inputs: list[Path]) -> Path | None:
    if recipe.no_report:
        return None
    path = recipe.report or model.with_suffix(".html")
    if path.resolve() == model.resolve():
        raise PibayesError(
            "{path} would be both model and report. Name another with --report.", path=path
        )
    check_output(path, inputs)
    if recipe.report is None and path.exists() and not is_report(path):
        raise PibayesError(
            "{path} is not a pibayes report, and would be lost. Name the report with "
            "--report, or give --no-report.",
            path=path,
        )
    return path
