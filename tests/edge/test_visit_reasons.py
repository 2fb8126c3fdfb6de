"""The words that a visitor reads, from the shipped model."""

from pathlib import Path

import pytest

from pibayes import load_model
from pibayes.features.walk_test.advice import visitor_reasons

MODEL = load_model(Path(__file__).parents[2] / "models/pibayes_models/fall-risk.json")


@pytest.mark.parametrize(("band", "speed_m_s"), [("high", 1.0), ("medium", 1.15)])
def test_ordinary_measures_above_low_say_that_the_test_is_careful(band, speed_m_s):
    reasons = visitor_reasons(MODEL, {"speed_m_s": speed_m_s, "cadence_spm": 105}, band, "en")
    assert "errs on the side of care" in reasons[0]


def test_a_slow_walk_is_explained_by_its_rounded_measures():
    words = " ".join(
        visitor_reasons(MODEL, {"speed_m_s": 0.493, "cadence_spm": 84.9}, "high", "en")
    )
    assert "0.49 m/s" in words and "85 steps a minute" in words
    assert "side of care" not in words
