"""The terms of the naive Bayes sum. Each turns one input into a log likelihood for each class."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from pibayes.base.messages import Language, Message
from pibayes.model.dates import PARTS, VALUE_TITLES
from pibayes.model.document import MAX_MAGNITUDE, Node
from pibayes.model.inputs import Input
from pibayes.model.tables import TABLE_KEYS, read_log_table
from pibayes.model.values import bin_of, read_category

MAX_WEIGHT = 1000.0
_PART_OF = Message("{title}, {part}")
COMMON_KEYS = ("type", "input", "part", "weight")


class Term:
    def __init__(self, feature: Node, source: Input, scale: float, class_count: int) -> None:
        self.input = source
        self.part: str | None = feature.get("part", None).value
        """Of a date."""
        self.no_evidence = [0.0] * (class_count - 1)
        self.weight = feature.get("weight", 1).number(0, MAX_WEIGHT) * scale

    def read(self, raw: Any) -> Any:
        value = self.input.read(raw)
        if self.part is None or value is None:
            return value
        return self.input.calendar.part(self.part, value)

    def title(self, language: Language) -> str:
        title = self.input.title.say(language)
        if self.part is None:
            return title
        return _PART_OF.say(language, title=title, part=PARTS[self.part].title.say(language))

    def log_likelihoods(self, value: Any) -> Sequence[float] | None:
        """One for each class, before weighting; None for a value that training never saw."""
        raise NotImplementedError

    def evidence(self, raw: Any) -> list[float]:
        """What one cell adds to the log odds of each later class against the first."""
        value = self.read(raw)
        logs = None if value is None else self.log_likelihoods(value)
        if logs is None:
            return self.no_evidence
        return [self.weight * (log - logs[0]) for log in logs[1:]]


class CategoricalTerm(Term):
    def __init__(self, feature: Node, source: Input, scale: float, class_count: int) -> None:
        super().__init__(feature, source, scale, class_count)
        feature.allow(*COMMON_KEYS, *TABLE_KEYS, "categories")
        categories = feature["categories"].texts()
        self.spellings = {read_category(category): category for category in categories}
        if len(self.spellings) != len(categories) or None in self.spellings:
            feature["categories"].fail("has an empty entry, or two that differ only in spelling")
        logs = read_log_table(feature, len(categories), class_count)
        self.logs = dict(zip(self.spellings, logs, strict=True))

    def log_likelihoods(self, value: str) -> Sequence[float] | None:
        return self.logs.get(value)

    def value_title(self, key: str, language: Language) -> str:
        is_answer = key in ("yes", "no") and language != "en"
        if is_answer or (self.part is not None and key in VALUE_TITLES):
            return VALUE_TITLES[key].say(language)
        return self.spellings[key]


class _FullPrecision(float):
    """numpy rounds a plain float to float32 to compare it with one, but not a subclass."""

    __slots__ = ()


class BinnedTerm(Term):
    def __init__(self, feature: Node, source: Input, scale: float, class_count: int) -> None:
        super().__init__(feature, source, scale, class_count)
        self.edges = self._read_edges(feature)
        self.logs = read_log_table(feature, len(self.edges) + 1, class_count)

    def _read_edges(self, feature: Node) -> list[float]:
        feature.allow(*COMMON_KEYS, *TABLE_KEYS, "edges")
        edges = feature["edges"].numbers()
        if any(low >= high for low, high in pairwise(edges)):
            feature["edges"].fail("must strictly increase")
        return edges

    def log_likelihoods(self, value: float) -> Sequence[float]:
        return self.logs[bin_of(self.edges, value)]

    def lookup(self) -> tuple[list[float], list[list[float]]]:
        """Edges and log odds for any float at all, so that hot loops need no checks.

        NaN, infinities and "no value" markers land in extra bins that hold no evidence.
        """
        markers = self.input.missing_numbers
        past_markers = [math.nextafter(marker, math.inf) for marker in markers]
        guards = map(_FullPrecision, (-MAX_MAGNITUDE, *markers, *past_markers, MAX_MAGNITUDE))
        edges = sorted({*guards, *self.edges})
        return edges, [self.no_evidence, *map(self.evidence, edges)]


class BernoulliTerm(BinnedTerm):
    """Two bins: up to and including a number, and above it."""

    def _read_edges(self, feature: Node) -> list[float]:
        feature.allow(*COMMON_KEYS, *TABLE_KEYS, "above")
        return [math.nextafter(feature["above"].number(), math.inf)]
