"""Notes when each wearer was covered. Only the time between two reports that both say so counts."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from pibayes.service.clock import Clock
from pibayes.watch.record.file import JournalFile
from pibayes.watch.record.values import name_wearer, text

COVERED, AWAY, STANDBY, LISTENING = "covered", "away", "standby", "listening"
DAY_S = 86_400
MAX_SPAN_S = DAY_S
"""So that a month's spans can be found by their starts."""
WRITE_EVERY_S = 300.0
SPEAKS_WITHIN_S = 45.0
"""A living device sends its health every 30 s."""
MIN_HEARD_SHARE = 0.9
MAX_SILENT_S = 10
CLOCKS_AGREE_S = 2.0

_LISTED = (
    "SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), "
    "json_extract(value, '$[2]') FROM json_each(:worn)"
)


class _Report(NamedTuple):
    run: object
    monotonic_s: float
    wall_s: float
    kinds: set[tuple[str, str]]


@dataclass(slots=True)
class _Span:
    start_s: float
    end_s: float


class Coverage:
    def __init__(self, file: JournalFile, clock: Clock) -> None:
        self._file = file
        self._clock = clock
        self._reports: dict[str | None, _Report] = {}
        """The last of each device, and under None the watcher's own."""
        self._worn: dict[str, set[tuple[str, str, str]]] = {}
        self._spans: dict[tuple[str, str], _Span] = {}
        self._ended: list[tuple[tuple[str, str], _Span]] = []
        self._started_s = self._written_s = clock.monotonic_s()

    def hear(self, device: str, health: Mapping[str, Any]) -> None:
        worn, kinds = set(), set()
        for name, sensor in health.get("sensors", {}).items():
            if isinstance(sensor, dict) and _is_worn(name, sensor, health):
                wearer = name_wearer(sensor.get("wearer"), name, device)
                worn.add((text(name), wearer, text(sensor.get("place"))))
                if kind := _kind(sensor, health):
                    kinds.add((wearer, kind))
        self._note_worn(device, worn)
        self._extend(device, health.get("run"), kinds)

    def tick(self, *, is_listening: bool) -> None:
        if is_listening:
            self._extend(None, None, {("", LISTENING)})
        else:
            self._reports.clear()
        # More often at first, for a watcher that is being tried out or that keeps stopping.
        wait_s = min(WRITE_EVERY_S, max(SPEAKS_WITHIN_S, self._written_s - self._started_s))
        if self._clock.monotonic_s() - self._written_s >= wait_s:
            self.write()

    def lose(self, device: str) -> None:
        self._reports.pop(device, None)

    def retire(self, device: str) -> None:
        self.lose(device)
        self._note_worn(device, set())

    def start_afresh(self) -> None:
        """After a deletion, or the loss of the file, nothing held here may be written again."""
        for held in (self._reports, self._worn, self._spans, self._ended):
            held.clear()

    def write(self) -> None:
        self._written_s = self._clock.monotonic_s()
        for (wearer, kind), span in (*self._ended, *self._spans.items()):
            self._file.write(
                "INSERT INTO spans VALUES (:start_s, :wearer, :kind, :end_s) "
                "ON CONFLICT DO UPDATE SET end_s = :end_s WHERE end_s < :end_s",
                wearer=wearer,
                kind=kind,
                start_s=span.start_s,
                end_s=span.end_s,
            )
        self._ended.clear()
        oldest_s = self._clock.now().timestamp() - WRITE_EVERY_S
        self._spans = {key: span for key, span in self._spans.items() if span.end_s >= oldest_s}

    def _extend(self, source: str | None, run: object, kinds: set[tuple[str, str]]) -> None:
        now = _Report(run, self._clock.monotonic_s(), self._clock.now().timestamp(), kinds)
        before, self._reports[source] = self._reports.get(source), now
        if before is None or before.run != run:
            return
        elapsed_s = now.monotonic_s - before.monotonic_s
        has_jumped = abs(now.wall_s - before.wall_s - elapsed_s) > CLOCKS_AGREE_S
        if has_jumped or elapsed_s > SPEAKS_WITHIN_S:
            return
        for key in kinds & before.kinds:
            span = self._spans.get(key)
            if span and now.wall_s - MAX_SPAN_S <= span.start_s <= before.wall_s <= span.end_s:
                span.end_s = max(span.end_s, now.wall_s)
            else:
                if span:
                    self._ended.append((key, span))
                self._spans[key] = _Span(before.wall_s, now.wall_s)

    def _note_worn(self, device: str, worn: set[tuple[str, str, str]]) -> None:
        """A wearer counts until the device says otherwise, so a dead device's wearers still do."""
        if self._worn.get(device) == worn:
            return
        self._worn[device] = worn
        values = {"device": device, "now_s": self._clock.now().timestamp()}
        listed = {**values, "worn": json.dumps(sorted(worn))}
        self._file.write(
            "UPDATE wearing SET end_s = :now_s WHERE device = :device AND end_s IS NULL "
            f"AND (sensor, wearer, place) NOT IN ({_LISTED})",
            **listed,
        )
        self._file.write(
            f"INSERT INTO wearing SELECT :device, *, :now_s, NULL FROM ({_LISTED} EXCEPT "
            "SELECT sensor, wearer, place FROM wearing WHERE device = :device AND end_s IS NULL)",
            **listed,
        )


def _is_worn(name: str, sensor: Mapping[str, Any], health: Mapping[str, Any]) -> bool:
    still_s = health.get("still_s")  # An older device does not say which are worn.
    is_watched = isinstance(still_s, dict) and name in still_s
    return bool(sensor.get("is_worn", sensor.get("wearer") or is_watched))


def _kind(sensor: Mapping[str, Any], health: Mapping[str, Any]) -> str | None:
    if sensor.get("away"):
        return AWAY
    if sensor.get("standby_until") or sensor.get("is_paused"):
        return STANDBY
    silent_s, share = sensor.get("silent_s"), sensor.get("heard_share")
    is_heard = isinstance(silent_s, int | float) and silent_s <= MAX_SILENT_S
    is_whole = isinstance(share, int | float) and share >= MIN_HEARD_SHARE
    is_believed = {sensor.get("state"), health.get("state")} <= {"ok", "degraded"}
    return COVERED if is_heard and is_whole and is_believed else None
