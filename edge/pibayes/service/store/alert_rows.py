"""Checks a stored alert, and makes a whole one from what is left of a damaged one."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import MISSING, fields
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, NamedTuple, get_args

from pibayes.alerts.alert import SEVERITIES, Alert, Cause, Closing, iso_time
from pibayes.base.messages import Language, Message
from pibayes.base.translations import is_translations, translate
from pibayes.service.store.rows import (
    DECODER,
    Shape,
    checksum,
    having,
    is_count,
    is_number,
    is_object,
    is_text,
    is_time,
    list_of,
    one_of,
    optional,
    read_json,
)

UNREADABLE = Message("An alert is still open.")
PARTLY_READ = Message(
    "{message} Its stored record was damaged, so details may be missing or wrong. Go and check."
)

_ALERT: Shape = {field.name: optional(is_text) for field in fields(Alert)} | {
    "id": is_text,
    "sequence": is_count,
    "device": is_text,
    "label": is_text,
    "probability": optional(lambda value: is_number(value) and 0 <= value <= 1),
    "severity": one_of(*SEVERITIES),
    "time": is_time,
    "clock_synchronised": lambda value: type(value) is bool,
    "t": optional(lambda value: type(value) in (int, float)),
    "reasons": list_of(is_text),
    "features": is_object,
    "message": is_text,
    "translations": optional(is_translations),
}
_DEFAULTS = {field.name: field.default for field in fields(Alert) if field.default is not MISSING}
_CLOSING: Shape = {
    "id": is_text,
    "time": is_time,
    "cause": one_of(*get_args(Cause)),
    "by": optional(is_text),
}
_is_alert, _is_closing = having(_ALERT), having(_CLOSING)
_PAYLOAD_START = re.compile(rb'\{"id": "([0-9a-f]{16})", "sequence": ([0-9]{1,16}), "device": ')
_CLOSING_TEXT = re.compile(
    rb'\{"id": "([0-9a-f]{16})", "time": "[^"]{24}", "cause": [^}]{0,1000}\}'
)
_PAGE_BYTES = 4096


class AlertRow(NamedTuple):
    """As read, so any cell may hold anything."""

    id: Any
    sequence: Any
    payload: Any
    key: Any = None
    broker_accepted: Any = 1
    closing: Any = None
    closing_accepted: Any = 0


def is_sound(row: AlertRow, stored_checksum: int | None) -> bool:
    alert = read_json(row.payload)
    if not (is_object(alert) and _is_alert(_DEFAULTS | alert) and alert.keys() <= _ALERT.keys()):
        return False
    if (row.id, row.sequence) != (alert["id"], alert["sequence"]):
        return False
    if row.broker_accepted not in (0, 1) or not (row.key is None or is_text(row.key)):
        return False
    if row.closing is None:
        is_as_written = stored_checksum in (None, checksum(row.payload))
        return row.closing_accepted == 0 and is_as_written and _can_be_sent(alert)
    closing = read_json(row.closing)
    return _is_closing(closing) and closing["id"] == row.id and row.closing_accepted in (0, 1)


def mend(
    row: AlertRow, stored_checksum: int | None, language: Language, *, trust_columns: bool
) -> AlertRow | None:
    """None for what never was an alert. Without evidence that it was closed, it is open.

    The id and sequence are both in the payload and in columns, which SQLite's indexes vouch for.
    """
    text = _as_text(row.payload)
    read = _readable_fields(text, _ALERT)
    columns = {key: cell for key, cell in zip(("id", "sequence"), row) if _ALERT[key](cell)}  # noqa: B905
    known = read | columns if trust_columns else columns | read
    # A damaged page can lead into another table, whose columns prove nothing.
    if {"sequence", "severity"}.isdisjoint(known if trust_columns else read):
        return None
    alert = _stand_ins(text, language) | _DEFAULTS | known
    ending = _readable_fields(_as_text(row.closing), _CLOSING)
    is_closed = "cause" in ending or (row.closing is not None and row.closing_accepted == 1)
    is_whole = (_DEFAULTS | read).keys() == _ALERT.keys()
    if not is_closed and not (is_whole and stored_checksum in (None, checksum(text))):
        # The damage may be in the translations, so they are not kept.
        warning = PARTLY_READ.filled(message=alert["message"])
        alert |= {"message": warning.say(language), "translations": translate([warning], language)}
    closing = Closing(
        alert["id"],
        ending.get("time", alert["time"]),
        ending.get("cause", "withdrawn"),
        ending.get("by"),
    )
    return AlertRow(
        alert["id"],
        alert["sequence"],
        Alert(**alert).to_json(),
        row.key if is_text(row.key) else None,
        int(row.broker_accepted == 1),
        closing.to_json() if is_closed else None,
        int(is_closed and row.closing_accepted == 1),
    )


def find_in_bytes(content: bytes | bytearray) -> Iterator[AlertRow]:
    """The alerts in a file's bytes, for when SQLite cannot reach them. Each needs `mend`."""
    closings = {found[1]: found[0] for found in _CLOSING_TEXT.finditer(content)}
    for found, following in pairwise([*_PAYLOAD_START.finditer(content), None]):
        assert found is not None
        end = min(following.start() if following else len(content), found.start() + _PAGE_BYTES)
        closing = closings.get(found[1])
        yield AlertRow(
            found[1].decode(),
            int(found[2]),
            bytes(content[found.start() : end]),
            closing=closing,
            closing_accepted=int(closing is not None),
        )


def _stand_ins(text: str, language: Language) -> dict[str, Any]:
    """What is not known to be less than urgent is urgent."""
    return dict.fromkeys(_ALERT) | {
        "id": f"{checksum(text):016x}",
        "sequence": 0,
        "device": "",
        "label": "unknown",
        "severity": "urgent",
        "time": iso_time(datetime.now(UTC)),
        "clock_synchronised": False,
        "reasons": [],
        "features": {},
        "message": UNREADABLE.say(language),
    }


def _readable_fields(text: str, shape: Shape) -> dict[str, Any]:
    """One by one, so that a fault in the JSON costs only the field that it is in."""
    read = {}
    features = range(0)  # A feature may have the name of a field.
    for key in sorted(shape, key=lambda key: key != "features"):
        for found in re.finditer(rf'"{key}":\s*', text):
            if found.start() not in features:
                with suppress(ValueError, RecursionError):
                    value, end = DECODER.raw_decode(text, found.end())
                    features = range(found.end(), end) if key == "features" else features
                    if shape[key](value) and _can_be_sent(value):
                        read[key] = value
                break
    return read


def _as_text(cell: Any) -> str:
    """Bytes that are not UTF-8 become U+FFFD."""
    content = cell.encode("utf-8", "surrogateescape") if isinstance(cell, str) else cell
    return content.decode("utf-8", "replace") if isinstance(content, bytes) else ""


def _can_be_sent(value: Any) -> bool:
    try:
        return is_text(json.dumps(value, ensure_ascii=False, allow_nan=False))
    except (ValueError, RecursionError):
        return False
