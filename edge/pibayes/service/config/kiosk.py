"""The table that turns a page on: a device's `[kiosk]`, or a watcher's `[board]`."""

import ipaddress
import re
import socket
from dataclasses import dataclass

from pibayes.base.incoming import MAX_FIELD_CHARACTERS
from pibayes.base.messages import Message
from pibayes.base.toml_table import TomlTable

MAX_STAFF = 500


@dataclass(frozen=True, slots=True)
class KioskConfig:
    host: str = "127.0.0.1"
    port: int = 8080
    staff: tuple[str, ...] = ()
    visitors_on_network: bool = False
    url: str | None = None
    keep_showing: bool = False

    @property
    def link(self) -> str | None:
        """Where a phone finds the staff page, if it can."""
        host = ipaddress.ip_address(self.host)
        if self.url or host.is_loopback:
            return self.url
        by_name = f"{socket.gethostname().lower().partition('.')[0]}.local:{self.port}"
        return f"http://{by_name if host.is_unspecified else self.address}/staff"

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def read_kiosk(top: TomlTable, heading: str = "kiosk") -> KioskConfig | None:
    if heading not in top:
        return None
    keys = ("host", "port", "staff", "visitors_on_network", "keep_showing")
    table = top.table(heading, (*keys, "url") if heading == "board" else keys)
    url = table.text("url") if "url" in table else None
    if url and not re.fullmatch(r"https?://[^\s/]\S*", url):
        raise table.error("url", Message('must be an address, such as "https://192.168.1.20/".'))
    default, staff = KioskConfig(), table.names("staff", ())
    if len(staff) > MAX_STAFF or any(len(name) > MAX_FIELD_CHARACTERS for name in staff):
        raise table.error(
            "staff",
            Message(
                "may hold at most {count} names, each of at most {length} characters.",
                count=MAX_STAFF,
                length=MAX_FIELD_CHARACTERS,
            ),
        )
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
    port = table.integer("port", 1, 65535, default.port)
    on_network, keep_showing = (table.flag(key, False) for key in keys[3:])
    return KioskConfig(str(address), port, staff, on_network, url, keep_showing)
