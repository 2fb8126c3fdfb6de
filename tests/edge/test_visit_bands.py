"""The table of bands at each boundary, and the words that a visitor reads."""

import random
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from pibayes import PibayesError, load_model
from pibayes.features.walk_test.advice import assess
from pibayes.features.walk_test.visit import YES_OR_NO, with_answers
from pibayes.pipeline import Pipeline

MODEL = load_model(Path(__file__).parents[2] / "models/pibayes_models/fall-risk.json")
NO_FALL = {"fell_past_year": False}
MILD_FALL = {"fell_past_year": True, "fall_was_serious": False}
BRISK = {"speed_m_s": 1.3}


def answered(*requests, **measures):
    visit = {"id": "1", "code": "", "measures": measures, "unable": []}
    for request in requests:
        visit = with_answers(visit, request)
    return visit


def result(answers, measures, judge=None):
    judge = judge or Pipeline(MODEL).judge
    return assess(MODEL, judge, answered(answers, **measures), had_alarm=False)


def saying(probability):
    prediction = SimpleNamespace(probabilities={"faller": probability}, has_evidence=True)
    return lambda row: replace(Pipeline(MODEL).judge(row), prediction=prediction)


def failing(row):
    return None


def tripped(row):
    return replace(saying(0.99)(row), is_scored=False)


@pytest.mark.parametrize("judge", [None, failing, tripped])
@pytest.mark.parametrize(
    ("answers", "measures", "band"),
    [
        (NO_FALL, {"speed_m_s": 0.98, "age": 75}, "low"),
        (NO_FALL, {"speed_m_s": 0.801}, "low"),
        (NO_FALL, {"speed_m_s": 0.8}, "medium"),
        (NO_FALL, {"speed_m_s": 0.501}, "medium"),
        (NO_FALL, {"speed_m_s": 0.5}, "high"),
        (NO_FALL, {"tug_s": 11.99}, "low"),
        (MILD_FALL, {"speed_m_s": 0.801, "tug_s": 11.99}, "medium"),
        (NO_FALL, {"tug_s": 12}, "medium"),
        (NO_FALL, {"speed_m_s": 0.6, "tug_s": 8}, "medium"),
        (NO_FALL, {"speed_m_s": 0.5, "tug_s": 8}, "high"),
        (NO_FALL, BRISK | {"tug_s": 12}, "medium"),
        (NO_FALL | {"unsteady": True}, BRISK, "medium"),
        (NO_FALL | {"worried": True}, BRISK, "medium"),
        (NO_FALL | {"walking_aid": True}, BRISK, "medium"),
        (dict.fromkeys(YES_OR_NO, False), BRISK, "low"),
        (MILD_FALL, BRISK, "medium"),
        (MILD_FALL, {"speed_m_s": 0.8}, "high"),
        (MILD_FALL, BRISK | {"tug_s": 12}, "high"),
        ({"fell_past_year": True}, BRISK, "high"),
        ({"fall_was_serious": True}, BRISK, "high"),
        ({"fall_was_serious": False}, BRISK, None),
        ({}, BRISK, None),
        ({}, {"speed_m_s": 0.8}, "medium"),
        (NO_FALL, {"age": 99}, None),
        ({"worried": True}, {}, "medium"),
        (MILD_FALL, {}, "medium"),
        ({"fell_past_year": True}, {}, "high"),
    ],
)
def test_the_guidelines_decide_with_the_model_or_without(answers, measures, band, judge):
    assert result(answers, measures, judge)["band"] == band


@pytest.mark.parametrize(
    ("probability", "band"), [(0.5, "low"), (0.501, "medium"), (0.666, "medium"), (2 / 3, "high")]
)
def test_the_model_raises_a_band_whatever_its_own_threshold(probability, band):
    assert result(NO_FALL, BRISK, saying(probability))["band"] == band


@pytest.mark.parametrize("judge", [None, failing, tripped])
@pytest.mark.parametrize(
    ("answers", "can_rise"),
    [(NO_FALL, True), (MILD_FALL, True), ({"fall_was_serious": True}, False)],
)
def test_a_band_that_the_model_could_not_check_says_so(answers, can_rise, judge):
    last = result(answers, BRISK, judge)["reasons"]["en"][-1]
    assert ("could not be made" in last) == (can_rise and judge is not None)


def test_without_the_answer_on_falls_the_measures_are_shown_and_it_is_asked():
    found = result({}, {"speed_m_s": 1.125, "tug_s": 9})
    assert found["needs_fall_answer"] and "whether you fell" in found["advice"]["en"]
    assert [scale["value"] for scale in found["scales"]] == [1.13, 9]
    assert not result(NO_FALL, BRISK)["needs_fall_answer"]


def test_a_measure_near_a_cut_off_is_not_shown_as_the_cut_off():
    words = " ".join(result(NO_FALL, {"speed_m_s": 0.504, "tug_s": 11.96})["reasons"]["en"])
    assert "0.504 m/s" in words and "11.96 seconds" in words


def test_no_new_answer_reaches_the_model():
    rows = []
    result(dict.fromkeys(YES_OR_NO, True), BRISK, lambda row: rows.append(row) or tripped(row))
    assert [set(row.features) for row in rows] == [{"speed_m_s", "walking_aid"}]


def test_a_fall_taken_back_takes_its_seriousness_with_it():
    assert answered({"fall_was_serious": True}, NO_FALL)["measures"] == {"fell_past_year": "no"}
    with pytest.raises(PibayesError, match="Correct one"):
        answered(NO_FALL | {"fall_was_serious": True})


def test_the_model_names_what_else_it_saw():
    found = result(NO_FALL, {"speed_m_s": 0.81, "tug_s": 11.9, "age": 99, "cadence_spm": 70.2})
    assert found["band"] == "medium"
    assert "70 steps a minute" in " ".join(found["reasons"]["en"])


def test_reasons_name_each_measure_and_never_argue_against_the_band():
    chance = random.Random(16)
    for _ in range(300):
        answers = {key: chance.choice([True, False, False, None]) for key in YES_OR_NO}
        if answers["fell_past_year"] is False:
            del answers["fall_was_serious"]
        speed, tug = round(chance.uniform(0.3, 1.5), 2), round(chance.uniform(6, 20), 1)
        found = result(answers, {"speed_m_s": speed, "tug_s": tug, "age": chance.randint(60, 99)})
        for reasons in found["reasons"].values():
            assert f"{speed:.2f}" in str(reasons) and f"{tug:.1f}" in str(reasons)
        words = " ".join(found["reasons"]["en"])
        assert ("good" in words or "not fallen" in words) == (found["band"] == "low")
        assert found["band"] != "low" or not ("slow" in words or "who have fallen" in words)
