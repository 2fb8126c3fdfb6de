"""What staff did about a visit, and when its visitor is due again."""

from datetime import datetime, timedelta
from typing import Any

from pibayes.alerts.alert import iso_time
from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, text_field
from pibayes.base.messages import listed
from pibayes.features.walk_test.visit import Visit

ACTIONS = ("talked", "exercises", "referred", "family", "declined")
DUE_AFTER = {"high": timedelta(days=90), "medium": timedelta(days=182), "low": timedelta(days=365)}
"""A visit with no band counts as low here."""
_RANKS = {"medium": 1, "high": 2}


def due_time(visit: Visit) -> str:
    return iso_time(datetime.fromisoformat(visit["time"]) + DUE_AFTER[visit["band"] or "low"])


def is_done(visit: Visit) -> bool:
    return bool(visit.get("follow_up")) and not visit["follow_up"]["is_outdated"]


def read_what_was_done(request: Request) -> dict[str, Any]:
    actions, note = request.get("actions") or [], text_field(request, "note", "")
    if not isinstance(actions, list) or any(action not in ACTIONS for action in actions):
        raise PibayesError("actions must list some of: {actions}", actions=listed(ACTIONS))
    if not actions and not note:
        raise PibayesError("say what was done, with actions or a note")
    return {
        "actions": [action for action in ACTIONS if action in actions],
        "note": " ".join(note.split()),
        "by": text_field(request, "by", "staff"),
    }


def with_follow_up_of(visit: Visit, stored: Visit) -> Visit:
    """What was done is kept, but it does not answer what was found afterwards."""
    done = stored.get("follow_up")
    if done and any(now > then for now, then in zip(_worry(visit), _worry(stored), strict=True)):
        done = done | {"is_outdated": True}
    return visit | {"follow_up": done}


def _worry(visit: Visit) -> tuple[int, bool, int]:
    return (
        _RANKS.get(visit["band"], 0),
        visit.get("has_slowed", False),
        len(visit.get("alarms", [])),
    )
