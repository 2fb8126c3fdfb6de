"""Tells people what became of a database that could not be used, and what was lost with it."""

from pibayes.base.messages import Language, Message, sentences
from pibayes.service.store.examine import Harm
from pibayes.service.store.salvage import Salvage

WHAT_HAPPENED = {
    Harm.DAMAGED: Message(
        "The database was damaged, and is kept as {kept}. What could be read was carried over. "
        "{losses} Check the card."
    ),
    Harm.NEWER: Message(
        "The database seems to be from a later release of pibayes, or is damaged. It is kept "
        "unchanged as {kept}, and what could be read was carried over. {losses}"
    ),
    Harm.EMPTIED: Message(
        "The database was found emptied or deleted, so a new one was begun. Earlier alerts, "
        "visits and faults may be lost. Check that nobody is still waiting for help."
    ),
}
_TITLES = {
    "alerts": Message("alerts"),
    "faults": Message("lift faults"),
    "visits": Message("visits"),
    "reviews": Message("marked cases"),
    "signals": Message("alerts' signals"),
    "drift": Message("drift counts"),
    "notes": Message("notes (such as a standby)"),
}
_MENDED = Message("Alerts kept in part: {count}.")
_LOST = Message("Lost {title}: {count}.")
_UNREACHED = Message("Some {title} may be lost.")
_NONE_KNOWN = Message("No record is known to be lost.")


def list_losses(salvage: Salvage, language: Language) -> str:
    losses = []
    for table, title in _TITLES.items():
        values = {"title": title.say(language), "count": salvage.spoilt[table]}
        if values["count"]:
            losses.append((_MENDED if table == "alerts" else _LOST).say(language, **values))
        if table in salvage.unreached:
            losses.append(_UNREACHED.say(language, **values))
    return sentences(losses).say(language) or _NONE_KNOWN.say(language)
