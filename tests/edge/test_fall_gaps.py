"""Falls on a link that loses readings. The signals are simulated."""

import json

import numpy as np
import pytest

from pibayes import load_model
from pibayes.alerts.findings import describe
from pibayes.alerts.lines import format_alert
from pibayes.base.motion import COLUMNS
from pibayes.cli import main
from pibayes.commands.demo.signal import (
    Motion,
    Movement,
    falling,
    lying,
    simulate,
    simulate_fall,
    standing,
    to_csv,
    walking,
)
from pibayes.pipeline import Pipeline, findings_in
from pibayes.wire.counted_clock import CountedClock
from support.frames import ENCODERS
from support.sensor_bench import Bench

MODEL = load_model("fall")
IMPACT_T = 7.7
LYING_DOWN = Movement("lying down", 3, lambda t: Motion(88 * t / 3))
WIRES = {
    "csv": (ENCODERS["csv"], {}),
    "jsonl": (ENCODERS["jsonl"], {"format": "jsonl"}),
    "csv with no t": (
        lambda _t, *axes: ENCODERS["csv"](*axes),
        {"columns": COLUMNS[1:], "rate_hz": 50},
    ),
    "witmotion-20": (ENCODERS["witmotion-20"], {"format": "witmotion-20", "rate_hz": 50}),
}


def as_array(simulated):
    return np.array([simulated.readings[name] for name in COLUMNS])


def without(signal, start_t, end_t):
    return signal[:, (signal[0] < start_t) | (signal[0] > end_t)]


def findings_of(signal, cuts=()):
    pipeline, found = Pipeline(MODEL), []
    for part in np.split(signal, cuts, axis=1):
        found += pipeline.feed(dict(zip(COLUMNS, part, strict=True)))
    return findings_in(found + pipeline.flush())


def alerts_of(signal):
    return [finding for finding in findings_of(signal) if finding.raises_alert]


