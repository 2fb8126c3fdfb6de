"""Finds which of a log's columns hold the lift, the symptom and the two times."""

from collections.abc import Mapping
from typing import NamedTuple

from pibayes.base.errors import PibayesError
from pibayes.base.messages import either
from pibayes.base.toml_table import suggestion
from pibayes_trainer.base.recipe import LOG_ROLES
from pibayes_trainer.reading import Table, match_column


def _joined(stems: str, endings: str) -> list[str]:
    return [stem + ending for stem in stems.split(",") for ending in endings.split(",")]


_REPORTED = "reported,report,fault,call,breakdown,failure,start,opened,logged,outage start"
_RESTORED = "restored,restore,repaired,repair,fixed,resolved,closed,completed,end,outage end"
_REPORTED_ZH = "报修,故障,故障发生,发生,报告,接报,报障,上报,停梯,开始,報修,發生"
_RESTORED_ZH = "恢复,恢复运行,修复,修好,维修完成,完成,完工,解决,结束,恢復,修復"

# The likeliest first.
_NAMES = {
    "unit": [
        *_joined("unit,lift,elevator", ", id, no, no., number, name, code"),
        *_joined("电梯,電梯,设备", "编号,編號,号,名称,代码,"),
        *("梯号", "asset", "asset id", "equipment", "equipment id"),
    ],
    "symptom": [
        *("symptom", "symptoms", "fault description", "fault", "problem", "description"),
        *("fault type", "fault code", "issue"),
        *_joined("故障", "现象,現象,描述,内容,情况,类型,代码,"),
        *("报修内容", "问题描述", "现象", "症状"),
    ],
}
_DAYS = {
    role: [
        *_joined(english, " date"),
        *_joined("date ", english),
        *_joined(chinese, "日期"),
        *bare,
    ]
    for role, english, chinese, bare in (
        ("reported", _REPORTED, _REPORTED_ZH, ("date", "日期")),
        ("restored", _RESTORED, _RESTORED_ZH, ()),
    )
}
_TIMES = {
    role: [
        *plain,
        *_joined(english, " at, on, time, date time"),
        *_joined("time ", english),
        *_joined(chinese, "时间,時間,时刻"),
        *bare,
    ]
    for role, plain, english, chinese, bare in (
        ("reported", ("reported", "opened", "start"), _REPORTED, _REPORTED_ZH, ("time", "时间")),
        (
            "restored",
            ("restored", "repaired", "fixed", "resolved", "closed", "back in service", "end"),
            _RESTORED,
            _RESTORED_ZH,
            (),
        ),
    )
}
USUAL_HEADINGS = tuple(
    name for group in (_NAMES, _DAYS, _TIMES) for names in group.values() for name in names
)


class Headings(NamedTuple):
    unit: str
    symptom: str
    reported: tuple[str, ...]
    restored: tuple[str, ...]
    """One column, or a date's and a time's."""


def find_headings(table: Table, given: Mapping[str, str]) -> Headings:
    for role in given:
        if role not in LOG_ROLES:
            raise PibayesError(
                'column: unknown role "{role}". {hint}', role=role, hint=suggestion(role, LOG_ROLES)
            )
    chosen = {role: table.find(name, f"--column {role}") for role, name in given.items()}
    free = [name for name in table.names if name not in chosen.values()]

    def usual(spellings: list[str]) -> str | None:
        return next(filter(None, (match_column(name, free) for name in spellings)), None)

    found = {role: [chosen.get(role) or usual(names)] for role, names in _NAMES.items()}
    for role in _DAYS:
        clock = chosen.get(f"{role}_time")
        if role in chosen:
            found[role] = [chosen[role], clock]
        else:
            found[role] = [usual(_DAYS[role]), clock or usual(_TIMES[role])]
    columns = {role: tuple(filter(None, names)) for role, names in found.items()}
    if absent := [role for role, names in columns.items() if not names]:
        options = " ".join(f"--column {role}=HEADING" for role in absent)
        raise PibayesError(
            "{path}: cannot tell which column is {roles}. Say so with {options}. {columns}",
            path=table.path,
            roles=either(absent),
            options=options,
            columns=table.list_columns(),
        )
    return Headings(
        columns["unit"][0], columns["symptom"][0], columns["reported"], columns["restored"]
    )
