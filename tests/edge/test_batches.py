"""Simulated falls in batches that come late, twice or out of order, on a fake clock."""

import json
import random
import re

import numpy as np
import pytest

from pibayes.alerts.alert import STATES
from pibayes.commands.demo import signal as moves
from pibayes.pipeline import Pipeline, findings_in
from pibayes.sources import Data, Lost
from pibayes.sources.topic_session import NO_BROKER
from support.sensor_bench import Bench

FALL = [moves.standing(2), moves.walking(5), moves.falling(), moves.lying(6)]
LIFE = [moves.standing(2), moves.walking(6), moves.sitting_down(), moves.seated(4)]
LIFE += [moves.standing_up(), moves.standing(3.5)]
LENGTHS_S = [0.1, 0.5, 1, 2, 5]


def signal(movements, seed=0, start_s=0.0):
    readings = moves.simulate(movements, rate_hz=50, seed=seed, start_s=start_s).readings
    return np.array(list(readings.values()))


def as_csv(part):
    return "".join("{},{},{},{}\n".format(*row) for row in part.T).encode()


def as_iphone(part):
    """Gravity is sampled between the other sensor's readings."""
    payload = []
    for t, *axes in part.T.tolist():
        time_ns = 1_900_000_000 * 10**9 + round(t * 1e9)
        values = {name: 9.80665 * value for name, value in zip("xyz", axes, strict=True)}
        payload += [
            {"name": "accelerometer", "time": time_ns, "values": values},
            {"name": "gravity", "time": time_ns + 7_000_000, "values": dict.fromkeys("xyz", 0)},
        ]
    return json.dumps({"sessionId": "a", "deviceId": "b", "payload": payload}).encode() + b"\n"


def batches(whole, length_s, from_s=0.0, write=as_csv):
    """Each with the time that it would come on a perfect link."""
    size = round(length_s * 50)
    starts = range(0, whole.shape[1], size)
    return [(from_s + (n + size) / 50, write(whole[:, n : n + size])) for n in starts]


class Wearer:
    def __init__(self, bench):
        self.bench, self.clock, self.alerts = bench, bench.loop.clock, []

    def until(self, time_s):
        while (left_s := time_s - self.clock.elapsed_s) > 1e-9:
            self.clock.advance(min(left_s, 0.05))
            self._run()

    def hear(self, timed, was_kept=False):
        for time_s, payload in sorted(timed, key=lambda each: each[0]):
            self.until(time_s)
            self.bench.sensor.hear(Data(payload, self.clock.elapsed_s, was_kept=was_kept))
            self._run()
        return self

    def _run(self):
        self.bench.loop.run_ready()
        self.alerts += [(self.clock.elapsed_s, f) for f in self.bench.findings if f.raises_alert]
        self.bench.findings.clear()

    def restart(self, down_s):
        self.bench.sensor.stop()
        self._run()
        self.clock.advance(down_s)
        self.bench = self.bench.restarted()

    def falls(self):
        self.until(self.clock.elapsed_s + 15)
        return [round(finding.row.t, 2) for _, finding in self.alerts]

    def lateness(self):
        [(_, finding)] = self.alerts
        return finding.lateness and finding.lateness.say("en")

    def check_age(self, impact_s):
        said_s = int(re.search(r"about (\d+) seconds", self.lateness())[1])
        assert said_s == pytest.approx(self.alerts[0][0] - impact_s, abs=1)

    @property
    def health(self):
        return self.bench.health.report()["state"]


@pytest.fixture
def wearer(tmp_path):
    return Wearer(Bench(tmp_path, source="topic"))


def in_order(wearer, whole):
    pipeline = Pipeline(wearer.bench.sensor.pipelines[0].model)
    results = pipeline.feed(dict(zip(("t", "ax", "ay", "az"), whole, strict=True)))
    return [found for found in findings_in(results + pipeline.flush()) if found.raises_alert]


@pytest.mark.parametrize("length_s", LENGTHS_S)
def test_a_stream_in_order_alerts_on_time(wearer, length_s):
    wearer.hear(batches(signal([*FALL, moves.lying(60)]), length_s))
    assert wearer.health == "ok" and not wearer.bench.alerts.raised_count
    assert wearer.falls() == [7.7] and wearer.lateness() is None
    assert wearer.alerts[0][0] - 7.7 < max(4, 2.7 + length_s)


@pytest.mark.parametrize("lost", [-8, -2, 12, 24])
def test_a_lost_batch_does_not_hold_a_fall_up(wearer, lost):
    timed = batches(signal(FALL), 0.1)
    del timed[77 + lost]
    assert wearer.hear(timed).falls() == [7.7] and wearer.alerts[0][0] - 7.7 < 4


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("length_s", LENGTHS_S)
def test_any_order_gives_the_alerts_of_the_signal_in_order(wearer, length_s, seed):
    whole, chance = signal((LIFE + FALL) * 2 + [moves.lying(10)], seed, 100), random.Random(seed)
    timed = [
        (time_s + chance.choice([0, 0, 0, 0.3, 1.2, 3]) + chance.random() / 10, payload)
        for time_s, payload in batches(whole, length_s)
        for _ in range(chance.choice([1, 1, 2]))
    ]
    wearer.hear(timed)
    assert wearer.health == "ok" and not wearer.bench.alerts.raised_count
    expected = in_order(wearer, whole)
    assert len(expected) == 2 and wearer.falls() == [round(f.row.t, 2) for f in expected]


