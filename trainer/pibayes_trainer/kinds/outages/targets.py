"""What a lift model learns to predict, and when each answer became known."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.kinds.outages.history import DAY_S, HOUR_S, LONG_H
from pibayes.model.values import fold, read_category
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.outages.entries import Entry
from pibayes_trainer.kinds.outages.log import Log
from pibayes_trainer.reading.columns import encode_categories

REPEAT_DAYS = 7
MAX_PRIORITIES = 20

_LONG_TITLES = {
    "long": Message("out for over 8 hours"),
    "short": Message("back within 8 hours"),
}
_REPEAT_TITLES = {
    "repeat": Message("fails again within 7 days"),
    "none": Message("no new fault within 7 days"),
}
_HIGHEST_FIRST = (
    "emergency|特急|特紧急|非常紧急|最高",
    "critical|immediate|highest|very high",
    "urgent|紧急|緊急|加急|急",
    "high|major|severe|高级?|严重|重要|优先",
    "yes|y|true|是",
    "p ?0",
    "(p|priority|level)? ?1(级|\\W.*)?|a[级类]?|一级|甲|i",
)


class Answer(NamedTuple):
    label: str
    known_s: float


class Target(NamedTuple):
    answers: list[Answer | None]
    """For each of the log's faults; None where the log does not tell."""
    titles: Mapping[str, Message]


def find_answers(log: Log, recipe: Recipe) -> Target:
    if recipe.label and recipe.target:
        raise PibayesError("give either a target or a label, since each says what to predict")
    if recipe.label:
        return Target(_priorities(log, recipe.label), {})
    if recipe.target == "repeat":
        return Target(_repeats(log.faults), _REPEAT_TITLES)
    end_s = max((fault.last_s for fault in log.faults), default=0)
    return Target([_length(fault, end_s) for fault in log.faults], _LONG_TITLES)


def _length(fault: Entry, end_s: float) -> Answer | None:
    if fault.is_backwards or fault.may_be_restored or not fault.has_clocks:
        return None
    limit_s = fault.reported_s + LONG_H * HOUR_S
    if fault.restored_s is not None and fault.restored_s <= limit_s:
        return Answer("short", fault.restored_s)
    return Answer("long", limit_s) if end_s > limit_s else None


def _repeats(faults: Sequence[Entry]) -> list[Answer | None]:
    """An early repeat also waits for its window to end, or the last week would be all repeats."""
    answers: list[Answer | None] = []
    next_s: dict[str | None, float] = {}
    for fault in reversed(faults):
        unit, limit_s = read_category(fault.unit), fault.reported_s + REPEAT_DAYS * DAY_S
        label = "repeat" if next_s.get(unit, math.inf) <= limit_s else "none"
        answers.append(Answer(label, limit_s) if limit_s <= faults[-1].reported_s else None)
        next_s[unit] = fault.reported_s
    return answers[::-1]


def _priorities(log: Log, label: str) -> list[Answer | None]:
    name = log.table.find(label, "--label")
    spellings, codes = encode_categories(log.table.cells[name].cast(str))
    if len(spellings) > MAX_PRIORITIES:
        raise PibayesError(
            "{path}: {name!r} has {count:,} different values. --label takes a column of up to "
            "{limit} priorities, such as high and low.",
            path=log.table.path,
            name=name,
            count=len(spellings),
            limit=MAX_PRIORITIES,
        )
    return [
        Answer(spellings[codes[fault.row]], fault.reported_s) if codes[fault.row] >= 0 else None
        for fault in log.faults
    ]


def highest_priority(labels: Sequence[str]) -> str:
    for pattern in _HIGHEST_FIRST:
        for label in labels:
            if re.fullmatch(f"({pattern})( priority|优先级)?", fold(label)):
                return label
    raise PibayesError(
        "cannot tell which priority is the highest: {choices}. Name it with --alert.",
        choices=", ".join(labels),
    )
