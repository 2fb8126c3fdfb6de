"""Training and evaluation for the `table` kind."""

from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.model.scorer import Model
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.table.repeats import digest_values, holds_values
from pibayes_trainer.kinds.table.training import build_dataset
from pibayes_trainer.reading import read_table
from pibayes_trainer.reading.for_model import labelled_dataset, read_for_model, with_remembered
from pibayes_trainer.validation.assessment import assess_model, train_and_assess
from pibayes_trainer.validation.study import Outcome
from pibayes_trainer.writing.model_file import describe_data


def train(recipe: Recipe) -> tuple[dict[str, Any], Outcome]:
    if len(recipe.data) != 1:
        raise PibayesError(
            "a table model trains on one file. Put quotes around a path that has spaces."
        )
    path = recipe.data[0]
    table = read_table(path, recipe, [recipe.label] if recipe.label else [])
    dataset, recipe = build_dataset(table, recipe)
    notices, source = table.notices, describe_data(path.name, len(dataset), [path.read_bytes()])
    del table  # Its text takes more memory than the dataset.
    document, outcome = train_and_assess(dataset, recipe, notices, with_profiles=True)
    source["values_sha256"] = digest_values(dataset, Model(document).inputs)
    return document | {"origin": document.get("origin", {}) | {"data": [source]}}, outcome


def evaluate(model: Model, data: Path, recipe: Recipe) -> Outcome:
    recipe = with_remembered(recipe, model, ("label", "missing"))
    table = read_for_model(model, data, recipe)
    dataset = labelled_dataset(model, table, recipe)
    assessed = assess_model(model, dataset, recipe)
    outcome = Outcome(assessed.scores, [*assessed.summary, *table.notices])
    digest = describe_data(data.name, len(dataset), [data.read_bytes()])["sha256"]
    if any(
        entry["sha256"] == digest
        or holds_values(dataset, model.inputs, entry.get("rows", 0), entry.get("values_sha256", ""))
        for entry in model.origin.get("data", [])
    ):
        return outcome.on_training_data()
    return outcome
