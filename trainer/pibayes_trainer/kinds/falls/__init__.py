"""Training for falls: labelled impacts, simulated variants and scores by recording."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pibayes.base.messages import Message
from pibayes.model.scorer import Model
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds import NewRows, Tally, TrainerKind

_NO_FALLS = Message("Recordings of falls are left out.")


class FallsKind(TrainerKind):
    may_raise_threshold = True

    def tally(self, model: Model, scores: Mapping[str, Any]) -> Tally:
        missed = scores["falls"] - scores["falls_found"]
        wrong = scores["normal"] - scores["normal_quiet"]
        return Tally(scores["falls"], missed, scores["normal"], wrong)

    def read_new_rows(self, model: Model, path: Path, recipe: Recipe) -> NewRows:
        from pibayes_trainer.kinds.falls.examples import CLASSES, extract_index
        from pibayes_trainer.kinds.falls.trainer import ordinary_rows
        from pibayes_trainer.reading.recordings import read_index

        people = ordinary_rows(list(extract_index(read_index(path, CLASSES, None, None))))
        return NewRows(str(path), people.items(), "person", [_NO_FALLS])


KIND = FallsKind()
