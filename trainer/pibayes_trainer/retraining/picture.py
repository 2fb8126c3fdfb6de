"""A signal drawn in block characters, which stay with their row when it is sorted or saved."""

from typing import Any

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.base.export_format import AFTER_S, BEFORE_S
from pibayes.base.motion import COLUMNS

_BLOCKS = "▁▂▃▄▅▆▇█"
_STEP_S = 1 / 3
_REST_G, _TOP_G, _TOP_DEG = 1.0, 3.0, 90.0


def draw_signal(signal: Any) -> str:
    """Two lines: the hardest force in each step, and the tilt from how the signal began.

    The scales are fixed, so that rows can be compared.
    """
    if signal is None:
        return ""
    samples = np.array([signal[name] for name in COLUMNS], dtype=np.float64)
    if samples.ndim != 2 or not (np.abs(samples) < 1e6).all():
        raise PibayesError("signal must hold lists of numbers")
    steps = (samples[0] + BEFORE_S) // _STEP_S
    force, tilt, start = "", "", None
    for step in range(round((BEFORE_S + AFTER_S) / _STEP_S)):
        part = samples[1:, steps == step]
        if not part.size:
            force, tilt = force + "░", tilt + "░"
            continue
        down = part.mean(axis=1)
        start = down if start is None else start
        angle_deg = np.degrees(np.arctan2(np.linalg.norm(np.cross(start, down)), start @ down))
        force += _block((np.linalg.norm(part, axis=0).max() - _REST_G) / (_TOP_G - _REST_G))
        tilt += _block(angle_deg / _TOP_DEG)
    return f"{force}\n{tilt}"


def _block(share: float) -> str:
    return _BLOCKS[round(min(max(float(share), 0), 1) * (len(_BLOCKS) - 1))]
