"""The month on one sheet of A4: a page that needs no other file, and runs no script."""

import base64
import hashlib
import math
import statistics
from collections.abc import Iterable
from datetime import tzinfo
from html import escape
from pathlib import Path

from pibayes.base.messages import Language, Message, sentences
from pibayes.watch.record import words
from pibayes.watch.record.coverage import COVERED
from pibayes.watch.record.month import FRESH_S, KINDS_OF_TIME, VERDICTS, Figures, Month, read_month

MAX_WEARERS = 20
MAX_PLACES = 6

STYLE = """
@page { size: A4; margin: 12mm }
html { color: #111; background: #fff; print-color-adjust: exact }
body { font: 9pt/1.3 system-ui, "Noto Sans CJK SC", "Microsoft YaHei", sans-serif;
  width: 186mm; margin: 0 auto }
@media screen { body { padding: 8mm } }
h1 { font-size: 16pt; margin: 0 }
h2 { font-size: 10.5pt; margin: 3.5mm 0 1mm }
p { margin: 1mm 0 }
.gaps { border-left: 1mm solid #b3261e; padding-left: 2mm; font-weight: 600 }
.small { font-size: 7.5pt; color: #444 }
dl { display: grid; grid-template-columns: repeat(6, 1fr); gap: 2mm; margin: 3mm 0 2mm }
dl div { border: .2mm solid #999; border-radius: 1mm; padding: 1.5mm; display: grid;
  align-content: space-between }
dt { font-size: 8pt } dd { margin: 0; font-size: 10.5pt; font-weight: 700 }
.pair { display: grid; grid-template-columns: 104mm 1fr; gap: 5mm }
table { width: 100%; border-collapse: collapse; table-layout: fixed; font-size: 8.5pt;
  font-variant-numeric: tabular-nums }
th, td { padding: .15mm .8mm; text-align: right; border-bottom: .2mm solid #ccc }
thead th { font-size: 7pt; vertical-align: bottom; border-color: #111 }
th:first-child { width: 36mm; text-align: left; white-space: nowrap; overflow: hidden;
  text-overflow: ellipsis }
tbody th { font-weight: 400 }
tfoot { font-weight: 700 }
svg text { font-size: 8px; text-anchor: middle }
rect { stroke: #111; stroke-width: .6 }
.right { fill: #8c1d18 } .wrong { fill: #fff } .None { fill: #e8b64c }
.key { width: 2.6mm; height: 2.6mm; margin-right: 1mm } .keys span { margin-right: 4mm }
"""
STYLE_HASH = f"sha256-{base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()}"
"""For a Content-Security-Policy that allows this style and no other."""

TITLE = Message("Falls and answers, {month}")
BY_HOUR = Message("Fall alerts by hour")
BY_PLACE = Message("Fall alerts by place")
BY_WEARER = Message("Each wearer's fall alerts, and share of time")
OTHERS = Message("{count} others")
SECONDS = Message("{seconds} s", context="record")
MINUTES = Message("{minutes} min {seconds} s", context="record")
HOURS = Message("{hours} h {minutes} min", context="record")
ANSWERS = Message("Urgent alerts: {count}. Answered: {answered}.")
SLOWEST = Message("No answer was recorded for {count}; they count as the slowest.")
ANSWERS_GIVEN = Message("Of the answers given: median {median}, longest {longest}.")
FRESH = Message("Raised in the last {minutes} minutes and still open, so not timed yet: {count}.")
CANCELLED = Message("Cancelled by the wearer, and left out of the times: {count}.")
UNTIMED = Message("Answered but left out of the times, as a clock was not set: {count}.")
ARRIVALS = Message("Arrival was recorded for {count}: median {median}, longest {longest}.")
UNCHECKED = Message("If every unchecked fall alert was false, the rate per wearer-day is {rate}.")
ALARMS = Message("Alarms for a device, a sensor or the network: {count}, escalated: {escalated}.")
METHOD = Message(
    "An answer is the first word from staff, which may be only that they are going. Covered means "
    "that the sensor was heard and believed, its device was working and the watcher was "
    "listening; it does not show that the sensor was worn. Not known means that the watcher was "
    "not listening. A wearer-day is 24 covered hours. Falls that raised no alert are not here. "
    "The spreadsheet has every wearer, place and urgent alert."
)


