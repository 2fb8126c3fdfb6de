"""The terms of the naive Bayes sum. Each turns one input into a log likelihood for each class."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from pibayes.base.messages import Language, Message
from pibayes.model.dates import PARTS, VALUE_TITLES
from pibayes.model.document import MAX_MAGNITUDE, Node
from pibayes.model.inputs import Input
from pibayes.model.tables import TABLE_KEYS, checked_logs, presence, read_log_table, safe_log
from pibayes.model.values import bin_of, read_category

MAX_WEIGHT = 1000.0
MIN_VARIANCE = 1e-100
MAX_SQUARED_DISTANCE = 1e200
"""Keeps the sum finite however wild a reading is."""
_PART_OF = Message("{title}, {part}")
_COMMON_KEYS = ("type", "input", "part", "weight")
_WORD_KEYS = (*_COMMON_KEYS, *TABLE_KEYS, "method", "words")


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
        feature.allow(*_COMMON_KEYS, *TABLE_KEYS, "categories")
        categories = feature["categories"].texts()
        self.spellings = {read_category(category): category for category in categories}
        if len(self.spellings) != len(categories) or None in self.spellings:
            feature["categories"].fail(
                Message("has an empty entry, or two that differ only in spelling")
            )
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
        feature.allow(*_COMMON_KEYS, *TABLE_KEYS, "edges")
        edges = feature["edges"].numbers()
        if any(low >= high for low, high in pairwise(edges)):
            feature["edges"].fail(Message("must strictly increase"))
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
        feature.allow(*_COMMON_KEYS, *TABLE_KEYS, "above")
        return [math.nextafter(feature["above"].number(), math.inf)]


class GaussianTerm(Term):
    def __init__(self, feature: Node, source: Input, scale: float, class_count: int) -> None:
        super().__init__(feature, source, scale, class_count)
        feature.allow(*_COMMON_KEYS, "counts", "means", "variances")
        feature["counts"].numbers(class_count, low=0)
        self.means = feature["means"].numbers(class_count)
        self.variances = feature["variances"].numbers(class_count, low=MIN_VARIANCE)
        self.log_peaks = [-math.log(math.tau * variance) / 2 for variance in self.variances]

    def log_likelihoods(self, value: float) -> Sequence[float]:
        return [
            peak - min((value - mean) ** 2 / variance, MAX_SQUARED_DISTANCE) / 2
            for peak, mean, variance in zip(self.log_peaks, self.means, self.variances, strict=True)
        ]

    def log_odds(self, value: float, rival: int) -> float:
        """As `evidence`, for one class and a number too small to reach the cap."""
        first = (value - self.means[0]) ** 2 / self.variances[0]
        other = (value - self.means[rival + 1]) ** 2 / self.variances[rival + 1]
        return self.weight * (self.log_peaks[rival + 1] - self.log_peaks[0] + (first - other) / 2)


class CountTerm(Term):
    """One column of a multinomial feature."""

    def __init__(self, feature: Node, source: Input, scale: float, logs: list[float]) -> None:
        super().__init__(feature, source, scale, len(logs))
        self.logs = logs

    def read(self, raw: Any) -> float | None:
        count = self.input.read(raw)
        return None if count is None or count < 0 else count

    def log_likelihoods(self, value: float) -> Sequence[float]:
        return [value * log for log in self.logs]


class WordsTerm(Term):
    logs: dict[str, list[float]]
    """What each word's presence adds."""


class MultinomialWordsTerm(WordsTerm):
    def __init__(self, feature: Node, source: Input, scale: float, class_count: int) -> None:
        super().__init__(feature, source, scale, class_count)
        feature.allow(*_WORD_KEYS, "once", "damping")
        self._once = feature.get("once", False).flag()
        self._damping = feature.get("damping", 0).number(0, 1)
        words = feature["words"].texts()
        self.logs = dict(zip(words, read_log_table(feature, len(words), class_count), strict=True))

    def log_likelihoods(self, value: list[str]) -> Sequence[float] | None:
        known = list(
            filter(None, map(self.logs.get, dict.fromkeys(value) if self._once else value))
        )
        if not known:
            return None
        divisor = len(known) ** self._damping
        return [sum(logs) / divisor for logs in zip(*known, strict=True)]


class BernoulliWordsTerm(WordsTerm):
    def __init__(self, feature: Node, source: Input, scale: float, class_count: int) -> None:
        super().__init__(feature, source, scale, class_count)
        feature.allow(*_WORD_KEYS, "texts")
        words = feature["words"].texts()
        counts = feature["counts"].table(len(words), class_count)
        texts = feature["texts"].numbers(class_count, low=0)
        if any(count > most for row in counts for count, most in zip(row, texts, strict=True)):
            feature["counts"].fail(Message("has a word in more texts than there were"))
        shares = presence(counts, texts, feature["smoothing"].numbers(class_count, low=0))
        present = checked_logs(feature["probabilities"], shares, class_count)
        absent = [[safe_log(1 - share) for share in row] for row in shares]
        self._all_absent = [math.fsum(row[c] for row in absent) for c in range(class_count)]
        self.logs = {
            word: [yes - no for yes, no in zip(with_it, without_it, strict=True)]
            for word, with_it, without_it in zip(words, present, absent, strict=True)
        }

    def log_likelihoods(self, value: list[str]) -> Sequence[float]:
        known = filter(None, map(self.logs.get, dict.fromkeys(value)))
        return [sum(logs) for logs in zip(self._all_absent, *known, strict=True)]


_WORD_METHODS = {"multinomial": MultinomialWordsTerm, "bernoulli": BernoulliWordsTerm}


def _words_term(feature: Node, source: Input, scale: float, class_count: int) -> Term:
    term_class = _WORD_METHODS[feature["method"].choice(_WORD_METHODS)]
    term: Term = term_class(feature, source, scale, class_count)
    return term


_ONE_INPUT: dict[str, tuple[Callable[[Node, Input, float, int], Term], str]] = {
    "categorical": (CategoricalTerm, "category"),
    "binned": (BinnedTerm, "number"),
    "bernoulli": (BernoulliTerm, "number"),
    "gaussian": (GaussianTerm, "number"),
    "words": (_words_term, "text"),
}


def read_terms(
    feature: Node, inputs: Mapping[str, Input], scale: float, class_count: int
) -> list[Term]:
    feature_type = feature["type"].choice([*_ONE_INPUT, "multinomial"])
    if feature_type == "multinomial":
        feature.allow("type", "inputs", "weight", *TABLE_KEYS)
        logs = read_log_table(feature, len(feature["inputs"].texts()), class_count)
        return [
            CountTerm(feature, _find_input(name, inputs, "number"), scale, row)
            for name, row in zip(feature["inputs"].items(), logs, strict=True)
        ]
    make_term, input_type = _ONE_INPUT[feature_type]
    if "part" in feature.mapping():
        feature["part"].choice([name for name, part in PARTS.items() if part.type == input_type])
        input_type = "date"
    return [
        make_term(feature, _find_input(feature["input"], inputs, input_type), scale, class_count)
    ]


def _find_input(name: Node, inputs: Mapping[str, Input], wanted_type: str) -> Input:
    found = inputs.get(name.text())
    if found is None:
        name.fail(Message("is {name!r}, which is not among the model's inputs", name=name.value))
    if found.type != wanted_type:
        name.fail(
            Message(
                "must be a {wanted_type}, but {name!r} is a {found_type}",
                wanted_type=wanted_type,
                name=name.value,
                found_type=found.type,
            )
        )
    return found
