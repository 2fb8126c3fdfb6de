"""The batch of readings that wire formats give and extractors take."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:  # Scoring one row needs no numpy, which is most of a cold start.
    from numpy.typing import NDArray

Readings: TypeAlias = Mapping[str, "NDArray[Any]"]
"""Column name to values, all of one length, oldest first.

Numbers are float64, in seconds and g, and NaN where missing. Any other column has dtype object.
"""
