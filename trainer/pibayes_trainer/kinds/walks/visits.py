"""Reads labelled visits from a kiosk's spreadsheet, a study's table or an index of recordings."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.base.kind import Row
from pibayes.base.messages import Message, either
from pibayes.kinds import find_kind
from pibayes.model.values import fold
from pibayes.motion_recording import read_motion
from pibayes_trainer.base.recipe import Recipe, Source
from pibayes_trainer.kinds.walks.measures import CLASSES, MEASURES
from pibayes_trainer.reading import Table, read_table
from pibayes_trainer.reading.layout import list_lines
from pibayes_trainer.reading.names import name_key
from pibayes_trainer.reading.recordings import Recording, read_index
from pibayes_trainer.writing.model_file import describe_data

_NO_VALUE = ("", "-", "—", "?", "na", "n/a", "nan", "无", "未测")
_LEFT_OUT = Message(
    "{file}: lines left out for having no label, or no walk or timed test: {lines}."
)


@dataclass(frozen=True)
class Visit:
    person: str
    label: str
    measures: Mapping[str, float]
    marks: frozenset[str]
    """Hashes by which `evaluate` knows a visit or a person that a model trained on."""
    cohort: str = ""


@dataclass
class Visits:
    rows: list[Visit] = field(default_factory=list)
    data: list[dict[str, Any]] = field(default_factory=list)
    """For the model's `origin`."""
    notices: list[Message] = field(default_factory=list)


def read_visits(recipe: Recipe) -> Visits:
    found = Visits()
    for path in recipe.data:
        path = path / "index.csv" if path.is_dir() else path
        rows: list[Visit] = []
        for source in sources_for(path, recipe.source) or [{}]:
            rows += _read_source(path, source, recipe, found.notices)
        marks = " ".join(sorted({mark for visit in rows for mark in visit.marks}))
        name = f"{path.resolve().parent.name}/{path.name}" if path.stem == "index" else path.name
        found.data.append(describe_data(name, len(rows), [path.read_bytes()]) | {"marks": marks})
        found.rows += rows
    found.rows = _joined(found.rows)
    return found


def _read_source(
    path: Path, source: Source, recipe: Recipe, notices: list[Message]
) -> Iterator[Visit]:
    if "sheet" in source:
        recipe = replace(recipe, sheet=(source["sheet"],))
    label_column = source.get("label", recipe.label or "label")
    table = read_table(path, recipe, [label_column, *source.get("columns", {}).values()])
    if not len(table):
        raise PibayesError(
            "{path}: has no rows. Give a visit spreadsheet or an index of walks.", path=path
        )
    labels = _labels(table, label_column, source)
    typed = _typed_measures(table, source, recipe)
    named = source.get("person", recipe.group)
    person_column = (
        table.find(named, Message("the person"))
        if named
        else table.find_any(["visitor", "subject"])
    )
    people, times = (_texts(table, name) for name in (person_column, table.find_any(["time"])))
    recordings: tuple[Recording, ...] = ()
    if table.find_any(["file"]):
        recordings = read_index(path, CLASSES, label_column, person_column).recordings
    place = path.resolve().parent.name if recordings else path.name
    cohort, left_out = source.get("cohort", ""), []
    for row, label in enumerate(labels):
        own = {name: values[row] for name, values in typed.items() if not np.isnan(values[row])}
        walks, content = [own], repr((people[row], times[row], sorted(own.items()))).encode()
        if recordings:
            walks = [walk | own for walk in _walks(recordings[row], recipe.extractor)] or [own]
            content = recordings[row].read_signal().tobytes()
        walks = [walk for walk in walks if walk.keys() - {"age"}]
        if not label or not walks:
            left_out.append(int(table.lines[row]))
            continue
        code, mark = name_key(people[row]), _mark(content)
        marks = frozenset([mark, _mark(f"{place}/{code}".encode())] if code else [mark])
        # With no code, each visit is a person, unless it is the same one in another download.
        person = f"{cohort}/{code}" if code else mark if times[row] else table.where(row).say("en")
        yield from (Visit(person, label, walk, marks, cohort) for walk in walks)
    notices += [] if source else table.notices
    if left_out:
        notices.append(_LEFT_OUT.filled(file=path.name, lines=list_lines(left_out)))


