"""The `falls` kind."""

from pibayes.kinds.falls.extractor import KIND

__all__ = ["KIND"]
