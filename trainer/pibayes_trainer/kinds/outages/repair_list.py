"""The faults that are still open, in the order in which to repair them."""

from typing import NamedTuple

import polars as pl

from pibayes.base.errors import PibayesError
from pibayes.base.kind import Row
from pibayes.base.messages import GivenWords, Message
from pibayes.base.toml_table import suggestion
from pibayes.kinds.outages.extractor import OutageExtractor
from pibayes.kinds.outages.repair_order import repair_order
from pibayes.kinds.outages.safety import SafetyRule
from pibayes.kinds.outages.times import read_time, read_zone
from pibayes.model.scorer import Model
from pibayes.model.values import read_category
from pibayes.pipeline import Finding, Pipeline
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.outages.examples import extract_rows
from pibayes_trainer.kinds.outages.log import Entry, Log

_HEADINGS = (
    Message("Order"),
    Message("Severity"),
    Message("Lift"),
    Message("Symptom"),
    Message("Reported"),
    Message("Chance, %: {label}"),
    Message("Why"),
    Message("Row in the log"),
)
_SEVERITIES = {
    "urgent": Message("urgent"),
    "high": Message("high"),
    "routine": Message("routine"),
}
_IMPORTANCE = Message("this lift's importance is {0:g}")
_INCOMPLETE = Message("check this row: it lacks a lift or a readable time")
_RESTORED_SINCE = Message(
    "a later fault of this lift was restored, so this row may only need closing"
)


class OpenFault(NamedTuple):
    entry: Entry
    finding: Finding
    score: float
    importance: float
    notes: list[str]


def rank_open_faults(model: Model, log: Log, recipe: Recipe) -> list[OpenFault]:
    pipeline, language = Pipeline(model, recipe.extractor), recipe.language
    importance = {read_category(unit): value for unit, value in recipe.importance.items()}
    past = [fault for fault in log.faults if not fault.is_future]
    last_restored_s = {read_category(f.unit): f.reported_s for f in past if f.restored}
    rows = [
        *zip(log.faults, extract_rows(log.faults, recipe), strict=True),
        *((stray, _stray_row(stray, recipe)) for stray in log.strays if _is_open_fault(stray)),
    ]
    ranked = []
    for entry, row in rows:
        if entry.restored:
            continue
        unit, finding = read_category(entry.unit), pipeline.judge(row)
        notes = [_IMPORTANCE.say(language).format(importance[unit])] if unit in importance else []
        notes += entry.doubts
        if entry.is_stray:
            notes.append(_INCOMPLETE.say(language))
        elif last_restored_s.get(unit, 0) > entry.reported_s:
            notes.append(_RESTORED_SINCE.say(language))
        score = finding.prediction.probabilities[model.alert_label]
        ranked.append(OpenFault(entry, finding, score, importance.get(unit, 0), notes))
    safety = SafetyRule(recipe.urgent)
    latest_s = past[-1].reported_s if past else 0

    def place(fault: OpenFault) -> tuple[int, bool, float, float]:
        """Rows that may be repaired already come after the others of their urgency."""
        entry = fault.entry
        reported_s = latest_s if entry.is_stray or entry.is_future else entry.reported_s
        urgency, importance, score = repair_order(
            safety.danger(entry.symptom), fault.importance, fault.score, reported_s
        )
        return urgency, entry.may_be_restored, importance, score

    return sorted(ranked, key=place)


def check_units(log: Log, names: list[str]) -> None:
    """A misspelt lift would quietly lose its place."""
    units = {read_category(f.unit): f.unit for f in (*log.faults, *log.strays) if f.unit}
    for name in names:
        if read_category(name) not in units:
            close = suggestion(name, list(units.values())[:2000]).in_every_language()
            raise PibayesError(
                '--importance: the log has no lift "{name}". {hint}',
                name=name,
                hint=GivenWords({language: words[:300] for language, words in close.items()}),
            )


def _is_open_fault(stray: Entry) -> bool:
    return not stray.restored and bool(stray.symptom or (stray.unit and stray.reported))


def _stray_row(stray: Entry, recipe: Recipe) -> Row:
    """Scored on its symptom alone, as it would be live."""
    items = OutageExtractor(recipe.extractor).take(stray.unit, None, stray.symptom, None)
    urgency = next((item.urgency for item in items if isinstance(item, Row)), None)
    return Row({"symptom": stray.symptom}, urgency=urgency)


def as_table(model: Model, log: Log, faults: list[OpenFault], recipe: Recipe) -> pl.DataFrame:
    language, zone, table = recipe.language, read_zone(recipe.timezone), log.table
    label = model.class_titles[model.alert_label].say(language)
    has_sheets = table.sheets is not None and table.sheets.n_unique() > 1
    rows = []
    for place, (entry, finding, score, _, notes) in enumerate(faults, 1):
        moment = None if entry.is_stray else read_time(entry.reported, zone)
        sheet = f"{table.sheets[entry.row]}!" if has_sheets and table.sheets is not None else ""
        rows.append(
            (
                str(place),
                _SEVERITIES[finding.severity].say(language),
                entry.unit,
                entry.symptom,
                moment.strftime("%Y-%m-%d %H:%M:%S") if moment else entry.reported,
                f"{100 * score:.0f}",
                "\n".join([*finding.reasons(language), *notes]),
                f"{sheet}{table.lines[entry.row]}",
            )
        )
    headings = {heading.say(language, label=label): pl.String for heading in _HEADINGS}
    return pl.DataFrame(rows, headings, orient="row")
