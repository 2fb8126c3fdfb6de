"""Training and evaluation for the `outages` kind."""

import hashlib
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message, line_by_line
from pibayes.kinds.outages.times import LOCAL
from pibayes.model.scorer import Model
from pibayes.model.values import read_category
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting.drift_reference import lifts_profile
from pibayes_trainer.fitting.model import within_window
from pibayes_trainer.kinds.outages.examples import build_dataset, choose_features
from pibayes_trainer.kinds.outages.log import Log, open_log, read_log
from pibayes_trainer.kinds.outages.settings import read_log_for, with_settings
from pibayes_trainer.kinds.outages.summary import TOP_SHARE, ranking_outcome, safety_listing
from pibayes_trainer.kinds.outages.targets import Target, find_answers, highest_priority
from pibayes_trainer.validation.assessment import study_model, train_and_assess
from pibayes_trainer.validation.study import Outcome
from pibayes_trainer.writing.model_file import describe_data

_COUNTS = Message(
    "Faults: {faults:,}. Lifts: {units:,}. Still open: {open:,}. "
    "With no known answer, so used only as history: {unknown:,}."
)
_HIGHEST = Message("Took “{alert}” as the highest priority. If it is not, name that with --alert.")
_ONE_ANSWER = Message("every known answer is {answer!r}")
_NO_ANSWER = Message("no answer is known")
_NO_ZONE = Message(
    "The log's times are in UTC. Give --timezone, so that hours and working days are local."
)
_ONLY_LATER = Message(
    "The model learnt from these lifts until {day}, so the {count:,} faults up to then "
    "served only as history."
)


def train(recipe: Recipe) -> tuple[dict[str, Any], Outcome]:
    if len(recipe.data) != 1:
        raise PibayesError(
            "a lift model trains on one log, which may be a workbook with many sheets. "
            "Put quotes around a path that has spaces."
        )
    if recipe.group or recipe.time or recipe.shuffle:
        raise PibayesError(
            "a lift model is always tested forward in time, so give no group, time or shuffle"
        )
    path, recipe = recipe.data[0], with_settings(recipe)
    log = read_log(open_log(path, recipe), recipe)
    target = find_answers(log, recipe)
    classes = sorted({answer.label for answer in target.answers if answer})
    types = choose_features(log, recipe)
    notices = _notices(log, target, recipe)
    has_ends = any(fault.restored and not fault.is_untimed for fault in log.faults)
    if log.faults and not (has_ends or recipe.label or recipe.target == "repeat"):
        raise PibayesError(
            "{path}: there is nothing to learn about outages, since no row has a restore time. "
            "Give --target repeat to learn which lifts fail again.\n{notices}",
            path=path,
            notices=line_by_line(notices),
        )
    if len(classes) < 2:
        found = _ONE_ANSWER.filled(answer=classes[0]) if classes else _NO_ANSWER
        raise PibayesError(
            "{path}: there is nothing to learn, since {found}. Give a longer log, or use the "
            "shipped lift-priority model until you have one.\n{notices}",
            path=path,
            found=found,
            notices=line_by_line(notices),
        )
    if recipe.alert is None:
        alert = highest_priority(classes) if recipe.label else recipe.target or "long"
        recipe = replace(recipe, alert=alert)
        if recipe.label:
            notices.append(_HIGHEST.filled(alert=alert))
    if not recipe.label and (recipe.threshold, recipe.recall, recipe.top) == (None, None, None):
        recipe = replace(recipe, top=TOP_SHARE)
    recipe = replace(recipe, numbers=recipe.numbers or "kde")
    dataset = build_dataset(log, recipe, target, types, classes)
    document, outcome = train_and_assess(dataset, recipe, [*notices, *safety_listing(log, recipe)])
    assert outcome.study is not None
    source = describe_data(path.name, len(dataset), [path.read_bytes()]) | {
        "until": datetime.fromtimestamp(log.faults[-1].reported_s, UTC).isoformat(),
        "unit_digests": sorted(_unit_digests(log)),
    }
    drift = lifts_profile(within_window(dataset, recipe), document, bool(recipe.portable))
    document = document | {"drift": drift}
    if recipe.portable or not (recipe.timezone or _has_utc_times(log)):
        # It learnt hours on the wall clock, which are right wherever it runs.
        document = document | {"extractor": {**recipe.extractor, "timezone": LOCAL}}
    return document | {"origin": {"data": [source]}}, ranking_outcome(outcome.study)


def evaluate(model: Model, data: Path, recipe: Recipe) -> Outcome:
    log, recipe = read_log_for(model, data, recipe)
    target = find_answers(log, recipe)
    notices = _notices(log, target, recipe)
    types = {name: wanted.type for name, wanted in model.inputs.items()}
    dataset = build_dataset(log, recipe, target, types, model.classes)
    if not len(dataset):
        raise PibayesError(
            "{data}: no fault has a known answer yet.\n{notices}",
            data=data,
            notices=line_by_line(notices),
        )
    is_seen = False
    if until := trained_until(model, log):
        assert dataset.times is not None
        is_later = dataset.times > until.timestamp()
        is_seen = not is_later.any()
        if not is_seen and not is_later.all():
            count = int((~is_later).sum())
            notices.append(_ONLY_LATER.filled(day=until.date(), count=count))
            dataset = dataset.take(is_later)
    outcome = ranking_outcome(study_model(model, dataset, recipe, notices))
    return outcome.on_training_data() if is_seen else outcome


def _notices(log: Log, target: Target, recipe: Recipe) -> list[Message]:
    counts = _COUNTS.filled(
        faults=len(log.faults),
        units=len(_unit_digests(log)),
        open=sum(fault.restored is None for fault in log.faults),
        unknown=target.answers.count(None),
    )
    lacks_zone = not recipe.timezone and _has_utc_times(log)
    return [*log.notices, counts, *([_NO_ZONE] if lacks_zone else [])]


def _has_utc_times(log: Log) -> bool:
    return any(str(fault.reported).endswith("Z") for fault in log.faults)


def _unit_digests(log: Log) -> set[str]:
    """Enough to know the same lifts again, without listing their names."""
    units = {str(read_category(fault.unit)) for fault in log.faults}
    return {hashlib.sha256(unit.encode()).hexdigest()[:10] for unit in units}


def trained_until(model: Model, log: Log) -> datetime | None:
    """None if these are other lifts, whose whole log is then a fair test."""
    units = _unit_digests(log)
    ends = [
        datetime.fromisoformat(source["until"])
        for source in model.origin.get("data", [])
        if not units.isdisjoint(source.get("unit_digests", ()))
    ]
    return max(ends, default=None)
