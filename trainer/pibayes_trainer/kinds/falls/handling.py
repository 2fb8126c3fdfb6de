"""Simulated handling: a sensor is taken off, carried, put down, dropped or put back on.

No public recording labels these. A hand turns a sensor for seconds on end, and what stops it is
a knock with no body's weight behind it.
"""

import numpy as np
from numpy.random import Generator

from pibayes.base import motion
from pibayes.base.motion import Floats
from pibayes_trainer.kinds.falls.variants import any_direction, ease, turned

_RATE_HZ = 200
_LAST_T = 3.0
_FIRST_T = -9.0


def handled(upright: Floats, random: Generator) -> Floats:
    """A signal in which the handling ends at time 0."""
    t = np.arange(_FIRST_T, _LAST_T, 1 / _RATE_HZ)
    ending = random.choice(["put down", "dropped", "put on", "carried"], p=[0.35, 0.25, 0.25, 0.15])
    # One that slips off a belt is hardly handled first.
    start_t = -random.uniform(0.5 if ending == "dropped" else 2.0, 9.0 * random.choice([0.3, 1.0]))
    end_t = _LAST_T if ending == "carried" else 0.0
    in_hand = ease(t, start_t, start_t + 0.4) * (1 - ease(t, end_t - 0.2, end_t + 0.1))
    signal = np.vstack((t, upright[:, None] + _tremor(t, random) * in_hand))
    for turn_t in random.uniform(start_t, end_t - 0.3, 2 + int((end_t - start_t) / 1.2)):
        angle = np.radians(random.uniform(20.0, 110.0))
        progress = ease(t, turn_t, min(turn_t + random.uniform(0.4, 1.3), end_t + 0.1))
        if ending == "put on":  # It ends upright, so it began some other way.
            progress -= 1
        signal = turned(signal, any_direction(random), angle * progress)
    for click_t in random.uniform(start_t, end_t, random.integers(0, 4)):
        signal[1:] += _knock(t, click_t, any_direction(random) * random.uniform(0.5, 2.5), random)
    if ending == "dropped":  # It tumbles as it falls.
        signal = turned(
            signal, any_direction(random), random.uniform(0, np.pi) * ease(t, -0.2, 0.1)
        )
    down = motion.direction(signal[1:, -1])
    if ending == "dropped":
        _drop(signal, down, random)
    else:
        along = down if ending == "put down" else any_direction(random)
        signal[1:] += _knock(t, 0.0, along * random.uniform(1.0, 5.0), random)
    if ending == "put on":
        signal[1:] += _tremor(t, random) * random.uniform(0.1, 0.7) * (1 - in_hand)
    signal[1:] += random.normal(0.0, random.uniform(0.002, 0.012), signal[1:].shape)
    return signal


def _drop(signal: Floats, down: Floats, random: Generator) -> None:
    """It falls 10 to 110 cm with no weight at all, and bounces lower each time."""
    t = signal[0]
    flight_s, landing_t = random.uniform(0.15, 0.48), 0.0
    for _ in range(random.integers(1, 5)):
        signal[1:, (t > landing_t - flight_s) & (t < landing_t)] *= random.uniform(0.0, 0.15)
        along = motion.direction(down + any_direction(random) * random.uniform(0.0, 1.0))
        signal[1:] += _knock(t, landing_t, along * flight_s * random.uniform(15.0, 40.0), random)
        flight_s *= random.uniform(0.3, 0.7)
        landing_t += flight_s


def _knock(t: Floats, knock_t: float, force_g: Floats, random: Generator) -> Floats:
    pulse = np.exp(-(((t - knock_t) / random.uniform(0.006, 0.02)) ** 2))
    return np.asarray(force_g[:, None] * pulse)


def _tremor(t: Floats, random: Generator) -> Floats:
    """An arm's movements, the slowest strongest."""
    frequencies_hz = np.exp(random.uniform(np.log(0.5), np.log(8.0), (3, 6, 1)))
    waves = np.sin(2 * np.pi * (frequencies_hz * t + random.random((3, 6, 1))))
    return np.asarray((waves / np.sqrt(frequencies_hz)).sum(axis=1) * random.uniform(0.03, 0.15))
