"""Trains and evaluates models of the `walks` kind, which screen for the risk of falling."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.kinds import find_kind
from pibayes.model.scorer import Model
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.base.recipe import Recipe, checked_recipe
from pibayes_trainer.kinds.walks.measures import (
    CADENCE_EDGES_SPM,
    CLASS_TITLES,
    CLASSES,
    FALLER,
    MEASURES,
    VISITS,
)
from pibayes_trainer.kinds.walks.visits import Visit, read_visits, sources_for
from pibayes_trainer.validation.assessment import assess_model, train_and_assess
from pibayes_trainer.validation.study import Outcome

DEFAULT_RECALL = 0.85

_SCREENING = Message(
    "This is a screening aid, not a diagnosis. Its label is a past fall, not a future one."
)
_KNOWN = Message("People left out because the model trained on them: {count}.")


def train(recipe: Recipe) -> tuple[dict[str, Any], Outcome]:
    recipe = with_defaults(recipe)
    visits = read_visits(recipe)
    files = ", ".join(map(str, recipe.data))
    for label in CLASSES:
        if not any(visit.label == label for visit in visits.rows):
            raise PibayesError(
                "{files}: nobody labelled {label} has a walk or a timed test. Add some: "
                "recordings in a `file` column, or columns such as speed_m_s and tug_s.",
                files=files,
                label=label,
            )
    dataset = make_dataset(visits.rows, recipe.ignore)
    notices = [*visits.notices, _SCREENING]
    document, outcome = train_and_assess(dataset, recipe, notices)
    if not any(entry["name"] != "age" for entry in document["inputs"]):
        raise PibayesError(
            "{files}: the fallers walk no worse than the others, so there is nothing to "
            "learn. Check the labels, or collect more visits, and keep the shipped model "
            "meanwhile.",
            files=files,
        )
    return document | {"origin": {"data": visits.data}}, outcome


def evaluate(model: Model, data: Path, recipe: Recipe) -> Outcome:
    learnt = model.origin.get("recipe", {})
    recipe = replace(
        recipe,
        data=(data,),
        extractor=dict(model.extractor_settings),
        source=checked_recipe({"source": learnt.get("source", [])}, model.name).source,
        label=recipe.label or learnt.get("label"),
        group=learnt.get("group"),
        missing=(*recipe.missing, *learnt.get("missing", [])),
    )
    visits = read_visits(recipe)
    rows = [v for v in visits.rows if v.measures.keys() & model.inputs.keys() - {"age"}]
    if not rows:
        raise PibayesError(
            "{data}: no labelled row has any of {inputs}.",
            data=data,
            inputs=", ".join(model.inputs),
        )
    marks = {m for entry in model.origin.get("data", []) for m in entry.get("marks", "").split()}
    known = {visit.person for visit in rows if visit.marks & marks}
    unseen = [visit for visit in rows if visit.person not in known]
    notices = [*visits.notices, _SCREENING]
    if not unseen:
        outcome = assess_model(model, make_dataset(rows), recipe, notices)
        return outcome.on_training_data()
    notices += [_KNOWN.filled(count=len(known))] if known else []
    outcome = assess_model(model, make_dataset(unseen), recipe, notices)
    return replace(outcome, scores=outcome.scores | {"people_left_out": len(known)})


def with_defaults(recipe: Recipe) -> Recipe:
    """Checks a recipe, and gives each measure its direction and the model a recall."""
    if recipe.alert is not None and recipe.alert.lower() != FALLER:
        raise PibayesError("a walks model alerts on {faller}. Remove `alert`.", faller=FALLER)
    if recipe.time or recipe.window_days or recipe.title or recipe.unit:
        raise PibayesError("a walks model takes no time, window_days, title or unit. Remove it.")
    try:
        find_kind("walks").make_extractor(recipe.extractor)
    except ValueError as error:
        raise PibayesError("extractor is wrong: {error}", error=error) from error
    for name in (*recipe.ignore, *recipe.type, *recipe.edges):
        if name not in MEASURES:
            raise PibayesError(
                "a walks model has no {name!r}. It uses: {choices}.",
                name=name,
                choices=", ".join(MEASURES),
            )
    for source in recipe.source:
        if not any(sources_for(path, [source]) for path in recipe.data):
            raise PibayesError(
                "the source {file!r} is not in `data`. Add its path.", file=source["file"]
            )
    is_decided = recipe.plain or (recipe.threshold, recipe.recall, recipe.top) != (None,) * 3
    is_free = recipe.plain or recipe.numbers
    directions = {} if is_free else {name: measure.risk for name, measure in MEASURES.items()}
    recall = recipe.recall if is_decided else DEFAULT_RECALL
    is_capped = not is_free and "cadence_spm" not in recipe.type
    edges = ({"cadence_spm": CADENCE_EDGES_SPM} if is_capped else {}) | recipe.edges
    return replace(recipe, alert=FALLER, recall=recall, type=directions | recipe.type, edges=edges)


def make_dataset(visits: Sequence[Visit], ignore: Collection[str] = ()) -> Dataset:
    """Each person counts once, however often they came."""
    columns = tuple(
        Column(
            name,
            "number",
            np.array([visit.measures.get(name, np.nan) for visit in visits]),
            measure.title,
            measure.unit,
        )
        for name, measure in MEASURES.items()
        if name not in ignore and any(name in visit.measures for visit in visits)
    )
    counts = Counter(visit.person for visit in visits)
    weights = np.array([1 / counts[visit.person] for visit in visits])
    places = {person: place for place, person in enumerate(counts)}
    names = {column.name for column in columns}
    subsets = dict.fromkeys(given & names for given in VISITS.values())
    return Dataset(
        columns,
        CLASSES,
        np.array([CLASSES.index(visit.label) for visit in visits], np.intp),
        groups=np.array([places[visit.person] for visit in visits]),
        weights=None if len(counts) == len(visits) else weights,
        class_titles=CLASS_TITLES,
        subsets=tuple(subset for subset in subsets if subset - {"age"}),
    )
