"""How a log would be read, for someone to check and correct before anything is made of it."""

from dataclasses import dataclass

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.model.values import read_category
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.outages.entries import Problem
from pibayes_trainer.kinds.outages.headings import guess_headings
from pibayes_trainer.kinds.outages.log import line_name, read_log
from pibayes_trainer.reading import Table

_FIRST_ROWS = 10
_MAX_PROBLEMS = 50


@dataclass(frozen=True)
class LogPreview:
    headings: list[str]
    rows: dict[int, list[str | None]]
    """The first rows and those with a problem, by their place in the table, from 0."""
    lines: dict[int, str]
    """What the spreadsheet calls each of them, such as 12 or March!12."""
    row_count: int
    sheets: list[str]
    roles: dict[str, list[str]]
    """The headings taken for unit, symptom, reported, restored and state. See `Headings`."""
    missing: list[str]
    """Roles without which the log cannot be read."""
    units: list[str]
    """Each lift, once."""
    alike: list[list[str]]
    """To accept a group, map each later name to the first in `recipe.same`."""
    problems: list[Problem]
    error: PibayesError | None
    """What stops the log from being read. It is among the problems too."""
    notices: list[Message]


def preview(table: Table, recipe: Recipe) -> LogPreview:
    headings = guess_headings(table, {})
    alike, error, notices = [], None, table.notices
    units: dict[str | None, str] = {}
    try:
        headings = guess_headings(table, recipe.column)
        log = read_log(table, recipe, keep_urgent=True)
        alike, problems, notices = log.alike, log.problems[:_MAX_PROBLEMS], log.notices
        units = {read_category(f.unit): f.unit for f in (*log.strays, *log.faults) if f.unit}
    except PibayesError as raised:
        error, problems = raised, [_located(table, raised)]
    shown = {*range(min(len(table), _FIRST_ROWS)), *(p.row for p in problems if p.row is not None)}
    sheets = [] if table.sheets is None else table.sheets.unique(maintain_order=True).to_list()
    return LogPreview(
        table.names,
        {row: list(table.cells.row(row)) for row in sorted(shown)},
        {row: line_name(table, row) for row in sorted(shown)},
        len(table),
        sheets,
        {role: list(names) for role, names in headings._asdict().items()},
        headings.missing(),
        sorted(units.values()),
        alike,
        problems,
        error,
        notices,
    )


def _located(table: Table, error: PibayesError) -> Problem:
    """An error's `row` is the spreadsheet's number, which each sheet has."""
    values = error.message.values
    rows = [row for row, line in enumerate(table.lines) if line == values.get("row")]
    row = next((row for row in rows if table.where(row).say("en") in str(error)), None)
    column = values.get("column")
    return Problem(row, str(column) if column in table.names else None, error.message)
