"""The jobs' messages, for a reader who typed no command and knows no work folder."""

import logging
import re
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.messages import Message
from pibayes_trainer.base.options import as_plain_words, named_key, without_options

_PLACE_KEYS = ("field", "row", "column")


def for_page(message: Message, work: Path) -> dict[str, str]:
    folders = re.compile(rf"{re.escape(str(work))}[/\\]\w+[/\\]")
    return {
        language: folders.sub("", text or as_plain_words(message.say(language)))
        for language, text in without_options(message).in_every_language().items()
    }


def describe_problem(error: BaseException) -> dict[str, Any]:
    if isinstance(error, PibayesError):
        # The option that would mend it on a command line is the field that mends it here.
        field = {"field": key} if (key := named_key(str(error))) else {}
        return field | _place(error.message) | {"words": error.message}
    if isinstance(error, MemoryError):
        return {"words": Message("This computer has too little memory for that file.")}
    if isinstance(error, OSError):
        cause = os_cause(error)
        return {"words": Message("A file could not be read or saved: {cause}", cause=cause)}
    logging.getLogger(__name__).error("Unexpected failure", exc_info=error)
    return {
        "words": Message(
            "Something went wrong in pibayes itself. Your own files are unchanged. "
            "The window that started pibayes has the details."
        )
    }


def _place(value: object) -> dict[str, Any]:
    """A message may be wrapped in others."""
    message = value.message if isinstance(value, PibayesError) else value
    if not isinstance(message, Message):
        return {}
    place = {key: each for inner in message.values.values() for key, each in _place(inner).items()}
    return place | {key: message.values[key] for key in _PLACE_KEYS if key in message.values}
