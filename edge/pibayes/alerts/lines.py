"""An `alert` payload as lines for a terminal."""

import re
from collections.abc import Mapping
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Language, Message
from pibayes.base.terminal import show_controls

SEVERITY_WORDS = {
    "urgent": Message("URGENT"),
    "high": Message("HIGH"),
    "routine": Message("ROUTINE"),
}
# As what was seen, which stays true after a restart or a lost signal has ended the watching.
STATE_WORDS = {
    "still_down": Message("The wearer has not been seen to get up and walk."),
    "up_again": Message("The wearer got up and walked, but may be hurt."),
}
ID = Message("(id {id})")
DETAILS = Message("(probability {probability}, id {id})")
NOT_OPEN = Message("no alert with the id {id!r} is open. Give no id to list them.")
_ALREADY_BY = {
    "acknowledged": Message("Already acknowledged by {by}."),
    "cancelled": Message("Already cancelled by the wearer, {by}."),
}
_ALREADY = {
    "acknowledged": Message("Already acknowledged."),
    "recovered": Message("Already closed: the problem ended."),
    "restored": Message("Already closed: the lift is back in service."),
    "escalated": Message("Already closed: a more serious alert replaced it. Answer that one."),
    "withdrawn": Message("Already closed: it was withdrawn."),
}
_CLOSED = Message("That alert is no longer open.")


def too_late(closing: Mapping[str, Any]) -> PibayesError:
    """For someone who answers an alert that has closed."""
    cause, by = str(closing.get("cause")), closing.get("by")
    if by and cause in _ALREADY_BY:
        return PibayesError(_ALREADY_BY[cause], by=by)
    return PibayesError(_ALREADY.get(cause, _CLOSED))


def format_alert(alert: Mapping[str, Any], language: Language = "en") -> str:
    """A line with the message, then one for each reason. Raises ValueError for a non-alert."""
    try:
        # A lift's figure is about the repair, and would be read as the chance that it is real.
        share = None if alert.get("unit") or alert.get("reported") else alert["probability"]
        details = (ID if share is None else DETAILS).say(
            language, probability=_percent(share or 0), id=alert["id"]
        )
        lines = [
            f"[{SEVERITY_WORDS[alert['severity']].say(language)}] {alert['message']} {details}",
            *(f"  - {reason}" for reason in alert["reasons"] if reason not in alert["message"]),
        ]
        if seen := STATE_WORDS.get(alert.get("state", "")):
            lines.insert(1, f"  - {seen.say(language)}")
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"not an alert: {error}") from error
    return "\n".join(map(printable, lines))


def printable(text: str) -> str:
    """As one line, so that text from the network cannot forge another."""
    return show_controls(re.sub(r"\r?\n|\t", " ", text))


def _percent(probability: float) -> str:
    # Rounding up to 100% would claim a certainty that no model has.
    return ">99%" if probability > 0.99 else f"{probability:.0%}"
