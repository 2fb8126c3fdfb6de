"""The month as a spreadsheet: the figures, and under them each urgent alert."""

import csv
import io
import math
from datetime import tzinfo
from pathlib import Path

from pibayes.base.messages import Language, Message, sentences
from pibayes.base.spreadsheet import as_text
from pibayes.watch.record import words
from pibayes.watch.record.entry import Entry
from pibayes.watch.record.month import KINDS_OF_TIME, VERDICTS, Figures, Month, read_month

IN_SECONDS = Message("{what} (s)")
IN_HOURS = Message("{what} (hours)")
HOUR = Message("Hour", context="record")
CANCELLED = Message("Cancelled by the wearer")
FRESH = Message("Just raised, still open")
UNTIMED = Message("Answered, time not known")
FIGURES_HEADER = (
    Message("Figures for"),
    Message("Name", context="record"),
    *words.VERDICT_WORDS.values(),
    words.HELP_CALLS,
    Message("Urgent alerts", context="record"),
    IN_SECONDS.filled(what=words.MEDIAN_WAIT),
    IN_SECONDS.filled(what=words.LONGEST_WAIT),
    words.UNANSWERED,
    FRESH,
    CANCELLED,
    UNTIMED,
    words.ESCALATED,
    words.FALSE_A_DAY,
    Message("Covered (%)"),
    *(IN_HOURS.filled(what=what) for what in words.TIME_WORDS.values()),
)
ALERTS_HEADER = (
    Message("Time", context="record"),
    words.WEARER,
    words.PLACE,
    Message("Device", context="record"),
    Message("Alert", context="record"),
    Message("After the fall"),
    Message("Answered by"),
    IN_SECONDS.filled(what=Message("Time to answer")),
    Message("With them", context="record"),
    IN_SECONDS.filled(what=Message("Time to arrive")),
    Message("Further tiers told"),
    Message("Outcome", context="record"),
    Message("Note", context="record"),
    "id",
)
OUTCOMES = {
    "right": Message("Real", context="record"),
    "wrong": Message("False alarm", context="record"),
}
STATES = {
    "still_down": Message("Still down", context="record"),
    "up_again": Message("Up again", context="record"),
}


def record_sheet(
    state_dir: Path, month: str | None, language: Language, timezone: tzinfo | None
) -> bytes:
    return sheet_of(read_month(state_dir, month, timezone), language)


def sheet_of(month: Month, language: Language) -> bytes:
    groups: list[tuple[Message, object, Figures]] = [
        (words.WHOLE_SITE, None, month.site),
        *((words.WEARER, _name(name), each) for name, each in sorted(month.wearers.items())),
        *((words.PLACE, _name(name), each) for name, each in sorted(month.places.items())),
        *((HOUR, hour, each) for hour, each in enumerate(month.hours)),
    ]
    text = io.StringIO()
    csv.writer(text).writerows(
        [cell.say(language) if isinstance(cell, Message) else cell for cell in row]
        for row in (
            FIGURES_HEADER,
            *([group, name, *_figures(figures)] for group, name, figures in groups),
            [],
            [sentences([words.period(month), *words.gaps(month)])],
            [],
            ALERTS_HEADER,
            *(_alert(month, entry) for entry in month.entries),
        )
    )
    # Without the mark, Excel takes the file for the local code page.
    return text.getvalue().encode("utf-8-sig")


def _figures(figures: Figures) -> list[object]:
    share, rate = figures.share(KINDS_OF_TIME[0]), figures.false_a_day
    return [
        *(figures.falls[verdict] for verdict in VERDICTS),
        figures.help_calls,
        figures.urgent,
        _seconds(figures.median_wait_s),
        _seconds(figures.longest_wait_s),
        figures.unanswered,
        figures.fresh,
        figures.cancelled,
        figures.untimed,
        figures.escalated,
        None if rate is None else round(rate, 4),
        None if share is None else math.floor(share * 1000) / 10,
        *(None if share is None else round(figures.time_s[k] / 3600, 2) for k in KINDS_OF_TIME),
    ]


def _alert(month: Month, entry: Entry) -> list[object]:
    answer, arrival = entry.answer, entry.first("arrived")
    wait = _seconds(entry.wait_s(answer))
    if wait is None and (answer or entry.ending == "cancelled"):
        wait = UNTIMED if answer else CANCELLED
    elif wait is None and not (entry.is_alarm and entry.ending):
        wait = FRESH if month.is_fresh(entry) else words.UNANSWERED
    return [
        f"{month.local(entry.row['time_s']):%Y-%m-%d %H:%M:%S}",
        as_text(entry.text("unit") if entry.is_lift else entry.row["wearer"]),
        as_text(entry.text("place")),
        as_text(entry.row["device"]),
        as_text(entry.text("message")),
        STATES.get(entry.state or ""),
        answer and as_text(answer["person"]),
        wait,
        arrival and as_text(arrival["person"]),
        _seconds(entry.wait_s(arrival)),
        len(entry.all("escalated")),
        OUTCOMES.get(entry.verdict or "", words.VERDICT_WORDS[None] if entry.is_fall else None),
        as_text(entry.note),
        f"#{entry.row['id']}",
    ]


def _seconds(seconds: float | None) -> object:
    if seconds is None:
        return None
    return words.UNANSWERED if math.isinf(seconds) else round(seconds)


def _name(name: str) -> Message | str:
    return as_text(name) or words.NOT_NAMED
