"""Why a fault stands where it does, in the words of the list, the queue and the alerts.

Each reason is something that moves the fault in `repair_order`, so none argues the other way.
"""

from collections.abc import Sequence

from pibayes.base.kind import Row
from pibayes.base.messages import Message
from pibayes.kinds.outages.history import DAY_S, HOUR_S, LONG_H, Past
from pibayes.kinds.outages.repair_order import predicts_length
from pibayes.model.scorer import Model

ONLY_LIFT = Message("the building's only lift")
_ORDINARY = Message("an ordinary fault, placed by the model's estimate")
_ORDINARY_BY_LENGTH = Message("an ordinary fault, placed by its chance of a long repair")
_ORDINALS = {
    3: Message("third"),
    4: Message("fourth"),
    5: Message("fifth"),
    6: Message("sixth"),
    7: Message("seventh"),
    8: Message("eighth"),
    9: Message("ninth"),
    10: Message("tenth"),
}
_MAX_SYMPTOM_CHARACTERS = 30
_FEWEST_FOR_USUALLY = 3


def explain(
    row: Row,
    model: Model,
    is_flagged: bool | None,
    importance: float = 0.0,
    waited_s: float = 0.0,
    *,
    is_doubtful: bool = False,
) -> list[Message]:
    """The weightiest first. `is_flagged` is the model's answer, and None if it has none.

    A doubtful row is not called ordinary: its doubt is its reason.
    """
    reasons = [row.urgency] if row.urgency else []
    is_only = ONLY_LIFT in row.notes
    if importance < 0:
        reasons.append(Message("you marked this lift as less important"))
    elif is_only:
        reasons.append(ONLY_LIFT)
    elif importance:
        reasons.append(Message("you marked this lift as important"))
    if waited_s > LONG_H * HOUR_S:
        reasons.append(Message("waiting {time}", time=duration(waited_s)))
    if is_flagged is None:
        reasons.append(Message("the model could not score it"))
    elif is_flagged:
        reasons.append(_why_flagged(row, model))
    reasons += [note for note in row.notes if note != ONLY_LIFT]
    if reasons or is_doubtful:
        return reasons
    return [_ORDINARY_BY_LENGTH if predicts_length(model) else _ORDINARY]


def _why_flagged(row: Row, model: Model) -> Message:
    if predicts_length(model):
        return row.story or Message("the model expects a longer repair than usual")
    return Message("the model's warning: {label}", label=model.class_titles[model.alert_label])


def recurring(number: int, symptom: str) -> Message:
    """Not "this month", which would be untrue of an alert that is read in the next."""
    words = " ".join(symptom.split())
    if len(words) > _MAX_SYMPTOM_CHARACTERS:
        words = words[:_MAX_SYMPTOM_CHARACTERS] + "…"
    if ordinal := _ORDINALS.get(number):
        return Message("{ordinal} report of “{symptom}” in 30 days", ordinal=ordinal, symptom=words)
    return Message("“{symptom}” {number} times in 30 days", symptom=words, number=number)


def sign_of_long_repair(past: Past) -> Message | None:
    """Only what the log itself shows."""
    if _are_usually_long(past.symptom_repairs_h):
        return Message("faults like this usually take over 8 hours")
    if _are_usually_long(past.unit_repairs_h):
        return Message("this lift's repairs usually take over 8 hours")
    if past.unit_repairs_h and (last_h := past.unit_repairs_h[-1]) > LONG_H:
        return Message("an earlier repair of this lift took {time}", time=duration(last_h * HOUR_S))
    return None


def _are_usually_long(repairs_h: Sequence[float]) -> bool:
    long = sum(hours > LONG_H for hours in repairs_h)
    return len(repairs_h) >= _FEWEST_FOR_USUALLY and 2 * long > len(repairs_h)


def duration(seconds: float) -> Message:
    """Rounded down, so that it never claims more than has passed."""
    days, hours = int(seconds // DAY_S), int(seconds // HOUR_S)
    if days > 1:
        return Message("{count} days", context="waited", count=days)
    if days:
        return Message("1 day", context="waited")
    if hours > 1:
        return Message("{count} hours", context="waited", count=hours)
    return Message("{count} min", context="waited", count=int(seconds // 60))
