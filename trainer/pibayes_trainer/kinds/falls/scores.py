"""Scores a fall model by whole recordings, since those are what carry labels."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from pibayes.base.messages import Message, listed, sentences
from pibayes.model.scorer import Model
from pibayes.pipeline import Pipeline
from pibayes_trainer.kinds.falls.examples import FALL, Extracted
from pibayes_trainer.validation.study import Outcome

_PEOPLE = Message("{method}: {people} people.")
_OF_DATA = Message("  {name}: {scores}")
_MISTAKES = Message("Most mistakes: {activities}")
_FOUND = Message("Found {falls_found} of {falls} falls (sensitivity {sensitivity:.3f}).")
_QUIET = Message(
    "Stayed quiet in {normal_quiet} of {normal} other recordings (specificity "
    "{specificity:.3f}; false alarms in {normal_hours} h: {false_alarms})."
)


class Verdict(NamedTuple):
    item: Extracted
    alerts: int


def judge(model: Model, item: Extracted) -> Verdict:
    pipeline = Pipeline(model)
    return Verdict(item, sum(pipeline.judge(row).raises_alert for row in item.all_rows))


def summarise(verdicts: Sequence[Verdict], method: Message) -> Outcome:
    """Scores for all the recordings together, and for each data set among them."""
    scores = _scores(verdicts)
    summary = [_sentence(scores), _PEOPLE.filled(method=method, people=scores["people"])]
    by_data: dict[str, list[Verdict]] = {}
    for verdict in verdicts:
        by_data.setdefault(verdict.item.person.partition("/")[0], []).append(verdict)
    if len(by_data) > 1:
        scores["by_data"] = {name: _scores(part) for name, part in by_data.items()}
        summary += [
            _OF_DATA.filled(name=name, scores=_sentence(part))
            for name, part in scores["by_data"].items()
        ]
    mistakes = Counter(
        item.recording.activity
        for item, alerts in verdicts
        if item.recording.activity and bool(alerts) != (item.recording.label == FALL)
    )
    if mistakes:
        worst = listed(f"{activity} ({count})" for activity, count in mistakes.most_common(8))
        summary.append(_MISTAKES.filled(activities=worst))
    return Outcome({"method": method.english} | scores, summary)


def _scores(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    falls = [verdict for verdict in verdicts if verdict.item.recording.label == FALL]
    normal = [verdict for verdict in verdicts if verdict.item.recording.label != FALL]
    found = sum(verdict.alerts > 0 for verdict in falls)
    quiet = sum(verdict.alerts == 0 for verdict in normal)
    return {
        "people": len({verdict.item.person for verdict in verdicts}),
        "sensitivity": round(found / len(falls), 4) if falls else None,
        "specificity": round(quiet / len(normal), 4) if normal else None,
        "falls": len(falls),
        "falls_found": found,
        "falls_alerted_twice": sum(verdict.alerts > 1 for verdict in falls),
        "normal": len(normal),
        "normal_quiet": quiet,
        "false_alarms": sum(verdict.alerts for verdict in normal),
        "normal_hours": round(sum(verdict.item.duration_s for verdict in normal) / 3600, 2),
    }


def _sentence(scores: dict[str, Any]) -> Message:
    parts = ((_FOUND, scores["falls"]), (_QUIET, scores["normal"]))
    return sentences(part.filled(**scores) for part, count in parts if count)
