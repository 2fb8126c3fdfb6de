"""Probability tables: how counts become probabilities, and the check that a file agrees."""

import math
from collections.abc import Sequence

from pibayes.base.messages import Message
from pibayes.model.document import Node

TABLE_KEYS = ("smoothing", "counts", "probabilities")
_SMALLEST_PROBABILITY = 1e-300
_TOLERANCE = 1e-9


def smoothed(counts: Sequence[Sequence[float]], smoothing: Sequence[float]) -> list[list[float]]:
    """Laplace smoothing of a table with a row for each value and a column for each class.

    >>> smoothed([[1, 0], [0, 3]], [1, 1])[0]
    [0.6666666666666666, 0.2]
    """
    size = len(counts)
    totals = [
        math.fsum(row[column] for row in counts) + added * size
        for column, added in enumerate(smoothing)
    ]
    return [
        [
            (count + added) / total if total else 1 / size
            for count, added, total in zip(row, smoothing, totals, strict=True)
        ]
        for row in counts
    ]


def presence(
    counts: Sequence[Sequence[float]], texts: Sequence[float], smoothing: Sequence[float]
) -> list[list[float]]:
    """The smoothed share of each class's texts that hold each word."""
    return [
        [
            (count + added) / (total + 2 * added) if total + added else 0.5
            for count, total, added in zip(row, texts, smoothing, strict=True)
        ]
        for row in counts
    ]


def safe_log(probability: float) -> float:
    """With no smoothing a probability can be zero. It then outweighs all else, but stays finite."""
    return math.log(max(probability, _SMALLEST_PROBABILITY))


def read_log_table(feature: Node, row_count: int, class_count: int) -> list[list[float]]:
    """The logs of a feature's probabilities, which must be the ones that its counts give."""
    smoothing = feature["smoothing"].numbers(class_count, low=0)
    counts = feature["counts"].table(row_count, class_count)
    return checked_logs(feature["probabilities"], smoothed(counts, smoothing), class_count)


def checked_logs(stored: Node, expected: list[list[float]], class_count: int) -> list[list[float]]:
    rows = stored.table(len(expected), class_count)
    if rows != expected:
        for node, row, expected_row in zip(stored.items(), rows, expected, strict=True):
            for found, wanted in zip(row, expected_row, strict=True):
                if not math.isclose(found, wanted, rel_tol=_TOLERANCE):
                    node.fail(
                        Message(
                            "holds {found:.10g}, but the counts give {wanted:.10g}",
                            found=found,
                            wanted=wanted,
                        )
                    )
    return [[*map(safe_log, row)] for row in rows]
