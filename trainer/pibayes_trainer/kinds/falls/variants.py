"""Simulated variants of a recording: other sensors, other bodies and other circumstances.

Acted falls are all alike: one sensor, a hard landing, and a person who then lies still. A model
that also trains on these variants cannot lean on any of that.
"""

import numpy as np
from numpy.random import Generator

from pibayes.base import motion
from pibayes.base.motion import Floats

_GENTLE_G = 2.2
"""Sitting and lying down seldom jolt the waist harder than this, and falls seldom less."""


def clipped(signal: Floats, range_g: float) -> Floats:
    return np.vstack((signal[0], np.clip(signal[1:], -range_g, range_g)))


def thinned(signal: Floats, rate_hz: float, phase: float = 0.0) -> Floats:
    """Keep the first sample of every period, with no filter, as a slowly polled sensor does."""
    periods = np.floor((signal[0] - signal[0, 0]) * rate_hz + phase + 1e-6)
    return signal[:, np.diff(periods, prepend=-1.0) > 0]


def between(signal: Floats, start_t: float, end_t: float) -> Floats:
    return signal[:, (signal[0] >= start_t) & (signal[0] <= end_t)]


def spliced(first: Floats, second: Floats) -> Floats:
    """`second`, on its own clock, straight after `first`."""
    step_s = np.median(np.diff(first[0]))
    moved = np.vstack((first[0] - first[0, -1] + second[0, 0] - step_s, first[1:]))
    return np.hstack((moved, second))


def vary_sensor(signal: Floats, random: Generator) -> Floats:
    """Another sensor: mounted askew, badly calibrated, and perhaps noisier, duller or slower."""
    axis, angle = any_direction(random), random.uniform(0.0, 0.6)
    askew = turned(signal, axis, angle)
    askew[1:] = askew[1:] * random.normal(1.0, 0.025, (3, 1)) + random.normal(0.0, 0.035, (3, 1))
    if random.random() < 0.25:
        askew = _smoothed(askew, random.uniform(0.02, 0.06))
    askew[1:] += random.normal(0.0, random.choice([0.0, 0.0, 0.01, 0.025]), askew[1:].shape)
    ranged = clipped(askew, random.choice([2.0, 4.0, 16.0]))
    slower = thinned(ranged, random.choice([20.0, 25.0, 50.0, 200.0]), random.random())
    return turned(slower, axis, -angle)  # So that up is still where it was.


def vary_fall(signal: Floats, impact_t: float, lead_ins: list[Floats], random: Generator) -> Floats:
    """The same fall, softer or slower, after other movement, and with a less tidy ending."""
    # A fall that is soft already would become no different from lying down.
    softest = np.clip((_GENTLE_G - 1) / (_hardest_g(signal, impact_t) - 1), 0.5, 1.0)
    signal = _scale_jolts(signal, random.uniform(softest, 1.1))
    signal = _scale_time(signal, impact_t, random.uniform(0.9, 1.25))
    upright = _posture(signal, impact_t - 3.0, impact_t - 1.2)
    lying = _posture(signal, impact_t + 0.5, impact_t + 1.5)
    if random.random() < 0.05:  # From a height, so that weightlessness alone never means a drop.
        start_t = impact_t - random.uniform(0.3, 0.6)
        is_aloft = ease(signal[0], start_t, start_t + 0.1) * (signal[0] < impact_t - 0.05)
        signal = np.vstack((signal[0], signal[1:] * (1 - is_aloft * random.uniform(0.6, 0.95))))
    signal = _perhaps_after(lead_ins, signal, impact_t - random.uniform(0.7, 1.5), random)
    if random.random() < 0.1:  # Has only just got up from a bed or a chair.
        up_t = impact_t - random.uniform(1.5, 3.0)
        risen = ease(signal[0], up_t - random.uniform(1.2, 2.5), up_t)
        axis = motion.direction(np.cross(upright, any_direction(random)))
        signal = turned(signal, axis, np.radians(random.uniform(30.0, 90.0)) * (1 - risen))
    ending = random.random()
    if ending < 0.3:  # Sits up or gets up.
        axis, angle = _turn_between(lying, upright)
        start_t = impact_t + random.uniform(0.8, 2.0)
        progress = ease(signal[0], start_t, start_t + random.uniform(1.0, 2.5))
        signal = turned(signal, axis, angle * progress * random.uniform(0.5, 1.0))
    elif ending < 0.45:  # Lands propped up against something.
        axis, angle = _turn_between(lying, upright)
        progress = ease(signal[0], impact_t - 0.5, impact_t + 0.3)
        signal = turned(signal, axis, angle * progress * random.uniform(0.1, 0.4))
    if ending < 0.3 or ending > 0.8:
        signal = _restless(signal, impact_t + 0.6, random)
    return _perhaps_cut(signal, impact_t, random)


def slowed_fall(signal: Floats, impact_t: float, random: Generator) -> Floats:
    """The same fall as a slow collapse, with hardly a jolt."""
    t, stretch = signal[0], random.uniform(1.0, 2.2)
    slow_t = t - (stretch - 1) * np.clip(impact_t - t, -0.3, 1.0)
    softness = random.uniform(0.12, 0.35) / (_hardest_g(signal, impact_t) - 1)
    is_falling = ease(t, impact_t - 2.0, impact_t - 1.2)
    softened = _scale_jolts(signal, 1 - is_falling * (1 - min(softness, 1.0)))
    return np.vstack((slow_t, softened[1:]))


