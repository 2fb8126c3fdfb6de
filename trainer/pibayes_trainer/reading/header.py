"""Finds the column names among a table's first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pibayes_trainer.base.dataset import Indices
from pibayes_trainer.reading.dates import looks_like_time
from pibayes_trainer.reading.grid import tidy
from pibayes_trainer.reading.names import name_key
from pibayes_trainer.reading.numbers import looks_like_number

HEAD_ROWS = 120
_MAX_TITLE_ROWS = 30
_MAX_SUBHEADINGS = 3
_NO_VALUE = r"^(?:[-—?./*_ ]*|#.*|n/?a|nan|null|none|unknown|missing|无|未知|未测)$"
_UNIT_MARK = re.compile(r"[-—/]*|[(\[【]\D.*[)\]】]")


class Header(NamedTuple):
    row: int | None
    first_data_row: int


class Head:
    """The first rows that are not empty, and what each cell looks like."""

    def __init__(self, cells: pl.DataFrame, lines: Indices) -> None:
        self.rows = cells.rows()
        self.lines = lines[: cells.height]
        flat = pl.Series([cell for row in self.rows for cell in row], dtype=pl.String)
        distinct = flat.drop_nulls().unique()

        def each(values: pl.Series, blank: str | bool) -> np.ndarray:
            found = flat.replace_strict(distinct, values, default=blank)
            return found.to_numpy().reshape(cells.shape)

        keys = tidy(distinct)
        self.keys = each(keys, "")
        self.filled = self.keys != ""
        self.has_value = each(~keys.str.contains(_NO_VALUE), False)
        self.figures = each(looks_like_number(distinct) | looks_like_time(distinct), False)
        lower = slice(cells.height // 3, None)
        self.holds_figures = self.figures[lower].sum(0) > 0.6 * self.filled[lower].sum(0)

    def find_header(self, expected: Sequence[str]) -> Header:
        """`expected` holds names that the header probably has."""
        counts = self.filled.sum(1)
        top = range(min(len(self.rows), _MAX_TITLE_ROWS))
        enough = min(counts.max(), max(2, np.median(counts[len(counts) // 3 :]) * 0.6))
        wide = [row for row in top if counts[row] >= enough] or [0]
        first_data = next((row for row in wide if self._is_data(row)), None)
        wanted = {name_key(name) for name in expected if not name.isdecimal()}
        for row in top:
            places = [i for i, key in enumerate(self.keys[row]) if name_key(key) in wanted]
            if row in wide and places and not self._recurs(row)[places].all():
                return self.header_at(row)
        above = [row for row in wide if first_data is None or row < first_data]
        if not above:  # A line such as "Printed, 2024-03-01" looks like data, but is narrower.
            above = [r for r in wide[1:6] if counts[r] > counts[wide[0]] and self._is_heading(r)]
        if not above:
            return Header(None, wide[0])
        fullest = [row for row in above if counts[row] == counts[above].max()]
        # Lines such as "Site, Block A" can be as full as the header, but a gap follows them.
        after_gap = [r for r in fullest[1:] if self.lines[r] > self.lines[r - 1] + 1]
        if after_gap and first_data is not None and after_gap[-1] - fullest[0] > 1:
            return self.header_at(after_gap[-1])
        return self.header_at(fullest[0])

    def header_at(self, row: int) -> Header:
        end = row + 1
        while end < min(len(self.rows) - 1, row + 1 + _MAX_SUBHEADINGS) and self._is_heading(end):
            end += 1
        return Header(row, end)

    def names(self, header: Header) -> list[str]:
        """Blank and repeated names are completed from the other heading rows, or numbered."""
        names = [""] * self.keys.shape[1]
        if header.row is not None:
            names = self._words(header.row)
            for row in range(header.row + 1, header.first_data_row):
                names = _with_subheadings(names, self._words(row))
            if header.row and self.filled[header.row - 1].sum() > 1:
                names = _with_groups(names, self._words(header.row - 1))
        taken: Counter[str] = Counter()
        for place, name in enumerate(names):
            name = unique = name or f"column {place + 1}"
            while taken[unique.lower()]:
                taken[name.lower()] += 1
                unique = f"{name} ({taken[name.lower()]})"
            taken[unique.lower()] += 1
            names[place] = unique
        return names

    def _words(self, row: int) -> list[str]:
        return [" ".join((cell or "").replace("\ufeff", "").split()) for cell in self.rows[row]]

    def _recurs(self, row: int) -> np.ndarray:
        """Which of a row's cells appear again below it, other than in a copy of the row."""
        same = self.keys[row + 1 :] == self.keys[row]
        return np.asarray(same[~same.all(1)].any(0) & self.filled[row])

    def _is_data(self, row: int) -> bool:
        recurs = self._recurs(row)
        like_data = np.where(self.holds_figures, self.figures[row], recurs)
        like_names = self.holds_figures & self.filled[row] & ~self.figures[row] & ~recurs
        lone_words = ~self.holds_figures & self.filled[row] & ~recurs
        return bool(like_data.sum() > like_names.sum() + lone_words.sum() / 2)

    def _is_heading(self, row: int) -> bool:
        """A row of units or explanations has words where the rows below it hold figures."""
        keys, below = self.keys[row], slice(max(row + 1, len(self.rows) // 3), None)
        holds_figures = self.figures[below].sum(0) > 0.6 * self.has_value[below].sum(0)
        is_word = self.has_value[row]
        if (self.figures[row] & holds_figures).any() or (self._recurs(row) & is_word).any():
            return False
        # Dashes for "no unit", and brackets, need no figures below to give them away.
        is_marked = np.array([bool(_UNIT_MARK.fullmatch(key)) for key in keys])
        if is_marked.all():
            return True
        # “Lift 3” above “Lift 1” is a case, however oddly its figures are written.
        others = np.flatnonzero(is_word & ~is_marked & ~holds_figures)
        if any(shape(keys[at]) in map(shape, self.keys[row + 1 :, at]) for at in others):
            return False
        return bool((is_word & (holds_figures if len(others) < 2 else self.holds_figures)).any())


def shape(key: str) -> str:
    """The same for cells that differ only in their figures."""
    return re.sub("[0-9]+", "0", key)


def _with_subheadings(names: list[str], below: list[str]) -> list[str]:
    """A merged cell leaves its name in the first of its columns and blanks in the rest."""
    joined, group = [], ""
    for place, (name, part) in enumerate(zip(names, below, strict=True)):
        is_merged = not name or (names[place + 1 : place + 2] == [""] and bool(below[place + 1]))
        group = name or group
        joined.append(f"{group} {part}".strip() if is_merged and part else name)
    return joined


def _with_groups(names: list[str], above: list[str]) -> list[str]:
    counts, joined, group = Counter(names), [], ""
    for name, heading in zip(names, above, strict=True):
        group = heading or group
        joined.append(f"{group} {name}".strip() if name and counts[name] > 1 else name or heading)
    return joined
