"""Words that the month's page and its spreadsheet share."""

from pibayes.base.messages import Message, listed, sentences
from pibayes.watch.record.coverage import AWAY, COVERED, STANDBY
from pibayes.watch.record.month import UNCOVERED, UNKNOWN, Month

WHOLE_SITE = Message("Whole site")
WEARER = Message("Wearer", context="record")
PLACE = Message("Place", context="record")
NOT_NAMED = Message("(not named)")
HELP_CALLS = Message("Calls for help")
MEDIAN_WAIT = Message("Median time to answer")
LONGEST_WAIT = Message("Longest time to answer")
UNANSWERED = Message("No answer", context="record")
ESCALATED = Message("Escalated", context="record")
FALSE_A_DAY = Message("False alarms per wearer-day")
VERDICT_WORDS = {
    "right": Message("Real falls", context="record"),
    "wrong": Message("False alarms", context="record"),
    None: Message("Not yet checked", context="record"),
}
TIME_WORDS = {
    COVERED: Message("Covered", context="record"),
    UNCOVERED: Message("Not covered", context="record"),
    UNKNOWN: Message("Not known", context="record"),
    STANDBY: Message("Standby", context="record"),
    AWAY: Message("Away", context="record"),
}

PERIOD = Message("From {start} to {end} (UTC{offset}).")
SO_FAR = Message("The month is not over.")
SIMULATED = Message("Simulated by the demo: none of these people or falls is real.")
BEGINS = Message("The record begins only on {start}.")
GAP = Message("The watcher was not listening for {hours} hours, so alerts may be missing.")
MISSED = Message("Alerts of any kind that devices raised and the watcher never heard: {count}.")
DELETED = Message("Alerts left out because a wearer's records were deleted: {count}.")
NAMESAKES = Message(
    "Worn in two places at once, and counted as one person: {names}. If they are two people, give "
    "each a name of their own."
)


def period(month: Month) -> Message:
    start, end = month.local(month.start_s), month.local(month.end_s - month.is_over)
    dates = {"start": f"{start:%Y-%m-%d %H:%M}", "end": f"{end:%Y-%m-%d %H:%M}"}
    return sentences([PERIOD.filled(**dates, offset=f"{end:%z}"), "" if month.is_over else SO_FAR])


def gaps(month: Month) -> list[Message]:
    """What the figures leave out."""
    start_s = month.began_s or month.start_s
    hours = round((month.end_s - start_s - month.listening_s) / 3600, 1)
    return [
        *([SIMULATED] if month.is_simulated else []),
        *([BEGINS.filled(start=f"{month.local(start_s):%Y-%m-%d %H:%M}")] if month.began_s else []),
        *([GAP.filled(hours=f"{hours:g}")] if hours else []),
        *([MISSED.filled(count=month.missed)] if month.missed else []),
        *([DELETED.filled(count=month.deleted)] if month.deleted else []),
        *([NAMESAKES.filled(names=listed(month.namesakes))] if month.namesakes else []),
    ]
