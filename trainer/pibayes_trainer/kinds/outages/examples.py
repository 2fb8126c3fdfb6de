"""From a log to labelled rows, by the extractor that runs live."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from pibayes.base.errors import PibayesError
from pibayes.base.kind import Row
from pibayes.base.messages import Message
from pibayes.base.toml_table import suggestion
from pibayes.kinds.outages.extractor import OutageExtractor
from pibayes.kinds.outages.safety import own_words
from pibayes.model.values import read_category
from pibayes_trainer.base.dataset import Column, Dataset, message_of
from pibayes_trainer.base.progress import track
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.outages.entries import Entry
from pibayes_trainer.kinds.outages.log import Log
from pibayes_trainer.kinds.outages.targets import Target
from pibayes_trainer.reading.columns import encode_categories, infer_type

_HOURS, _TIMES = Message("h"), Message("times the usual")
_PERCENT, _FAULTS = Message("%"), Message("faults")
WORDING: dict[str, tuple[Message, Message | None]] = {
    "symptom": (Message("symptom"), None),
    "hour": (Message("time from midnight to the report"), _HOURS),
    "weekday": (Message("day of the week"), None),
    "working_day": (Message("working day"), None),
    "same_symptom": (Message("same symptom as last time"), None),
    "faults_7d": (Message("this lift's count in the past 7 days"), _FAULTS),
    "faults_30d": (Message("this lift's count in the past 30 days"), _FAULTS),
    "faults_90d": (Message("this lift's count in the past 90 days"), _FAULTS),
    "faults_a_month": (Message("this lift's monthly rate"), _FAULTS),
    "since_fault_h": (Message("time since its last fault"), _HOURS),
    "since_repair_h": (Message("time since its last repair"), _HOURS),
    "last_repair_h": (Message("length of its last repair"), _HOURS),
    "unit_repair_ratio": (Message("length of this lift's repairs"), _TIMES),
    "unit_long_percent": (
        Message("this lift's share of long outages"),
        _PERCENT,
    ),
    "symptom_repair_h": (Message("usual repair time for this symptom"), _HOURS),
    "symptom_long_percent": (
        Message("this symptom's recent share of long outages"),
        _PERCENT,
    ),
    "unit_symptom_long_ratio": (
        Message("rate of long outages for this symptom on this lift"),
        _TIMES,
    ),
    "hour_long_ratio": (
        Message("rate of long outages at this time of day"),
        _TIMES,
    ),
    "others_down": (
        Message("backlog of open faults"),
        Message("faults", context="of all lifts"),
    ),
}
_CATEGORIES = ("symptom", "weekday", "working_day", "same_symptom")
_FOR_LENGTH = (
    *("symptom", "hour", "working_day", "same_symptom", "faults_7d", "faults_30d"),
    *("since_repair_h", "last_repair_h", "unit_repair_ratio", "unit_long_percent"),
    *("symptom_repair_h", "symptom_long_percent", "unit_symptom_long_ratio"),
    "hour_long_ratio",
)
_FOR_REPEATS = (
    *("symptom", "working_day", "faults_30d", "faults_90d", "faults_a_month"),
    *("since_repair_h", "unit_repair_ratio"),
)
_FOR_PRIORITY = ("symptom", "hour", "working_day", "same_symptom", "faults_30d", "since_fault_h")
_LATEST_FAULTS = 50
_REWORDED = Message(
    "The symptoms' wording changed lately, so each is judged only by its recent repairs."
)
_READING = Message("Reading the history")


def extract_rows(faults: Sequence[Entry], recipe: Recipe) -> Iterator[Row]:
    """One for each of a log's faults."""
    extractor = OutageExtractor(recipe.extractor)
    for fault in track(faults, _READING.say(recipe.language)):
        items = extractor.take(*fault.event, number=fault.number)
        (row,) = (item for item in items if isinstance(item, Row))
        if row.error:
            raise row.error
        yield row


