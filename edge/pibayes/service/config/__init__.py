"""The service's configuration file, as docs/configuration.md describes it."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from pibayes.base.messages import LANGUAGES, Language, Message
from pibayes.base.names import locate, read_name
from pibayes.base.toml_table import MAX_FILE_BYTES, TomlTable, read_toml
from pibayes.service.config.gpio import read_gpio
from pibayes.service.config.kiosk import KioskConfig, read_kiosk
from pibayes.service.config.mqtt import MqttConfig, read_mqtt
from pibayes.service.config.sensor import SensorConfig, read_sensors

__all__ = ["Config", "MqttConfig", "SensorConfig", "load_config"]

INSTALLED_CONFIG = Path("/etc/pibayes/pibayes.toml")


@dataclass(frozen=True, slots=True)
class Config:
    path: Path
    device: str
    state_dir: Path
    sensors: tuple[SensorConfig, ...]
    mqtt: MqttConfig = field(default_factory=MqttConfig)
    language: Language = "en"
    timezone: tzinfo | None = None
    """None stands for the system's own."""
    gpio: Mapping[str, int] = field(default_factory=dict)
    """BCM pin numbers, by the key of the part wired to each."""
    home_assistant: bool = True
    kiosk: KioskConfig | None = None
    """None if there is no page."""


def load_config(path: Path) -> Config:
    """Read and check the file. Relative paths in it start from its own folder."""
    keys = (
        "device",
        "state_dir",
        "language",
        "timezone",
        "home_assistant",
        "mqtt",
        "gpio",
        "kiosk",
        "sensor",
    )
    top = TomlTable(read_toml(path), str(path), keys)
    folder = path.absolute().parent
    device = read_name(top, "device")
    state_dir = locate(top.text("state_dir"), folder)
    sensors = read_sensors(top, folder)
    return Config(
        path=path,
        device=device,
        state_dir=state_dir,
        sensors=sensors,
        mqtt=read_mqtt(top, folder),
        language=top.choice("language", LANGUAGES, "en"),
        timezone=read_timezone(top),
        gpio=read_gpio(top, sensors),
        home_assistant=top.flag("home_assistant", True),
        kiosk=read_kiosk(top),
    )


class Whereabouts(NamedTuple):
    """Enough to command a running service."""

    state_dir: Path
    language: Language


def salvage_whereabouts(path: Path) -> Whereabouts | None:
    """From a wrong file. The service outlives a mistake in it, and must stay within reach."""
    lines: list[bytes] = []
    with suppress(OSError), path.open("rb") as file:
        lines = re.findall(
            rb"(?m)^[^\w\n]{0,40}(?:state_dir|language)\b.*", file.read(MAX_FILE_BYTES)
        )
    values: dict[str, object] = {}
    for line in lines:
        with suppress(ValueError, RecursionError):
            values = tomllib.loads(line.decode("utf-8-sig").strip()) | values
    if not isinstance(folder := values.get("state_dir"), str):
        return None
    given = str(values.get("language")).strip().lower()
    language = next((each for each in LANGUAGES if each == given), LANGUAGES[0])
    return Whereabouts(locate(folder.strip(), path.absolute().parent), language)


def read_timezone(top: TomlTable) -> tzinfo | None:
    if "timezone" not in top:
        return None
    from zoneinfo import ZoneInfo

    name = top.text("timezone")
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise top.error(
            "timezone",
            Message('cannot be "{name}". Use a name such as "Asia/Shanghai" or "UTC".', name=name),
        ) from error
