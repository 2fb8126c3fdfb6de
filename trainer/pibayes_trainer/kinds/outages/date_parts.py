"""Joins columns of year, month and day, or of hour and minute, into one."""

import re
from collections import defaultdict
from dataclasses import replace

import polars as pl

from pibayes.model.values import fold
from pibayes_trainer.reading import Table
from pibayes_trainer.reading.grid import tidy

_PART = re.compile(
    r"(?P<stem>.*?)[ _(-]*(?:(?P<year>年[份度]?|\b(?:year|yyyy|yr))|(?P<month>月份?|\b(?:month|mm))"
    r"|(?P<day>日期?|\b(?:day|dd))|(?P<hour>[时時]|\bhour)|(?P<minute>分钟?|\bmin(?:ute)?))\)?"
    r"(?P<copy> \([0-9]+\))?"
)
_PARTS = ("year", "month", "day", "hour", "minute")
_WHEN = re.compile(r" ?(?:时间|時間|日期|\bdate|\btime)$")


def with_parts_joined(table: Table) -> Table:
    """“报修时间 年”, “报修时间 月” and “报修时间 日” become “报修日期”."""
    groups: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for name in table.names:
        if found := _PART.fullmatch(fold(name).replace("_", " ")):
            part = next(part for part in _PARTS if found[part])
            groups[_WHEN.sub("", found["stem"]), found["copy"] or ""].setdefault(part, name)
    cells = table.cells
    for (stem, copy), names in groups.items():
        parts = {
            part: tidy(cells[name].cast(pl.String)).str.replace(
                r"(?:\.0+|[年月日号时点分份])+$", ""
            )
            for part, name in names.items()
        }
        if not {"month", "day"} <= parts.keys() or _is_no_day(parts["day"]):
            continue
        is_chinese = not names["day"].isascii()
        joined: dict[str, tuple[pl.Series, tuple[str, ...]]] = {}
        joined["日期" if is_chinese else " date"] = (_days(parts), _PARTS[:3])
        if "hour" in parts and "minute" in parts:
            clocks = parts["hour"] + ":" + parts["minute"].fill_null("0").str.zfill(2)
            joined["时间" if is_chinese else " time"] = (clocks, _PARTS[3:])
        for ending, (values, used) in joined.items():
            first, *rest = old = [names[part] for part in used if part in names]
            name = f"{stem}{ending}{copy}".strip()
            if name in old or name not in cells.columns:
                cells = cells.drop(rest).with_columns(values.alias(first)).rename({first: name})
    return replace(table, cells=cells)


def _is_no_day(cells: pl.Series) -> bool:
    """Such as weekdays, or whole dates."""
    return cells.str.contains("^[0-9]{1,2}$").sum() < cells.count() / 2


def _days(parts: dict[str, pl.Series]) -> pl.Series:
    """A year or month is often written only where it changes."""
    day, month = parts["day"], parts["month"].forward_fill()
    is_named = month.str.contains("[a-z]")
    days = (day + " " + month).zip_with(is_named, month + "月" + day + "日")
    if "year" in parts:
        year = parts["year"].forward_fill()
        days = (days + " " + year).zip_with(is_named, year + "年" + days).fill_null(days)
    return days.fill_null(day)