@pytest.mark.parametrize("length_s", [0.1, 1])
def test_a_burst_in_any_order_alerts_once(wearer, length_s):
    payloads = [payload for _, payload in batches(signal(LIFE + FALL), length_s)] * 2
    random.Random(1).shuffle(payloads)
    assert wearer.hear([(1, payload) for payload in payloads]).falls() == [27.7]


@pytest.mark.parametrize("late_s", [6, 30, 100])
@pytest.mark.parametrize("write", [as_csv, as_iphone])
def test_the_batch_with_the_fall_comes_long_after_its_successors(tmp_path, late_s, write):
    keys = {"format": "sensor-logger", "columns": ()} if write is as_iphone else {}
    wearer = Wearer(Bench(tmp_path, source="topic", **keys))
    # With a quick return to the feet, the hole alone shows nothing.
    timed = batches(signal([*FALL[:3], moves.lying(3), moves.walking(late_s + 5)]), 1, write=write)
    timed[6:12] = [(time_s + late_s, payload) for time_s, payload in timed[6:12]]
    assert wearer.hear(timed).falls() == [7.7]
    wearer.check_age(7.7)


def test_a_fall_that_its_hole_gave_away_is_not_told_again(wearer):
    timed = batches(signal([*FALL, moves.lying(30)]), 1)
    timed[6:9] = [(30.5, payload) for _, payload in timed[6:9]]
    assert len(wearer.hear(timed).falls()) == 1 and wearer.alerts[0][0] < 25
    assert not wearer.alerts[0][1].is_scored


@pytest.mark.parametrize(("late_s", "count"), [(8, 0), (40, 1)])
def test_lying_down_in_a_late_batch_is_no_fall_if_it_comes_in_time(wearer, late_s, count):
    whole = signal([moves.standing(7), moves.lying(50)])
    turn = np.linspace(0, 1, 100)
    whole[1:, 300:400] = np.outer(whole[1:, 299], 1 - turn) + np.outer(whole[1:, 400], turn)
    timed = batches(whole, 1)
    timed[6:8] = [(time_s + late_s, payload) for time_s, payload in timed[6:8]]
    assert not in_order(wearer, whole) and len(wearer.hear(timed).falls()) == count


def test_a_stop_tells_of_a_possible_fall_that_was_waiting(wearer):
    timed = batches(signal(FALL), 1)
    wearer.hear(timed[:6] + timed[9:])
    assert not wearer.alerts
    wearer.restart(down_s=1)
    assert len(wearer.alerts) == 1


@pytest.mark.parametrize("from_s", [3, 7.3, 7.6])
def test_a_fall_in_a_dropout_says_how_old_it_is(wearer, from_s):
    timed = batches(signal([*FALL, moves.lying(100)]), 0.1)
    wearer.hear([(40 if from_s < time_s < 40 else time_s, payload) for time_s, payload in timed])
    assert wearer.health == "ok" and not wearer.bench.open_causes
    assert wearer.falls() == [7.7]
    wearer.check_age(7.7)


def test_a_resend_cut_differently_is_a_repeat(wearer):
    whole = signal(FALL)
    again = [(15.1, payload) for _, payload in batches(whole, 0.7)]
    assert wearer.hear(batches(whole, 1) + again).falls() == [7.7]
    assert wearer.bench.sensor.counters()["repeated"] == whole.shape[1]


@pytest.mark.parametrize(("uptime_s", "seed"), [(0, 1), (0.01, 1), (12, 1), (3000, 1), (0, 0)])
@pytest.mark.parametrize("length_s", [0.1, 1, 2.5])
def test_a_restarted_clock_is_no_repeat(wearer, uptime_s, seed, length_s):
    wearer.hear(batches(signal(FALL, start_s=uptime_s), length_s))
    wearer.hear(batches(signal([*FALL, moves.lying(20)], seed), length_s, from_s=17))
    assert wearer.health == "ok"
    assert wearer.falls() == [round(7.7 + uptime_s, 2), 7.7]
    assert wearer.alerts[1][1].lateness is None


@pytest.mark.parametrize("stop_s", [3, 7.4, 7.8, 8.5, 12])
@pytest.mark.parametrize("again_s", [0, 1, 99])
def test_a_backlog_alerts_once_across_a_restart(wearer, stop_s, again_s):
    timed = batches(signal([*FALL, moves.lying(20)]), 0.1)
    wearer.hear([each for each in timed if each[0] <= stop_s])
    wearer.restart(down_s=60)
    wearer.hear([(0, payload) for time_s, payload in timed if time_s > stop_s - again_s], True)
    assert len(wearer.falls()) == 1
    if stop_s < 7.5:
        assert "is not known" in wearer.lateness()


