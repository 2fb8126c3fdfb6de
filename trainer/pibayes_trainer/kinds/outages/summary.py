"""How good a repair list is, beside first come, first served, and what the safety rule matches."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pibayes.base.messages import Message
from pibayes.kinds.outages.safety import SafetyRule
from pibayes_trainer.base.dataset import Floats
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds.outages.log import Log
from pibayes_trainer.validation.metrics import auc, auc_interval, share
from pibayes_trainer.validation.study import Outcome, Study
from pibayes_trainer.validation.summary import details, percent

TOP_SHARE = 0.2
_ENOUGH_FAULTS = 100
_ENOUGH_OF_EACH = 20
_FEWEST_TO_SHOW = 3
_MAX_SYMPTOMS = 30

_VERDICTS = {
    "too_little": Message(
        "This log is too small to tell much: {rows:,} faults could be tested, {hits:,} of them "
        "“{alert}”. Do not rely on the scores; a fair test takes several hundred faults. "
        "The safety rule works all the same."
    ),
    "guessing": Message(
        "This model ranks faults no better than guessing, as far as this log can show. "
        "Do not rely on the scores. The safety rule works all the same."
    ),
    "useful": Message(
        "This model ranks faults better than guessing, on {rows:,} tested faults, "
        "{hits:,} of them “{alert}”."
    ),
}
_COUNTS = Message(
    "Of the {hits:,} “{alert}”, the top fifth of its list held {found:,}. Taking the oldest "
    "first would have reached {first_come:,}."
)
_NO_COUNTS = Message("Too few faults of each outcome were tested to count its mistakes.")
_USE_IT = Message(
    "Next: make today's list with this model, unless the one in use does better on this log. "
    "Train again as the log grows."
)
_KEEP_LOGGING = Message(
    "Next: make today's list with the shipped model, keep up the log, and train again in a few "
    "months."
)
_MODEL = Message(
    "This model: the top fifth of the list holds {top} of “{alert}”; "
    "AUC {auc:.2f} (likely {low:.2f} to {high:.2f}; 0.5 is guessing, 1 is perfect)."
)
_FIRST_COME = Message("First come, first served: the top fifth holds {top}; AUC {auc:.2f}.")
_URGENT = Message("Always urgent, whatever the model says (add others with --urgent):")
_NONE_URGENT = Message(
    "No symptom in this log matches the safety rule. If it has a code or words for a trapped "
    "person, name them with --urgent."
)
_MORE = Message("other such symptoms")


def top_share(is_positive: NDArray[np.bool_], scores: Floats) -> float | None:
    """The share of the positive rows in the top fifth. Tied rows share their places."""
    places = TOP_SHARE * len(scores)
    level = np.sort(scores)[::-1][int(places)]
    above, tied = scores > level, scores == level
    found = is_positive[above].sum() + is_positive[tied].mean() * (places - above.sum())
    return share(found, is_positive.sum())


def ranking_outcome(study: Study) -> Outcome:
    """The study's own figures, led by those that matter for a list."""
    alert = study.model.class_titles[study.model.alert_label]
    scores: dict[str, Any] = study.scores | {"test": study.method, "folds": study.fold_count}
    rows, hits, verdict, lines = 0, 0, "too_little", []
    counts = _NO_COUNTS
    if held_out := study.held_out:
        assert study.dataset.times is not None
        is_alert = held_out.labels == held_out.alert_index
        rows, hits = len(is_alert), int(is_alert.sum())
        chances = held_out.shares[:, held_out.alert_index]
        if ends := auc_interval(is_alert, chances, hits, rows - hits):
            orders = (
                ("ranking", _MODEL, chances),
                ("first_come", _FIRST_COME, -study.dataset.times[study.tested_rows]),
            )
            for key, sentence, order in orders:
                area, top = auc(is_alert, order), top_share(is_alert, order)
                scores[key] = {"auc": area, "top_fifth": top}
                facts = {"auc": area, "top": percent(top), "low": ends[0], "high": ends[1]}
                lines.append(sentence.filled(alert=alert, **facts))
            scores["ranking"]["auc_interval"] = ends
            if min(hits, rows - hits) < _FEWEST_TO_SHOW:
                lines = []  # The interval's formula fails here, and would look sure.
            else:
                found, first_come = (round(hits * scores[key]["top_fifth"]) for key, *_ in orders)
                counts = _COUNTS.filled(hits=hits, alert=alert, found=found, first_come=first_come)
            if rows >= _ENOUGH_FAULTS and min(hits, rows - hits) >= _ENOUGH_OF_EACH:
                verdict = "useful" if ends[0] > 0.5 else "guessing"
    first = _VERDICTS[verdict].filled(rows=rows, hits=hits, alert=alert)
    next_step = _USE_IT if verdict == "useful" else _KEEP_LOGGING
    advice = () if study.method == "given" else (counts, next_step)
    summary = [first, *advice, *lines, *details(study, with_accuracy=False)]
    return Outcome(scores | {"verdict": verdict}, summary, study)


def safety_listing(log: Log, recipe: Recipe) -> Iterator[Message]:
    rule = SafetyRule(recipe.urgent)
    symptoms = Counter(" ".join((f.symptom or "").split()) for f in (*log.faults, *log.strays))
    urgent = [(symptom, count) for symptom, count in symptoms.most_common() if rule.match(symptom)]
    yield _URGENT if urgent else _NONE_URGENT
    line = Message("  {symptom}: {count:,}")
    for symptom, count in urgent[:_MAX_SYMPTOMS]:
        yield line.filled(symptom=symptom[:80], count=count)
    if others := sum(count for _, count in urgent[_MAX_SYMPTOMS:]):
        yield line.filled(symptom=_MORE, count=others)
