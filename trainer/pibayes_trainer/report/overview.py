"""The manager's page: a fault log's sums on one sheet of paper."""

import math
from collections.abc import Callable, Iterator
from statistics import median

from pibayes.base.messages import Language, Message, sentences
from pibayes_trainer.kinds.outages.log import Log
from pibayes_trainer.kinds.outages.overview import RETURN_DAYS, Overview, Period, Sums
from pibayes_trainer.report.blocks import Bar, Bars, Block, Cell, Grid, Section, headings
from pibayes_trainer.report.page import fill_page

_MAX_ROWS = 5
_MAX_CHARACTERS = 40

_KICKER = Message("Lift overview")
_DATES = Message("{first} to {last}")
_TILES = Message("Lifts in the log|Faults|Entrapments|Hours down|Availability|Still open")
_WORST = Message("The worst lifts")
_MOST_FAULTS = Message("Most faults")
_MOST_HOURS = Message("Most hours down")
_NO_HOURS = Message("The log gives no time for which a lift was down.")
_MONTHS = Message("Month by month")
_MONTHS_HEAD = Message(
    "Month|Faults|Entrapments|Hours down|Availability|Usual repair, hours|Longest repair, hours"
)
_RETURNS = Message("Faults that keep coming back")
_RETURNS_HEAD = Message("Lift|Symptom|Times in all|Back within {days} days|Last reported")
_NO_RETURNS = Message("No lift had the same symptom again within {days} days.")
_NO_SYMPTOMS = Message("This cannot be told, since no column of symptoms was found.")
_AVAILABILITY = Message(
    "Availability is the share of all hours, day and night, in which the lifts in this log "
    "({lifts:,}) were running. Lifts that never failed are not in a log, so are not counted."
)
_METHOD = Message(
    "Overlapping faults of one lift count once in hours down. Half of the repairs took no longer "
    "than the usual one. Entrapments count only where the log says so, as with “trapped”."
)
_OPEN = Message("Open faults count as down until {last}, unless the repair list asks for a check.")
_UNTIMED = Message(
    "Faults with no usable time of restoring, whose length is unknown: {count:,}. So hours down "
    "may be higher (≥) and availability lower (≤)."
)
_DATES_ONLY = Message("Where there are only dates, the whole days between them count as down.")
_LEFT_OUT = Message("Rows of the log that are not counted, such as repeats: {count:,}.")


def render_overview(name: str, overview: Overview, log: Log, language: Language) -> str:
    whole, sums = overview.whole, overview.whole.sums
    counts = (f"{count:,}" for count in (len(overview.lifts), sums.faults, sums.entrapments))
    figures = [*counts, _down(sums), _availability(whole), f"{overview.still_open:,}"]
    months = [_month(period) for period in overview.months]
    returns = _returns(overview, language) if log.headings.symptom else _NO_SYMPTOMS.say(language)
    return fill_page(
        language,
        kicker=_KICKER,
        name=name,
        dates=_DATES.say(language, first=whole.first, last=whole.last),
        tiles=list(zip(headings(_TILES, language), figures, strict=True)),
        sections=[
            Section(_WORST.say(language), _worst(overview, language)),
            Section(_MONTHS.say(language), [Grid(headings(_MONTHS_HEAD, language), months)]),
            Section(_RETURNS.say(language), [returns]),
        ],
        footer=sentences([*log.omissions, *_notes(overview, len(log.table))]).say(language),
    )


def _worst(overview: Overview, language: Language) -> list[Block]:
    def bars(title: Message, size: Callable[[Sums], float], text: Callable[[Sums], str]) -> Bars:
        worst = sorted(overview.lifts.items(), key=lambda lift: -size(lift[1]))[:_MAX_ROWS]
        rows = [
            (_short(unit), [Bar(size(sums) / size(worst[0][1]), text(sums))])
            for unit, sums in worst
            if size(sums)
        ]
        sentence = "" if rows else _NO_HOURS.say(language)
        return Bars(rows, title=title.say(language), sentence=sentence)

    return [
        bars(_MOST_FAULTS, lambda sums: sums.faults, lambda sums: f"{sums.faults:,}"),
        bars(_MOST_HOURS, lambda sums: sums.down_h, _down),
    ]


def _month(period: Period) -> list[Cell]:
    sums, repairs_h = period.sums, period.sums.repairs_h
    return [
        Cell(" – ".join(dict.fromkeys(f"{day:%Y-%m}" for day in (period.first, period.last)))),
        Cell(f"{sums.faults:,}"),
        Cell(f"{sums.entrapments:,}", tone="wrong" if sums.entrapments else ""),
        Cell(_down(sums)),
        Cell(_availability(period)),
        *(Cell(_hours(pick(repairs_h)) if repairs_h else "–") for pick in (median, max)),
    ]


def _returns(overview: Overview, language: Language) -> Block:
    if not overview.returns:
        return _NO_RETURNS.say(language, days=RETURN_DAYS)
    rows = [
        [Cell(_short(unit)), Cell(_short(symptom)), *map(Cell, map(str, figures))]
        for unit, symptom, *figures in overview.returns[:_MAX_ROWS]
    ]
    return Grid(headings(_RETURNS_HEAD.filled(days=RETURN_DAYS), language), rows)


def _notes(overview: Overview, rows: int) -> Iterator[Message]:
    sums = overview.whole.sums
    yield _AVAILABILITY.filled(lifts=len(overview.lifts))
    yield _METHOD
    if overview.still_open:
        yield _OPEN.filled(last=overview.whole.last)
    if sums.untimed:
        yield _UNTIMED.filled(count=sums.untimed)
    if overview.dates_only:
        yield _DATES_ONLY
    if rows > sums.faults:
        yield _LEFT_OUT.filled(count=rows - sums.faults)


def _down(sums: Sums) -> str:
    if not sums.untimed:
        return _hours(sums.down_h)
    return f"≥ {_hours(sums.down_h)}" if sums.down_h else "–"


def _availability(period: Period) -> str:
    if period.availability is None:
        return "–"
    # Rounded down, so that a month with an outage never shows 100%.
    percent = math.floor(round(1000 * period.availability, 6)) / 10
    return f"{'≤ ' if period.sums.untimed else ''}{percent:.1f}%"


def _hours(hours: float) -> str:
    return f"{hours:,.0f}" if hours >= 100 else f"{hours:.1f}"


def _short(text: str) -> str:
    return text if len(text) <= _MAX_CHARACTERS else f"{text[: _MAX_CHARACTERS - 1]}…"
