"""The jobs' messages, for a reader who typed no command and knows no work folder."""

import logging
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.messages import Message
from pibayes_trainer.base.recipe import Recipe

_PLACE_KEYS = ("field", "row", "column")
_SENTENCE = re.compile(r"(?s).+?(?:\.\s+|[。\n]|$)")
_OPTION_NAMES = "|".join(
    [*(key.name.replace("_", "-") for key in fields(Recipe)), "force", "test", "weight", "cases-of"]
)
_OPTION = re.compile(rf"(?<![a-z-])--({_OPTION_NAMES})(?![a-z-])|pibayes-trainer [a-z]")


def for_page(message: Message, work: Path) -> dict[str, str]:
    folders = re.compile(rf"{re.escape(str(work))}[/\\]\w+[/\\]")
    return {
        language: _without_options(folders.sub("", text))
        for language, text in message.in_every_language().items()
    }


def _without_options(text: str) -> str:
    kept = [sentence for sentence in _SENTENCE.findall(text) if not _OPTION.search(sentence)]
    return "".join(kept).strip() or _OPTION.sub(lambda found: found[1] or found[0], text)


def describe_problem(error: BaseException) -> dict[str, Any]:
    if isinstance(error, PibayesError):
        # The option that would mend it on a command line is the field that mends it here.
        option = _OPTION.search(str(error))
        field = {"field": option[1].replace("-", "_")} if option and option[1] else {}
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
