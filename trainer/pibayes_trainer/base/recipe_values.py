"""The types of a recipe's values, for pydantic. Each takes a TOML value or an option as typed."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Required, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetPydanticSchema,
    StrictBool,
    TypeAdapter,
    WrapValidator,
)
from pydantic_core.core_schema import literal_schema
from typing_extensions import TypedDict  # Before Python 3.12, pydantic takes no other.

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.model.values import read_number

_Value = TypeVar("_Value")

WALK_LABELS = ("control", "faller")
WALK_MEASURES = (
    *("speed_m_s", "cadence_spm", "tug_s", "age"),
    *("step_time_cv_percent", "step_regularity", "stride_regularity"),
)


def _explained(rule: Message, read: Callable[[Any], Any] = lambda value: value) -> WrapValidator:
    """Puts `rule` in place of pydantic's own words. `read` first undoes how people type it."""

    def validate(value: Any, check: Callable[[Any], Any]) -> Any:
        try:
            return check(read(value))
        except (ValueError, TypeError, OverflowError) as error:
            raise PibayesError(rule) from error

    return WrapValidator(validate)


def _known_zone(name: str) -> str:
    from pibayes.kinds.outages.times import read_zone  # Its package is slow to load.

    read_zone(name)
    return name


def one_of(choices: Sequence[str]) -> tuple[object, ...]:
    rule = Message("must be one of: {choices}", choices=", ".join(choices))
    return GetPydanticSchema(lambda *_: literal_schema(list(choices))), _explained(rule)


def number(low: float, high: float, prefix: str = "") -> tuple[object, ...]:
    rule = Message("must be a number from {low:g} to {high:g}", low=low, high=high)
    return Field(ge=low, le=high), _explained(
        rule, lambda value: read_number(str(value).removeprefix(prefix))
    )


def whole(low: int, high: int) -> tuple[object, ...]:
    rule = Message("must be a whole number from {low} to {high}", low=low, high=high)
    return Field(ge=low, le=high), _explained(rule, lambda value: read_number(str(value)))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _as_table(value: Any) -> Any:
    """From the NAME=VALUE pairs of a repeated option."""
    if isinstance(value, list) and all(isinstance(pair, str) and "=" in pair for pair in value):
        return dict(pair.rsplit("=", 1) for pair in value)
    return value


def _as_pairs(value: Any) -> list[Any]:
    """From a TOML table of each column's value or values."""
    if isinstance(value, dict):
        texts = _TEXTS_BY_NAME.validate_python(value)
        return [f"{name}={text}" for name in texts for text in texts[name]]
    return _as_list(value)


def _split(value: Any) -> list[str]:
    """A TOML list, or items typed with commas between."""
    parts = (part.strip() for item in _as_list(value) for part in re.split("[,，]", str(item)))
    return list(filter(None, parts))


def _as_days(value: Any) -> list[str]:
    return sorted({date(*map(int, re.split("[-/]", day))).isoformat() for day in _split(value)})


def _as_setting(value: Any) -> Any:
    found = read_number(value) if isinstance(value, str) else None
    return value if found is None else found


class _Translations(TypedDict):
    en: str
    zh: str


_TEXT = _explained(Message("must be text"))
Text = Annotated[str, Field(coerce_numbers_to_str=True), _TEXT]
File = Annotated[Path, _TEXT]
Flag = Annotated[StrictBool, _explained(Message("must be true or false"))]
Share = Annotated[float, *number(0, 1)]
Signed = Annotated[float, *number(-1e6, 1e6)]
Setting = Annotated[Any, BeforeValidator(_as_setting)]
Several = Annotated[tuple[_Value, ...], BeforeValidator(_as_list)]
ByName = Annotated[dict[str, _Value], BeforeValidator(_as_table)]
Wording = Annotated[
    Text | _Translations,
    _explained(Message("must be text, or a table with the keys en and zh")),
]
Zone = Annotated[
    str,
    AfterValidator(_known_zone),
    _explained(Message("must be a time zone such as Asia/Shanghai or Europe/London")),
]
Pairs = Annotated[
    tuple[Annotated[str, Field(pattern="=")], ...],
    _explained(Message("must be in the form COLUMN=VALUE"), _as_pairs),
]
Edges = Annotated[
    list[Annotated[float, BeforeValidator(read_number)]],
    Field(min_length=1),
    AfterValidator(lambda edges: sorted(set(edges))),
    _explained(Message("must be numbers, such as 5,10"), _split),
]
Days = Annotated[
    tuple[Annotated[str, Field(pattern="^(19|[2-9])")], ...],
    _explained(
        Message("must be dates with the year first, such as 2027-10-01,2027-10-02"), _as_days
    ),
]
_TEXTS_BY_NAME = TypeAdapter(dict[str, Several[Text]])

_Label = Annotated[str, *one_of(WALK_LABELS)]
_ByMeasure = Annotated[
    dict[Annotated[str, *one_of(WALK_MEASURES)], _Value], BeforeValidator(_as_table)
]


class SourceTable(TypedDict, total=False):
    """A `[[source]]`: how to read a study of walking that was not laid out for pibayes."""

    file: Required[Text]
    sheet: Text
    cohort: Text
    person: Text
    label: Text
    labels: ByName[_Label]
    all: _Label
    missing: Annotated[list[Text], BeforeValidator(_as_list)]
    scale: _ByMeasure[Annotated[float, *number(1e-6, 1e6)]]
    columns: _ByMeasure[Text]
    words: _ByMeasure[ByName[Signed]]
