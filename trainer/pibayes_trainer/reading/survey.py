"""A first pass over a workbook, for what fastexcel does not tell: its size, and how it looks.

fastexcel sets memory aside for every cell up to the farthest, and copies a shared string into
each cell that uses it. It aborts the process when memory runs out, so the limits come first.
"""

import io
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO
from xml.parsers import expat
from zipfile import ZipFile

import xlrd
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes_trainer.reading.grid import MAX_CELL_CHARACTERS, MAX_COLUMNS, Merged

_UNPACKED_RATIO = 100
_SPARE_UNPACKED_BYTES = 50_000_000
_CELLS_PER_FILLED = 10
_SPARE_CELLS = 2_000_000
_SPARE_CHARACTERS = 20_000_000
_ODS_TIME = re.compile(r"PT([0-9]+)H([0-9]+)M([0-9.]+)S")

_UNPACKS = Message(
    "this workbook unpacks to {size:,} MB. The limit is {ratio} times its own size, plus "
    "{spare} MB. Save the table as CSV."
)
_REACHES = Message(
    "the sheet {sheet!r} reaches to row {row:,} and column {column}, far past its data. A workbook "
    "may span {spare:,} cells, plus {ratio} for each filled one. Delete stray cells and undo very "
    "large merges, or copy the table to a new workbook."
)
_TOO_MUCH_TEXT = Message(
    "this workbook has too much text. A cell may hold {cell:,} characters, and all cells together "
    "{limit:,}, counting each repeat. Shorten or delete the long cells."
)

_Attributes = dict[str, str]


class TooLargeError(PibayesError):
    """Its message does not yet name the file."""


@dataclass
class SheetSurvey:
    height: int = 0
    width: int = 0
    """Up to the last filled row and column."""
    filled: int = 0
    """Cells written one by one: an OpenDocument run of equal cells counts once."""
    characters: int = 0
    merged: list[Merged] = field(default_factory=list)
    hidden_lines: list[range] = field(default_factory=list)
    times: list[tuple[range, range, str]] = field(default_factory=list)
    """The lines, columns and value of OpenDocument's times of day, which fastexcel leaves blank."""

    @property
    def span(self) -> int:
        return max(self.height * self.width, sum(merged.area for merged in self.merged))


@dataclass
class Survey:
    unpacked_bytes: int
    sheets: dict[str, SheetSurvey] = field(default_factory=dict)
    longest_text: int = 0
    counts_from_1904: bool = False

    def check(self) -> None:
        sheets = self.sheets.values()
        allowed = _SPARE_CELLS + _CELLS_PER_FILLED * sum(sheet.filled for sheet in sheets)
        is_too_wide = any(sheet.width > MAX_COLUMNS for sheet in sheets)
        if is_too_wide or sum(sheet.span for sheet in sheets) > allowed:
            name, sheet = max(self.sheets.items(), key=lambda item: item[1].span)
            row = max([sheet.height, *(merged.last_line for merged in sheet.merged)])
            column = max([sheet.width - 1, *(merged.last_column for merged in sheet.merged)])
            place = {"sheet": name, "row": row, "column": xl_col_to_name(column)}
            raise TooLargeError(_REACHES, spare=_SPARE_CELLS, ratio=_CELLS_PER_FILLED, **place)
        limit = _SPARE_CHARACTERS + 2 * self.unpacked_bytes
        if self.longest_text > MAX_CELL_CHARACTERS or sum(s.characters for s in sheets) > limit:
            raise TooLargeError(_TOO_MUCH_TEXT, cell=MAX_CELL_CHARACTERS, limit=limit)


