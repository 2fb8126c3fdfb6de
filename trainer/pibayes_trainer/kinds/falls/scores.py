"""Scores a fall model by whole recordings, since those are what carry labels."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pibayes.base.messages import Message, listed, sentences
from pibayes.model.scorer import Model
from pibayes.pipeline import Pipeline
from pibayes_trainer.kinds.falls.examples import FALL, Extracted
from pibayes_trainer.validation.study import Outcome

_PEOPLE = Message("{method}: {people} people.")
_OF_DATA = Message("  {name}: {scores}")
_AT_POSITION = Message("  Position {name}: {scores}")
_MISTAKES = Message("Most mistakes: {activities}")
_FOUND = Message("Found {falls_found} of {falls} falls (sensitivity {sensitivity:.3f}).")
_QUIET = Message(
    "Stayed quiet in {normal_quiet} of {normal} other recordings (specificity "
    "{specificity:.3f}; false alarms in {normal_hours} h: {false_alarms})."
)
_RATE = Message("False alarms an hour: {false_alarms_per_hour:.2f}.")
_IN_A_DAY = Message("At that rate, a day of 24 h would bring {count:.1f}.")
_NONE_YET = Message("With none in that time, a day of 24 h could still bring up to {count:,.0f}.")
_SCRIPTED = Message("Scripted movement is not daily life, so a wearer may get more or fewer.")
_MOST_BEHIND_NONE = 3
"""With none seen, the expected count is under this, at 95% confidence."""


class Verdict(NamedTuple):
    item: Extracted
    alerts: int


def judge(model: Model, item: Extracted) -> Verdict:
    pipeline = Pipeline(model)
    return Verdict(item, sum(pipeline.judge(row).raises_alert for row in item.all_rows))


def lab_of(item: Extracted) -> str:
    """The name of its data set's folder."""
    return item.person.partition("/")[0]


def summarise(verdicts: Sequence[Verdict], method: Message) -> Outcome:
    """Scores for all the recordings together, and for each data set and position among them."""
    scores = _scores(verdicts)
    summary = [_sentence(scores), _PEOPLE.filled(method=method, people=scores["people"])]
    if hours := _normal_hours(verdicts):
        summary.append(_in_a_day(scores["false_alarms"], hours))
    by_data = _scores_by(verdicts, lab_of)
    if len(by_data) > 1:
        scores["by_data"] = by_data
        summary += [_OF_DATA.filled(name=n, scores=_sentence(own)) for n, own in by_data.items()]
    if by_position := _scores_by(verdicts, lambda item: item.recording.position):
        scores["by_position"] = by_position
        summary += [
            _AT_POSITION.filled(name=name, scores=_sentence(own))
            for name, own in by_position.items()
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


def _normal_hours(verdicts: Sequence[Verdict]) -> float:
    return sum(item.duration_s for item, _ in verdicts if item.recording.label != FALL) / 3600


def _in_a_day(false_alarms: int, hours: float) -> Message:
    if false_alarms:
        return sentences([_IN_A_DAY.filled(count=24 * false_alarms / hours), _SCRIPTED])
    return sentences([_NONE_YET.filled(count=math.ceil(24 * _MOST_BEHIND_NONE / hours)), _SCRIPTED])


def _scores_by(
    verdicts: Sequence[Verdict], name_of: Callable[[Extracted], str]
) -> dict[str, dict[str, Any]]:
    parts: dict[str, list[Verdict]] = {}
    for verdict in verdicts:
        parts.setdefault(name_of(verdict.item), []).append(verdict)
    return {name: _scores(part) for name, part in parts.items() if name}


def _scores(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    falls = [verdict for verdict in verdicts if verdict.item.recording.label == FALL]
    normal = [verdict for verdict in verdicts if verdict.item.recording.label != FALL]
    found = sum(verdict.alerts > 0 for verdict in falls)
    quiet = sum(verdict.alerts == 0 for verdict in normal)
    false_alarms = sum(verdict.alerts for verdict in normal)
    hours = _normal_hours(verdicts)
    return {
        "people": len({verdict.item.person for verdict in verdicts}),
        "sensitivity": round(found / len(falls), 6) if falls else None,
        "specificity": round(quiet / len(normal), 6) if normal else None,
        "falls": len(falls),
        "falls_found": found,
        "falls_alerted_twice": sum(verdict.alerts > 1 for verdict in falls),
        "normal": len(normal),
        "normal_quiet": quiet,
        "false_alarms": false_alarms,
        "normal_hours": round(hours, 2),
        "false_alarms_per_hour": round(false_alarms / hours, 3) if hours else None,
    }


def _sentence(scores: dict[str, Any]) -> Message:
    parts = {"sensitivity": _FOUND, "specificity": _QUIET, "false_alarms_per_hour": _RATE}
    return sentences(
        part.filled(**scores) for key, part in parts.items() if scores[key] is not None
    )
