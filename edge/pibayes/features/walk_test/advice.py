"""From a visit's measures to one of three bands, the reasons, and what to do next."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from pibayes.base.kind import Row
from pibayes.base.messages import LANGUAGES, Language, Message
from pibayes.features.walk_test.visit import Visit
from pibayes.model.explain import MAX_REASONS, plain_number, weigh
from pibayes.model.scorer import Model
from pibayes.pipeline import Finding, Pipeline

Judge = Callable[[Row], Finding]
Band = Literal["low", "medium", "high"]
_MEDIUM_ODDS_SHARE = 0.5
"""Medium runs from half of the threshold's odds up to the threshold."""
_NOTICEABLE_LOG_ODDS = 0.05
_SIGNIFICANT_DIGITS = 2

ADVICE: dict[Band, Message] = {
    "low": Message(
        "Keep active, and take this test again in a year, or sooner if you fall or feel unsteady."
    ),
    "medium": Message(
        "Ask the staff about strength and balance exercises, and test again in six months."
    ),
    "high": Message(
        "Please talk to the staff today, and ask a doctor or nurse for a falls assessment."
    ),
}
FELL = Message("You fell in the past year.")
AID = Message("You use a walking aid.")
ALARM = Message("A fall or a call for help was reported during your test.")
UNABLE = {
    "walk": Message("You could not do the walk."),
    "tug": Message("You could not do the Timed Up and Go."),
}
RAISES = Message("{title}: {value}. This is more like people who have fallen.")
LOWERS = Message("{title}: {value}. This is more like people who have not fallen.")
WHEN_MEASURES_DO_NOT_EXPLAIN = {
    "high": Message(
        "Your result is near the line. This test errs on the side of care, so it advises a check."
    ),
    "medium": Message(
        "Your result is a little short of low risk. This test errs on the side of care."
    ),
    "low": Message("None of your measures stands out."),
}


class Assessment(NamedTuple):
    band: Band | None
    """None if there is nothing to go on."""
    reasons: dict[Language, list[str]]
    finding: Finding | None
    """None unless the model had evidence."""


def assess(pipeline: Pipeline, judge: Judge, visit: Visit, *, had_alarm: bool) -> Assessment:
    """An alarm, being unable, or a recent fall advises follow-up whatever the model says."""
    measures = visit["measures"]
    grounds = [ALARM] if had_alarm else []
    grounds += [UNABLE[test] for test in visit["unable"]]
    grounds += [FELL] if measures.get("fell_past_year") == "yes" else []
    finding = _score(pipeline, judge, measures, visit["id"])
    scored = _band(pipeline, finding) if finding else None
    band: Band | None = "high" if grounds else scored
    if measures.get("walking_aid") == "yes" and band is not None:
        grounds.append(AID)
        band = "medium" if band == "low" else band
    reasons = {language: [ground.say(language) for ground in grounds] for language in LANGUAGES}
    if finding and band and scored == band:
        for language, words in reasons.items():
            words += visitor_reasons(pipeline.model, finding.row.features, band, language)
    return Assessment(band, reasons, finding)


def _score(
    pipeline: Pipeline, judge: Judge, measures: Mapping[str, Any], visit_id: str
) -> Finding | None:
    """An age alone is no test."""
    timed = {name for name, value in measures.items() if isinstance(value, int | float)} - {"age"}
    if timed.isdisjoint(pipeline.model.inputs):
        return None
    # The answer that the model predicts must never reach it.
    features = {name: value for name, value in measures.items() if name != "fell_past_year"}
    finding = judge(Row(features, key=visit_id))
    return finding if finding.is_scored and finding.prediction.has_evidence else None


def _band(pipeline: Pipeline, finding: Finding) -> Band:
    model = pipeline.model
    if finding.prediction.label == model.alert_label:
        return "high"
    share = finding.prediction.probabilities[model.alert_label]
    threshold = 0.5 if model.threshold is None else model.threshold
    is_near = share * (1 - threshold) >= _MEDIUM_ODDS_SHARE * threshold * (1 - share)
    return "medium" if is_near else "low"


def visitor_reasons(
    model: Model, features: Mapping[str, Any], band: str, language: Language
) -> list[str]:
    """Strongest first. A medium result gives both sides; the others, only their own."""
    alert = model.alert_index
    pushes = [
        (
            term.weight * (logs[alert] - max(x for i, x in enumerate(logs) if i != alert)),
            term,
            value,
        )
        for term, value, logs in weigh(model.members[0], features).used
    ]
    sentences = []
    for push, term, value in sorted(pushes, key=lambda entry: -abs(entry[0])):
        if abs(push) > _NOTICEABLE_LOG_ODDS and band != ("low" if push > 0 else "high"):
            shown = value if isinstance(value, str) else plain_number(value, _SIGNIFICANT_DIGITS)
            amount = f"{shown} {term.input.unit.say(language)}".rstrip()
            sentence = RAISES if push > 0 else LOWERS
            sentences.append(sentence.say(language, title=term.title(language), value=amount))
    # A screening threshold lies below the prior, so measures that lean the good way can reach it.
    leans_to_falls = sum(push for push, _, _ in pushes) > _NOTICEABLE_LOG_ODDS
    if not sentences or (band != "low" and not leans_to_falls):
        sentences.insert(0, WHEN_MEASURES_DO_NOT_EXPLAIN[band].say(language))
    return sentences[:MAX_REASONS]
