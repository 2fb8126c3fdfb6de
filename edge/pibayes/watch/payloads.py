"""Payloads from devices, checked and cut to size. Each reader raises ValueError."""

import json
from typing import Any, NamedTuple

from pibayes.alerts.alert import SEVERITIES, STATES
from pibayes.alerts.lines import format_alert
from pibayes.base.incoming import read_request, text_field
from pibayes.base.messages import Language, Message
from pibayes.base.translations import pick, recall, worded_by
from pibayes.service.health import MAX_NEWS

MAX_PAYLOAD_BYTES = 1_000_000
MAX_KEPT_FIELD_CHARACTERS = 5_000
MAX_KEPT_FIELDS = 40
MAX_SENSORS = 2_000
MAX_TEXT_CHARACTERS = 500
"""With our own words added, this much Chinese still fits WeCom's 2,048 bytes."""


class HeardAlert(NamedTuple):
    id: str
    severity: str
    message: str
    lines: str
    first_device: str
    """The name that its device had when it was raised."""
    state: str | None
    fields: dict[str, Any]


class HeardClosing(NamedTuple):
    id: str
    cause: str
    by: str


class Listing(NamedTuple):
    alerts: list[HeardAlert]
    is_whole: bool
    closings: list[HeardClosing]
    run: str
    outcomes: list[dict[str, Any]]
    """What staff recorded of alerts. Each has an `id` and a `by`."""

    def would_hold(self, severity: str) -> bool:
        """Whether an open alert of this severity is sure to be listed: the least severe are cut."""
        rank = SEVERITIES.index
        return self.is_whole or (
            bool(self.alerts) and rank(self.alerts[-1].severity) > rank(severity)
        )


class HeardSensor(NamedTuple):
    state: str
    problems: Message
    wearer: str
    place: str
    is_resting: bool
    """Away, or on standby."""
    is_untried: bool
    """Its service has just started, and has heard nothing from it yet."""


class HeardHealth(NamedTuple):
    state: str
    problems: Message
    news: list[str]
    run: str
    sensors: dict[str, HeardSensor]

    @property
    def untried(self) -> set[str]:
        return {name for name, s in self.sensors.items() if s.is_untried and not s.is_resting}


def read_alert(payload: bytes, language: Language) -> HeardAlert:
    return _alert(read_request(payload), language)


def read_listing(payload: bytes, language: Language) -> Listing:
    fields = read_request(payload)
    alerts, count = _list(fields.get("alerts")), fields.get("count")
    if type(count) is not int or count < len(alerts):
        raise ValueError("not a list of open alerts")
    return Listing(
        [_alert(alert, language) for alert in alerts],
        count == len(alerts),
        [_closing(closing) for closing in _list(fields.get("closed", []))],
        text_field(fields, "run", ""),
        [_outcome(outcome) for outcome in _list(fields.get("outcomes", []))],
    )


def read_closing(payload: bytes) -> HeardClosing:
    return _closing(read_request(payload))


def read_update(payload: bytes) -> tuple[str, str]:
    """An alert's id and its state."""
    fields = read_request(payload)
    return text_field(fields, "id"), text_field(fields, "state")


def check_queue(payload: bytes) -> None:
    """An empty one clears a device's last."""
    if payload:
        _list(read_request(payload).get("faults"))


def read_health(payload: bytes) -> HeardHealth:
    fields = read_request(payload)
    return HeardHealth(
        text_field(fields, "state"),
        _problems(fields.get("problems"), fields),
        [_text(words) for words in _list(fields.get("news", []))[-MAX_NEWS:]],
        text_field(fields, "run", ""),
        _sensors(fields),
    )


def _sensors(health: dict[str, Any]) -> dict[str, HeardSensor]:
    """An older device gives no sensor a state: its own stands for them all."""
    by_name = health.get("sensors", {})
    if not isinstance(by_name, dict) or len(by_name) > MAX_SENSORS:
        raise ValueError("not a device's sensors")
    return {
        _text(name): HeardSensor(
            text_field(fields, "state"),
            _problems(fields.get("problems"), health),
            _text(fields.get("wearer") or ""),
            _text(fields.get("place") or ""),
            fields.get("away") is True or bool(fields.get("standby_until")),
            fields["state"] == "degraded" and fields.get("readings") == 0,
        )
        for name, fields in by_name.items()
        if isinstance(fields, dict) and "state" in fields
    }


def _problems(sentences: object, health: dict[str, Any]) -> Message:
    if not all(isinstance(each, str) for each in _list(sentences)):
        raise ValueError("not text")
    problems = [recall(each, health) for each in _list(sentences)]
    return worded_by(lambda code: _text(" ".join(each.say(code) for each in problems)))


def _closing(fields: object) -> HeardClosing:
    if not isinstance(fields, dict):
        raise ValueError("not a closing")
    return HeardClosing(
        text_field(fields, "id"), text_field(fields, "cause"), text_field(fields, "by", "")
    )


def _outcome(fields: object) -> dict[str, Any]:
    if not isinstance(fields, dict):
        raise ValueError("not an outcome")
    return fields | {"id": text_field(fields, "id"), "by": text_field(fields, "by", "")}


def _list(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError("not a list")
    return value


def _alert(fields: Any, language: Language) -> HeardAlert:
    try:
        lines = format_alert(fields, language)
    except OverflowError as error:
        raise ValueError("not a probability") from error
    message = _text(fields["message"])
    if whole := pick([fields["message"]], fields):
        # The message may have been cut, and is looked up as it is kept.
        kept = {message: whole[fields["message"]]} | pick(fields["reasons"], fields)
        fields = fields | {"translations": kept}
    return HeardAlert(
        text_field(fields, "id"),
        fields["severity"],
        message,
        lines,
        text_field(fields, "device", ""),
        _state(fields),
        {
            key: value
            for key, value in list(fields.items())[:MAX_KEPT_FIELDS]
            if len(json.dumps([key, value], ensure_ascii=False)) <= MAX_KEPT_FIELD_CHARACTERS
        },
    )


def _state(fields: dict[str, Any]) -> str | None:
    """One that a later release adds is passed over."""
    return fields.get("state") if fields.get("state") in STATES else None


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("not text")
    text = value if len(value) <= MAX_TEXT_CHARACTERS else value[:MAX_TEXT_CHARACTERS] + "…"
    return text.encode("utf-8", "replace").decode("utf-8")
