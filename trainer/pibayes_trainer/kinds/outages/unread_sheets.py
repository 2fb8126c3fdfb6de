"""Sheets that were passed over for their headings, but may hold faults all the same."""

import re

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.kinds.outages.safety import SafetyRule
from pibayes_trainer.reading import Table
from pibayes_trainer.reading.dates import looks_like_time

_UNREAD = Message(
    "Faults on these sheets are left out, since their headings differ: {sheets}. If they have any, "
    "give every sheet the same header."
)
_DRILL = re.compile(r"(?i)演[练习練習]|培[训訓]|\b(?:drills?|training)\b")
_FIRE_LIFT = re.compile(r"(?i)消防[电電]?梯|(?:fire.?(?:fight|m[ae]n)\S*|evacuation) lift")


def check_unread_sheets(table: Table, safety: SafetyRule) -> list[Message]:
    """Names those with dates, as a register of lifts has too. Danger on a dated row is refused."""
    dated = []
    for name, sheet in table.unread.items():
        are_times = (looks_like_time(cells).fill_null(False) for cells in sheet.cells)
        rows = sheet.keep(np.any([*are_times], axis=0))
        for cells in rows.cells:
            texts = filter(safety.match, cells.unique(maintain_order=True))
            if danger := next((t for t in texts if _is_incident(name, t, safety)), None):
                raise PibayesError(
                    "{where} says “{danger}”, but that sheet's headings differ from the log's. "
                    "Give every sheet the same header, or choose sheets with --sheet.",
                    where=rows.where(cells.to_list().index(danger)),
                    danger=danger[:60],
                )
        if len(rows):
            dated.append(name)
    return [_UNREAD.filled(sheets=", ".join(dated))] if dated else []


def _is_incident(sheet: str, text: str, safety: SafetyRule) -> bool:
    """A drill is none, nor is a fire lift's name by itself."""
    return not _DRILL.search(f"{sheet} {text}") and bool(safety.match(_FIRE_LIFT.sub("lift", text)))
