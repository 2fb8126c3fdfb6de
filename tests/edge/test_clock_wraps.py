import numpy as np
import pytest

from pibayes.commands.demo.signal import simulate_fall, to_csv
from pibayes.wire.clock_wraps import ClockWraps
from pibayes.wire.recording import read_recording


@pytest.mark.parametrize("period_s", [0.065536, 65.536, 4294.967296, 4294967.296])
@pytest.mark.parametrize("seed", range(3))
def test_time_runs_on_however_it_is_batched(period_s, seed):
    chance = np.random.default_rng(seed)
    t = period_s - 0.03 + np.cumsum(chance.uniform(0.005, 0.02, 20_000))
    wraps = ClockWraps()
    batches = np.split(t % period_s, np.unique(chance.integers(1, len(t), 3000)))
    assert np.concatenate([wraps.unwrap(batch) for batch in batches]) == pytest.approx(t, abs=1e-6)


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ([64.0, 1.464], [64.0, 67.0]),
        ([65.52, 0.004, 65.53, 0.014], [65.52, 65.54, 65.53, 65.55]),
        ([65.0, 0.5, 65.02], [65.0, 66.036, 65.02]),
        ([59.99, 0.0], [59.99, 0.0]),
        ([1.0, 64.0], [1.0, 64.0]),
        ([165.53, 100.0], [165.53, 100.0]),
    ],
    ids=["in a dropout", "late reading", "garbled time", "reset", "long gap", "out of range"],
)
def test_only_a_wrap_is_mended(sent, meant):
    assert ClockWraps().unwrap(np.array(sent)).tolist() == pytest.approx(meant)


def test_recording_is_unwrapped(tmp_path):
    readings = simulate_fall(start_s=60).readings
    (path := tmp_path / "r.csv").write_bytes(to_csv({**readings, "t": readings["t"] % 65.536}))
    (batch,) = read_recording(path)
    assert batch["t"] == pytest.approx(readings["t"])
