"""The urgent alerts, as the panel that covers a page shows them to staff and to passers-by."""

from collections.abc import Mapping, Sequence
from typing import Any

from pibayes.alerts.naming import name_scene
from pibayes.base.messages import LANGUAGES, Language, Message
from pibayes.base.translations import pick, recall, translate, worded_by

ALARM = Message("Alerts may be missed: {where}. Staff can sign in to read why.")

_FIELDS = ("id", "label", "message", "wearer", "place", "state", "time")


def emergency_views(urgent: Sequence[Mapping[str, Any]], language: Language) -> dict[str, Any]:
    """`urgent` has the newest first. The page's process picks one view for each caller."""
    if not urgent:
        return {"emergency": None, "unnamed_emergency": None}
    first = min(urgent, key=_can_wait)
    # The button acknowledges the oldest, so that one must be on the screen too.
    second = urgent[0] if first is urgent[-1] else urgent[-1]
    named = {key: first.get(key) for key in _FIELDS}
    named |= {
        "count": len(urgent),
        "other_message": second["message"],
        "other_time": second.get("time"),
        "translations": pick([first["message"], second["message"]], first, second),
    }
    words = [_without_wearer(first), _without_wearer(second)]
    unnamed = named | {
        "wearer": None,
        "message": words[0].say(language),
        "other_message": words[1].say(language),
        "translations": translate(words, language),
    }
    return {"emergency": named, "unnamed_emergency": unnamed}


def only_the_count(emergency: Mapping[str, Any]) -> dict[str, Any]:
    """Enough for a locked board to sound. An id is random, and tells a new alert from the last."""
    kept = {key: emergency[key] for key in ("id", "count")}
    return dict.fromkeys(_FIELDS) | {"message": "", "other_message": ""} | kept


def _can_wait(alert: Mapping[str, Any]) -> bool:
    """Beside someone who may still be on the floor."""
    return alert.get("state") == "up_again" or alert.get("label") == "alarm"


def _without_wearer(alert: Mapping[str, Any]) -> Message:
    message = recall(str(alert["message"]), alert)
    is_alarm = alert.get("label") == "alarm"  # A watcher's own, which may name several wearers.
    if not (alert.get("wearer") or is_alarm):
        return message
    named, unnamed = (
        name_scene(alert.get("device") or "", alert.get("sensor"), wearer, alert.get("place"))
        for wearer in (alert.get("wearer"), None)
    )
    if is_alarm:
        return ALARM.filled(where=unnamed if alert.get("device") else "pibayes")

    def say(language: Language) -> str:
        text = message.say(language)
        for spoken in LANGUAGES:
            if named.say(spoken) in text:
                return text.replace(named.say(spoken), unnamed.say(spoken))
        return unnamed.say(language)

    return worded_by(say)
