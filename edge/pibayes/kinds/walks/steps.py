"""Foot contacts in a trunk's acceleration. Filters scale with the walker's own step time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pibayes.base import motion
from pibayes.base.motion import Floats
from pibayes.kinds.walks.grid import RATE_HZ

GRAVITY_M_S2 = 9.81

_STEP_RANGE_S = (0.28, 1.6)
_MIN_RHYTHM = 0.15
_WEAKEST_G = 0.004
_WEAKEST_SHARE = 0.12
_SOFT_SHARE = 0.06
_CONTACT_LAG_STEPS = 0.075
_MAX_LEAN_DEG = 35.0


class Steps(NamedTuple):
    times_s: Floats
    """Foot contacts, from the start of the signal."""
    strengths: Floats
    """1 for this walker's usual step; 0 for one that only jars."""
    step_s: float
    """The usual time between steps."""
    up_g: Floats
    """The signal's vertical acceleration, without gravity."""
    lean_deg: Floats
    """The trunk's angle from its walking posture, at every sample."""


def smooth(values: Floats, width_s: float) -> Floats:
    """A Gaussian mean along the last axis, with the ends mirrored."""
    reach = int(3.5 * width_s * RATE_HZ) + 1
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (width_s * RATE_HZ)) ** 2)
    kernel /= kernel.sum()
    padded = np.pad(np.atleast_2d(values), ((0, 0), (reach, reach)), mode="symmetric")
    return np.array([np.convolve(row, kernel, "valid") for row in padded]).reshape(values.shape)


def autocorrelation(values: Floats) -> Floats:
    """By lag in samples; 1 at no lag."""
    size = 1 << (2 * len(values)).bit_length()
    power = np.abs(np.fft.rfft(values - values.mean(), size)) ** 2
    sums: Floats = np.fft.irfft(power)[: len(values)]
    return sums / max(float(sums[0]), 1e-12)


def find_steps(accel_g: Floats) -> Steps | None:
    """None where the signal has no rhythm of walking."""
    up = motion.direction(smooth(accel_g, 0.5))
    up_g = motion.dot(accel_g, up)
    up_g -= smooth(up_g, 1.0)
    step_s = _step_time_s(up_g)
    if step_s is None:
        return None
    bob_g = smooth(up_g, 0.16 * step_s) - smooth(up_g, 0.6 * step_s)
    peaks = _peaks(bob_g, round(0.6 * step_s * RATE_HZ))
    peaks = peaks[bob_g[peaks] > _WEAKEST_G]
    if len(peaks) < 3:
        return None
    usual_g = _usual(bob_g[peaks])
    posture = motion.direction(up[:, peaks[bob_g[peaks] >= 0.5 * usual_g]].sum(axis=1))
    lean_deg = motion.angle_deg(up, posture)
    peaks = peaks[(bob_g[peaks] > _WEAKEST_SHARE * usual_g) & (lean_deg[peaks] < _MAX_LEAN_DEG)]
    # The foot lands where the upward push grows fastest, shortly before that push peaks.
    growth = np.gradient(smooth(up_g, 0.08 * step_s))
    before = np.maximum(peaks[:, None] - np.arange(round(0.35 * step_s * RATE_HZ)), 0)
    contacts = before[np.arange(len(peaks)), growth[before].argmax(axis=1)]
    soft = _soft_contacts(contacts, bob_g[peaks] / usual_g, growth, step_s)
    order = np.argsort(np.append(contacts, soft))
    times_s = np.append(contacts, soft)[order] / RATE_HZ + _CONTACT_LAG_STEPS * step_s
    strengths = np.append(bob_g[peaks] / usual_g, np.zeros(len(soft)))[order]
    return Steps(times_s, strengths, step_s, up_g, lean_deg)


def _soft_contacts(
    contacts: NDArray[np.intp], strengths: Floats, growth: Floats, step_s: float
) -> list[int]:
    """A step that stops or turns the body hardly lifts it, but still jars it on the beat."""
    if not len(contacts):
        return []
    least = _SOFT_SHARE * float(np.median(growth[contacts]))
    soonest, latest = (round(share * step_s * RATE_HZ) for share in (0.65, 1.35))
    limits = np.append(contacts[1:] - soonest, len(growth))
    soft = []
    for contact, limit in zip(contacts[strengths > 0.2], limits[strengths > 0.2], strict=True):
        due = growth[contact + soonest : min(contact + latest, limit)]
        if limit - contact > step_s * RATE_HZ and due.max() > least:
            soft.append(int(contact + soonest + due.argmax()))
    return soft


def _step_time_s(up_g: Floats) -> float | None:
    """The first clear repeat: a limp repeats best after two steps."""
    bob_g = smooth(up_g, 0.08)
    # Limited, so that a few jolts from handling the sensor cannot outweigh a gentle walk.
    limit_g = max(float(np.quantile(np.abs(bob_g), 0.8)), _WEAKEST_G)
    shortest, longest = (round(s * RATE_HZ) for s in _STEP_RANGE_S)
    likeness = autocorrelation(np.clip(bob_g, -limit_g, limit_g))[:longest]
    lags = _peaks(likeness, 10)
    lags = lags[(lags >= shortest) & (likeness[lags] > _MIN_RHYTHM)]
    if not len(lags):
        return None
    return float(lags[likeness[lags] >= 0.35 * likeness[lags].max()][0]) / RATE_HZ


def _peaks(values: Floats, apart: int) -> NDArray[np.intp]:
    """Local maxima that are the highest such within `apart` samples."""
    tops = np.flatnonzero((values[1:-1] > values[:-2]) & (values[1:-1] >= values[2:])) + 1
    is_taken = np.zeros(len(values), dtype=bool)
    kept = []
    for top in tops[np.argsort(-values[tops], kind="stable")].tolist():
        if not is_taken[top]:
            kept.append(top)
            is_taken[max(top - apart, 0) : top + apart] = True
    return np.array(sorted(kept), dtype=np.intp)


def _usual(heights_g: Floats) -> float:
    """The median of the real steps, among ripples from standing and a few jolts."""
    high_g = np.sort(heights_g)[-1 - min(len(heights_g) // 4, 8)]
    return float(np.median(heights_g[heights_g >= 0.3 * high_g]))
