"""A folder of recordings, listed in its `index.csv`."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.base.messages import either
from pibayes.base.motion import COLUMNS, Floats
from pibayes.guard.gravity import gravity_problem
from pibayes.guard.signal import clock_problem
from pibayes.wire.recording import read_recording
from pibayes_trainer.reading import Table, read_table

MAX_READINGS = 5_000_000


@dataclass(frozen=True)
class Recording:
    path: Path
    person: str
    label: str
    activity: str

    def read_signal(self) -> Floats:
        """Rows t, ax, ay and az. Wrong units are refused: no score from them would be true."""
        batches = read_recording(
            self.path, max_readings=MAX_READINGS, on_skipped=logging.getLogger(__name__).warning
        )
        signal = np.hstack([np.array([batch[name] for name in COLUMNS]) for batch in batches])
        if problem := clock_problem(signal[0]) or gravity_problem(signal):
            raise PibayesError(
                "{path}: {problem} Record it again, convert it to seconds and g, "
                "or remove it from the index.",
                path=self.path,
                problem=problem,
            )
        return signal


@dataclass(frozen=True)
class Index:
    path: Path
    recordings: tuple[Recording, ...]

    @property
    def name(self) -> str:
        return self.path.resolve().parent.name


def read_index(
    path: Path, labels: Sequence[str], label_column: str | None, person_column: str | None
) -> Index:
    """`path` is the index or its folder. Each label must be one of `labels`, in any case."""
    path = path / "index.csv" if path.is_dir() else path
    needed = ["file", (person_column or "subject").lower(), (label_column or "label").lower()]
    recordings = []
    first_rows: dict[Path, int] = {}
    spellings: dict[str, str] = {}
    table = read_table(path, expected=needed)
    for row, cells in enumerate(_read_rows(table, needed)):
        where = table.where(row)
        if blank := [name for name in needed if not cells.get(name)]:
            raise PibayesError(
                "{where}: {column} is empty. Fill it in, or delete the line.",
                where=where,
                column=blank[0],
            )
        file, person, label = (cells[name] for name in needed)
        if label.lower() not in labels:
            raise PibayesError(
                "{where}: the label is {label!r}. Use {labels}.",
                where=where,
                label=label,
                labels=either(labels),
            )
        recording = path.parent / file.replace("\\", "/")
        if not recording.is_file():
            raise PibayesError(
                "{where}: there is no file {recording}. Give its path from the index's folder.",
                where=where,
                recording=recording,
            )
        if (first := first_rows.setdefault(recording.resolve(), row)) != row:
            raise PibayesError(
                "{where}: {file} is also on {earlier}. Delete one of them.",
                where=where,
                file=file,
                earlier=table.line(first),
            )
        person = spellings.setdefault(person.casefold(), person)
        recordings.append(Recording(recording, person, label.lower(), cells.get("activity", "")))
    if not recordings:
        raise PibayesError("{path}: lists no recordings. Add a line for each.", path=path)
    return Index(path, tuple(recordings))


def _read_rows(table: Table, needed: Sequence[str]) -> Iterator[dict[str, str]]:
    columns = {name: table.find_any([name]) for name in [*needed, "activity"]}
    if missing := [name for name in needed if columns[name] is None]:
        raise PibayesError(
            "{path}: the header lacks the columns {missing}. An index lists one recording a line, "
            "under the header {header}.",
            path=table.path,
            missing=", ".join(missing),
            header=",".join(needed),
        )
    for row in table.cells.iter_rows(named=True):
        yield {name: (row[real] or "").strip() for name, real in columns.items() if real}
