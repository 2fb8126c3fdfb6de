"""From a path to a table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.messages import Message
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.reading.delimited import decode, split_text
from pibayes_trainer.reading.layout import lay_out
from pibayes_trainer.reading.markup import is_markup, read_markup, refuse_other_formats
from pibayes_trainer.reading.names import match_column, name_key
from pibayes_trainer.reading.table import Table
from pibayes_trainer.reading.workbook import is_workbook, read_sheets

MAX_FILE_BYTES = 1_000_000_000

_SHEETS = Message("{file}: read these sheets: {sheets}. Choose others with --sheet.")


def read_table(
    path: Path,
    recipe: Recipe | None = None,
    expected: Sequence[str] = (),
    enough: int | None = None,
    telling: Sequence[str] = (),
) -> Table:
    """Read by the recipe's reading keys. `expected` names help to find the header and the sheet.

    A sheet with `enough` of them is as good as one with more, and may add columns of its own.
    Of those, any with a `telling` name come first.
    An empty file gives a table with no columns.
    """
    recipe = recipe or Recipe()
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise PibayesError(
                "{path}: a table may take up to 1 GB. Use fewer rows or columns.", path=path
            )
        content = path.read_bytes()
    except OSError as error:
        raise PibayesError(
            "{path}: cannot open it ({cause}). Check the name, and close it in Excel.",
            path=path,
            cause=os_cause(error),
        ) from error
    separator = encoding = None
    if content.startswith(b"%PDF-"):
        raise PibayesError(
            "{path}: this is a PDF. Ask for the Excel or CSV file that it was printed from.",
            path=path,
        )
    if is_workbook(content):
        grids = read_sheets(path, content, recipe.sheet)
    else:
        text, encoding = decode(path, content, recipe.encoding)
        refuse_other_formats(path, text)
        if is_markup(text):
            grids = read_markup(path, text, recipe.sheet)
        else:
            grid, separator = split_text(path, text, recipe.separator, expected)
            grids = [grid]
    laid_out = {grid.sheet: lay_out(path, grid, recipe, expected) for grid in grids}
    tables = {sheet: table for sheet, table in laid_out.items() if table is not None}
    if not tables:
        return Table(path, pl.DataFrame(), np.zeros(0, np.intp), np.zeros(0, bool))
    found = tables
    if len(tables) > 1 and not recipe.sheet:
        tables = _likeliest(tables, expected, enough or len(expected), telling)
    table = _join(path, tables, expected if enough else None)
    if len(grids) > 1:
        table.notices.append(_SHEETS.filled(file=path.name, sheets=", ".join(tables)))
    return replace(
        table,
        separator=separator,
        encoding=encoding,
        decimal=recipe.decimal,
        date_order=recipe.date_order,
        year=recipe.year,
        titles={sheet: own.titles[sheet] for sheet, own in tables.items()},
        captions={sheet: own.captions[sheet] for sheet, own in tables.items()},
        counts_from_1904=grids[0].counts_from_1904,
        unread={sheet: own for sheet, own in found.items() if sheet not in tables},
    )


def _likeliest(
    tables: dict[str, Table], expected: Sequence[str], enough: int, telling: Sequence[str]
) -> dict[str, Table]:
    """The sheets with rows and the most expected columns, which leaves out covers and notes."""
    scores = {}
    for sheet, table in tables.items():
        found = len({match_column(name, table.names) for name in expected} - {None})
        scores[sheet] = (
            found > 0,
            len(table) > 0,
            min(found, enough),
            bool(table.find_any(telling)),
        )
    return {sheet: tables[sheet] for sheet in tables if scores[sheet] == max(scores.values())}


def _join(path: Path, tables: dict[str, Table], needed: Sequence[str] | None) -> Table:
    """With `needed`, a sheet may add or lack other columns. Both at once may be a renaming."""
    (first_sheet, first), *others = tables.items()
    if not others:
        return first
    spellings = {name_key(name): name for name in first.names}
    frames = [first.cells]
    for sheet, table in others:
        names = [n if n in first.names else spellings.get(name_key(n), n) for n in table.names]
        odd = sorted(set(names) ^ set(first.names))
        is_nested = len(odd) == abs(len(names) - len(first.names))
        if odd and (needed is None or not is_nested or any(match_column(n, odd) for n in needed)):
            raise PibayesError(
                "{path}: the sheets {first_sheet!r} and {sheet!r} have different columns ({odd}). "
                "Give them the same header, or choose with --sheet, once for each: {sheets}",
                path=path,
                first_sheet=first_sheet,
                sheet=sheet,
                odd=", ".join(odd[:5]),
                sheets=", ".join(tables),
            )
        frames.append(table.cells.rename(dict(zip(table.names, names, strict=True))))
    return Table(
        path,
        pl.concat(frames, how="diagonal"),
        np.concatenate([table.lines for table in tables.values()]),
        np.concatenate([table.is_hidden for table in tables.values()]),
        pl.concat([table.sheets for table in tables.values() if table.sheets is not None]),
        notices=[notice for table in tables.values() for notice in table.notices],
    )
