"""All that the trainer does, for any front. A job returns a result, and prints nothing.

Bad input raises a PibayesError, and progress goes to whoever watches `base.progress`. A `model`
is a file or a shipped model's name. Each job imports its own libraries, which are slow to load.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from pibayes.base.errors import PibayesError
from pibayes.base.messages import GivenWords, Language, Message
from pibayes.kinds.load import load_model
from pibayes.model.scorer import Model
from pibayes_trainer.base.options import without_options
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.base.result import Result
from pibayes_trainer.kinds import find_trainer
from pibayes_trainer.report import is_report, render_report
from pibayes_trainer.writing.files import check_output, write_file

if TYPE_CHECKING:
    from pibayes_trainer.kinds.outages.preview import LogPreview
    from pibayes_trainer.reading.first_rows import FirstRows
    from pibayes_trainer.retraining.corrections import Corrections
    from pibayes_trainer.validation.study import Outcome
    from pibayes_trainer.writing.repair_list import RepairList

AUTO = "auto"
"""As the `model` of `rank`: the log's own history if that beats the shipped model."""

_SAVED = Message("Saved {path}")
_REPORTED = Message("Open the report in a browser: {path}")
_NO_REPORT = Message("A {kind} model has no report.")
_PREDICTED = Message("Saved {path}, with {rows:,} rows.")
_RANKED = Message("Saved {path}. Open faults: {count:,}, of which urgent: {urgent:,}.")
_CONVERTED = Message("Saved {path}. Faults: {count:,}.")
_PLOTTED = Message("Open the plots in a browser: {path}")


@dataclass(frozen=True, kw_only=True)
class Trained(Result):
    outcome: "Outcome"
    report_path: Path | None
    """Where `report` will write; None if none is wanted, or the kind has none."""


@dataclass(frozen=True, kw_only=True)
class Predicted(Result):
    first_rows: "FirstRows"


def sheet_names(path: Path) -> list[str]:
    """Empty unless it is a workbook."""
    from pibayes_trainer.reading.workbook import is_workbook, read_sheets

    content = path.read_bytes()
    grids = read_sheets(path, content, ()) if is_workbook(content) else []
    return [grid.sheet for grid in grids if grid.sheet]


def preview_table(path: Path, recipe: Recipe) -> "FirstRows":
    from pibayes_trainer.reading import read_table
    from pibayes_trainer.reading.first_rows import first_rows

    if not len(table := read_table(path, recipe)):
        raise PibayesError(
            "{path}: there are no rows. Give a header and a row for each case.", path=path
        )
    return first_rows(table)


def cautions(trained: Trained) -> list[Message]:
    """The lines of the summary that should not wait for a reader to unfold them."""
    from pibayes_trainer.kinds.table.training import GIVE_AWAY

    return [
        Message(
            "“{name}” nearly gives the answer away. If it is only known afterwards, leave it out "
            "and learn again.",
            name=line.values["name"],
        )
        for line in trained.outcome.summary
        if line.english == GIVE_AWAY.english
    ]


def load_for_predicting(model: str) -> Model:
    loaded = load_model(model)
    if refusal := find_trainer(loaded.kind).no_predict:
        raise PibayesError(refusal, model=model)
    return loaded


def train(recipe: Recipe, recipe_file: Path | None = None, *, for_command: bool = False) -> Trained:
    """Saves the model. Its report takes longer, so that is a job of its own.

    Where there is a report, the summary opens with the verdict, its counts and the next step.
    Only `for_command` does it name options.
    """
    from pibayes_trainer.writing.model_file import save_model

    if not recipe.data:
        raise PibayesError(
            '{first}: name the data to train on, as in: data = "table.csv"',
            first=recipe_file or Message("the recipe"),
        )
    if recipe.out is None:
        raise PibayesError("name the model to write: --out model.json, or `out` in a recipe")
    inputs = list(filter(None, [recipe_file, *recipe.data]))
    check_output(recipe.out, inputs)
    page = _report_path(recipe, recipe.out, inputs)
    document, outcome = find_trainer(recipe.kind).train(recipe)
    save_model(document, recipe.out)
    lacks_report = page and recipe.report and not outcome.study
    summary = outcome.summary if for_command else map(without_options, outcome.summary)
    return Trained(
        recipe.language,
        [*summary, _SAVED.filled(path=recipe.out)],
        [_NO_REPORT.filled(kind=recipe.kind)] if lacks_report else [],
        recipe.out,
        outcome.scores,
        outcome=outcome,
        report_path=page if outcome.study else None,
    )


