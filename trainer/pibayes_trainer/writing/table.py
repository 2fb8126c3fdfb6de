"""Writes a table as CSV or Excel, so that Excel shows it as it is and runs none of it."""

import io
from pathlib import Path

import polars as pl
import xlsxwriter

from pibayes.base.errors import PibayesError
from pibayes_trainer.base.progress import track
from pibayes_trainer.writing.files import write_file

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_FORMULA = r"^\s*[=+\-@＝＋－＠]"
_HARMLESS = r"^\s*[+-][\s0-9.,]*(?:[eE][+-]?[0-9]+|%)?\s*$"
# Excel keeps 15 digits and drops leading zeros, so other runs of digits stay text.
_PLAIN_NUMBER = r"^-?(?:(?:0|[1-9][0-9]{0,10})|(?:0|[1-9][0-9]*)\.[0-9]+)$"
_PLAIN_DATE = r"^(?:19|20)\d\d-\d\d-\d\d(?: \d\d:\d\d:\d\d)?$"


def check_table_output(path: Path, rows: int, columns: int) -> None:
    """Fail before the long work rather than after it."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".xlsx"):
        raise PibayesError("{path}: give a name that ends in .csv, .tsv or .xlsx", path=path)
    if suffix == ".xlsx" and (rows > _EXCEL_ROWS or columns > _EXCEL_COLUMNS):
        raise PibayesError(
            "{path}: this is more than an Excel sheet holds. Write a .csv file.", path=path
        )


def write_table(
    path: Path,
    frame: pl.DataFrame,
    separator: str = ",",
    *,
    decimal_comma: bool = False,
) -> None:
    """The path's ending chooses the format. The separator and decimal mark are for CSV."""
    check_table_output(path, *frame.shape)
    if path.suffix.lower() == ".xlsx":
        write_file(path, _as_workbook(path, frame))
    else:
        separator = "\t" if path.suffix.lower() == ".tsv" else separator
        write_file(path, _as_csv(frame, separator, decimal_comma))


def _as_csv(frame: pl.DataFrame, separator: str, decimal_comma: bool) -> bytes:
    columns = []
    for place, cells in enumerate(frame):
        text = cells.cast(pl.String)
        if decimal_comma and cells.dtype.is_float():
            text = text.str.replace(".", ",", literal=True)
        text = pl.Series(str(place), [cells.name]).append(text)
        is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
        columns.append(("'" + text).zip_with(is_formula.fill_null(False), text).alias(str(place)))
    text_of_file = pl.DataFrame(columns).write_csv(
        include_header=False, separator=separator, line_terminator="\r\n"
    )
    return text_of_file.encode("utf-8-sig")  # Without the mark, Excel garbles Chinese.


def _as_workbook(path: Path, frame: pl.DataFrame) -> bytes:
    content = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(content, options) as book:
        sheet = book.add_worksheet()
        bold = book.add_format({"bold": True})
        for place, cells in enumerate(track(frame.get_columns(), path.name, frame.width)):
            sheet.write_string(0, place, cells.name, bold)
            longest = cells.cast(pl.String).str.len_chars().to_numpy()
            longest = longest[longest > 0].max(initial=len(cells.name))
            if longest > _EXCEL_CELL_CHARACTERS:
                raise PibayesError(
                    "{path}: a cell of {name!r} is too long for Excel. Write a .csv file.",
                    path=path,
                    name=cells.name,
                )
            width = max(10, int(longest) + 2)
            sheet.set_column(place, place, min(60, width))
            style = "yyyy-mm-dd hh:mm:ss" if longest > 10 else "yyyy-mm-dd"
            date_format = book.add_format({"num_format": style})
            for row, (cell, number, time) in enumerate(_typed(cells).iter_rows(), 1):
                if number is not None:
                    sheet.write_number(row, place, number)
                elif time is not None:
                    sheet.write_datetime(row, place, time, date_format)
                elif cell:
                    sheet.write_string(row, place, cell)
        sheet.freeze_panes(1, 0)
    return content.getvalue()


def _typed(cells: pl.Series) -> pl.DataFrame:
    """Each cell as text, and as a number or a time where that loses nothing."""
    text = pl.first()
    full_time = (text + " 00:00:00").str.head(19)
    return (
        cells.cast(pl.String)
        .to_frame("text")
        .select(
            text,
            number=pl.when(text.str.contains(_PLAIN_NUMBER)).then(
                text.cast(pl.Float64, strict=False)
            ),
            time=pl.when(text.str.contains(_PLAIN_DATE)).then(
                full_time.str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False)
            ),
        )
    )
