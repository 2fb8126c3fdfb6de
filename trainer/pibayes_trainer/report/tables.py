"""Each of the model's probability tables as a picture and a sentence."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from pibayes.base.messages import Language, Message
from pibayes.model.explain import plain_number
from pibayes.model.terms import CategoricalTerm, Term
from pibayes_trainer.base.dataset import Floats
from pibayes_trainer.report.blocks import Bar, Bars, Block, Section
from pibayes_trainer.validation.study import Study
from pibayes_trainer.validation.summary import percent

_MAX_TABLES = 200
_MAX_VALUES = 12
_MAX_LABELS = 6
_MAX_VALUE_CHARACTERS = 60
_NOTABLE_TIMES = 1.15
_SMALLEST = 1e-9

_TITLE = Message("What the model learnt")
_INTRO = Message(
    "The model is only these tables. The bars show how often each value comes with each label. "
    "The more the bars of one value differ, the stronger a clue it is."
)
_NO_TABLES = Message("No column helped, so the model knows only how common each label is.")
_SOME_TABLES = Message("Shown: {shown} of {count} tables. The model file has all.")
_SOME_LABELS = Message("Only the alert label and the commonest others are drawn.")
_CLUE = Message("“{value}” is {times} times as common with “{label}” as with “{rival}”.")
_STRONG_CLUE = Message("“{value}” is far more common with “{label}” than with “{rival}”.")
_NO_CLUE = Message("This says little about the label.")
_SOME_VALUES = Message(" Shown: the {shown} most telling of {count}.")
_MASKED = Message(" A # stands for any digit.")
_WEIGHT = Message(" Its weight is {weight}, where 1 is normal.")
_VOTER = Message("{title} (voter {number})")
_COUNTS = Message("Share of all that is counted")
_ANY = Message("any value")
_UNDER = Message("under {}")
_BETWEEN = Message("{} to under {}")
_AT_LEAST = Message("{} or more")
_UP_TO = Message("{} or less")
_OVER = Message("over {}")


class _Table(NamedTuple):
    title: str
    values: list[str]
    shares: Floats
    """Value by label."""


def section(study: Study) -> Section:
    language, labels = study.recipe.language, study.leading_labels(_MAX_LABELS)
    features = sorted(_features(study), key=lambda item: (item[0], -item[1].get("weight", 1)))
    blocks: list[Block] = [(_INTRO if features else _NO_TABLES).say(language)]
    if len(labels) < len(study.model.classes):
        blocks.append(_SOME_LABELS.say(language))
    if len(features) > _MAX_TABLES:
        blocks.append(_SOME_TABLES.say(language, shown=_MAX_TABLES, count=len(features)))
    for voter, feature, terms in features[:_MAX_TABLES]:
        table = _read(feature, terms, language)
        if len(study.model.members) > 1:
            table = table._replace(title=_VOTER.say(language, title=table.title, number=voter))
        blocks.append(_picture(table, feature, labels, study))
    return Section(_TITLE.say(language), blocks)


def _features(study: Study) -> Iterator[tuple[int, dict[str, Any], list[Term]]]:
    members = zip(study.model.document["members"], study.model.members, strict=True)
    for voter, (stored, member) in enumerate(members, 1):
        terms = iter(member.terms)
        for feature in stored["features"]:
            term_count = len(feature["inputs"]) if "inputs" in feature else 1
            yield voter, feature, list(islice(terms, term_count))


def _read(feature: dict[str, Any], terms: Sequence[Term], language: Language) -> _Table:
    term = terms[0]
    title, unit = term.title(language), term.input.unit.say(language)
    title += f" ({unit})" if unit else ""
    if feature["type"] == "gaussian":
        edges, shares = _binned_bells(feature["means"], feature["variances"])
        return _Table(title, _ranges(edges, language), shares)
    shares = np.array(feature["probabilities"], dtype=np.float64)
    if isinstance(term, CategoricalTerm):
        values = [term.value_title(key, language) for key in term.spellings if key is not None]
    elif feature["type"] == "multinomial":
        title, values = _COUNTS.say(language), [term.title(language) for term in terms]
    elif feature["type"] == "words":
        values = feature["words"]
    elif feature["type"] == "bernoulli":
        values = [p.say(language).format(plain_number(feature["above"])) for p in (_UP_TO, _OVER)]
    else:
        edges, shares = _fewer_bins(feature["edges"], shares)
        values = _ranges(edges, language)
    return _Table(title, values, shares)


def _binned_bells(means: list[float], variances: list[float]) -> tuple[list[float], Floats]:
    bells = [NormalDist(m, v**0.5) for m, v in zip(means, variances, strict=True)]
    low, high = min(b.mean - b.stdev for b in bells), max(b.mean + b.stdev for b in bells)
    edges = np.unique(np.linspace(low, high, 5)).tolist()
    below = [[bell.cdf(edge) for bell in bells] for edge in edges]
    return edges, np.diff(below, axis=0, prepend=0, append=1)


def _fewer_bins(edges: list[float], shares: Floats) -> tuple[list[float], Floats]:
    """A kernel density has too many bins to read, so join neighbours into like amounts."""
    if len(shares) <= _MAX_VALUES:
        return edges, shares
    ends = np.searchsorted(shares.mean(axis=1).cumsum(), np.linspace(0, 1, _MAX_VALUES - 1)[1:-1])
    ends = np.unique(ends.clip(max=len(edges) - 1))
    return [edges[end] for end in ends], np.add.reduceat(shares, [0, *(ends + 1)])


def _ranges(edges: list[float], language: Language) -> list[str]:
    if not edges:
        return [_ANY.say(language)]
    for digits in range(3, 16):
        shown = [plain_number(edge, digits) for edge in edges]
        if len(set(shown)) == len(edges):
            break
    return [
        _UNDER.say(language).format(shown[0]),
        *(_BETWEEN.say(language).format(*pair) for pair in pairwise(shown)),
        _AT_LEAST.say(language).format(shown[-1]),
    ]


def _picture(table: _Table, feature: dict[str, Any], labels: list[int], study: Study) -> Bars:
    language = study.recipe.language
    if not table.values:
        return Bars([], title=table.title, sentence=_NO_CLUE.say(language))
    names = [study.title(study.model.classes[place]) for place in labels]
    shares = table.shares[:, labels]
    floored = np.maximum(shares, _SMALLEST)
    rivals = (floored.sum(axis=1, keepdims=True) - floored) / (len(labels) - 1)
    # A telling value is both lopsided and common enough to matter.
    telling = floored * np.log(floored / rivals)
    shown = list(range(len(shares)))
    if len(shown) > _MAX_VALUES:
        best = np.argsort(-telling, axis=0, kind="stable")[: _MAX_VALUES // len(labels)]
        shown = list(dict.fromkeys(best.T.ravel().tolist()))
    values = {row: _shortened(table.values[row]) for row in shown}
    row, label = np.unravel_index(telling.argmax(), telling.shape)
    sentence = _clue(_shortened(table.values[row]), floored[row], int(label), names, language)
    if len(shown) < len(shares):
        sentence += _SOME_VALUES.say(language, shown=len(shown), count=f"{len(shares):,}")
    if feature["type"] == "words" and any("#" in value for value in values.values()):
        sentence += _MASKED.say(language)
    if (weight := feature.get("weight", 1)) != 1:
        sentence += _WEIGHT.say(language, weight=plain_number(weight, 2))
    longest = max(float(shares[shown].max()), _SMALLEST)
    rows = [
        (value, [Bar(share / longest, percent(share)) for share in shares[row].tolist()])
        for row, value in values.items()
    ]
    return Bars(rows, names, table.title, sentence)


def _clue(value: str, shares: Floats, label: int, names: list[str], language: Language) -> str:
    rival = int(shares.argmin())
    times = float(shares[label] / shares[rival])
    sentence = _NO_CLUE if times < _NOTABLE_TIMES else _STRONG_CLUE if times > 100 else _CLUE
    return sentence.say(
        language, value=value, times=plain_number(times, 2), label=names[label], rival=names[rival]
    )


def _shortened(value: str) -> str:
    return value if len(value) <= _MAX_VALUE_CHARACTERS else value[:_MAX_VALUE_CHARACTERS] + "…"
