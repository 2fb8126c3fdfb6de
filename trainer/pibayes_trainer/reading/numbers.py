"""Numbers as people and spreadsheets write them."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from pibayes.base.messages import Message
from pibayes.model.document import MAX_MAGNITUDE
from pibayes_trainer.reading.grid import AmbiguousError, tidy

_CURRENCY = r" ?(?:us\$|hk\$|\p{Sc}|元|\b(?:rmb|cny|usd|eur|gbp)\b) ?"
_UNIT = (
    r"[0-9] ?(s|secs?|seconds|mins?|minutes|h|hrs|hours|days|years|yrs|mm|cm|m|km|m/s|g|kg|ml|mmhg"
    r"|bpm|°c|秒|分钟|小时|天|岁|厘米|米|克|公斤|斤|次|人|度|分)$"
)
_EXPONENT = r"(?:e[+-]?[0-9]+)?"
_WITH_POINT = (
    r"^[+-]?(?:(?:[0-9]+|[1-9][0-9]{0,2}(?:(?:,[0-9]{2})*,[0-9]{3}|[ '’][0-9]{3})+)"
    rf"(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}$"
)
_WITH_COMMA = (
    rf"^[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[. '’][0-9]{{3}})+)(?:,[0-9]+)?|,[0-9]+){_EXPONENT}$"
)


class Numbers(NamedTuple):
    values: pl.Series
    """Float64, null where a cell is empty or holds no number."""
    has_percent: bool = False
    """Whether 12% was read as 0.12."""


def parse_numbers(
    cells: pl.Series, settle: Callable[[str], str | None] = lambda _: None
) -> Numbers:
    """`settle` is asked for the decimal mark, given a value, if the column does not show it.

    Raises AmbiguousError if that gives None.
    """
    plain = cells.cast(pl.Float64, strict=False)
    if plain.null_count() == cells.null_count() and settle("1.234") == ".":
        return Numbers(_finite(plain))
    distinct = cells.drop_nulls().unique(maintain_order=True)
    text = without_unit(tidy(distinct))
    point, comma = _readings(text)
    values = point.fill_null(comma)
    if (unclear := (point != comma).fill_null(False)).any():
        example = distinct.filter(unclear)[0]
        mark = _mark(point, comma) or settle(example)
        if mark is None:
            raise AmbiguousError(
                example,
                Message(
                    "{value!r} may have a decimal mark or a thousands mark. Name the decimal mark "
                    'with --decimal "." or --decimal ","'
                ),
            )
        values = comma.fill_null(point) if mark == "," else values
    is_percent = text.str.contains("%", literal=True) & values.is_not_null()
    # Among 40 and 50, "45%" is 45 with its sign typed out.
    has_percent = is_percent.any() and not (values.filter(~is_percent).abs() > 1).any()
    if has_percent:
        values = (values / 100).round_sig_figs(15).zip_with(is_percent, values)
    if distinct.is_empty():
        return Numbers(plain)
    found = cells.replace_strict(distinct, values, default=None, return_dtype=pl.Float64)
    return Numbers(_finite(found), has_percent)


def without_unit(text: pl.Series) -> pl.Series:
    """Takes off only the commonest, so that 2 min among seconds stays unread."""
    units = text.str.extract(_UNIT).drop_nulls()
    if units.is_empty():
        return text
    return text.str.replace(f"([0-9]) ?{units.mode().sort()[0]}$", "$1")


def looks_like_number(cells: pl.Series) -> pl.Series:
    point, comma = _readings(tidy(cells))
    return point.is_not_null() | comma.is_not_null()


def decimal_mark(cells: pl.Series) -> str | None:
    """The mark that these cells prove, if they prove just one."""
    return _mark(*_readings(tidy(cells)))


def _readings(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each cell's value if the decimal mark is a point, and if it is a comma."""
    bare = (
        pl.first()
        .str.replace(_CURRENCY, "")
        .str.replace(" ?%$", "")
        .str.replace(r"^\((.+)\)$|^([0-9.,]*[0-9])-$", "-$1$2")
    )
    cell = pl.first()
    point = cell.str.replace_all("[, '’]", "")
    comma = cell.str.replace_all("[. '’]", "").str.replace(",", ".", literal=True)
    both = (
        text.to_frame()
        .select(bare)
        .select(
            point=pl.when(cell.str.contains(_WITH_POINT)).then(
                point.cast(pl.Float64, strict=False)
            ),
            comma=pl.when(cell.str.contains(_WITH_COMMA)).then(
                comma.cast(pl.Float64, strict=False)
            ),
        )
    )
    return both["point"], both["comma"]


def _mark(point: pl.Series, comma: pl.Series) -> str | None:
    only_point = (point.is_not_null() & comma.is_null()).any()
    only_comma = (comma.is_not_null() & point.is_null()).any()
    return None if only_point == only_comma else "." if only_point else ","


def _finite(values: pl.Series) -> pl.Series:
    is_wild = values.is_nan() | (values.abs() >= MAX_MAGNITUDE)
    return values.set(is_wild.fill_null(False), None) if is_wild.any() else values
