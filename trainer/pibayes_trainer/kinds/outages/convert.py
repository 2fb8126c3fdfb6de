"""A fault log as the CSV file that the Pi reads."""

import csv
import io
from collections.abc import Iterator
from itertools import groupby

from pibayes.base.errors import PibayesError
from pibayes.kinds.outages.extractor import COLUMNS
from pibayes.kinds.outages.faults import wording_of
from pibayes.kinds.outages.safety import SafetyRule
from pibayes.model.values import read_category
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.outages.log import Log


def as_csv(log: Log, recipe: Recipe) -> bytes:
    _check_strays(log, recipe)
    text = io.StringIO()
    csv.writer(text).writerows([COLUMNS, *(map(_as_text, event) for event in _events(log))])
    return text.getvalue().encode("utf-8")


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
