"""Which way is up, and what follows a fall. The signals are simulated."""

import json
import pickle

import numpy as np
import pytest

from pibayes import load_model
from pibayes.base.kind import Row, Update
from pibayes.base.motion import angle_deg, as_readings, as_signal
from pibayes.cli import main
from pibayes.commands.demo.signal import (
    Motion,
    Movement,
    falling,
    lying,
    seated,
    simulate,
    standing,
    to_csv,
    walking,
)
from pibayes.kinds.falls.posture import Upright
from pibayes.pipeline import Pipeline, findings_in

MODEL = load_model("fall")
UP = np.array([0.0, 1.0, 0.0])
FALL = [walking(7), falling()]
FALL_T = 7.7


def wave(t, hz):
    return np.sin(2 * np.pi * hz * t)


def turning(from_deg, to_deg):
    return Movement("turning", 3, lambda t: Motion(from_deg + (to_deg - from_deg) * t / 3))


def struggling(lean_deg):
    def motion(t):
        noise = np.random.default_rng(0).normal(0, 0.4, (3, len(t)))
        jolts = [np.convolve(axis, np.ones(5) / 5, "same") for axis in noise]
        return Motion(lean_deg + 15 * wave(t, 0.23), *jolts)

    return Movement("struggling", 45, motion)


SHUFFLING = Movement("shuffling", 7, lambda t: Motion(0, 0.04 * wave(t, 1.3), 0.03 * wave(t, 1.3)))
HANDLED = Movement("handled", 5, lambda t: Motion(88 + 120 * wave(t, 0.4)))
NOT_WALKING = {
    "sit-ups": Movement("", 45, lambda t: Motion(55 + 35 * wave(t, 0.4), 0.2 * wave(t, 0.8))),
    "crawling": Movement("", 45, lambda t: Motion(85, 0.06 * wave(t, 1.2), 0, 0.2 * wave(t, 0.6))),
    "trembling": Movement("", 45, lambda t: Motion(88, 0.1 * wave(t, 5))),
    "struggling": struggling(80),
    "struggling seated": struggling(20),
}


def signal_of(movements, rate_hz=50, **more):
    return as_signal(simulate(movements, rate_hz=rate_hz, **more).readings)


def worn(signal, turn_deg, from_t=0.0):
    """The sensor is turned about its z axis."""
    cos, sin = np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))
    later = signal[0] >= from_t
    signal[1:3, later] = np.array([[cos, -sin], [sin, cos]]) @ signal[1:3, later]
    return signal


def learnt(*stretches):
    upright = Upright()
    for signal in stretches:
        upright.read(signal)
        upright.advance(signal[0, -1])
    return upright.direction


def play(signal, cuts=()):
    pipeline, results = Pipeline(MODEL), []
    for part in np.split(signal, cuts, axis=1):
        results += pipeline.feed(as_readings(part))
    return results + pipeline.flush()


def updates_in(results):
    return [result for result in results if isinstance(result, Update)]


def states_of(signal):
    """For each alert, its states in order."""
    results = play(signal)
    alerts = [finding.row for finding in findings_in(results) if finding.raises_alert]
    return [[u.state for u in updates_in(results) if u[:2] == (row.key, row.t)] for row in alerts]


@pytest.mark.parametrize("rate_hz", [20, 50, 200])
@pytest.mark.parametrize("walk", [walking(7), SHUFFLING], ids=["walking", "shuffling"])
def test_six_seconds_of_walking_teach_which_way_is_up(walk, rate_hz):
    signal, upright = worn(signal_of([walk], rate_hz), 180), Upright()
    upright.read(signal)
    upright.advance(3)
    assert upright.direction is None
    upright.advance(6)
    assert angle_deg(upright.direction, -UP) < 6


@pytest.mark.parametrize("name", NOT_WALKING)
def test_other_movement_teaches_nothing_and_is_not_up(name):
    assert learnt(signal_of([NOT_WALKING[name]])) is None
    for first in (walking(7), standing(7)):
        assert states_of(signal_of([first, falling(), lying(3), NOT_WALKING[name]]))[0] == [
            "still_down"
        ]


def test_walking_another_way_up_is_doubted_and_then_learnt():
    signal, upright = worn(signal_of([walking(8), standing(4), walking(12)]), 180, 10), Upright()
    upright.read(signal)
    upright.advance(18)
    assert upright.direction is None
    upright.advance(22)
    assert angle_deg(upright.direction, -UP) < 6


def test_a_sleeper_keeps_the_posture_and_a_sensor_taken_from_a_table_loses_it():
    to_rest = [walking(7), turning(0, 88), lying(600)]
    assert angle_deg(learnt(signal_of([*to_rest, turning(88, 268)], 25)), UP) < 6
    assert learnt(signal_of([*to_rest, HANDLED], 25)) is None


@pytest.mark.parametrize(("silence_s", "is_kept"), [(5, True), (60, True), (600, False)])
def test_only_a_long_silence_loses_the_posture(silence_s, is_kept):
    later = signal_of([lying(0.5)], start_s=7 + silence_s)
    assert (learnt(signal_of([walking(7)]), later) is not None) == is_kept


