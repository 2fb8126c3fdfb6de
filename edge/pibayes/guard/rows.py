"""Leaves a table sensor's bad values out of its rows, and makes one fault of each cause."""

from dataclasses import replace
from itertools import combinations
from typing import Any

from pibayes.base.faults import Faults
from pibayes.base.kind import Guard, Row
from pibayes.base.messages import Message, sentences
from pibayes.guard.columns import ColumnWatch
from pibayes.guard.profile import read_profile
from pibayes.model.scorer import Model

REVIEW_EVERY_ROWS = 4
_JUDGED_AFTER_ROWS = 40
_MAX_NAMED = 8
_MAX_SWAPPED = 32

ADVICE = {
    "impossible": Message(
        "Such values are left out. Mend the sensor, or declare the marker and train again."
    ),
    "stuck": Message("It is left out. Check the sensor."),
    "unit": Message(
        "The unit seems to have changed, so it is left out. Check the sensor's settings."
    ),
    "swapped": Message(
        "These columns seem swapped, so they are left out. Check the order of columns."
    ),
    "range": Message(
        "That may be real, so it is still scored. Check the equipment, and the sensor's unit."
    ),
    "missing": Message("Check the sensor and its wiring."),
    "unseen": Message("The model does not know such values. Check columns and spelling."),
}


class RowGuard(Guard):
    def __init__(self, model: Model, faults: Faults) -> None:
        self._faults = faults
        self.adopt(model)

    def adopt(self, model: Model) -> None:
        """What was wrong for one model may be right for the next."""
        for cause in ADVICE:
            self._faults.set(cause, None)
        self._rows = 0
        self._sound_values: list[Any] | None = None
        self._last_was_alert = False
        self._columns = [
            ColumnWatch(model.inputs[name], expected)
            for name, expected in read_profile(model).items()
        ]

    @property
    def has_judged(self) -> bool:
        return self._rows >= _JUDGED_AFTER_ROWS

    def note_verdict(self, is_alert: bool) -> None:
        self._last_was_alert = is_alert

    def screen(self, row: Row) -> Row:
        values = [row.features.get(column.name) for column in self._columns]
        # An alert that is sent again is no stuck sensor: leaving it out would silence it.
        if self._last_was_alert and values == self._sound_values:
            return row
        bad = [c.name for c, value in zip(self._columns, values, strict=True) if not c.take(value)]
        self._sound_values = None if bad else values
        self._rows += 1
        if self._rows % REVIEW_EVERY_ROWS == 0:
            self._review()
        return replace(row, features={**row.features, **dict.fromkeys(bad)}) if bad else row

    def _review(self) -> None:
        odd = [column for column in self._columns if column.measure()]
        swapped = {
            column
            for first, second in combinations(odd[:_MAX_SWAPPED], 2)
            if first.is_swapped_with(second)
            for column in (first, second)
        }
        for column in self._columns:
            column.conclude(is_swapped=column in swapped)
        if not any(column.has_changed for column in self._columns):
            return
        for column in self._columns:
            column.has_changed = False
        for cause, advice in ADVICE.items():
            named = [column.faults[cause] for column in self._columns if cause in column.faults]
            self._faults.set(cause, sentences([*named[:_MAX_NAMED], advice]) if named else None)
