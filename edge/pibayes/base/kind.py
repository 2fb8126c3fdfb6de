"""What a kind of model is made of, and what its guard and extractor take and give."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, runtime_checkable

from pibayes.base.faults import Faults
from pibayes.base.messages import Message
from pibayes.base.readings import Readings

if TYPE_CHECKING:
    from pibayes.base.toml_table import TomlTable

Severity = Literal["urgent", "high", "routine"]
Settings = Mapping[str, Any]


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
    time_s: float | None = None
    """When it happened, where `t` does not say. It times a storm of alerts."""
    is_once: bool = False
    """An alert with this row's key, even an answered one, is never raised again."""
    was_told: bool = False
    """It comes back from storage: it is scored, but raises no alert and counts for nothing."""
    error: Exception | None = None
    """What kept its features from being worked out. It is told of, but not scored."""
    story: Message | None = None
    """What happened, in everyday words. In an alert it comes before the model's reasons."""
    head_start: float = 0.0
    """Added to its score where rows wait in a queue."""


class Ending(NamedTuple):
    """What raised the rows with this key is over."""

    key: str
    cause: Literal["restored", "escalated"]


class Update(NamedTuple):
    """What has become of the alert that the row with this `key` and `t` raised."""

    key: str | None
    t: float
    state: str
    after_s: float = 0.0
    """How long after `t` it was reached; infinite if the sensor's clock has started again."""


class Guard:
    """Keeps what cannot be believed from the model. This one believes everything."""

    @property
    def has_judged(self) -> bool:
        """Whether there were enough readings for "no faults" to mean anything."""
        return True

    def feed(self, readings: Readings) -> Readings | None:
        """The readings to extract from now, if any."""
        return readings

    def flush(self) -> Readings | None:
        """The readings that it was holding back."""
        return None

    def screen(self, row: Row) -> Row:
        """The row, with None for each value that cannot be believed."""
        return row

    def note_verdict(self, is_alert: bool) -> None:
        """What the model made of the row that was last screened."""

    def adopt(self, model: Any) -> None:
        """Another model has been installed."""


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


@runtime_checkable
class Follower(Protocol):
    """An extractor that keeps watching after an alert."""

    def follow(self, alerts: Sequence[Row]) -> Sequence[Update]:
        """Call after each `feed`, with those of its rows that raised an alert, if any."""

    def follow_told(self, row: Row) -> None:
        """Also watch after this row, which another extractor found earlier on the present clock."""


class Wording(NamedTuple):
    headline: Message
    advice: Message | None = None
    """Whole sentences that follow the time in an alert's message."""


@dataclass(frozen=True, slots=True)
class Site:
    """A kind's own keys in a `[[sensor]]` table. The table of kinds lists their names."""

    read: Callable[["TomlTable"], Mapping[str, Any]]
    misplaced: Message
    """What to say when a sensor has these keys, and no model of this kind."""


@dataclass(frozen=True, slots=True)
class Kind:
    """All that the runtime needs to know about one kind of model."""

    make_extractor: Callable[[Settings], Extractor]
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
    make_guard: Callable[[Any, Faults, float | None], Guard] = lambda *_: Guard()
    """Takes the model, where to put its faults, and the sensor's `rate_hz` if that is stated."""
    make_parser: Callable[[str, Sequence[str], Any], Any] | None = None
    """Takes a sensor's `format` and `columns`, and the extractor. None for the wire formats."""
    read_file: Callable[[str, Any], Iterable[Readings]] | None = None
    """Takes a path and the extractor. None where `replay` reads a recording."""
    word: Callable[[Row, Any], Wording] | None = None
    """Takes a row and the extractor. None where `headline` says it all."""
    site: Site | None = None
    explain: Callable[[Row, Any, bool | None], Sequence[Message]] | None = None
    """Reasons in place of the model's own, from a row, the model and `Finding.is_flagged`."""
    site_settings: Callable[[Settings, Settings], Settings] = lambda *_: {}
    """From the model's extractor settings, and a sensor's own keys with the device's `timezone`:
    the settings that the site overrules."""
    odds_factor: Callable[[Settings], float] = lambda _: 1.0
    """From a sensor's own keys: what the odds of the model's threshold are multiplied by."""
    remarks: Callable[[Any], Iterable[Message]] = lambda _: ()
    """Takes from the extractor what `replay` should say of attempts that gave no row."""
    nothing_found: Message | None = None
    """What `replay` says of `{seconds}` with no alert. With it, each alert is put in words too."""
    states: Mapping[str, Message] = field(default_factory=dict)
    """The states that its Updates give, and what `replay` says of each."""
    caveat: Callable[[Settings], Message | None] = lambda _: None
    """What `replay` should say of results under these extractor settings."""
    only_model: Message | None = None
    """Why such a model cannot share its sensor with another."""
    alert_prefix: str | None = None
    """Its alerts are keyed `prefix/sensor/row's key`, so that an Ending can close them."""
    scores_visits: bool = False
    """The service measures only during a walk test, and scores the whole visit afterwards."""
    has_repairs: bool = False
    """Its rows are faults, which wait in the repair queue until they are restored."""
    has_dated_events: bool = False
    """Its readings say when they happened, so one that a broker delivers late still counts."""
