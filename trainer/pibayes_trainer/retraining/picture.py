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
    """Two lines, force above tilt. The scales are fixed, so that rows can be compared."""
    if signal is None:
        return ""
    steps = trace_signal(signal, _STEP_S)
    force = (_block((step[0] - _REST_G) / (_TOP_G - _REST_G)) if step else "░" for step in steps)
    tilt = (_block(step[1] / _TOP_DEG) if step else "░" for step in steps)
    return "".join([*force, "\n", *tilt])


def trace_signal(signal: Any, step_s: float) -> list[tuple[float, float] | None]:
    """Each step's hardest force in g and its tilt in degrees from the first. None is a gap."""
    samples = np.array([signal[name] for name in COLUMNS], dtype=np.float64)
    if samples.ndim != 2 or not (np.abs(samples) < 1e6).all():
        raise PibayesError("signal must hold lists of numbers")
    steps = (samples[0] + BEFORE_S) // step_s
    trace: list[tuple[float, float] | None] = []
    start = None
    for step in range(round((BEFORE_S + AFTER_S) / step_s)):
        part = samples[1:, steps == step]
        if not part.size:
            trace.append(None)
            continue
        down = part.mean(axis=1)
        start = down if start is None else start
        angle_deg = np.degrees(np.arctan2(np.linalg.norm(np.cross(start, down)), start @ down))
        trace.append((float(np.linalg.norm(part, axis=0).max()), float(angle_deg)))
    return trace


def _block(share: float) -> str:
    return _BLOCKS[round(min(max(float(share), 0), 1) * (len(_BLOCKS) - 1))]
