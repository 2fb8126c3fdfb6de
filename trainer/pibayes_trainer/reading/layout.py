"""Separates a table's rows from the titles, headings, totals and notes around them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes_trainer.base.dataset import Indices
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.reading.asides import find_asides
from pibayes_trainer.reading.grid import Grid, Merged
from pibayes_trainer.reading.header import HEAD_ROWS, Head, Header
from pibayes_trainer.reading.table import Table

_NO_HEADER = Message(
    "{file} has no header, so its columns are numbered. If it has one, give --header-row."
)
_SKIPPED = Message("{file}: lines left out as titles, headings, totals or notes: {lines}.")
_HIDDEN = Message(
    "{file}: these rows are hidden or filtered out in the sheet: {lines}. They are read too, so "
    "delete any that do not count."
)
_SHORT = Message("{file}: lines with too few cells, whose last columns count as empty: {lines}.")


def list_lines(lines: Sequence[int] | np.ndarray) -> str:
    listed = ", ".join(map(str, lines[:8]))
    return f"{listed}, ... ({len(lines):,})" if len(lines) > 8 else listed


def lay_out(path: Path, grid: Grid, recipe: Recipe, expected: Sequence[str]) -> Table | None:
    """None if every cell is empty."""
    if grid.cells.is_empty():
        return None
    cells = grid.cells.select(pl.when(pl.all().str.strip_chars() != "").then(pl.all()))
    is_used = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    if not is_used.any():
        return None
    cells = cells.select(c.name for c in cells if c.count()).filter(is_used)
    lines = grid.lines[is_used]
    head = Head(cells.head(HEAD_ROWS), lines)
    header = _choose_header(path, head, recipe.header_row, expected)
    file = f"{path.name} ({grid.sheet})" if grid.sheet else path.name
    notices = []
    if header.row is None and recipe.header_row is None:
        notices.append(_NO_HEADER.filled(file=file))

    # Down first: filled across, “Total” over three columns would look like a full row.
    down = [merged for merged in grid.merged if merged.last_line > merged.line]
    across = [merged for merged in grid.merged if merged.last_line == merged.line]
    cells = _with_merged_filled(cells, lines, down, header.first_data_row)
    is_caption = cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series() == 1
    is_caption = (is_caption & (cells.width > 2)).scatter(range(header.row or 0), True)
    texts = cells.filter(is_caption).select(
        pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)
    )
    captions = dict(zip(lines[is_caption].tolist(), texts.to_series(), strict=True))
    is_aside = find_asides(cells, lines, head, header)
    is_data = ~is_aside & ~_are_headers(cells, header)
    is_data[: header.first_data_row] = False
    cells = _with_merged_filled(cells, lines, across, header.first_data_row)
    skipped = [lines[row] for row in np.flatnonzero(~is_data) if row != header.row]
    if skipped:
        notices.append(_SKIPPED.filled(file=file, lines=list_lines(skipped)))
    if grid.widths is not None and is_data.any():
        short = _check_widths(
            path, grid.row_word, cells, lines, grid.widths[is_used], header, is_data
        )
        if len(short):
            notices.append(_SHORT.filled(file=file, lines=list_lines(short)))

    is_hidden = np.zeros_like(is_data) if grid.is_hidden is None else grid.is_hidden[is_used]
    if len(hidden := lines[is_hidden & is_data]):
        notices.append(_HIDDEN.filled(file=file, lines=list_lines(hidden)))

    cells.columns = head.names(header)
    cells = cells.filter(is_data)
    is_named = head.filled[header.row or 0]
    cells = pl.DataFrame(
        [c for c, named in zip(cells, is_named, strict=True) if named or c.count()]
    )
    sheets = pl.repeat(grid.sheet, cells.height, eager=True) if grid.sheet else None
    return Table(
        path,
        cells,
        lines[is_data],
        is_hidden[is_data],
        sheets,
        notices=notices,
        row_word=grid.row_word,
        titles={grid.sheet: [" ".join(filter(None, row)) for row in head.rows[: header.row or 0]]},
        captions={grid.sheet: captions},
    )


def _choose_header(path: Path, head: Head, line: int | None, expected: Sequence[str]) -> Header:
    if line is None:
        return head.find_header(expected)
    if line == 0:
        return Header(None, 0)
    if line not in head.lines:
        raise PibayesError(
            "{path}: --header-row {line} is empty, or not among the first {rows} rows. Give the "
            "line that names the columns, or 0 if there is none.",
            path=path,
            line=line,
            rows=HEAD_ROWS,
        )
    return head.header_at(list(head.lines).index(line))


def _are_headers(cells: pl.DataFrame, header: Header) -> np.ndarray:
    """It comes again where pages or files were pasted together."""
    if header.row is None:
        return np.zeros(cells.height, bool)
    names = cells.row(header.row, named=True).items()
    same = [pl.col(place).str.strip_chars("\ufeff") == name for place, name in names if name]
    return cells.select(pl.all_horizontal(same[:5]).fill_null(False)).to_series().to_numpy()


def _with_merged_filled(
    cells: pl.DataFrame, lines: Indices, merged: Sequence[Merged], first_row: int
) -> pl.DataFrame:
    """Ranges that start above `first_row` are headings, which keep their blanks."""
    places = [int(name) for name in cells.columns]
    columns: dict[int, np.ndarray] = {}

    def column(at: int) -> np.ndarray:
        if at not in columns:
            columns[at] = cells.to_series(at).to_numpy().copy()
        return columns[at]

    for line, last_line, place, last_place in merged:
        top, bottom = lines.searchsorted([line, last_line + 1])
        left, right = bisect_left(places, place), bisect_right(places, last_place)
        has_value = top < bottom and left < right and (lines[top], places[left]) == (line, place)
        # A remark across the whole table is no column's value.
        is_remark = right - left == cells.width > 2
        if has_value and top >= first_row and not is_remark:
            for at in range(left, right):
                column(at)[top:bottom] = column(left)[top]
    return cells.with_columns(
        pl.Series(cells.columns[at], values.tolist(), pl.String) for at, values in columns.items()
    )


def _check_widths(
    path: Path,
    row_word: Message,
    cells: pl.DataFrame,
    lines: np.ndarray,
    widths: np.ndarray,
    header: Header,
    is_data: np.ndarray,
) -> np.ndarray:
    """Refuses rows whose cells may have shifted, and returns the lines that are short."""
    usual = np.bincount(widths[is_data]).argmax()
    width = usual if header.row is None else widths[header.row]
    if beyond := [name for name in cells.columns if int(name) >= width]:
        spills = cells.select(pl.any_horizontal(pl.col(beyond).is_not_null())).to_series()
        if len(rows := np.flatnonzero(spills.to_numpy() & is_data)):
            raise PibayesError(
                "{path}, {line}: there are {cells} cells for {width} columns. Put quotes around a "
                "cell that contains the separator, or give --separator or --header-row if they "
                "were misjudged.",
                path=path,
                line=row_word.filled(number=lines[rows[0]]),
                cells=widths[rows[0]],
                width=width,
            )
    return np.asarray(lines[is_data & (widths < min(width, usual))])
