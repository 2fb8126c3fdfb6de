"""The top of a table, for a page to show."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from pibayes.base.messages import Message
from pibayes_trainer.reading.table import Table

_ROWS = 8
_MAX_CELL_CHARACTERS = 500


@dataclass(frozen=True)
class FirstRows:
    headings: list[str]
    rows: list[list[str]]
    lines: list[int]
    """Where each row is in its file."""
    row_count: int
    own_columns: int
    """How many of the columns the file has. Any others were added."""
    notices: Sequence[Message]


def first_rows(table: Table, widened: pl.DataFrame | None = None) -> FirstRows:
    top = (table.cells if widened is None else widened).head(_ROWS)
    rows = [
        ["" if cell is None else str(cell)[:_MAX_CELL_CHARACTERS] for cell in row]
        for row in top.rows()
    ]
    lines = table.lines[:_ROWS].tolist()
    return FirstRows(top.columns, rows, lines, len(table), len(table.names), table.notices)
