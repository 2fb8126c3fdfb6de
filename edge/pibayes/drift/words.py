"""Says what a feature was and what it is now."""

from itertools import accumulate

from pibayes.base.messages import Language, Message
from pibayes.drift.profile import Comparison, Counts, Watched

_NUMBER = Message("{title}: was typically {was}, now {now}")
_SHARE = Message("{title}: {what} was {was:.0%}, now {now:.0%}")
_TWO_SHARES = Message("{first}, and {what} was {was:.0%}, now {now:.0%}")
_RATE = Message("{title}: was {was:.1%}, now {now:.1%}")
_BELOW = Message("under {0}")
_ABOVE = Message("{0} or more")
_BETWEEN = Message("{0} to {1}")


def describe(comparison: Comparison, language: Language) -> str:
    watched, was, now, *_ = comparison
    title = watched.title.say(language)
    if watched.edges:
        medians = (_median_bin(watched, counts) for counts in (was, now))
        old, new = (range_title(watched, place, place, language) for place in medians)
        return _NUMBER.say(language, title=title, was=old, now=new)
    before, after = shares(was), shares(now)
    if watched.type == "alerts":
        return _RATE.say(language, title=title, was=before.get("yes", 0), now=after.get("yes", 0))
    keys = sorted({*was, *now}, key=lambda key: (after.get(key, 0) - before.get(key, 0), key))
    fell, rose = (
        {"what": key_title(key, language), "was": before.get(key, 0), "now": after.get(key, 0)}
        for key in (keys[0], keys[-1])
    )
    return _TWO_SHARES.say(language, first=_SHARE.say(language, title=title, **fell), **rose)


def shares(counts: Counts) -> Counts:
    total = sum(counts.values())
    return {key: count / total for key, count in counts.items()}


def key_title(key: str, language: Language) -> str:
    return f"“{key}”" if key else Message("anything new or rare").say(language)


def range_title(watched: Watched, first: int, last: int, language: Language) -> str:
    """Of some neighbouring bins, but not all."""
    low, high = watched.edges[max(0, first - 1) : first], watched.edges[last : last + 1]
    bounds = [_number(edge) for edge in (*low, *high)]
    bounds[-1] = f"{bounds[-1]} {watched.input.unit.say(language)}".strip()
    message = _BETWEEN if len(bounds) == 2 else _ABOVE if low else _BELOW
    return message.say(language).format(*bounds)


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def _median_bin(watched: Watched, counts: Counts) -> int:
    totals = list(accumulate(counts.get(key, 0) for key in watched.bins))
    return next(place for place, total in enumerate(totals) if total >= totals[-1] / 2)