def survey_workbook(content: bytes, is_wanted: Callable[[str], bool]) -> Survey:
    """Only an .xlsx file is read sheet by sheet, so only there are unwanted sheets passed over."""
    if not content.startswith(b"PK"):
        return _survey_xls(content)
    with ZipFile(io.BytesIO(content)) as archive:
        parts = archive.infolist()
        survey = Survey(sum(part.file_size for part in parts))
        excess = sum(max(0, p.file_size - _UNPACKED_RATIO * p.compress_size) for p in parts)
        if excess > _SPARE_UNPACKED_BYTES:
            size, spare = survey.unpacked_bytes // 10**6, _SPARE_UNPACKED_BYTES // 10**6
            raise TooLargeError(_UNPACKS, size=size, ratio=_UNPACKED_RATIO, spare=spare)
        if "content.xml" in archive.namelist():
            _survey_ods(archive.open("content.xml"), survey)
        else:
            _survey_xlsx(archive, survey, is_wanted)
    return survey


def _scan(
    part: IO[bytes],
    on_tag: Callable[[str, _Attributes], None],
    on_text: Callable[[str], None] | None = None,
) -> None:
    """Streams XML, so that memory does not grow with it."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.CharacterDataHandler = on_tag, on_text
    with part:
        parser.ParseFile(part)


def _survey_xls(content: bytes) -> Survey:
    options = {"formatting_info": True, "ragged_rows": True, "ignore_workbook_corruption": True}
    book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), **options)
    survey = Survey(len(content), counts_from_1904=bool(book.datemode))
    for source in book.sheets():
        sheet = survey.sheets[source.name] = SheetSurvey()
        for row in range(source.nrows):
            for column, value in enumerate(source.row_values(row)):
                if value != "":
                    sheet.height, sheet.width = row + 1, max(sheet.width, column + 1)
                    sheet.filled += 1
                    sheet.characters += len(value) if isinstance(value, str) else 0
        sheet.merged = [Merged(a + 1, b, c, d - 1) for a, b, c, d in source.merged_cells]
        hidden = (row for row, look in source.rowinfo_map.items() if look.hidden)
        sheet.hidden_lines = [range(row + 1, row + 2) for row in hidden]
    return survey


def _survey_xlsx(archive: ZipFile, survey: Survey, is_wanted: Callable[[str], bool]) -> None:
    parts = {part.filename.replace("\\", "/").lower(): part for part in archive.infolist()}
    targets: dict[str, str] = {}
    sheet_parts: dict[str, str] = {}

    def on_tag(tag: str, attributes: _Attributes) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "Relationship":
            target = posixpath.join("/xl", attributes["Target"].removeprefix("xl/"))
            targets[attributes["Id"]] = posixpath.normpath(target).lower().lstrip("/")
        elif tag == "workbookPr" and "date1904" in attributes:
            survey.counts_from_1904 = attributes["date1904"] in ("1", "true")
        elif tag == "sheet" and is_wanted(attributes["name"]):
            links = {key.rpartition(":")[2]: value for key, value in attributes.items()}
            sheet_parts[attributes["name"]] = targets.pop(links["id"], "")

    for name in ("xl/_rels/workbook.xml.rels", "xl/workbook.xml"):
        _scan(archive.open(parts[name]), on_tag)
    strings = parts.get("xl/sharedstrings.xml")
    lengths = _string_lengths(archive.open(strings), survey) if strings else []
    survey.longest_text = max(lengths, default=0)
    for name, target in sheet_parts.items():
        if target in parts:
            survey.sheets[name] = _survey_xlsx_sheet(archive.open(parts[target]), lengths, survey)


def _string_lengths(part: IO[bytes], survey: Survey) -> list[int]:
    lengths: list[int] = []

    def on_tag(tag: str, attributes: _Attributes) -> None:
        if tag.rpartition(":")[2] == "si":
            lengths.append(0)
        elif int(attributes.get("uniqueCount", 0)) > survey.unpacked_bytes:
            raise ValueError("more strings are announced than the file can hold")

    def on_text(text: str) -> None:
        if lengths:
            lengths[-1] += len(text)

    _scan(part, on_tag, on_text)
    return lengths


def _survey_xlsx_sheet(part: IO[bytes], lengths: list[int], survey: Survey) -> SheetSurvey:
    sheet = SheetSurvey()
    columns: dict[str, int] = {}
    line = column = length = 0
    is_shared = is_value = False

    def on_tag(tag: str, attributes: _Attributes) -> None:
        nonlocal line, column, length, is_shared, is_value
        tag = tag.rpartition(":")[2]
        is_value = tag in ("v", "t")
        if tag == "c":
            is_shared, length, column = attributes.get("t") == "s", 0, column + 1
            if reference := attributes.get("r"):
                letters = reference.rstrip("0123456789")
                if letters not in columns:
                    columns[letters] = xl_cell_to_rowcol(reference.upper())[1] + 1
                line, column = int(reference[len(letters) :]), columns[letters]
        elif tag in ("v", "is"):
            sheet.filled += 1
            if line > sheet.height or column > sheet.width:
                sheet.height, sheet.width = max(sheet.height, line), max(sheet.width, column)
        elif tag == "row":
            line, column = int(attributes.get("r", line + 1)), 0
            if attributes.get("hidden") in ("1", "true") or attributes.get("ht") == "0":
                sheet.hidden_lines.append(range(line, line + 1))
        elif tag == "mergeCell" and ":" in attributes["ref"]:
            (top, left), (bottom, right) = map(xl_cell_to_rowcol, attributes["ref"].split(":"))
            sheet.merged.append(Merged(top + 1, bottom + 1, left, right))

    def on_text(text: str) -> None:
        nonlocal length
        if is_value and is_shared:
            sheet.characters += 0 if text.isspace() else lengths[int(text)]
        elif is_value:
            sheet.characters += len(text)
            if (length := length + len(text)) > survey.longest_text:
                survey.longest_text = length

    _scan(part, on_tag, on_text)
    return sheet


def _survey_ods(part: IO[bytes], survey: Survey) -> None:
    """Here a row, a cell and a space each say how many times they are repeated."""
    sheet = SheetSurvey()
    rows = range(1, 1)
    columns = range(0)
    length = 0

    def count_text(characters: int) -> None:
        nonlocal length
        length += characters
        sheet.characters += characters * len(rows) * len(columns)
        survey.longest_text = max(survey.longest_text, length)

    def on_tag(tag: str, attributes: _Attributes) -> None:
        nonlocal sheet, rows, columns, length

        def times(key: str) -> int:
            return int(attributes.get(key, 1))

        if tag in ("table:table-cell", "table:covered-table-cell"):
            columns = range(columns.stop, columns.stop + times("table:number-columns-repeated"))
            length = 0
            if "office:value-type" in attributes or "office:value" in attributes:
                sheet.filled += 1
                sheet.height, sheet.width = rows.stop - 1, max(sheet.width, columns.stop)
                count_text(len(attributes.get("office:string-value", "")))
            if time := attributes.get("office:time-value"):
                sheet.times.append((rows, columns, _ODS_TIME.sub(r"\1:\2:\3", time)))
            down, across = times("table:number-rows-spanned"), times("table:number-columns-spanned")
            if down * across > 1:
                top, left = rows.start, columns.start
                sheet.merged.append(Merged(top, top + down - 1, left, left + across - 1))
        elif tag == "table:table-row":
            rows = range(rows.stop, rows.stop + times("table:number-rows-repeated"))
            columns = range(0)
            if attributes.get("table:visibility", "visible") != "visible":
                sheet.hidden_lines.append(rows)
        elif tag == "table:table":
            sheet = survey.sheets[attributes.get("table:name", "")] = SheetSurvey()
            rows, columns = range(1, 1), range(0)
        elif tag == "text:s":
            count_text(times("text:c"))
        elif tag == "table:null-date":
            survey.counts_from_1904 = attributes.get("table:date-value", "").startswith("1904")

    _scan(part, on_tag, lambda text: count_text(len(text.strip())))
