"""Tells people what became of a database that could not be used, and what was lost with it."""

from pibayes.base.messages import Language, Phrase
from pibayes.service.store.examine import Harm
from pibayes.service.store.salvage import Salvage

WHAT_HAPPENED = {
    Harm.DAMAGED: Phrase(
        "The database was damaged, and is kept as {kept}. What could be read was carried over. "
        "{losses} Check the card.",
        "数据库已损坏，原文件保存为 {kept}。可读的内容已转存。{losses}请检查存储卡。",
    ),
    Harm.NEWER: Phrase(
        "The database seems to be from a later release of pibayes, or is damaged. It is kept "
        "unchanged as {kept}, and what could be read was carried over. {losses}",
        "数据库似乎来自更新版本的 pibayes，或已损坏。原文件未作改动，保存为 {kept}，"
        "可读的内容已转存。{losses}",
    ),
    Harm.EMPTIED: Phrase(
        "The database was found emptied or deleted, so a new one was begun. Earlier alerts, "
        "visits and faults may be lost. Check that nobody is still waiting for help.",
        "数据库被清空或删除，已新建一个。之前的警报、访客记录和故障可能已丢失。"
        "请确认没有人仍在等待帮助。",
    ),
}
_TITLES = {
    "alerts": Phrase("alerts", "警报"),
    "faults": Phrase("lift faults", "电梯故障"),
    "visits": Phrase("visits", "访客记录"),
    "reviews": Phrase("marked cases", "反馈记录"),
    "signals": Phrase("alerts' signals", "警报前后的信号"),
    "drift": Phrase("drift counts", "漂移统计"),
    "notes": Phrase("notes (such as a standby)", "待机等状态记录"),
}
_MENDED = Phrase("Alerts kept in part: {count}.", "仅部分保留的警报：{count} 条。")
_LOST = Phrase("Lost {title}: {count}.", "丢失的{title}：{count} 条。")
_UNREACHED = Phrase("Some {title} may be lost.", "部分{title}可能已丢失。")
_NONE_KNOWN = Phrase("No record is known to be lost.", "未发现记录丢失。")


def list_losses(salvage: Salvage, language: Language) -> str:
    losses = []
    for table, title in _TITLES.items():
        values = {"title": title.text(language), "count": salvage.spoilt[table]}
        if values["count"]:
            losses.append((_MENDED if table == "alerts" else _LOST).say(language, **values))
        if table in salvage.unreached:
            losses.append(_UNREACHED.say(language, **values))
    return ("" if language == "zh" else " ").join(losses) or _NONE_KNOWN.text(language)
