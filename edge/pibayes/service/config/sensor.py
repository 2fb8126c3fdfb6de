"""The `[[sensor]]` tables."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.base.names import locate, read_name
from pibayes.base.toml_table import TomlTable
from pibayes.kinds import SITE_KEYS, find_kind
from pibayes.service.config.sources import SOURCE_KEYS, Advice, read_source

MAX_WEARER_CHARACTERS = 100
MAX_STANDBY_MINUTES = 16 * 60
NO_MOVEMENT_HOURS = 5.0
"""Most sleepers shift every hour or two. Those who cannot are commonly turned every four."""
_DAY_MINUTES = 24 * 60
_TIME = r"\s*([01]?[0-9]|2[0-3]|24(?=[:：]00))[:：]([0-5][0-9])\s*"
_PERIOD = re.compile(f"{_TIME}[-\u2013\u2014~\uff5e]{_TIME}")


class Period(NamedTuple):
    """A part of every day, in minutes from local midnight. It may span midnight."""

    start: int
    end: int

    def minutes_left(self, minute: int) -> int:
        """Zero outside the period."""
        length = (self.end - self.start) % _DAY_MINUTES
        return max(0, length - (minute - self.start) % _DAY_MINUTES)


@dataclass(frozen=True, slots=True)
class SensorConfig:
    name: str
    address: str
    """The value of the key `source`: a port's path, say."""
    models: tuple[str, ...]
    """Shipped models' names, or paths."""
    baud: int = 115200
    format: str = "csv"
    columns: tuple[str, ...] = ()
    time_unit: str = "s"
    accel_unit: str | None = None
    rate_hz: float | None = None
    place: str | None = None
    heartbeat_s: float | None = None
    standby: tuple[Period, ...] = ()
    source: str = "port"
    """One of SOURCE_KEYS."""
    site: Mapping[str, Any] = field(default_factory=dict)
    """The keys that belong to a kind, such as `course_m`. Any may be absent."""
    wearer: str | None = None
    counts_per_g: float | None = None
    no_movement_hours: float = 0.0
    """Zero for no such alert."""

    @property
    def advice(self) -> Advice:
        said = SOURCE_KEYS[self.source].advice
        return Advice(*(words.filled(format=self.format, baud=self.baud) for words in said))

    @property
    def topic(self) -> str | None:
        return self.address if self.source == "topic" else None


def read_sensors(top: TomlTable, folder: Path) -> tuple[SensorConfig, ...]:
    keys = ("name", "wearer", "place", *SOURCE_KEYS, "baud", "models", "heartbeat_s", "standby")
    wire_keys = ("format", "columns", "time_unit", "accel_unit", "counts_per_g", "rate_hz")
    site_keys = ("no_movement_hours", *(key for own in SITE_KEYS.values() for key in own))
    sensors: list[SensorConfig] = []
    for table in top.tables("sensor", keys + wire_keys + site_keys):
        sensor = _read_sensor(table, folder)
        for key, name in (("name", "name"), (sensor.source, "address")):
            if any(getattr(sensor, name) == getattr(other, name) for other in sensors):
                raise table.error(
                    key, Message("is the same as an earlier sensor's. Give each its own.")
                )
        sensors.append(sensor)
    if not sensors:
        raise top.error(
            "sensor", Message("is missing. Add a [[sensor]] table with name, port and models.")
        )
    return tuple(sensors)


def _read_sensor(table: TomlTable, folder: Path) -> SensorConfig:
    models = table.names("models")
    if not models:
        raise table.error(
            "models", Message('is empty. Name at least one, as in models = ["fall"].')
        )
    source, address = read_source(table, folder)
    site, wearer = _read_site(table), _read_wearer(table)
    return SensorConfig(
        name=read_name(table, "name"),
        address=address,
        models=tuple(_locate_model(model, folder) for model in models),
        baud=table.integer("baud", 50, 12_000_000, 115200),
        format=table.text("format", "csv"),
        columns=table.names("columns", ()),
        time_unit=table.text("time_unit", "s"),
        accel_unit=table.text("accel_unit") if "accel_unit" in table else None,
        rate_hz=table.number("rate_hz", 0.001, 10_000) if "rate_hz" in table else None,
        place=table.text("place", "") or None,
        heartbeat_s=table.number("heartbeat_s", 1, 604_800) if "heartbeat_s" in table else None,
        standby=_read_standby(table),
        source=source,
        site=site,
        wearer=wearer,
        no_movement_hours=_read_no_movement(table, wearer, site),
        counts_per_g=table.number("counts_per_g", 0.001, 1e9) if "counts_per_g" in table else None,
    )


def _read_wearer(table: TomlTable) -> str | None:
    name = unicodedata.normalize("NFC", table.text("wearer", ""))
    # Not `isprintable`, which refuses the wide space of Chinese and the joiners of Persian.
    has_control = any(unicodedata.category(letter) in ("Cc", "Zl", "Zp") for letter in name)
    if has_control or len(name) > MAX_WEARER_CHARACTERS:
        raise table.error(
            "wearer",
            Message("must be one line of up to {limit} characters.", limit=MAX_WEARER_CHARACTERS),
        )
    return name or None


def _read_no_movement(table: TomlTable, wearer: str | None, site: Mapping[str, Any]) -> float:
    is_worn_all_day = wearer and not site.get("standby_between_tests")
    hours = table.number("no_movement_hours", 0, 168, NO_MOVEMENT_HOURS if is_worn_all_day else 0)
    if hours and not wearer:
        raise table.error("no_movement_hours", Message('needs a "wearer". Say who wears it.'))
    return hours


def _read_site(table: TomlTable) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, keys in SITE_KEYS.items():
        if any(key in table for key in keys) and (site := find_kind(name).site):
            values |= site.read(table)
    return values


def read_period(table: TomlTable, key: str, text: str) -> Period:
    if match := _PERIOD.fullmatch(text):
        numbers = [int(part) for part in match.groups()]
        period = Period(numbers[0] * 60 + numbers[1], numbers[2] * 60 + numbers[3])
        if period.minutes_left(period.start):
            return period
    raise table.error(
        key, Message('cannot be "{text}". Give two times, as in "22:00-06:30".', text=text)
    )


def _read_standby(table: TomlTable) -> tuple[Period, ...]:
    try:
        texts = table.names("standby", ())
    except PibayesError:
        texts = (table.text("standby"),)
    periods = [read_period(table, "standby", text) for text in texts]
    minutes = sum(any(p.minutes_left(minute) for p in periods) for minute in range(_DAY_MINUTES))
    if minutes > MAX_STANDBY_MINUTES:
        raise table.error(
            "standby",
            Message(
                "covers more than {value} hours a day. Put the start first.",
                value=MAX_STANDBY_MINUTES // 60,
            ),
        )
    return tuple(periods)


def _locate_model(model: str, folder: Path) -> str:
    is_shipped_name = re.fullmatch(r"[\w-]+", model)
    return model if is_shipped_name else str(locate(model, folder))
