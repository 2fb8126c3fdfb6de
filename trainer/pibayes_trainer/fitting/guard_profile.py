"""How each input behaved in training: the `guard` key of docs/model-format.md."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pibayes.guard.profile import WINDOW_ROWS
from pibayes.model.document import Node
from pibayes.model.inputs import Input
from pibayes.model.values import read_category
from pibayes_trainer.base.dataset import Coded, Column, Dataset, Floats, Indices
from pibayes_trainer.base.threads import map_columns

MAX_CATEGORIES = 1000
_MAX_WINDOWS = 20_000


def guard_profile(dataset: Dataset, document: Mapping[str, Any]) -> dict[str, Any]:
    inputs = {entry["name"]: Input(Node(entry)) for entry in document["inputs"]}
    order = np.arange(len(dataset))
    if dataset.times is not None:
        order = np.argsort(dataset.times, kind="stable")
    # Each class is also taken alone, since a long spell of a real fault is no broken sensor.
    orders = [order, *(order[dataset.labels[order] == c] for c in range(len(dataset.classes)))]
    orders = [own for own in orders if len(own)]
    used = {column.name: column for column in dataset.columns if column.name in inputs}
    entries = map_columns(
        lambda column: _describe(column, inputs[column.name], orders), used.values(), len(dataset)
    )
    return {"rows": len(dataset), "inputs": dict(zip(used, entries, strict=True))}


def _describe(column: Column, source: Input, orders: list[Indices]) -> dict[str, Any]:
    values: NDArray[Any] = column.values
    if source.type == "number":
        if source.missing_numbers:
            values = np.where(np.isin(values, source.missing_numbers), np.nan, values)
            column = replace(column, values=values)
        is_missing = np.isnan(values)
    else:
        categories, codes = _as_read(column, source)
        values = codes
        is_missing = values < 0
    entry: dict[str, Any] = {"most_missing": 0, "longest_gap": 0}
    if is_missing.any():
        gaps = [is_missing[order] for order in orders]
        entry["most_missing"] = max(map(_most_in_a_window, gaps))
        entry["longest_gap"] = max(map(_longest_streak, gaps))
        orders = [order[~gap] for order, gap in zip(orders, gaps, strict=True) if not gap.all()]
    if not orders:
        return entry
    spells = [values[order] for order in orders]
    entry["longest_run"] = max(map(_longest_run, spells))
    if source.type == "number":
        ordered = column.ordered
        medians = np.concatenate([_window_medians(spell) for spell in spells])
        entry["commonest_share"] = _longest_run(ordered) / len(ordered)
        # Adding zero turns -0.0 into 0.0, which sorts on either side of it.
        entry["range"] = (ordered[[0, -1]] + 0.0).tolist()
        entry["medians"] = [float(medians.min()) + 0.0, float(medians.max()) + 0.0]
        return entry
    counts = np.bincount(spells[0])
    entry["commonest_share"] = float(counts.max() / counts.sum())
    if source.type == "category" and len(categories) <= MAX_CATEGORIES:
        entry["categories"] = categories
        # Good-Turing: new categories come about as often as ones that were seen only once.
        entry["unseen_share"] = float((counts == 1).sum() / counts.sum())
    return entry


def _as_read(column: Column, source: Input) -> Coded:
    """The column as the device reads it, where several spellings may be one category."""
    keys = [read_category(text) for text in column.coded.texts]
    known = sorted({key for key in keys if key is not None and key not in source.missing_keys})
    places: dict[str | None, int] = {key: place for place, key in enumerate(known)}
    codes = np.array([*(places.get(key, -1) for key in keys), -1], np.int32)
    return Coded(known, codes.take(column.coded.codes))


def _most_in_a_window(flags: NDArray[np.bool_]) -> int:
    running = np.cumsum(flags)
    return int((running - np.pad(running, (WINDOW_ROWS, 0))[: len(running)]).max())


def _longest_streak(flags: NDArray[np.bool_]) -> int:
    turns = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return int((turns[1::2] - turns[::2]).max(initial=0))


def _longest_run(values: NDArray[Any]) -> int:
    return _longest_streak(values[1:] == values[:-1]) + 1


def _window_medians(numbers: Floats) -> Floats:
    width = min(WINDOW_ROWS, len(numbers))
    windows = sliding_window_view(numbers, width)
    # Sorting short rows runs in SIMD, and is several times faster than np.median.
    ordered = np.sort(windows[:: len(windows) // _MAX_WINDOWS + 1], axis=1)
    return (ordered[:, (width - 1) // 2] + ordered[:, width // 2]) / 2
