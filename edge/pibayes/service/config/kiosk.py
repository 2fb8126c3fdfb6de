"""The `[kiosk]` table, which turns the page on."""

import ipaddress
from dataclasses import dataclass

from pibayes.base.messages import Message
from pibayes.base.toml_table import TomlTable


@dataclass(frozen=True, slots=True)
class KioskConfig:
    host: str = "127.0.0.1"
    port: int = 8080

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def read_kiosk(top: TomlTable) -> KioskConfig | None:
    if "kiosk" not in top:
        return None
    table, default = top.table("kiosk", ("host", "port")), KioskConfig()
    host = table.text("host", default.host)
    try:
        address = ipaddress.ip_address(default.host if host.lower() == "localhost" else host)
    except ValueError as error:
        raise table.error(
            "host",
            Message(
                'cannot be "{host}". Use "127.0.0.1" for this device\'s own screen, or '
                '"0.0.0.0" to open the page to the network.',
                host=host,
            ),
        ) from error
    return KioskConfig(str(address), table.integer("port", 1, 65535, default.port))
