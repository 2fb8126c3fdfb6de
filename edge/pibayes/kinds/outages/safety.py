"""Faults that are always urgent, whatever a model says: a person hurt or shut in, or a lift that
moves dangerously or burns."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

from pibayes.base.messages import Message
from pibayes.kinds.outages import safety_en, safety_zh
from pibayes.model.values import fold

ADDED = " ‖ "
"""Parts a symptom from the danger that the rest of its row or form told of."""

_LANGUAGES = (safety_en, safety_zh)
_HARMLESS = re.compile("|".join(language.HARMLESS for language in _LANGUAGES))
_DENIAL = re.compile("|".join(language.DENIAL for language in _LANGUAGES))
_ENGLISH, _CHINESE = "(?<![a-z])(?=[a-z])(?:{})", "(?=[^ -~])(?:{})"
_ENGLISH_SIGN = re.compile(_ENGLISH.format("|".join(safety_en.SIGNS)))
_CHINESE_SIGN = re.compile(_CHINESE.format("|".join(safety_zh.SIGNS)))
_ENGLISH_HAZARD = re.compile(_ENGLISH.format("|".join(safety_en.HAZARDS)))
_CHINESE_HAZARD = re.compile(_CHINESE.format("|".join(safety_zh.HAZARDS)))
_PERSON = re.compile("|".join(language.PERSON for language in _LANGUAGES))
_VIOLENCE = re.compile("|".join(language.VIOLENCE for language in _LANGUAGES))
_SPACE_IN_CHINESE = re.compile("(?<=[一-鿿]) (?=[一-鿿0-9])|(?<=[0-9]) (?=[一-鿿])")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")

_ASKS_WHO_IS_IN = re.compile(
    r"(?:(?:is |are |any|some|number of |no\.? of )?(?:one|body|persons?|people|passengers?)? ?"
    r"(?:inside|aboard|on ?board|in (?:the )?(?:car|lift)|occupied|occupants)|passengers"
    r"|(?:是否|有无)?(?:轿厢|电梯|轿|梯)?[内里]?(?:是否)?(?:有无?人员?|有?乘客数?|载人)"
    r"|(?:轿厢|电梯|轿|梯)[内里]?人数|乘客人数)\W*(?:y/n|是/否)?\W*"
)
_NAMES_SOMETHING = re.compile(
    r"\b(?:id|ref|code|phone|tel|name|by|location|address|site|station|building|place|company"
    r"|contractor|team|fire ?(?:lift|elevator|rated|fighting))\b"
    "|编号|单号|电话|姓名|名称|地[址点]|位置|项目|小区|楼栋|单位|公司|部门|班组|[修告责]人$"
)
_IN_NAMES = re.compile("(?i)fire|rescue|accident|trauma|surgery|ambulance|hospital|救援|急救|住院")
_YES = re.compile(
    r"(?:y|yes|yeah|t|true|maybe|possibl[ey]|probabl[ey]|likely|suspected|unknown|unsure|not sure"
    r"|one|two|three|four|five|six|several|minor|serious|severe|0*[1-9]\d?(?:\.0)?)(?![\w:/.-])"
    r"|(?:yes|y)\b|[1-9]\d?(?:[人名位个分]|min)|[是有对](?![一-鿿])|是的|[√✓✔☑✅●?]"
    "|有?[一二两三四五六七八九十多数几][人名位个]|有人|轻微|严重"
    "|疑似|可能|不详|不明|未知|不确定|不清楚|待确认"
)
_NO = re.compile(
    r"(?:no|not|non|none|nobody|no ?one)(?: one)?(?: [a-z]+)?\W*"
    r"|(?:否\W?)?(?:无|未|非|没有?|不是)(?:发生)?(?:人员?)?[一-鿿]{0,2}\W*"
)
_ASKS_OF_HARM = re.compile("trap|injur|hurt|困|受[伤傷]|[伤傷]亡")
_SORTS_FAULTS = re.compile("type|kind|cause|category|类型|类别|分类|原因|性质")
_PLAINLY_NO = re.compile(
    r"[\W0]*$|0[^1-9]*$|(?:x|n|f|n/?a|nan|nil|null|false|zero|ok|no[a-z]*)\b|[否无無未非没沒不零]|正常"
)
_FREE_TEXT = re.compile("descr|detail|note|comment|remark|描述|内容|现象|说明|备注")
_INSIDE = Message("someone inside")
_TRAPPED = Message("someone is trapped")
_PLAIN_HARMS = (
    (re.compile("trapped|entrap|困人|被困|关人|(?:stuck|shut|locked) in"), _TRAPPED),
    (re.compile("injur|hurt|受伤"), Message("someone is hurt")),
)
"""Any other danger is quoted, since its words may mean several things."""
_THING_TRAPPED = re.compile(r"trapped (?:in (?:the )?(?:door|sill|track)|under)|debris|object")
_DOUBT_OR_OVER = re.compile(
    r"\?|\b(?:may|might|possibl|probabl|suspect|unknown|unsure|not\b|no\b|risk|near|almost|drill"
    r"|test|false|rescued|freed|release|was\b|were\b|if\b)"
    r"|疑|可能|不详|不明|未知|不确定|不清楚|待|险些|差点|风险|演[练习]|测试|误报|[救放]出|解救|脱困"
    r"|已[救放]人|[救放]人时间|曾|(?:困人|被困|受伤|trapped|injured)\W*: (?!是|有|y|true|[1-9])"
)
_FREED = re.compile(r"[救放]出|解救|脱困|[救放]人|\b(?:rescued|freed|released?)\b")
_NOT_YET_FREED = re.compile(
    r"(?:未|没|无法|待|正在|需|请|去|来).{0,3}[救放脱解]|[救困]中"
    r"|\b(?:not|being|to|awaiting)\b.{0,12}(?:rescued|freed|release)|(?:brake|door|lock) release"
)
_MAX_HEADING_CHARACTERS = 100


class Danger(IntEnum):
    """Both of the last two are urgent."""

    NONE = 0
    POSSIBLE = 1
    """Dangerous motion, failed ropes or flood, or harm that the report denies."""
    PRESENT = 2
    """A person hurt or shut in, a fire, or one of the site's own symptoms."""


