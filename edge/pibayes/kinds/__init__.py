"""Readings to rows, one module a kind."""

import importlib

from pibayes.base.kind import Kind

KIND_NAMES = ("table", "falls", "walks", "outages")


def find_kind(name: str) -> Kind:
    """Import a kind only when a model needs it."""
    kind: Kind = importlib.import_module(f"pibayes.kinds.{name}").KIND
    return kind
