"""What counts as movement, on simulated signal."""

import numpy as np
import pytest

from pibayes.base.motion import as_readings
from pibayes.guard.stillness import Stillness


def resting(seconds=120, rate_hz=50, noise_g=0.01):
    t = np.arange(seconds * rate_hz) / rate_hz
    axes = np.random.default_rng(0).normal(0, noise_g, (3, len(t)))
    return np.array([t, axes[0], axes[1], axes[2] + 1])


def spells(signal, size=10**9):
    stillness = Stillness()
    batches = (signal[:, start : start + size] for start in range(0, signal.shape[1], size))
    return [spell for batch in batches for spell in stillness.feed(as_readings(batch))]


def has_moved(signal):
    return any(spell.has_moved for spell in spells(signal))


def tilted(signal, degrees, over_s):
    angle = np.radians(degrees) * np.clip((signal[0] - 32) / over_s, 0, 1)
    signal[1] += np.sin(angle)
    signal[3] += np.cos(angle) - 1
    return signal


def shaken(signal, size_g, hertz):
    signal[3] += size_g * np.sin(2 * np.pi * hertz * signal[0]) * (signal[0] > 32)
    return signal


def glitched(signal, value, seconds):
    signal[1, (signal[0] >= 32.1) & (signal[0] < 32.1 + seconds)] = value
    return signal


@pytest.mark.parametrize("rate_hz", [20, 50, 200])
@pytest.mark.parametrize("unit", [1, 9.81])
def test_only_a_body_moves(rate_hz, unit):
    def moves(change, *values, **keys):
        signal = change(resting(rate_hz=rate_hz, **keys), *values)
        signal[1:] *= unit
        return has_moved(signal)

    assert not moves(np.copy, noise_g=0.04)
    assert not moves(np.copy, noise_g=0)
    assert not moves(shaken, 0.02, 0.25), "breathing"
    assert not moves(shaken, 0.2, 8.3), "a lorry"
    assert not moves(tilted, 30, 3600, seconds=3600), "drift"
    for value, seconds in [(8, 0.05), (1, 1), (-999, 2), (-999, 30), (np.nan, 30), (np.inf, 1)]:
        assert not moves(glitched, value, seconds), (value, seconds)
    assert moves(tilted, 10, 2), "a shift in bed"
    assert moves(tilted, 40, 80), "a slow roll"
    assert moves(shaken, 0.2, 1.7), "steps"


def test_a_repeated_packet_is_no_movement():
    signal = resting(noise_g=0)
    signal[3] = np.resize(1 + 0.5 * np.sin(np.arange(20) * np.pi / 10), signal.shape[1])
    assert not has_moved(signal)


def test_batching_changes_nothing():
    signal = tilted(resting(), 90, 3)
    assert spells(signal) == spells(signal, 1) == spells(signal, 333)


@pytest.mark.parametrize("jump_s", [3600, -1000])
def test_a_jump_of_the_clock_counts_for_nothing(jump_s):
    signal = resting()
    signal[0, 3000:] += jump_s
    assert sum(spell.seconds for spell in spells(signal)) == pytest.approx(115, abs=0.1)
