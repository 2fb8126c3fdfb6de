"""Columns that are not ordinary evidence: people and units, identifiers, and give-aways."""

import re

import numpy as np
import polars as pl

from pibayes.model.values import fold
from pibayes_trainer.base.dataset import Column, Indices

_OWNER = re.compile(
    r"(person|subject|patient|participant|resident|volunteer|user|customer|client|unit|lift"
    r"|elevator|machine|member|tenant|escalator)( s)?( ?(id|no|number|code|name|ref|#))?"
    r"|(device|asset|equipment) ?(id|no|number|code|name|ref|#)|(full ?)?name|mrn|nhs (no|number)"
    r"|(受试者|患者|病人|老人|居民|用户|客户|人员|电梯|住户|长者|老年人|会员)"
    r"(编号|编码|代码|号|姓名|名称| ?id)?|设备(编号|编码|代码|号| ?id)|姓名|名字|梯号"
    r"|(病历|病案|住院|档案)编?号|身份证(号码?)?"
)
_IDENTIFIER = re.compile(
    r"\b(id|uuid|guid|identifier|phone|email)\b|^(no|#|row|index|serial|unnamed 0)$"
    r"|\b(serial|ticket|order|case|record|row|invoice|test) (no|number|index)$"
    r"|编号|序号|单号|工号|学号|卡号|证号|流水号|电话|手机号"
)
_YES = {"yes", "y", "true", "是", "有"}
_NO = {"no", "n", "false", "否", "无"}
_MAX_COMMON_YES_SHARE = 2 / 3
_MIN_GROUPS = 5
_MIN_ROWS = 20
_SAMPLE_ROWS = 20_000


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.sub(r"[^\w#]|_", " ", fold(spaced)).split())


def holds_owners(cells: pl.Series) -> bool:
    """Whether it names people or units, enough to test on, some of which come back."""
    words = _words(cells.name)
    if words != "id" and not _OWNER.fullmatch(words):
        return False
    return _MIN_GROUPS <= cells.drop_nulls().n_unique() <= 0.95 * cells.count()


def is_identifier(cells: pl.Series, column: Column) -> bool:
    """Nearly unique, and a code, a count of the rows, or named as an identifier."""
    count = cells.count()
    words = _words(column.name)
    is_named = bool(_IDENTIFIER.search(words) or _OWNER.fullmatch(words))
    if column.type == "date" or count < (4 if is_named else _MIN_ROWS):
        return False
    if column.type == "number" and not is_named:
        return bool((np.diff(column.values) == 1).all())
    if column.type == "text" and not is_named:
        return False
    sample = cells.drop_nulls().head(_SAMPLE_ROWS)
    return sample.n_unique() > 0.9 * len(sample)


def gives_label_away(column: Column, labels: Indices) -> bool:
    """Whether rows with like values nearly always share their label, far beyond chance."""
    if column.type == "text" or len(labels) < _MIN_ROWS:
        return False
    rows = np.random.default_rng(0).choice(len(labels), min(len(labels), _SAMPLE_ROWS), False)
    values = (column.values if column.type == "number" else column.coded.codes)[rows]
    ordered = labels[rows][np.argsort(values, kind="stable")]
    shares = np.bincount(ordered) / len(ordered)
    by_chance = (1 - shares @ shares) * len(ordered)
    return bool(np.count_nonzero(np.diff(ordered)) < 0.1 * by_chance)


def common_yes(classes: list[str], labels: Indices) -> str | None:
    """The “yes” of a yes-or-no label, where “no” is the rarer but too common to be the event."""
    words = [fold(name) for name in classes]
    if len(words) != 2 or _YES.isdisjoint(words) or _NO.isdisjoint(words):
        return None
    place = int(words[1] in _YES)
    return classes[place] if 0.5 <= np.mean(labels == place) <= _MAX_COMMON_YES_SHARE else None


def is_birth_date(name: str) -> bool:
    """Such a date says nothing of when its row was recorded."""
    return bool(re.search(r"birth|born|\bdob\b|出生|生日", _words(name)))
