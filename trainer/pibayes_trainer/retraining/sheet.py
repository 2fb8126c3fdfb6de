"""The review sheet's columns, and how to read back what was typed in it."""

from dataclasses import dataclass, field
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Language, Message
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.reading import read_table
from pibayes_trainer.retraining.case import Case, unpack_case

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


@dataclass(frozen=True)
class Entry:
    """A row of the sheet."""

    case: Case
    answer: str = ""
    person: str = ""
    added: dict[str, str] = field(default_factory=dict)
    """Cells of the reviewer's own columns."""
    where: str = ""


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
