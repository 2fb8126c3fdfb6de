"""`pibayes-trainer convert`."""

import argparse
import csv
import io
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.kinds.outages.extractor import COLUMNS
from pibayes.kinds.outages.safety import SafetyRule
from pibayes.kinds.outages.same_fault import wording_of
from pibayes.model.values import read_category
from pibayes_trainer.base.recipe import LOG_KEYS, Recipe, add_options, read_recipe, with_options
from pibayes_trainer.kinds.outages.log import Log, open_log, read_log
from pibayes_trainer.kinds.outages.settings import with_settings
from pibayes_trainer.reading.for_model import READING_KEYS
from pibayes_trainer.writing.files import check_output, write_file

_SAVED = Message("Saved {path}. Faults: {count:,}.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", type=Path, help="a fault log, or its RECIPE.toml")
    parser.add_argument(
        "--out", dest="output", metavar="FILE.csv", type=Path, required=True, help="what to write"
    )
    add_options(parser, ("language", *LOG_KEYS, *READING_KEYS))


def run(arguments: argparse.Namespace) -> int:
    source, output = arguments.log, arguments.output
    is_recipe = source.suffix.lower() == ".toml"
    recipe = read_recipe(source) if is_recipe else Recipe(data=(source,))
    recipe = with_settings(with_options(recipe, arguments))
    if len(recipe.data) != 1:
        raise PibayesError('{source}: name one log, as in: data = "faults.xlsx"', source=source)
    if output.suffix.lower() != ".csv":
        raise PibayesError("{path}: give a name that ends in .csv", path=output)
    check_output(output, [source, *recipe.data])
    log = read_log(open_log(recipe.data[0], recipe), recipe, keep_urgent=True)
    _check_strays(log, recipe)
    print(*log.notices, sep="\n", file=sys.stderr)
    text = io.StringIO()
    csv.writer(text).writerows([COLUMNS, *(map(_as_text, event) for event in _events(log))])
    write_file(output, text.getvalue().encode("utf-8"))
    print(_SAVED.say(recipe.language, path=output, count=len(log.faults)))
    return 0


def _events(log: Log) -> Iterator[tuple[str | None, ...]]:
    """The Pi tells a lift's faults of one time apart by their words, so each gets its own."""
    for _, group in groupby(log.faults, lambda f: (f.reported_s, read_category(f.unit))):
        faults, used = list(group), set[str | None]([None])
        for fault in faults:
            symptom = fault.symptom
            while len(faults) > 1 and wording_of(symptom) in used:
                symptom = f"({fault.number + 1}) {symptom or ''}".strip()
            used.add(wording_of(symptom))
            yield fault.unit, fault.reported, symptom, fault.restored


def _check_strays(log: Log, recipe: Recipe) -> None:
    """The Pi's log cannot hold a row with no lift or time, and must not lose an urgent one."""
    safety = SafetyRule(recipe.urgent)
    for stray in log.strays:
        if not stray.restored and (words := safety.match(stray.symptom)):
            raise PibayesError(
                "{where}: this open fault is urgent ({words}), but has no lift or no readable "
                "report time. Fill them in, or say when it was restored.",
                where=log.table.where(stray.row),
                words=words,
            )
    if log.strays and not log.faults:
        raise PibayesError(
            "{where}: no row has both a lift and a report time such as 2027-03-01 14:30. Name "
            "their columns with --column.",
            where=log.table.where(log.strays[0].row),
        )


def _as_text(cell: str | None) -> str | None:
    """A leading space keeps a spreadsheet from running the cell, and the extractor drops it."""
    return f" {cell}" if cell and cell[0] in "=+-@" else cell
