"""Web pages and XML exported under the name .xls, and formats that are no table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import polars as pl

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes_trainer.reading.grid import MAX_COLUMNS, Grid, Merged
from pibayes_trainer.reading.names import name_key

MAX_MARKUP_CELLS = 10_000_000

_MARKUP = re.compile(r"\s*<(?:[?!]|(?:html|head|meta|body|style|table|div|workbook)\b)", re.I)
_OTHER_FORMATS = {
    r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\[': Message(
        "{path}: this is JSON, not a table. Export it as CSV, or open it in Excel with Data > "
        "Get Data > From JSON and save it as .xlsx."
    ),
    r"(?i)(?:\s|%.*+)*+@relation\s": Message(
        "{path}: this is an ARFF file. Open it in Weka and save it as CSV."
    ),
    r"(?i)mime-version:": Message(
        "{path}: this is a web archive (MHTML). Open it in Excel and save a copy as .xlsx."
    ),
}
_XML_TIME = re.compile(r"^(?:1899-12-31T|(\d{4}-\d\d-\d\d)T)(\d\d:\d\d:\d\d)(?:\.0+)?$")
_UNSEEN = ("style", "script", "title", "comment")


def refuse_other_formats(path: Path, text: str) -> None:
    for start, problem in _OTHER_FORMATS.items():
        if re.match(start, text):
            raise PibayesError(problem, path=path)


def is_markup(text: str) -> bool:
    return bool(_MARKUP.match(text))


def read_markup(path: Path, text: str, wanted: Sequence[str]) -> list[Grid]:
    """A web page's tables are one sheet, since titles often have a table of their own."""
    parser = _Parser(path)
    parser.feed(_escaped(text))
    parser.end_cell()
    sheets = [sheet for sheet in parser.sheets if sheet.columns]
    if not sheets:
        raise PibayesError(
            "{path}: this is a web page or XML with no table in it. Open it in Excel and save a "
            "copy as .xlsx.",
            path=path,
        )
    known = {name_key(sheet.name): sheet for sheet in sheets if sheet.name}
    if known and (unknown := [name for name in wanted if name_key(name) not in known]):
        raise PibayesError(
            "{path}: there is no sheet {sheet!r}. The sheets are: {sheets}",
            path=path,
            sheet=unknown[0],
            sheets=", ".join(sheet.name for sheet in sheets),
        )
    chosen = [known[name_key(name)] for name in wanted] if known and wanted else sheets
    return [sheet.grid() for sheet in chosen]


def _escaped(text: str) -> str:
    """An HTML parser would drop what XML quotes as CDATA."""
    first, *rest = text.split("<![CDATA[")
    quoted = (part.partition("]]>") for part in rest)
    return first + "".join(escape(inside) + after for inside, _, after in quoted)


@dataclass
class _Sheet:
    name: str = ""
    height: int = 0
    columns: dict[int, dict[int, str]] = field(default_factory=dict)
    merged: list[Merged] = field(default_factory=list)
    covered_until: dict[int, int] = field(default_factory=dict)
    """The last line that a merged cell takes in each column."""

    def grid(self) -> Grid:
        lines = range(1, self.height + 1)
        columns = [
            pl.Series(str(place), [cells.get(line) for line in lines], pl.String)
            for place, cells in sorted(self.columns.items())
        ]
        return Grid(pl.DataFrame(columns), np.array(lines), sheet=self.name, merged=self.merged)


class _Parser(HTMLParser):
    """Excel 2003's XML has the shape of an HTML table, under other names."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.sheets = [_Sheet()]
        self._path = path
        self._place = self._next_place = self._spent = 0
        self._words: list[str] | None = None
        self._is_unseen = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag, sheet = tag.removeprefix("ss:"), self.sheets[-1]
        given = {name.removeprefix("ss:"): value or "" for name, value in attrs}
        counts = {name: int(v) for name, v in given.items() if v.isdecimal() and len(v) < 9}
        if tag in _UNSEEN:
            self._is_unseen = True
        elif tag == "worksheet":
            self.sheets.append(_Sheet(given.get("name", "")))
        elif tag in ("tr", "row", "caption", "h1", "h2", "h3") and (
            tag in ("tr", "row") or self._words is None
        ):
            self.end_cell()
            sheet.height, self._next_place = max(counts.get("index", 0), sheet.height + 1), 0
            if tag not in ("tr", "row"):
                self._start_cell({})
        elif tag in ("td", "th", "cell") and sheet.height:
            self._start_cell(counts)
        elif tag in ("br", "p", "div"):
            self.handle_data(" ")
        if self._next_place > MAX_COLUMNS or (
            self._spent + sheet.height * max(1, len(sheet.columns)) > MAX_MARKUP_CELLS
        ):
            raise PibayesError(
                "{path}: a web page or XML may have {cells:,} cells. Open it in Excel and save a "
                "copy as .xlsx.",
                path=self._path,
                cells=MAX_MARKUP_CELLS,
            )

    def handle_endtag(self, tag: str) -> None:
        tag, sheet = tag.removeprefix("ss:"), self.sheets[-1]
        if tag in _UNSEEN:
            self._is_unseen = False
        elif tag in ("td", "th", "cell", "tr", "table", "caption", "h1", "h2", "h3"):
            self.end_cell()
        elif tag == "worksheet":
            self._spent += sheet.height * len(sheet.columns)

    def handle_data(self, data: str) -> None:
        if self._words is not None and not self._is_unseen:
            self._words.append(data)

    def end_cell(self) -> None:
        sheet, text = self.sheets[-1], " ".join("".join(self._words or ()).split())
        if text:
            text = _XML_TIME.sub(r"\1 \2", text).strip()
            sheet.columns.setdefault(self._place, {})[sheet.height] = text
        self._words = None

    def _start_cell(self, counts: dict[str, int]) -> None:
        self.end_cell()
        sheet = self.sheets[-1]
        line, place = sheet.height, max(self._next_place, counts.get("index", 0) - 1)
        while sheet.covered_until.get(place, 0) >= line:
            place += 1
        across = min(MAX_COLUMNS, counts.get("mergeacross", max(0, counts.get("colspan", 0) - 1)))
        down = counts.get("mergedown", max(0, counts.get("rowspan", 0) - 1))
        if across or down:
            sheet.merged.append(Merged(line, line + down, place, place + across))
            sheet.covered_until |= dict.fromkeys(range(place, place + across + 1), line + down)
            self._spent += across
        self._place, self._next_place, self._words = place, place + across + 1, []
