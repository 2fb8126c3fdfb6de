"""What a sound row of each table is. Nothing else is let into the database at its opening."""

import zlib
from collections.abc import Callable
from typing import Any

from pibayes.service.store.shapes import (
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
    values_of,
)

_MAX_SNIPPET_BYTES = 2**20

_is_visit = having(
    {
        "id": is_text,
        "time": is_time,
        "code": is_text,
        "measures": values_of(lambda value: type(value) not in (list, dict)),
        "unable": list_of(is_text),
        "alert": optional(is_text),
        "band": one_of("low", "medium", "high", None),
        "probability": optional(is_number),
        "reasons": having({"en": list_of(is_text), "zh": list_of(is_text)}),
        "advice": having({"en": is_text, "zh": is_text}),
    }
)
_is_review = having(
    dict.fromkeys(("id", "model", "model_version"), is_text)
    | dict.fromkeys(("time", "marked"), is_time)
    | dict.fromkeys(("sensor", "label", "by", "note"), optional(is_text))
    | dict.fromkeys(("probability", "t"), optional(lambda value: type(value) in (int, float)))
    | {"verdict": one_of("wrong", "right", "missed"), "features": optional(is_object)}
)
_is_period = having(
    {
        "ended": optional(is_time),
        "rows": is_count,
        "counts": list_of(values_of(lambda count: is_number(count) and count >= 0)),
    }
)
_is_drift = having(
    {
        "model": is_text,
        "model_version": is_text,
        "periods": list_of(_is_period),
        "day_began_s": optional(is_number),
        "day_age_s": is_number,
        "counted": list_of(is_count),
    }
)


def _is_snippet(cell: Any) -> bool:
    inflater = zlib.decompressobj()
    try:
        inflater.decompress(cell, _MAX_SNIPPET_BYTES)
    except (zlib.error, TypeError):
        return False
    return inflater.eof


def _is_sound_visit(visit_id: Any, code: Any, entry: Any) -> bool:
    visit = read_json(entry)
    return _is_visit(visit) and (visit_id, code) == (visit["id"], visit["code"])


def _is_sound_review(case_id: Any, kept_s: Any, entry: Any, snippet: Any) -> bool:
    has_signal_or_none = snippet is None or _is_snippet(snippet)
    case = read_json(entry)
    return _is_review(case) and case_id == case["id"] and is_number(kept_s) and has_signal_or_none


def _is_sound_fault(
    sensor: Any,
    unit: Any,
    reported: Any,
    symptom: Any,
    restored: Any,
    escalated: Any,
    owes_alert: Any,
    number: Any = 0,
    wordings: Any = "",
) -> bool:
    texts = [text for text in (symptom, restored, escalated) if text is not None]
    are_texts = all(map(is_text, (sensor, unit, reported, wordings, *texts)))
    return are_texts and owes_alert in (0, 1) and is_count(number)


def _is_sound_signal(alert_id: Any, kept_s: Any, snippet: Any) -> bool:
    return is_text(alert_id) and is_number(kept_s) and _is_snippet(snippet)


def _is_sound_drift(sensor: Any, place: Any, entry: Any) -> bool:
    return is_text(sensor) and is_count(place) and _is_drift(read_json(entry))


def _is_sound_note(name: Any, entry: Any, stored_checksum: Any) -> bool:
    """Notes have no one shape, so only their checksum can vouch for them."""
    return is_text(name) and is_text(entry) and stored_checksum == checksum(name + entry)


IS_SOUND: dict[str, Callable[..., bool]] = {
    "checksums": lambda alert_id, value: is_text(alert_id) and is_count(value),
    "faults": _is_sound_fault,
    "signals": _is_sound_signal,
    "reviews": _is_sound_review,
    "drift": _is_sound_drift,
    "visits": _is_sound_visit,
    "notes": _is_sound_note,
}
"""Each takes a row's cells. Alerts are never dropped, so they have `alert_rows`."""
