"""Recordings: CSV files with a header, plain or gzipped, read by the service's own parser."""

import codecs
import gzip
import math
import re
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.wire.base import ACCEL_COLUMNS, WireSettings
from pibayes.wire.csv_lines import CsvParser, find_column, split_fields

MOTION_COLUMNS = ("t", *ACCEL_COLUMNS)
MAX_COLUMNS = 4096
MAX_GZIP_RATIO = 100
"""Recordings shrink to a third or a tenth. This holds only past _ANY_RATIO_BYTES."""
_ANY_RATIO_BYTES = 4_000_000
_MAX_BANNER_LINES = 100
_CHUNK_BYTES = 1 << 19
_GZIP_MAGIC = b"\x1f\x8b"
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


def read_recording(
    path: str | Path,
    *,
    number_columns: Sequence[str] = MOTION_COLUMNS,
    text_columns: Sequence[str] = (),
    optional_columns: Collection[str] = (),
    missing_markers: Mapping[str, frozenset[str | None]] | None = None,
    keep_other_columns: bool = False,
    on_skipped: Callable[[SkippedLines], object] | None = None,
    max_readings: float = math.inf,
) -> Iterator[Readings]:
    """Yield the named columns in batches; a file that cannot be used raises PibayesError.

    Those also named in `optional_columns` are left out if the file lacks them.
    `missing_markers` is as in `WireSettings`.
    With `keep_other_columns`, the rest of the file's columns come too, as text.
    `on_skipped` is called once, at the end, if any line held no reading.
    A caller that keeps every batch should give `max_readings`.
    """
    chunks = _read_chunks(path)
    wanted = (*number_columns, *text_columns)
    required = [name for name in wanted if name not in optional_columns]
    banner, header_line, rest = _split_at_header(next(chunks, b""), required)
    header = _read_header(path, header_line)
    columns = _choose_columns(path, header, wanted, optional_columns)
    if keep_other_columns:
        taken = {place for name in columns for place in find_column(name, header)}
        others = [name for place, name in enumerate(header) if name and place not in taken]
        columns += _choose_columns(path, header, others, ())
    numbers = frozenset(number_columns).intersection(columns)
    parser = CsvParser(
        WireSettings(columns=columns, number_columns=numbers, missing_markers=missing_markers or {})
    )
    parser.feed(header_line + b"\n")
    if readings := parser.feed(rest):
        yield readings
    for chunk in chunks:
        readings = parser.feed(chunk)
        if parser.readings > max_readings:
            raise PibayesError(
                "{path}: has over {limit:,} readings. Cut it into parts.",
                path=path,
                limit=max_readings,
            )
        if readings:
            yield readings
    # Editors often leave the last line without an ending.
    if readings := parser.feed(b"\n"):
        yield readings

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
        on_skipped(SkippedLines(str(path), count, parser.readings, first))


def _read_chunks(path: str | Path) -> Iterator[bytes]:
    """Large chunks. All that was read before any damage comes out before the error does."""
    chunk = bytearray()
    try:
        for piece in _read_pieces(path):
            chunk += piece
            if len(chunk) >= _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
    except PibayesError:
        if whole_lines := chunk[: max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1]:
            yield bytes(whole_lines)
        raise
    yield bytes(chunk)


def _read_pieces(path: str | Path) -> Iterator[bytes]:
    try:
        with Path(path).open("rb") as file:
            # Browsers unpack downloads and keep the name, so the name proves nothing.
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP_MAGIC else file
            # `read` would throw away what it had unpacked on meeting the damage.
            while piece := stream.read1(_CHUNK_BYTES):
                if file.seekable() and stream.tell() > max(
                    _ANY_RATIO_BYTES, MAX_GZIP_RATIO * file.tell()
                ):
                    raise PibayesError(
                        "{path}: unpacks to over {limit} times its size, which no sensor's "
                        "signal does. If it is a recording, unpack it first.",
                        path=path,
                        limit=MAX_GZIP_RATIO,
                    )
                yield piece
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise PibayesError(
            "{path}: the gzip file is cut short or damaged ({error}). Copy it again.",
            path=path,
            error=error,
        ) from error
    except OSError as error:
        raise PibayesError(
            "{path}: cannot be read ({cause}). Give the path of a recording.",
            path=path,
            cause=os_cause(error),
        ) from error


def _split_at_header(start: bytes, required: Sequence[str]) -> tuple[list[bytes], bytes, bytes]:
    """A logger's banner, the header and the rest. The first line stands in for a missing header."""
    start = start.removeprefix(codecs.BOM_UTF8).lstrip()
    lines: list[bytes] = []
    for match in islice(re.finditer(rb"[^\r\n]+", start), _MAX_BANNER_LINES + 1):
        fields = split_fields(match[0]) or []
        if all(find_column(name, fields) for name in required):
            return lines, match[0], start[match.end() :]
        lines.append(match[0])
    return [], lines[0] if lines else b"", b""


def _read_header(path: str | Path, header_line: bytes) -> list[str]:
    if not header_line:
        raise PibayesError("{path}: is empty. Record or copy it again.", path=path)
    header = split_fields(header_line)
    if header is None:
        raise PibayesError(
            "{path}: line 1 is not CSV text in UTF-8. {cure}", path=path, cure=_SAVE_AS_CSV
        )
    if len(header) > MAX_COLUMNS:
        raise PibayesError(
            "{path}: has more than {limit} columns. Drop the unused ones.",
            path=path,
            limit=MAX_COLUMNS,
        )
    return header


def _choose_columns(
    path: str | Path, header: list[str], wanted: Sequence[str], optional: Collection[str]
) -> tuple[str, ...]:
    counts = {name: len(find_column(name, header)) for name in wanted}
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise PibayesError(
            "{path}: the header names {names} twice. Rename or drop one.",
            path=path,
            names=", ".join(repeated),
        )
    if missing := [name for name in wanted if not counts[name] and name not in optional]:
        cure = _SAVE_AS_CSV if len(header) == 1 else _ADD_HEADER
        shown = ",".join(header)[:60]
        raise PibayesError(
            "{path}: the header lacks the columns {names}; it reads {shown!r}. {cure}",
            path=path,
            names=", ".join(missing),
            shown=shown,
            cure=cure,
        )
    return tuple(name for name in wanted if counts[name])
