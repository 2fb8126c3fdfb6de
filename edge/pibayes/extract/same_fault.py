"""Which fault an event means, when one lift has several at one time.

That is common where a log has dates alone, or where every building has a "Lift 1".
"""

from collections.abc import Sequence

from pibayes.extract.outage_history import Fault
from pibayes.extract.safety import own_words
from pibayes.model.values import read_category

MAX_REWORDINGS = 20


def wording_of(symptom: str | None) -> str | None:
    return read_category(own_words(symptom))


def numbers_meant(event: Fault, known: Sequence[Fault], *, is_live: bool) -> list[int]:
    """Of the `known` faults of its lift and time, or else a new number.

    A gateway may describe an open fault again in new words, if a time of day shows which it is.
    In a log, or once a fault is closed, new words are a new fault.
    """
    is_restore = event.restored_s is not None
    if is_restore and event.wording is None and known:
        repeated = [fault for fault in known if fault.restored_s == event.restored_s]
        return [fault.number for fault in repeated or known]
    fitting = [fault for fault in known if not _would_hide_danger(event, fault)]
    same = [
        fault
        for fault in fitting
        if event.wording in (None, fault.wording, *fault.rewordings) or fault.wording is None
    ]
    if not same and is_live and event.has_clock:
        same = [fault for fault in fitting if fault.restored_s is None]
    if same:
        return [min(same, key=lambda fault: fault.wording != event.wording).number]
    return [1 + max((fault.number for fault in known), default=-1)]


def reworded(fault: Fault, wording: str | None) -> tuple[str, ...]:
    """Its latest other wordings, so that a late repeat of any of them is known."""
    if wording is None or wording in (fault.wording, *fault.rewordings):
        return fault.rewordings
    return (*fault.rewordings, wording)[-MAX_REWORDINGS:]


def _would_hide_danger(event: Fault, fault: Fault) -> bool:
    if event.restored_s is None:
        return event.is_urgent and not fault.is_urgent and fault.restored_s is not None
    is_open_danger = fault.is_urgent and fault.restored_s is None
    return is_open_danger and not event.is_urgent and event.wording != fault.wording
