"""Writes the review sheet."""

import io
import math
from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from pibayes.base.messages import Language, Message
from pibayes.model.scorer import Model
from pibayes_trainer.retraining.answers import answer_choices
from pibayes_trainer.retraining.case import Case
from pibayes_trainer.retraining.sheet import HEADINGS, Entry
from pibayes_trainer.writing.files import write_file
from pibayes_trainer.writing.table import write_table

_WIDTHS = (22, 14, 18, 16, 18, 30, 36, 48, 30, 22)
_TYPED_COLUMNS = 2
_LINE_POINTS, _MAX_ROW_POINTS = 15, 409
_MAX_READINGS, _MAX_VALUE_CHARACTERS = 5, 200
_VERDICTS = {
    "wrong": Message("wrong alert"),
    "right": Message("right alert"),
    "missed": Message("missed"),
}
_NO_ROW = Message("None, so this case cannot train the model")


def write_sheet(
    path: Path,
    entries: Sequence[Entry],
    models: Mapping[str, Model],
    language: Language,
    zone: tzinfo | None,
) -> None:
    """`models`, by name, lend their plain words. With no `zone`, times are this computer's."""
    own = list(dict.fromkeys(name for entry in entries for name in entry.added))
    headings = [*(heading.say(language) for heading in HEADINGS), *own]
    rows = [
        _cells(entry, models.get(entry.case.model), language, zone)
        + [entry.added.get(name, "") for name in own]
        for entry in entries
    ]
    if path.suffix.lower() == ".xlsx":
        choices = [answer_choices(models.get(entry.case.model), language) for entry in entries]
        write_file(path, _as_workbook(headings, rows, choices))
    else:
        write_table(path, pl.DataFrame(rows, dict.fromkeys(headings, pl.String), orient="row"))


def _cells(entry: Entry, model: Model | None, language: Language, zone: tzinfo | None) -> list[str]:
    case = entry.case
    title = model.class_titles.get(case.label or "") if model else None
    verdict = _VERDICTS[case.verdict].say(language) + (f" ({case.by})" if case.by else "")
    return [
        entry.answer,
        entry.person,
        f"{datetime.fromisoformat(case.time).astimezone(zone):%Y-%m-%d %H:%M:%S %z}",
        f"{case.device}\n{case.sensor or ''}".strip(),
        title.say(language) if title else case.label or "",
        f"{verdict}\n{case.note or ''}".strip(),
        case.picture,
        _readings(case, model, language),
        case.key,
        case.pack(),
    ]


def _readings(case: Case, model: Model | None, language: Language) -> str:
    """The model's own reasons or, with no model, the row's first values."""
    if case.features is None:
        return _NO_ROW.say(language)
    if model:
        return "\n".join(model.predict_one(case.features).explain(language))
    shown = [(name, value) for name, value in case.features.items() if value is not None]
    return "\n".join(f"{name}: {_short(value)}" for name, value in shown[:_MAX_READINGS])


def _short(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)[:_MAX_VALUE_CHARACTERS]


def _height_points(cells: list[str]) -> int:
    """LibreOffice does not always fit a row to its text. Wide characters count twice."""
    lines = max(
        sum(math.ceil((len(line) + len(line.encode())) / 2 / width) for line in cell.splitlines())
        for cell, width in zip(cells, _WIDTHS[:-1], strict=False)
    )
    return min((lines + 1) * _LINE_POINTS, _MAX_ROW_POINTS)


def _as_workbook(headings: list[str], rows: list[list[str]], choices: list[list[str]]) -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        layout = {"text_wrap": True, "valign": "top", "num_format": "@"}
        plain, bold = book.add_format(layout), book.add_format(layout | {"bold": True})
        to_fill = book.add_format(layout | {"bg_color": "#FFF9DB", "border": 1})
        packed = book.add_format({"font_color": "#808080", "valign": "top", "num_format": "@"})
        packed.set_align("fill")  # Or its text would run on across the screen.
        styles = dict.fromkeys(range(_TYPED_COLUMNS), to_fill) | {len(HEADINGS) - 1: packed}
        sheet.set_row(0, _height_points(headings))
        for place, heading in enumerate(headings):
            sheet.set_column(place, place, _WIDTHS[min(place, len(_WIDTHS) - 1)])
            sheet.write_string(0, place, heading, bold)
        for row, (cells, offered) in enumerate(zip(rows, choices, strict=True), 1):
            sheet.set_row(row, _height_points(cells))
            for place, cell in enumerate(cells):
                write = sheet.write_string if cell else sheet.write_blank
                write(row, place, cell, styles.get(place, plain))
            # Excel splits a list at commas, and takes 255 characters; the rest can be typed.
            listed = [choice for choice in offered if not {",", '"'} & set(choice)]
            while len(",".join(listed)) > 255:
                del listed[-2]
            # Sorting moves cells but not their lists, so a list must not forbid other answers.
            rule = {"validate": "list", "source": listed, "show_error": False}
            sheet.data_validation(row, 0, row, 0, rule)
        sheet.autofilter(0, 0, len(rows), len(headings) - 1)
        sheet.freeze_panes(1, 1)
    return content.getvalue()
