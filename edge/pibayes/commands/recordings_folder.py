"""A folder of recordings and its `index.csv`, which is only ever added to."""

import csv
import gzip
import io
import itertools
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.motion import COLUMNS, Floats

INDEX_COLUMNS = ("file", "subject", "label", "activity")


class RecordingsFolder:
    """Building one checks that it can be added to, before anyone acts a fall in vain."""

    def __init__(self, path: Path) -> None:
        self._index = path / "index.csv"
        try:
            for folder in (*reversed(path.parents), path):
                folder.mkdir(mode=0o700, exist_ok=True)
            open(self._index, "ab", opener=_private).close()
            self._make_private()
        except OSError as error:
            raise PibayesError(
                "{path}: cannot be written ({cause}). Choose another --out.",
                path=error.filename,
                cause=os_cause(error),
            ) from error
        self._read_index()

    def add(self, signal: Floats, subject: str, label: str, activity: str) -> Path:
        try:
            path = self._write_recording(signal, f"{subject}_{label}".replace(" ", "-"))
            cells = dict(zip(INDEX_COLUMNS, (path.name, subject, label, activity), strict=True))
            text, header = self._read_index()
            with self._index.open("a", encoding="utf-8", newline="") as file:
                if text and not text.endswith(("\n", "\r")):
                    file.write("\n")
                rows = [] if text.strip() else [header]
                rows.append([cells.get(name, "") for name in header])
                csv.writer(file, lineterminator="\n").writerows(rows)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise PibayesError(
                "{path}: cannot be written ({cause}). Check the disk.",
                path=self._index.parent,
                cause=os_cause(error),
            ) from error
        return path

    def _make_private(self) -> None:
        """A folder that holds other things too, such as a home folder, keeps its own mode."""
        folder = self._index.parent
        with suppress(PermissionError):  # Only its owner may, and not on a FAT stick.
            self._index.chmod(0o600)
            if all(path.name.endswith((".csv", ".csv.gz")) for path in folder.iterdir()):
                folder.chmod(0o700)

    def _write_recording(self, signal: Floats, stem: str) -> Path:
        listed = self._read_index()[0]
        names = (f"{stem}_{number:03}.csv.gz" for number in itertools.count(1))
        paths = (self._index.with_name(name) for name in names if name not in listed)
        path = next(path for path in paths if not path.exists())
        table = io.StringIO()
        np.savetxt(table, signal.T, "%.6f", ",", header=",".join(COLUMNS), comments="")
        with open(path, "xb", opener=_private) as file:
            file.write(gzip.compress(table.getvalue().encode()))
            file.flush()
            os.fsync(file.fileno())
        return path

    def _read_index(self) -> tuple[str, list[str]]:
        try:
            text = self._index.read_bytes().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise PibayesError(
                "{path}: is not UTF-8. Save it as CSV UTF-8.", path=self._index
            ) from error
        if not text.strip():
            return text, list(INDEX_COLUMNS)
        header = [name.strip().lower() for name in next(csv.reader(text.strip().splitlines()))]
        if not {*INDEX_COLUMNS[:3]} <= {*header}:
            raise PibayesError(
                "{path}: its header must name file, subject and label, with commas between. Mend "
                "it, or choose another --out.",
                path=self._index,
            )
        return text, header


def _private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)
