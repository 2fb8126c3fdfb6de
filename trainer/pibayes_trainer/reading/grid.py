"""A file's cells, before anything is known of what they mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes_trainer.base.dataset import Indices

MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000
MAX_CELL_CHARACTERS = 1_000_000
LINE, ROW = Message("line {number}"), Message("row {number}")


class Merged(NamedTuple):
    """Cells shown as one, whose value is stored in the first. Columns are counted from 0."""

    line: int
    last_line: int
    column: int
    last_column: int

    @property
    def area(self) -> int:
        return (self.last_line - self.line + 1) * (self.last_column - self.column + 1)


@dataclass(frozen=True)
class Grid:
    cells: pl.DataFrame
    """Text, or null where a cell is empty. Each column is named by its place, from 0."""
    lines: Indices
    """Each row's number as a spreadsheet shows it, counted from 1."""
    widths: Indices | None = None
    """How many cells each row had, if they differ."""
    sheet: str = ""
    row_word: Message = LINE
    """It is “row” where cells span lines, since the numbers are then not a text editor's."""
    merged: Sequence[Merged] = ()
    is_hidden: NDArray[np.bool_] | None = None
    counts_from_1904: bool = False
    """Whether a day number counts from 1904, as in workbooks from an old Mac."""


class AmbiguousError(PibayesError):
    """A value can be read in two ways, and its column does not settle which."""

    def __init__(self, value: str, problem: Message) -> None:
        super().__init__(problem, value=value)
        self.value = value


def tidy(cells: pl.Series) -> pl.Series:
    """Lower case, with ordinary digits, spaces and minus signs."""
    tidied = (
        pl.first()
        .str.normalize("NFKC")
        .str.replace_all(r"[\x{200b}-\x{200f}\x{feff}]", "")
        .str.replace_all("[−–‐]", "-")
        .str.replace_all(r"\s+", " ")
        .str.strip_chars()
        .str.replace('^\'|^="(.*)"$', "$1")  # How spreadsheets mark a cell as text.
        .str.to_lowercase()
    )
    return cells.to_frame().select(tidied).to_series()


def spread(cells: pl.Series, count: int = 1000) -> pl.Series:
    """Filled cells from the whole length of a column."""
    filled = cells.drop_nulls()
    return filled.gather_every(max(1, len(filled) // count))
