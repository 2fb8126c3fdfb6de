"""What to expect of each column of a table model, from the model file's `guard` key."""

import math
from dataclasses import dataclass

from pibayes.base.messages import Message
from pibayes.model.document import Node
from pibayes.model.inputs import Input
from pibayes.model.scorer import Model
from pibayes.model.values import read_category

WINDOW_ROWS = 20
MIN_TRAINING_ROWS = 50
"""Fewer say nothing about how long a value may last, or where a column usually lies."""

_MIN_FLOOD_ROWS = 12
_MIN_STUCK_ROWS = {"number": 20}
_MIN_STUCK_STATE_ROWS = 100
_CHANCE_OF_RUN = 1e-9


@dataclass(slots=True)
class Expected:
    """The limits are counts of rows; an infinite one is never reached."""

    range: tuple[float, float] | None = None
    medians: tuple[float, float] | None = None
    categories: frozenset[str | None] | None = None
    is_measured: bool = False
    """False if `range` is only a guess from the model's tables."""
    stuck_limit: float = math.inf
    missing_limit: float = math.inf
    gap_limit: float = 2 * WINDOW_ROWS
    unseen_limit: float = WINDOW_ROWS - 2


def read_profile(model: Model) -> dict[str, Expected]:
    """Raises ModelError if the `guard` key is unsound."""
    expected = {name: _from_tables(model, name) for name in model.inputs}
    guard = Node(model.document).get("guard", {})
    if not guard.mapping():
        return expected
    guard.allow("rows", "inputs")
    is_enough = guard["rows"].number(0) >= MIN_TRAINING_ROWS
    guard["inputs"].allow(*model.inputs)
    for name in guard["inputs"].mapping():
        measured = _read_column(guard["inputs"][name], model.inputs[name])
        if is_enough:
            expected[name] = measured
    return expected


def _read_column(node: Node, source: Input) -> Expected:
    own = {"number": ("range", "medians"), "category": ("categories", "unseen_share")}
    common = ("most_missing", "longest_gap", "longest_run", "commonest_share")
    node.allow(*common, *own.get(source.type, ()))
    given = node.mapping()
    expected = Expected(
        is_measured=True,
        missing_limit=max(_MIN_FLOOD_ROWS, node["most_missing"].number(0, WINDOW_ROWS) + 6),
        gap_limit=max(2 * WINDOW_ROWS, 3 * node["longest_gap"].number(0)),
    )
    if "longest_run" not in given:
        expected.gap_limit = math.inf
        return expected
    run, share = node["longest_run"].number(0), node["commonest_share"].number(1e-12, 1)
    # A date may rightly be the same all day, however fast the rows come.
    if share < 1 and source.type != "date":
        least = _MIN_STUCK_ROWS.get(source.type, _MIN_STUCK_STATE_ROWS)
        expected.stuck_limit = max(least, 3 * run, math.log(_CHANCE_OF_RUN, share))
    if "range" in given:
        expected.range, expected.medians = _interval(node["range"]), _interval(node["medians"])
    if "categories" in given:
        expected.categories = frozenset(map(read_category, node["categories"].texts()))
        unseen_rows = WINDOW_ROWS * node["unseen_share"].number(0, 1)
        expected.unseen_limit = _MIN_FLOOD_ROWS + 2 * unseen_rows
    return expected


def _interval(node: Node) -> tuple[float, float]:
    low, high = node.numbers(2)
    if low > high:
        node.fail(Message("must give the lower number first"))
    return low, high


def _from_tables(model: Model, name: str) -> Expected:
    numbers: list[float] = []
    categories: list[str] = []
    for member in model.document["members"]:
        for feature in member["features"]:
            if feature.get("input") == name:
                categories += feature.get("categories", [])
                numbers += feature.get("edges", [])
                spreads = zip(feature.get("means", []), feature.get("variances", []), strict=True)
                numbers += [mean + z * math.sqrt(var) for mean, var in spreads for z in (-3, 3)]
    if model.inputs[name].type == "number":
        return Expected(range=(min(numbers, default=0.0), max(numbers, default=0.0)))
    if model.inputs[name].type == "category" and categories:
        return Expected(categories=frozenset(map(read_category, categories)))
    return Expected()
