"""The service's configuration file, as docs/configuration.md describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path

from pibayes.base.messages import LANGUAGES, Language, Message
from pibayes.base.names import NAME, NAME_RULE, locate, read_name
from pibayes.base.toml_table import TomlTable, read_toml
from pibayes.service.config.gpio import read_gpio
from pibayes.service.config.kiosk import KioskConfig, read_kiosk
from pibayes.service.config.mqtt import MqttConfig, read_mqtt
from pibayes.service.config.sensor import SensorConfig, read_sensors

__all__ = ["NAME", "NAME_RULE", "Config", "MqttConfig", "SensorConfig", "load_config"]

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
        timezone=_read_timezone(top),
        gpio=read_gpio(top, sensors),
        home_assistant=top.flag("home_assistant", True),
        kiosk=read_kiosk(top),
    )


def _read_timezone(top: TomlTable) -> tzinfo | None:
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
