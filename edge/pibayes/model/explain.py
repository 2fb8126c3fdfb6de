"""Puts the evidence behind a prediction into words."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pibayes.base.messages import Language, Message
from pibayes.model.member import Member
from pibayes.model.terms import CategoricalTerm, Term, WordsTerm
from pibayes.model.words import mask_digits

if TYPE_CHECKING:
    from pibayes.model.scorer import Model

MAX_REASONS = 3
_MAX_TIMES = 100
_SLIGHT_TIMES = 1.15
_NO_EVIDENCE = 1e-9

_FACT = Message("{title}: {value}")
_WORD = Message("“{word}”")
_COMMA = Message(", ")
_WORDING = Message("its wording as a whole")
_SLIGHTLY = Message("{fact} (a little more common with “{label}” than with “{rival}”)")
_TIMES = Message("{fact} ({times} times as common with “{label}” as with “{rival}”)")
_OVERWHELMING = Message("{fact} (over {times} times as common with “{label}” as with “{rival}”)")
_NOTHING_USABLE = Message(
    "No value could be used, so this is only a guess from how common each answer is"
)
_NOTHING_FOR = Message("No value points to “{label}”; the answer rests on how common it is")


class Evidence(NamedTuple):
    term: Term
    value: Any
    logs: Sequence[float]


class Weighing(NamedTuple):
    used: list[Evidence]
    left_out: dict[str, str]


def weigh(member: Member, row: Mapping[str, Any]) -> Weighing:
    """Sort a row's values into those that count and those that are left out."""
    used, left_out = [], {}
    for term in member.terms:
        raw = row.get(term.input.name)
        value = term.read(raw)
        if value is None:
            left_out[term.input.name] = "missing" if term.input.is_blank(raw) else "unreadable"
        elif (logs := term.log_likelihoods(value)) is None:
            left_out[term.input.name] = "unknown"
        else:
            used.append(Evidence(term, value, logs))
    for evidence in used:
        left_out.pop(evidence.term.input.name, None)
    return Weighing(used, left_out)


def has_evidence(member: Member, row: Mapping[str, Any]) -> bool:
    for term in member.terms:
        value = term.read(row.get(term.input.name))
        if value is not None and term.weight and term.log_likelihoods(value) is not None:
            return True
    return False


def reasons(
    model: "Model",
    member: Member,
    row: Mapping[str, Any],
    label: str,
    shares: Sequence[float],
    language: Language,
) -> list[str]:
    """The values that most favour the label over its nearest rival."""
    used = weigh(member, row).used
    if not used:
        return [_NOTHING_USABLE.say(language)]
    chosen = model.classes.index(label)
    rival = max((i for i in range(len(shares)) if i != chosen), key=shares.__getitem__)
    names = {
        "label": model.class_titles[label].say(language),
        "rival": model.class_titles[model.classes[rival]].say(language),
    }

    def support(evidence: Evidence) -> float:
        # Equal evidence must tie, whatever the last bit of this machine's logarithms.
        return round(evidence.term.weight * (evidence.logs[chosen] - evidence.logs[rival]), 9)

    in_favour = sorted((e for e in used if support(e) > _NO_EVIDENCE), key=support, reverse=True)
    return [
        _compare(_fact(e, chosen, rival, language), e.logs[chosen] - e.logs[rival], names, language)
        for e in in_favour[:MAX_REASONS]
    ] or [_NOTHING_FOR.say(language, **names)]


def _compare(fact: str, log_ratio: float, names: Mapping[str, str], language: Language) -> str:
    if round(log_ratio - math.log(_MAX_TIMES), 9) > 0:
        return _OVERWHELMING.say(language, fact=fact, times=_MAX_TIMES, **names)
    times = round(math.exp(log_ratio), 9)
    sentence = _SLIGHTLY if times < _SLIGHT_TIMES else _TIMES
    return sentence.say(language, fact=fact, times=plain_number(times, 2), **names)


def _fact(evidence: Evidence, chosen: int, rival: int, language: Language) -> str:
    term, value = evidence.term, evidence.value
    if isinstance(term, CategoricalTerm):
        shown = term.value_title(value, language)
    elif isinstance(term, WordsTerm):
        quoted = (_WORD.say(language, word=w) for w in _telling_words(term, value, chosen, rival))
        shown = _COMMA.say(language).join(quoted) or _WORDING.say(language)
    else:
        shown = f"{plain_number(value)} {term.input.unit.say(language)}".rstrip()
    return _FACT.say(language, title=term.title(language), value=shown)


def _telling_words(term: WordsTerm, words: list[str], chosen: int, rival: int) -> list[str]:
    """The words most in favour, as they were written, and none a piece of another."""
    unmasked = {mask_digits(word): word for word in reversed(words) if word.isalnum()}
    support = {
        word: round(logs[chosen] - logs[rival], 9)
        for word in words
        if (logs := term.logs.get(word))
    }
    telling: list[str] = []
    for word in sorted(support, key=lambda word: (-support[word], -len(word))):
        shown = unmasked.get(word, word)
        overlaps = any(shown in other or other in shown for other in telling)
        if support[word] > 0 and shown.isalnum() and not overlaps:
            telling.append(shown)
            if len(telling) == MAX_REASONS:
                break
    return telling


def plain_number(number: float, digits: int = 3) -> str:
    """Rounded as a person would say it, whole digits kept and never with an exponent."""
    size = abs(number)
    decimals = min(12, max(0, digits - 1 - math.floor(math.log10(size)))) if size else 0
    # The nudge rounds 0.15 up as people do, although the float is a hair below it.
    rounded = math.floor(size * 10**decimals + 0.5 + 1e-9)
    text = f"{rounded / 10**decimals:.{decimals}f}"
    text = text.rstrip("0").rstrip(".") if decimals else text
    return f"-{text}" if number < 0 and rounded else text
