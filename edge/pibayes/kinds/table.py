"""The `table` kind: every reading is a row."""

import math
from collections.abc import Mapping
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.kind import Kind, Row
from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.guard.rows import RowGuard


class TableExtractor:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        if settings:
            raise PibayesError("a table model has no extractor settings")

    def feed(self, readings: Readings) -> list[Row]:
        rows = []
        for values in zip(*(column.tolist() for column in readings.values()), strict=True):
            features = {
                name: None if isinstance(value, float) and math.isnan(value) else value
                for name, value in zip(readings, values, strict=True)
            }
            t = features.get("t")
            rows.append(Row(features, t if isinstance(t, float) else None))
        return rows

    def flush(self) -> list[Row]:
        return []


KIND = Kind(
    make_extractor=TableExtractor,
    columns=(),
    features=None,
    severity="high",
    headline=Message("Predicted {label}"),
    make_guard=lambda model, faults, _: RowGuard(model, faults),
)
