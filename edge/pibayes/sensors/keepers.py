"""Kinds of model whose readings must be remembered, and so go to a keeper of their own."""

from collections.abc import Callable
from typing import TypeAlias

from pibayes.base.readings import Readings

Keeper: TypeAlias = Callable[[Readings], int]
"""Scores a sensor's readings, raises their alerts, and says how many rows they made."""
