"""The `outages` kind."""

from pibayes.kinds.outages.extractor import KIND

__all__ = ["KIND"]
