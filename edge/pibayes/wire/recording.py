"""Recordings: CSV files with a header, read by the service's own parser."""

import codecs
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.wire.base import ACCEL_COLUMNS, WireSettings
from pibayes.wire.csv_lines import CsvParser, find_column
from pibayes.wire.recording_files import RecordingFile, open_recording
from pibayes.wire.recording_styles import (
    SEPARATORS,
    DateClock,
    join_line,
    rewrite_cells,
    split_line,
    swap_separators,
)

MOTION_COLUMNS = ("t", *ACCEL_COLUMNS)
MAX_COLUMNS = 4096
_MAX_BANNER_LINES = 100
_STYLE_LINES = 8
_LINE = re.compile(rb"[^\r\n]+")
_SAVE_AS_CSV = Message(
    "Save it as CSV in UTF-8, with commas between values and points in decimals."
)
_ADD_HEADER = Message("Start the file with a header that names them.")


@dataclass(frozen=True, slots=True)
class SkippedLines:
    """The lines of one file that held no reading."""

    path: str
    count: int
    readings: int
    first: str

    @property
    def message(self) -> Message:
        return Message(
            "{path}: skipped {count:,} of {total:,} lines, "
            "which hold no valid reading; the first is {first!r}",
            path=self.path,
            count=self.count,
            total=self.count + self.readings,
            first=self.first,
        )

    def __str__(self) -> str:
        return self.message.say("en")


OnSkipped: TypeAlias = Callable[[SkippedLines], object]


@dataclass(frozen=True, slots=True)
class Header:
    """A file's column names, and what lies around them."""

    file: RecordingFile
    names: list[str]
    separator: str
    banner: list[bytes]
    rest: bytes
    """What follows it in the file's start."""

    def lacking(self, names: Iterable[str], cure: Message = _ADD_HEADER) -> PibayesError:
        return PibayesError(
            "{path}: the header lacks the columns {names}; it reads {shown!r}. {cure}",
            path=self.file.path,
            names=", ".join(names),
            shown=self.separator.join(self.names)[:120],
            cure=_SAVE_AS_CSV if len(self.names) == 1 else cure,
        )

    def place_of(self, name: str) -> int | None:
        places = find_column(name, self.names)
        if places[1:]:
            raise PibayesError(
                "{path}: the header names {names} twice. Rename or drop one.",
                path=self.file.path,
                names=name,
            )
        return places[0] if places else None


def read_recording(
    path: str | Path,
    *,
    number_columns: Sequence[str] = MOTION_COLUMNS,
    text_columns: Sequence[str] = (),
    optional_columns: Collection[str] = (),
    missing_markers: Mapping[str, frozenset[str | None]] | None = None,
    keep_other_columns: bool = False,
    on_skipped: OnSkipped | None = None,
) -> Iterator[Readings]:
    """Yield the columns with these very names in batches, or raise PibayesError.

    Those also named in `optional_columns` are left out if the file lacks them.
    `missing_markers` is as in `WireSettings`.
    With `keep_other_columns`, the rest of the file's columns come too, as text.
    `on_skipped` is called once, at the end, if any line held no reading.
    """
    wanted = (*number_columns, *text_columns)
    required = [name for name in wanted if name not in optional_columns]
    with open_recording(path) as files:
        file, *others = islice(files, 2)
        if others:
            raise several_recordings(path, file, others[0])
        header = find_header(file, lambda names: all(find_column(n, names) for n in required))
        places = {name: place for name in wanted if (place := header.place_of(name)) is not None}
        if missing := [name for name in required if name not in places]:
            raise header.lacking(missing)
        taken = set(places.values())
        for place, name in enumerate(header.names if keep_other_columns else ()):
            if name and place not in taken:
                places[name] = header.place_of(name) or 0
        settings = WireSettings(
            number_columns=frozenset(number_columns).intersection(places),
            missing_markers=missing_markers or {},
        )
        yield from read_columns(header, places, settings, on_skipped)


