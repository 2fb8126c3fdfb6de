"""The lifts' job: a ledger is dropped in, read as it was last time, and ranked."""

import hashlib
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flask import Blueprint, abort

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.model.values import fold, read_category
from pibayes_trainer import jobs
from pibayes_trainer.app.reading import chosen_reading, start_reading
from pibayes_trainer.app.settings import Settings
from pibayes_trainer.app.tasks import Answer
from pibayes_trainer.app.workspace import Workspace, asked, current, language
from pibayes_trainer.base.recipe import Recipe, checked_recipe

if TYPE_CHECKING:
    from pibayes_trainer.kinds.outages.preview import LogPreview

blueprint = Blueprint("lifts", __name__)

_RECIPE_KEYS = ("column", "year", "date_order", "same", "importance", "only_lifts", "urgent")
_CHOICES = (*_RECIPE_KEYS, "apart")
_LIST_NAME = Message("repair-list-{day}")
_OVERVIEW_NAME = Message("lift-overview-{day}")
_TEMPLATE_NAME = Message("lift-ledger")


@blueprint.post("/template")
def template() -> Answer:
    files = current().files
    path = files.new_folder() / f"{_TEMPLATE_NAME.say(language())}.xlsx"
    jobs.template(path, language())
    return files.offer(path)


@blueprint.post("/remember")
def remember() -> Answer:
    """One choice about the ledgers that have the same headings. None forgets it."""
    body, settings = asked(), current().settings
    ledger, name, value = str(body.get("ledger")), body.get("name"), body.get("value")
    if name not in _CHOICES or not ledger.startswith("ledger "):
        abort(400)
    memory = settings.get(ledger, {}) | {name: value}
    memory = {key: each for key, each in memory.items() if each is not None}
    _recipe(memory, Recipe())
    settings.set(ledger, memory)
    return {}


@blueprint.post("/read")
def read() -> Answer:
    space, reading = current(), chosen_reading(asked())
    path = space.files.path(asked().get("file"))
    return start_reading(path, lambda: _read(path, space.settings, reading)[0])


@blueprint.post("/list")
def repair_list() -> Answer:
    space, reading = current(), chosen_reading(asked())
    path = space.files.path(asked().get("file"))
    return space.tasks.start(lambda: _rank(path, space, reading))


def _recipe(memory: dict[str, Any], plain: Recipe) -> Recipe:
    remembered = {key: memory[key] for key in _RECIPE_KEYS if key in memory}
    checked = checked_recipe(remembered)
    return replace(plain, **{key: getattr(checked, key) for key in remembered})


def _read(path: Path, settings: Settings, plain: Recipe) -> tuple[Answer, Recipe]:
    """How to open the file is never remembered: this month's sheet is not next month's."""
    seen = jobs.preview_log(path, plain)
    ledger = f"ledger {_digest(sorted(map(fold, seen.headings)))}"
    memory = settings.get(ledger)
    is_new, memory = memory is None, memory or {}
    # The year is only for a ledger that gives none, whatever others with its headings needed.
    recipe = replace(_recipe(memory, plain), year=None)
    if recipe != plain:
        seen = jobs.preview_log(path, recipe)
    lacks_year = _asks_for(seen, "--year")
    noted: dict[str, Any] = {}
    if lacks_year:
        noted["first_rows"] = _first_rows(seen)
        if set(noted["first_rows"]).isdisjoint(memory.get("first_rows", ())):
            noted["year"] = None  # A fresh ledger in the same form may be next year's.
        if year := (memory | noted).get("year"):
            recipe = replace(recipe, year=year)
            seen = jobs.preview_log(path, recipe)
    if is_new or memory | noted != memory:
        settings.set(ledger, settings.get(ledger, {}) | noted)
    memory |= noted
    answer = {
        "ledger": ledger,
        "is_new": is_new,
        "choices": {name: memory.get(name) for name in _CHOICES},
        "lacks_year": lacks_year,
        "lacks_date_order": _asks_for(seen, "--date-order"),
        "is_readable": seen.error is None,
    }
    return answer | _shown(seen), _for_these_lifts(recipe, seen.units)


def _digest(texts: list[str]) -> str:
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:16]


def _asks_for(seen: "LogPreview", option: str) -> bool:
    return seen.error is not None and option in str(seen.error)


def _first_rows(seen: "LogPreview") -> list[str]:
    """Enough to know the same ledger tomorrow, by its times of report."""
    places = [seen.headings.index(name) for name in seen.roles["reported"]]
    return [_digest([str(cells[place]) for place in places]) for cells in seen.rows.values()]


def _for_these_lifts(recipe: Recipe, units: list[str]) -> Recipe:
    """A remembered lift may have had no fault in this ledger."""
    known = set(map(read_category, units))
    return replace(
        recipe,
        importance={n: v for n, v in recipe.importance.items() if read_category(n) in known},
        only_lifts=tuple(name for name in recipe.only_lifts if read_category(name) in known),
    )


def _shown(seen: "LogPreview") -> Answer:
    return {
        "headings": seen.headings,
        "rows": [
            {
                "place": row,
                "line": seen.lines[row],
                "sheet": seen.lines[row].rpartition("!")[0] or "".join(seen.sheets[:1]),
                "cells": cells,
            }
            for row, cells in seen.rows.items()
        ],
        "row_count": seen.row_count,
        "sheets_read": seen.sheets,
        "roles": seen.roles,
        "missing": seen.missing,
        "units": seen.units,
        "alike": seen.alike,
        "problems": [problem._asdict() for problem in seen.problems],
        # The page asks about look-alikes itself.
        "notices": [notice for notice in seen.notices if "--same" not in notice.say("en")],
    }


def _rank(path: Path, space: Workspace, reading: Recipe) -> Answer:
    from pibayes_trainer.writing.repair_list import write_repair_list

    _, recipe = _read(path, space.settings, reading)
    folder, today, code = space.files.new_folder(), date.today(), recipe.language
    workbook = folder / f"{_LIST_NAME.say(code, day=today)}.xlsx"
    ranked = jobs.rank(jobs.AUTO, path, workbook, recipe)
    repairs, page = ranked.repairs, workbook.with_suffix(".html")
    write_repair_list(page, repairs)
    answer = {
        "title": repairs.title,
        "notes": [repairs.dated, *repairs.notes],
        "jobs": [job._asdict() for job in repairs.jobs],
        "model": ranked.summary[0],
        "workbook": space.files.offer(workbook),
        "page": space.files.offer(page),
    }
    overview = folder / f"{_OVERVIEW_NAME.say(code, day=today)}.html"
    try:
        jobs.overview(path, overview, recipe)
    except PibayesError as error:  # The list must not wait for the manager's page.
        return answer | {"no_overview": error.message}
    return answer | {"overview": space.files.offer(overview)}