class SafetyRule:
    """The built-in signs and a site's own symptoms, which add to them and never replace them."""

    def __init__(self, own_symptoms: Iterable[str] = ()) -> None:
        phrases = filter(None, map(_spaced, own_symptoms))
        self._own = re.compile("|".join(map(_pattern, phrases)) or "(?!)")

    def match(self, symptom: str | None) -> str | None:
        """The words that make this symptom urgent, if any."""
        text = _spaced(symptom or "")
        return own[0] if (own := self._own.search(text)) else _danger(text)

    def danger(self, symptom: str | None) -> Danger:
        if not self.match(symptom):
            return Danger.NONE
        text = _spaced(symptom or "")
        undenied = _blanked(_DENIAL, text.translate(safety_zh.SIMPLIFIED))
        return Danger.PRESENT if self._own.search(text) or _harm(undenied) else Danger.POSSIBLE

    def reason(self, symptom: str | None) -> Message | None:
        """Why this symptom is urgent, if it is."""
        words = self.match(symptom)
        if words is None:
            return None
        text = _spaced(symptom or "").translate(safety_zh.SIMPLIFIED)
        harm = _harm(_blanked(_DENIAL, text))
        if harm and not _DOUBT_OR_OVER.search(text):
            for signs, what in _PLAIN_HARMS:
                if signs.search(harm) and (what != _TRAPPED or not _THING_TRAPPED.search(text)):
                    return what
        return Message("safety first: the report says “{words}”", words=words)

    def whole_symptom(self, symptom: str | None, cells: Iterable[tuple[str, str]]) -> str | None:
        """The symptom, and any of the row's other headings and cells that tell of graver danger.

        From here on the symptom alone decides, so what is stored or exported stays urgent. Word
        of a rescue is added too, so that nobody is said to be trapped who has been let out.
        """
        cells = list(cells)
        for heading, cell in cells:
            if self.is_danger(heading, cell):
                if (before := self.danger(symptom)) is Danger.PRESENT:
                    break
                said = f"{heading}: {cell}"
                if not self.match(said):
                    said += f" ({_INSIDE.say('en' if heading.isascii() else 'zh')})"
                if self.danger(said) > before:
                    symptom = f"{symptom or ''}{ADDED}{said}"
        if cells and self.reason(symptom) == _TRAPPED:
            for heading, cell in cells:
                if tells_of_rescue(heading, cell):
                    return f"{symptom}{ADDED}{heading}: {cell}"
        return symptom

    def is_danger(self, heading: str, cell: str) -> bool:
        """A heading such as 是否困人 asks a question, and only the cell answers it."""
        heading, answer = _spaced(heading[:_MAX_HEADING_CHARACTERS]), _spaced(cell)
        if _NAMES_SOMETHING.search(heading):
            cell = _IN_NAMES.sub("", cell)
        elif _ASKS_WHO_IS_IN.fullmatch(heading) or _danger(heading):
            # A cross ticks a box in English, and says no in Chinese.
            is_yes = heading.isascii() if answer == "x" else _YES.match(answer)
            if is_yes and not _FREE_TEXT.search(heading):
                return True
            if _NO.fullmatch(answer) and not re.search("救|出|脱|rescued|freed|released", answer):
                return False
            # Under "trapped?", an answer that is not understood is not a no.
            if _ASKS_OF_HARM.search(heading) and not (
                _FREE_TEXT.search(heading)
                or _SORTS_FAULTS.search(heading)
                or _PLAINLY_NO.match(answer)
            ):
                return True
        # A site's code 51 is not floor 51.
        return any(map(str.isalpha, self.match(cell) or ""))


