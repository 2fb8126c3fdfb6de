"""What every extractor takes and gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

from pibayes.base.messages import Message
from pibayes.base.readings import Readings

Severity = Literal["urgent", "high", "routine"]


@dataclass(frozen=True, slots=True)
class Row:
    """One thing to score, such as an impact."""

    features: Mapping[str, Any]
    t: float | None = None
    """Signal time in seconds, where the source has one."""
    key: str | None = None
    """Rows with one key, within the kind's `merge_window_s` of an alert, belong to that alert."""
    notes: tuple[Message, ...] = field(default=())
    """Reasons that the extractor adds to the model's own."""
    stamp: Mapping[str, Any] = field(default_factory=dict)
    """What names the row where `t` does not, such as a lift's `unit` and `reported`."""
    urgency: Message | None = None
    """Why this is urgent, whatever the model says."""
    suspicion: Message | None = None
    """Why this raises the kind's alert, though too little was measured for the model to score."""


class Ending(NamedTuple):
    """What raised the rows with this key is over."""

    key: str
    cause: Literal["restored", "escalated"]


class Extractor(Protocol):
    """Readings in, rows out, with no I/O and bounded memory."""

    def feed(self, readings: Readings) -> Sequence[Row | Ending]:
        """Take more readings. The rows never depend on how the readings were batched."""

    def flush(self) -> Sequence[Row | Ending]:
        """The signal has ended or stopped: give what there is, and start afresh."""


@runtime_checkable
class Configurable(Protocol):
    """An extractor with settings, which a newly installed model may change."""

    def adopt(self, other: Any) -> None:
        """Take the settings of another extractor of this kind, and keep what is held."""


@dataclass(frozen=True, slots=True)
class Kind:
    """All that the runtime needs to know about one kind of model."""

    make_extractor: Callable[[Mapping[str, Any]], Extractor]
    """Takes the model file's `extractor` settings; raises ValueError if they are wrong."""
    columns: tuple[str, ...]
    """The number columns that its readings must have; none where the model's inputs decide."""
    features: tuple[str, ...] | None
    """The names that its rows hold; None where they are the readings' own."""
    severity: Severity
    headline: Message
    """Opens an alert's message. May use `{label}`."""
    merge_window_s: float = 0.0
    alerts_on_every_row: bool = False
    """Rows without the alert label then raise `routine` alerts."""
