"""What a report is made of. Each block holds plain text and numbers; page.html draws it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeAlias

from pibayes.base.messages import Language, Message


class Cell(NamedTuple):
    text: str
    note: str = ""
    tone: str = ""
    """A CSS class: `right`, `wrong` or `chosen`."""


@dataclass(frozen=True)
class Grid:
    kind: ClassVar[str] = "grid"
    head: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    """The first cell of each row is its heading."""


class Bar(NamedTuple):
    length: float
    """From 0 to 1."""
    text: str


@dataclass(frozen=True)
class Bars:
    kind: ClassVar[str] = "bars"
    rows: Sequence[tuple[str, Sequence[Bar]]]
    series: Sequence[str] = ()
    title: str = ""
    sentence: str = ""


class Line(NamedTuple):
    name: str
    points: Sequence[tuple[float, float]]
    style: str = "plain"
    """Or `dots`, or `guide`."""


@dataclass(frozen=True)
class Chart:
    """Both axes are shares, from zero."""

    kind: ClassVar[str] = "chart"
    x_title: str
    lines: Sequence[Line]
    x_end: float = 1.0


@dataclass(frozen=True)
class Points:
    kind: ClassVar[str] = "points"
    lines: Sequence[str]


Block: TypeAlias = str | Points | Grid | Bars | Chart


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]
    options: str = ""
    """How a command changes what is shown, for a reader who used one."""


def headings(message: Message, language: Language) -> list[str]:
    return message.say(language).split("|")