def tells_of_rescue(heading: str, cell: str) -> bool:
    """In its own words, or as a yes or a time under a heading such as "Released"."""
    heading, answer = _spaced(heading[:_MAX_HEADING_CHARACTERS]), _spaced(cell)
    if _FREED.search(heading) and not _FREED.search(answer):
        return bool(re.match(r"[是已√✓✔]|y(?:es)?\b|true|.*\d[:.点时]\d", answer))
    return bool(_FREED.search(answer)) and not _NOT_YET_FREED.search(answer)


def own_words(symptom: str | None) -> str | None:
    """Without what was added, which may change while a fault lasts, or be written after it."""
    return (symptom or "").partition(ADDED.strip())[0].strip() or None


@lru_cache(maxsize=256)
def _danger(text: str) -> str | None:
    plain = _plain(text)
    hazard = _ENGLISH_HAZARD.search(plain) or _CHINESE_HAZARD.search(plain)
    return _harm(text) or (text[slice(*hazard.span())] if hazard else None)


@lru_cache(maxsize=256)
def _harm(text: str) -> str | None:
    plain = _plain(text)
    if sign := _ENGLISH_SIGN.search(plain) or _CHINESE_SIGN.search(plain):
        return text[slice(*sign.span())]
    if (violence := _VIOLENCE.search(plain)) and (person := _PERSON.search(plain)):
        return f"{text[slice(*person.span())]} … {text[slice(*violence.span())]}"
    return None


def _plain(text: str) -> str:
    return _blanked(_HARMLESS, text.translate(safety_zh.SIMPLIFIED))


def _blanked(words: re.Pattern[str], text: str) -> str:
    return words.sub(lambda found: "·" * len(found[0]), text)


def _spaced(text: str) -> str:
    """DOOR_FIRE, FireAlarm, shut-in and 困 人 are words like any others."""
    words = re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", _INVISIBLE.sub("", text))
    return _SPACE_IN_CHINESE.sub("", fold(words))


def _pattern(phrase: str) -> str:
    """English matches whole words, so that "strap" is no trap and code 151 is not code 51."""
    body = re.escape(phrase).replace(r"\*", "[a-z]*")
    before, after = (
        "[0-9]" if end.isdigit() else "[a-z]" if end.isascii() and end.isalpha() else None
        for end in (phrase[0], phrase[-1])
    )
    return (f"(?<!{before})" if before else "") + body + (f"(?!{after})" if after else "")
