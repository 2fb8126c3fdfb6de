"""A lift's name, from one column, several or its sheet, and the names that look alike."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import polars as pl

from pibayes.model.values import fold, read_category
from pibayes_trainer.reading import Table

SHEET = "(sheet)"
"""Stands among headings for the name of a row's sheet."""

_DIGITS = "零一二三四五六七八九"
_NUMERAL = re.compile("([一二三四五六七八九]?)十([一二三四五六七八九]?)|[零一二三四五六七八九]")
_FILLER = re.compile(
    "[电電]梯|[单單]元|[梯号號栋棟幢楼樓座第]"
    r"|(?<![a-z])(?:lift|elevator|car|no|number|block|blk|building|bldg|tower|unit|l(?=\W?\d))(?![a-z])"
)
_BARE = re.compile(r"([0-9]{1,3}|[A-Za-z])(?:\.0+)?")
_SUFFIXES = {"梯": "号梯", "单元|單元": "单元", "[栋楼棟樓]": "栋", "幢": "幢", "座": "座"}


def part_cells(table: Table, part: str) -> pl.Series:
    cells = table.sheets if part == SHEET and table.sheets is not None else table.cells[part]
    return cells.cast(pl.String).str.strip_chars()


def name_lifts(table: Table, parts: Sequence[str], same: Mapping[str, str]) -> list[str | None]:
    """None where the last part, which is the lift itself, is blank."""
    merged = {read_category(other): name for other, name in same.items()}

    def name_of(cells: tuple[str | None, ...]) -> str | None:
        name = cells[-1]
        if name and len(parts) > 1:
            name = " ".join(_labelled(c, part) for c, part in zip(cells, parts, strict=True) if c)
        passed = set()
        while (key := read_category(name)) in merged and key not in passed:
            passed.add(key)
            name = merged[key]
        return name

    rows = list(zip(*(part_cells(table, part) for part in parts), strict=True))
    names = {cells: name_of(cells) for cells in set(rows)}
    return [names[cells] for cells in rows]


def _labelled(cell: str, heading: str) -> str:
    """Three bare numbers would not tell a technician where to go."""
    if heading == SHEET or not (bare := _BARE.fullmatch(unicodedata.normalize("NFKC", cell))):
        return cell
    cell = bare[1]
    if heading.isascii():
        return f"{re.sub(r'(?i)[ _]*(?:no[.]?|number|id|#)$', '', heading)} {cell}".strip()
    return cell + next((end for word, end in _SUFFIXES.items() if re.search(word, heading)), "")


@lru_cache(maxsize=4096)
def likeness(name: str) -> tuple[str, ...]:
    """The same for 1#梯, 一号电梯 and Lift 01. It is ground for asking, never for merging."""
    text = _FILLER.sub(" ", _NUMERAL.sub(_in_digits, fold(name)))
    return tuple(word.lstrip("0") or "0" for word in re.findall(r"\d+|[a-z]+|[^\W_]", text))


def _in_digits(numeral: re.Match[str]) -> str:
    if numeral[1] is None:
        return str(_DIGITS.index(numeral[0]))
    return f"{_DIGITS.index(numeral[1] or '一')}{_DIGITS.index(numeral[2] or '零')}"


def alike_names(names: Iterable[str | None]) -> list[list[str]]:
    """Groups that may each be one lift, with the commonest spelling first."""
    groups: dict[tuple[str, ...], dict[str | None, str]] = defaultdict(dict)
    for name, _ in Counter(filter(None, names)).most_common():
        groups[likeness(name)].setdefault(read_category(name), name)
    return [list(group.values()) for key, group in groups.items() if key and len(group) > 1]
