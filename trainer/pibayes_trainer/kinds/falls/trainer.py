"""Trains and evaluates models of the `falls` kind on folders of recordings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.kinds.falls.impacts import IMPACT_G
from pibayes.model.scorer import Model
from pibayes_trainer.base.folds import make_folds
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting import fit_model
from pibayes_trainer.fitting.drift_reference import wearers_profile
from pibayes_trainer.kinds.falls.examples import (
    CLASSES,
    FALL,
    VARIANTS_PER_EVENT,
    Extracted,
    extract_index,
    make_dataset,
)
from pibayes_trainer.kinds.falls.scores import Verdict, judge, lab_of, summarise
from pibayes_trainer.reading.recordings import Index, read_index
from pibayes_trainer.validation.study import Outcome
from pibayes_trainer.writing.model_file import describe_data

_MARKS_PER_PERSON = 4
_UNTESTED = Message("Not tested: that takes falls and ordinary movement from two people or more.")
_CROSS_VALIDATED = Message("Cross-validated, each person wholly on one side")
_BY_LAB = Message("Each data set tested by a model that trained only on the others")
_NEEDED_LAB = Message(
    "{name} could not be left out: the other data sets lack falls, or lack ordinary movement."
)
_NEEDED_PEOPLE = Message(
    "People not tested, since the others lack falls or lack ordinary movement: {count}."
)
_SEEN = Message("People that the model trained on")
_UNSEEN = Message("People new to the model")
_KNOWN = Message("People left out because the model trained on them: {count}.")


def train(recipe: Recipe) -> tuple[dict[str, Any], Outcome]:
    if recipe.extractor:
        raise PibayesError("a falls model has no extractor settings. Remove `extractor`.")
    if recipe.alert is not None and recipe.alert.lower() != FALL:
        raise PibayesError(
            "a falls model alerts on {fall}, not {alert!r}. Remove `alert`.",
            fall=FALL,
            alert=recipe.alert,
        )
    indexes = [read_index(path, CLASSES, recipe.label, recipe.group) for path in recipe.data]
    variant_count = 0 if recipe.plain else VARIANTS_PER_EVENT
    parts = [list(extract_index(index, variant_count, recipe.seed)) for index in indexes]
    extracted = [item for part in parts for item in part]
    _check_for_copies(extracted)
    _check_for_both_labels(extracted, recipe)
    document = fit(extracted, recipe)
    document["drift"] = wearers_profile(Model(document), ordinary_rows(extracted))
    document["origin"] = {"data": list(map(_describe, indexes, parts))}
    return document, _test(extracted, recipe)


def evaluate(model: Model, data: Path, recipe: Recipe) -> Outcome:
    index = read_index(data, CLASSES, recipe.label, recipe.group)
    extracted = list(extract_index(index))
    known = {item.person for item in extracted if _trained_on(model, index, item)}
    unseen = [item for item in extracted if item.person not in known]
    if not unseen:
        verdicts = [judge(model, item) for item in extracted]
        return summarise(verdicts, _SEEN).on_training_data()
    outcome = summarise([judge(model, item) for item in unseen], _UNSEEN)
    note = [_KNOWN.filled(count=len(known))] if known else []
    return Outcome(outcome.scores | {"people_left_out": len(known)}, outcome.summary + note)


def fit(extracted: Sequence[Extracted], recipe: Recipe) -> dict[str, Any]:
    return fit_model(make_dataset(extracted), replace(recipe, alert=FALL))


def ordinary_rows(extracted: Sequence[Extracted]) -> dict[str, list[Mapping[str, Any]]]:
    """Each person's real impacts, from the recordings with no fall."""
    people: dict[str, list[Mapping[str, Any]]] = {}
    for item in extracted:
        if item.recording.label != FALL:
            people.setdefault(item.person, []).extend(row.features for row in item.rows)
    return people


def held_out_models(
    extracted: Sequence[Extracted], recipe: Recipe
) -> Iterator[tuple[Model, list[Extracted]]]:
    """Each fold's model, and the recordings of the people that it did not train on."""
    dataset = make_dataset(extracted)
    assert dataset.groups is not None
    # Someone who never jolted the sensor has no rows, and so is in no fold: test them once.
    rowless = {item.person for item in extracted} - set(dataset.groups)
    for fold in make_folds(dataset, recipe.folds, recipe.seed):
        people = set(dataset.groups[fold.test]) | rowless
        others = [item for item in extracted if item.person not in people]
        if not _lacking_label(others):
            rowless = set()
            yield Model(fit(others, recipe)), [item for item in extracted if item.person in people]


