"""Finds which of a log's columns hold the lift, the symptom, the two times and the state."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from pibayes.base.errors import PibayesError
from pibayes.base.messages import either
from pibayes.base.toml_table import suggestion
from pibayes.model.values import fold
from pibayes_trainer.base.recipe import LOG_ROLES
from pibayes_trainer.kinds.outages.lift_names import SHEET, likeness, part_cells
from pibayes_trainer.kinds.outages.states import read_state, simplified
from pibayes_trainer.reading import Table, match_column
from pibayes_trainer.reading.grid import spread

NO_COLUMN = "-"
SUBHEADING, SUBHEADING_ZH = "(subheading)", "(小标题)"
"""Heads the column made of the lines that name the building or lift of the rows below them."""


def _joined(stems: str, endings: str) -> list[str]:
    return [stem + ending for stem in stems.split(",") for ending in endings.split(",")]


_REPORTED = "reported,report,fault,call,breakdown,failure,start,opened,logged,outage start"
_RESTORED = "restored,restore,repaired,repair,fixed,resolved,closed,completed,end,outage end"
_REPORTED_ZH = "报修,故障,故障发生,发生,报告,接报,报障,上报,停梯,开始,報修,發生"
_RESTORED_ZH = "恢复,恢复运行,修复,修好,维修完成,完成,完工,解决,结束,恢復,修復"

# The likeliest first.
_NAMES = {
    "unit": [
        *_joined("lift,elevator,car,unit", ", id, no, no., #, number, name, code, ref"),
        *_joined("电梯,電梯,设备", "编号,編號,号,名称,代码,"),
        *("梯号", "asset", "asset id", "equipment", "equipment id"),
        *(
            "梯號",
            "梯位",
            "梯名",
            "电梯序号",
            "故障电梯",
            "内部编号",
            "机号",
            "升降機",
            "升降機編號",
        ),
    ],
    "symptom": [
        *("symptom", "symptoms", "fault description", "fault", "problem", "description"),
        *("fault type", "fault code", "issue"),
        *_joined("故障", "现象,現象,描述,内容,內容,情况,情況,类型,代码,"),
        *("报修内容", "问题描述", "现象", "症状"),
    ],
    "state": [
        *_joined("处理,维修,修复,工单,故障,当前,完成,恢复,處理,維修", "状态,狀態"),
        *("状态", "狀態", "status", *_joined("job,repair,fault,current,call,ticket", " status")),
        *_joined("是否,是否已,已,未", "修复,修好,恢复,解决,完成,处理,关闭,闭环,修復,恢复运行"),
        *_joined("done,complete,completed,open,still open,outstanding", ",?"),
        *_joined("fixed,repaired,resolved,closed,restored,back in service", "?,"),
        *_joined("处理,维修,處理,維修,修复,完成,", "结果,結果,情况,进度,进展"),
        *(
            "已修",
            "销号",
            "销项",
            "狀況",
            "state",
            "open/closed",
            "result",
            "outcome",
            "progress",
            "resolution",
        ),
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
# A summary sheet has headings such as "Done", and must not pass for a log.
USUAL_HEADINGS = (
    *_NAMES["unit"],
    *_NAMES["symptom"],
    *("状态", "处理结果", "status"),
    *(name for group in (_DAYS, _TIMES) for names in group.values() for name in names),
)

# Any other heading counts if it is made of these words alone, so "target date" never does.
_ANY = (
    r"\b(?:date|time|of|at|on|and|when|actual|lift|fault|call|job|was)\b|[ /&_.?-]|\(.{0,20}\)"
    "|日期|时间|时刻|[及与和]|实际|电梯|故障|工单"
)
_OF_REPAIR = rf"{_ANY}|\b(?:works?|repair)\b|维修|处理|运行|使用|正常"
_TIME_WORDS = {
    "reported": re.compile(
        f"时间|time|(?:{_ANY}){{0,8}}(?:report(?:ed)?|raised|logged|received|created|occurred"
        "|call(?:ed)?(?:.?out| in)?|fault|failed|failure|breakdown|broke down|incident|stopped"
        "|(?<=e )(?:off|out|down)|out of (?:service|order)|报[修事障单]|接[报警]|发[生现]|故障"
        f"|停[梯运机用]|创建|提交|来电|受理|登记|记录)(?:{_ANY}){{0,8}}"
    ),
    "restored": re.compile(
        f"(?:{_OF_REPAIR}){{0,8}}(?:restored|repair(?:ed)?|fix(?:ed)?|resolved|rectified|reinstated"
        "|cleared|closed|complet(?:ed|ion)|finish(?:ed)?|rts|back on|(?<=e )(?:on|back)"
        "|(?:back in|return(?:ed)? to) (?:service|use)|恢复|修复|复修|修好|完[成工毕结]|解决|排除"
        f"|复[梯运]|关[闭单])(?:{_OF_REPAIR}){{0,8}}"
    ),
}
_SAYS_LENGTH = re.compile(r"\((?:h|hrs?|hours?|min\w*|days?|小时|分钟?|天)\)")
_LIKE_A_LENGTH = re.compile(r"\d{1,3}(?:\.\d+)? ?(?:分钟|个?小时|天|hrs?|hours?|min\w*|days?)")
_MAY_BE_LENGTH = ("停梯时间", "repair time", "breakdown time")
_BARE_TIME = re.compile(r"(?:time|时间)(?: \(\d\))?")
_SAYS_DAY, _SAYS_CLOCK = re.compile("date|日期"), re.compile("time|时间|时刻")
_LIKE_A_TIME = re.compile(r"\d ?[-/:年月日时点]|\d\.\d[\d.]|\d{4}|\d\w* [a-z]{3}\b|\d ?[ap]m")
_LIKE_A_DAY = re.compile(r"\d[-/.]\d+[-/.]\d|\d ?[年月]|\d{5}")
_SYMPTOM_WORDS = re.compile(
    r"(?:电梯|主要|存在)?(?:故障|报[修事障]|问题|异常|事件|工单|停梯)"
    r"(?:情况|现象|表现|内容|描述|详情|简述|说明|事项|问题|原因|[及与和/])*|原因|内容|情况(?:描述)?"
    r"|(?:(?:nature|details?|description|type|summary|reason|reported|fault|defect|problem|issue|symptom"
    r"|breakdown|call.?out|of|for|the|job)\b[ /]*)+(?<!job)(?<!reported)|fault reported"
)

# From the widest to the narrowest.
_PLACES = [
    [SUBHEADING, SUBHEADING_ZH],
    ["管理处", "服务中心", "物业项目", "使用单位", "校区", "厂区", "client"],
    [
        *_joined("小区,项目,楼盘,社区,园区,院区,站点,车站,大厦,屋苑,小區,項目,大廈", ",名称,名"),
        *_joined("estate,site,property,project,station,development,campus", ", name"),
        *_joined("scheme,premises,court,home,school,hospital,store,branch", ", name"),
        *_joined("所属,所在", "小区,项目"),
    ],
    ["地址", "安装地址", *_joined("site ,property ,block ,", "address")],
    ["期", "期数", "区域", "分区", "苑区", "phase", "zone", "area"],
    [
        *_joined("楼栋,楼幢,楼座,楼宇,栋,幢,座,樓棟,棟", ",号,號,名称,编号,数,别"),
        *("楼号", "樓號", "楼", "所在楼栋", "楼栋单元", "楼栋/单元"),
        *_joined("building,block,tower,bldg,house", ", name, no, no., number, #, id"),
    ],
    [
        *("单元", "单元号", "單元", "门栋", "门洞"),
        *_joined("unit,entrance,stair,staircase,core,wing", ", no, no., number"),
    ],
    ["电梯位置", "安装位置", "安装地点", "使用地点", "lift location"],
]
LIKE_A_PLACE = re.compile(
    r".{0,20}(?:[栋棟幢座苑园園]|[号號#]\s?[楼樓]|[单單]元|小[区區]|大[厦廈]|公寓|[东西南北主]楼"
    r"|[\d一二三四五六七八九十]期|[东西南北a-z]区|[阁閣])"
    r"|(?:block|blk|tower|building|bldg) .{1,20}|.{1,30} (?:house|court|tower|block|building|wing"
    r"|lodge|mansions|gardens|heights|point)"
)
LIKE_A_LIFT = re.compile(
    r".{0,20}(?:[\d#号號东西南北左右客货a-z一二三四五六七八九十]电?梯)"
    r"|(?:lift|elevator|car) ?\W?\w{1,3}"
)
_MAY_NAME_A_LIFT = re.compile(
    r"梯$|编号|編號|代码|设备|\b(?:lift|elevator|car|asset|id|serial|machine)\b"
)
_PERIOD = re.compile(
    r"(?:19|20)\d\d(?![#号栋])|[\d一二三四五六七八九十本上下今去半] ?[年月周]|季度"
    r"|\b(?:week|[qh]\d|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)(?![a-z])"
)
PLAIN_WORDS = re.compile(
    r"(?:工作表|表|\b(?:sheet|page|table|part)) ?\d*|^[已未待].*|\(\d\)|[新旧]"
    r"|台[账帐]|记录|登记|明细|汇总|数据|故障|维修|电梯|历史|当前|副本"
    r"|\b(?:logs?|faults?|data|open|closed|old|new|current|archive|history|copy)\b"
)
_NAMES_ITS_PLACE = re.compile(
    r"[栋棟幢座苑]|[号號#][楼樓]|[单單]元|小[区區]|花[园園]|大[厦廈]|\d#|[号號][电客货]?梯"
    r"|\b(?:block|tower|building|lift) \w\w?\b"
)
# These may hold the lift's place or the fault's.
_LOCATION = re.compile(
    r"(?:(?:故障|所在|报[修事]|设备)?(?:位置|地点)|location|place|where)(?: ?\(.*)?"
)
_PART_OF_A_LIFT = re.compile(
    r"轿|机房|底坑|井道|[厅层]门|(?<![号#])\d[楼层f]|[一二三四五六七八九十][楼层]"
    r"|\b(?:car|pit|shaft|landing|floor|level|door|(?:motor|machine) room)\b"
)
_LIKE_A_NAME = re.compile(r"\d{0,3}[^\d]{1,30}")
_NO_PLACE = re.compile(
    r"[人员号者]$|班|星期|周|月|类|级|天气|来源"
    r"|\b(?:by|no|ref|id|day|month|week|shift|type|category|priority|engineer|caller|contractor)\b"
)
_ASKS_IF_OVER = re.compile(
    r"(?:故障|电梯)?是否已?(?:维修|处理)?(?:修复|修好|恢复|解决|完成|处理|排除)(?:正常|完毕|运行)*\W*"
    r"|(?:is it |job |fault |lift )?(?:fixed|repaired|resolved|rectified|done|completed?"
    r"|(?:left |back )?(?:in service|working|running)) ?\W*(?:y/n|yes/no)?\W*"
)
REMARKS = re.compile("备注|備註|说明|措施|remarks?|notes?|comments?|action")


class Headings(NamedTuple):
    """Each is empty if the log has no such column."""

    unit: tuple[str, ...]
    """From the widest place to the lift itself. One may be SHEET."""
    symptom: tuple[str, ...]
    reported: tuple[str, ...]
    restored: tuple[str, ...]
    """One column, or a date's and a time's."""
    state: tuple[str, ...]

    def missing(self, *, needs_end: bool = True) -> list[str]:
        ends = self.restored or self.state or not needs_end
        found = {"unit": self.unit, "reported": self.reported, "restored": ends}
        return [role for role, names in found.items() if not names]


def find_headings(table: Table, given: Mapping[str, str], *, needs_end: bool = True) -> Headings:
    headings = guess_headings(table, given)
    if absent := headings.missing(needs_end=needs_end):
        options = " ".join(f"--column {role}=HEADING" for role in absent)
        raise PibayesError(
            "{path}: cannot tell which column is {roles}. Say so with {options}. {columns}",
            path=table.path,
            roles=either(absent),
            options=options,
            columns=table.list_columns(),
        )
    return headings


def given_parts(table: Table, typed: str) -> list[str]:
    """A + joins headings, unless it is part of one."""
    return [typed] if match_column(typed, table.names) else [p.strip() for p in typed.split("+")]


def guess_headings(table: Table, given: Mapping[str, str]) -> Headings:
    for role in given:
        if role not in LOG_ROLES:
            raise PibayesError(
                'column: unknown role "{role}". {hint}', role=role, hint=suggestion(role, LOG_ROLES)
            )
    found = {role: _chosen(table, role, typed) for role, typed in given.items()}
    free = [name for name in table.names if not any(name in names for names in found.values())]

    def take(spellings: Sequence[str]) -> tuple[str, ...]:
        name = next(filter(None, (match_column(name, free) for name in spellings)), None)
        if name:
            free.remove(name)
        return (name,) if name else ()

    free = [name for name in free if not _holds_lengths(table, name)]
    symptom = () if "symptom" in found else take(_NAMES["symptom"])
    # The restore goes first, since a bare "Time" just after its day is not the report's.
    for role in ("restored", "reported"):
        clock = found.get(f"{role}_time")
        if role in found:
            found[role] += clock or ()
        else:
            named = take(_DAYS[role]) + (take(_TIMES[role]) if clock is None else clock)
            found[role] = _with_other_half(table, named, _worded_times(table, free, role))
            if role == "restored" and len(found[role]) == 1 and not _is_clock(found[role][0]):
                after = table.names[table.names.index(found[role][0]) + 1 :][:1]
                found[role] += take([name for name in after if _BARE_TIME.fullmatch(fold(name))])
            if clock is not None:
                found[role] = tuple(n for n in found[role] if n in named or not _is_clock(n))
            free[:] = [name for name in free if name not in found[role]]
    if "symptom" not in found:
        worded = [name for name in free if _SYMPTOM_WORDS.fullmatch(simplified(name))]
        # A cause is written after the repair, so it comes last.
        found["symptom"] = symptom or take(sorted(worded, key=lambda n: "因" in n))
    if "state" not in found:
        found["state"] = (
            take(_NAMES["state"])
            or take([n for n in free if _ASKS_IF_OVER.fullmatch(fold(n))])
            or take(_like_states(table, free, found["restored"]))
        )
        found["state"] += take(_NAMES["state"])
    if "unit" not in found:
        lift = take(_NAMES["unit"]) or take(_holding(table, free, LIKE_A_LIFT.fullmatch))
        places = [name for level in _PLACES for name in take(level)]
        vague = [name for name in free if _LOCATION.fullmatch(simplified(name))]
        unsure = [*_holding(table, free, LIKE_A_PLACE.fullmatch)]
        unsure += [
            n
            for n in vague
            if n not in unsure
            and not any(_PART_OF_A_LIFT.search(fold(cell)) for cell in spread(part_cells(table, n)))
        ]
        places = [*unsure, *places]
        found["unit"] = _naming_parts(table, lift, places, [n for n in free if n not in places])
    return Headings(*(found[role] for role in Headings._fields))


def _chosen(table: Table, role: str, typed: str) -> tuple[str, ...]:
    if typed == NO_COLUMN:
        return ()
    parts = given_parts(table, typed) if role == "unit" else [typed]
    has_sheet = role == "unit" and table.sheets is not None
    return tuple(
        part if part == SHEET and has_sheet else table.find(part, f"--column {role}")
        for part in parts
    )


def _holds_lengths(table: Table, name: str) -> bool:
    """“停梯时间” may say when the lift stopped, or for how long."""
    fits = _LIKE_A_LENGTH.fullmatch
    if fold(name) in _MAY_BE_LENGTH:
        fits = re.compile(rf"{_LIKE_A_LENGTH.pattern}|\d\d?(?:\.\d)?").fullmatch
    return bool(_SAYS_LENGTH.search(fold(name)) or _holding(table, [name], fits))


def _worded_times(table: Table, free: Sequence[str], role: str) -> list[str]:
    """A heading such as "Completed" may stand over ticks, so its cells must agree."""
    words = {name: simplified(name) for name in free}
    names = [name for name in words if _TIME_WORDS[role].fullmatch(words[name])]
    timed = _holding(table, names, _LIKE_A_TIME.search)
    return [
        name
        for name in names
        if name in timed
        or _SAYS_DAY.search(words[name])
        or (role == "restored" and _is_clock(name))
    ]


def _with_other_half(table: Table, named: tuple[str, ...], worded: list[str]) -> tuple[str, ...]:
    """A day's column and a clock's, or one that holds both. Those `named` come first."""
    if len(named) > 1 or (
        named and _is_clock(named[0]) and _holding(table, named, _LIKE_A_DAY.search)
    ):
        return named
    days = [name for name in (*named, *worded) if not _is_clock(name)]
    clocks = [name for name in (*named, *worded) if _is_clock(name)]
    return (*days[:1], *clocks[:1])


def _is_clock(heading: str) -> bool:
    return bool(_SAYS_CLOCK.search(words := simplified(heading)) and not _SAYS_DAY.search(words))


def _holding(table: Table, names: Sequence[str], fits: Callable[[str], object]) -> list[str]:
    """The columns in which most of the filled cells fit."""
    samples = {name: spread(part_cells(table, name), 50) for name in names}
    return [
        name
        for name, cells in samples.items()
        if sum(bool(fits(fold(cell))) for cell in cells) > len(cells) / 2
    ]


def _like_states(table: Table, free: Sequence[str], restored: Sequence[str]) -> list[str]:
    """Beside a column of restore times, "done" may as well be said of an invoice."""
    names = [name for name in free if not restored or REMARKS.search(fold(name))]
    worded = _holding(
        table,
        names,
        lambda cell: (
            len(cell) > 1 and cell not in ("no", "false") and read_state(cell) in ("open", "closed")
        ),
    )
    return [n for n in worded if "closed" in map(read_state, spread(part_cells(table, n)))]


def _naming_parts(
    table: Table, lift: tuple[str, ...], places: list[str], rest: list[str]
) -> tuple[str, ...]:
    """Every building has a lift 1, but a code that is found in one place is a name by itself."""
    places = [name for name in places if table.cells[name].count()]
    sheets = [] if table.sheets is None else [fold(name) for name in table.sheets.unique()]
    are_lifts = bool(sheets) and all(map(LIKE_A_LIFT.fullmatch, sheets))
    own_words = [PLAIN_WORDS.sub("", name) for name in sheets if not _PERIOD.search(name)]
    # Beside a column of lifts, sheets called 1, 2 and 3 are likelier months than buildings.
    names_of_own = sum(bool(re.search(r"[^\W\d]" if lift else r"\w", w)) for w in own_words)
    are_named = any(map(_NAMES_ITS_PLACE.search, sheets)) or names_of_own > max(1, len(sheets) / 2)
    if not lift:
        if are_lifts:
            return (*places, SHEET)
        if any(_MAY_NAME_A_LIFT.search(fold(name)) for name in rest):
            return ()
        return (SHEET, *places) if are_named else tuple(places)
    if (are_named or are_lifts) and not any(_repeats_sheet(table, n) for n in (*places, *lift)):
        places = [SHEET, *places]
    seen_in = defaultdict(set)
    for part in places:
        for name, place in set(
            zip(part_cells(table, lift[0]), part_cells(table, part), strict=True)
        ):
            if name and place:
                seen_in[name, part].add(likeness(place))
    is_shared = any(len(found) > 1 for found in seen_in.values())
    are_codes = all(re.search(r"\d{3}|\d\D+\d", name) for name, _ in seen_in)
    return (*places, *lift) if is_shared or not are_codes else lift


def unused_places(table: Table, headings: Headings) -> list[str]:
    """Columns of names before the lift's that were not understood, and would tell lifts apart."""
    if (lift := headings.unit[-1]) not in table.names:
        return []
    used = {name for names in headings for name in names}
    before = [n for n in table.names[: table.names.index(lift)] if n not in used]
    lifts = table.cells.select(name for name in headings.unit if name in table.names)
    return [
        name
        for name in _holding(table, before, _LIKE_A_NAME.fullmatch)
        if not _NO_PLACE.search(simplified(name))
        and lifts.with_columns(table.cells[name]).drop_nulls().n_unique()
        > lifts.drop_nulls().n_unique()
    ]


def _repeats_sheet(table: Table, name: str) -> bool:
    pairs = set(zip(part_cells(table, SHEET), part_cells(table, name), strict=True))
    return all(likeness(sheet) == likeness(cell) for sheet, cell in pairs if cell)
