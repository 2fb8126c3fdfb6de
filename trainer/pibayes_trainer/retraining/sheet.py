"""The review sheet: its columns and answers, and how it is written and read back."""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from pibayes.base.errors import PibayesError
from pibayes.base.messages import GivenWords, Language, Message
from pibayes.model.scorer import Model
from pibayes.model.values import read_category
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.reading import read_table
from pibayes_trainer.retraining.cases import Case, unpack_case
from pibayes_trainer.writing.files import write_file
from pibayes_trainer.writing.table import write_table

ANSWER = Message("What was it really?")
PERSON = Message("Wearer (optional)")
TIME = Message("Time")
DEVICE = Message("Device")
SAID = Message("The model said")
MARKED = Message("Marked on site")
PICTURE = Message("Force (top) and tilt, 4 s before to 3 s after")
READINGS = Message("Readings")
CASE = Message("Case")
DATA = Message("Data (do not change)")
HEADINGS = (ANSWER, PERSON, TIME, DEVICE, SAID, MARKED, PICTURE, READINGS, CASE, DATA)
SHOULD_ALERT = Message("should alert")
SHOULD_NOT_ALERT = Message("should not alert")
BAD_DATA = Message("bad data")
_WIDTHS = (22, 14, 18, 16, 18, 30, 36, 48, 30, 22)
_TYPED_COLUMNS = 2
_LINE_POINTS, _MAX_ROW_POINTS = 15, 409
_MAX_READINGS, _MAX_VALUE_CHARACTERS = 5, 200
VERDICT_WORDS = {
    "wrong": Message("wrong alert"),
    "right": Message("right alert"),
    "missed": Message("missed"),
}
_NO_ROW = Message("None, so this case cannot train the model")


@dataclass(frozen=True)
class Entry:
    """A row of the sheet."""

    case: Case
    answer: str = ""
    person: str = ""
    added: dict[str, str] = field(default_factory=dict)
    """Cells of the reviewer's own columns."""
    where: Message | str = ""


def read_sheet(path: Path, recipe: Recipe) -> tuple[list[Entry], Language]:
    spelt = {heading: heading.in_every_language() for heading in HEADINGS}
    table = read_table(path, recipe, [*spelt[ANSWER].values(), *spelt[DATA].values()])
    names = {heading: table.find_any(spelt[heading].values()) for heading in HEADINGS}
    for heading in (ANSWER, DATA):
        if names[heading] is None:
            raise PibayesError(
                "{path}: is not a review sheet, or has lost its column “{heading}”. "
                "Put the column back, or name another file.",
                path=path,
                heading=" / ".join(spelt[heading].values()),
            )
    own = [name for name in table.names if name not in names.values()]
    entries = []
    for row, cells in enumerate(table.cells.iter_rows(named=True)):
        text = {heading: (cells.get(name or "") or "").strip() for heading, name in names.items()}
        if not text[DATA] and not text[CASE]:
            raise PibayesError(
                "{where}: holds no case. Keep notes in a column of your own, beside a case, "
                "and delete this row.",
                where=table.where(row),
            )
        try:
            case = unpack_case(text[DATA])
        except ValueError as error:
            raise PibayesError("{where}: {error}", where=table.where(row), error=error) from error
        if text[CASE] and not text[CASE].endswith(f"/{case.id}"):
            raise PibayesError(
                "{where}: the data belongs to another case, as when only some columns are "
                "sorted. Undo that, and sort whole rows.",
                where=table.where(row),
            )
        added = {name: cells[name] or "" for name in own}
        entries.append(Entry(case, text[ANSWER], text[PERSON], added, table.where(row)))
    return entries, {words: each for each, words in spelt[ANSWER].items()}.get(
        names[ANSWER] or "", "en"
    )


def answer_options(model: Model | None) -> list[Message]:
    """An export does not list the labels, so without the model the choice is to alert or not."""
    labels = model.class_titles.values() if model else (SHOULD_ALERT, SHOULD_NOT_ALERT)
    return [*labels, BAD_DATA]


def answer_choices(model: Model | None, language: Language) -> list[str]:
    return [option.say(language) for option in answer_options(model)]


def answer_meanings(model: Model) -> dict[str | None, str | None]:
    """From each folded answer, in either language, to its label, or to None for bad data."""
    messages: list[tuple[Message, str | None]] = [
        (BAD_DATA, None),
        (SHOULD_ALERT, model.alert_label),
    ]
    if len(model.classes) == 2:
        messages.append((SHOULD_NOT_ALERT, model.classes[1 - model.alert_index]))
    messages += [(title, label) for label, title in model.class_titles.items()]
    messages += [(GivenWords(label), label) for label in model.classes]
    return {
        read_category(words): label
        for message, label in messages
        for words in message.in_every_language().values()
    }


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
    verdict = VERDICT_WORDS[case.verdict].say(language) + (f" ({case.by})" if case.by else "")
    return [
        entry.answer,
        entry.person,
        f"{datetime.fromisoformat(case.time).astimezone(zone):%Y-%m-%d %H:%M:%S %z}",
        f"{case.device}\n{case.sensor or ''}".strip(),
        title.say(language) if title else case.label or "",
        f"{verdict}\n{case.note or ''}".strip(),
        case.picture,
        describe_readings(case, model, language),
        case.key,
        case.pack(),
    ]


def describe_readings(case: Case, model: Model | None, language: Language) -> str:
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
