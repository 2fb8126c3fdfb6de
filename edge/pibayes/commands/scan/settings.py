"""A motion sensor's settings, from a few seconds of its bytes.

Each candidate is tried with the service's own parser, and must give about 1 g at the right pace.
"""

import re
import statistics
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from pibayes.base.motion import COLUMNS, magnitude
from pibayes.sources import Data
from pibayes.wire import WireSettings, make_parser
from pibayes.wire.base import ACCEL_COLUMNS, UNITS_PER_SECOND

MIN_READINGS = 5
MAX_VALUES = 32
TOLERANCE = 1.2
USUAL_RATES_HZ = (10, 20, 25, 50, 100, 200)
_SCALES: tuple[tuple[float, dict[str, Any]], ...] = (
    (1, {}),
    (9.81, {"accel_unit": "m/s2"}),
    (1000, {"accel_unit": "mg"}),
    *((counts, {"counts_per_g": counts}) for counts in (2048, 4096, 8192, 16384)),
)


class Guess(NamedTuple):
    keys: dict[str, Any]
    """For a `[[sensor]]` table."""
    rate_hz: float


def guess_settings(sample: Sequence[Data]) -> Guess | None:
    # The start is left out: a banner is no reading, and a header may never come again.
    later = sample[len(sample) // 4 :]
    if len(later) < 2 or (span_s := later[-1].arrival_s - later[0].arrival_s) <= 0:
        return None
    data = b"".join(part.chunk for part in later[:-1])
    for keys in _layouts(data):
        if guess := _try(keys, data, span_s):
            return guess
    return None


def _layouts(data: bytes) -> Iterator[dict[str, Any]]:
    """Those with a clock come first. A `rate_hz` of 1 stands for one that is to be measured."""
    yield {"format": "witmotion-11", "rate_hz": 1}
    yield {"format": "witmotion-20", "rate_hz": 1}
    yield {"format": "openlog-artemis"}
    lines = data.splitlines()[:200] or [b""]
    width = statistics.mode(len(re.findall(rb"[^\s,;]+", line)) for line in lines)
    others = [f"value{place + 1}" for place in range(min(width, MAX_VALUES))]
    for name, has_clock in product(("jsonl", "csv"), (True, False)):
        keys: dict[str, Any] = {"format": name} | ({} if has_clock else {"rate_hz": 1})
        if name == "jsonl":
            yield keys
            continue
        for first in (["t"],) if has_clock else ([], ["value1"]):
            columns = [*first, *ACCEL_COLUMNS]
            yield keys | {"columns": columns}
            if width > len(columns):
                yield keys | {"columns": columns + others[len(columns) :]}


def _try(keys: dict[str, Any], data: bytes, span_s: float) -> Guess | None:
    settings: dict[str, Any] = keys | {"columns": tuple(keys.get("columns", ()))}
    parser = make_parser(WireSettings(**settings, number_columns=frozenset(COLUMNS)))
    parser.reset(mid_stream=True)
    readings = parser.feed(data)
    if readings is None or parser.readings < max(MIN_READINGS, 2 * parser.skipped):
        return None
    axes = np.array([readings[name] for name in ACCEL_COLUMNS])
    if (np.diff(axes[0]) > 0).all():  # A clock or a counter, which can pass for 1000 mg.
        return None
    level = float(np.median(magnitude(axes)))
    scales = _SCALES if keys["format"] in ("csv", "jsonl") else _SCALES[:1]
    scale = next((given for one_g, given in scales if _is_near(level, one_g)), None)
    if scale is None:
        return None
    rate_hz = parser.readings / span_s
    if "rate_hz" in keys:
        usual = (usual for usual in USUAL_RATES_HZ if abs(rate_hz / usual - 1) < 0.08)
        rate_hz = next(usual, max(1, round(rate_hz)))
        return Guess(keys | scale | {"rate_hz": rate_hz}, rate_hz)
    if (np.diff(readings["t"]) < 0).mean() > 0.1:
        return None
    for unit, per_second in UNITS_PER_SECOND.items():
        # The units are a thousand times apart, so a bursty link cannot confuse them.
        if 0.5 < float(np.ptp(readings["t"])) / per_second / span_s < 2:
            return Guess(keys | scale | ({} if unit == "s" else {"time_unit": unit}), rate_hz)
    return None


def _is_near(value: float, wanted: float) -> bool:
    return wanted / TOLERANCE < value < wanted * TOLERANCE
