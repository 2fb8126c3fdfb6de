"""`pibayes-trainer rank`."""

import argparse
import sys
from pathlib import Path

from pibayes.base.messages import Message
from pibayes.kinds.load import load_model
from pibayes_trainer.base.recipe import LOG_KEYS, Recipe, add_options, with_options
from pibayes_trainer.kinds.outages.repair_list import as_table, check_units, rank_open_faults
from pibayes_trainer.kinds.outages.settings import read_log_for
from pibayes_trainer.reading.for_model import READING_KEYS
from pibayes_trainer.writing.files import check_output
from pibayes_trainer.writing.table import check_table_output, write_table

_SAVED = Message("Saved {path}. Open faults: {count:,}, of which urgent: {urgent:,}.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a lift model's file, or lift-priority")
    parser.add_argument("log", metavar="LOG", type=Path, help="the fault log, as CSV or Excel")
    parser.add_argument(
        "--out", dest="output", metavar="FILE", type=Path, required=True, help=".xlsx or .csv"
    )
    add_options(parser, ("language", "importance", *LOG_KEYS, *READING_KEYS))


def run(arguments: argparse.Namespace) -> int:
    model = load_model(arguments.model)
    asked = with_options(Recipe(), arguments)
    check_output(arguments.output, [arguments.log, Path(arguments.model)])
    check_table_output(arguments.output, 0, 0)
    log, recipe = read_log_for(model, arguments.log, asked, keep_urgent=True)
    check_units(log, list(asked.importance))
    print(*log.notices, sep="\n", file=sys.stderr)
    faults = rank_open_faults(model, log, recipe)
    write_table(arguments.output, as_table(model, log, faults, recipe), wrap=True)
    urgent = sum(fault.finding.severity == "urgent" for fault in faults)
    print(_SAVED.say(recipe.language, path=arguments.output, count=len(faults), urgent=urgent))
    return 0
