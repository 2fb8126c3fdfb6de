"""An alert and its closing, as they are stored and published."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from pibayes.base.kind import Severity
from pibayes.base.messages import Message
from pibayes.base.translations import Translations

SEVERITIES: tuple[Severity, ...] = ("urgent", "high", "routine")
"""Most severe first."""

Cause = Literal["acknowledged", "cancelled", "recovered", "restored", "escalated", "withdrawn"]

STATES = (None, "still_down", "up_again")
"""What was seen after a fall. An alert only moves forward through these."""


@dataclass(frozen=True)
class Event:
    """What there is to tell. The policy adds the id and the time, which makes it an alert."""

    label: str
    severity: Severity
    headline: Message | str
    sensor: str | None = None
    place: str | None = None
    reasons: Sequence[Message] = ()
    advice: Message | str = ""
    """Whole sentences that follow the time in the message."""
    model: str | None = None
    model_version: str | None = None
    probability: float | None = None
    t: float | None = None
    features: Mapping[str, Any] = field(default_factory=dict)
    unit: str | None = None
    reported: str | None = None
    wearer: str | None = None


@dataclass(frozen=True)
class Alert:
    """The fields of the `alert` topic."""

    id: str
    sequence: int
    device: str
    sensor: str | None
    model: str | None
    model_version: str | None
    label: str
    probability: float | None
    severity: Severity
    time: str
    clock_synchronised: bool
    t: float | None
    reasons: list[str]
    features: Mapping[str, Any]
    place: str | None
    message: str
    unit: str | None = None
    reported: str | None = None
    wearer: str | None = None
    state: str | None = None
    translations: Translations | None = None
    """Of `message` and `reasons`. None in an alert that an earlier release stored."""

    def to_json(self) -> str:
        return json.dumps(vars(self), ensure_ascii=False, allow_nan=False)


class Closing(NamedTuple):
    """The fields of the `closed` topic."""

    id: str
    time: str
    cause: Cause
    by: str | None

    def to_json(self) -> str:
        return json.dumps(self._asdict(), ensure_ascii=False)


class Change(NamedTuple):
    """One step in an alert's life."""

    what: Literal["opened", "repeated", "updated", "closed"]
    alert: Alert
    key: str | None = None
    closing: Closing | None = None


def is_later_state(state: object, than: object) -> bool:
    return state in STATES and (than not in STATES or STATES.index(state) > STATES.index(than))


def iso_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def json_value(value: Any) -> Any:
    """JSON has no NaN; a value that is missing is null."""
    return None if isinstance(value, float) and not math.isfinite(value) else value
