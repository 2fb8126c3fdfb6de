import numpy as np
import pytest

from pibayes.commands.demo.signal import simulate_daily_life, simulate_fall


def accel_g(signal):
    return np.column_stack([signal.readings[axis] for axis in ("ax", "ay", "az")])


def test_seed_decides_the_bytes():
    assert simulate_fall(seed=1).to_csv() == simulate_fall(seed=1).to_csv()
    assert simulate_fall(seed=1).to_csv() != simulate_fall(seed=2).to_csv()


@pytest.mark.parametrize("rate_hz", [20, 50, 200])
def test_fall_hits_hard_when_it_says_and_ends_flat(rate_hz):
    signal = simulate_fall(rate_hz=rate_hz, start_s=100)
    accel = accel_g(signal)
    magnitude = np.linalg.norm(accel, axis=1)
    assert len(accel) == 15 * rate_hz
    assert signal.readings["t"][magnitude.argmax()] == pytest.approx(signal.impacts_s[0], abs=0.05)
    assert 3 < magnitude.max() < 8
    assert magnitude[-rate_hz:] == pytest.approx(1, abs=0.05)
    assert abs(accel[0] @ accel[-1]) < 0.1


def test_daily_life_is_gentle():
    signal = simulate_daily_life()
    assert signal.impacts_s == ()
    assert 1.3 < np.linalg.norm(accel_g(signal), axis=1).max() < 1.7
