"""Works out a model file's `drift` key from the real rows that it trained on."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from pibayes.drift.profile import (
    DRIFT_FORMAT,
    MAX_WATCHED,
    MIN_ROWS,
    Counts,
    Watched,
    fold_rare,
    values_of,
)
from pibayes.kinds import find_kind
from pibayes.model.document import MAX_MAGNITUDE, Node
from pibayes.model.inputs import Input
from pibayes.model.scorer import Model
from pibayes_trainer.base.dataset import Dataset

MAX_ROWS = 20_000
LEAST_LIMITS = {"number": 0.4, "category": 0.3, "text": 0.3, "alerts": 0.1}
LEAST_LIMIT_FOR_WEARERS = 0.6
ROWS_FOR_WEARERS = 140
"""Fewer impacts are often all from one walk or jog, which is unlike the whole of training."""
MARGIN = 0.05
_OWN_PAST_LIMIT = 0.4
_BINS = 32
_MAX_SPELLS = 200
_CALENDAR = ("hour", "weekday", "working_day")

Rows = Sequence[Mapping[str, Any]]


def table_profile(
    dataset: Dataset, document: dict[str, Any], skip: Collection[str] = ()
) -> dict[str, Any]:
    """A device may see only one person or unit, one spell of time, or only uneventful rows."""
    model = Model(document)
    if len(dataset) > MAX_ROWS or dataset.weights is not None:
        sizes, count = dataset.sizes, min(MAX_ROWS, round(dataset.sizes.sum()))
        picks = np.random.default_rng(0).choice(len(dataset), count, p=sizes / sizes.sum())
        dataset = dataset.take(np.sort(picks))
    columns = [dataset.values[name].tolist() for name in model.inputs]
    cells = zip(*columns, strict=True) if columns else [()] * len(dataset)
    rows = [dict(zip(model.inputs, row, strict=True)) for row in cells]
    parts = [np.flatnonzero(dataset.labels != model.alert_index).tolist()]
    if dataset.groups is not None:
        parts += _by_group(dataset.groups.tolist())
    if dataset.times is not None:
        spells = max(1, min(_MAX_SPELLS, len(rows) // MIN_ROWS))
        in_order = np.argsort(dataset.times, kind="stable")
        parts += [spell.tolist() for spell in np.array_split(in_order, spells)]
    return _profile(model, rows, parts, LEAST_LIMITS, skip)


def wearers_profile(model: Model, people: Mapping[str, Rows]) -> dict[str, Any]:
    """From each person's ordinary movement, which is nearly all that a device will see."""
    rows = [row for own in people.values() for row in own]
    parts = _by_group([name for name, own in people.items() for _ in own])
    profile = _profile(model, rows, parts, LEAST_LIMITS | {"number": LEAST_LIMIT_FOR_WEARERS})
    for entry in profile["watch"]:
        if entry["type"] == "number":
            entry |= {"rows": ROWS_FOR_WEARERS, "settles": True}
    return profile


def lifts_profile(dataset: Dataset, document: dict[str, Any], is_portable: bool) -> dict[str, Any]:
    """Another building has its own words and history, so there it is compared with itself."""
    own_past = {"limit": _OWN_PAST_LIMIT}
    wording = {"input": "symptom", "type": "text"} | own_past
    if (symptom := Model(document).inputs.get("symptom")) is not None:
        wording["type"] = symptom.type
    if is_portable:
        return {"format": DRIFT_FORMAT, "watch": [wording, {"type": "alerts"} | own_past]}
    profile = table_profile(dataset, document, _CALENDAR)
    if not any(entry.get("input") == "symptom" for entry in profile["watch"]):
        profile["watch"].insert(0, wording)
    return profile


def _profile(
    model: Model,
    rows: Rows,
    parts: Sequence[Sequence[int]],
    least_limits: Mapping[str, float],
    skip: Collection[str] = (),
) -> dict[str, Any]:
    """Each limit lies a margin beyond the most unusual of the `parts` of the rows."""
    used = {term.input.name for member in model.members for term in member.terms if term.weight}
    entries: list[dict[str, Any]] = [
        {"input": name, "type": source.type}
        for name, source in model.inputs.items()
        if name in used and name not in skip and source.type != "date"
    ][: MAX_WATCHED - 1]
    alerts = [model.predict_one(row).label == model.alert_label for row in rows]
    watch = []
    for entry in (*entries, {"type": "alerts"}):
        if entry["type"] == "number":
            entry["edges"] = _edges(model.inputs[entry["input"]], rows)
            if not entry["edges"]:
                continue
        watched = Watched(Node(entry | {"limit": 1}), model, find_kind(model.kind))
        values = values_of(watched, rows, alerts)
        counts = watched.reference = _reference(watched, values)
        if sum(counts.values()) < MIN_ROWS:
            continue
        found = (watched.compare(_count(watched, [values[i] for i in part])) for part in parts)
        worst = max((c.difference.distance for c in found if c), default=0.0)
        limit = round(max(least_limits[watched.type], worst + MARGIN), 3)
        if limit < 1:  # Otherwise it differed wholly even in training, as a counter does.
            watch.append(entry | {"counts": counts, "limit": limit})
    return {"format": DRIFT_FORMAT, "watch": watch}


def _edges(source: Input, rows: Rows) -> list[float]:
    """Quantiles, with a bin beyond each end, so that a shift out of the range shows in full."""
    numbers = np.array([row.get(source.name) for row in rows], np.float64)
    numbers = numbers[(abs(numbers) < MAX_MAGNITUDE) & ~np.isin(numbers, source.missing_numbers)]
    if not len(numbers):
        return []
    cuts = np.quantile(numbers, np.linspace(0, 1, _BINS + 1), method="lower")
    values, width = np.unique(numbers), cuts[-1] - cuts[0]
    # Halfway between values, so that a common one is never on an edge.
    above = np.append(values[1:], values[-1] + (width or 1))[np.searchsorted(values, cuts)]
    edges = {
        cuts[0] - (width or 1) / 1000,
        *((cuts + above) / 2)[:-1],
        cuts[-1] + (width or 1) / 1000,
    }
    digits = 4 - int(np.floor(np.log10(cuts[-2] - cuts[1] or width or 1)))
    return sorted({round(float(edge), digits) for edge in edges})


def _reference(watched: Watched, values: Sequence[Any]) -> Counts:
    if watched.type in ("number", "alerts"):
        counts = _count(watched, values)
        keys = watched.bins if watched.edges else ["no", "yes"]
        return {key: round(counts.get(key, 0)) for key in keys}
    counts = {}
    for raw, rows in Counter(values).items():
        for key, share in _count(watched, [raw]).items():
            counts[key] = counts.get(key, 0) + share * rows
    return {key: round(count, 2) for key, count in fold_rare(counts, 100).items()}


def _count(watched: Watched, values: Sequence[Any]) -> Counts:
    counts: Counts = {}
    watched.count(values, counts)
    return counts


def _by_group(groups: Sequence[Any]) -> list[list[int]]:
    places: dict[Any, list[int]] = {}
    for place, group in enumerate(groups):
        places.setdefault(group, []).append(place)
    return [own for own in places.values() if len(own) >= MIN_ROWS]
