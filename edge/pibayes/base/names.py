"""Names and paths, as a configuration gives them."""

import re
import unicodedata
from pathlib import Path

from pibayes.base.messages import Message
from pibayes.base.toml_table import TomlTable

# A name becomes one level of a topic, so it can hold no separator or wildcard.
NAME = re.compile(r"\w[\w .-]{0,63}")
NAME_RULE = Message(
    "up to 64 letters, Chinese characters, digits, spaces, dots, hyphens or underscores"
)


def read_name(table: TomlTable, key: str) -> str:
    name = unicodedata.normalize("NFC", table.text(key))
    if not NAME.fullmatch(name):
        raise table.error(
            key, Message("cannot be {name!r}. Use {rule}.", name=name, rule=NAME_RULE)
        )
    return name


def locate(text: str, folder: Path) -> Path:
    return Path.home() / text[2:] if text.startswith("~/") else folder / text
