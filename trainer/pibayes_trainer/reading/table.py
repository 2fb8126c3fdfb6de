"""A table with named columns, which can say where each of its rows came from."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message, sentences
from pibayes.model.values import fold
from pibayes_trainer.base.dataset import Indices
from pibayes_trainer.reading.dates import Dates, date_order, parse_dates
from pibayes_trainer.reading.grid import LINE, AmbiguousError, spread
from pibayes_trainer.reading.names import match_column
from pibayes_trainer.reading.numbers import Numbers, decimal_mark, parse_numbers

_MAX_LISTED = 60
_RANGES = Message(
    "“{name}”: {example!r} (line {line}) is a range of local times. Its start is used or, for a "
    "time of restoring, its end. Such cells: {count:,}."
)
_OTHER_ORDER = Message(
    "Check the dates: those that could be read either way were read as {chosen}, as you chose, "
    "but others in the file can only be {shown}."
)
_OFFSETS = Message(
    "“{name}”: the end of {example!r} (line {line}) is read as a UTC offset. If it is a second "
    "time, write ~ in place of the last hyphen."
)


@dataclass(frozen=True)
class Table:
    path: Path
    cells: pl.DataFrame
    """Text as it was written, or null where a cell is blank."""
    lines: Indices
    is_hidden: NDArray[np.bool_]
    """Whether each row is hidden, or filtered out, in its sheet."""
    sheets: pl.Series | None = None
    """Each row's sheet, in a workbook."""
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    """These two settle what a column does not show by itself."""
    notices: list[Message] = field(default_factory=list)
    row_word: Message = LINE
    counts_from_1904: bool = False
    year: int | None = None
    """Of the oldest row, for dates that have none."""
    titles: dict[str, list[str]] = field(default_factory=dict)
    """The lines above the header, by sheet. A text file's sheet has an empty name."""
    captions: dict[str, dict[int, str]] = field(default_factory=dict)
    """Those lines and any later ones that fill a single cell, by sheet and line."""
    unread: dict[str, "Table"] = field(default_factory=dict)
    """The sheets that were passed over for their headings."""

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def names(self) -> list[str]:
        return self.cells.columns

    def line(self, row: int) -> Message:
        return self.row_word.filled(number=self.lines[row])

    def where(self, row: int) -> Message:
        if self.sheets is None:
            return Message("{path}, {line}", path=self.path, line=self.line(row))
        return Message(
            "{path}, sheet {sheet!r}, row {row}",
            path=self.path,
            sheet=self.sheets[row],
            row=self.lines[row],
        )

    def keep(self, mask: NDArray[Any]) -> "Table":
        sheets = None if self.sheets is None else self.sheets.filter(mask)
        cells, lines, is_hidden = self.cells.filter(mask), self.lines[mask], self.is_hidden[mask]
        return replace(self, cells=cells, lines=lines, is_hidden=is_hidden, sheets=sheets)

    def find(self, typed: str, option: Message | str) -> str:
        """The column that a user means by a name or a number, or an error that helps."""
        if name := match_column(typed, self.names):
            return name
        if typed.isdecimal() and len(typed) < 9 and 1 <= int(typed) <= len(self.names):
            return self.names[int(typed) - 1]
        folded = {fold(name): name for name in self.names}
        close = difflib.get_close_matches(fold(typed), folded, n=1)
        close += [key for key in folded if fold(typed) in key]
        hint = Message('Did you mean "{name}"?', name=folded[close[0]]) if close else ""
        raise PibayesError(
            "{path}: there is no column {typed!r} for {option}. {hint}",
            path=self.path,
            typed=typed,
            option=option,
            hint=sentences([hint, self.list_columns()]),
        )

    def find_any(self, spellings: Iterable[str]) -> str | None:
        """The column that has the first of these names to be present."""
        return next(filter(None, (match_column(name, self.names) for name in spellings)), None)

    def list_columns(self) -> Message:
        listed = [f"{place} {name}" for place, name in enumerate(self.names[:_MAX_LISTED], 1)]
        more = ", ..." if len(self.names) > _MAX_LISTED else ""
        return Message(
            "The columns, by number and name, are: {names}", names=", ".join(listed) + more
        )

    def numbers(self, name: str) -> Numbers:
        try:
            return parse_numbers(self.cells[name], self._settle_decimal)
        except AmbiguousError as error:
            raise self._located(name, error) from error

    def dates(self, name: str) -> Dates:
        """Adds a notice where a cell may hold two times."""
        cells = self.cells[name]
        try:
            dates = parse_dates(cells, self._settle_order, self.counts_from_1904)
        except AmbiguousError as error:
            raise self._located(name, error) from error
        if len(rows := dates.may_be_range.arg_true()):
            message = _RANGES if dates.offset_minutes[rows[0]] is None else _OFFSETS
            first = {"example": cells[rows[0]][:60], "line": self.lines[rows[0]]}
            self.notify(message.filled(name=name, count=len(rows), **first))
        return dates

    def notify(self, notice: Message) -> None:
        """Once, however often a column is read."""
        if notice not in self.notices:
            self.notices.append(notice)

    def _settle_order(self, _value: str) -> str | None:
        if self.date_order and self._shown_order not in (None, self.date_order):
            self.notify(_OTHER_ORDER.filled(chosen=self.date_order, shown=self._shown_order))
        return self.date_order or self._shown_order

    def _settle_decimal(self, value: str) -> str | None:
        if self.sheets is not None and "." in value:
            return "."  # A workbook's real numbers, whatever Excel shows.
        usual = "." if "." in value and self.separator != ";" else None
        return self.decimal_mark or usual

    @cached_property
    def _sample(self) -> pl.Series:
        count = max(5, 5000 // len(self.names))
        return pl.concat([spread(cells, count).alias("cell") for cells in self.cells])

    @cached_property
    def decimal_mark(self) -> str | None:
        return self.decimal or decimal_mark(self._sample)

    @cached_property
    def _shown_order(self) -> str | None:
        return date_order(self._sample)

    def _located(self, name: str, error: AmbiguousError) -> PibayesError:
        row = (self.cells[name] == error.value).arg_true()[0]
        return PibayesError(
            "{where}, column {name!r}: {error}",
            where=self.where(row),
            name=name,
            error=error,
            row=int(self.lines[row]),
            column=name,
        )