@pytest.mark.parametrize("first", [walking(7), standing(7)], ids=["posture", "no posture"])
@pytest.mark.parametrize(
    ("after", "states"),
    [
        ([lying(26)], []),
        ([lying(31)], ["still_down"]),
        ([lying(4), turning(88, -12), seated(50)], ["still_down"]),
        ([lying(4), turning(88, 0), walking(9), standing(40)], ["up_again"]),
        ([lying(40), turning(88, 0), walking(9)], ["still_down", "up_again"]),
    ],
    ids=["ends", "lies", "sits up", "walks", "walks later"],
)
def test_states(first, after, states):
    assert states_of(signal_of([first, falling(), *after])) == [states]


def test_still_down_comes_soon_after_thirty_seconds():
    pipeline, signal = Pipeline(MODEL), signal_of([*FALL, lying(40)])
    (told_t,) = [
        part[0, -1]
        for part in np.array_split(signal, 250, axis=1)
        if updates_in(pipeline.feed(as_readings(part)))
    ]
    assert 30 <= told_t - FALL_T < 34


def test_a_walk_with_the_trunk_level_is_not_up_but_a_shifted_sensor_is_no_bar():
    movements = [*FALL, lying(4), turning(88, 0), walking(40)]
    assert states_of(worn(signal_of(movements), 90, 12)) == [["still_down"]]
    assert states_of(worn(signal_of(movements), 180, 12)) == [["up_again"]]


def test_a_second_fall_has_its_own_state():
    movements = [*FALL, lying(3), turning(88, 0), walking(10), falling(), lying(35)]
    assert states_of(signal_of(movements)) == [["up_again"], ["still_down"]]


def test_a_second_fall_that_shares_the_alert_is_not_called_up():
    movements = [*FALL, walking(7.5), falling(), lying(35)]
    assert states_of(signal_of(movements)) == [["still_down"]]


@pytest.mark.parametrize("loss", ["hole", "frozen", "one packet of a walk"])
def test_lost_signal_proves_nothing(loss):
    signal = signal_of([*FALL, lying(100)])
    is_lost = (signal[0] > 25) & (signal[0] < 90)
    if loss == "hole":
        signal = signal[:, ~is_lost]
    else:
        packet = signal[1:, 1000:1001] if loss == "frozen" else signal[1:, 100:120]
        signal[1:, is_lost] = np.tile(packet, 4000)[:, : is_lost.sum()]
    assert states_of(signal)[0] == []


def test_an_alert_raised_early_is_followed_across_a_new_model_and_a_restart():
    pipeline, signal = Pipeline(MODEL), signal_of([*FALL, lying(0.5)])
    pipeline.feed(as_readings(signal))
    (alert,) = findings_in(pipeline.flush(FALL_T + 1))
    pipeline.adopt(Pipeline(MODEL))
    (update,) = updates_in(pipeline.feed(as_readings(signal_of([lying(3), walking(9)]))))
    assert update == Update(alert.row.key, alert.row.t, "up_again", np.inf)


def test_a_suspicion_is_followed():
    signal = signal_of([*FALL, lying(35)])
    assert states_of(signal[:, abs(signal[0] - FALL_T) > 1]) == [["still_down"]]


@pytest.mark.parametrize(("then", "states"), [(standing(40), []), (walking(15), ["up_again"])])
def test_whoever_never_left_upright_is_not_called_down(then, states):
    pipeline = Pipeline(MODEL)
    before, after = np.split(signal_of([walking(10), then]), [500], axis=1)
    pipeline.feed(as_readings(before))
    pipeline.follow(Row({}, 9.5, "0"))
    assert [update.state for update in updates_in(pipeline.feed(as_readings(after)))] == states


@pytest.mark.parametrize("seed", range(3))
def test_batching_changes_no_update(seed):
    random = np.random.default_rng(seed)
    story = [*FALL, lying(33), turning(88, 0), walking(9)]
    signal = signal_of(story * 2, 25, seed=seed, start_s=random.uniform(0, 1000))
    signal = signal[:, random.random(signal.shape[1]) > 0.1]
    whole, count = updates_in(play(signal)), signal.shape[1]
    assert len(whole) == 4
    for cuts in (range(count), np.sort(random.integers(count, size=30))):
        assert updates_in(play(signal, list(cuts))) == whole


def test_memory_is_bounded_while_someone_stays_down():
    pipeline, sizes = Pipeline(MODEL), []
    for part in np.array_split(signal_of([*FALL, lying(1200)], 20), 120, axis=1):
        pipeline.feed(as_readings(part))
        sizes.append(len(pickle.dumps(pipeline.extractor)))
    assert sizes[-1] < 1.1 * sizes[10]


def test_replay_gives_the_state_reached_within_a_minute(tmp_path, capsys):
    rising = [turning(88, 0), walking(9)]
    movements = [*FALL, lying(40), *rising, *FALL, lying(62), *rising, *FALL, lying(5)]
    (path := tmp_path / "falls.csv").write_bytes(to_csv(as_readings(signal_of(movements))))
    assert main(["replay", "fall", str(path)]) == 0
    out, err = capsys.readouterr()
    states = [json.loads(line)["state"] for line in out.splitlines()]
    assert states == ["up_again", "still_down", None]
    assert "at 7.7 s. They were walking again within a minute." in err
    assert "They were not seen to walk in the next 30 s." in err
