"""From a visit's answers and measures to one of three bands, the reasons, and what to do next.

The bands follow the World Falls Guidelines and STEADI. The model can raise one, never lower it.
models/fall-risk.md says where they depart from those.
"""

from collections.abc import Callable, Iterator, Mapping
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, Literal, NamedTuple

from pibayes.base.kind import Row
from pibayes.base.messages import LANGUAGES, Language, Message
from pibayes.features.walk_test.visit import Visit
from pibayes.kinds.walks.extractor import FEATURES
from pibayes.model.explain import plain_number, weigh
from pibayes.model.scorer import Model
from pibayes.pipeline import Finding

Judge = Callable[[Row], Finding | None]
Band = Literal["low", "medium", "high"]

FRAIL_M_S = 0.5
SLOW_M_S = 0.8
SLOW_TUG_S = 12
HIGH_FROM_PROBABILITY = 2 / 3
MEDIUM_OVER_PROBABILITY = 1 / 2
_NOTICEABLE_LOG_ODDS = 0.05
_SIGNIFICANT_DIGITS = 2
_MODELS_REASONS = 2

ADVICE: dict[Band, Message] = {
    "low": Message(
        "Keep active, and take this test again in a year, or sooner if you fall or feel unsteady."
    ),
    "medium": Message(
        "Ask the staff about strength and balance exercises, and test again in six months."
    ),
    "high": Message(
        "Please talk to the staff today, and ask a doctor or nurse for a falls assessment."
        " Test again in three months."
    ),
}
ASK_ABOUT_FALLS = Message("To get a result, please say whether you fell in the past year.")
ASK_FOR_TEST = Message("To get a result, please take the walk test.")

ALARM = Message("A fall or a call for help was reported during your test.")
UNABLE = {
    "walk": Message("You could not do the walk."),
    "tug": Message("You could not do the Timed Up and Go."),
}
FELL = Message("You fell in the past year.")
FELL_SERIOUSLY = Message("You had a serious fall in the past year.")
FELL_PERHAPS_SERIOUSLY = Message(
    "You fell in the past year. Without knowing more, we count that as serious."
)
FELL_AND_SLOW = Message("You fell in the past year, and a test today was slow.")
NO_FALL = Message("You have not fallen in the past year.")
CONCERNS = {
    "unsteady": Message("You feel unsteady when standing or walking."),
    "worried": Message("You worry about falling."),
    "walking_aid": Message("You use a walking aid."),
}
VERY_SLOW_WALK = Message("You walked at {value} m/s. {cut_off} m/s or less is very slow.")
MUCH_LIKE_FALLERS = Message(
    "Taken together, your measures are much more like those of people who have fallen."
)
LIKE_FALLERS = Message(
    "Taken together, your measures are more like those of people who have fallen."
)
UNCHECKED = Message(
    "The device's extra check could not be made, so this rests on your answers and times alone."
)
UNTESTED = Message("No test was finished, so this rests on your answers alone.")
RAISES = Message("{title}: {value}. This is more like people who have fallen.")


class Scale(NamedTuple):
    """A test's measure against its cut-off. The cut-off itself is slow."""

    digits: int
    cut_off: float
    slow_side: Literal["below", "above"]
    slow: Message
    good: Message
    plain: Message


SCALES = {
    "speed_m_s": Scale(
        2,
        SLOW_M_S,
        "below",
        slow=Message("You walked at {value} m/s. {cut_off} m/s or less is slow."),
        good=Message("You walked at {value} m/s. Over {cut_off} m/s is a good pace."),
        plain=Message("You walked at {value} m/s."),
    ),
    "tug_s": Scale(
        1,
        SLOW_TUG_S,
        "above",
        slow=Message("Your Timed Up and Go took {value} seconds. {cut_off} or more is slow."),
        good=Message("Your Timed Up and Go took {value} seconds. Under {cut_off} is a good time."),
        plain=Message("Your Timed Up and Go took {value} seconds."),
    ),
}


