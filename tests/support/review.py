"""Exports to review, and a person who answers the sheet."""

import csv
import json

from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.reading import read_table


def case(id, features, verdict="wrong", model="door", **more):
    return {
        "id": id, "time": "2027-01-02T03:04:05Z", "marked": "2027-01-02T04:00:00Z",
        "sensor": "door", "model": model, "label": "fault", "verdict": verdict,
        "features": features, "by": None, "note": None, "signal": None,
    } | more  # fmt: skip


def write_export(path, cases, device="kiosk-1", **more):
    export = {"pibayes_export": 1, "device": device, "cases": cases, "drift": []} | more
    path.write_text(json.dumps(export), encoding="utf-8")
    return path


def sheet_rows(path):
    cells = read_table(path, Recipe(header_row=1)).cells
    return [cells.columns, *([cell or "" for cell in row] for row in cells.iter_rows())]


def save_csv(path, rows, encoding="utf-8-sig", separator=","):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


def answer(sheet, answers, **style):
    """Types answers, from a list or by a function of the row, and saves the sheet as CSV."""
    heading, *rows = sheet_rows(sheet)
    answers = map(answers, rows) if callable(answers) else answers
    for row, words in zip(rows, answers, strict=False):
        row[0] = words
    return save_csv(sheet.with_suffix(".csv"), [heading, *rows], **style)
