"""`pibayes-trainer retrain MODEL SHEET... --out NEW.json`, or `retrain RECIPE.toml`."""

import argparse
from dataclasses import replace
from pathlib import Path

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Language, Message
from pibayes.kinds.load import find_model, load_model
from pibayes.model.scorer import Model
from pibayes_trainer.base.recipe import Recipe, add_options, read_recipe, with_options
from pibayes_trainer.retraining.comparison import Comparison, compare_on_data, compare_on_lessons
from pibayes_trainer.retraining.confirmed_cases import Lesson, gather_lessons, learnt_cases
from pibayes_trainer.retraining.refit import refit
from pibayes_trainer.retraining.retrainer import Teacher
from pibayes_trainer.retraining.sheet import read_sheet
from pibayes_trainer.writing.files import check_output
from pibayes_trainer.writing.model_file import save_model

_MAX_WEIGHT = 1e6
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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="MODEL", help="a model file, a shipped model's name, or RECIPE.toml")
    add("sheets", metavar="SHEET", nargs="*", type=Path, help="an answered review sheet")
    add("--test", type=Path, metavar="DATA", help="also compare old and new on this labelled data")
    add("--force", action="store_true", help="save the model even if it is worse or untested")
    add("--weight", type=float, metavar="N", help="count each case as just N training rows")
    add("--cases-of", metavar="NAME", help="learn the cases of the model with this other name")
    add("--replaces", metavar="MODEL", help="for a recipe, the old model (default: its `out`)")
    add_options(parser, ("out", "window_days", "language", "encoding"))


def run(arguments: argparse.Namespace) -> int:
    if arguments.source.lower().endswith(".toml"):
        if arguments.sheets or arguments.cases_of or arguments.weight is not None:
            raise PibayesError("sheets, --weight and --cases-of go with a model, not a recipe.")
        return _refit(arguments)
    if not arguments.sheets or not arguments.out or arguments.replaces or arguments.window_days:
        raise PibayesError(
            "give MODEL SHEET... --out NEW.json. --replaces and --window-days go with a recipe."
        )
    if arguments.weight is not None and not 1 <= arguments.weight <= _MAX_WEIGHT:
        raise PibayesError("--weight must be from 1 to {max_weight:,.0f}", max_weight=_MAX_WEIGHT)
    return _teach(arguments)


def _teach(arguments: argparse.Namespace) -> int:
    old, recipe = load_model(arguments.source), with_options(Recipe(), arguments)
    language = recipe.language
    if old.kind == "walks":
        raise PibayesError(
            "{source} cannot learn from a review sheet, which holds only those it flagged. "
            "Train on all visits: pibayes-trainer train VISITS.csv --kind walks --out "
            "NEW.json",
            source=arguments.source,
        )
    _check_out(recipe, arguments, [find_model(arguments.source), *arguments.sheets])
    entries = [entry for path in arguments.sheets for entry in read_sheet(path, recipe)[0]]
    lessons, notices = gather_lessons(old, entries, arguments.cases_of or old.name, language)
    for notice in notices:
        print(notice)
    if not lessons:
        raise PibayesError(_NOTHING_NEW.say(language))
    teacher = Teacher(old, arguments.weight)
    new, weights, is_held_back, lookalikes = teacher.teach(lessons)
    for label, weight in weights.items():
        title = old.class_titles[label].say(language)
        if count := sum(one.label == label and not teacher.is_lookalike(one) for one in lessons):
            print(_LEARNT.say(language, label=title, count=count, weight=weight))
    if is_held_back and any(
        one.label != old.alert_label and not teacher.is_lookalike(one) for one in lessons
    ):
        print(_HELD_BACK.say(language))
    if lookalikes:
        print(_LOOKALIKES.say(language, count=lookalikes))
    if new.threshold != old.threshold:
        print(_RAISED.say(language, old=old.threshold or 0.5, new=new.threshold))
    _list_still_wrong(new, lessons, language)
    comparison = compare_on_lessons(old, lessons, lambda some: teacher.teach(some).model, language)
    return _save_unless_worse(old, new, comparison, recipe, arguments)


def _refit(arguments: argparse.Namespace) -> int:
    path = Path(arguments.source)
    written = read_recipe(path)
    recipe, replaced = with_options(written, arguments), arguments.replaces or written.out
    if not recipe.data or not replaced:
        raise PibayesError(
            "{path}: name the `data`, and the old model as `out` or --replaces.", path=path
        )
    _check_out(recipe, arguments, [path, *recipe.data])
    old = load_model(replaced)
    if (count := len(learnt_cases(old))) and not arguments.force:
        raise PibayesError(_FORGETS.say(recipe.language, count=count))
    return _save_unless_worse(old, *refit(old, recipe), recipe, arguments)


def _check_out(recipe: Recipe, arguments: argparse.Namespace, inputs: list[Path]) -> None:
    if recipe.out is None:
        raise PibayesError("name the model to write: --out new.json")
    check_output(recipe.out, [*inputs, *filter(None, [arguments.test])])
    if recipe.out.exists():
        try:
            load_model(recipe.out)
        except PibayesError as error:
            raise PibayesError(_NOT_A_MODEL.say(recipe.language, path=recipe.out)) from error


def _list_still_wrong(new: Model, lessons: list[Lesson], language: Language) -> None:
    wrong = [lesson for lesson in lessons if new.predict_one(lesson.row).label != lesson.label]
    print(_STILL_WRONG.say(language, count=len(wrong)))
    for lesson in wrong:
        title = new.class_titles[lesson.label].say(language)
        print(_WRONG_CASE.say(language, where=lesson.where, key=lesson.key, label=title))


def _save_unless_worse(
    old: Model, new: Model, held_out: Comparison | None, recipe: Recipe, options: argparse.Namespace
) -> int:
    comparisons = [held_out] if held_out else []
    if options.test:
        comparisons.append(compare_on_data(old, new, options.test, replace(recipe, kind=old.kind)))
    for comparison in comparisons:
        print(*comparison.lines(recipe.language), sep="\n", flush=True)
    if not comparisons or any(comparison.is_worse for comparison in comparisons):
        if not options.force:
            raise PibayesError((_WORSE if comparisons else _UNTESTED).say(recipe.language))
        print(_FORCED.say(recipe.language))
    assert recipe.out is not None
    save_model(new.document, recipe.out)
    print(_SAVED.say(recipe.language, path=recipe.out))
    return 0
