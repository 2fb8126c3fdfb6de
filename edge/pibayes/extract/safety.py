"""Symptoms that are always urgent, whatever a model says."""

import re
from collections.abc import Iterable

from pibayes.language import Phrase
from pibayes.model.values import fold

ADDED = " | "
"""Parts a symptom from the danger that the rest of its row or form told of."""

# A star stands for any ending. "No one trapped" matches too: a wasted trip is the lesser harm.
URGENT_SYMPTOMS = (
    *("trap*", "entrap*", "mantrap*", "stuck in", "stuck inside", "shut in", "locked in"),
    *("person stuck", "people stuck", "passenger* stuck", "someone stuck", "rescue*"),
    *("accident", "accidents", "injur*", "hurt", "fire", "fires", "smoke", "burning"),
    *("困人", "关人", "被困", "受困", "困梯", "困在", "关在", "夹人", "夹伤", "救援"),
    *("事故", "受伤", "伤人", "伤亡", "摔伤", "火警", "火灾", "起火", "着火", "失火", "冒烟"),
    *("關人", "困𨋢", "夾人", "受傷", "傷人", "火災", "著火", "冒煙"),
    *("人困", "困住", "被关", "关住", "被锁", "卡人", "被夹", "出不来", "火情", "烟雾", "浓烟"),
    *("someone inside", "轿厢内有人"),
    *("人被卡", "被關", "被夾", "出不來", "煙霧", "濃煙"),
)
# Chinese puts the count inside the word: 困2人, 关了一位老人, 困 3 名乘客.
_COUNTED = "[困关關][了有着著 ]{0,3}[0-9一二两兩三四五六七八九十几幾多 ]{0,4}[个個名位]?"
_PEOPLE = "(?:人|老人|小孩|孩子|乘客|业主|業主|住户|住戶)"


class SafetyRule:
    """The built-in symptoms and a site's own, which add to them and never replace them."""

    def __init__(self, own_symptoms: Iterable[str] = ()) -> None:
        phrases = filter(None, map(_spaced, (*URGENT_SYMPTOMS, *own_symptoms)))
        self._pattern = re.compile("|".join([*map(_pattern, phrases), _COUNTED + _PEOPLE]))

    def match(self, symptom: str | None) -> str | None:
        """The words that make this symptom urgent, if any."""
        found = self._pattern.search(_spaced(symptom or ""))
        return found[0] if found else None

    def reason(self, symptom: str | None) -> Phrase | None:
        """Why this symptom is urgent, if it is."""
        words = self.match(symptom)
        if words is None:
            return None
        return Phrase(f"safety first: the symptom says “{words}”", f"安全优先：故障现象含“{words}”")


def _spaced(text: str) -> str:
    """DOOR_FIRE, FireAlarm and shut-in are words like any others."""
    return fold(re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", text))


def _pattern(phrase: str) -> str:
    """English matches whole words, so that "strap" is no trap and code 151 is not code 51."""
    body = re.escape(phrase).replace(r"\*", "[a-z]*")
    before, after = (
        "[0-9]" if end.isdigit() else "[a-z]" if end.isascii() and end.isalpha() else None
        for end in (phrase[0], phrase[-1])
    )
    return (f"(?<!{before})" if before else "") + body + (f"(?!{after})" if after else "")
