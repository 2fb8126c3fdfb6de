"""What a header says of motion: which columns, from which of a phone's sensors, in which units."""

import math
import re
import unicodedata
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.wire.base import UNITS_PER_SECOND, WireSettings
from pibayes.wire.csv_lines import find_column
from pibayes.wire.recording import MOTION_COLUMNS, Header

_SENSOR_LOGGER_CLOCK = "seconds_elapsed"
"""Its `time` is the same clock, in more digits than a float or a spreadsheet keeps."""
_CLOCKS = ("secondselapsed", "t", "time", "timestamp", "datetime", "时间")
_UNIT = re.compile(r"(.+?)(?: ?[(\[]([^()\[\]]*)[)\]]|[ _](s|ms|us|ns|g|mg))")
_SPELLINGS = {"sec": "s", "seconds": "s", "μs": "us", "m/s^2": "m/s2", "m/s/s": "m/s2"}
_ACCELEROMETER = re.compile(r"a|acc|accel|acceleration|accelerometer|加速度")
_OTHER_SENSORS = ("gyro", "magnet", "orientation")

GIVE_COLUMNS = Message(
    "Start the file with a header that names them, or give its own headings as --columns "
    "TIME,X,Y,Z (in an index, under columns)."
)
GIVE_TIME_UNIT = Message(
    "If time is not in seconds, give --time-unit ms, us or ns (in an index, under time_unit)."
)
GIVE_ACCEL_UNIT = Message(
    "If acceleration is not in g, give --accel-unit m/s2 or mg, or --counts-per-g (in an index, "
    "under accel_unit or counts_per_g)."
)


class Sensor(IntEnum):
    """In order of preference."""

    WITH_GRAVITY = 0
    ACCELEROMETER = 1
    """Has gravity in it, unless it is Sensor Logger's."""
    UNNAMED = 2
    WITHOUT_GRAVITY = 3
    GRAVITY = 4


@dataclass(frozen=True, slots=True)
class Layout:
    """What the user says of a recording. It overrules the header."""

    columns: tuple[str, ...] = ()
    """The headings of t, ax, ay and az."""
    time_unit: str | None = None
    accel_unit: str | None = None
    counts_per_g: float | None = None

    def __post_init__(self) -> None:
        names = {name.lower() for name in self.columns if name}
        if self.columns and not len(names) == len(self.columns) == len(MOTION_COLUMNS):
            raise PibayesError(
                "columns must be four different headings, with commas between: those of the "
                "time, x, y and z"
            )
        if self.counts_per_g is not None and not 0 < self.counts_per_g < math.inf:
            raise PibayesError("counts_per_g must be a number above 0")
        self.settings("s", "g")

    def settings(self, time_unit: str, accel_unit: str) -> WireSettings:
        """Takes the units to go by where the user gave none."""
        return WireSettings(
            number_columns=frozenset(MOTION_COLUMNS),
            time_unit=self.time_unit or time_unit,
            accel_unit=self.accel_unit or (None if self.counts_per_g else accel_unit),
            counts_per_g=self.counts_per_g,
        )


def split_headings(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in re.split("[,;，；、]", text)) if text else ()


class Axes(NamedTuple):
    """The clock and the three axes of one sensor."""

    sensor: Sensor
    headings: tuple[str, ...]


def find_axes(names: list[str], file_name: str, layout: Layout) -> list[Axes]:
    """Each sensor that these column names hold in full."""
    given = layout.columns or MOTION_COLUMNS
    if all(find_column(name, names) for name in given):
        return [Axes(Sensor.WITH_GRAVITY, given)]
    if layout.columns:
        return []
    words = {name: _split_unit(name)[0] for name in names}
    clocks = (name for clock in _CLOCKS for name in names if words[name] == clock)
    if (clock := next(clocks, None)) is None:
        return []
    by_word: dict[str, dict[str, str]] = {}
    for name, word in words.items():
        if word.endswith(("x", "y", "z")):
            by_word.setdefault(word[:-1], {})[word[-1]] = name
    return [
        Axes(sensor, (clock, axes["x"], axes["y"], axes["z"]))
        for word, axes in by_word.items()
        if len(axes) == 3 and (sensor := _sensor(word, file_name)) is not None
    ]


def _sensor(word: str, file_name: str) -> Sensor | None:
    """Above a bare x, y and z, both apps let the file's name say which sensor it is."""
    name = word or _letters(file_name.partition(".")[0]).rstrip("0123456789")
    if name.startswith("totalacceleration"):
        return Sensor.WITH_GRAVITY
    if name.startswith(("linearacc", "useracc")):
        return Sensor.WITHOUT_GRAVITY
    if _ACCELEROMETER.fullmatch(name):
        return Sensor.ACCELEROMETER
    if name == "gravity":
        return Sensor.GRAVITY
    return None if word or name.startswith(_OTHER_SENSORS) else Sensor.UNNAMED


def is_sensor_logger(header: Header) -> bool:
    return bool(find_column(_SENSOR_LOGGER_CLOCK, header.names))


def read_units(header: Header, axes: Axes, layout: Layout) -> WireSettings:
    """Where nobody states a unit it is seconds or g, and the caller must see that it fits."""
    time_unit, *accel_units = (_split_unit(name)[1] for name in axes.headings)
    if any(mark in time_unit for mark in ":-/"):
        time_unit = ""  # A date's pattern, such as hh:mm:ss.
    usual = "m/s2" if is_sensor_logger(header) and axes.headings != MOTION_COLUMNS else "g"
    accel_unit = "/".join(sorted({unit or usual for unit in accel_units}))
    try:
        return layout.settings(time_unit or "s", accel_unit)
    except PibayesError as error:
        is_time = not layout.time_unit and time_unit not in ("", *UNITS_PER_SECOND)
        raise PibayesError(
            "{path}: the unit of the column {name!r} is not known. {cure}",
            path=header.file.path,
            name=axes.headings[0 if is_time else 1],
            cure=GIVE_TIME_UNIT if is_time else GIVE_ACCEL_UNIT,
        ) from error


def _split_unit(heading: str) -> tuple[str, str]:
    """A heading's letters and its unit: `Acc_X (m/s²)` gives `accx` and `m/s2`."""
    heading = unicodedata.normalize("NFKC", heading[:100]).lower()
    if not (match := _UNIT.fullmatch(heading)):
        return _letters(heading), ""
    unit = (match[2] or match[3] or "").replace(" ", "")
    return _letters(match[1]), _SPELLINGS.get(unit, unit)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
