"""What every wire format takes and gives."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.model.values import read_category
from pibayes.wire.counted_clock import CountedClock
from pibayes.wire.notices import WearableNotice

FORMAT_MODULES = {
    "csv": "pibayes.wire.csv_lines",
    "jsonl": "pibayes.wire.json_lines",
    "witmotion-11": "pibayes.wire.witmotion",
    "witmotion-20": "pibayes.wire.witmotion",
    "openlog-artemis": "pibayes.wire.openlog_artemis",
    "sensor-logger": "pibayes.wire.sensor_logger",
}
"""Format name to the module whose `make_parser(settings)` reads it."""
PLAIN_FORMATS = ("csv", "jsonl")
"""Those whose `columns` are the models' own names. The others check theirs."""

UNITS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
UNITS_PER_G = {"g": 1.0, "mg": 1e3, "m/s2": 9.80665}
ACCEL_COLUMNS = ("ax", "ay", "az")

# Besides an empty cell: how C, Python and Arduino print a failed measurement.
_NO_VALUE = frozenset({None, "nan", "-nan"})


@dataclass(frozen=True, slots=True)
class WireSettings:
    """How a sensor writes its readings. Wrong settings raise PibayesError."""

    format: str = "csv"
    columns: tuple[str, ...] = ()
    """The values of a line, in order. Empty if the sensor's header is to name them."""
    number_columns: frozenset[str] = frozenset()
    """The columns that must hold numbers. All others stay text."""
    text_columns: frozenset[str] = frozenset()
    """The other columns that are wanted, for a format whose lines name their values."""
    missing_markers: Mapping[str, frozenset[str | None]] = field(default_factory=dict)
    """The number columns that a reading can do without, each with its words for "no value".

    There, such a word, `nan` or an empty cell gives NaN. In any other it spoils the line.
    """
    time_unit: str = "s"
    accel_unit: str | None = None
    """None stands for the format's own."""
    counts_per_g: float | None = None
    """For raw counts, in place of `accel_unit`."""
    rate_hz: float | None = None
    """Makes `t` for a sensor that sends none."""

    def __post_init__(self) -> None:
        _check_choice("format", self.format, FORMAT_MODULES)
        _check_choice("time_unit", self.time_unit, UNITS_PER_SECOND)
        _check_choice("accel_unit", self._accel_unit, UNITS_PER_G)
        if self.counts_per_g is not None and self.accel_unit is not None:
            raise PibayesError("give counts_per_g or accel_unit, not both")
        if self.rate_hz is not None and not 0 < self.rate_hz < math.inf:
            raise PibayesError(
                "rate_hz must be a number above 0, not {rate_hz}", rate_hz=self.rate_hz
            )
        if not all(name.strip() for name in self.columns):
            raise PibayesError("columns has an empty name; give every value of a line a name")
        if repeated := sorted({name for name in self.columns if self.columns.count(name) > 1}):
            raise PibayesError(
                "columns names {names} twice; give each its own name", names=", ".join(repeated)
            )
        missing = sorted(self.needed_columns - set(self.columns))
        if self.columns and missing and self.format in PLAIN_FORMATS:
            cure = Message("; for a sensor with no clock, give rate_hz") if "t" in missing else ""
            raise PibayesError(
                "columns must include {names}{cure}", names=", ".join(missing), cure=cure
            )

    @property
    def needed_columns(self) -> frozenset[str]:
        """The number columns that the sensor itself has to send."""
        return frozenset(self.number_columns) - ({"t"} if self.rate_hz else set())

    @property
    def is_motion(self) -> bool:
        return self.number_columns >= {"t", *ACCEL_COLUMNS}

    @property
    def _accel_unit(self) -> str:
        if self.accel_unit is not None:
            return self.accel_unit
        return "mg" if self.format == "openlog-artemis" else "g"

    def divisor(self, column: str) -> float:
        """What to divide a column's numbers by to get seconds or g."""
        if column == "t":
            return UNITS_PER_SECOND[self.time_unit]
        if column in ACCEL_COLUMNS:
            return self.counts_per_g or UNITS_PER_G[self._accel_unit]
        return 1.0

    def refuse_other_columns(self) -> None:
        """For a format that holds only motion."""
        named = {*self.columns, *self.number_columns, *self.text_columns}
        if others := sorted(named - {"t", *ACCEL_COLUMNS}):
            raise PibayesError(
                "{format} gives only ax, ay and az, not {names}",
                format=self.format,
                names=", ".join(others),
            )

    def refuse_scale(self, own_unit: str) -> None:
        """For a format that has a scale of its own."""
        if self.counts_per_g or self.accel_unit not in (None, own_unit):
            key = "counts_per_g" if self.counts_per_g else "accel_unit"
            raise PibayesError(
                "{format} has a fixed scale; remove {key}", format=self.format, key=key
            )


class Parser(Protocol):
    """Bytes in, readings out, with no I/O and a bounded buffer."""

    readings: int
    """How many readings it has given."""
    clock: CountedClock | None
    """What makes `t`, if the settings give `rate_hz`."""

    @property
    def skipped(self) -> int:
        """How many lines or frames it could not use."""

    @property
    def damaged(self) -> int:
        """How many of those were spoilt readings, rather than status text."""

    def feed(self, chunk: bytes) -> Readings | None:
        """The readings that `chunk` completes, if any. They never depend on the chunking."""

    def take_notices(self) -> list[WearableNotice]:
        """What the wearable has said since the last call, in order. Ask after every `feed`."""

    def reset(self, *, mid_stream: bool = False) -> None:
        """The port was opened, or opened again: forget any unfinished reading.

        Pass `mid_stream` if the sensor was already sending. Its first line is then skipped,
        because `5,0,1` may be the end of `-0.05,0,1` and nothing in the bytes shows it.
        """


@runtime_checkable
class Rescuer(Protocol):
    """A parser for which a line that never ends may still matter."""

    def rescue(self) -> Readings | None:
        """No more bytes are coming for now: give what must not wait for them."""


@runtime_checkable
class Explainer(Protocol):
    """A parser that can tell why bytes give no readings, or too few."""

    problem: Message | None


@runtime_checkable
class Dated(Protocol):
    """A parser whose sensor tells the time of day."""

    @property
    def epoch_s(self) -> float | None:
        """The Unix time at which `t` was 0, by the sensor's clock; None before any reading."""


@runtime_checkable
class Adaptable(Protocol):
    """A parser that reads what its models ask for, which a newly installed model may change."""

    @property
    def names(self) -> tuple[str, ...]:
        """The values that the sensor is known to send; none if that is not known."""

    def adopt(self, other: Any) -> None:
        """Take the settings of another parser of this format, and keep any unfinished line."""


def read_number(text: str, markers: frozenset[str | None] | None) -> float | None:
    """A plain decimal; NaN for "no value" where `markers` allow that; otherwise None."""
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    # float() also takes nan, inf, 1_0 and the digits of other scripts.
    if math.isfinite(number) and "_" not in text and text.isascii():
        return number
    return math.nan if markers is not None and read_category(text) in _NO_VALUE | markers else None


def _check_choice(key: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise PibayesError(
            "{key} must be one of {names}, not {value!r}",
            key=key,
            names=", ".join(choices),
            value=value,
        )
