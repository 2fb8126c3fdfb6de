"""Turns a table that has been read into typed columns, to train on or to score."""

from pathlib import Path

from pibayes.base.messages import Message as Message
from pibayes.model.scorer import Model
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds import NewRows, TrainerKind
from pibayes_trainer.kinds import Tally as Tally


class TableKind(TrainerKind):
    def read_new_rows(self, model: Model, path: Path, recipe: Recipe) -> NewRows:
        from pibayes_trainer.reading.for_model import model_columns, read_for_model

        table = read_for_model(model, path, recipe)
        columns = {column.name: column.values for column in model_columns(model, table, recipe)}
        cells = zip(*(values.tolist() for values in columns.values()), strict=True)
        rows = (dict(zip(columns, row, strict=True)) for row in cells)
        return NewRows(path.name, [(path.name, rows)], None, table.notices)


KIND = TableKind()