def report(trained: Trained, *, for_command: bool = False) -> Result:
    path, study = trained.report_path, trained.outcome.study
    if path is None or study is None:
        return Result(trained.language, [])
    write_file(path, render_report(trained.outcome, for_command=for_command).encode("utf-8"))
    return Result(trained.language, [_REPORTED.filled(path=path)], written=path)


def evaluate(model: str, data: Path, recipe: Recipe) -> Result:
    loaded = load_model(model)
    outcome = find_trainer(loaded.kind).evaluate(loaded, data, replace(recipe, kind=loaded.kind))
    return Result(recipe.language, outcome.summary, scores=outcome.scores)


def predict(model: str, data: Path, out: Path, recipe: Recipe) -> Predicted:
    from pibayes_trainer.reading.first_rows import first_rows
    from pibayes_trainer.reading.for_model import read_for_model
    from pibayes_trainer.report.predictions import HEADINGS, with_predictions
    from pibayes_trainer.writing.table import check_table_output, write_table

    loaded = load_for_predicting(model)
    check_output(out, [data, Path(model)])
    table = read_for_model(loaded, data, recipe)
    check_table_output(out, len(table), len(table.names) + len(HEADINGS) + len(loaded.classes))
    answered = with_predictions(loaded, table, recipe)
    # The Excel that saved semicolons expects them back.
    separator = ";" if table.separator == ";" else ","
    decimal_comma = separator == ";" and table.decimal_mark != "."
    write_table(out, answered, separator, decimal_comma=decimal_comma)
    saved = _PREDICTED.filled(path=out, rows=len(table))
    top = first_rows(table, answered)
    return Predicted(recipe.language, [saved], table.notices, out, first_rows=top)


def drift(model: str, data: Path, out: Path | None, recipe: Recipe) -> Result:
    from pibayes_trainer.drift.page import render_page, summarise
    from pibayes_trainer.drift.samples import read_samples, reference_of

    loaded = load_model(model)
    profile = reference_of(loaded, model)
    page = out or Path(f"{Path(model).stem}-drift.html")
    check_output(page, [data, Path(model)])
    if not out and page.exists() and not is_report(page):
        raise PibayesError(
            "{page} is not a pibayes page, and would be lost. Give --out.", page=page
        )
    samples = read_samples(loaded, profile, data, replace(recipe, kind=loaded.kind))
    write_file(page, render_page(loaded.name, samples, recipe.language).encode("utf-8"))
    summary = [*summarise(samples), _PLOTTED.filled(path=page)]
    notices = [notice for sample in samples for notice in sample.notices]
    return Result(recipe.language, summary, notices, page)


def review(
    exports: Sequence[Path],
    sheet: Path,
    recipe: Recipe,
    *,
    models: Sequence[str] = (),
    keep_language: bool = True,
) -> Result:
    """`models` lend their labels. With `keep_language`, a sheet that exists stays in its own."""
    from pibayes_trainer.retraining.review import update_sheet

    return update_sheet(exports, sheet, recipe, models, keep_language)


def corrections(folder: Path) -> "Corrections":
    """`review` and `retrain`, a case at a time. `folder` keeps the cases between sittings."""
    from pibayes_trainer.retraining.corrections import Corrections

    return Corrections(folder)


def retrain(
    model: str,
    sheets: Sequence[Path],
    recipe: Recipe,
    *,
    weight: float | None = None,
    cases_of: str | None = None,
    test: Path | None = None,
    force: bool = False,
) -> Result:
    """Adds the sheets' confirmed cases, and saves to the recipe's `out` unless that is worse."""
    from pibayes_trainer.retraining.new_model import from_sheets

    return from_sheets(model, sheets, recipe, weight, cases_of, test, force)


def refit(
    model: str | Path,
    recipe: Recipe,
    recipe_file: Path | None = None,
    *,
    test: Path | None = None,
    force: bool = False,
) -> Result:
    """Trains afresh, and saves to the recipe's `out` unless that is worse than `model`."""
    from pibayes_trainer.retraining.new_model import from_recipe

    return from_recipe(recipe, model, recipe_file, test, force)


@dataclass(frozen=True, kw_only=True)
class Ranked(Result):
    repairs: "RepairList"


