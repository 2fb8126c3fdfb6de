"""Numbers as boards' example programs print them, when that is not with plain commas."""

import re
from collections.abc import Sequence

MAX_PRINTED_BYTES = 1024

_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?"
_UNIT = r"(?:\s*+(?:m?g|[mu]?s|m/s(?:\^?2|²|/s)|(?:deg|°|rad)/s|dps|°?c|ut|v|%)(?!\w|\s*[:=]))?"
_PAIR = re.compile(
    rf"([a-z_][\w.]*+)(?:\s*+[(\[][^)\]]*+[)\]])?(?:\s*+[:=]\s*+|\s++)"
    rf"({_NUMBER}|[a-z]++){_UNIT}(?:[\s,;|]++|$)",
    re.ASCII,
)
# `Rotation X: 0.1, Y: ...` must not pass for an acceleration, so no other title is dropped.
_TITLE = re.compile(r"acc(?:el(?:eration|erometer)?)?\b(?!\.)\s*+(?:\([^)\d]*+2?\)\s*+)?[:=]?\s*+")
_AXIS = re.compile(r"(?:a|ac|acc|accel|acceleration)?[_.]?([xyz])")
_CLOCKS = ("time", "timestamp", "ms", "millis", "micros")
_BRACKETS = ("()", "[]", "<>")
_SEPARATORS = re.compile(r"\s*[;|]\s*|\s+")
_DAMAGED = re.compile(rb"^\s*[(\[<]\s*[-+0-9]|[xyz] ?[:=]", re.IGNORECASE)


def split_printed(line: bytes) -> list[str] | dict[str, str]:
    """The values of `(1, 2, 3)` or `1 2 3` in order, or those of `ax:1 ay:2` by their labels."""
    if len(line) > MAX_PRINTED_BYTES:
        return []
    text = line.decode("utf-8-sig", "replace").strip(" \t")
    if title := _TITLE.match(text.lower()):
        text = text[title.end() :]
    if (bare := text.rstrip(",;"))[:1] + bare[-1:] in _BRACKETS:
        text = bare[1:-1].strip(" \t")
    if labelled := _split_labelled(text.lower()):
        return labelled
    if _has_commas_between(text):
        return [field.strip(" \t") for field in text.removesuffix(";").split(",")]
    return _SEPARATORS.split(text.rstrip(";| \t").replace(",", "."))


def by_label(labelled: dict[str, str], names: Sequence[str]) -> list[str]:
    """The value for each name; empty where there is none."""
    usual = {}
    for label, value in reversed(labelled.items()):
        if axis := _AXIS.fullmatch(label):
            usual[f"a{axis[1]}"] = value
        elif label in _CLOCKS:
            usual["t"] = value
    return [labelled.get(name.lower()) or usual.get(name, "") for name in names]


def looks_printed(line: bytes) -> bool:
    return _DAMAGED.search(line) is not None


def _split_labelled(text: str) -> dict[str, str]:
    labelled: dict[str, str] = {}
    place = 0
    while place < len(text):
        # A label comes twice where two lines ran together.
        if not (pair := _PAIR.match(text, place)) or pair[1] in labelled:
            return {}
        labelled[pair[1]], place = pair[2], pair.end()
    # Or else it is a header, with spaces between its names.
    return labelled if any(not value.isalpha() for value in labelled.values()) else {}


def _has_commas_between(text: str) -> bool:
    """Rather than as decimal marks, as in `0,01;0,02;9,79`."""
    has_other = re.search(r"\d\s*[;|\t]\s*[-+\d]", text) is not None
    return "," in text and ("." in text or not has_other)
