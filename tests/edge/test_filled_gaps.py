"""A receiver that repeats its last reading through a dropout. The signals are simulated."""

import numpy as np
import pytest

from pibayes import load_model
from pibayes.base.motion import COLUMNS
from pibayes.commands.demo.signal import simulate_fall
from pibayes.pipeline import Pipeline


def alerts_of(signal, batches):
    pipeline, found = Pipeline(load_model("fall")), []
    for part in np.array_split(signal, batches, axis=1):
        found += pipeline.feed(dict(zip(COLUMNS, part, strict=True)))
    return [(f.row.t, f.reasons("en")) for f in found + pipeline.flush() if f.raises_alert]


@pytest.mark.parametrize("batches", [1, 200])
@pytest.mark.parametrize("gap_s", [1.5, 3])
def test_repeats_that_hide_a_fall_count_as_a_gap(gap_s, batches):
    readings = simulate_fall().readings
    signal = np.array([readings[name] for name in COLUMNS])
    impact_t = signal[0, np.linalg.norm(signal[1:], axis=0).argmax()]
    is_lost = np.abs(signal[0] - impact_t) < gap_s / 2
    filled = signal.copy()
    filled[1:, is_lost] = signal[1:, [is_lost.argmax() - 1]]
    (alert,) = alerts_of(filled, batches)
    assert [alert] == alerts_of(signal[:, ~is_lost], batches)
