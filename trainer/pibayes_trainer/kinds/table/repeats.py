"""Rows that come twice: within a table, or in training and then again in a test."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from pibayes.model.values import read_category
from pibayes_trainer.base.dataset import Column, Dataset, Indices
from pibayes_trainer.base.threads import map_columns

_MIN_COPY_SHARE = 0.02
_TIMES_CHANCE = 5


def find_copies(columns: Sequence[Column], labels: Indices) -> Indices | None:
    """Each row's first twin, if rows share their measurements far more often than by chance."""
    if not any(column.type == "number" for column in columns):
        return None  # Choices and stock phrases do recur.
    cells = {
        str(place): c.values if c.type == "number" else c.coded.codes
        for place, c in enumerate(columns)
    }
    rows = pl.DataFrame(cells | {"label": labels})
    first = pl.col("index").first().over(rows.columns)
    twins = rows.with_row_index().select(first).to_series().to_numpy()
    originals = np.unique(twins)
    chance = float(len(originals))
    for column in columns:
        if column.type == "number":
            shares = np.unique(column.values[originals], return_counts=True)[1] / len(originals)
            chance *= float(shares @ shares)
    copy_share = 1 - len(originals) / len(labels)
    return (
        twins.astype(np.intp) if copy_share > max(_MIN_COPY_SHARE, _TIMES_CHANCE * chance) else None
    )


def digest_values(dataset: Dataset, names: Collection[str]) -> str:
    """The same however the table is sorted or saved. No single row can be looked up in it."""
    sizes = np.bincount(dataset.labels)
    by_label = np.split(np.argsort(dataset.labels, kind="stable"), sizes.cumsum()[:-1])
    columns = sorted((c for c in dataset.columns if c.name in names), key=lambda c: c.name)
    digest = hashlib.sha256(sizes.astype("<i8").tobytes())
    for part in map_columns(lambda column: _unordered(column, by_label), columns, len(dataset)):
        digest.update(part)
    return digest.hexdigest()


def _unordered(column: Column, by_label: list[Indices]) -> bytes:
    """What each label's rows hold, whatever their order."""
    if column.type == "number":
        # Single precision, since Excel keeps only 15 digits.
        with np.errstate(over="ignore"):
            singles = column.values.astype("<f4") + np.float32(0)
        ordered = np.concatenate([np.sort(singles[rows]) for rows in by_label])
        ordered[np.isnan(ordered)] = 0
        return ordered.tobytes()
    texts, codes = column.coded
    keys = [read_category(text) for text in (None, *texts)]
    counts: Counter[str] = Counter()
    for label, rows in enumerate(by_label):
        own = np.bincount(codes[rows] + 1)
        for place in np.flatnonzero(own).tolist():
            counts[f"{label} {keys[place]}"] += int(own[place])
    return json.dumps(counts, sort_keys=True).encode("utf-8")


def holds_values(dataset: Dataset, names: Collection[str], rows: int, digest: str) -> bool:
    """Whether the digested rows are the table's first or last, as in a sheet that has grown."""
    if not 0 < rows <= len(dataset):
        return False
    return any(
        digest_values(dataset.take(np.arange(start, start + rows)), names) == digest
        for start in {0, len(dataset) - rows}
    )
