"""The keys that say where a sensor's bytes come from. Each sensor has one of them."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pibayes.base.messages import Message
from pibayes.base.names import locate
from pibayes.base.toml_table import TomlTable

MAX_ADDRESS_CHARACTERS = 200
_TOPIC = r"((\+|[^/+#]*)/)*(\+|#|[^/+#]*)"


class Advice(NamedTuple):
    """What to try, in words that suit what carries the bytes."""

    if_silent: Message
    if_unreadable: Message
    if_damaged: Message


_WIRED = Advice(
    Message("Check its power and cable."),
    Message("Check format, columns and baud (now {format} at {baud})."),
    Message("Bring its receiver closer, or check the cable and baud."),
)
_WIRELESS = Advice(
    Message("Check that it is charged, switched on and in range."),
    Message("Check format and columns (now {format})."),
    Message("Bring it closer, and have it send fewer or shorter readings."),
)


class SourceKey(NamedTuple):
    source_class: str
    """By name, so that a file can be read on a machine that lacks that source's library."""
    pattern: str | None = None
    """What the key's value must match. None stands for a path."""
    example: str = ""
    tidy: Callable[[str], str] = str
    advice: Advice = _WIRELESS


def tidy_bluetooth_address(text: str) -> str:
    """Labels and phone apps also write it in small letters, with hyphens, or with nothing."""
    digits = re.sub(r"[\s:-]", "", unicodedata.normalize("NFKC", text)).upper()
    return ":".join(re.findall("..", digits)) if re.fullmatch("[0-9A-F]{12}", digits) else text


SOURCE_KEYS = {
    "port": SourceKey("pibayes.sources.serial_port:SerialPort", advice=_WIRED),
    "topic": SourceKey("pibayes.sources.topic:TopicSource", _TOPIC, "lifts/events"),
    "ble": SourceKey(
        "pibayes.sources.bluetooth.source:BluetoothSource",
        r"([0-9A-F]{2}:){5}[0-9A-F]{2}",
        "C4:39:0D:12:34:56",
        tidy_bluetooth_address,
    ),
}


def read_source(table: TomlTable, folder: Path) -> tuple[str, str]:
    """The key that a `[[sensor]]` table gives, and its value."""
    key, *others = [key for key in SOURCE_KEYS if key in table] or ["port"]
    if others:
        raise table.error(others[0], Message('cannot go with "{key}". Give one of them.', key=key))
    source = SOURCE_KEYS[key]
    address, pattern, example = source.tidy(table.text(key)), source.pattern, source.example
    if pattern is None:
        return key, str(locate(address, folder))
    is_plain = len(address) <= MAX_ADDRESS_CHARACTERS and address.isprintable()
    if not (is_plain and re.fullmatch(pattern, address)):
        problem = Message('cannot be {address!r}. Use one such as "{example}".')
        raise table.error(key, problem.filled(address=address, example=example))
    return key, address
