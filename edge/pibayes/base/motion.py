"""Accelerometer signals: cleaning, cutting at breaks in the clock, and resampling."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pibayes.base.readings import Readings

Floats: TypeAlias = NDArray[np.float64]

COLUMNS = ("t", "ax", "ay", "az")
"""The rows of a signal: an array of shape (4, samples), in seconds and g."""

TIME_SLACK_S = 0.00037
"""Moves a time limit off the round numbers where samples lie, so rounding never picks the side."""

STOP_S = 3.0 - TIME_SLACK_S
"""A gap this long means that the signal stopped."""

RESET_S = 0.5 + TIME_SLACK_S
"""A step back this long means that the clock was reset; a shorter one is a late sample."""

_STRAY_S = 0.12 + TIME_SLACK_S

MAX_ACCELERATION_G = 1000.0
MAX_TIME_S = 1e12


def as_signal(readings: Readings) -> Floats:
    return np.array([readings[name] for name in COLUMNS])


def as_readings(signal: Floats) -> Readings:
    return dict(zip(COLUMNS, signal, strict=True))


def drop_impossible(signal: Floats) -> Floats:
    """Leave out samples that no sensor gives: NaN, infinite or absurdly large."""
    possible = np.abs(signal[0]) < MAX_TIME_S
    possible &= (np.abs(signal[1:]) < MAX_ACCELERATION_G).all(axis=0)
    return signal if possible.all() else signal[:, possible]


def drop_stray_times(signal: Floats, previous_t: float) -> tuple[Floats, Floats]:
    """Leave out a lone sample whose time was garbled, which would pass for a clock reset.

    Returns the samples to use now, and a last one if only its successor can judge it.
    """
    t = np.concatenate(([previous_t], signal[0]))
    steps_s = t[1:] - t[:-1]
    jumps = (steps_s > _STRAY_S) | (steps_s < -RESET_S)
    if not jumps.any():
        return signal, signal[:, :0]
    across_s = t[2:] - t[:-2]
    out_of_line = steps_s[:-1] * steps_s[1:] < 0
    stray = jumps[:-1] & out_of_line & (across_s >= 0) & (across_s < RESET_S)
    undecided = bool(jumps[-1]) and not stray[-1:].any()
    return signal[:, np.append(~stray, not undecided)], signal[:, len(jumps) - undecided :]


def split_at_breaks(signal: Floats, previous_t: float) -> Iterator[tuple[bool, Floats]]:
    """Yield each unbroken stretch, and whether a stop or a clock reset came before it."""
    steps_s = signal[0] - np.concatenate(([previous_t], signal[0]))[:-1]
    breaks = ((steps_s > STOP_S) | (steps_s < -RESET_S)).nonzero()[0].tolist()
    for number, (start, end) in enumerate(zip([0, *breaks], [*breaks, len(steps_s)], strict=True)):
        if end > start:
            yield number > 0, signal[:, start:end]


def drop_late(signal: Floats) -> Floats:
    """Keep the samples that move the clock forward."""
    t = signal[0]
    in_order = t[1:] > np.maximum.accumulate(t[:-1])
    return signal if in_order.all() else signal[:, np.concatenate(([True], in_order))]


def magnitude(vectors: Floats) -> Floats:
    """The length of vectors whose three axes come first."""
    squares = vectors * vectors
    length: Floats = np.sqrt(squares[0] + squares[1] + squares[2])
    return length


def dot(first: Floats, second: Floats) -> Floats:
    product: Floats = first[0] * second[0] + first[1] * second[1] + first[2] * second[2]
    return product


def direction(vectors: Floats) -> Floats:
    return vectors / np.maximum(magnitude(vectors), 1e-9)


def angle_deg(first: Floats, second: Floats) -> Floats:
    """The angle between directions of unit length."""
    return np.degrees(np.arccos(np.minimum(np.maximum(dot(first, second), -1.0), 1.0)))


def resample(signal: Floats, times: Floats) -> Floats:
    """Acceleration at `times`, of shape (3, *times.shape); the end samples are held beyond it."""
    return np.array([np.interp(times, signal[0], axis) for axis in signal[1:]])


def block_means(values: Floats, size: int) -> Floats:
    """Average each `size` neighbours along the last axis, which lowers the rate by that factor."""
    total = values[..., ::size].copy()
    for offset in range(1, size):
        total += values[..., offset::size]
    total /= size
    return total


def moving_means(values: Floats, size: int) -> Floats:
    """The mean of every run of `size` neighbours along the last axis."""
    so_far = values.cumsum(axis=-1)
    totals: Floats = so_far[..., size - 1 :].copy()
    totals[..., 1:] -= so_far[..., :-size]
    return totals / size
