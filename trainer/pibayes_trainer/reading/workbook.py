"""Excel and OpenDocument workbooks."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from pibayes.base.errors import PibayesError
from pibayes_trainer.reading.grid import Grid
from pibayes_trainer.reading.names import name_key
from pibayes_trainer.reading.survey import SheetSurvey, Survey, TooLargeError, survey_workbook


def is_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_sheets(path: Path, content: bytes, wanted: Sequence[str]) -> list[Grid]:
    """The sheets named, or else all that are visible."""
    keys = set(map(name_key, wanted))
    try:
        survey = survey_workbook(content, lambda name: not keys or name_key(name) in keys)
        survey.check()
        book = fastexcel.read_excel(content)
        known = {name_key(name): name for name in book.sheet_names}
        names = [n if n in book.sheet_names else known.get(name_key(n), n) for n in wanted]
        if unknown := [name for name in names if name not in book.sheet_names]:
            raise PibayesError(
                "{path}: there is no sheet {sheet!r}. The sheets are: {sheets}",
                path=path,
                sheet=unknown[0],
                sheets=", ".join(book.sheet_names),
            )
        chosen = dict.fromkeys(names or book.sheet_names)
        grids = [_read_sheet(book, name, survey, bool(wanted)) for name in chosen]
        survey.check()
    except TooLargeError as error:
        raise PibayesError("{path}: {problem}", path=path, problem=error) from error
    except PibayesError:
        raise
    except Exception as error:  # zipfile and xlrd raise nearly anything for a damaged file.
        raise PibayesError(
            "{path}: cannot read this workbook. It may be damaged or have a password. Open it in "
            "Excel and save a copy as .xlsx, without one.",
            path=path,
        ) from error
    return [grid for grid in grids if grid is not None]


def _read_sheet(
    book: fastexcel.ExcelReader, name: str, survey: Survey, even_hidden: bool
) -> Grid | None:
    """Adds to the survey the text that merged cells will repeat."""
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if not sheet.width or (sheet.visible != "visible" and not even_hidden):
        return None
    texts = sheet.to_polars()
    # As text, a number is rounded to nine decimals; read as a number, it keeps every digit.
    exact = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    look = survey.sheets.get(name, SheetSurvey())
    columns = {
        str(column.absolute_index): _as_shown(text, number, survey.counts_from_1904)
        for column, text, number in zip(sheet.selected_columns, texts, exact, strict=True)
        if text.count()
    }
    columns |= _with_times(columns, look, texts.height)
    merged = [m for m in look.merged if str(m.column) in columns and m.line <= texts.height]
    look.characters += sum(m.area * len(columns[str(m.column)][m.line - 1] or "") for m in merged)
    is_hidden = np.zeros(texts.height, bool)
    for lines in look.hidden_lines:
        is_hidden[lines.start - 1 : lines.stop - 1] = True
    return Grid(
        pl.DataFrame({place: columns[place] for place in sorted(columns, key=int)}),
        np.arange(1, texts.height + 1),
        sheet=name,
        merged=merged,
        is_hidden=is_hidden,
        counts_from_1904=survey.counts_from_1904,
    )


def _with_times(
    columns: dict[str, pl.Series], look: SheetSurvey, height: int
) -> dict[str, pl.Series]:
    times: dict[str, list[str | None]] = defaultdict(lambda: [None] * height)
    for lines, places, time in look.times:
        for place in places:
            times[str(place)][lines.start - 1 : lines.stop - 1] = [time] * len(lines)
    filled = {place: pl.Series(cells, dtype=pl.String) for place, cells in times.items()}
    return {place: cells.fill_null(columns.get(place, cells)) for place, cells in filled.items()}


def _as_shown(text: pl.Series, number: pl.Series, counts_from_1904: bool) -> pl.Series:
    is_rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
    cells = number.cast(pl.String).zip_with(is_rounded, text)
    # Excel keeps a time of day as a time on its day zero, and a date as its midnight.
    day_zero = "1904-01-01" if counts_from_1904 else "1899-12-3[01]"
    cells = cells.str.replace(rf"^{day_zero} (\d\d:\d\d:\d\d)", "$1")
    if not cells.str.contains(r"^\d{4}-\d\d-\d\d (?:[^0]|0[^0]|00:[^0]|00:0[^0])").any():
        cells = cells.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    return cells
