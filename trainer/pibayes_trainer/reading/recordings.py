"""A folder of recordings, listed in its `index.csv`."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message, either
from pibayes.base.motion import Floats, as_signal
from pibayes.guard.signal import clock_problem
from pibayes.motion_recording import check_clock, check_gravity, read_motion
from pibayes.wire.base import read_number
from pibayes.wire.motion_headings import Layout, split_headings
from pibayes_trainer.reading import Table, read_table
from pibayes_trainer.reading.names import name_key

MAX_READINGS = 5_000_000
_OTHER_WORDS = {
    "fall": ("跌倒", "摔倒", "跌落", "摔跤", "跌跤", "倒地", "falls", "fell", "falling"),
    "normal": (
        *("正常", "日常", "正常活动", "日常活动", "正常活動", "日常活動", "日常动作", "正常动作"),
        *("非跌倒", "未跌倒", "没跌倒", "没有跌倒", "无跌倒", "未摔倒", "非摔倒"),
        *("adl", "ordinary", "nofall", "nonfall", "notfall", "notafall"),
    ),
}
_LAYOUT_COLUMNS = ("columns", "time_unit", "accel_unit", "counts_per_g")


@dataclass(frozen=True)
class Recording:
    path: Path
    person: str
    label: str
    activity: str
    layout: Layout
    position: str = ""
    """Where the sensor was worn, in lower case."""

    def read_signal(self) -> Floats:
        """Rows t, ax, ay and az. Wrong units are refused: no score from them would be true."""
        batches = read_motion(
            self.path,
            self.layout,
            max_readings=MAX_READINGS,
            on_skipped=logging.getLogger(__name__).warning,
        )
        signal = np.hstack([as_signal(batch) for batch in batches])
        check_clock(self.path, signal[0])
        check_gravity(self.path, signal)
        if problem := clock_problem(signal[0]):
            raise PibayesError(
                "{path}: {problem} Record it again, or remove it from the index.",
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
        label = _in_english(label, labels)
        if label.lower() not in labels:
            raise PibayesError(
                "{where}: the label is {label!r}. Use {labels}.",
                where=where,
                label=label,
                labels=either(labels),
            )
        recording = path.parent / file.replace("\\", "/")
        if not recording.exists():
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
        activity, layout = cells.get("activity", ""), _read_layout(cells, where)
        position = cells.get("position", "").lower()
        recordings.append(Recording(recording, person, label.lower(), activity, layout, position))
    if not recordings:
        raise PibayesError("{path}: lists no recordings. Add a line for each.", path=path)
    return Index(path, tuple(recordings))


def _in_english(label: str, labels: Sequence[str]) -> str:
    return next((own for own in labels if name_key(label) in _OTHER_WORDS.get(own, ())), label)


def _read_layout(cells: dict[str, str], where: Message) -> Layout:
    columns, time_unit, accel_unit, counts = (cells.get(name, "") for name in _LAYOUT_COLUMNS)
    counts_per_g = (read_number(counts, None) or 0.0) if counts else None
    try:
        return Layout(
            split_headings(columns),
            time_unit.lower() or None,
            accel_unit.lower() or None,
            counts_per_g,
        )
    except PibayesError as error:
        raise PibayesError("{where}: {error}", where=where, error=error) from error


def _read_rows(table: Table, needed: Sequence[str]) -> Iterator[dict[str, str]]:
    optional = ("activity", "position", *_LAYOUT_COLUMNS)
    columns = {name: table.find_any([name]) for name in [*needed, *optional]}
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
