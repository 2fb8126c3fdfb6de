"""Which fault an event means, when one lift has several at one time.

That is common where a log has dates alone, or where every building has a "Lift 1".
"""

import re
from collections.abc import Sequence

from pibayes.kinds.outages.history import Fault
from pibayes.kinds.outages.safety import own_words
from pibayes.kinds.outages.safety_zh import SIMPLIFIED
from pibayes.model.values import read_category

MAX_REWORDINGS = 20

_MENDED = (
    "restored?|repaired|fixed|resolved|recovered|clear(?:ed)?|closed|done|completed?|reset|normal"
    "|ok(?:ay)?|running|working|(?:in|to) (?:service|operation)|released|rescued|freed"
    "|[恢修]复|修好|正常|[排解消]除|复位|已处理|已解决|完[成毕]|救出|解救"
)
_FILLER = (
    "the|lift|elevator|car|unit|fault|alarm|service|operation|passengers?|is|was|were|has|been|now"
    "|and|to|back|again|all|returned|电梯|故障|报警|人员|乘客|处理|维修|运行|使用|已经?|了"
)
_ONLY_MENDED = re.compile(rf"(?=.*(?:{_MENDED}))(?:{_MENDED}|{_FILLER}|[\W_])++")


def wording_of(symptom: str | None) -> str | None:
    return read_category(own_words(symptom))


def names_no_fault(wording: str | None) -> bool:
    """A restore's symptom may be empty, or say no more than "back in service"."""
    return wording is None or bool(_ONLY_MENDED.fullmatch(wording.translate(SIMPLIFIED)))


def numbers_meant(event: Fault, known: Sequence[Fault], *, is_live: bool) -> list[int]:
    """Of the `known` faults of its lift and time, or else a new number.

    A gateway may describe an open fault again in new words, if a time of day shows which it is.
    In a log, or once a fault is closed, new words are a new fault.
    """
    if event.restored_s is not None:
        is_general = names_no_fault(event.wording)
        if named := [fault for fault in known if is_general or fault.wording == event.wording]:
            repeated = [fault for fault in named if fault.restored_s == event.restored_s]
            return [fault.number for fault in repeated or named]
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
    """An open fault that is not urgent is escalated; any other has had its last alert."""
    if event.restored_s is None:
        return event.danger > fault.danger and (bool(fault.danger) or fault.restored_s is not None)
    return fault.restored_s is None and fault.danger > event.danger
