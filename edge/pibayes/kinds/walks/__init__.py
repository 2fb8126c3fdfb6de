"""The `walks` kind."""

from pibayes.kinds.walks.extractor import KIND

__all__ = ["KIND"]
