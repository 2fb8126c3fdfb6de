"""Counts new data as a device would, or reads the counts that a device exported."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from pibayes.base.errors import ModelError, PibayesError
from pibayes.base.export_format import EXPORT_FORMAT
from pibayes.base.messages import Message
from pibayes.drift.profile import Comparison, Watched
from pibayes.drift.tally import KEPT_PERIODS, Tally
from pibayes.model.document import Node
from pibayes.model.scorer import Model
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.falls.examples import CLASSES, extract_index
from pibayes_trainer.kinds.falls.trainer import ordinary_rows
from pibayes_trainer.kinds.outages.examples import extract_rows
from pibayes_trainer.kinds.outages.log import Entry
from pibayes_trainer.kinds.outages.settings import read_log_for
from pibayes_trainer.reading.for_model import model_columns, read_for_model
from pibayes_trainer.reading.recordings import read_index
from pibayes_trainer.retraining.exports import parse_export

_LATEST = Message("{name}, the period to {day}")
_OTHER_MODEL = Message("Give the model that the device ran: {models}.")
_NOTHING_SCORED = Message("Export again once the device has scored some rows.")
_NO_FALLS = Message("Recordings of falls are left out.")


class Sample(NamedTuple):
    title: str
    comparisons: list[Comparison]
    parts: Sequence[tuple[str, list[Comparison]]] = ()
    """Each person or period, and what had drifted there."""
    notices: Sequence[str] = ()


def read_samples(model: Model, profile: list[Watched], path: Path, recipe: Recipe) -> list[Sample]:
    if path.suffix.lower() == ".json":
        return _from_export(model, profile, path, recipe)
    if model.kind == "outages":
        log, recipe = read_log_for(model, path, recipe)
        tally = Tally(profile)
        parts = list(play_log(model, tally, log.faults, recipe))
        return [_latest(path.name, tally, parts, recipe)._replace(notices=log.notices)]
    if model.kind == "falls":
        people = ordinary_rows(list(extract_index(read_index(path, CLASSES, None, None))))
        found = {name: compare_rows(model, profile, rows) for name, rows in people.items()}
        parts = [(name, _drifted(own)) for name, own in found.items() if own]
        whole = compare_rows(model, profile, (row for own in people.values() for row in own))
        return [Sample(str(path), whole, parts, [_NO_FALLS.say(recipe.language)])]
    table = read_for_model(model, path, recipe)
    columns = {column.name: column.values for column in model_columns(model, table, recipe)}
    cells = zip(*(values.tolist() for values in columns.values()), strict=True)
    rows = (dict(zip(columns, row, strict=True)) for row in cells)
    return [Sample(path.name, compare_rows(model, profile, rows), notices=table.notices)]


def compare_rows(
    model: Model, profile: list[Watched], rows: Iterable[Mapping[str, Any]]
) -> list[Comparison]:
    tally = Tally(profile)
    for row in rows:
        _add(model, tally, row)
    return tally.comparisons(-1)


def play_log(
    model: Model, tally: Tally, faults: Sequence[Entry], recipe: Recipe
) -> Iterator[tuple[str, list[Comparison]]]:
    """The last day, in UTC, of each period, and what had drifted."""
    pairs = zip(faults, extract_rows(faults, recipe), strict=True)
    for day, own in groupby(pairs, lambda p: datetime.fromtimestamp(p[0].reported_s, UTC).date()):
        for _, row in own:
            _add(model, tally, row.features)
        if tally.end_day(str(day)) and tally.comparisons():
            yield str(day), tally.drifted()


def _add(model: Model, tally: Tally, row: Mapping[str, Any]) -> None:
    tally.add(row, model.predict_one(row).label == model.alert_label)


def _drifted(comparisons: list[Comparison]) -> list[Comparison]:
    return [comparison for comparison in comparisons if comparison.has_drifted]


def _latest(
    name: str, tally: Tally, parts: Sequence[tuple[str, list[Comparison]]], recipe: Recipe
) -> Sample:
    if not parts:
        return Sample(name, tally.comparisons(-1))
    title = _LATEST.say(recipe.language, name=name, day=parts[-1][0])
    return Sample(title, tally.comparisons(), parts)


def _from_export(model: Model, profile: list[Watched], path: Path, recipe: Recipe) -> list[Sample]:
    samples, others = [], []
    try:
        root = Node(parse_export(path))
        if root["pibayes_export"].value != EXPORT_FORMAT:
            raise PibayesError(
                "{path}: this export is of another format. Upgrade pibayes.", path=path
            )
        for entry in root["drift"].items():
            if (version := entry["model_version"].text()) != model.version:
                others.append(f"{entry['model'].text()} {version}")
                continue
            nodes = entry["periods"].items()[-KEPT_PERIODS - 1 :]
            periods = [_period(node, len(profile)) for node in nodes]
            tally = Tally(profile, periods)
            found = [(p["ended"], tally.comparisons(i)) for i, p in enumerate(periods[:-1])]
            parts = [(day, _drifted(own)) for day, own in found if own]
            name = f"{root['device'].text()} / {entry['sensor'].text()}"
            samples.append(_latest(name, tally, parts, recipe))
    except OSError as error:
        raise PibayesError(
            "{path}: cannot read it ({strerror}). Check the path.",
            path=path,
            strerror=error.strerror,
        ) from error
    except (ModelError, ValueError) as error:
        raise PibayesError(
            "{path}: this is damaged, or is not from `pibayes export`: {error}. Export again.",
            path=path,
            error=error,
        ) from error
    if not samples:
        cure = _OTHER_MODEL.filled(models=", ".join(others)) if others else _NOTHING_SCORED
        raise PibayesError(
            "{path} has no counts for {name} {version}. {cure}",
            path=path,
            name=model.name,
            version=model.version,
            cure=cure,
        )
    return samples


def _period(node: Node, size: int) -> dict[str, Any]:
    counts = [{k: own[k].number(0) for k in own.mapping()} for own in node["counts"].items(size)]
    return {
        "ended": str(node["ended"].value)[:10],
        "rows": node["rows"].number(0),
        "counts": counts,
    }
