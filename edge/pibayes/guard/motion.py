"""Keeps a motion sensor's impossible values and wrong units from the extractor.

Ordinary readings pass at once. One that is far from 1 g is held until the next moments show
whether it was an impact or a broken sensor. Verdicts never depend on the batching.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pibayes.base.faults import Faults, looks_like_marker
from pibayes.base.kind import Guard, Row
from pibayes.base.motion import COLUMNS, RESET_S, TIME_SLACK_S, Floats, dot, magnitude
from pibayes.base.readings import Readings
from pibayes.guard.channels import BLOCK_SAMPLES, ChannelWatch
from pibayes.guard.gravity import SAME_UNIT, UNIT_CHANGES

ORDINARY_G = (0.3, 3.0)
LOOK_AHEAD_S = 1.5 + TIME_SLACK_S
MAX_REAL_G = 400.0
"""The range of the widest accelerometers."""
MIN_MARKER_G = 40.0
# No body feels more than the one, or less than the other, for a whole second.
HEAVY_G, WEIGHTLESS_G = 3.5, 0.3

NEED_EVERY_AXIS = ("fall_speed_m_s", "tipped_weight_g")
"""A replaced axis hides the loss of weight, which would then speak against a real fall."""

_JUDGED_AFTER_S = 10.0
# Judging many blocks costs little more than judging one.
_MAX_UNJUDGED_S, _MAX_UNJUDGED_SAMPLES = 2.0, 256
_LANDING_S = (-1.2, 0.4)
_MIN_LOST_SAMPLES = 10
_REMEMBER_S = 10.0
_MAX_REMEMBERED_SAMPLES = 32_768
_STEP_S = 0.5 + TIME_SLACK_S
_MIN_SPAN_S = 0.9
_MIN_SAMPLES = 6
_STILL_SHARE = 0.05
_MAX_WINDOW_SAMPLES = 4096
_LOW_G2, _HIGH_G2 = (limit_g**2 for limit_g in ORDINARY_G)
_UNITS = (1.0, *UNIT_CHANGES)


class MotionGuard(Guard):
    def __init__(self, faults: Faults, stated_hz: float | None = None) -> None:
        self.channels = ChannelWatch(faults, stated_hz)
        self._latest: Readings | None = None
        self._scale = 1.0
        self._pinned: tuple[int, float] | None = None
        self._held: Floats = np.empty((4, 0))
        self._passed: list[tuple[float, ...]] = []
        """Ordinary readings that have gone on, and that `channels` has yet to see."""
        self._room = 0
        self._judged_t = -math.inf

    @property
    def has_judged(self) -> bool:
        return self.channels.judged_s >= _JUDGED_AFTER_S

    def feed(self, readings: Readings) -> Readings | None:
        self._forget_losses()
        t = readings["t"]
        has_room = 0 < len(t) < self._room - len(self._passed)
        if has_room and abs(t.item(-1) - self._judged_t) < _MAX_UNJUDGED_S:
            samples = list(zip(*(readings[name].tolist() for name in COLUMNS), strict=True))
            if all(_LOW_G2 <= x * x + y * y + z * z <= _HIGH_G2 for _, x, y, z in samples):
                self._passed += samples
                self._latest = readings
                return readings
        fresh = np.array([readings[name] for name in COLUMNS], dtype=np.float64)
        return self._release(np.concatenate((self._held, fresh), axis=1), is_last=False)

    def flush(self) -> Readings | None:
        self._forget_losses()
        return self._release(self._held, is_last=True)

    def screen(self, row: Row) -> Row:
        """The impact, without the measures that a lost axis has spoilt."""
        if row.t is None or not self.channels.lost_t.size:
            return row
        since_s = self.channels.lost_t - row.t
        is_near = (since_s > _LANDING_S[0]) & (since_s < _LANDING_S[1])
        if np.count_nonzero(is_near) < _MIN_LOST_SAMPLES:
            return row
        spoilt = [name for name in NEED_EVERY_AXIS if name in row.features]
        return replace(row, features={**row.features, **dict.fromkeys(spoilt)})

    def _forget_losses(self) -> None:
        """By now, the impacts up to the readings that it last gave have been screened."""
        scored, self._latest = self._latest, None
        if scored is not None and (lost_t := self.channels.lost_t).size and len(scored["t"]):
            age_s = scored["t"][-1] - lost_t
            is_recent = (age_s > -RESET_S) & (age_s < _REMEMBER_S)
            self.channels.lost_t = lost_t[is_recent][-_MAX_REMEMBERED_SAMPLES:]

    def _release(self, signal: Floats, *, is_last: bool) -> Readings | None:
        passed_count = len(self._passed)
        if passed_count:
            signal = np.concatenate((np.array(self._passed).T, signal), axis=1)
            self._passed = []
        parts = []
        with np.errstate(all="ignore"):
            while signal.size:
                sound, bad, scale = self._screen(signal, is_last)
                if sound.size:
                    parts.append(self.channels.repair(sound, bad))
                signal = signal[:, sound.shape[1] :]
                if scale is None:
                    break
                self._scale = scale
                self.channels.gravity.rescale(scale)
        self._held = signal.copy()
        self._room = self._room_to_pass()
        if sum(part.shape[1] for part in parts) <= passed_count:
            return None
        sound = (np.hstack(parts) if parts[1:] else parts[0])[:, passed_count:]
        self._judged_t = sound.item(0, -1)
        self._latest = dict(zip(COLUMNS, sound, strict=True))
        return self._latest

    def _room_to_pass(self) -> int:
        """How many ordinary readings may go on unseen by `channels`, which could change none."""
        channels = self.channels
        if self._scale != 1 or self._held.size or channels.has_stuck_axis:
            return 0
        room = BLOCK_SAMPLES if channels.has_still_axis else _MAX_UNJUDGED_SAMPLES
        return room - channels.waiting_count

    def _screen(self, raw: Floats, is_last: bool) -> tuple[Floats, Floats | None, float | None]:
        """The samples that are decided, in g; their impossible values; any new scale."""
        signal = raw.copy()
        signal[1:] /= self._scale
        t, count = signal[0], signal.shape[1]
        size_g2 = dot(signal[1:], signal[1:])
        is_ordinary = (size_g2 >= _LOW_G2) & (size_g2 <= _HIGH_G2)
        suspects = np.flatnonzero(~is_ordinary)
        if not len(suspects):
            return signal, None, None
        bad = np.zeros((3, count))
        done, scale, place = count, None, 0
        while place < len(suspects):
            start = int(suspects[place])
            since_s = t[start : start + _MAX_WINDOW_SAMPLES] - t[start]
            is_outside = ~((since_s <= LOOK_AHEAD_S) & (since_s >= -RESET_S))
            if is_outside.any():
                since_s = since_s[: max(int(is_outside.argmax()), 1)]
            elif len(since_s) < _MAX_WINDOW_SAMPLES and not is_last:
                done = start
                break
            window = slice(start, start + len(since_s))
            step = max(int((since_s < _STEP_S).sum()), 1)
            is_bad, change = self._judge(signal[1:, window], raw[1:, window], step, since_s[-1])
            if change:
                step, scale = change
            if is_bad is not None:
                head = slice(start, start + step)
                bad[:, head] = np.where(is_bad[:, :step], raw[1:, head], 0.0)
            if change:
                done = start + step
                break
            place = int(np.searchsorted(suspects, start + step))
        return signal[:, :done], bad[:, :done] if bad.any() else None, scale

    def _judge(
        self, axes: Floats, raw: Floats, step: int, span_s: float
    ) -> tuple[NDArray[np.bool_] | None, tuple[int, float] | None]:
        """A window's impossible values, and where and to what its scale changes."""
        size_g, is_bad = magnitude(axes), None
        can_tell = span_s >= _MIN_SPAN_S and len(size_g) - step >= _MIN_SAMPLES
        if can_tell and (pinned := _pinned_axis(axes[:, step:])):
            self._pinned = pinned
        if self._pinned:
            axis, value = self._pinned
            is_pinned = np.zeros(axes.shape, dtype=np.bool_)
            is_pinned[axis] = axes[axis] == value
            if is_pinned.any():
                return is_pinned | (np.abs(axes) > MIN_MARKER_G), None
            self._pinned = None
        if size_g.max() > MIN_MARKER_G:
            is_large = np.abs(axes) > MIN_MARKER_G
            values = np.unique(raw[is_large]).tolist()
            markers = [value for value in values if looks_like_marker(value)]
            is_bad = (is_large & np.isin(raw, markers)) | (np.abs(axes) > MAX_REAL_G)
            # In mg, -999 is one ordinary value among many.
            if len(markers) == len(values):
                return is_bad, None
        if not can_tell:
            return is_bad, None
        later_g = size_g[step:]
        level_g = float(later_g.mean())
        is_heavy = 2 * np.count_nonzero(later_g > HEAVY_G) > len(later_g)
        if not is_heavy and not level_g < WEIGHTLESS_G:
            return is_bad, None
        if not is_heavy and np.count_nonzero(np.ptp(axes[:, step:], axis=1)) == 2:
            return is_bad, None  # Gravity may lie along an axis that is stuck.
        if level_g > 0:
            # The first sample from which the new level fits better than the old.
            misfit = np.sign(np.log(np.maximum(size_g, 1e-12)) / math.log(level_g) - 0.5)
            begins = int(np.concatenate(([0], np.nan_to_num(misfit).cumsum()))[:-1].argmin())
            level_g = float(size_g[begins:].mean())
            # Noise with no gravity in it must not be magnified into movement.
            share = 0.5 if is_heavy else 0.65
            points_one_way = magnitude(axes[:, begins:].mean(axis=1)) > share * level_g
            is_steady = np.median(size_g[begins:]) > 0.4 * level_g
            is_still = float(size_g[begins:].std()) < _STILL_SHARE * level_g
            scale = self._scale_for(level_g, is_still)
            if scale and scale != self._scale and points_one_way and is_steady:
                return is_bad, (begins, scale)
        return np.abs(axes) > HEAVY_G / 2 if is_heavy else is_bad, None

    def _scale_for(self, level_g: float, is_still: bool) -> float | None:
        if not 0 < level_g < math.inf:
            return None
        scale = level_g * self._scale
        nearest = min(_UNITS, key=lambda unit: abs(math.log(scale / unit)))
        # Movement adds to gravity, and never takes from it for long.
        low, high = (1 / SAME_UNIT, SAME_UNIT) if is_still and scale > HEAVY_G else (0.7, 2)
        if low < scale / nearest < high:
            return nearest
        # Too much is raw counts. Too little may be only noise, with gravity subtracted.
        return scale if scale > HEAVY_G else None


def _pinned_axis(axes: Floats) -> tuple[int, float] | None:
    """An axis held at the end of its range, beside others that still move in g."""
    if np.abs(axes[:, -1]).max() <= HEAVY_G:
        return None
    axis = int(np.abs(axes[:, -1]).argmax())
    others = np.delete(axes, axis, axis=0)
    if np.ptp(axes[axis]) or not np.ptp(others, axis=1).all() or np.abs(others).mean() > HEAVY_G:
        return None
    return axis, float(axes[axis, -1])
