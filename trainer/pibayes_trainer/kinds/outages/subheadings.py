"""What a log writes once for the rows below: in a line of its own, or in the first of them."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from pibayes.model.values import fold
from pibayes_trainer.kinds.outages.heading_words import (
    LIKE_A_LIFT,
    LIKE_A_PLACE,
    PLAIN_WORDS,
    SUBHEADING,
    SUBHEADING_ZH,
)
from pibayes_trainer.kinds.outages.headings import Headings
from pibayes_trainer.reading import Table

_LABELLED_LIFT = re.compile(
    r"(?i)(?:电梯(?:编号|名称|位置)|梯号|\blift(?: no\.?| id| ref)?) ?[:：]\s*([^\s:：]+)(?:\s|$)"
)
_TITLE_WORDS = re.compile(
    r"(?i)^[一二三四五六七八九十]、|[0-9]{4}年度?|[0-9]{1,2}月份?"
    r"|(?:电梯)?(?:故障|维修)\w*$|[ :-]*(?:lift )?(?:faults?|breakdowns?|log)\b.*|[:：]$"
)


def with_subheadings(table: Table) -> Table:
    """Lines such as “Block A” become a column, or every block's Lift 1 would be one lift."""
    sheets = [""] * len(table) if table.sheets is None else table.sheets.to_list()
    named = {
        sheet: {line: name for line, text in captions.items() if (name := _place_in(text[:200]))}
        for sheet, captions in table.captions.items()
    }
    if not any(named.values()):
        return table
    names: list[str | None] = []
    is_row = np.ones(len(table), bool)
    for row, (sheet, line) in enumerate(zip(sheets, table.lines.tolist(), strict=True)):
        is_same_sheet = row and sheet == sheets[row - 1]
        since = int(table.lines[row - 1]) if is_same_sheet else 0
        found = [named[sheet][at] for at in range(since + 1, line + 1) if at in named[sheet]]
        names.append(found[-1] if found else names[-1] if is_same_sheet else None)
        is_row[row] = line not in named[sheet]
    rows, column = table.keep(is_row), pl.Series(names, dtype=pl.String).filter(is_row)
    has_sections = len(set(zip(sheets, names, strict=True))) > len(set(sheets))
    # A title is often copied from the last sheet, so a sheet's own name is believed first.
    has_plain_sheets = not any(re.search(r"\w", PLAIN_WORDS.sub("", fold(s))) for s in named)
    is_labelled = any(
        _LABELLED_LIFT.search(text) for own in table.captions.values() for text in own.values()
    )
    if column.has_nulls() or not (
        has_sections or (has_plain_sheets and (column.n_unique() > 1 or is_labelled))
    ):
        return table
    # A name that the rows have too is no subheading, but a row that was only begun.
    if any(cells.is_in(column.unique().to_list()).any() for cells in rows.cells):
        return table
    heading = SUBHEADING if "".join(table.names).isascii() else SUBHEADING_ZH
    return replace(rows, cells=rows.cells.select(column.alias(heading), pl.exclude(heading)))


def _place_in(caption: str) -> str | None:
    if labelled := _LABELLED_LIFT.search(caption):
        return labelled[1]
    name = _TITLE_WORDS.sub("", caption).strip()
    is_place = LIKE_A_PLACE.fullmatch(fold(name)) or LIKE_A_LIFT.fullmatch(fold(name))
    return name if is_place else None


def with_blanks_filled(table: Table, headings: Headings) -> tuple[Table, list[int]]:
    """Fills a building or a day that is written only where it changes, and gives the rows filled.

    In a column that ever repeats itself, a blank is something left out.
    """
    sheets = pl.lit(0) if table.sheets is None else table.sheets
    days = headings.reported[:-1]
    cells, rows = table.cells, set()
    for name in (*headings.unit[:-1], *days):
        if name not in table.names:
            continue
        frame = table.cells.select(cell=pl.col(name), sheet=sheets)
        above = frame.select(pl.col("cell").forward_fill().over("sheet")).to_series()
        is_blank = frame["cell"].is_null() & above.is_not_null()
        is_blank &= table.cells[headings.reported[-1]].is_not_null()
        written = frame.drop_nulls()
        is_habit = name in days or (len(written) > 1 and is_blank.sum() > 1)
        if is_habit and not written.is_duplicated().any():
            cells = cells.with_columns(above.zip_with(is_blank, frame["cell"]).alias(name))
            rows |= set(is_blank.arg_true())
    return replace(table, cells=cells), sorted(rows)
