"""The words that people head a log's columns with, and name its sheets and places by."""

import re

SUBHEADING, SUBHEADING_ZH = "(subheading)", "(小标题)"
"""Heads the column made of the lines that name the building or lift of the rows below them."""


def _joined(stems: str, endings: str) -> list[str]:
    return [stem + ending for stem in stems.split(",") for ending in endings.split(",")]


_REPORTED = "reported,report,fault,call,breakdown,failure,start,opened,logged,outage start"
_RESTORED = "restored,restore,repaired,repair,fixed,resolved,closed,completed,end,outage end"
_REPORTED_ZH = "报修,故障,故障发生,发生,报告,接报,报障,上报,停梯,开始,報修,發生"
_RESTORED_ZH = "恢复,恢复运行,修复,修好,维修完成,完成,完工,解决,结束,恢復,修復"

# The likeliest first.
NAMES = {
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
DAYS = {
    role: [
        *_joined(english, " date"),
        *_joined("date ", english),
        *_joined(chinese, "日期"),
        *bare,
    ]
    for role, english, chinese, bare in (
        ("reported", _REPORTED, _REPORTED_ZH, ("date", "日期", "日")),
        ("restored", _RESTORED, _RESTORED_ZH, ()),
    )
}
TIMES = {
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
    *NAMES["unit"],
    *NAMES["symptom"],
    *("状态", "处理结果", "status"),
    *(name for group in (DAYS, TIMES) for names in group.values() for name in names),
)
# A sheet of inspections has lifts, dates and states too, but none of these.
FAULT_HEADINGS = (*NAMES["symptom"], *TIMES["restored"], *DAYS["restored"])

# Any other heading counts if it is made of these words alone, so "target date" never does.
_ANY = (
    r"\b(?:date|time|of|at|on|and|when|actual|lift|fault|call|job|was)\b|[ /&_.?-]|\(.{0,20}\)"
    "|日期|时间|时刻|[及与和]|实际|电梯|故障|工单"
)
_OF_REPAIR = rf"{_ANY}|\b(?:works?|repair)\b|维修|处理|运行|使用|正常"
TIME_WORDS = {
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
SAYS_LENGTH = re.compile(r"\((?:h|hrs?|hours?|min\w*|days?|小时|分钟?|天)\)")
LIKE_A_LENGTH = re.compile(r"\d{1,3}(?:\.\d+)? ?(?:分钟|个?小时|天|hrs?|hours?|min\w*|days?)")
MAY_BE_LENGTH = ("停梯时间", "repair time", "breakdown time")
BARE_TIME = re.compile(r"(?:time|时间)(?: \(\d\))?")
SAYS_DAY, SAYS_CLOCK = re.compile("date|日期"), re.compile("time|时间|时刻")
LIKE_A_TIME = re.compile(r"\d ?[-/:年月日时点]|\d\.\d[\d.]|\d{4}|\d\w* [a-z]{3}\b|\d ?[ap]m")
LIKE_A_DAY = re.compile(r"\d[-/.]\d+[-/.]\d|\d ?[年月]|\d{5}")
SYMPTOM_WORDS = re.compile(
    r"(?:电梯|主要|存在)?(?:故障|报[修事障]|问题|异常|事件|工单|停梯)"
    r"(?:情况|现象|表现|内容|描述|详情|简述|说明|事项|问题|原因|[及与和/])*|原因|内容|情况(?:描述)?"
    r"|(?:(?:nature|details?|description|type|summary|reason|reported|fault|defect|problem|issue|symptom"
    r"|breakdown|call.?out|of|for|the|job)\b[ /]*)+(?<!job)(?<!reported)|fault reported"
)

# From the widest to the narrowest.
PLACES = [
    [SUBHEADING, SUBHEADING_ZH],
    ["管理处", "服务中心", "物业项目", "使用单位", "校区", "厂区", "client"],
    ["城市", "管理区", "片区", "街道", "region", "city", "town", "village"],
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
MAY_NAME_A_LIFT = re.compile(
    r"梯$|编号|編號|代码|设备|\b(?:lift|elevator|car|asset|id|serial|machine)\b"
)
PERIOD = re.compile(
    r"(?:19|20)\d\d(?![#号栋])|[\d一二三四五六七八九十本上下今去半] ?[年月周]|季度"
    r"|\b(?:week|[qh]\d|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)(?![a-z])"
)
PLAIN_WORDS = re.compile(
    r"(?:工作表|表|\b(?:sheet|page|table|part)) ?\d*|^[已未待].*|\(\d\)|[新旧]"
    r"|台[账帐]|记录|登记|明细|汇总|数据|故障|维修|电梯|历史|当前|副本"
    r"|\b(?:logs?|faults?|data|open|closed|old|new|current|archive|history|copy)\b"
)
NAMES_ITS_PLACE = re.compile(
    r"[栋棟幢座苑]|[号號#][楼樓]|[单單]元|小[区區]|花[园園]|大[厦廈]|\d#|[号號][电客货]?梯"
    r"|\b(?:block|tower|building|lift) \w\w?\b"
)
# These may hold the lift's place or the fault's.
LOCATION = re.compile(
    r"(?:(?:故障|所在|报[修事]|设备)?(?:位置|地点)|location|place|where)(?: ?\(.*)?"
)
PART_OF_A_LIFT = re.compile(
    r"轿|机房|底坑|井道|[厅层]门|(?<![号#])\d[楼层f]|[一二三四五六七八九十][楼层]"
    r"|\b(?:car|pit|shaft|landing|floor|level|door|(?:motor|machine) room)\b"
)
LIKE_A_NAME = re.compile(r"\d{0,3}[^\d]{1,30}")
NO_PLACE = re.compile(
    r"[人员号者]$|班|星期|周|月|类|级|天气|来源"
    r"|\b(?:by|no|ref|id|day|month|week|shift|type|category|priority|engineer|caller|contractor)\b"
)
ASKS_IF_OVER = re.compile(
    r"(?:故障|电梯)?是否已?(?:维修|处理)?(?:修复|修好|恢复|解决|完成|处理|排除)(?:正常|完毕|运行)*\W*"
    r"|(?:is it |job |fault |lift )?(?:fixed|repaired|resolved|rectified|done|completed?"
    r"|(?:left |back )?(?:in service|working|running)) ?\W*(?:y/n|yes/no)?\W*"
)
REMARKS = re.compile("备注|備註|说明|措施|remarks?|notes?|comments?|action")
LIFT_STATE = re.compile(
    r"(?:电梯|设备|电梯运行|运行|离场|离场时)(?:状态|状况|现状)"
    r"|(?:lift|elevator|unit|asset) (?:status|state)|status on (?:leaving|departure)"
)
