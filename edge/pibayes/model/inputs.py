"""The named values that a model takes."""

import sys
from datetime import date
from typing import Any

from pibayes.base.messages import Message
from pibayes.model.dates import Calendar, read_moment
from pibayes.model.document import Node
from pibayes.model.values import fold, read_category, read_number
from pibayes.model.words import split_words

INPUT_TYPES = ("number", "category", "text", "date")
_OWN_KEYS = {"text": ("boilerplate",), "date": ("holidays", "workdays")}


class Input:
    """One column of a row: its type, its plain-language name and its "no value" markers."""

    def __init__(self, node: Node) -> None:
        self.name = sys.intern(node["name"].text())  # A literal key then matches by identity.
        self.type = node["type"].choice(INPUT_TYPES)
        node.allow("name", "type", "title", "unit", "missing", *_OWN_KEYS.get(self.type, ()))
        self.title = node.get("title", self.name).words()
        self.unit = node.get("unit", "").words()
        markers = node.get("missing", []).texts()
        self.missing_keys = frozenset(map(read_category, markers))
        self.missing_numbers = sorted({n for n in map(read_number, markers) if n is not None})
        self.boilerplate = [*filter(None, map(fold, node.get("boilerplate", []).texts()))]
        holidays, workdays = (_days(node.get(key, [])) for key in ("holidays", "workdays"))
        self.calendar = Calendar(sorted(holidays), frozenset(workdays))

    def read(self, raw: Any) -> Any:
        """The value as the tables know it, or None if the cell holds none."""
        if self.type == "number":
            number = read_number(raw)
            return None if number in self.missing_numbers else number
        key = read_category(raw)
        if key is None or key in self.missing_keys:
            return None
        if self.type == "text":
            return split_words(key, self.boilerplate)
        return read_moment(key) if self.type == "date" else key

    def is_blank(self, raw: Any) -> bool:
        """True for an empty cell or a declared marker, as against one that cannot be read."""
        key = read_category(raw)
        return key is None or key in self.missing_keys or read_number(raw) in self.missing_numbers


def _days(node: Node) -> list[date]:
    return [
        (read_moment(item.text()) or item.fail(Message("must be a date such as 2027-10-01"))).day
        for item in node.items()
    ]
