"""Lift events from a gateway's lines, as CSV or JSON, or from a log."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, tzinfo
from pathlib import Path
from typing import Any

import numpy as np

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.base.strict_json import parse_json
from pibayes.kinds.outages.extractor import COLUMNS
from pibayes.kinds.outages.faults import FaultEvent
from pibayes.kinds.outages.safety import SafetyRule
from pibayes.kinds.outages.times import read_time
from pibayes.model.values import fold
from pibayes.wire.base import PLAIN_FORMATS
from pibayes.wire.counted_clock import CountedClock
from pibayes.wire.lines import MAX_LINE_BYTES, LineSplitter
from pibayes.wire.notices import WearableNotice

MAX_CELL_CHARACTERS = 1000
MAX_LOG_ROWS = 1_000_000
_MAX_DITTO_CHARACTERS = 2000
HEARTBEAT = "heartbeat"
_NEEDED = frozenset({"unit", "reported", "symptom"})
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufeff]")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
_DITTO = re.compile(
    r"""\s*(?:(?:[〃"“”″＂↑々]{1,2}|''|-?do[-.]?|same|idem)\s*$"""
    r"|(?:情况|故障)?(?:同上[条行述]?|同前|如上)(?![一-鿿])|(?:ditto|(?:same )?as above)\b)",
    re.IGNORECASE,
)
_ANSWERED_NO = re.compile(r'"[^"]{1,40}"\s?:\s?(?:false|null|0|"(?i:no?|none|0|否|无|)")(?![\d.])')

_CONVERT = Message("Make it from any spreadsheet with: pibayes-trainer convert LOG --out log.csv")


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


def is_ditto(cell: str | None) -> bool:
    return bool(cell and _DITTO.match(cell))


def fill_ditto(cell: str | None, above: str | None) -> str | None:
    """Follow a mark for "the same as above". Words after it are kept, as in "同上，3楼"."""
    if not cell or not (mark := _DITTO.match(cell)):
        return cell
    return (above or "")[:_MAX_DITTO_CHARACTERS] + cell[mark.end() :].rstrip(" .。") or None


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


def as_readings(events: Sequence[FaultEvent], **same: Any) -> Readings:
    """`same` gives them all one `origin` or `number`."""
    columns = {name: [event[place] for event in events] for place, name in enumerate(COLUMNS)}
    columns |= {name: [value] * len(events) for name, value in same.items()}
    return {name: np.fromiter(cells, dtype=object) for name, cells in columns.items()}


class FaultEventParser:
    """A broken line that speaks of danger is still an event.

    A line that begins with a brace is JSON, so a wrong `format` loses none.
    """

    clock: CountedClock | None = None

    def __init__(self, wire_format: str, columns: Sequence[str], safety: SafetyRule) -> None:
        if wire_format not in PLAIN_FORMATS:
            raise PibayesError(
                "format must be csv or jsonl for lift events, not {name!r}", name=wire_format
            )
        self._columns = [read_heading(name) for name in columns or COLUMNS]
        if missing := sorted(_NEEDED - set(self._columns)):
            raise PibayesError(
                '"columns" lacks {names}, which lift events need', names=", ".join(missing)
            )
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

    def take_notices(self) -> list[WearableNotice]:
        return []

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


def read_outage_log(path: str | Path, zone: tzinfo, safety: SafetyRule) -> list[FaultEvent]:
    """The rows of UTF-8 CSV with ISO 8601 times, in the order in which they were reported."""
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            timed = list(_timed_rows(path, csv.reader(file, strict=True), zone, safety))
    except OSError as error:
        raise PibayesError(
            "{path}: cannot be read ({cause})", path=path, cause=os_cause(error)
        ) from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise PibayesError(
            "{path}: this is not sound CSV in UTF-8. {cure}", path=path, cure=_CONVERT
        ) from error
    timed.sort(key=lambda pair: pair[0])
    return [row for _, row in timed]


def _timed_rows(
    path: str | Path, lines: Iterator[list[str]], zone: tzinfo, safety: SafetyRule
) -> Iterator[tuple[float, FaultEvent]]:
    filled = ((n, cells) for n, cells in enumerate(lines, 1) if "".join(cells).strip())
    header = [read_heading(name) for name in next(filled, (0, []))[1]]
    if any(header.count(name) != 1 for name in COLUMNS):
        raise PibayesError(
            "{path}: line 1 must name each of {names} once. {cure}",
            path=path,
            names=", ".join(COLUMNS),
            cure=_CONVERT,
        )
    places = [header.index(name) for name in COLUMNS]
    above: list[str | None] = [None] * len(header)
    for number, cells in filled:
        where = Message("{path}, row {number}", path=path, number=number)
        if number > MAX_LOG_ROWS:
            raise PibayesError(
                "{path}: has over {limit:,} rows. Leave out the oldest.",
                path=path,
                limit=MAX_LOG_ROWS,
            )
        if "".join(cells[len(header) :]).strip():
            raise PibayesError(
                "{where}: has too many cells. Put text with commas in quotes.", where=where
            )
        written = (cells[p].strip() or None if p < len(cells) else None for p in range(len(header)))
        above = list(map(fill_ditto, written, above))
        row = FaultEvent(*(above[place] for place in places))
        others = ((header[p], cell) for p, cell in enumerate(above) if cell and p not in places)
        row = row._replace(symptom=safety.whole_symptom(row.symptom, others))
        texts = [text for text in (row.reported, row.restored) if text]
        times = [read_time(text, zone) for text in texts]
        if None in times:
            wrong = texts[times.index(None)]
            raise PibayesError(
                "{where}: {text!r} is not a time such as 2027-03-01T14:05:00. {cure}",
                where=where,
                text=wrong,
                cure=_CONVERT,
            )
        if not row.unit or not times or times[0] is None:
            raise PibayesError(
                "{where}: needs a unit and a time. Fill them in, or delete it.", where=where
            )
        yield times[0].timestamp(), row
