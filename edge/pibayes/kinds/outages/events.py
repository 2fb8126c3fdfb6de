"""A lift gateway's lines, as CSV or JSON. A broken line that speaks of danger is still an event."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC
from typing import NamedTuple

import numpy as np

from pibayes.base.readings import Readings
from pibayes.base.strict_json import parse_json
from pibayes.kinds.outages.ditto import fill_ditto
from pibayes.kinds.outages.extractor import COLUMNS
from pibayes.kinds.outages.safety import SafetyRule
from pibayes.kinds.outages.times import read_time
from pibayes.model.values import fold
from pibayes.wire.base import PLAIN_FORMATS
from pibayes.wire.counted_clock import CountedClock
from pibayes.wire.lines import MAX_LINE_BYTES, LineSplitter

MAX_CELL_CHARACTERS = 1000
HEARTBEAT = "heartbeat"
_NEEDED = frozenset({"unit", "reported", "symptom"})
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufeff]")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")

_ANSWERED_NO = re.compile(r'"[^"]{1,40}"\s?:\s?(?:false|null|0|"(?i:no?|none|0|否|无|)")(?![\d.])')


class FaultEvent(NamedTuple):
    unit: str | None
    reported: str | None
    symptom: str | None
    restored: str | None


def make_event(values: Mapping[str, object], safety: SafetyRule) -> FaultEvent:
    """Text that can be stored, cut to length without losing the words that make it urgent."""
    texts = {
        name: _UNPRINTABLE.sub("", str(values[name])).strip()
        for name in COLUMNS
        if values.get(name) is not None
    }
    cells = _cells({name: value for name, value in values.items() if name not in COLUMNS})
    if symptom := safety.whole_symptom(texts.get("symptom"), cells):
        texts["symptom"] = _UNPRINTABLE.sub("", symptom).strip()
    cut = {name: text[:MAX_CELL_CHARACTERS] for name, text in texts.items()}
    if cut.get("symptom") != texts.get("symptom") and (words := safety.match(texts["symptom"])):
        cut["symptom"] += f"… {words}"
    return FaultEvent(*(cut.get(name) or None for name in COLUMNS))


def read_heading(name: str) -> str:
    """Other keys keep their capitals, which part the words of isTrapped."""
    return folded if (folded := fold(name)) in (*COLUMNS, HEARTBEAT) else name.strip()


def _cells(values: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """Each key and its value as text, at any depth."""
    waiting = deque(values.items())
    while waiting:
        name, value = waiting.popleft()
        if isinstance(value, dict):
            waiting += value.items()
        elif isinstance(value, list):
            waiting += [(name, item) for item in value]
        elif value is not None:
            yield name, str(value)


def as_readings(events: Sequence[FaultEvent]) -> Readings:
    return {
        name: np.array([event[place] for event in events], dtype=object)
        for place, name in enumerate(COLUMNS)
    }


class FaultEventParser:
    """A line that begins with a brace is JSON, so a wrong `format` loses no event."""

    clock: CountedClock | None = None

    def __init__(self, wire_format: str, columns: Sequence[str], safety: SafetyRule) -> None:
        if wire_format not in PLAIN_FORMATS:
            raise ValueError(f"format must be csv or jsonl for lift events, not {wire_format!r}")
        self._columns = [read_heading(name) for name in columns or COLUMNS]
        if missing := sorted(_NEEDED - set(self._columns)):
            raise ValueError(f'"columns" lacks {", ".join(missing)}, which lift events need')
        self.readings = 0
        self.skipped = 0
        """Lines that were not sound, even if an event was made of them."""
        self.damaged = 0
        self._safety = safety
        self._splitter = LineSplitter()
        self._heard_heartbeat = False
        self._above: dict[str, str | None] = {}

    def reset(self, *, mid_stream: bool = False) -> None:
        """The first line is kept even mid-stream: an event, unlike a sample, comes only once."""
        self.skipped += bool(self._splitter.discard().strip())

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._columns)

    def adopt(self, other: "FaultEventParser") -> None:
        self._safety = other._safety

    def feed(self, chunk: bytes) -> Readings | None:
        """A heartbeat gives readings of no length."""
        self._heard_heartbeat = False
        lines = self._splitter.feed(chunk).splitlines()
        events = [event for line in lines if line.strip() and (event := self._read(line))]
        if not events and not self._heard_heartbeat:
            return None
        self.readings += len(events)
        return as_readings(events)

    def rescue(self) -> Readings | None:
        """The line has stopped short of its end. Only danger is worth acting on half a line."""
        pending = self._splitter.discard()
        return self.feed(pending + b"\n" if self._urgent_text(pending) else pending)

    def _read(self, line: bytes) -> FaultEvent | None:
        decoded = line.decode("utf-8", "replace")
        text = _UNPRINTABLE.sub("", decoded).strip()
        is_json = text.startswith("{")
        values, is_sound = _read_json(text) if is_json else self._read_csv(text)
        if values is None:
            return None
        values = {
            name: fill_ditto(value, self._above.get(name)) if isinstance(value, str) else value
            for name, value in values.items()
        }
        event = make_event(values, self._safety)
        if fold(text).strip('",') == HEARTBEAT or (HEARTBEAT in values and not any(event)):
            self._heard_heartbeat = True
            return None
        self._above = {name: value for name, value in values.items() if isinstance(value, str)}
        is_dated = bool(event.unit) and _is_time(event.reported)
        is_restore = bool(event.unit) and _is_time(event.restored)
        is_sound &= "\ufffd" not in decoded and len(line) <= MAX_LINE_BYTES
        is_sound &= is_restore or not event.restored
        is_sound &= is_dated or (is_restore and not event.reported)
        self.skipped += not is_sound
        # A symptom under a misspelt key leaves a line that only looks sound.
        is_doubtful = not is_sound or (is_json and not event.symptom and not is_restore)
        if is_doubtful and not self._safety.match(event.symptom):
            unit = (event.unit or "").encode() if is_dated else b""  # It may be "Fire lift".
            if danger := self._urgent_text(line.replace(unit, b"", 1)):
                return make_event({**event._asdict(), "symptom": danger}, self._safety)
        # Status text can have commas too, but no digit where the time belongs.
        has_bad_time = event.unit and event.symptom and re.search(r"\d\d|^$", event.reported or "")
        if is_dated or is_restore or has_bad_time or self._safety.match(event.symptom):
            return event
        return None

    def _read_csv(self, text: str) -> tuple[Mapping[str, object] | None, bool]:
        """The values, or None for a header, and whether the line was sound."""
        is_sound = True
        try:
            cells = next(csv.reader([text], strict=True, skipinitialspace=True), [])
        except csv.Error:
            cells, is_sound = [cell.strip('" ') for cell in text.split(",")], False
        if set(names := [read_heading(cell) for cell in cells]) >= _NEEDED:
            self._columns = names
            return None, True
        width = len(self._columns)
        while len(cells) > width and not cells[-1].strip():
            cells.pop()
        if self._columns[-2:] == ["symptom", "restored"] and len(cells) >= width:
            # Commas that should have been quoted belong to the symptom.
            restored = cells.pop() if _is_time(cells[-1]) or not cells[-1].strip() else ""
            is_sound &= len(cells) == width - 1
            cells[width - 2 :] = [",".join(cells[width - 2 :]), restored]
        is_sound &= width - 1 <= len(cells) <= width
        return dict(zip(self._columns, cells, strict=False)), is_sound

    def _urgent_text(self, line: bytes) -> str | None:
        """Many gateways in China send GBK by mistake, and JSON may spell 困人 in escapes."""
        for encoding in ("utf-8", "gb18030"):
            text = line.decode(encoding, "replace")
            text = _ESCAPE.sub(lambda found: chr(int(found[1] or "20", 16)), text)
            if self._safety.match(_ANSWERED_NO.sub("", text)):
                return text.strip(", ")
        return None


def _read_json(text: str) -> tuple[Mapping[str, object], bool]:
    with suppress(ValueError):
        values = parse_json(text, allow_nan=True)
        # NaN is how a table's empty cell is often exported.
        return {read_heading(key): value for key, value in values.items() if value == value}, True
    return dict(re.findall(r'"(unit|reported)"\s*:\s*"([^"\\]*)"', text)), False


def _is_time(text: str | None) -> bool:
    return read_time(text, UTC) is not None
