"""Whether a word or a tick in a log says that a fault is over."""

import re
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal, TypeAlias

from pibayes.model.values import fold

State: TypeAlias = Literal["open", "closed", "unknown"]

_SIMPLIFIED = str.maketrans(
    "復複處決畢關閉結維經運換現場單這沒還暫檢時間報詳況內問題實際電發預計驗記錄開",
    "复复处决毕关闭结维经运换现场单这没还暂检时间报详况内问题实际电发预计验记录开",
)
_CLOSED = re.compile(
    r"(?:电梯|故障|现场|当场|当天|即时|立即|自动|自行|[0-9./月-]{2,10}[日号]?)?(?:已经?)?"
    r"(?:维修|处理|修理|检修|试?运行)?"
    r"(?:修复|复修|修好|恢复|解决|排除|完成|完毕|完工|完结|办结|结案|[结关]单|关闭|闭环|销项|消缺|正常|完好)"
    r"(?:正常|完成|完毕)?(?:运行|使用)?了?|已(?:处理|维修|修理|修|好|结束?|消除|整改)了?|好了"
    r"|已(?:验收|评价|回访|归档)|验收(?:合格|通过)"
    r"|(?:left|found) (?:working|running|in (?:service|operation|working order))(?: ok)?"
    r"|(?:running|working) on arrival|[rw]oa|no fault found|nff|sorted|invoiced|signed off"
    r"|(?:(?:lift(?! closed)|fault|job|work|repair|tested) )?(?:now )?"
    r"(?:done|fixed|repaired|resolved|restored|solved"
    r"|rectified|closed(?: out)?|completed?|finished|cleared|ok(?:ay)?|working|running|rts"
    r"|(?:back in|returned to|in) (?:service|use|operation))(?: (?:on )?[0-9./-]{3,10})?"
)
_OPEN = re.compile(
    r"(?:电梯|故障|至今|目前)?(?:[尚暂仍还]?(?:未|没有?|无法|不能)(?:处理|维修)?"
    r"(?:修复?|修好|恢复|解决|排除|完成|完毕|完工|处理|维修|关闭|闭环|结单?|好)(?:运行)?"
    r"|(?:等?待|正在|仍在|还在)\w{1,6}|\w{2,4}中|等配?件|已?停[梯用运]|故障|挂起|已(?:报修|上报|派[单工]|接单|受理))"
    r"|(?:still )?(?:(?:re)?open(?:ed)?|new|un(?:resolved|fixed|repaired)|incomplete|ongoing|wip"
    r"|not (?:yet )?(?:fixed|repaired|done|resolved|restored|started|completed?|working)(?: yet)?"
    r"|(?:pending|a?waiting)(?: \w+){0,3}|outstanding"
    r"|(?:work )?in.progress|(?:parts )?on (?:hold|order)"
    r"|assigned|reported|logged|down|under repair|out of (?:service|order)|to ?do|broken"
    r"|not yet|oos|ooo|off)"
)
# How an account of a visit ends when the lift was left down, or its repair is still to come.
_LEFT_DOWN = re.compile(
    r"(?:[待等](?:维?修|配?件|料|更换|处理|厂家)|未到[货场]?|未(?:修复|修好|恢复)|(?:暂停|停止)(?:使用|运行)"
    r"|(?:^|电梯|[已仍暂现]|继续)停[用运梯](?:检修|观察)?|封停|禁止?[使乘]?[用坐]|依旧"
    r"|^(?:电梯)?[仍还暂尚]?[然是]?(?:不能|无法|未能?|没有?)(?:正常)?(?:运行|使用|启动|恢复\w{0,4}))$"
    r"|\b(?:(?:left|switched|turned|still|remains) (?:off|down|out of \w+)|isolated|made safe"
    r"|shut down|lift closed|do not use|unsafe|(?:still|lift) not (?:working|running)"
    r"|(?:parts?|repairs?|quote|visit|follow.up) (?:required|needed|ordered|on order|sent)"
    r"|quoted|(?:booked|scheduled)(?: for .*)?)$"
)
_FORECAST = re.compile(
    r"预[计期定]|计划[于在本下周0-9]|(?<![照说证查不表注])明[天日早]|后天|下周"
    r"|^(?:eta|est(?:imated)?|expected|hopefully|due(?! to)|should be)\b|\b(?:tomorrow|next week)$"
)
_REPLACED = re.compile(r"已更?换(?:(?![无不])\w){1,10}")
# Chinese has no tense: “到货后恢复” is a promise, and “复位后恢复” a report.
_AFTER_SOMETHING = re.compile(r"([^,;。]*)后[^已了,;。]*$")
_IS_WORK = re.compile(r"(?:处理|维修|检修|抢修|修理|[来送]电)$")
# "Done" and "closed" speak of the job. Only these speak of the lift.
_RUNS = re.compile(
    "修复|复修|修好|恢复|解决|排除|正常|fixed|repaired|solved|restored|rectified|working|running"
    "|service|operation"
)
_WORK_OR_SIGNATURE = re.compile(
    r"更?换|调[整试]|清[理洁除]|复位|紧固|润滑|重启|[工傅]$|^[\d\W年月日号]+$|^(?:by \w+|[a-z]{2})$"
    r"|\b(?:replaced|renewed|fitted|adjusted|cleaned|reset|tightened|lubricated|tested)\b"
)
_DAY_AND_MONTH = re.compile(r"(?:^|[^\d./-]|\d{4}[-/.])([0-3]?\d)([-/.月])([0-3]?\d)(?!\d)")
_VOID = re.compile(r"已?(?:取消|撤[销单]|作废)|重复(?:报修|工单)?|cancell?ed|duplicated?|void")
# "Repaired, for now" or "repaired, parts to follow" is not the end of it.
_QUALIFIED = re.compile(
    r"[?暂需再又但未待没仍还救卡]|不[能了行好正]|无法|失败|临时|部分|预计|计划|明[天日]|观察"
    r"|\b(?:temp\w*|part(?:ly|ial\w*)|but|not|still|fail\w*|stuck|needs?|will|to (?:be|follow)"
    r"|on site and|again|for now|tomorrow|if|pending|a?waiting)\b"
)
_YES = re.compile(r"[√✓✔☑✅]\ufe0f?|是的?|已|yes|y|v|true|1")
_NO = re.compile(r"[×✗✘✕✖❌☐□]\ufe0f?|否|no|n|false|0")
_ASKS_IF_OPEN = re.compile(r"未|待|\b(?:open|outstanding|pending|unresolved|still|not)\b")
_ASKS_IF_CLOSED = re.compile(
    "修复|修好|已修|销[号项]|恢复|解决|完成|完工|处理|排除|关闭|闭环|done|fixed|repaired|resolved|restored|closed|complete"
    "|finished|rectified|in service|working|running"
)


