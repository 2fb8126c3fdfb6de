"""Lift fault logs: reading them, learning from them, and ranking what is still open."""

from pathlib import Path

from pibayes.base.messages import Message
from pibayes.model.scorer import Model
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds import NewRows, TrainerKind
from pibayes_trainer.kinds import Tally as Tally


class OutagesKind(TrainerKind):
    no_predict = Message(
        "{model} ranks lift faults. Use: pibayes-trainer rank MODEL LOG --out FILE"
    )

    def read_new_rows(self, model: Model, path: Path, recipe: Recipe) -> NewRows:
        from pibayes_trainer.kinds.outages.examples import rows_by_day
        from pibayes_trainer.kinds.outages.settings import read_log_for

        log, recipe = read_log_for(model, path, recipe)
        return NewRows(path.name, rows_by_day(log.faults, recipe), "day", log.notices)


KIND = OutagesKind()
