"""How good a repair list is, beside first come, first served, and what the safety rule matches."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pibayes.base.messages import Phrase
from pibayes.kinds.outages.safety import SafetyRule
from pibayes_trainer.base.dataset import Floats
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.kinds import Outcome
from pibayes_trainer.kinds.outages.log import Log
from pibayes_trainer.validation.metrics import auc, auc_interval, share
from pibayes_trainer.validation.study import Study
from pibayes_trainer.validation.summary import percent, summarise

TOP_SHARE = 0.2
_ENOUGH_FAULTS = 100
_ENOUGH_OF_EACH = 20
_FEWEST_TO_SHOW = 3
_MAX_SYMPTOMS = 30

_VERDICTS = {
    "too_little": Phrase(
        "This log is too small to tell much: {rows:,} faults could be tested, {hits:,} of them "
        "“{alert}”. Do not rely on the scores; a fair test takes several hundred faults. "
        "The safety rule works all the same.",
        "记录太少，说明不了多少问题：只能测试 {rows:,} 次故障，其中“{alert}”有 {hits:,} 次。"
        "请不要依赖评分，可靠的测试需要几百次故障。安全规则不受影响。",
    ),
    "guessing": Phrase(
        "This model ranks faults no better than guessing, as far as this log can show. "
        "Do not rely on the scores. The safety rule works all the same.",
        "就这份记录来看，这个模型的排序并不比瞎猜好，请不要依赖评分。安全规则不受影响。",
    ),
    "useful": Phrase(
        "This model ranks faults better than guessing, on {rows:,} tested faults, "
        "{hits:,} of them “{alert}”.",
        "这个模型的排序比瞎猜好：测试了 {rows:,} 次故障，其中“{alert}”有 {hits:,} 次。",
    ),
}
_MODEL = Phrase(
    "This model: the top fifth of the list holds {top} of “{alert}”; "
    "AUC {auc:.2f} (likely {low:.2f} to {high:.2f}; 0.5 is guessing, 1 is perfect).",
    "本模型：清单前五分之一包含 {top} 的“{alert}”；"
    "AUC {auc:.2f}（可能在 {low:.2f} 至 {high:.2f}；0.5 等于瞎猜，1 为完美）。",
)
_FIRST_COME = Phrase(
    "First come, first served: the top fifth holds {top}; AUC {auc:.2f}.",
    "先报先修：前五分之一包含 {top}；AUC {auc:.2f}。",
)
_URGENT = Phrase(
    "Always urgent, whatever the model says (add others with --urgent):",
    "以下故障现象一律按紧急处理，不看模型评分（可用 --urgent 添加）：",
)
_NONE_URGENT = Phrase(
    "No symptom in this log matches the safety rule. If it has a code or words for a trapped "
    "person, name them with --urgent.",
    "这份记录中没有符合安全规则的故障现象。如果困人另有代码或说法，请用 --urgent 指定。",
)
_MORE = Phrase("other such symptoms", "其他此类故障现象")


def top_share(is_positive: NDArray[np.bool_], scores: Floats) -> float | None:
    """The share of the positive rows in the top fifth. Tied rows share their places."""
    places = TOP_SHARE * len(scores)
    level = np.sort(scores)[::-1][int(places)]
    above, tied = scores > level, scores == level
    found = is_positive[above].sum() + is_positive[tied].mean() * (places - above.sum())
    return share(found, is_positive.sum())


def ranking_outcome(study: Study) -> Outcome:
    """The study's own figures, led by those that matter for a list."""
    language, alert = study.recipe.language, study.title(study.model.alert_label)
    scores: dict[str, Any] = study.scores | {"test": study.method, "folds": study.fold_count}
    rows, hits, verdict, lines = 0, 0, "too_little", []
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
                lines.append(sentence.say(language, alert=alert, **facts))
            scores["ranking"]["auc_interval"] = ends
            if min(hits, rows - hits) < _FEWEST_TO_SHOW:
                lines = []  # The interval's formula fails here, and would look sure.
            if rows >= _ENOUGH_FAULTS and min(hits, rows - hits) >= _ENOUGH_OF_EACH:
                verdict = "useful" if ends[0] > 0.5 else "guessing"
    first = _VERDICTS[verdict].say(language, rows=rows, hits=hits, alert=alert)
    details = summarise(study, with_accuracy=False)[1:]
    return Outcome(scores | {"verdict": verdict}, [first, *lines, *details], study)


def safety_listing(log: Log, recipe: Recipe) -> Iterator[str]:
    rule, language = SafetyRule(recipe.urgent), recipe.language
    symptoms = Counter(" ".join((f.symptom or "").split()) for f in (*log.faults, *log.strays))
    urgent = [(symptom, count) for symptom, count in symptoms.most_common() if rule.match(symptom)]
    yield (_URGENT if urgent else _NONE_URGENT).text(language)
    shown = urgent[:_MAX_SYMPTOMS]
    if others := sum(count for _, count in urgent[_MAX_SYMPTOMS:]):
        shown.append((_MORE.text(language), others))
    yield from (f"  {symptom[:80]}: {count:,}" for symptom, count in shown)