@lru_cache(maxsize=4096)
def read_state(cell: str | None, heading: str = "") -> State | None:
    """None if the cell says nothing. A tick or a yes answers the question that `heading` asks."""
    text, asked = simplified(cell or "")[:500].strip(" .。!"), simplified(heading)
    if re.fullmatch(r"[-—–_/\\ ]*|n/?a|无", text):
        return None
    asks_closed, asks_open = _ASKS_IF_CLOSED.search(asked), _ASKS_IF_OPEN.search(asked)
    if asks_open and asks_closed and "/" in asked.replace("y/n", ""):
        asks_closed = asks_open = None  # "Open/closed" asks neither.
    if _YES.fullmatch(text):
        if asks_open:
            return "open"
        return "closed" if asks_closed or not text[0].isalnum() else "unknown"
    if _NO.fullmatch(text):
        # A cross under "Open" may be a tick in its box.
        return "open" if not asks_open else "closed" if text.isalnum() else "unknown"
    if text == "x":  # A cross ticks a box in English, and says no in Chinese.
        return "unknown" if asked.isascii() or asks_open else "open"
    # "Doors closed" and "未见异常" are no state, so a whole clause must say it.
    parts = re.split(r"[,;。:、→()]|\. | - | and |[后并]|(?<![a-z]) ", text.strip("√✓✔× "))
    clauses = [clause.strip() for clause in parts if clause.strip()] or [text]
    if _OPEN.fullmatch(clauses[-1]):
        return "open"
    if not _CLOSED.fullmatch(clauses[-1]) and _OPEN.fullmatch(clauses[0]):
        return "open"
    is_yes = asks_closed and not asks_open and _YES.fullmatch(clauses[0])
    is_closed = _CLOSED.fullmatch(clauses[-1]) or _CLOSED.fullmatch(clauses[0]) or is_yes
    is_down = _LEFT_DOWN.search(clauses[-1]) or any(map(_FORECAST.search, clauses))
    if not (is_closed or _REPLACED.fullmatch(text)):
        return "open" if is_down else "unknown"
    runs = any(_CLOSED.fullmatch(clause) and _RUNS.search(clause) for clause in clauses)
    is_explained = runs or _tell_of_work(clauses)
    is_in_doubt = is_down or _QUALIFIED.search(text) or _may_be_promise(text)
    return "closed" if is_explained and not is_in_doubt else "unknown"


def _may_be_promise(text: str) -> bool:
    after = _AFTER_SOMETHING.search(text)
    return bool(after and not (_WORK_OR_SIGNATURE.search(after[1]) or _IS_WORK.search(after[1])))


def _tell_of_work(clauses: list[str]) -> bool:
    """A job may be "done" with the lift left down, so what follows that word must be understood."""
    if _CLOSED.fullmatch(clauses[-1]):
        return not any(map(_LEFT_DOWN.search, clauses))
    return all(map(_WORK_OR_SIGNATURE.search, clauses[1:]))


def names_later_day(cell: str, reported: date, today: date) -> bool:
    """Whether the day in “back in service 5/1” is still to come, in either order."""
    if not (found := _DAY_AND_MONTH.search(fold(cell))):
        return False
    first, second = int(found[1]), int(found[3])
    orders = {(first, second)} if found[2] == "月" else {(first, second), (second, first)}
    since = (reported + timedelta(days=n) for n in range(min((today - reported).days + 1, 366)))
    return not any((day.month, day.day) in orders for day in since)


def is_void(cell: str) -> bool:
    """The row was cancelled, or repeats another."""
    return bool(_VOID.fullmatch(simplified(cell)))


def simplified(text: str) -> str:
    return fold(text).translate(_SIMPLIFIED)
