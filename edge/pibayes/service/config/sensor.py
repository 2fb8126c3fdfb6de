"""The `[[sensor]]` tables."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.base.names import locate, read_name
from pibayes.base.toml_table import TomlTable
from pibayes.kinds import SITE_KEYS, find_kind

MAX_STANDBY_MINUTES = 16 * 60
_TOPIC = re.compile(r"((\+|[^/+#]*)/)*(\+|#|[^/+#]*)")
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
    port: str
    """Empty if the readings come from `topic`."""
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
    topic: str | None = None
    site: Mapping[str, Any] = field(default_factory=dict)
    """The keys that belong to a kind, such as `course_m`. Any may be absent."""


def read_sensors(top: TomlTable, folder: Path) -> tuple[SensorConfig, ...]:
    keys = ("name", "place", "port", "topic", "baud", "models", "heartbeat_s", "standby")
    wire_keys = ("format", "columns", "time_unit", "accel_unit", "rate_hz")
    site_keys = tuple(key for own in SITE_KEYS.values() for key in own)
    sensors: list[SensorConfig] = []
    for table in top.tables("sensor", keys + wire_keys + site_keys):
        sensor = _read_sensor(table, folder)
        for key in ("name", "port", "topic"):
            value = getattr(sensor, key)
            if value and any(value == getattr(other, key) for other in sensors):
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
    return SensorConfig(
        name=read_name(table, "name"),
        port="" if "topic" in table else str(locate(table.text("port"), folder)),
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
        topic=_read_topic(table),
        site=_read_site(table),
    )


def _read_topic(table: TomlTable) -> str | None:
    if "topic" not in table:
        return None
    if "port" in table:
        raise table.error("topic", Message('cannot go with "port". Give one of them.'))
    topic = table.text("topic")
    if len(topic) > 200 or not topic.isprintable() or not _TOPIC.fullmatch(topic):
        raise table.error(
            "topic", Message('cannot be {topic!r}. Use one such as "lifts/events".', topic=topic)
        )
    return topic


def _read_site(table: TomlTable) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, keys in SITE_KEYS.items():
        if any(key in table for key in keys) and (site := find_kind(name).site):
            values |= site.read(table)
    return values


def _read_standby(table: TomlTable) -> tuple[Period, ...]:
    try:
        texts = table.names("standby", ())
    except PibayesError:
        texts = (table.text("standby"),)
    periods = []
    for text in texts:
        numbers = (
            [int(part) for part in match.groups()] if (match := _PERIOD.fullmatch(text)) else []
        )
        period = (
            Period(numbers[0] * 60 + numbers[1], numbers[2] * 60 + numbers[3]) if numbers else None
        )
        if period is None or not period.minutes_left(period.start):
            raise table.error(
                "standby",
                Message('cannot be "{text}". Give two times, as in "22:00-06:30".', text=text),
            )
        periods.append(period)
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
