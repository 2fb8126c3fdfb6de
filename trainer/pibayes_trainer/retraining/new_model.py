"""Makes a new model from confirmed cases or a recipe, and saves it unless it is worse."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.kinds.load import find_model, load_model
from pibayes.model.scorer import Model
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.base.result import Result
from pibayes_trainer.kinds import find_trainer
from pibayes_trainer.retraining.comparison import Comparison, compare_on_cases, compare_on_data
from pibayes_trainer.retraining.confirmed_cases import ConfirmedCase, gather_cases, learnt_cases
from pibayes_trainer.retraining.refit import refit
from pibayes_trainer.retraining.retrainer import Retrained, Retrainer
from pibayes_trainer.retraining.sheet import read_sheet
from pibayes_trainer.writing.files import check_output
from pibayes_trainer.writing.model_file import save_model

MAX_WEIGHT = 1e6
_NOTHING_NEW = Message("There is no new confirmed case, so nothing was written.")
_LEARNT = Message(
    "Cases confirmed as “{label}”: {count}, each counting as {weight:g} of the training rows."
)
_HELD_BACK = Message(
    "False alarms were given less weight than usual, since more would hide real events."
)
_LOOKALIKES = Message(
    "False alarms that look just like real events, and so count as one row each: {count}."
)
_RAISED = Message(
    "An alert now needs a probability of {new:.1%}, up from {old:.1%}. That loses none of the "
    "confirmed real events."
)
_STILL_WRONG = Message("Confirmed cases still wrong: {count}.")
_WRONG_CASE = Message("  {where} ({key}): is “{label}”")
_WORSE = Message(
    "the new model is worse, so nothing was written. Check the labels, or give --force."
)
_UNTESTED = Message(
    "too little is new to both models to compare them, so nothing was written. "
    "Gather more, or give --test or --force."
)
_FORCED = Message("The new model is not shown to be as good, but --force was given.")
_FORGETS = Message(
    "the old model learnt {count} confirmed cases, which a refit would forget. Give --force, "
    "and then retrain with the sheets again."
)
_NOT_A_MODEL = Message("{path} is not a model, and would be lost. Choose another name for --out.")
_SAVED = Message("Saved {path}. Next, on the device: pibayes install-model {path.name}")


def from_sheets(
    source: str,
    sheets: Sequence[Path],
    recipe: Recipe,
    weight: float | None,
    cases_of: str | None,
    test: Path | None,
    force: bool,
) -> Result:
    if weight is not None and not 1 <= weight <= MAX_WEIGHT:
        raise PibayesError("--weight must be from 1 to {max_weight:,.0f}", max_weight=MAX_WEIGHT)
    old = load_model(source)
    if refusal := find_trainer(old.kind).no_review:
        raise PibayesError(refusal, model=source)
    _check_out(recipe, [find_model(source), *sheets, test])
    entries = [entry for path in sheets for entry in read_sheet(path, recipe)[0]]
    cases, summary = gather_cases(old, entries, cases_of or old.name, recipe.language)
    if not cases:
        return Result(recipe.language, summary, refusal=_NOTHING_NEW)
    new, changes, comparison = learn_cases(old, cases, weight)
    summary += [*changes, *_still_wrong(new, cases)]
    return _save_unless_worse(old, new, comparison, summary, recipe, test, force)


def learn_cases(
    old: Model, cases: list[ConfirmedCase], weight: float | None = None
) -> tuple[Model, list[Message], Comparison | None]:
    """The new model, what changed in it, and how it did on cases held out."""
    retrainer = Retrainer(old, weight)
    retrained = retrainer.retrain(cases)
    weighted = [case.label for case in cases if not retrainer.is_lookalike(case)]
    comparison = compare_on_cases(old, cases, lambda some: retrainer.retrain(some).model)
    return retrained.model, list(_changes(old, retrained, weighted)), comparison


def from_recipe(
    recipe: Recipe, replaces: str | Path, recipe_file: Path | None, test: Path | None, force: bool
) -> Result:
    _check_out(recipe, [recipe_file, *recipe.data, test])
    old = load_model(replaces)
    if (count := len(learnt_cases(old))) and not force:
        raise PibayesError(_FORGETS, count=count)
    return _save_unless_worse(old, *refit(old, recipe), [], recipe, test, force)


def _check_out(recipe: Recipe, inputs: list[Path | None]) -> None:
    if recipe.out is None:
        raise PibayesError("name the model to write: --out new.json")
    check_output(recipe.out, filter(None, inputs))
    if recipe.out.exists():
        try:
            load_model(recipe.out)
        except PibayesError as error:
            raise PibayesError(_NOT_A_MODEL, path=recipe.out) from error


def _changes(old: Model, retrained: Retrained, weighted: list[str]) -> Iterator[Message]:
    """`weighted` holds the label of each case that is no lookalike."""
    for label, weight in retrained.weights.items():
        if count := weighted.count(label):
            yield _LEARNT.filled(label=old.class_titles[label], count=count, weight=weight)
    if retrained.is_held_back and any(label != old.alert_label for label in weighted):
        yield _HELD_BACK
    if retrained.lookalikes:
        yield _LOOKALIKES.filled(count=retrained.lookalikes)
    if retrained.model.threshold != old.threshold:
        yield _RAISED.filled(old=old.threshold or 0.5, new=retrained.model.threshold)


def _still_wrong(new: Model, cases: list[ConfirmedCase]) -> Iterator[Message]:
    wrong = [case for case in cases if new.predict_one(case.row).label != case.label]
    yield _STILL_WRONG.filled(count=len(wrong))
    for case in wrong:
        yield _WRONG_CASE.filled(where=case.where, key=case.key, label=new.class_titles[case.label])


def _save_unless_worse(
    old: Model,
    new: Model,
    held_out: Comparison | None,
    summary: list[Message],
    recipe: Recipe,
    test: Path | None,
    force: bool,
) -> Result:
    comparisons = [held_out] if held_out else []
    if test:
        comparisons.append(compare_on_data(old, new, test, replace(recipe, kind=old.kind)))
    summary = [*summary, *(line for comparison in comparisons for line in comparison.lines())]
    if not comparisons or any(comparison.is_worse for comparison in comparisons):
        if not force:
            return Result(recipe.language, summary, refusal=_WORSE if comparisons else _UNTESTED)
        summary.append(_FORCED)
    assert recipe.out is not None
    save_model(new.document, recipe.out)
    return Result(recipe.language, [*summary, _SAVED.filled(path=recipe.out)], written=recipe.out)
