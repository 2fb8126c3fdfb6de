"""Counts new data as a device would, or reads the counts that a device exported."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pibayes.base.errors import ModelError, PibayesError, os_cause
from pibayes.base.export_format import EXPORT_FORMAT
from pibayes.base.messages import GivenWords, Message
from pibayes.drift.profile import Comparison, Watched, read_profile
from pibayes.drift.tally import KEPT_PERIODS, Tally
from pibayes.kinds import find_kind
from pibayes.model.document import Node
from pibayes.model.scorer import Model
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds import find_trainer
from pibayes_trainer.reading.exports import parse_export

_LATEST = Message("{name}, the period to {day}")
_OTHER_MODEL = Message("Give the model that the device ran: {models}.")
_NOTHING_SCORED = Message("Export again once the device has scored some rows.")


class Sample(NamedTuple):
    title: Message
    comparisons: list[Comparison]
    parts: Sequence[tuple[str, list[Comparison]]] = ()
    """Each person or period, and what had drifted there."""
    notices: Sequence[Message] = ()


def reference_of(model: Model, name: str) -> list[Watched]:
    """What the model stored of its training data. `name` is what the user called it."""
    if refusal := find_trainer(model.kind).no_drift:
        raise PibayesError(refusal, model=name)
    try:
        profile = read_profile(model, find_kind(model.kind))
    except ModelError as error:
        raise PibayesError("{model}: {error}. Train it again.", model=name, error=error) from error
    if not profile:
        raise PibayesError(
            "{model} holds nothing to compare with. Train it again, on 30 rows or more.",
            model=name,
        )
    return profile


def read_samples(model: Model, profile: list[Watched], path: Path, recipe: Recipe) -> list[Sample]:
    if path.suffix.lower() == ".json":
        return _from_export(model, profile, path)
    new = find_trainer(model.kind).read_new_rows(model, path, recipe)
    if new.split_by == "day":
        tally = Tally(profile)
        periods = list(play_days(model, tally, new.parts))
        return [_latest(new.title, tally, periods)._replace(notices=new.notices)]
    parts = list(new.parts)
    whole = compare_rows(model, profile, (row for _, rows in parts for row in rows))
    people = parts if new.split_by == "person" else []
    found = ((name, compare_rows(model, profile, rows)) for name, rows in people)
    drifted = [(name, _drifted(own)) for name, own in found if own]
    return [Sample(GivenWords(new.title), whole, drifted, new.notices)]


def compare_rows(
    model: Model, profile: list[Watched], rows: Iterable[Mapping[str, Any]]
) -> list[Comparison]:
    tally = Tally(profile)
    for row in rows:
        _add(model, tally, row)
    return tally.comparisons(-1)


def play_days(
    model: Model, tally: Tally, days: Iterable[tuple[str, Iterable[Mapping[str, Any]]]]
) -> Iterator[tuple[str, list[Comparison]]]:
    """The last day of each period, and what had drifted."""
    for day, rows in days:
        for row in rows:
            _add(model, tally, row)
        if tally.end_day(day) and tally.comparisons():
            yield day, tally.drifted()


def _add(model: Model, tally: Tally, row: Mapping[str, Any]) -> None:
    tally.add(row, model.predict_one(row).label == model.alert_label)


def _drifted(comparisons: list[Comparison]) -> list[Comparison]:
    return [comparison for comparison in comparisons if comparison.has_drifted]


def _latest(name: str, tally: Tally, parts: Sequence[tuple[str, list[Comparison]]]) -> Sample:
    if not parts:
        return Sample(GivenWords(name), tally.comparisons(-1))
    title = _LATEST.filled(name=name, day=parts[-1][0])
    return Sample(title, tally.comparisons(), parts)


def _from_export(model: Model, profile: list[Watched], path: Path) -> list[Sample]:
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
            samples.append(_latest(name, tally, parts))
    except OSError as error:
        raise PibayesError(
            "{path}: cannot read it ({strerror}). Check the path.",
            path=path,
            strerror=os_cause(error),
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
