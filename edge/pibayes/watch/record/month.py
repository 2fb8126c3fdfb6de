"""A month's figures, from the journal. What cannot be shown is never counted in anyone's favour."""

import math
import re
import sqlite3
import statistics
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.watch.record.coverage import (
    AWAY,
    COVERED,
    DAY_S,
    LISTENING,
    MAX_SPAN_S,
    STANDBY,
    WRITE_EVERY_S,
)
from pibayes.watch.record.entry import Entry
from pibayes.watch.record.file import reading

UNCOVERED, UNKNOWN = "uncovered", "unknown"
KINDS_OF_TIME = (COVERED, UNCOVERED, UNKNOWN, STANDBY, AWAY)
VERDICTS = ("right", "wrong", None)
FRESH_S = 600
"""An open alert younger than this has not been answered yet, rather than never."""
SIMULATED_FILE_NAME = "simulated"
"""The demo leaves a file of this name beside its journal."""

_Spans = list[tuple[float, float]]


@dataclass
class Figures:
    """Of the whole site, or of one wearer, place or hour."""

    falls: Counter[str | None] = field(default_factory=Counter)
    """By verdict."""
    help_calls: int = 0
    urgent: int = 0
    waits_s: list[float] = field(default_factory=list)
    arrivals_s: list[float] = field(default_factory=list)
    unanswered: int = 0
    fresh: int = 0
    cancelled: int = 0
    untimed: int = 0
    escalated: int = 0
    time_s: dict[str, float] = field(default_factory=lambda: dict.fromkeys(KINDS_OF_TIME, 0.0))

    def add(self, entry: Entry, *, is_fresh: bool) -> None:
        self.urgent += 1
        self.falls[entry.verdict] += entry.is_fall
        self.help_calls += entry.text("label") == "help"
        self.escalated += bool(entry.all("escalated"))
        if (wait_s := entry.wait_s(entry.answer)) is not None:
            self.waits_s.append(wait_s)
        elif entry.answer:
            self.untimed += 1
        elif entry.ending == "cancelled":
            self.cancelled += 1
        elif is_fresh:
            self.fresh += 1
        else:
            self.unanswered += 1
        if (arrival_s := entry.wait_s(entry.first("arrived"))) is not None:
            self.arrivals_s.append(arrival_s)

    def add_time(self, time_s: dict[str, float]) -> None:
        for kind, seconds in time_s.items():
            self.time_s[kind] += seconds

    @property
    def median_wait_s(self) -> float | None:
        """An unanswered alert has waited for ever."""
        waits_s = self.waits_s + [math.inf] * self.unanswered
        return statistics.median(waits_s) if waits_s else None

    @property
    def longest_wait_s(self) -> float | None:
        return math.inf if self.unanswered else max(self.waits_s, default=None)

    @property
    def covered_days(self) -> float:
        return self.time_s[COVERED] / DAY_S

    @property
    def false_a_day(self) -> float | None:
        """Less than a day's cover gives no rate."""
        return self.falls["wrong"] / self.covered_days if self.covered_days >= 1 else None

    def share(self, kind: str) -> float | None:
        total_s = sum(self.time_s.values())
        return self.time_s[kind] / total_s if total_s else None


@dataclass
class Month:
    name: str
    timezone: tzinfo | None
    start_s: float
    end_s: float
    is_over: bool
    read_s: float
    is_simulated: bool = False
    site: Figures = field(default_factory=Figures)
    wearers: dict[str, Figures] = field(default_factory=lambda: defaultdict(Figures))
    places: dict[str, Figures] = field(default_factory=lambda: defaultdict(Figures))
    hours: list[Figures] = field(default_factory=lambda: [Figures() for _ in range(24)])
    entries: list[Entry] = field(default_factory=list)
    """The urgent alerts and the watcher's own alarms, oldest first."""
    listening_s: float = 0.0
    began_s: float | None = None
    """When the journal begins, if that is within the month."""
    missed: int = 0
    """Alerts of any kind that devices have numbered, and the watcher never heard."""
    deleted: int = 0
    namesakes: list[str] = field(default_factory=list)
    """Names that were worn in two places at once, and so may be two people's."""

    def is_fresh(self, entry: Entry) -> bool:
        return entry.ending is None and self.read_s - entry.row["time_s"] < FRESH_S

    def local(self, time_s: float) -> datetime:
        return datetime.fromtimestamp(time_s, UTC).astimezone(self.timezone)

    @property
    def alarms(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_alarm]


def read_month(
    state_dir: Path, name: str | None, timezone: tzinfo | None, now: datetime | None = None
) -> Month:
    """With no name, this month so far. With no time zone, this computer's."""
    month = _bounds(name, timezone, now or datetime.now(UTC))
    with reading(state_dir) as connection:
        month.is_simulated = (state_dir / SIMULATED_FILE_NAME).exists()
        _add_alerts(month, connection)
        _add_coverage(month, connection)
        (missed,) = connection.execute(
            "SELECT total(high - low - (SELECT count(DISTINCT sequence) FROM alerts "
            "WHERE device = counted.device AND sequence > low AND sequence <= high)) "
            "FROM counted WHERE heard_s >= ? AND heard_s < ?",
            (month.start_s, month.end_s if month.is_over else math.inf),
        ).fetchone()
        month.namesakes = _namesakes(month, connection)
    month.missed = int(missed)
    return month


