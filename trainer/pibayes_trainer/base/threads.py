"""Works on several columns at once. numpy and polars let go of the interpreter while they work."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Column = TypeVar("_Column")
_Result = TypeVar("_Result")
MIN_ROWS = 100_000  # With fewer, the columns are worked on in turn.
_MAX_THREADS = 4  # Each holds a few copies of its column.


def map_columns(
    work: Callable[[_Column], _Result], columns: Iterable[_Column], row_count: int
) -> list[_Result]:
    """The results in order, or the first column's error, as without threads."""
    if row_count < MIN_ROWS:
        return list(map(work, columns))
    with ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1)) as pool:
        return list(pool.map(work, columns))
