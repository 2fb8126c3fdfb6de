"""Writes the repair list: a workbook or a page to print, or CSV for programs."""

import io
import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2
import polars as pl
import xlsxwriter

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Language, Message
from pibayes_trainer.writing.files import write_file
from pibayes_trainer.writing.table import check_table_output, write_table

_ORDER, _UNIT, _REPORTED, _CHANCE, _WHY, _ROW, _WAITED = 0, 2, 4, 5, 6, 7, 8
_COUNTED_TO = Message("Wait counted to")
_PAGE_WIDTH_CHARACTERS = 200


class Job(NamedTuple):
    """An open fault, in the list's language."""

    order: int
    severity: str
    severity_words: str
    unit: str | None
    symptom: str | None
    reported: str | None
    waited: str | None
    chance: str
    reasons: list[str]
    row: str
    others: dict[str, str]
    """The log's other cells, by heading."""


@dataclass(frozen=True)
class RepairList:
    language: Language
    title: str
    dated: str
    """The moment to which waits are counted, and why."""
    counted_to: str
    notes: list[str]
    own_headings: list[str]
    other_headings: list[str]
    jobs: list[Job]

    @property
    def headings(self) -> list[str]:
        """A log's heading that is also one of the list's gets a number."""
        headings = list(self.own_headings)
        taken = {name.casefold() for name in (*headings, _COUNTED_TO.say(self.language))}
        for name in self.other_headings:
            while name.casefold() in taken:
                name += " (2)"
            taken.add(name.casefold())
            headings.append(name)
        return headings

    @property
    def rows(self) -> list[list[str | None]]:
        return [
            [
                *(str(job.order), job.severity_words, job.unit, job.symptom, job.reported),
                *(job.chance, "\n".join(job.reasons), job.row, job.waited),
                *map(job.others.get, self.other_headings),
            ]
            for job in self.jobs
        ]

    @property
    def severities(self) -> list[str]:
        return [job.severity for job in self.jobs]


def check_list_output(path: Path) -> None:
    if path.suffix.lower() not in (".xlsx", ".html", ".csv", ".tsv"):
        raise PibayesError("{path}: give a name that ends in .xlsx, .html or .csv", path=path)


def write_repair_list(path: Path, repairs: RepairList) -> None:
    """The path's ending chooses the format."""
    check_list_output(path)
    if path.suffix.lower() == ".html":
        page = files(__package__).joinpath("repair_list.html").read_text("utf-8")
        template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(page)
        write_file(path, template.render(repairs=repairs).encode("utf-8"))
    elif path.suffix.lower() == ".xlsx":
        check_table_output(path, len(repairs.jobs), len(repairs.headings))
        write_file(path, _as_workbook(repairs))
    else:
        frame = pl.DataFrame(repairs.rows, dict.fromkeys(repairs.headings, pl.String), orient="row")
        counted_to = pl.Series(_COUNTED_TO.say(repairs.language), [repairs.counted_to] * len(frame))
        write_table(path, frame.insert_column(_WAITED + 1, counted_to))


def _as_workbook(repairs: RepairList) -> bytes:
    """The headings stay in the first row, so the date is in the sheet's name and page header."""
    content, headings, rows = io.BytesIO(), repairs.headings, repairs.rows
    headings[_WAITED] = Message("Waited, to {time}").say(repairs.language, time=repairs.counted_to)
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet(repairs.title[:31])
        layout = {"text_wrap": True, "valign": "top", "align": "left", "border": 1}
        urgent = layout | {"bold": True, "bg_color": "#FDE3E1", "font_color": "#A40000"}
        sheet_heading = book.add_format(layout | {"bold": True, "bg_color": "#E8E8E8"})
        widths = [_width(place, (row[place] for row in rows)) for place in range(len(headings))]
        for place, heading in enumerate(headings):
            sheet.set_column(place, place, widths[place])
            sheet.write_string(0, place, heading, sheet_heading)
        styles = [
            (book.add_format(look), book.add_format(look | {"num_format": "yyyy-mm-dd hh:mm"}))
            for look in (layout, urgent)
        ]
        for job, cells in zip(repairs.jobs, rows, strict=True):
            style, time_style = styles[job.severity == "urgent"]
            for place, cell in enumerate(cells):
                if not cell:
                    sheet.write_blank(job.order, place, None, style)
                elif place in (_ORDER, _CHANCE, _ROW) and cell.isdecimal():
                    sheet.write_number(job.order, place, int(cell), style)
                elif place == _REPORTED and job.waited:
                    sheet.write_datetime(job.order, place, datetime.fromisoformat(cell), time_style)
                else:
                    sheet.write_string(job.order, place, cell, style)
        sheet.freeze_panes(1, 0)
        sheet.set_landscape()
        sheet.set_paper(9)  # A4
        sheet.set_margins(0.4, 0.4, 0.9, 0.6)
        sheet.fit_to_pages(math.ceil(sum(widths) / _PAGE_WIDTH_CHARACTERS), 0)
        sheet.repeat_rows(0)
        sheet.repeat_columns(_ORDER, _UNIT)
        sheet.set_header(f"&L&B{repairs.title}&B\n{repairs.dated}")
        sheet.set_footer("&R&P / &N")
    return content.getvalue()


def _width(place: int, cells: Iterable[str | None]) -> int:
    """A Chinese character is two columns wide, and three bytes long."""
    lines = (line for cell in cells for line in (cell or "").splitlines())
    longest = max(((len(line) + len(line.encode())) // 2 for line in lines), default=0)
    least = {_ORDER: 7, _REPORTED: 18, _CHANCE: 12, _WAITED: 12}.get(place, 10)
    return max(least, min(longest + 2, {_WHY: 44, _REPORTED: 18}.get(place, 26)))
