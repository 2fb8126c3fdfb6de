"""A model file's `drift` key: what is watched, how it is counted, and when it has drifted."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

from pibayes.base.kind import Kind
from pibayes.base.messages import Message
from pibayes.drift.statistics import OTHER, Difference, compare_bins, compare_categories
from pibayes.model.document import MAX_MAGNITUDE, Node
from pibayes.model.inputs import Input
from pibayes.model.scorer import Model

DRIFT_FORMAT = 1
MIN_ROWS = 30
MIN_OWN_ROWS = 90
SETTLING_PERIODS = 5
MAX_WATCHED = 101
MAX_KEYS = 300
_MAX_KEY_LENGTH = 80
_ALERTS = {"name": "alert rate", "type": "category"}
_TITLES = {
    "alerts": Message("alert rate"),
    "symptom": Message("wording of the symptoms"),
}

Counts: TypeAlias = dict[str, float]


class Watched:
    """One feature, or the alert rate. With no `counts`, the site's own past is its reference."""

    def __init__(self, node: Node, model: Model, kind: Kind) -> None:
        node.allow("input", "type", "edges", "counts", "limit", "rows", "settles")
        self.type = node["type"].choice(("number", "category", "text", "alerts"))
        if self.type == "alerts":
            self.input, self.title = Input(Node(_ALERTS)), _TITLES["alerts"]
        elif (name := node["input"].text()) in model.inputs:
            self.input, self.title = model.inputs[name], model.inputs[name].title
            node["type"].choice([self.input.type])
        else:
            node["input"].choice([*model.inputs, *(kind.features or ())])
            self.input = Input(Node({"name": name, "type": self.type}))
            self.title = _TITLES.get(name, self.input.title)
        self.limit = node["limit"].number(0, 1)
        self.min_rows = node.get("rows", MIN_ROWS).number(MIN_ROWS)
        self.settles = node.get("settles", False).flag()
        """Whether what a site was like from the start is excused, as a wearer's habits must be."""
        self.edges = node["edges"].numbers() if self.type == "number" else []
        if len(self.edges) >= MAX_KEYS or any(low >= high for low, high in pairwise(self.edges)):
            node["edges"].fail(
                Message("must strictly increase, and be fewer than {most}", most=MAX_KEYS)
            )
        if self.type == "number" and not self.edges:
            node["edges"].fail(Message("must not be empty"))
        self.bins = [str(place) for place in range(len(self.edges) + 1)]
        self.reference: Counts | None = None
        if "counts" in node.mapping():
            counts = node["counts"]
            if self.edges:
                counts.allow(*self.bins)
            self.reference = {key: counts[key].number(0) for key in counts.mapping()}
            if sum(self.reference.values()) < 1:
                counts.fail(Message("must count a row at least"))

    def count(self, values: Iterable[Any], counts: Counts) -> None:
        """A row adds 1 in all, shared among its words if it is text. No value adds nothing."""
        if self.edges:
            for place, rows in Counter(self._places(values)).items():
                counts[self.bins[place]] = counts.get(self.bins[place], 0) + rows
            return
        cells = (value for value in values if not isinstance(value, list | dict))
        for raw, rows in Counter(cells).items():
            value = self.input.read(raw)
            keys = value if isinstance(value, list) else [value] if value else []
            for key in map(self.key_of, keys):
                key = key if key in counts or len(counts) < MAX_KEYS else OTHER
                counts[key] = counts.get(key, 0) + rows / len(keys)

    def key_of(self, word: str) -> str:
        key = word[:_MAX_KEY_LENGTH]
        return key if self.reference is None or key in self.reference else OTHER

    def _places(self, values: Iterable[Any]) -> list[int]:
        edges, read, has_markers = self.edges, self.input.read, bool(self.input.missing_numbers)
        numbers = [
            v if type(v) is float and not has_markers and abs(v) < MAX_MAGNITUDE else read(v)
            for v in values
        ]
        return [bisect_right(edges, number) for number in numbers if number is not None]

    def difference(self, was: Counts, now: Counts) -> Difference:
        if self.edges:
            return compare_bins(was, now, len(self.bins))
        return compare_categories(was, now)

    def compare(self, now: Counts, earlier: Sequence[Counts] = ()) -> "Comparison | None":
        """None if there are too few rows to tell."""
        was = self.reference
        if was is None:
            was = add_counts(earlier)
            if round(sum(was.values())) < MIN_OWN_ROWS:
                return None
            was = fold_rare(was) if self.type in ("category", "text") else was
        if round(sum(now.values())) < self.min_rows:
            return None
        is_usual = self.settles and self._is_as_at_first(now, earlier)
        return Comparison(self, was, now, self.difference(was, now), is_usual)

    def _is_as_at_first(self, now: Counts, earlier: Sequence[Counts]) -> bool:
        """A feature that began without values, as before a posture is learnt, settles later."""
        for end in range(SETTLING_PERIODS, len(earlier) + 1):
            first = add_counts(earlier[:end])
            if sum(first.values()) >= MIN_ROWS:
                # A feature that began near its limit must still be able to drift past it.
                return self.difference(first, now).distance <= self.limit / 2
        return False


class Comparison(NamedTuple):
    watched: Watched
    was: Counts
    now: Counts
    difference: Difference
    is_usual_here: bool

    @property
    def has_drifted(self) -> bool:
        return self.is_past_limit and not self.is_usual_here

    @property
    def is_past_limit(self) -> bool:
        return self.difference.distance > self.watched.limit and self.difference.is_significant


def read_profile(model: Model, kind: Kind) -> list[Watched]:
    """Empty if the model has no `drift` key. Raises ModelError if that is unsound."""
    if "drift" not in model.document:
        return []
    root = Node(model.document)["drift"]
    if root["format"].value != DRIFT_FORMAT:
        root["format"].fail(Message("must be {newest}; upgrade pibayes", newest=DRIFT_FORMAT))
    root.allow("format", "watch")
    if len(nodes := root["watch"].items()) > MAX_WATCHED:
        root["watch"].fail(Message("may have {most} entries at most", most=MAX_WATCHED))
    return [Watched(node, model, kind) for node in nodes]


def values_of(
    watched: Watched, rows: Sequence[Mapping[str, Any]], alerts: Sequence[bool]
) -> list[Any]:
    if watched.type == "alerts":
        return ["yes" if is_alert else "no" for is_alert in alerts]
    name = watched.input.name
    return [row.get(name) for row in rows]


def add_counts(parts: Iterable[Counts]) -> Counts:
    total: Counts = {}
    for part in parts:
        for key, count in part.items():
            total[key] = total.get(key, 0) + count
    return total


def fold_rare(counts: Counts, most: int = MAX_KEYS - 1) -> Counts:
    """What was met only once says how often something unknown is to be expected."""
    common = sorted((k for k in counts if k and counts[k] > 1), key=lambda k: (-counts[k], k))
    kept = {key: counts[key] for key in common[:most]}
    return kept | {OTHER: sum(count for key, count in counts.items() if key not in kept)}
