"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path

import chardet
import numpy as np
import polars as pl

from pibayes.base.errors import PibayesError
from pibayes_trainer.reading.grid import (
    LINE,
    MAX_CELL_CHARACTERS,
    MAX_CELLS,
    MAX_COLUMNS,
    ROW,
    Grid,
)
from pibayes_trainer.reading.names import match_column, name_key

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252")
# chardet weighs only the first 16 kB that it is given, and takes later Chinese for Windows-1252.
_ASCII_START = re.compile(rb"\A(?:[\x01-\x7f]{1000})++(?=[\x01-\x7f]*+[\x80-\xff])")
_SEPARATORS = "\t;,|，"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?=\n)', re.IGNORECASE)
_SAMPLE_CHARACTERS = 200_000
_MAX_TITLE_LINES = 4


def decode(path: Path, content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text and its encoding."""
    encoding = (
        encoding
        or chardet.detect(_ASCII_START.sub(b"", content), include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise PibayesError(
            "{path}: this is not a table. Save it as CSV or as an Excel workbook.", path=path
        )
    try:
        return content.decode(encoding).removeprefix("\ufeff"), encoding
    except LookupError as error:
        raise PibayesError(
            "there is no encoding {encoding!r}. Try utf-8, gbk, big5, utf-16 or cp1252.",
            encoding=encoding,
        ) from error
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise PibayesError(
            "{path}, line {line}: this is not {encoding} text. Name the encoding, as in "
            '--encoding gbk, or save the file as "CSV UTF-8".',
            path=path,
            line=line,
            encoding=encoding,
        ) from error


def split_text(
    path: Path, text: str, separator: str | None, expected: Sequence[str]
) -> tuple[Grid, str]:
    """The cells, and the separator between them."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.rstrip("\x1a\0\n")
    if declared := _SEPARATOR_LINE.match(text):
        text, separator = text[declared.end() :], separator or declared[1]
    sample = text[:_SAMPLE_CHARACTERS]
    if separator is None and _is_one_column(sample, expected):
        separator = "\t"
    separator = separator or max(_SEPARATORS, key=lambda mark: _fit(sample, mark))
    separator = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise PibayesError(
            "--separator must be one character or the word tab, not {separator!r}",
            separator=separator,
        )
    return _split_regular(text, separator) or _split_irregular(path, text, separator), separator


def _is_one_column(sample: str, expected: Sequence[str]) -> bool:
    """Under a lone expected name, commas belong to the sentences or numbers."""
    first, *rest = sample.split("\n", _MAX_TITLE_LINES)[:_MAX_TITLE_LINES]
    name = first.strip('" ')
    is_expected = any(match_column(typed, [name]) for typed in expected)
    return is_expected and not any(name_key(name) in name_key(line) for line in rest)


def _widths(sample: str, separator: str) -> list[int]:
    rows = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
    widths = [len(row) for row in islice(rows, 200) if row]
    return widths[:-1] or widths if len(sample) == _SAMPLE_CHARACTERS else widths


def _fit(sample: str, separator: str) -> float:
    """The share of lines that it cuts into the same number of cells, two or more."""
    widths = _widths(sample, separator)
    counts = Counter(width for width in widths if width > 1)
    if not counts:
        return 0.0
    # Commas also stand inside numbers and sentences, so they must fit clearly better to win.
    doubt = {",": 0.9, "|": 0.8, "，": 0.5}.get(separator, 1.0)
    return doubt * (counts.total() + max(counts.values())) / len(widths)


def _split_regular(text: str, separator: str) -> Grid | None:
    """The fast path: a row on each line, all of one width."""
    widths = set(_widths(text[:_SAMPLE_CHARACTERS], separator))
    is_quoted = '"' in text
    if len(widths) != 1 or max(widths) > MAX_COLUMNS or not separator.isascii():
        return None
    if separator == " " or (is_quoted and (separator == "\t" or f'{separator} "' in text)):
        return None
    width, height = widths.pop(), text.count("\n") + 1
    with suppress(pl.exceptions.PolarsError):
        schema = {str(place): pl.String for place in range(width)}
        cells = pl.read_csv(text.encode(), has_header=False, separator=separator, schema=schema)
        may_be_short = cells[:, -1].has_nulls() and text.count(separator) < (width - 1) * height
        if cells.height == height and not may_be_short:
            return Grid(cells, np.arange(1, height + 1))
    return None


def _split_irregular(path: Path, text: str, separator: str) -> Grid:
    try:
        rows, ends = _records(text, separator, strict=True)
    except csv.Error:
        # Quotes that break the rules are ordinary characters, as in most TSV files.
        try:
            rows, ends = _records(text, separator, quoted=separator != "\t")
        except csv.Error as error:
            raise PibayesError(
                "{path}: a cell has over {limit:,} characters. Look for a quote that is never "
                "closed.",
                path=path,
                limit=MAX_CELL_CHARACTERS,
            ) from error
        if len(runaway := np.flatnonzero(np.diff([0, *ends]) > 1)):
            raise PibayesError(
                "{path}, line {line} or later: a quote opens a cell and is not properly closed. "
                "Close it or remove it.",
                path=path,
                line=[0, *ends][runaway[0]] + 1,
            ) from None
    widths = np.fromiter(map(len, rows), np.intp)
    if (width := widths.max(initial=0)) > MAX_COLUMNS or width * len(rows) > MAX_CELLS:
        raise PibayesError(
            "{path}: too large. A table may have {columns:,} columns and {cells:,} cells.",
            path=path,
            columns=MAX_COLUMNS,
            cells=MAX_CELLS,
        )
    columns = (pl.Series(str(i), cells, pl.String) for i, cells in enumerate(zip_longest(*rows)))
    word = ROW if ends and ends[-1] > len(rows) else LINE
    return Grid(pl.DataFrame(list(columns)), np.arange(1, len(rows) + 1), widths, row_word=word)


def _records(
    text: str, separator: str, *, strict: bool = False, quoted: bool = True
) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line on which each ends."""
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        strict=strict,
        skipinitialspace=separator == " " or f'{separator} "' in text,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    rows, ends = [], []
    for row in reader:
        rows.append(row)
        ends.append(reader.line_num)
    return rows, ends
