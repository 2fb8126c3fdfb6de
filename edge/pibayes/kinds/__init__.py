"""Readings to rows, one module a kind."""

import importlib

from pibayes.base.kind import Kind

SITE_KEYS: dict[str, tuple[str, ...]] = {
    "table": (),
    "falls": ("sensitivity",),
    "walks": ("course_m", "standby_between_tests"),
    "outages": ("urgent_symptoms", "importance", "only_lifts"),
}
"""Every kind, with its own keys in a `[[sensor]]` table."""
KIND_NAMES = tuple(SITE_KEYS)


def find_kind(name: str) -> Kind:
    """Import a kind only when a model needs it."""
    kind: Kind = importlib.import_module(f"pibayes.kinds.{name}").KIND
    return kind
