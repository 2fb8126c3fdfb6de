"""`pibayes-trainer predict`."""

import argparse
import sys
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.kinds.load import load_model
from pibayes_trainer.base.recipe import Recipe, add_options, with_options
from pibayes_trainer.kinds.table.predictions import HEADINGS, with_predictions
from pibayes_trainer.reading.for_model import READING_KEYS, read_for_model
from pibayes_trainer.writing.files import check_output
from pibayes_trainer.writing.table import check_table_output, write_table

_SAVED = Message("Saved {path}, with {rows:,} rows.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or a shipped model's name")
    parser.add_argument("data", metavar="DATA", type=Path, help="a CSV, TSV or Excel table")
    parser.add_argument(
        "--out", dest="output", metavar="FILE", type=Path, required=True, help=".csv or .xlsx"
    )
    add_options(parser, ("language", *READING_KEYS))


def run(arguments: argparse.Namespace) -> int:
    model = load_model(arguments.model)
    if model.kind == "outages":
        raise PibayesError(
            "{model} ranks lift faults. Use: pibayes-trainer rank MODEL LOG --out FILE",
            model=arguments.model,
        )
    recipe = with_options(Recipe(), arguments)
    check_output(arguments.output, [arguments.data, Path(arguments.model)])
    table = read_for_model(model, arguments.data, recipe)
    check_table_output(arguments.output, len(table), len(table.names) + len(HEADINGS))
    answered = with_predictions(model, table, recipe)
    for notice in table.notices:
        print(notice, file=sys.stderr)
    # The Excel that saved semicolons expects them back.
    separator = ";" if table.separator == ";" else ","
    decimal_comma = separator == ";" and table.decimal_mark != "."
    write_table(arguments.output, answered, separator, decimal_comma=decimal_comma)
    print(_SAVED.say(recipe.language, path=arguments.output, rows=len(table)))
    return 0
