"""Reads visits, studies and recorded walks for models of the `walks` kind."""

from pibayes.base.messages import Message
from pibayes.model.scorer import Model as Model
from pibayes_trainer.base.recipe import Recipe as Recipe
from pibayes_trainer.kinds import NewRows as NewRows
from pibayes_trainer.kinds import Tally as Tally
from pibayes_trainer.kinds import TrainerKind


class WalksKind(TrainerKind):
    no_drift = Message(
        "{model} scores visitors, who differ from day to day, so it has no drift check. "
        "To see whether it suits yours: pibayes-trainer evaluate MODEL VISITS.csv"
    )
    no_review = Message(
        "{model} cannot learn from a review sheet, which holds only those it flagged. "
        "Train on all visits: pibayes-trainer train VISITS.csv --kind walks --out NEW.json"
    )


KIND = WalksKind()
