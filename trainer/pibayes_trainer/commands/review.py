"""`pibayes-trainer review EXPORT... --out SHEET`."""

import argparse
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

import fastexcel

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.kinds.load import load_model, shipped_models
from pibayes_trainer.base.recipe import Recipe, add_options, with_options
from pibayes_trainer.retraining.answers import answer_choices
from pibayes_trainer.retraining.exports import read_cases
from pibayes_trainer.retraining.layout import write_sheet
from pibayes_trainer.retraining.sheet import Entry, read_sheet
from pibayes_trainer.writing.files import check_output
from pibayes_trainer.writing.table import check_table_output

_SAVED = Message(
    "Saved {path}. Cases: {total}. New: {new}. Waiting for an answer: {waiting}.\n"
    "Answer in the first column, save, and then run:\n"
    '  pibayes-trainer retrain {model} "{path}" --out new.json'
)
_CHOICES = Message("Answers for the model {name}: {choices}")
_EMPTY = Message("The exports hold no cases, so there is no sheet.")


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
    path, recipe = arguments.path, with_options(Recipe(), arguments)
    check_output(path, arguments.exports)
    check_table_output(path, 0, 0)
    cases = [case for export in arguments.exports for case in read_cases(export)]
    latest = {case.key: case for case in sorted(cases, key=lambda case: case.marked)}
    entries, language = read_sheet(path, recipe) if path.exists() else ([], recipe.language)
    language = recipe.language if arguments.language else language
    if path.exists() and path.suffix.lower() == ".xlsx":
        _check_is_one_sheet(path)
    for place, entry in enumerate(entries):
        if (case := latest.get(entry.case.key)) and case.marked > entry.case.marked:
            entries[place] = replace(entry, case=case)
    known = {entry.case.key for entry in entries}
    new = [case for key, case in latest.items() if key not in known]
    entries += map(Entry, sorted(new, key=lambda case: (case.time, case.key)))
    if not entries:
        print(_EMPTY.say(language))
        return 0
    names = sorted({entry.case.model for entry in entries})
    sources = [*(name for name in names if name in shipped_models()), *arguments.model]
    models = {model.name: model for model in map(load_model, sources)}
    zone = ZoneInfo(recipe.timezone) if recipe.timezone else None
    write_sheet(path, entries, models, language, zone)
    waiting = sum(not entry.answer for entry in entries)
    model = f'"{sources[-1]}"' if len(names) == 1 and sources else "MODEL"
    counts = {"total": len(entries), "new": len(new), "waiting": waiting}
    print(_SAVED.say(language, path=path, model=model, **counts))
    for name in names:
        choices = " / ".join(answer_choices(models.get(name), language))
        print(_CHOICES.say(language, name=name, choices=choices))
    return 0


def _check_is_one_sheet(path: Path) -> None:
    if len(fastexcel.read_excel(path).sheet_names) > 1:
        raise PibayesError(
            "{path}: has further worksheets, which would be lost. Move them to another workbook.",
            path=path,
        )