def record_page(
    state_dir: Path, month: str | None, language: Language, timezone: tzinfo | None
) -> str:
    return page_of(read_month(state_dir, month, timezone), language)


def page_of(month: Month, language: Language) -> str:
    return _Page(month, language).html()


class _Page:
    def __init__(self, month: Month, language: Language) -> None:
        self._month = month
        self._language = language

    def html(self) -> str:
        month, tag = self._month, self._tag
        title, gaps = TITLE.filled(month=month.name), words.gaps(month)
        parts = [
            f'<!doctype html><html lang="{self._language}"><meta charset="utf-8">',
            f'{tag("title", title)}<link rel="icon" href="data:,"><style>{STYLE}</style><body>',
            tag("h1", title) + tag("p", words.period(month)),
            tag("p", sentences(gaps), "gaps") if gaps else "",
            self._headlines() + tag("p", _answers(month)),
            f'<div class="pair"><div>{tag("h2", BY_HOUR)}{self._chart()}</div>',
            f"<div>{tag('h2', BY_PLACE)}{self._places()}</div></div>",
            tag("h2", BY_WEARER) + self._wearers(),
            tag("p", METHOD, "small") + "</body></html>\n",
        ]
        return "\n".join(parts)

    def _tag(self, name: str, content: object, style: str = "") -> str:
        """The only way by which text enters the page."""
        text = content.say(self._language) if isinstance(content, Message) else str(content)
        return f"<{name}{f' class={style}' if style else ''}>{escape(text)}</{name}>"

    def _headlines(self) -> str:
        site = self._month.site
        boxes = (
            (words.VERDICT_WORDS["right"], site.falls["right"]),
            (words.MEDIAN_WAIT, _duration(site.median_wait_s)),
            (words.LONGEST_WAIT, _duration(site.longest_wait_s)),
            (words.ESCALATED, site.escalated),
            (words.FALSE_A_DAY, _rate(site.false_a_day)),
            (words.TIME_WORDS[COVERED], _percent(site, COVERED)),
        )
        cells = (f"<div>{self._tag('dt', a)}{self._tag('dd', b)}</div>" for a, b in boxes)
        return f"<dl>{''.join(cells)}</dl>"

    def _chart(self) -> str:
        most = max(1, *(hour.falls.total() for hour in self._month.hours))
        shapes = ['<path d="M0 110H384" stroke="#111"/>']
        for number, hour in enumerate(self._month.hours):
            x, y = 16 * number + 8, 110.0
            for verdict in VERDICTS:
                if height := 96 * hour.falls[verdict] / most:
                    y -= height
                    size = f'x="{x - 6}" y="{y:.1f}" width="12" height="{height:.1f}"'
                    shapes.append(f'<rect class="{verdict}" {size}/>')
            shapes.append(f'<text x="{x}" y="{y - 3:.1f}">{hour.falls.total() or ""}</text>')
            shapes.append(f'<text x="{x}" y="123">{number}</text>')
        keys = (
            f'<svg class="key" viewBox="0 0 9 9"><rect class="{verdict}" width="9" height="9"/>'
            f"</svg>{self._tag('span', name)}"
            for verdict, name in words.VERDICT_WORDS.items()
        )
        chart = f'<svg viewBox="0 0 384 126">{"".join(shapes)}</svg>'
        return f'{chart}<p class="small keys">{"".join(keys)}</p>'

    def _places(self) -> str:
        fallen = {name: each for name, each in self._month.places.items() if each.falls.total()}
        rows = [[name, *_falls(each)] for name, each in _foremost(fallen, MAX_PLACES)]
        total = [words.WHOLE_SITE, *_falls(self._month.site)]
        return self._table([words.PLACE, *words.VERDICT_WORDS.values()], rows, total)

    def _wearers(self) -> str:
        def row(name: Message | str, each: Figures) -> list[object]:
            shares = (_percent(each, kind) for kind in KINDS_OF_TIME)
            return [name, *_falls(each), each.help_calls, _rate(each.false_a_day), *shares]

        header = [words.WEARER, *words.VERDICT_WORDS.values(), words.HELP_CALLS, words.FALSE_A_DAY]
        rows = [row(*each) for each in _foremost(self._month.wearers, MAX_WEARERS)]
        total = row(words.WHOLE_SITE, self._month.site)
        return self._table([*header, *words.TIME_WORDS.values()], rows, total)

    def _table(
        self, header: list[Message], rows: Iterable[Iterable[object]], total: Iterable[object]
    ) -> str:
        def line(cells: Iterable[object], name: str = "td") -> str:
            first, *rest = cells
            return f"<tr>{self._tag('th', first)}{''.join(self._tag(name, c) for c in rest)}</tr>"

        return (
            f"<table><thead>{line(header, 'th')}</thead><tbody>{''.join(map(line, rows))}</tbody>"
            f"<tfoot>{line(total)}</tfoot></table>"
        )


