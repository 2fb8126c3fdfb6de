"""Where a recording's bytes are: in a file, plain or gzipped, or in a zip's or folder's files."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path, PureWindowsPath

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.messages import Message

MAX_FILES = 200
MAX_PACKING_RATIO = 100
"""Recordings shrink to a third or a tenth. This holds only past _ANY_RATIO_BYTES."""
_ANY_RATIO_BYTES = 4_000_000
_CHUNK_BYTES = 1 << 19
_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGICS = (b"PK\x03\x04", b"PK\x05\x06")
_OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
_SUFFIXES = (".csv", ".tsv", ".csv.gz")
_ENCRYPTED = 0x1
_NO_CSV = Message("{path}: holds no CSV file. Export the recording as CSV, not as Excel or JSON.")


class RecordingFile:
    """One file, whose first bytes can be looked at before it is read. It may be a pipe."""

    def __init__(self, path: str, read_pieces: Callable[[], Iterator[bytes]]) -> None:
        """`path` is only shown: inside a zip, it names nothing on disk."""
        self.path = path
        self.name = PureWindowsPath(path).name
        self._read_pieces = read_pieces
        self._unread: Iterator[bytes] | None = _gathered(read_pieces())
        self.start = next(self._unread)

    def after_start(self) -> Iterator[bytes]:
        unread, self._unread = self._unread, None
        return unread or islice(_gathered(self._read_pieces()), 1, None)


@contextmanager
def open_recording(path: str | Path) -> Iterator[Iterator[RecordingFile]]:
    """The file itself, or each CSV file of a zip or folder; at least one."""
    with _naming_faults(path):
        if Path(path).is_dir():
            yield (RecordingFile(str(each), partial(_read_file, each)) for each in _listed(path))
        # Browsers unpack downloads and keep the name, so the name proves nothing.
        elif Path(path).is_file() and _starts_as_zip(path):
            with zipfile.ZipFile(path) as archive:
                yield _members(archive, path)
        else:
            yield iter([RecordingFile(str(path), partial(_read_file, path))])


def _starts_as_zip(path: str | Path) -> bool:
    with Path(path).open("rb", buffering=0) as file:
        magic = file.read(4)
        file.seek(0)  # On macOS, /dev/stdin shares its position with the next to open it.
    if magic == _OLD_EXCEL_MAGIC:
        raise PibayesError(_NO_CSV, path=path)
    return magic in _ZIP_MAGICS


def _is_csv(name: str) -> bool:
    """macOS leaves a hidden `._` twin beside each file."""
    return name.lower().endswith(_SUFFIXES) and not PureWindowsPath(name).name.startswith(".")


def _listed(folder: str | Path) -> list[Path]:
    """Unzipping often puts a folder inside the folder."""
    for pattern in ("*", "*/*"):
        found = (each for each in Path(folder).glob(pattern) if _is_csv(each.name))
        if paths := sorted(islice(filter(Path.is_file, found), MAX_FILES + 1)):
            break
    _check_count(folder, paths)
    return paths


def _members(archive: zipfile.ZipFile, path: str | Path) -> Iterator[RecordingFile]:
    members = [member for member in archive.infolist() if _is_csv(member.filename)]
    _check_count(path, members)
    # zipfile never gives more than a member's stated size.
    _check_ratio(path, sum(member.file_size for member in members), Path(path).stat().st_size)
    for member in members:
        name = "".join(filter(str.isprintable, member.filename[-100:]))
        yield RecordingFile(f"{path}/{name}", partial(_read_member, archive, member, path))


def _check_count(path: str | Path, files: Sized) -> None:
    if not files:
        raise PibayesError(_NO_CSV, path=path)
    if len(files) > MAX_FILES:
        raise PibayesError(
            "{path}: holds over {limit} CSV files. Give one recording.", path=path, limit=MAX_FILES
        )


def _read_file(path: str | Path) -> Iterator[bytes]:
    with _naming_faults(path), Path(path).open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP_MAGIC else file
        # `read` would throw away what it had unpacked on meeting the damage.
        while piece := stream.read1(_CHUNK_BYTES):
            if file.seekable():
                _check_ratio(path, stream.tell(), file.tell())
            yield piece


def _read_member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: str | Path
) -> Iterator[bytes]:
    # Other methods unpack all that they are given at once, so no limit could hold them.
    is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if member.flag_bits & _ENCRYPTED or not is_usual:
        raise PibayesError(
            "{path}: has a password, or is packed in an unusual way. Unzip it, and give the "
            "folder.",
            path=path,
        )
    with _naming_faults(path), archive.open(member) as stream:
        assert isinstance(stream, io.BufferedIOBase)
        yield from iter(partial(stream.read1, _CHUNK_BYTES), b"")


def _check_ratio(path: str | Path, unpacked_bytes: int, packed_bytes: int) -> None:
    if unpacked_bytes > max(_ANY_RATIO_BYTES, MAX_PACKING_RATIO * packed_bytes):
        raise PibayesError(
            "{path}: unpacks to over {limit} times its size, which no sensor's "
            "signal does. If it is a recording, unpack it first.",
            path=path,
            limit=MAX_PACKING_RATIO,
        )


@contextmanager
def _naming_faults(path: str | Path) -> Iterator[None]:
    try:
        yield
    except (
        EOFError,
        zlib.error,
        gzip.BadGzipFile,
        zipfile.BadZipFile,
        NotImplementedError,  # These two are a zip's garbled flags and names.
        UnicodeDecodeError,
    ) as error:
        raise PibayesError(
            "{path}: the packed file is cut short or damaged ({error}). Copy it again.",
            path=path,
            error=error,
        ) from error
    except OSError as error:
        raise PibayesError(
            "{path}: cannot be read ({cause}). Give the path of a recording.",
            path=path,
            cause=os_cause(error),
        ) from error


def _gathered(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Large chunks. All that was read before any damage comes out before the error does."""
    chunk = bytearray()
    try:
        for piece in pieces:
            chunk += piece
            if len(chunk) >= _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
    except PibayesError:
        if whole_lines := chunk[: max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1]:
            yield bytes(whole_lines)
        raise
    yield bytes(chunk)
