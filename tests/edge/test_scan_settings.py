"""The settings that `pibayes scan` works out from simulated bytes."""

import random

import pytest

from pibayes.commands.demo.signal import simulate, standing
from pibayes.commands.scan.settings import guess_settings
from pibayes.sources import Data
from support.frames import ENCODERS

XYZ = ["ax", "ay", "az"]


def sample(encode, rate_hz=50):
    readings = simulate([standing(4)], rate_hz=rate_hz, seed=1).readings
    rows = zip(*(readings[name].tolist() for name in ("t", *XYZ)), strict=True)
    return [Data(b"Booting...\n", 0), *(Data(encode(*row), row[0]) for row in rows)]


def line(*values):
    return ",".join(f"{value:.3f}" for value in values).encode() + b"\r\n"


@pytest.mark.parametrize(
    ("encode", "keys"),
    [
        (ENCODERS["witmotion-11"], {"format": "witmotion-11", "rate_hz": 50}),
        (ENCODERS["witmotion-20"], {"format": "witmotion-20", "rate_hz": 50}),
        (ENCODERS["openlog-artemis"], {"format": "openlog-artemis"}),
        (ENCODERS["jsonl"], {"format": "jsonl"}),
        (line, {"columns": ["t", *XYZ]}),
        (lambda t, *g: line(*g), {"columns": XYZ, "rate_hz": 50}),
        (
            lambda t, *g: line(t * 1000, *(9.81 * a for a in g)),
            {"columns": ["t", *XYZ], "time_unit": "ms", "accel_unit": "m/s2"},
        ),
        (
            lambda t, *g: line(*(16384 * a for a in g), 3, 4),
            {"columns": [*XYZ, "value4", "value5"], "rate_hz": 50, "counts_per_g": 16384},
        ),
        (
            lambda t, *g: line(900 + t * 50, *g),
            {"columns": ["value1", *XYZ], "rate_hz": 50},
        ),
    ],
)
def test_format_columns_units_and_rate_are_found(encode, keys):
    assert guess_settings(sample(encode)).keys == {"format": "csv"} | keys


def test_nothing_is_made_of_noise_or_of_a_signal_without_gravity():
    assert guess_settings(sample(lambda t, x, y, z: line(t, x, y - 1, z))) is None
    assert guess_settings([]) is None
    for seed in range(20):
        noise = random.Random(seed)
        assert guess_settings([Data(noise.randbytes(100), n / 10) for n in range(40)]) is None
