"""Every visit as a spreadsheet that Excel and the trainer both read."""

import csv
import io
import json
import re
from collections.abc import Iterable
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.spreadsheet import as_text
from pibayes.service.store.database import read_copy

_LABELS = {"yes": "faller", "no": "control"}
_FOLLOW_UP = ("slowed", "follow_up", "follow_up_note", "follow_up_by", "follow_up_time")
_MONTHS = "JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC"
_KEPT_BY_EXCEL = re.compile(rf"[1-9][0-9]{{0,10}}|(?!TRUE$|FALSE$|{_MONTHS})[A-Z][A-Z0-9-]*")


def read_visits(state_dir: Path) -> list[dict[str, Any]]:
    tables = read_copy(state_dir, "SELECT entry FROM visits ORDER BY rowid")
    if tables is None:
        raise PibayesError("the visits cannot be read. Try again, or restart the service.")
    return [json.loads(entry) for (entry,) in tables[0]]


def sheet_bytes(visits: Iterable[dict[str, Any]], timezone: tzinfo | None) -> bytes:
    from pibayes.kinds.walks.extractor import FEATURES

    measures = [*FEATURES, "fall_was_serious", "unsteady", "worried"]
    text = io.StringIO()
    sheet = csv.writer(text)
    sheet.writerow(
        ["visitor", "time", "label", "band", "probability", "unable", *measures, *_FOLLOW_UP]
    )
    for visit in visits:
        time = datetime.fromisoformat(visit["time"]).astimezone(timezone)
        sheet.writerow(
            [
                _visitor(visit),
                f"{time:%Y-%m-%d %H:%M:%S}",
                _LABELS.get(visit["measures"].get("fell_past_year")),
                visit["band"],
                visit["probability"],
                " ".join(visit["unable"]),
                *map(visit["measures"].get, measures),
                *_follow_up(visit, timezone),
            ]
        )
    # Without the mark, Excel takes the file for the local code page.
    return text.getvalue().encode("utf-8-sig")


def _follow_up(visit: dict[str, Any], timezone: tzinfo | None) -> list[str]:
    slowed = {True: "yes", False: "no", None: ""}[visit.get("has_slowed")]
    if not (done := visit.get("follow_up")):
        return [slowed, "", "", "", ""]
    time = datetime.fromisoformat(done["time"]).astimezone(timezone)
    typed = map(as_text, (done["note"], done["by"]))
    return [slowed, " ".join(done["actions"]), *typed, f"{time:%Y-%m-%d %H:%M:%S}"]


def _visitor(visit: dict[str, Any]) -> str:
    """Excel would make 007 a 7 and 3-12 a date, but for a #."""
    code = str(visit["code"])
    if not code:
        return f"visit-{visit['id']}"
    return code if _KEPT_BY_EXCEL.fullmatch(code) else f"#{code}"