def rows_by_day(
    faults: Sequence[Entry], recipe: Recipe
) -> Iterator[tuple[str, list[Mapping[str, Any]]]]:
    """Days are in UTC."""
    pairs = zip(faults, extract_rows(faults, recipe), strict=True)
    for day, own in groupby(pairs, lambda p: datetime.fromtimestamp(p[0].reported_s, UTC).date()):
        yield str(day), [row.features for _, row in own]


def choose_features(log: Log, recipe: Recipe) -> dict[str, str]:
    """Each feature to learn from, and its type."""
    for name in (*recipe.ignore, *recipe.type, *recipe.edges, *recipe.title, *recipe.unit):
        if name not in WORDING:
            raise PibayesError(
                'a lift model has no feature "{name}". {hint} To name the log\'s own columns, '
                "use --column ROLE=HEADING.",
                name=name,
                hint=suggestion(name, WORDING),
            )
    usual = _FOR_PRIORITY if recipe.label else _FOR_REPEATS
    names = usual if recipe.label or recipe.target == "repeat" else _FOR_LENGTH
    types = {n: "category" if n in _CATEGORIES else "number" for n in (*names, *recipe.type)}
    symptoms = pl.Series("symptom", [own_words(fault.symptom) for fault in log.faults], pl.String)
    guessed = infer_type(symptoms) if symptoms.count() else "category"
    if recipe.type.get("symptom", guessed) == "text":
        types["symptom"] = "text"
    elif names is _FOR_LENGTH and "symptom" not in recipe.type and _is_reworded(log.faults):
        # Tested on the old words, the category would take weight that it cannot carry now.
        del types["symptom"]
        log.notices.append(_REWORDED)
    return {name: type for name, type in types.items() if name not in recipe.ignore}


def _is_reworded(faults: Sequence[Entry]) -> bool:
    """Whether many of the latest symptoms are absent from the log's first four fifths."""
    if len(faults) < 5 * _LATEST_FAULTS:
        return False
    old = {read_category(fault.symptom) for fault in faults[: len(faults) * 4 // 5]}
    new = sum(read_category(fault.symptom) not in old for fault in faults[-_LATEST_FAULTS:])
    return new > _LATEST_FAULTS / 3


def build_dataset(
    log: Log, recipe: Recipe, target: Target, types: Mapping[str, str], classes: Sequence[str]
) -> Dataset:
    """The faults whose answer is known. The others still count as history."""
    rows = extract_rows(log.faults, recipe)
    known = [
        (fault, {**row.features, "symptom": own_words(fault.symptom)}, answer)
        for fault, row, answer in zip(log.faults, rows, target.answers, strict=True)
        if answer
    ]
    places = {read_category(name): place for place, name in enumerate(classes)}
    for fault, _, answer in known:
        if read_category(answer.label) not in places:
            raise PibayesError(
                "{where}: the model does not know the label {label!r}. Use one of: {choices}",
                where=log.table.where(fault.row),
                label=answer.label,
                choices=", ".join(classes),
            )
    return Dataset(
        tuple(
            _column(name, type, [features[name] for _, features, _ in known], recipe)
            for name, type in types.items()
        ),
        tuple(classes),
        np.array([places[read_category(answer.label)] for *_, answer in known], np.intp),
        times=np.array([fault.reported_s for fault, *_ in known]),
        class_titles=target.titles,
        known_times=np.array([answer.known_s for *_, answer in known]),
    )


def _column(name: str, type: str, cells: list[Any], recipe: Recipe) -> Column:
    values = np.array(cells, dtype=np.float64 if type == "number" else object)
    if type == "category":
        values = encode_categories(pl.Series(cells, dtype=pl.String)).values()
    title, unit = WORDING[name]
    own_title, own_unit = (message_of(given.get(name)) for given in (recipe.title, recipe.unit))
    return Column(name, type, values, own_title or title, own_unit or unit)
