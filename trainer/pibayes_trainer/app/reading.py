"""How to read a file that does not say so itself: the server's side of reading.js."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes_trainer import jobs
from pibayes_trainer.app.tasks import Answer
from pibayes_trainer.app.wording import describe_problem
from pibayes_trainer.app.workspace import current, language
from pibayes_trainer.base.recipe import Recipe

_MAX_HEADER_ROW = 1000


def start_reading(path: Path, work: Callable[[], Answer]) -> Answer:
    """The answer names the sheets even with a problem, since choosing one may mend it."""

    def with_sheets() -> Answer:
        sheets = {"sheets": jobs.sheet_names(path)}
        try:
            return sheets | work()
        except PibayesError as error:
            return sheets | {"problem": describe_problem(error)}

    return current().tasks.start(with_sheets)


def chosen_reading(body: dict[str, Any]) -> Recipe:
    chosen = {key: str(value) for key, value in body.get("reading", {}).items() if value}
    row = chosen.get("header_row", "").strip()
    if row and not (row.isdecimal() and len(row) < 5 and int(row) <= _MAX_HEADER_ROW):
        raise PibayesError(
            "Give a row number up to {most}, or 0 if the columns have no headings.",
            most=_MAX_HEADER_ROW,
            field="header_row",
        )
    return Recipe(
        language=language(),
        sheet=(chosen["sheet"],) if "sheet" in chosen else (),
        header_row=int(row) if row else None,
        encoding=chosen.get("encoding"),
        separator=chosen.get("separator"),
        decimal=chosen.get("decimal"),
        date_order=chosen.get("date_order"),
    )
