"""The faults that are still open, in the order in which to repair them."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from pibayes.base.errors import PibayesError
from pibayes.base.kind import Row
from pibayes.base.messages import GivenWords, Message
from pibayes.base.toml_table import suggestion
from pibayes.kinds.outages.extractor import OutageExtractor
from pibayes.kinds.outages.history import DAY_S
from pibayes.kinds.outages.reasons import duration, explain
from pibayes.kinds.outages.repair_order import ONLY_LIFT_IMPORTANCE, days_overdue, repair_order
from pibayes.kinds.outages.safety import SafetyRule
from pibayes.kinds.outages.times import read_time, read_zone
from pibayes.model.scorer import Model
from pibayes.model.values import read_category
from pibayes.pipeline import Finding, Pipeline
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.outages.entries import Entry
from pibayes_trainer.kinds.outages.examples import extract_rows
from pibayes_trainer.kinds.outages.log import Log, line_name
from pibayes_trainer.writing.repair_list import Job, RepairList

_HEADINGS = (
    Message("Order"),
    Message("Severity"),
    Message("Lift"),
    Message("Symptom"),
    Message("Reported"),
    Message("Chance, %: {label}"),
    Message("Why"),
    Message("Row in the log"),
    Message("Waited"),
)
_SEVERITIES = {
    "urgent": Message("urgent"),
    "high": Message("high"),
    "routine": Message("routine"),
}
_TO_NOW = Message("Waits are counted to {time}.")
_TO_LAST_ENTRY = Message(
    "The log has nothing from the last {days:,} days, so waits are counted to its last entry, "
    "{time}."
)
_UNKNOWN_ONLY_LIFT = Message("The log has no lift “{name}”, which you named as an only lift.")
_INCOMPLETE = Message("check this row: it lacks a lift or a readable time")
_RESTORED_SINCE = Message(
    "a later fault of this lift was restored, so this row may only need closing"
)


class _OpenFault(NamedTuple):
    entry: Entry
    finding: Finding
    score: float
    waited_s: float | None
    overdue_days: int
    reasons: list[str]
    place: tuple[float, ...]


def make_list(model: Model, log: Log, recipe: Recipe, now: datetime) -> RepairList:
    language = recipe.language
    until, old_days = log.counted_to(recipe, now)
    faults = _rank(model, log, recipe, until.timestamp())
    counted_to = f"{until:%Y-%m-%d %H:%M}"
    units = {read_category(entry.unit) for entry in (*log.faults, *log.strays)}
    # Only a note: an only lift may never have failed.
    notes = [
        _UNKNOWN_ONLY_LIFT.filled(name=name)
        for name in recipe.only_lifts
        if read_category(name) not in units
    ]
    notes += log.omissions or ([] if faults else [Message("No fault is open.")])
    label = model.class_titles[model.alert_label]
    filled = dict.fromkeys(name for fault in faults for name, _ in fault.entry.others)
    places = {name: place for place, name in enumerate(log.table.names)}
    return RepairList(
        language,
        Message("Lift repairs, {date:%Y-%m-%d}").say(language, date=now),
        (_TO_LAST_ENTRY if old_days else _TO_NOW).say(language, time=counted_to, days=old_days),
        counted_to,
        [note.say(language) for note in notes],
        [heading.say(language, label=label) for heading in _HEADINGS],
        sorted(filled, key=lambda name: places.get(name, len(places))),
        _as_jobs(faults, log, recipe),
    )


def _rank(model: Model, log: Log, recipe: Recipe, now_s: float) -> list[_OpenFault]:
    recipe = replace(recipe, extractor={**recipe.extractor, "only_lifts": recipe.only_lifts})
    pipeline, language = Pipeline(model, recipe.extractor), recipe.language
    safety = SafetyRule(recipe.urgent)
    importances = {read_category(unit): ONLY_LIFT_IMPORTANCE for unit in recipe.only_lifts}
    importances |= {read_category(unit): value for unit, value in recipe.importance.items()}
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
        score = finding.prediction.probabilities[model.alert_label]
        importance, notes = importances.get(unit, 0), list(entry.doubts)
        is_doubtful = entry.may_be_restored
        if entry.is_stray:
            notes.append(_INCOMPLETE.say(language))
        elif last_restored_s.get(unit, 0) > entry.reported_s:
            notes.append(_RESTORED_SINCE.say(language))
            is_doubtful = True
        is_timed = not (entry.is_stray or entry.is_future)
        waited_s = max(0.0, now_s - entry.reported_s) if is_timed else None
        if waited_s is not None and not entry.has_clocks:  # It may have been late in the day.
            waited_s = max(0.0, waited_s // DAY_S * DAY_S) or None
        # A row that may only need closing is no evidence of a lift that is still down.
        down_s = 0.0 if is_doubtful else waited_s or 0.0
        overdue_days = days_overdue(model, down_s)
        why = explain(
            row,
            model,
            finding.is_flagged,
            importance,
            down_s,
            is_doubtful=is_doubtful or entry.is_stray,
        )
        urgency, *rest = repair_order(
            safety.danger(entry.symptom),
            importance,
            score + row.head_start,
            entry.reported_s if is_timed else now_s,
            overdue_days,
        )
        reasons = [*(reason.say(language) for reason in why), *notes]
        place = (urgency, entry.may_be_restored, *rest)
        ranked.append(_OpenFault(entry, finding, score, waited_s, overdue_days, reasons, place))
    return sorted(ranked, key=lambda fault: fault.place)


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
    extractor = OutageExtractor(recipe.extractor)
    urgency = extractor.safety.reason(stray.symptom)
    return Row({"symptom": stray.symptom}, notes=extractor.site_notes(stray.unit), urgency=urgency)


def _as_jobs(faults: list[_OpenFault], log: Log, recipe: Recipe) -> list[Job]:
    language, zone = recipe.language, read_zone(recipe.timezone)
    jobs = []
    for order, fault in enumerate(faults, 1):
        entry, severity = fault.entry, fault.finding.severity
        if fault.overdue_days and severity == "routine":
            severity = "high"
        moment = None if entry.is_stray else read_time(entry.reported, zone)
        form = "%Y-%m-%d %H:%M:%S" if entry.has_clocks else "%Y-%m-%d"
        jobs.append(
            Job(
                order,
                severity,
                _SEVERITIES[severity].say(language),
                entry.unit,
                entry.symptom,
                moment.strftime(form) if moment else entry.reported,
                None if fault.waited_s is None else duration(fault.waited_s).say(language),
                "100" if fault.overdue_days else f"{100 * fault.score:.0f}",
                fault.reasons,
                line_name(log.table, entry.row),
                dict(entry.others),
            )
        )
    return jobs
