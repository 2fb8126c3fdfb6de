"""Scores whole columns with numpy, in chunks that stay in the processor's cache."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message, listed
from pibayes.model.document import MAX_MAGNITUDE
from pibayes.model.member import Member
from pibayes.model.terms import MAX_SQUARED_DISTANCE, BinnedTerm, CountTerm, GaussianTerm, Term
from pibayes.model.values import read_category

if TYPE_CHECKING:
    from pibayes.model.scorer import Model

Floats: TypeAlias = NDArray[np.float64]
Column: TypeAlias = Sequence[Any] | NDArray[Any]
Columns: TypeAlias = Mapping[str, Column]
_Adder: TypeAlias = Callable[[slice, Floats], None]

_CHUNK_ROWS = 32_768
_MAX_EDGES_TO_COMPARE = 64


def predict_columns(model: "Model", columns: Columns) -> Floats:
    shares = [_member_probabilities(member, columns) for member in model.members]
    return vote_many(shares, model.alert_index, model.threshold)


def vote_many(shares: Sequence[Floats], alert_index: int, threshold: float | None) -> Floats:
    """For each row, the probabilities of the member that completes the majority."""
    if len(shares) == 1:
        return shares[0]
    stacked, rows = np.stack(shares), np.arange(len(shares[0]))
    votes = np.stack([decide_many(own, alert_index, threshold) for own in shares])
    support = (votes[:, np.newaxis] == votes).sum(axis=1)
    winners = votes[support.argmax(axis=0), rows]
    sureness = np.where(votes == winners, stacked[:, rows, winners], -1.0)
    needed = np.minimum(support.max(axis=0), len(shares) // 2 + 1)
    speakers = np.argsort(-sureness, axis=0, kind="stable")[needed - 1, rows]
    return np.asarray(stacked[speakers, rows])


def decide_many(shares: Floats, alert_index: int, threshold: float | None) -> NDArray[np.intp]:
    """`Model.decide` for every row of `predict_many`'s result."""
    if threshold is not None:
        alerts = shares[:, alert_index] >= threshold
        shares = shares.copy()
        shares[:, alert_index] = np.where(alerts, 2.0, -1.0)
    return np.asarray(shares.argmax(axis=1))


def _member_probabilities(member: Member, columns: Columns) -> Floats:
    row_count = _row_count(columns)
    adders = [
        _adder(term, columns[term.input.name])
        for term in member.terms
        if term.input.name in columns
    ]
    start = np.array([0.0, *member.start_log_odds])[:, np.newaxis]
    shares = np.empty((row_count, len(start)))
    for first in range(0, row_count, _CHUNK_ROWS):
        rows = slice(first, min(first + _CHUNK_ROWS, row_count))
        totals = np.repeat(start, rows.stop - first, axis=1)
        for add in adders:
            add(rows, totals[1:])
        totals -= totals.max(axis=0)
        np.exp(totals, out=totals)
        np.divide(totals, totals.sum(axis=0), out=shares[rows].T)
    return shares


def term_log_odds(term: Term, column: Column) -> Floats:
    """What one term adds, with a row for each class after the first."""
    totals = np.zeros((len(term.no_evidence), len(column)))
    _adder(term, column)(slice(None), totals)
    return totals


def _row_count(columns: Columns) -> int:
    lengths = {}
    for name in columns.keys():  # noqa: SIM118 (a data frame iterates otherwise)
        column = columns[name]
        is_list = hasattr(column, "__len__") and not isinstance(column, str)
        if not is_list or getattr(column, "ndim", 1) != 1:
            raise PibayesError(
                "the column {name!r} must be a list of values, one for each row", name=name
            )
        lengths[len(column)] = name
    if len(lengths) > 1:
        sizes = listed(
            Message("{name!r} has {count}", name=name, count=n) for n, name in lengths.items()
        )
        raise PibayesError("the columns must be equally long, but {sizes}", sizes=sizes)
    return next(iter(lengths), 0)


def _adder(term: Term, column: Column) -> _Adder:
    if term.part is None:
        if isinstance(term, BinnedTerm):
            return _binned_adder(term, _numbers(term, column))
        if isinstance(term, GaussianTerm | CountTerm):
            return _computing_adder(term, _numbers(term, column))
    return _distinct_value_adder(term, column)


def _numbers(term: Term, column: Column) -> Floats:
    if hasattr(column, "dtype") or set(map(type, column)) <= {float, int}:
        array = np.asarray(column)
        if array.dtype.kind in "fiub":
            return array.astype(np.float64, copy=False)
    return np.array([term.read(raw) for raw in column], dtype=np.float64)


def _binned_adder(term: BinnedTerm, numbers: Floats) -> _Adder:
    edges, odds = term.lookup()
    tables = np.array(odds).T.copy()

    def add(rows: slice, totals: Floats) -> None:
        bins = _bins(edges, np.ascontiguousarray(numbers[rows]))
        for table, total in zip(tables, totals, strict=True):
            total += table.take(bins, mode="wrap")

    return add


def _computing_adder(term: GaussianTerm | CountTerm, numbers: Floats) -> _Adder:
    def add(rows: slice, totals: Floats) -> None:
        values = numbers[rows]
        usable = (values >= -MAX_MAGNITUDE) & (values < MAX_MAGNITUDE)
        usable &= ~np.isin(values, term.input.missing_numbers)
        values = np.where(usable, values, 0.0)
        if isinstance(term, CountTerm):
            logs = np.outer(term.logs, np.maximum(values, 0.0))
        else:
            peaks, means, variances = np.array([term.log_peaks, term.means, term.variances])[
                ..., None
            ]
            logs = peaks - np.minimum((values - means) ** 2 / variances, MAX_SQUARED_DISTANCE) / 2
        totals += term.weight * (logs[1:] - logs[0]) * usable

    return add


def _bins(edges: list[float], numbers: Floats) -> NDArray[np.intp]:
    if len(edges) > _MAX_EDGES_TO_COMPARE:
        return np.searchsorted(edges, numbers, side="right")
    # A comparison for each edge runs in SIMD; a binary search stalls on every branch.
    bins = np.zeros(len(numbers), dtype=np.uint8)
    above = np.empty(len(numbers), dtype=np.bool_)
    for edge in edges:
        np.greater_equal(numbers, edge, out=above)
        bins += above.view(np.uint8)
    return bins.astype(np.intp)


def _distinct_value_adder(term: Term, column: Column) -> _Adder:
    """Score each distinct cell once, by the very rule that one row uses."""
    if isinstance(column, np.ndarray) and column.dtype.kind == "M":
        column = column.astype(str)  # As a list, its finer units would be bare integers.
    cells = column.tolist() if hasattr(column, "tolist") else list(column)
    if not set(map(type, cells)) <= {str, type(None)}:
        # True, 1 and 1.0 are one key to a dict, and a list is none.
        cells = [read_category(cell) for cell in cells]
    places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    codes = np.fromiter(map(places.__getitem__, cells), dtype=np.intp, count=len(cells))
    tables = np.array([term.evidence(cell) for cell in places]).T

    def add(rows: slice, totals: Floats) -> None:
        if len(cells):
            totals += tables[:, codes[rows]]

    return add
