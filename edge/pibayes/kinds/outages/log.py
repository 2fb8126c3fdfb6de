"""A lift's fault log as machines write it: UTF-8 CSV with ISO 8601 times."""

import csv
from collections.abc import Iterator
from datetime import tzinfo
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.kinds.outages.ditto import fill_ditto
from pibayes.kinds.outages.events import FaultEvent, read_heading
from pibayes.kinds.outages.safety import SafetyRule
from pibayes.kinds.outages.times import read_time

MAX_ROWS = 1_000_000
_CONVERT = "Make it from any spreadsheet with: pibayes-trainer convert LOG --out log.csv"


def read_outage_log(path: str | Path, zone: tzinfo, safety: SafetyRule) -> list[FaultEvent]:
    """Its rows in the order in which they were reported."""
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            timed = list(_timed_rows(path, csv.reader(file, strict=True), zone, safety))
    except OSError as error:
        raise PibayesError(f"{path}: cannot be read ({error.strerror})") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise PibayesError(f"{path}: this is not sound CSV in UTF-8. {_CONVERT}") from error
    timed.sort(key=lambda pair: pair[0])
    return [row for _, row in timed]


def _timed_rows(
    path: str | Path, lines: Iterator[list[str]], zone: tzinfo, safety: SafetyRule
) -> Iterator[tuple[float, FaultEvent]]:
    filled = ((n, cells) for n, cells in enumerate(lines, 1) if "".join(cells).strip())
    header = [read_heading(name) for name in next(filled, (0, []))[1]]
    if any(header.count(name) != 1 for name in FaultEvent._fields):
        raise PibayesError(
            f"{path}: line 1 must name each of {', '.join(FaultEvent._fields)} once. {_CONVERT}"
        )
    places = [header.index(name) for name in FaultEvent._fields]
    above: list[str | None] = [None] * len(header)
    for number, cells in filled:
        where = f"{path}, row {number}"
        if number > MAX_ROWS:
            raise PibayesError(f"{path}: has over {MAX_ROWS:,} rows. Leave out the oldest.")
        if "".join(cells[len(header) :]).strip():
            raise PibayesError(f"{where}: has too many cells. Put text with commas in quotes.")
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
                f"{where}: {wrong!r} is not a time such as 2027-03-01T14:05:00. {_CONVERT}"
            )
        if not row.unit or not times or times[0] is None:
            raise PibayesError(f"{where}: needs a unit and a time. Fill them in, or delete it.")
        yield times[0].timestamp(), row