def vary_activity(
    signal: Floats, jolt_t: float, lead_ins: list[Floats], random: Generator
) -> Floats:
    """The same activity, brisker, and perhaps turned into a near-fall or a flop on to a bed."""
    gentle = _hardest_g(signal, jolt_t) < _GENTLE_G
    signal = _scale_jolts(signal, random.uniform(0.9, 1.5))
    signal = _scale_time(signal, jolt_t, random.uniform(0.8, 1.1))
    upright = _posture(signal, jolt_t - 3.0, jolt_t - 1.2)
    unmoved = motion.angle_deg(upright, _posture(signal, jolt_t, jolt_t + 1.5)) < 25.0
    axis = motion.direction(np.cross(upright, any_direction(random)))
    if unmoved and gentle and random.random() < 0.5:  # Lies down in the same movement.
        middle_t, half_s = jolt_t + random.uniform(-0.3, 0.7), random.uniform(0.5, 1.1)
        progress = ease(signal[0], middle_t - half_s, middle_t + half_s)
        signal = turned(signal, axis, np.radians(random.uniform(60.0, 100.0)) * progress)
    elif unmoved and random.random() < 0.6:  # Pitches over and recovers.
        start_t = jolt_t - random.uniform(0.1, 0.7)
        lowest_t = start_t + random.uniform(0.4, 0.8)
        pitch = ease(signal[0], start_t, lowest_t)
        recovery = ease(signal[0], lowest_t, lowest_t + random.uniform(0.5, 1.5))
        angle = np.radians(random.uniform(15.0, 55.0))
        signal = turned(signal, axis, angle * (pitch - recovery * random.uniform(0.6, 1.0)))
    signal = _perhaps_after(lead_ins, signal, jolt_t - random.uniform(1.5, 3.0), random)
    return _perhaps_cut(signal, jolt_t, random)


def _perhaps_after(
    lead_ins: list[Floats], signal: Floats, start_t: float, random: Generator
) -> Floats:
    """In a laboratory people wait for a signal; in life one movement follows another."""
    if not lead_ins or random.random() > 0.3:
        return signal
    lead_in = lead_ins[random.integers(len(lead_ins))]
    posture = _posture(signal, start_t - 1.5, start_t)
    aligned = turned(lead_in, *_turn_between(_posture(lead_in, -np.inf, np.inf), posture))
    return spliced(aligned, between(signal, start_t, np.inf))


def _perhaps_cut(signal: Floats, moment_t: float, random: Generator) -> Floats:
    start_t = moment_t - random.uniform(0.8, 2.0) if random.random() < 0.1 else -np.inf
    end_t = moment_t + random.uniform(0.3, 1.8) if random.random() < 0.1 else np.inf
    return between(signal, start_t, end_t)


def _hardest_g(signal: Floats, moment_t: float) -> float:
    return float(
        motion.magnitude(between(signal, moment_t - 0.3, moment_t + 0.3)[1:]).max(initial=1.1)
    )


def _scale_jolts(signal: Floats, factor: Floats | float) -> Floats:
    """Scale what is left when gravity, the direction of a half-second mean, is taken away."""
    gravity = motion.direction(_smoothed(signal, 0.5)[1:])
    return np.vstack((signal[0], gravity + (signal[1:] - gravity) * factor))


def _smoothed(signal: Floats, span_s: float) -> Floats:
    nearby = motion.resample(signal, signal[0, :, None] + np.linspace(-0.5, 0.5, 11) * span_s)
    return np.vstack((signal[0], nearby.mean(axis=-1)))


def _scale_time(signal: Floats, fixed_t: float, factor: float) -> Floats:
    return np.vstack((fixed_t + (signal[0] - fixed_t) * factor, signal[1:]))


def _restless(signal: Floats, start_t: float, random: Generator) -> Floats:
    """Add the slow, irregular movement of someone who struggles on the floor."""
    t = signal[0]
    frequencies_hz = random.uniform(0.5, 4.0, (3, 4, 1))
    waves = np.sin(2 * np.pi * (frequencies_hz * (t - start_t) + random.random((3, 4, 1))))
    movement = waves.sum(axis=1) * random.uniform(0.02, 0.18) * ease(t, start_t, start_t + 0.5)
    return np.vstack((t, signal[1:] + movement))


def _posture(signal: Floats, start_t: float, end_t: float) -> Floats:
    times = np.linspace(max(start_t, signal[0, 0]), min(end_t, signal[0, -1]), 100)
    return motion.direction(motion.resample(signal, times).mean(axis=-1))


def ease(t: Floats, start_t: float, end_t: float) -> Floats:
    """Rises smoothly from 0 to 1."""
    eased: Floats = (1 - np.cos(np.pi * np.clip((t - start_t) / (end_t - start_t), 0, 1))) / 2
    return eased


def any_direction(random: Generator) -> Floats:
    return motion.direction(random.normal(size=3))


def _turn_between(start: Floats, end: Floats) -> tuple[Floats, float]:
    """The axis, and the angle in radians, that take one direction to another."""
    return motion.direction(np.cross(start, end)), float(np.radians(motion.angle_deg(start, end)))


def turned(signal: Floats, axis: Floats, angle: Floats | float) -> Floats:
    """Rodrigues' rotation, by one angle in radians or by one for each sample."""
    vectors, pole = signal[1:], axis[:, None]
    along = pole * motion.dot(pole, vectors)
    across = np.cross(pole, vectors, axis=0)
    return np.vstack(
        (signal[0], along + (vectors - along) * np.cos(angle) + across * np.sin(angle))
    )