def test_a_new_fall_at_the_same_time_of_a_new_clock_alerts_after_a_restart(wearer):
    wearer.hear(batches(signal(FALL), 1)).restart(down_s=60)
    wearer.hear([(0, payload) for _, payload in batches(signal(FALL, seed=1), 1)], True)
    assert wearer.falls() == [7.7, 7.7]


def test_a_backlog_is_no_proof_that_the_wearer_is_heard(wearer):
    timed = batches(signal([moves.standing(200)]), 1)
    wearer.hear([(n / 20, payload) for n, (_, payload) in enumerate(timed[:20])], True)
    # An older broker sends the rest once the subscription is granted.
    wearer.hear([(1 + n / 20, payload) for n, (_, payload) in enumerate(timed[20:100])])
    wearer.until(10.5)
    assert "ok" not in wearer.bench.states and wearer.bench.open_causes == ["no_readings"]
    wearer.hear([(time_s - 80, payload) for time_s, payload in timed[100:]])
    assert wearer.health == "ok" and not wearer.bench.open_causes


def test_repeats_are_no_proof_either(wearer):
    timed = batches(signal([moves.standing(5)]), 1)
    wearer.hear(timed + [(6 + n, timed[-1][1]) for n in range(12)])
    assert wearer.bench.open_causes == ["no_readings"]


def test_repeats_do_not_hide_lost_batches(wearer):
    wearer.hear(batches(signal([moves.standing(90)]), 1)[::2] * 2)
    assert "heard only part of the time" in str(wearer.bench.health.report())


def test_a_fall_across_a_lost_connection(wearer):
    timed = batches(signal([*FALL, moves.lying(20)]), 0.1)
    wearer.hear(timed[:75]).bench.sensor.hear(Lost(NO_BROKER))
    wearer.hear([(20, payload) for _, payload in timed[75:200]], True).hear(timed[200:])
    assert wearer.falls() == [7.7]
    wearer.check_age(7.7)


@pytest.mark.parametrize(("late_s", "count"), [(0.1, 1), (8, 0)])
def test_a_lone_cancel_counts_only_while_batches_are_on_time(wearer, late_s, count):
    timed = batches(signal([moves.standing(12)]), 0.5)
    due_s, payload = timed.pop(3)
    wearer.hear([*timed, (due_s + late_s + 0.01, payload), (10.2, b"cancel\nhelp\n")])
    assert [notice.word for notice in wearer.bench.notices] == ["cancel"] * count + ["help"]


def test_a_repeated_batch_does_not_call_for_help_again(wearer):
    [(_, payload)] = batches(signal([moves.standing(1)]), 1)
    wearer.hear([(1, payload + b"help\n"), (2, payload + b"help\n"), (3, b"help\n")])
    assert len(wearer.bench.notices) == 2


@pytest.mark.parametrize(("scale", "cause"), [(0, "frozen_clock"), (1000, "slow")])
def test_the_guards_still_see_a_wrong_clock(wearer, scale, cause):
    whole = signal([moves.standing(30)])
    whole[0] *= scale
    assert cause in wearer.hear(batches(whole, 0.5)).bench.open_causes


@pytest.mark.parametrize("place", [349, 350, 360])
@pytest.mark.parametrize("garbled_t", [0.5, 9999, 1e30])
def test_a_garbled_time_changes_nothing(wearer, place, garbled_t):
    whole = signal(FALL)
    whole[0, place] = garbled_t
    assert wearer.hear(batches(whole, 1)).falls() == [7.7] and wearer.lateness() is None


def test_a_resend_after_a_crash_alerts_no_second_time(wearer):
    timed = batches(signal(FALL), 0.5)
    wearer.hear(timed)
    wearer.bench = wearer.bench.restarted()
    assert wearer.hear([(0, payload) for _, payload in timed], True).falls() == [7.7]


@pytest.mark.parametrize(
    ("missed_until_s", "late_s"), [(0, 0), (10, 5), (10, 50), (40, 40), (40, 100)]
)
@pytest.mark.parametrize("state", ["still_down", "up_again"])
def test_a_back_filled_fall_gets_its_state(wearer, state, missed_until_s, late_s):
    rising = [moves.standing_up(), moves.walking(18), moves.sitting_down(), moves.seated(150)]
    timed = batches(signal(FALL + (rising if state == "up_again" else [moves.lying(170)])), 1)
    wearer.hear([(t + late_s * (6 < t <= missed_until_s), payload) for t, payload in timed])
    assert wearer.falls() == [pytest.approx(7.7, abs=0.5)]
    row = wearer.alerts[0][1].row
    states = [each.state for each in wearer.bench.updates if (each.key, each.t) == (row.key, row.t)]
    assert max(states, key=STATES.index) == state
    # Only while the walk itself is still missing may it say that none was seen.
    assert states[0] == state or late_s == 100
