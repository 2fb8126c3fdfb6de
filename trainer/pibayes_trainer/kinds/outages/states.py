"""Whether a word or a tick in a log says that a fault is over."""

import re
from functools import lru_cache
from typing import Literal, TypeAlias

from pibayes.model.values import fold

State: TypeAlias = Literal["open", "closed", "unknown"]

_SIMPLIFIED = str.maketrans(
    "復複處決畢關閉結維經運換現場單這沒還暫檢", "复复处决毕关闭结维经运换现场单这没还暂检"
)
_CLOSED = re.compile(
    r"(?:电梯|故障|现场|当场|当天)?(?:已经?)?(?:维修|处理|修理|检修|试?运行)?"
    r"(?:修复|修好|恢复|解决|排除|完成|完毕|完工|完结|办结|结案|结单|关闭|闭环|销项|消缺|正常)"
    r"(?:正常|完成|完毕)?(?:运行|使用)?了?|已(?:处理|维修|修理|修|好|结束?)了?|好了"
    r"|(?:(?:lift|fault|job|work|repair) )?(?:now )?(?:done|fixed|repaired|resolved|restored|solved"
    r"|rectified|closed(?: out)?|completed?|finished|cleared|ok(?:ay)?|working|running|rts"
    r"|(?:back in|returned to|in) (?:service|use|operation))"
)
_OPEN = re.compile(
    r"(?:电梯|故障)?(?:[尚暂仍还]?(?:未|没有?|无法|不能)(?:处理|维修)?"
    r"(?:修复?|修好|恢复|解决|排除|完成|完毕|完工|处理|维修|关闭|闭环|结单?|好)(?:运行)?"
    r"|(?:等?待|正在|仍在|还在)\w{1,6}|\w{2,4}中|等配?件|已?停[梯用运]|故障|挂起|已(?:报修|上报|派[单工]|接单|受理))"
    r"|(?:still )?(?:(?:re)?open(?:ed)?|new|un(?:resolved|fixed|repaired)|incomplete|ongoing|wip"
    r"|not (?:yet )?(?:fixed|repaired|done|resolved|restored|started|completed?|working)(?: yet)?"
    r"|(?:pending|a?waiting)(?: \w+){0,3}|outstanding"
    r"|(?:work )?in.progress|(?:parts )?on (?:hold|order)"
    r"|assigned|reported|logged|down|under repair|out of (?:service|order)|to ?do|broken)"
)
# "Repaired, for now" or "repaired, parts to follow" is not the end of it.
_QUALIFIED = re.compile(
    r"[?暂需再又但未待没仍还救卡]|不[能了行好正]|无法|失败|临时|部分|预计|计划|明[天日]|观察"
    r"|\b(?:temp\w*|part(?:ly|ial\w*)|but|not|still|fail\w*|stuck|needs?|will|to (?:be|follow)"
    r"|again|for now|tomorrow|if|pending|a?waiting)\b"
)
_YES = re.compile(r"[√✓✔☑✅]\ufe0f?|是的?|已|yes|y|true|1")
_NO = re.compile(r"[×✗✘✕✖❌☐□]\ufe0f?|否|no|n|false|0")
_ASKS_IF_OPEN = re.compile(r"未|待|\b(?:open|outstanding|pending|unresolved|still|not)\b")
_ASKS_IF_CLOSED = re.compile(
    "修复|修好|已修|销[号项]|恢复|解决|完成|完工|处理|排除|关闭|闭环|done|fixed|repaired|resolved|restored|closed|complete"
    "|finished|in service"
)


@lru_cache(maxsize=4096)
def read_state(cell: str | None, heading: str = "") -> State | None:
    """None if the cell says nothing. A tick or a yes answers the question that `heading` asks."""
    text, asked = (fold(words or "").translate(_SIMPLIFIED) for words in (cell, heading))
    text = text[:500].strip(" .。!")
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
    is_closed = _CLOSED.fullmatch(clauses[-1]) or _CLOSED.fullmatch(clauses[0])
    return "closed" if is_closed and not _QUALIFIED.search(text) else "unknown"
