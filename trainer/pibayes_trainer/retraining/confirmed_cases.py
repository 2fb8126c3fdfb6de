"""The confirmed cases that a model has yet to learn."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Language, Message
from pibayes.kinds import find_kind
from pibayes.model.scorer import Model
from pibayes.model.values import read_category
from pibayes_trainer.retraining.sheet import Entry, answer_choices, answer_meanings

_OTHER_MODEL = Message("from another model (see --cases-of)")
_UNANSWERED = Message("not answered")
_BLAMED = Message("bad data")
_NO_ROW = Message("without readings that the model uses")
_TOO_OLD = Message("recorded by an earlier release, which measured too little for this model")
_LEARNT = Message("already learnt")
_LEFT_OUT = Message("Left out, {why}: {count}.")
_CHANGED = Message(
    "{where}: the model learnt this case as “{label}”, and cannot unlearn it. "
    "Retrain the original model with all your sheets instead."
)


class ConfirmedCase(NamedTuple):
    key: str
    row: dict[str, Any]
    label: str
    group: str
    """The wearer or else the device. No test splits one."""
    where: Message | str = ""


def learnt_cases(model: Model) -> dict[str, str]:
    """Each case's key, and the label that it was learnt as."""
    return dict(model.origin.get("retraining", {}).get("cases", {}))


def gather_cases(
    model: Model, entries: Sequence[Entry], model_name: str, language: Language
) -> tuple[list[ConfirmedCase], list[Message]]:
    """In an order that no sorting of the sheets changes, with lines on what was left out."""
    own = [entry for entry in entries if entry.case.model == model_name]
    answered = _answered(model, own, language)
    left_out = Counter({_OTHER_MODEL: len({entry.case.key for entry in entries})})
    left_out[_OTHER_MODEL] -= (own_count := len({entry.case.key for entry in own}))
    left_out[_UNANSWERED] = own_count - len(answered)
    learnt, cases = learnt_cases(model), []
    for key, (entry, label) in sorted(answered.items()):
        row = entry.case.features
        if key in learnt:
            if learnt[key] != label:
                raise PibayesError(_CHANGED, where=entry.where, label=learnt[key])
            left_out[_LEARNT] += 1
        elif label is None:
            left_out[_BLAMED] += 1
        elif row is None or all(i.read(row.get(name)) is None for name, i in model.inputs.items()):
            left_out[_NO_ROW] += 1
        elif _predates(row, model):
            left_out[_TOO_OLD] += 1
        else:
            group = read_category(entry.person) or entry.case.device
            cases.append(ConfirmedCase(key, row, label, group, entry.where))
    return cases, [
        _LEFT_OUT.filled(why=why, count=count) for why, count in left_out.items() if count
    ]


def _predates(row: dict[str, Any], model: Model) -> bool:
    """An extractor names even the values that it lacks. Were most never measured, nobody could
    tell the case from a real event, and the few tables that it reaches would take all the blame."""
    measures = model.inputs.keys() & set(find_kind(model.kind).features or ())
    return len(measures - row.keys()) > len(model.inputs) / 2


def _answered(
    model: Model, entries: Sequence[Entry], language: Language
) -> dict[str, tuple[Entry, str | None]]:
    meanings = answer_meanings(model)
    answered: dict[str, tuple[Entry, str | None]] = {}
    for entry in sorted(entries, key=lambda entry: entry.person, reverse=True):
        if (answer := read_category(entry.answer)) is None:
            continue
        if answer not in meanings:
            raise PibayesError(
                "{where}: the answer {answer!r} names no label of this model. Use one of: "
                "{choices}",
                where=entry.where,
                answer=entry.answer,
                choices=" / ".join(answer_choices(model, language)),
            )
        first, label = answered.setdefault(entry.case.key, (entry, meanings[answer]))
        if label != meanings[answer]:
            raise PibayesError(
                "{where} says {answer!r}, but {other_where} says {other_answer!r} of the same "
                "case. Make them agree.",
                where=entry.where,
                answer=entry.answer,
                other_where=first.where,
                other_answer=first.answer,
            )
    return answered