def several_recordings(path: str | Path, *files: RecordingFile) -> PibayesError:
    return PibayesError(
        "{path}: holds more than one recording, such as {names}. Give each by itself, unzipped "
        "if need be.",
        path=path,
        names=", ".join(file.path for file in files),
    )


def find_header(file: RecordingFile, is_header: Callable[[list[str]], object]) -> Header:
    """It may follow a logger's banner. The first line stands in for a missing header."""
    start = file.start.removeprefix(codecs.BOM_UTF8).lstrip(b" \r\n")
    lines: list[bytes] = []
    for match in islice(_LINE.finditer(start), _MAX_BANNER_LINES + 1):
        for separator in SEPARATORS:
            if (names := split_line(match[0], separator)) and is_header(names):
                return _checked(Header(file, names, separator, lines, start[match.end() :]))
        if match[0].strip():
            lines.append(match[0])
    if not lines:
        raise PibayesError("{path}: is empty. Record or copy it again.", path=file.path)
    separator = max(SEPARATORS, key=lambda each: len(split_line(lines[0], each) or ()))
    if not (names := split_line(lines[0], separator)):
        raise PibayesError(
            "{path}: line 1 is not CSV text in UTF-8. {cure}", path=file.path, cure=_SAVE_AS_CSV
        )
    return _checked(Header(file, names, separator, [], b""))


def _checked(header: Header) -> Header:
    if len(header.names) > MAX_COLUMNS:
        raise PibayesError(
            "{path}: has more than {limit} columns. Drop the unused ones.",
            path=header.file.path,
            limit=MAX_COLUMNS,
        )
    return header


def read_columns(
    header: Header, places: Mapping[str, int], settings: WireSettings, on_skipped: OnSkipped | None
) -> Iterator[Readings]:
    """The columns at these places, under these names. `settings` gives their types and units."""
    path, banner = header.file.path, header.banner
    chunks, settings = _as_plain_csv(header, places, settings)
    parser = CsvParser(replace(settings, columns=tuple(places)))
    names = {place: name for name, place in places.items()}
    parser.feed(join_line(names.get(place, "") for place in range(len(header.names))) + b"\n")
    yield from filter(None, map(parser.feed, chunks))

    first_skipped = (parser.first_skipped or b"").decode("utf-8", "replace")
    if not parser.readings and not parser.skipped:
        raise PibayesError("{path}: has a header but no readings. Record it again.", path=path)
    if not parser.readings:
        raise PibayesError(
            "{path}: no line holds a valid reading; the first is {line!r}. Each line "
            "needs one value for each name in the header. {cure}",
            path=path,
            line=first_skipped,
            cure=_SAVE_AS_CSV,
        )
    if on_skipped and (count := len(banner) + parser.skipped):
        first = banner[0].strip()[:60].decode("utf-8", "replace") if banner else first_skipped
        on_skipped(SkippedLines(path, count, parser.readings, first))


def _as_plain_csv(
    header: Header, places: Mapping[str, int], settings: WireSettings
) -> tuple[Iterable[bytes], WireSettings]:
    # Editors often leave the last line without an ending.
    chunks = chain([header.rest], header.file.after_start(), [b"\n"])
    separator = header.separator
    numbers = [places[name] for name in settings.number_columns]
    lines = (match[0] for match in islice(_LINE.finditer(header.rest), _STYLE_LINES))
    rows = [r for line in lines if len(r := split_line(line, separator) or []) == len(header.names)]
    dated = (row for row in rows if DateClock().read(row[places["t"]]) is not None)
    has_dates = "t" in settings.number_columns and 2 * len(list(dated)) > len(rows)
    if not has_dates:
        if separator == "," and not any("," in row[place] for row in rows for place in numbers):
            return chunks, settings
        if separator != "," and settings.is_motion and len(numbers) == len(places):
            return swap_separators(chunks, separator), settings
    rewritten = rewrite_cells(
        chunks,
        separator,
        numbers,
        places["t"] if has_dates else None,
        has_thousands=separator != ";" and not settings.is_motion,
    )
    return rewritten, replace(settings, time_unit="s") if has_dates else settings
