"""The `[mqtt]` table."""

import ipaddress
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.base.names import locate
from pibayes.base.toml_table import TomlTable

MqttProtocol = Literal["5", "3.1.1"]
MQTT_PROTOCOLS: tuple[MqttProtocol, ...] = ("5", "3.1.1")
_KEYS = ("host", "port", "protocol", "tls", "ca_file", "username", "password_file")


@dataclass(frozen=True, slots=True)
class MqttConfig:
    host: str = "127.0.0.1"
    port: int = 1883
    protocol: MqttProtocol = "5"
    tls: bool = False
    ca_file: Path | None = None
    """None stands for the system's authorities."""
    username: str | None = None
    password_file: Path | None = None
    """None stands for the systemd credential. The password itself is never kept here."""
    allow_clear_password: bool = False

    def __post_init__(self) -> None:
        is_protected = self.tls or _is_this_machine(self.host)
        if self.username is not None and not (is_protected or self.allow_clear_password):
            raise PibayesError(
                "the password would go to {host} unencrypted. Add tls = true under [mqtt] or, on "
                "a network that you trust, allow_clear_password = true.",
                host=self.host,
            )

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"


def is_host(text: str) -> bool:
    """Whether `text` has the form of a host name or an IP address, with no scheme or port."""
    name = r"[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*\.?"
    ipv6 = r"([0-9A-Fa-f]{0,4}:){2,7}[0-9A-Fa-f]{0,4}(%\w{1,15})?"
    return re.fullmatch(f"{name}|{ipv6}", text) is not None


def _is_this_machine(host: str) -> bool:
    """By its spelling alone: what another name resolves to can change."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def read_mqtt(top: TomlTable, folder: Path) -> MqttConfig:
    table = top.table("mqtt", (*_KEYS, "allow_clear_password", "password"))
    if "password" in table:
        raise table.error(
            "password",
            Message(
                "cannot be kept here. Put it alone in a private file, and name that "
                '"password_file".'
            ),
        )
    default = MqttConfig()
    host = table.text("host", default.host)
    if not is_host(host):
        raise table.error(
            "host", Message('must be only a name or address, such as "192.168.1.20".')
        )
    tls = table.flag("tls", default="ca_file" in table)
    if "ca_file" in table and not tls:
        raise table.error("ca_file", Message("has no use with tls = false. Remove one of them."))
    if "password_file" in table and "username" not in table:
        raise table.error("password_file", Message('needs a "username" beside it.'))
    settings: dict[str, Any] = {
        "port": table.integer("port", 1, 65535, 8883 if tls else default.port),
        "protocol": table.choice("protocol", MQTT_PROTOCOLS, default.protocol),
        "ca_file": _read_path(table, "ca_file", folder),
        "username": table.text("username") if "username" in table else None,
        "password_file": _read_path(table, "password_file", folder),
        "allow_clear_password": table.flag("allow_clear_password", default=False),
    }
    try:
        return MqttConfig(host=host, tls=tls, **settings)
    except PibayesError as error:
        raise PibayesError("{where}: {error}", where=table.where, error=error) from None


def _read_path(table: TomlTable, key: str, folder: Path) -> Path | None:
    return locate(table.text(key), folder) if key in table else None
