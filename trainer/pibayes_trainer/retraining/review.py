"""Adds the cases in devices' exports to a review sheet, keeping its answers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

import fastexcel

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.kinds.load import load_model, shipped_models
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.base.result import Result
from pibayes_trainer.retraining.cases import Case, read_cases, read_withdrawals
from pibayes_trainer.retraining.sheet import Entry, answer_choices, read_sheet, write_sheet
from pibayes_trainer.writing.files import check_output
from pibayes_trainer.writing.table import check_table_output

_SAVED = Message(
    "Saved {path}. Cases: {total}. New: {new}. Waiting for an answer: {waiting}.\n"
    "Answer in the first column, save, and then run:\n"
    '  pibayes-trainer retrain {model} "{path}" --out new.json'
)
_CHOICES = Message("Answers for the model {name}: {choices}")
_WITHDRAWN = Message("Rows taken out, as withdrawn on their device: {count}.")
_EMPTY = Message("The exports hold no cases, so there is no sheet.")


def update_sheet(
    exports: Sequence[Path],
    path: Path,
    recipe: Recipe,
    own_models: Sequence[str],
    keep_language: bool,
) -> Result:
    check_output(path, exports)
    check_table_output(path, 0, 0)
    cases = [case for export in exports for case in read_cases(export)]
    latest = {case.key: case for case in sorted(cases, key=lambda case: case.marked)}
    entries, language = read_sheet(path, recipe) if path.exists() else ([], recipe.language)
    language = language if keep_language else recipe.language
    if path.exists() and path.suffix.lower() == ".xlsx":
        _check_is_one_sheet(path)
    for place, entry in enumerate(entries):
        if (case := latest.get(entry.case.key)) and case.marked > entry.case.marked:
            entries[place] = replace(entry, case=case)
    known = {entry.case.key for entry in entries}
    new = [case for key, case in latest.items() if key not in known]
    withdrawals = sorted(each for export in exports for each in read_withdrawals(export))
    withdrawn = {(device, case_id): time for device, case_id, time in withdrawals}

    def stands(case: Case) -> bool:
        return (time := withdrawn.get((case.device, case.id))) is None or case.marked > time

    entries, new = [entry for entry in entries if stands(entry.case)], list(filter(stands, new))
    taken_out = len(known) - len({entry.case.key for entry in entries})
    entries += map(Entry, sorted(new, key=lambda case: (case.time, case.key)))
    if not entries and not taken_out:
        return Result(language, [_EMPTY])
    names = sorted({entry.case.model for entry in entries})
    sources = [*(name for name in names if name in shipped_models()), *own_models]
    models = {model.name: model for model in map(load_model, sources)}
    zone = ZoneInfo(recipe.timezone) if recipe.timezone else None
    write_sheet(path, entries, models, language, zone)
    waiting = sum(not entry.answer for entry in entries)
    model = f'"{sources[-1]}"' if len(names) == 1 and sources else "MODEL"
    counts = {"total": len(entries), "new": len(new), "waiting": waiting}
    summary = [_SAVED.filled(path=path, model=model, **counts)]
    if taken_out:
        summary.append(_WITHDRAWN.filled(count=taken_out))
    for name in names:
        choices = " / ".join(answer_choices(models.get(name), language))
        summary.append(_CHOICES.filled(name=name, choices=choices))
    return Result(language, summary, written=path)


def _check_is_one_sheet(path: Path) -> None:
    if len(fastexcel.read_excel(path).sheet_names) > 1:
        raise PibayesError(
            "{path}: has further worksheets, which would be lost. Move them to another workbook.",
            path=path,
        )