def _answers(month: Month) -> Message:
    site, alarms = month.site, month.alarms
    parts = [ANSWERS.filled(count=site.urgent, answered=len(site.waits_s) + site.untimed)]
    if site.unanswered:
        parts.append(SLOWEST.filled(count=site.unanswered))
    if site.unanswered and site.waits_s:
        median, longest = _duration(statistics.median(site.waits_s)), _duration(max(site.waits_s))
        parts.append(ANSWERS_GIVEN.filled(median=median, longest=longest))
    if site.fresh:
        parts.append(FRESH.filled(minutes=FRESH_S // 60, count=site.fresh))
    if site.cancelled:
        parts.append(CANCELLED.filled(count=site.cancelled))
    if site.untimed:
        parts.append(UNTIMED.filled(count=site.untimed))
    if arrivals_s := site.arrivals_s:
        median, longest = _duration(statistics.median(arrivals_s)), _duration(max(arrivals_s))
        parts.append(ARRIVALS.filled(count=len(arrivals_s), median=median, longest=longest))
    if site.falls[None] and site.false_a_day is not None:
        most = site.false_a_day + site.falls[None] / site.covered_days
        parts.append(UNCHECKED.filled(rate=_rate(most)))
    if alarms:
        escalated = sum(bool(alarm.all("escalated")) for alarm in alarms)
        parts.append(ALARMS.filled(count=len(alarms), escalated=escalated))
    return sentences(parts)


def _foremost(by_name: dict[str, Figures], most: int) -> list[tuple[Message | str, Figures]]:
    """Those who fell come first, then the least covered. What the sheet cannot hold is one row."""

    def concern(name: str) -> tuple[int, int, float, str]:
        each = by_name[name]
        return -each.falls["right"], -each.falls[None], each.share(COVERED) or 0.0, name

    ranked = [(name or words.NOT_NAMED, by_name[name]) for name in sorted(by_name, key=concern)]
    if len(ranked) <= most + 1:
        return [*ranked]
    others = Figures()
    for _, each in ranked[most:]:
        others.falls += each.falls
        others.help_calls += each.help_calls
        others.add_time(each.time_s)
    return [*ranked[:most], (OTHERS.filled(count=len(ranked) - most), others)]


def _falls(figures: Figures) -> list[int]:
    return [figures.falls[verdict] for verdict in VERDICTS]


def _duration(seconds: float | None) -> Message | str:
    if seconds is None:
        return "\N{EN DASH}"
    if math.isinf(seconds):
        return words.UNANSWERED
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return HOURS.filled(hours=minutes // 60, minutes=minutes % 60)
    return (
        MINUTES.filled(minutes=minutes, seconds=rest) if minutes else SECONDS.filled(seconds=rest)
    )


def _rate(rate: float | None) -> str:
    return "\N{EN DASH}" if rate is None else f"{rate:.3f}"


def _percent(figures: Figures, kind: str) -> str:
    if (share := figures.share(kind)) is None:
        return "\N{EN DASH}"
    # Rounding up to 100% would hide a gap.
    return f"{math.floor(share * 1000) / 10:.1f}%" if kind == COVERED else f"{share:.1%}"