def _texts(table: Table, column: str | None) -> list[str]:
    return [fold(cell or "") for cell in table.cells[column]] if column else [""] * len(table)


def _labels(table: Table, column: str, source: Source) -> list[str]:
    """Empty where nobody answered."""
    if "all" in source:
        return [source["all"]] * len(table)
    meanings = {fold(k): v for k, v in source.get("labels", {c: c for c in CLASSES}).items()}
    cells = _texts(table, table.find(column, Message("the label")))
    for row, cell in enumerate(cells):
        if cell and cell not in meanings:
            raise PibayesError(
                "{where}: the label is {cell!r}. Use {choices}.",
                where=table.where(row),
                cell=cell,
                choices=either(meanings),
            )
    return [meanings.get(cell, "") for cell in cells]


def _typed_measures(table: Table, source: Source, recipe: Recipe) -> dict[str, list[float]]:
    columns = {name: table.find_any([name]) for name in MEASURES}
    if "columns" in source:
        columns = {name: table.find(heading, name) for name, heading in source["columns"].items()}
    markers = map(fold, [*_NO_VALUE, *recipe.missing, *source.get("missing", [])])
    blanks = dict.fromkeys(markers, float("nan"))
    found = {}
    for name, column in columns.items():
        if column is None or name in recipe.ignore:
            continue
        words = blanks | {fold(k): v for k, v in source.get("words", {}).get(name, {}).items()}
        numbers = table.numbers(column)
        scale = source.get("scale", {}).get(name, 100 if numbers.has_percent else 1)
        least, most = MEASURES[name].least, MEASURES[name].most
        values = []
        for row, (cell, number) in enumerate(
            zip(_texts(table, column), numbers.values, strict=True)
        ):
            if cell not in words and (number is None or not least <= number * scale <= most):
                raise PibayesError(
                    "{where}: {column} is {cell!r}, but {name} must be a number from "
                    "{least:g} to {most:g}. Correct it, empty it, or declare it with "
                    "--missing.",
                    where=table.where(row),
                    column=column,
                    cell=cell,
                    name=name,
                    least=least,
                    most=most,
                )
            values.append(words[cell] if cell in words else number * scale)
        found[name] = values
    return found


def _walks(recording: Recording, settings: Mapping[str, Any]) -> list[dict[str, float]]:
    """By the device's own extractor."""
    try:
        extractor = find_kind("walks").make_extractor(settings)
    except ValueError as error:
        raise PibayesError("extractor is wrong: {error}", error=error) from error
    batches = read_motion(recording.path, recording.layout)
    rows = [row for batch in batches for row in extractor.feed(batch)]
    return [
        {name: float(row.features[name]) for name in MEASURES if row.features.get(name) is not None}
        for row in [*rows, *extractor.flush()]
        if isinstance(row, Row)
    ]


def _mark(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]


def _joined(visits: Iterable[Visit]) -> list[Visit]:
    """A cohort's person has one row: the median of what its sources say about them."""
    rows: list[Visit] = []
    people: dict[str, list[Visit]] = {}
    for visit in visits:
        (people.setdefault(visit.person, []) if visit.cohort else rows).append(visit)
    for person, own in people.items():
        if len({visit.label for visit in own}) > 1:
            raise PibayesError(
                "{person} is both faller and control. Correct one of the labels.", person=person
            )
        values = {name: [v.measures[name] for v in own if name in v.measures] for name in MEASURES}
        medians = {name: float(np.median(found)) for name, found in values.items() if found}
        marks = frozenset(mark for visit in own for mark in visit.marks)
        rows.append(replace(own[0], measures=medians, marks=marks))
    return rows


def sources_for(path: Path, sources: Iterable[Source]) -> list[Source]:
    """Those whose `file` is the end of this path."""
    path = path / "index.csv" if path.is_dir() else path
    return [s for s in sources if f"/{path.absolute().as_posix()}".endswith(f"/{s['file']}")]