def assess(model: Model, judge: Judge, visit: Visit, *, had_alarm: bool) -> dict[str, Any]:
    """The fields that a stored visit gains. Its `band` is None if nothing decides."""
    measures, scales = visit["measures"], scales_of(visit["measures"])
    finding = _score(model, judge, measures, visit["id"])
    probability = finding.prediction.probabilities[model.alert_label] if finding else None
    grounds: list[tuple[Band, Message]] = [("high", ALARM)] if had_alarm else []
    grounds += [("high", UNABLE[test]) for test in visit["unable"]]
    grounds += _grounds(measures, scales, probability or 0)
    reasons = [reason for _, reason in sorted(grounds, key=lambda ground: ground[0] != "high")]
    band: Band | None = None
    if grounds:
        band = "high" if any(level == "high" for level, _ in grounds) else "medium"
    elif scales and measures.get("fell_past_year") == "no":
        band, reasons = "low", [NO_FALL]
    for scale in scales:
        if not scale["is_slow"]:
            # Praise for one test would argue against a band that something else raised.
            words = SCALES[scale["measure"]]
            reasons.append(_naming(scale, words.good if band == "low" else words.plain))
    if band in ("low", "medium") and not finding:
        reasons.append(UNCHECKED if scales else UNTESTED)  # Either might have raised it.
    said = {language: [reason.say(language) for reason in reasons] for language in LANGUAGES}
    if finding and (probability or 0) > MEDIUM_OVER_PROBABILITY:
        for language, sentences in said.items():
            sentences += _other_signs(model, finding.row.features, language)
    advice = ADVICE[band] if band else ASK_ABOUT_FALLS if scales else ASK_FOR_TEST
    return {
        "band": band,
        # Even at Medium the answer matters, since a fall may make it High.
        "needs_fall_answer": "fell_past_year" not in measures and band != "high",
        "probability": probability,
        "model_version": model.version,
        "scales": scales,
        "reasons": said,
        "advice": advice.in_every_language(),
    }


def scales_of(measures: Mapping[str, Any]) -> list[dict[str, Any]]:
    found = []
    for measure, scale in SCALES.items():
        if measure in measures:
            value, digits = _as_shown(measures[measure], scale)
            is_below = scale.slow_side == "below"
            found.append(
                {
                    "measure": measure,
                    "value": value,
                    "digits": digits,
                    "cut_off": scale.cut_off,
                    "slow_side": scale.slow_side,
                    "is_slow": value <= scale.cut_off if is_below else value >= scale.cut_off,
                }
            )
    return found


def _as_shown(exact: float, scale: Scale) -> tuple[float, int]:
    """With more digits where rounding would land on a cut-off: 11.96 s is not 12.0 s."""
    digits = scale.digits
    while True:
        # Halves go up, as they do in a browser.
        value = float(Decimal(exact).quantize(Decimal(10) ** -digits, ROUND_HALF_UP))
        if value == exact or value not in (scale.cut_off, FRAIL_M_S):
            return value, digits
        digits += 1


def _grounds(
    measures: Mapping[str, Any], scales: list[dict[str, Any]], probability: float
) -> Iterator[tuple[Band, Message]]:
    slow = [scale for scale in scales if scale["is_slow"]]
    if measures.get("fell_past_year") == "yes":
        if measures.get("fall_was_serious") == "yes":
            yield "high", FELL_SERIOUSLY
        elif slow:
            yield "high", FELL_AND_SLOW
        elif "fall_was_serious" not in measures:
            yield "high", FELL_PERHAPS_SERIOUSLY
        else:
            yield "medium", FELL
    for scale in slow:
        if scale["measure"] == "speed_m_s" and scale["value"] <= FRAIL_M_S:
            yield "high", _naming(scale | {"cut_off": FRAIL_M_S}, VERY_SLOW_WALK)
        else:
            yield "medium", _naming(scale, SCALES[scale["measure"]].slow)
    for answer, concern in CONCERNS.items():
        if measures.get(answer) == "yes":
            yield "medium", concern
    if probability >= HIGH_FROM_PROBABILITY:
        yield "high", MUCH_LIKE_FALLERS
    elif probability > MEDIUM_OVER_PROBABILITY:
        yield "medium", LIKE_FALLERS


def _naming(scale: Mapping[str, Any], sentence: Message) -> Message:
    return sentence.filled(value=f"{scale['value']:.{scale['digits']}f}", cut_off=scale["cut_off"])


def _score(
    model: Model, judge: Judge, measures: Mapping[str, Any], visit_id: str
) -> Finding | None:
    """None unless the model had evidence. An age alone is no test."""
    # A fall is what the model predicts, and the other answers have rules of their own.
    features = {name: value for name, value in measures.items() if name in FEATURES}
    timed = {name for name, value in features.items() if isinstance(value, int | float)} - {"age"}
    if timed.isdisjoint(model.inputs):
        return None
    finding = judge(Row(features, key=visit_id))
    return finding if finding and finding.is_scored and finding.prediction.has_evidence else None


def _other_signs(model: Model, features: Mapping[str, Any], language: Language) -> list[str]:
    """What raised the model's score, strongest first, besides the measures already named."""
    alert, signs = model.alert_index, []
    for term, value, logs in weigh(model.members[0], features).used:
        push = term.weight * (logs[alert] - max(x for i, x in enumerate(logs) if i != alert))
        if push > _NOTICEABLE_LOG_ODDS and term.input.name not in SCALES:
            shown = value if isinstance(value, str) else plain_number(value, _SIGNIFICANT_DIGITS)
            amount = f"{shown} {term.input.unit.say(language)}".rstrip()
            signs.append((push, RAISES.say(language, title=term.title(language), value=amount)))
    return [sentence for _, sentence in sorted(signs, reverse=True)[:_MODELS_REASONS]]