def rank(
    model: str, log_file: Path, out: Path, asked: Recipe, *, now: datetime | None = None
) -> Ranked:
    from pibayes_trainer.kinds.outages.model_choice import choose_model
    from pibayes_trainer.kinds.outages.repair_list import check_units, make_list
    from pibayes_trainer.kinds.outages.settings import read_log_for
    from pibayes_trainer.writing.repair_list import check_list_output, write_repair_list

    loaded = load_model("lift-priority" if model == AUTO else model)
    check_output(out, [log_file, Path(model)])
    check_list_output(out)
    log, recipe = read_log_for(loaded, log_file, asked, keep_urgent=True)
    check_units(log, list(asked.importance))
    why = []
    if model == AUTO:
        loaded, reason = choose_model(loaded, log, recipe)
        why = [reason]
    repairs = make_list(loaded, log, recipe, now or datetime.now())
    write_repair_list(out, repairs)
    urgent = repairs.severities.count("urgent")
    saved = _RANKED.filled(path=out, count=len(repairs.jobs), urgent=urgent)
    said = [*why, saved, *map(GivenWords, (repairs.dated, *repairs.notes))]
    notices = [notice for notice in log.notices if notice not in log.omissions]
    return Ranked(recipe.language, said, notices, out, repairs=repairs)


def overview(log_file: Path, out: Path, recipe: Recipe) -> Result:
    """The manager's page, which needs no model."""
    from pibayes.kinds.outages.times import read_zone
    from pibayes_trainer.kinds.outages.log import open_log, read_log
    from pibayes_trainer.kinds.outages.overview import sum_up
    from pibayes_trainer.kinds.outages.settings import with_settings
    from pibayes_trainer.report.overview import render_overview

    if out.suffix.lower() != ".html":
        raise PibayesError("{path}: give a name that ends in .html", path=out)
    check_output(out, [log_file])
    recipe = with_settings(recipe)
    log = read_log(open_log(log_file, recipe), recipe)
    if not log.faults:
        raise PibayesError("{path} has no faults to sum up yet.", path=log_file)
    until, _ = log.counted_to(recipe, datetime.now().astimezone())
    sums = sum_up(log.faults, read_zone(recipe.timezone), until.timestamp())
    write_file(out, render_overview(log_file.stem, sums, log, recipe.language).encode())
    saved = _CONVERTED.filled(path=out, count=len(log.faults))
    return Result(recipe.language, [saved], log.notices, out)


def preview_log(path: Path, recipe: Recipe) -> "LogPreview":
    """Raises only if the file is no table. A log that cannot be read yet has an `error`."""
    from pibayes_trainer.kinds.outages.log import open_log
    from pibayes_trainer.kinds.outages.preview import preview
    from pibayes_trainer.kinds.outages.settings import with_settings

    recipe = with_settings(recipe)
    return preview(open_log(path, recipe), recipe)


def convert(recipe: Recipe, out: Path, recipe_file: Path | None = None) -> Result:
    from pibayes_trainer.kinds.outages.convert import as_csv
    from pibayes_trainer.kinds.outages.log import open_log, read_log
    from pibayes_trainer.kinds.outages.settings import with_settings

    recipe = with_settings(recipe)
    if len(recipe.data) != 1:
        raise PibayesError(
            '{source}: name one log, as in: data = "faults.xlsx"',
            source=recipe_file or Message("the recipe"),
        )
    if out.suffix.lower() != ".csv":
        raise PibayesError("{path}: give a name that ends in .csv", path=out)
    check_output(out, filter(None, [recipe_file, *recipe.data]))
    log = read_log(open_log(recipe.data[0], recipe), recipe, keep_urgent=True)
    write_file(out, as_csv(log, recipe))
    saved = _CONVERTED.filled(path=out, count=len(log.faults))
    return Result(recipe.language, [saved], log.notices, out)


def template(path: Path, language: Language) -> Result:
    from pibayes_trainer.kinds.outages.template import empty_log

    check_output(path, [])
    if path.suffix.lower() != ".xlsx":
        raise PibayesError("{path}: give a name that ends in .xlsx", path=path)
    if path.exists():
        raise PibayesError(
            "{path} exists, and its faults would be lost. Choose another name.", path=path
        )
    write_file(path, empty_log(language), is_private=False)
    return Result(language, [_SAVED.filled(path=path)], written=path)


def _report_path(recipe: Recipe, model: Path, inputs: list[Path]) -> Path | None:
    if recipe.no_report:
        return None
    path = recipe.report or model.with_suffix(".html")
    if path.resolve() == model.resolve():
        raise PibayesError(
            "{path} would be both model and report. Name another with --report.", path=path
        )
    check_output(path, inputs)
    if recipe.report is None and path.exists() and not is_report(path):
        raise PibayesError(
            "{path} is not a pibayes report, and would be lost. Name the report with "
            "--report, or give --no-report.",
            path=path,
        )
    return path