def _bounds(name: str | None, timezone: tzinfo | None, now: datetime) -> Month:
    typed = unicodedata.normalize("NFKC", name or f"{now.astimezone(timezone):%Y-%m}").strip()
    found = re.fullmatch(r"(2[0-9]{3})[-/.\u5e74](0?[1-9]|1[0-2])\u6708?", typed)
    if not found:
        raise PibayesError("{month!r} is not a month. Write it like 2026-12.", month=typed[:40])
    year, number = map(int, found.groups())
    start_s = datetime(year, number, 1, tzinfo=timezone).timestamp()
    end_s = datetime(year + number // 12, number % 12 + 1, 1, tzinfo=timezone).timestamp()
    name, now_s = f"{year}-{number:02}", now.timestamp()
    if start_s > now_s:
        raise PibayesError("{month} has not begun, by this computer's clock.", month=name)
    return Month(name, timezone, start_s, min(end_s, now_s), is_over=end_s <= now_s, read_s=now_s)


def _add_alerts(month: Month, connection: sqlite3.Connection) -> None:
    # A device's clock may run a little ahead of this one.
    end_s = month.end_s + (0 if month.is_over else WRITE_EVERY_S)
    query = "SELECT * FROM alerts WHERE time_s >= ? AND time_s < ? ORDER BY time_s, number"
    for row in connection.execute(query, (month.start_s, end_s)):
        if row["fields"] is None:
            month.deleted += 1
        elif (entry := Entry.read(connection, row)).text("severity") == "urgent":
            month.entries.append(entry)
            if entry.is_alarm:
                continue
            is_fresh = month.is_fresh(entry)
            month.site.add(entry, is_fresh=is_fresh)
            month.hours[month.local(row["time_s"]).hour].add(entry, is_fresh=is_fresh)
            month.places[entry.text("place")].add(entry, is_fresh=is_fresh)
            if not entry.is_lift:
                month.wearers[row["wearer"]].add(entry, is_fresh=is_fresh)


def _add_coverage(month: Month, connection: sqlite3.Connection) -> None:
    spans: dict[tuple[str, str], _Spans] = defaultdict(list)
    query = "SELECT * FROM spans WHERE start_s >= ? AND start_s < ?"
    for start_s, wearer, kind, end_s in connection.execute(
        query, (month.start_s - MAX_SPAN_S, month.end_s)
    ):
        spans[wearer, kind].append((start_s, end_s))
    listening = _joined(spans["", LISTENING])
    if listening and not month.is_over and 0 < month.end_s - listening[-1][1] <= 2 * WRITE_EVERY_S:
        month.end_s = max(month.start_s, listening[-1][1])  # The rest is not written yet.
    whole = [(month.start_s, month.end_s)]
    month.listening_s = _shared_s(whole, listening)

    (first_s,) = connection.execute("SELECT min(start_s) FROM spans").fetchone()
    month.began_s = first_s if first_s and month.start_s < first_s < month.end_s else None

    worn: dict[str, _Spans] = defaultdict(list)
    for wearer, start_s, end_s in connection.execute("SELECT wearer, start_s, end_s FROM wearing"):
        span = (max(start_s, month.start_s), min(end_s or math.inf, month.end_s))
        if span[0] < span[1]:
            worn[wearer].append(span)
    for wearer, periods in worn.items():
        period, time_s, so_far, counted_s = _joined(periods), {}, _joined([]), 0.0
        # Each moment counts once, as the first of these that holds: a wearer may have two sensors.
        for kind, more in (
            *((kind, spans[wearer, kind]) for kind in (COVERED, AWAY, STANDBY)),
            (UNCOVERED, listening),
            (UNKNOWN, whole),
        ):
            so_far = _joined(so_far + more)
            time_s[kind] = max(0.0, _shared_s(period, so_far) - counted_s)
            counted_s += time_s[kind]
        month.wearers[wearer].add_time(time_s)
        month.site.add_time(time_s)


def _namesakes(month: Month, connection: sqlite3.Connection) -> list[str]:
    query = (
        "SELECT DISTINCT wearer FROM wearing AS a JOIN wearing AS b USING (wearer) "
        "WHERE a.place < b.place AND max(a.start_s, b.start_s, :start_s) "
        "< min(ifnull(a.end_s, :end_s), ifnull(b.end_s, :end_s), :end_s) ORDER BY wearer"
    )
    rows = connection.execute(query, {"start_s": month.start_s, "end_s": month.end_s})
    return [wearer for (wearer,) in rows]


def _joined(spans: Iterable[tuple[float, float]]) -> _Spans:
    joined: _Spans = []
    for start_s, end_s in sorted(spans):
        if joined and start_s <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end_s, joined[-1][1]))
        else:
            joined.append((start_s, end_s))
    return joined


def _shared_s(these: _Spans, those: _Spans) -> float:
    return _length_s(these) + _length_s(those) - _length_s(_joined(these + those))


def _length_s(spans: _Spans) -> float:
    return math.fsum(end_s - start_s for start_s, end_s in spans)
