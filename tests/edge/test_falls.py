"""The fall extractor and the shipped model, on simulated signals."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from pibayes import load_model
from pibayes.commands.demo import signal as moves
from pibayes.kinds.falls.extractor import KIND, FallExtractor
from pibayes.kinds.falls.features import NEED_POSTURE
from pibayes.kinds.falls.impacts import POSSIBLY_DROPPED
from pibayes.pipeline import Pipeline, findings_in
from support.falls import sinking

SEEDS = range(6)


def as_array(simulated):
    return np.array([simulated.readings[name] for name in KIND.columns])


def play(consumer, signal, cuts=()):
    found = []
    for part in np.split(signal, cuts, axis=1):
        found += consumer.feed(dict(zip(KIND.columns, part, strict=True)))
    return found + consumer.flush()


def rows_of(signal, cuts=()):
    return play(FallExtractor({}), signal, cuts)


def alerts_of(signal):
    findings = findings_in(play(Pipeline(load_model("fall")), signal))
    return [finding for finding in findings if finding.raises_alert]


def alert_times(signal):
    return [finding.row.t for finding in alerts_of(signal)]


def fall(**options):
    simulated = moves.simulate_fall(**options)
    return as_array(simulated), simulated.impacts_s[0]


def rough_signal(random, count=4000):
    """Jolts all the time, unevenly sampled."""
    t = np.cumsum(random.uniform(0.002, 0.03, count))
    return np.vstack((t, random.normal([[0], [1], [0]], 0.5, (3, count))))


def assert_same_impacts(rows, expected, shift_s=0.0):
    assert expected
    assert [row.t - shift_s for row in rows] == pytest.approx([r.t for r in expected], abs=1e-5)
    for row, other in zip(rows, expected, strict=True):
        for name, value in row.features.items():
            # The posture is learnt from whole seconds of the sensor's clock.
            slack = 1.0 if name in NEED_POSTURE else 0.01
            assert value == pytest.approx(other.features[name], abs=slack)


@pytest.mark.parametrize("seed", SEEDS)
def test_batching_changes_nothing_even_with_a_faulty_clock(seed):
    random = np.random.default_rng(seed)
    signal = rough_signal(random)
    for jump_s in (0.8, 2.5, 3.5, -0.1, -0.4, -20.0):
        signal[0, random.integers(4000) :] += jump_s
    signal[random.integers(4, size=8), random.integers(4000, size=8)] = np.nan
    whole = rows_of(signal)
    assert len(whole) > 10
    for cuts in (range(4000), *(np.sort(random.integers(4000, size=n)) for n in (5, 60, 900))):
        assert rows_of(signal, list(cuts)) == whole


def test_a_batch_longer_than_a_chunk_gives_the_same_rows():
    signal = rough_signal(np.random.default_rng(0), 40_000)
    assert rows_of(signal) == rows_of(signal, list(range(0, 40_000, 1000)))


@pytest.mark.parametrize("seed", SEEDS)
def test_mounting_direction_changes_nothing(seed):
    random = np.random.default_rng(seed)
    rotation = np.linalg.qr(random.normal(size=(3, 3))).Q
    for signal in (rough_signal(random), fall(seed=seed)[0]):
        assert_same_impacts(rows_of(np.vstack((signal[0], rotation @ signal[1:]))), rows_of(signal))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_first_sample_changes_nothing_after_six_seconds(seed):
    random = np.random.default_rng(seed)
    signal = rough_signal(random)
    later = signal[:, random.integers(1, 500) :]
    settled_t = later[0, 0] + 6
    expected = [row for row in rows_of(signal) if row.t > settled_t]
    assert expected
    assert [row for row in rows_of(later) if row.t > settled_t] == expected


@pytest.mark.parametrize("shift_s", [-500.0, 0.0037, 86_400.123, 1.8e9])
def test_the_clocks_origin_changes_nothing(shift_s):
    signal, _ = fall()
    shifted = np.vstack((signal[0] + shift_s, signal[1:]))
    assert_same_impacts(rows_of(shifted), rows_of(signal), shift_s)


@pytest.mark.parametrize("rate_hz", [20, 25, 33, 50, 100, 128, 200])
def test_one_alert_comes_within_four_seconds_with_the_impacts_time(rate_hz):
    signal, impact_t = fall(rate_hz=rate_hz, seed=rate_hz)
    pipeline = Pipeline(load_model("fall"))
    alerts = [
        (finding.row.t, sample[0, 0])
        for sample in signal.T[:, :, None]
        for finding in pipeline.feed(dict(zip(KIND.columns, sample, strict=True)))
        if finding.raises_alert
    ]
    ((t, raised_t),) = alerts
    assert t == pytest.approx(impact_t, abs=0.06)
    assert raised_t - impact_t < 3
    assert not any(finding.raises_alert for finding in pipeline.flush())
    assert not alert_times(as_array(moves.simulate_daily_life(rate_hz=rate_hz)))


@pytest.mark.parametrize("seed", SEEDS)
def test_uneven_sampling_and_gaps(seed):
    random = np.random.default_rng(seed)
    signal, impact_t = fall(rate_hz=400, seed=seed)
    signal = signal[:, random.random(signal.shape[1]) < 0.12]
    gap_t = impact_t + random.choice([-3.5, 0.8])
    signal = signal[:, (signal[0] < gap_t) | (signal[0] > gap_t + 2.5)]
    assert alert_times(signal) == pytest.approx([impact_t], abs=0.3)


def test_a_gap_just_after_a_jolt_does_not_stretch_it():
    t = np.concatenate((np.arange(500), np.arange(700, 1000))) / 100
    signal = np.vstack((t, np.zeros((2, 800)), np.where(t == 4.99, 3.0, 1.0)))
    (row,) = rows_of(signal)
    assert row.features["rebound_g"] < 0.1


def test_a_second_fall_thirty_seconds_later_alerts_again():
    once = [moves.standing(4), moves.falling(), moves.lying(24)]
    simulated = moves.simulate(once * 2)
    assert alert_times(as_array(simulated)) == pytest.approx(simulated.impacts_s, abs=0.06)


@pytest.mark.parametrize("seen_s", [0.3, 0.5, 1.0, 2.0])
@pytest.mark.parametrize("next_start_s", [None, 0.0, 13.0], ids=["ends", "resets", "stops"])
def test_a_fall_is_scored_when_the_signal_breaks_off(seen_s, next_start_s):
    signal, impact_t = fall()
    signal = signal[:, signal[0] < impact_t + seen_s]
    expected = [impact_t]
    if next_start_s is not None:
        again, again_t = fall(start_s=next_start_s)
        signal, expected = np.hstack((signal, again)), [impact_t, again_t]
    alerts = alerts_of(signal)
    assert [alert.row.t for alert in alerts] == pytest.approx(expected, abs=0.06)


def test_a_reset_gives_the_row_as_soon_as_a_second_sample_confirms_it():
    signal, impact_t = fall()
    extractor = FallExtractor({})
    extractor.feed(dict(zip(KIND.columns, signal[:, signal[0] < impact_t + 1], strict=True)))
    rows = extractor.feed(dict(zip(KIND.columns, signal[:, :2], strict=True)))
    assert rows[-1].t == pytest.approx(impact_t, abs=0.06)
    assert rows[-1].features["unrest_g"] is None


def test_a_signal_may_start_just_before_the_fall():
    signal, impact_t = fall()
    assert alert_times(signal[:, signal[0] > impact_t - 1]) == pytest.approx([impact_t], abs=0.06)


def test_impossible_and_repeated_samples_are_ignored():
    signal, _ = fall()
    spoiled = np.repeat(signal, 2, axis=1)
    spoiled[1, 101::200], spoiled[0, 103::200], spoiled[3, 105::200] = 1e300, np.inf, np.nan
    assert rows_of(spoiled) == rows_of(signal)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_tiny_signals(count):
    assert len(rows_of(np.array([[0.0, 0.01], [3, 3], [0, 0], [0, 0]])[:, :count])) == min(count, 1)


@pytest.mark.parametrize("step_s", [0.005, 1e-6, 0.0, -0.001, np.nan])
@pytest.mark.parametrize("batch", [50, 5000])
def test_memory_is_bounded_whatever_the_clock_does(step_s, batch):
    signal = rough_signal(np.random.default_rng(0), 60_000)
    signal[0] = np.arange(60_000) * step_s
    extractor = FallExtractor({})
    for part in np.split(signal, 60_000 // batch, axis=1):
        extractor.feed(dict(zip(KIND.columns, part, strict=True)))
    assert len(pickle.dumps(extractor)) < (900_000 if step_s == 1e-6 else 100_000)


@pytest.mark.parametrize("rate_hz", [20, 100, 200])
@pytest.mark.parametrize(("free_fall_s", "dropped"), [(0.14, False), (0.25, False), (0.42, True)])
def test_long_free_fall_adds_a_reason(rate_hz, free_fall_s, dropped):
    signal, impact_t = fall(rate_hz=rate_hz)
    end_t = impact_t - 0.04
    signal[1:, (signal[0] > end_t - free_fall_s) & (signal[0] < end_t)] *= 0.02
    (alert,) = alerts_of(signal)
    assert (POSSIBLY_DROPPED in alert.row.notes) == dropped
    assert any("possibly dropped" in reason for reason in alert.reasons("en")) == dropped


def test_reasons_are_plain_words_in_both_languages():
    (alert,) = alerts_of(fall()[0])
    english, chinese = alert.reasons("en"), alert.reasons("zh")
    assert len(english) == len(chinese) == 4
    assert english[0] == "Was standing or sitting, now lying and not moving"
    assert not any("_" in reason for reason in english)
    assert not any(reason[0].isascii() for reason in chinese)


def test_settings_are_refused():
    with pytest.raises(ValueError, match="no extractor settings"):
        FallExtractor({"rate": 5})


@pytest.mark.parametrize("wrong_by_s", [700.0, 0.4, -5.0])
@pytest.mark.parametrize("from_impact_s", [-0.2, -0.05, 0.05])
def test_one_garbled_time_costs_only_its_own_sample(wrong_by_s, from_impact_s):
    signal, impact_t = fall()
    place = np.searchsorted(signal[0], impact_t + from_impact_s)
    expected = rows_of(np.delete(signal, place, axis=1))
    signal[0, place] += wrong_by_s
    assert rows_of(signal) == rows_of(signal, list(range(signal.shape[1]))) == expected
    assert len(alert_times(signal)) == 1


def test_a_collapse_with_no_blow_alerts_and_says_so():
    (alert,) = alerts_of(sinking(1.2, 0.24))
    assert alert.row.t == pytest.approx(12, abs=0.2) and alert.row.features["impact_g"] is None
    assert alert.reasons("en")[0] == (
        "Was standing or sitting, sank down slowly, now lying and not moving"
    )


def test_lying_down_gently_does_not_alert():
    assert not alert_times(sinking(3.9, 0.12))


def test_a_first_release_model_has_no_opinion_of_a_collapse_with_no_blow():
    pipeline = Pipeline(load_model(Path(__file__).parents[1] / "stored/format-1/fall.json"))
    slow = [f for f in findings_in(play(pipeline, sinking(1.2, 0.24))) if f.row.features["is_slow"]]
    assert slow and not any(f.raises_alert or f.prediction.has_evidence for f in slow)
    assert pipeline.last_had_evidence


@pytest.mark.parametrize("lost_s", [(-4.0, -0.3), (0.3, 60.0)], ids=["before", "after"])
def test_the_story_claims_no_posture_that_the_signal_did_not_show(lost_s):
    parts = [moves.walking(10), moves.standing(6), moves.falling(), moves.lying(5)]
    signal = as_array(moves.simulate(parts))
    (whole,) = alerts_of(signal)
    assert whole.reasons("en")[0] == "Was standing or sitting, now lying and not moving"
    since_s = signal[0] - whole.row.t
    rows = rows_of(signal[:, (since_s < lost_s[0]) | (since_s > lost_s[1])])
    (story,) = [row.story for row in rows if row.story and abs(row.t - whole.row.t) < 0.5]
    assert story.say("en").startswith("The body")


def test_an_ordinary_jolt_is_not_told_as_a_fall():
    signal = as_array(moves.simulate([moves.walking(20)]))
    steps = findings_in(play(Pipeline(load_model("fall")), signal))
    assert steps and all(step.row.story.say("en") not in step.reasons("en") for step in steps)


def test_the_story_claims_no_posture_before_a_walk():
    signal = as_array(moves.simulate([moves.standing(7), moves.falling(), moves.lying(5)]))
    (alert,) = alerts_of(signal)
    assert alert.reasons("en")[0] == "The body tipped over, and is not moving"
    assert all(alert.row.features[name] is None for name in NEED_POSTURE)


@pytest.mark.parametrize("seed", SEEDS)
def test_batching_changes_nothing_of_posture_or_slow_falls(seed):
    signal = sinking(1.2, 0.24)
    cuts = np.sort(np.random.default_rng(seed).integers(signal.shape[1], size=3**seed))
    assert rows_of(signal, list(cuts)) == rows_of(signal)
