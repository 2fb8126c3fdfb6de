"""Values from devices and people, as the journal keeps them."""

import unicodedata
from datetime import UTC, datetime

from pibayes.alerts.alert import iso_time

MAX_TEXT_CHARACTERS = 1_000
LAST_TIME_S = 2**33


def text(value: object) -> str:
    words = value[:MAX_TEXT_CHARACTERS] if isinstance(value, str) else ""
    return unicodedata.normalize("NFC", words.encode("utf-8", "replace").decode()).strip()


def name_wearer(wearer: object, sensor: object, device: str) -> str:
    """A sensor whose wearer has no name stands for them."""
    return text(wearer) or (f"{text(sensor)} ({device})" if text(sensor) else "")


def seconds(iso: object) -> float | None:
    try:
        moment = datetime.fromisoformat(text(iso))
    except ValueError:
        return None
    return moment.timestamp() if moment.tzinfo and 0 <= moment.timestamp() < LAST_TIME_S else None


def iso(time_s: float) -> str:
    return iso_time(datetime.fromtimestamp(time_s, UTC))
