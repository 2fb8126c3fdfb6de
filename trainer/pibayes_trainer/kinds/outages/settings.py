"""What passes between a recipe and a lift model: its settings, and how to read a log."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.kinds.outages.extractor import OutageExtractor
from pibayes.model.scorer import Model
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.outages.headings import NO_COLUMN, given_parts
from pibayes_trainer.kinds.outages.lift_names import SHEET
from pibayes_trainer.kinds.outages.log import Log, matching_rows, open_log, read_log
from pibayes_trainer.reading import Table, match_column
from pibayes_trainer.reading.for_model import with_remembered


def with_settings(recipe: Recipe, base: dict[str, Any] | None = None) -> Recipe:
    """Makes `extractor` and the recipe's own keys agree. Lists add to `base`'s."""
    settings = {**(base or {}), **recipe.extractor}
    try:
        OutageExtractor(settings)
    except ValueError as error:
        raise PibayesError("extractor: {error}", error=error) from error
    if recipe.timezone:
        settings["timezone"] = recipe.timezone
    lists = {
        "holidays": recipe.holidays,
        "workdays": recipe.workdays,
        "urgent_symptoms": recipe.urgent,
    }
    for key, items in lists.items():
        if items:
            settings[key] = list(dict.fromkeys([*settings.get(key, ()), *items]))
    urgent = tuple(settings.get("urgent_symptoms", ()))
    return replace(recipe, extractor=settings, timezone=settings.get("timezone"), urgent=urgent)


def read_log_for(
    model: Model, path: Path, recipe: Recipe, *, keep_urgent: bool = False
) -> tuple[Log, Recipe]:
    """Reads as the model was trained to, as far as that fits this file."""
    if model.kind != "outages":
        raise PibayesError(
            "{name} is a {kind} model. Give one trained with --kind outages, or the shipped "
            "lift-priority.",
            name=model.name,
            kind=model.kind,
        )
    recipe = with_settings(recipe, dict(model.extractor_settings))
    recipe = with_remembered(recipe, model, ("label", "target", "missing", "date_order"))
    trained = model.origin.get("recipe", {})
    table = open_log(path, recipe)
    columns = {
        role: name for role, name in trained.get("column", {}).items() if _has_columns(table, name)
    }
    recipe = replace(
        recipe,
        column=columns | recipe.column,
        same=trained.get("same", {}) | recipe.same,
        importance=trained.get("importance", {}) | recipe.importance,
    )
    if not recipe.only and not recipe.skip:
        only, skip = (_fitting(table, trained.get(key, ())) for key in ("only", "skip"))
        recipe = replace(recipe, only=only, skip=skip)
    return read_log(table, recipe, keep_urgent=keep_urgent), recipe


def _has_columns(table: Table, typed: str) -> bool:
    names = [*table.names, NO_COLUMN, *([] if table.sheets is None else [SHEET])]
    return all(
        part in names or match_column(part, table.names) for part in given_parts(table, typed)
    )


def _fitting(table: Table, pairs: list[str]) -> tuple[str, ...]:
    """Another building's log may use the same heading for other things."""
    return tuple(
        pair
        for pair in pairs
        if match_column(pair.split("=")[0], table.names) and matching_rows(table, pair, "").any()
    )
