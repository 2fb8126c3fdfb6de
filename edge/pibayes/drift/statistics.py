"""How far one set of counts lies from another. The trainer sets its limits with the same code."""

import math
from collections.abc import Mapping
from typing import NamedTuple

OTHER = ""
"""The key under which rare and unknown categories and words are counted."""
SIGNIFICANCE = 0.01
_Z = 2.3263  # The normal quantile of SIGNIFICANCE.
_MIN_EXPECTED = 5


class Difference(NamedTuple):
    distance: float
    """From 0 to 1: Kolmogorov-Smirnov for numbers, total variation for the rest."""
    statistic: float
    """The distance scaled by the sample sizes, or chi-square."""
    freedom: int | None
    """Chi-square's degrees of freedom; None for Kolmogorov-Smirnov."""

    @property
    def is_significant(self) -> bool:
        if self.freedom is None:
            return self.statistic > math.sqrt(-math.log(SIGNIFICANCE / 2) / 2)
        variance = 2 / (9 * max(1, self.freedom))  # Wilson and Hilferty's approximation.
        return (
            self.statistic > max(1, self.freedom) * (1 - variance + _Z * math.sqrt(variance)) ** 3
        )


def compare_bins(was: Mapping[str, float], now: Mapping[str, float], size: int) -> Difference:
    """The keys are the bins' places, from "0"."""
    was_rows, now_rows = sum(was.values()), sum(now.values())
    gap = distance = 0.0
    for key in map(str, range(size)):
        gap += was.get(key, 0) / was_rows - now.get(key, 0) / now_rows
        distance = max(distance, abs(gap))
    scale = math.sqrt(was_rows * now_rows / (was_rows + now_rows))
    return Difference(distance, distance * scale, None)


def compare_categories(was: Mapping[str, float], now: Mapping[str, float]) -> Difference:
    """Rare categories are pooled, or a small sample would always look far from a long list."""
    was_rows, now_rows = sum(was.values()), sum(now.values())
    known = sorted((key for key in was if key != OTHER), key=lambda key: (-was[key], key))
    cells = [[0.0, 0.0]]
    for key in known:
        if cells[-1][0] * now_rows / was_rows >= _MIN_EXPECTED:
            cells.append([0.0, 0.0])
        cells[-1][0] += was[key]
        cells[-1][1] += now.get(key, 0)
    unknown = sum(count for key, count in now.items() if key == OTHER or key not in was)
    cells = [cell for cell in (*cells, [was.get(OTHER, 0), unknown]) if sum(cell)]
    gaps = [(old / was_rows - new / now_rows, old + new) for old, new in cells]
    chi_square = was_rows * now_rows * sum(gap**2 / both for gap, both in gaps)
    return Difference(sum(abs(gap) for gap, _ in gaps) / 2, chi_square, len(cells) - 1)
