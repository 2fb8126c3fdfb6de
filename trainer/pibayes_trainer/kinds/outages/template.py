"""An empty fault log for Excel."""

import io
from datetime import datetime

import xlsxwriter

from pibayes.base.messages import Language, Message

_LOG_SHEET, _HELP_SHEET = Message("Faults"), Message("How to fill in")
_TIME = Message("Give the date and the time, such as 2027-03-01 14:30.")
_COLUMNS = (
    (
        Message("Unit"),
        Message("Name each lift the same way every time."),
    ),
    (Message("Reported"), _TIME),
    (
        Message("Symptom"),
        Message(
            "A code or a few words, the same for the same trouble. "
            "Write “trapped” if someone is inside: that always comes first."
        ),
    ),
    (
        Message("Restored"),
        Message("The date and time at which it ran again. Leave it empty until then."),
    ),
    (
        Message("Priority"),
        Message("Optional: high or low, if the model is to learn your own judgement."),
    ),
)
_TIME_PLACES = (1, 3)
_ONE_ROW = Message(
    "Use one row for each fault, and keep the old rows: they are each lift's history."
)


def empty_log(language: Language) -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2026, 1, 1)})  # The same bytes every time.
        log, guide = (book.add_worksheet(s.say(language)) for s in (_LOG_SHEET, _HELP_SHEET))
        bold = book.add_format({"bold": True, "bg_color": "#DDE6F0"})
        # As text, a lift called 1-2 does not turn into a date.
        text, time = (book.add_format({"num_format": f}) for f in ("@", "yyyy-mm-dd hh:mm"))
        guide.set_column(0, 0, 130)
        guide.write_string(0, 0, _ONE_ROW.say(language), bold)
        rule = {"validate": "date", "criteria": ">", "value": datetime(1990, 1, 1)}
        for place, (heading, advice) in enumerate(_COLUMNS):
            log.set_column(place, place, 24, time if place in _TIME_PLACES else text)
            log.write_string(0, place, heading.say(language), bold)
            colon = Message(": ").say(language)
            guide.write_string(place + 1, 0, heading.say(language) + colon + advice.say(language))
            if place in _TIME_PLACES:
                warning = {"error_message": _TIME.say(language), "error_type": "warning"}
                log.data_validation(1, place, 100_000, place, rule | warning)
        log.freeze_panes(1, 0)
    return content.getvalue()
