"""What a sound row of each table is. Nothing else is let into the database at its opening.

The features' tables are here too: a device keeps the rows of a feature that it does not load.
"""

import json
import re
import zlib
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NoReturn, TypeAlias

Test: TypeAlias = Callable[[Any], bool]
Shape: TypeAlias = Mapping[str, Test]

MAX_NUMBER = 2**53
"""Above this, JavaScript cannot tell one whole number from the next."""
_MAX_SNIPPET_BYTES = 2**20
_NOT_UTF_8 = re.compile("[\ud800-\udfff]")


def checksum(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "surrogatepass"))


def is_text(value: Any) -> bool:
    return type(value) is str and (value.isascii() or not _NOT_UTF_8.search(value))


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < MAX_NUMBER


def is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < MAX_NUMBER


def is_object(value: Any) -> bool:
    return type(value) is dict


def is_time(value: Any) -> bool:
    try:
        moment = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return False
    return moment.tzinfo is not None and 1970 <= moment.year < 3000 and is_text(value)


def one_of(*choices: object) -> Test:
    return lambda value: value in choices


def optional(test: Test) -> Test:
    return lambda value: value is None or test(value)


def list_of(test: Test) -> Test:
    return lambda value: type(value) is list and all(map(test, value))


def values_of(test: Test) -> Test:
    return lambda value: type(value) is dict and all(map(test, value.values()))


def having(shape: Shape) -> Test:
    """An object with at least these keys."""
    return lambda value: (
        is_object(value) and all(key in value and test(value[key]) for key, test in shape.items())
    )


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


DECODER = json.JSONDecoder(parse_constant=_refuse)


def read_json(cell: Any) -> Any:
    """None if the cell does not hold JSON."""
    try:
        return DECODER.decode(cell) if is_text(cell) else None
    except (ValueError, RecursionError):
        return None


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
        "slowed": optional(having({"time": is_time, "from_m_s": is_number})),
        "follow_up": optional(
            having(
                dict.fromkeys(("id", "note", "by"), is_text)
                | {"time": is_time, "actions": list_of(is_text), "is_outdated": one_of(True, False)}
            )
        ),
    }
)
_is_review = having(
    dict.fromkeys(("id", "model", "model_version"), is_text)
    | dict.fromkeys(("time", "marked"), is_time)
    | dict.fromkeys(("sensor", "label", "by", "note"), optional(is_text))
    | dict.fromkeys(("probability", "t"), optional(lambda value: type(value) in (int, float)))
    | {"verdict": one_of("wrong", "right", "missed"), "features": optional(is_object)}
)
_is_outcome = having(
    dict.fromkeys(("by", "note", "note_by"), optional(is_text))
    | {"id": is_text, "verdict": one_of("wrong", "right", None)}
    | {"time": is_time, "note_time": optional(is_time)}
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
    added_later = {"slowed": None, "follow_up": None}
    is_visit = is_object(visit) and _is_visit(added_later | visit)
    return is_visit and (visit_id, code) == (visit["id"], visit["code"])


def _is_sound_review(case_id: Any, kept_s: Any, entry: Any, snippet: Any) -> bool:
    has_signal_or_none = snippet is None or _is_snippet(snippet)
    case = read_json(entry)
    return _is_review(case) and case_id == case["id"] and is_number(kept_s) and has_signal_or_none


def _is_sound_outcome(alert_id: Any, entry: Any) -> bool:
    outcome = read_json(entry)
    return _is_outcome(outcome) and alert_id == outcome["id"]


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
    "outcomes": _is_sound_outcome,
    "drift": _is_sound_drift,
    "visits": _is_sound_visit,
    "notes": _is_sound_note,
}
"""Each takes a row's cells. Alerts are never dropped, so they have `alert_rows`."""