def held_out_labs(
    extracted: Sequence[Extracted], recipe: Recipe
) -> Iterator[tuple[Model, list[Extracted]]]:
    """For each data set that the others can do without: their model, and its recordings."""
    for lab in dict.fromkeys(map(lab_of, extracted)):
        others = [item for item in extracted if lab_of(item) != lab]
        if not _lacking_label(others):
            yield Model(fit(others, recipe)), [item for item in extracted if lab_of(item) == lab]


def _test(extracted: Sequence[Extracted], recipe: Recipe) -> Outcome:
    """By data set first: one laboratory's people share a sensor and a script, which flatters."""
    verdicts = _judge_all(held_out_models(extracted, recipe))
    if not verdicts:
        return Outcome({}, [_UNTESTED])
    by_person = summarise(verdicts, _CROSS_VALIDATED)
    if count := len({item.person for item in extracted}) - by_person.scores["people"]:
        by_person.summary.append(_NEEDED_PEOPLE.filled(count=count))
    labs = dict.fromkeys(map(lab_of, extracted))
    if len(labs) == 1:
        return by_person
    verdicts = _judge_all(held_out_labs(extracted, recipe))
    tested = {lab_of(verdict.item) for verdict in verdicts}
    untested = [lab for lab in labs if lab not in tested]
    notes = [_NEEDED_LAB.filled(name=lab) for lab in untested]
    if not verdicts:
        return replace(by_person, summary=by_person.summary + notes)
    by_lab = summarise(verdicts, _BY_LAB)
    figures, method, *details = by_person.summary
    return Outcome(
        by_person.scores | {"held_out_labs": by_lab.scores | {"untested": untested}},
        [*by_lab.summary, *notes, method, figures, *details],
    )


def _judge_all(folds: Iterable[tuple[Model, list[Extracted]]]) -> list[Verdict]:
    return [judge(model, item) for model, unseen in folds for item in unseen]


def _lacking_label(extracted: Sequence[Extracted]) -> str | None:
    learnable = {item.recording.label for item in extracted if item.rows}
    return next((label for label in CLASSES if label not in learnable), None)


def _check_for_copies(extracted: Sequence[Extracted]) -> None:
    """A copy filed under another person would be tested by a model that trained on it."""
    originals: dict[bytes, Extracted] = {}
    for item in extracted:
        original = originals.setdefault(item.digest, item)
        if original.person != item.person and item.rows:
            raise PibayesError(
                "{path} ({person}) holds the same readings as {other_path} ({other_person}). "
                "Remove one from its index.",
                path=item.recording.path,
                person=item.person,
                other_path=original.recording.path,
                other_person=original.person,
            )


def _check_for_both_labels(extracted: Sequence[Extracted], recipe: Recipe) -> None:
    if label := _lacking_label(extracted):
        raise PibayesError(
            "{files}: no recording labelled {label} has a jolt above {impact_g} g to "
            "learn from. Add some, with t in seconds and the rest in g.",
            files=", ".join(map(str, recipe.data)),
            label=label,
            impact_g=IMPACT_G,
        )


def _describe(index: Index, extracted: Sequence[Extracted]) -> dict[str, Any]:
    """The data's hash, and marks by which `evaluate` knows each person in a copy of the folder."""
    marks: dict[str, list[str]] = {}
    for item in extracted:
        marks.setdefault(item.recording.person, []).append(_mark(item))
    people = {name: " ".join(sorted(own)[:_MARKS_PER_PERSON]) for name, own in marks.items()}
    content = (item.digest + item.recording.label.encode("utf-8") for item in extracted)
    return describe_data(index.name, len(extracted), content) | {"people": people}


def _trained_on(model: Model, index: Index, item: Extracted) -> bool:
    for data in model.origin.get("data", []):
        people = data.get("people", {})
        if data.get("name") == index.name and item.recording.person in people:
            return True
        if any(_mark(item) in marks for marks in people.values()):
            return True
    return False


def _mark(item: Extracted) -> str:
    return item.digest[:5].hex()