def send(tmp_path, wire, signal, spoil=lambda chunk: chunk):
    """Live, in tenths of a second. Gives each alert with the time at which it was raised."""
    encode, keys = WIRES[wire]
    bench, alerts = Bench(tmp_path, **keys), []
    for tick in range(round(signal[0, -1] * 10) + 40):
        bench.loop.clock.advance(0.1)
        due = signal[:, (signal[0] * 10 + 1e-6) // 1 == tick]
        if chunk := spoil(b"".join(encode(*values) for values in due.T.tolist())):
            bench.sensor.received(chunk)
        bench.loop.run_ready()
        alerts += [(found, tick / 10) for found in bench.findings if found.raises_alert]
        bench.findings.clear()
    return bench, alerts


@pytest.mark.parametrize("rate_hz", [20, 50, 200])
@pytest.mark.parametrize("share_before", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("gap_s", [0.5, 1, 3, 5])
def test_a_fall_in_a_gap_alerts_once_however_the_sensor_is_worn(gap_s, share_before, rate_hz):
    signal, start_t = as_array(simulate_fall(rate_hz=rate_hz)), IMPACT_T - gap_s * share_before
    signal[1:] = np.linalg.qr(np.random.default_rng(rate_hz).normal(size=(3, 3))).Q @ signal[1:]
    (alert,) = alerts_of(without(signal, start_t, start_t + gap_s))
    assert (alert.label, alert.severity) == ("fall", "urgent")
    assert start_t - 1 < alert.row.t < start_t + gap_s + 1


@pytest.mark.parametrize("noise_g", [0.0, 0.04])
def test_a_short_gap_counts_though_the_sensor_is_noisy(noise_g):
    before, after = (as_array(simulate([posture(3)], rate_hz=20)) for posture in (standing, lying))
    before[1:, -4:] *= 0.4
    after[0] += 3.25
    after[1:] += np.random.default_rng(0).normal(0, noise_g, after[1:].shape)
    (alert,) = alerts_of(np.hstack((before, after)))
    assert "lost for 0.3 s" in alert.reasons("en")[0]


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize("gap_s", [0.5, 1, 3, 5])
def test_a_fall_in_a_gap_alerts_once_live(tmp_path, wire, gap_s):
    end_t = IMPACT_T + gap_s / 2
    signal = without(as_array(simulate_fall(rate_hz=50)), end_t - gap_s, end_t)
    _, [(alert, raised_t)] = send(tmp_path, wire, signal)
    assert raised_t < end_t + 3.5
    assert alert.is_scored or f"lost for {gap_s:.1f} s" in alert.reasons("en")[0]


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize("after_s", [0, 0.1])
def test_the_alert_comes_though_no_more_readings_do(tmp_path, wire, after_s):
    signal = without(as_array(simulate_fall(rate_hz=50)), IMPACT_T + after_s, np.inf)
    _, [(_, raised_t)] = send(tmp_path, wire, signal)
    assert raised_t < IMPACT_T + 4


@pytest.mark.parametrize("slept_s", [None, 20, 3600, -100], ids=str)
def test_a_sensor_may_wake_or_restart_just_before_the_impact(slept_s):
    signal = without(as_array(simulate_fall()), -1, IMPACT_T - 0.3)
    if slept_s:
        signal = np.hstack((as_array(simulate([standing(3)], start_s=-slept_s)), signal))
    (alert,) = alerts_of(signal)
    assert alert.row.t == pytest.approx(IMPACT_T, abs=0.4)


def test_a_fall_that_ends_the_link_does_not_alert_again_when_it_returns():
    signal = as_array(simulate([walking(7), falling(), lying(40)]))
    assert len(alerts_of(without(signal, IMPACT_T + 0.1, 35))) == 1


@pytest.mark.parametrize(
    ("movements", "start_t", "end_t"),
    [
        ([walking(20)], 8, 11),
        ([walking(20)], 8, 99),
        ([walking(20)], -1, 8),
        ([walking(6), LYING_DOWN, lying(8), standing(8)], 15, 18),
        ([walking(6), LYING_DOWN, lying(8)], 7.2, 7.7),
        ([walking(6), LYING_DOWN, lying(8)], 2, 5),
        ([walking(6), LYING_DOWN, lying(100)], 4, 100),
    ],
    ids=["walks on", "ends", "begins", "gets up", "lies down", "lies down later", "goes to bed"],
)
def test_a_gap_alone_is_no_fall(movements, start_t, end_t):
    assert alerts_of(without(as_array(simulate(movements)), start_t, end_t)) == []


@pytest.mark.parametrize("seed", range(4))
def test_batching_changes_nothing(seed):
    random = np.random.default_rng(seed)
    signal = as_array(simulate([walking(7), falling(), lying(8)] * 6, rate_hz=25, seed=seed))
    for start_t in np.arange(7, 100, 17) + random.uniform(-0.5, 0.5, 6):
        signal = without(signal, start_t, start_t + random.choice([0.6, 1.5, 2.9, 4]))
    count = signal.shape[1]
    signal[random.integers(1, 4, 30), random.integers(count, size=30)] = random.uniform(2, 30, 30)
    whole = [finding.row for finding in findings_of(signal)]
    assert any(row.suspicion for row in whole)
    for cuts in (range(count), np.sort(random.integers(count, size=40))):
        assert [finding.row for finding in findings_of(signal, list(cuts))] == whole


def test_a_possible_fall_has_no_probability_and_says_why(tmp_path, capsys):
    signal = without(as_array(simulate_fall(rate_hz=50)), IMPACT_T - 1, IMPACT_T + 1)
    bench, [(finding, _)] = send(tmp_path, "csv", signal)
    bench.alerts.raise_alert(describe("s", None, *bench.sensor.pipelines, finding))
    (alert,) = [alert for alert in bench.alerts.open if alert.label == "fall"]
    assert (alert.severity, alert.probability) == ("urgent", None)
    shown = format_alert(json.loads(alert.to_json()), "zh")
    assert "The signal was lost for 2.0 s" in shown
    assert "信号中断了 2.0 秒" in str(next(iter(bench.alerts.open)).translations)
    assert "概率" not in shown

    (path := tmp_path / "fall.csv").write_bytes(to_csv(dict(zip(COLUMNS, signal, strict=True))))
    assert main(["replay", "fall", str(path)]) == 0
    line = json.loads(capsys.readouterr().out)
    assert (line["label"], line["probability"], line["t"]) == ("fall", None, finding.row.t)
    assert line["reasons"] == finding.reasons("en")


@pytest.mark.parametrize(
    "chunks",
    [
        [(n * 3, 150) for n in range(5)],
        [(n // 10 + n % 10 / 1000, 5) for n in range(50)],
        [(0, 5), (0.1, 5), (2.1, 100), (2.2, 5)],
    ],
    ids=["batches", "bursts", "backlog"],
)
def test_late_readings_are_not_lost_readings(chunks):
    clock, times = CountedClock(50), []
    for arrival_s, count in chunks:
        clock.note_arrival(arrival_s)
        times += clock.stamp(count).tolist()
    assert np.diff(times) == pytest.approx(0.02)


@pytest.mark.parametrize("sign", ["none", "a wild value", "a garbled time"])
def test_a_lone_blow_is_doubted_only_on_a_link_that_has_spliced(sign):
    signal = as_array(simulate([walking(20)], rate_hz=50))
    signal[1, 700] = 6
    if sign != "none":
        signal[int(sign == "a wild value"), 100] = 63
    hardest_g = max(finding.row.features["sideways_g"] for finding in findings_of(signal))
    assert (hardest_g > 1) == (sign == "none")


@pytest.mark.parametrize("wire", ["csv", "jsonl", "csv with no t"])
@pytest.mark.parametrize("decimals", [3, 17])
def test_spliced_lines_raise_no_fall_and_hide_none(tmp_path, wire, decimals):
    random = np.random.default_rng(decimals)
    movements = [walking(20), standing(20), walking(20), falling(), lying(6)]
    signal = as_array(simulate(movements, rate_hz=50))
    signal[1:] = (signal[1:] + random.normal(0, 1e-4, signal[1:].shape)).round(decimals)
    share = 0.3 if decimals == 3 else 0.15

    def lose_packets(chunk):
        packets = (chunk[start : start + 20] for start in range(0, len(chunk), 20))
        return b"".join(packet for packet in packets if random.random() > share)

    _, alerts = send(tmp_path, wire, signal, lose_packets)
    assert [raised_t for _, raised_t in alerts] == [pytest.approx(64.5, abs=2)]
