"""The one reader of recorded motion, for `replay`, the demo and the trainer.

It takes pibayes's own recordings, other loggers', and the exports of Sensor Logger and phyphox.
"""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.base.motion import COLUMNS, Floats, as_readings, as_signal
from pibayes.base.readings import Readings
from pibayes.guard.gravity import GRAVITY_G, SUBTRACTED_G, felt_gravity_g
from pibayes.guard.signal import FROZEN, MIN_RATE_HZ, clock_problem
from pibayes.wire.csv_lines import find_column
from pibayes.wire.motion_headings import (
    GIVE_ACCEL_UNIT,
    GIVE_COLUMNS,
    GIVE_TIME_UNIT,
    Axes,
    Layout,
    Sensor,
    find_axes,
    is_sensor_logger,
    read_units,
)
from pibayes.wire.recording import Header, OnSkipped, find_header, read_columns, several_recordings
from pibayes.wire.recording_files import RecordingFile, open_recording
from pibayes.wire.sensor_logger import add_gravity

_MAX_WITHOUT_GRAVITY_S = 1.0
"""Two sensors start and stop a little apart."""
_JUDGED_READINGS = 5000
_AS_HEADED = Layout()

_NO_GRAVITY = Message("{path}: has no gravity in it, so a fall cannot be seen. {cure}")
_IN_SENSOR_LOGGER = Message(
    "In Sensor Logger, record with both Accelerometer and Gravity turned on, export as zipped "
    "CSV, and give the whole zip."
)
_IN_PHYPHOX = Message('In phyphox, record with "Acceleration with g", and export as CSV.')
_IN_ANY_LOGGER = Message("Record with gravity left in, and check any unit that you gave.")


class _Source(NamedTuple):
    header: Header
    axes: Axes


def read_motion(
    path: str | Path,
    layout: Layout = _AS_HEADED,
    *,
    on_skipped: OnSkipped | None = None,
    max_readings: float = math.inf,
) -> Iterator[Readings]:
    """Yield t, ax, ay and az in batches, in seconds and g with gravity, or raise PibayesError.

    `on_skipped` is called at the end of each file in which a line held no reading.
    A caller that keeps every batch should give `max_readings`.
    """
    with open_recording(path) as files:
        source, gravity = _choose(path, files, layout)
        batches = _read(source, layout, on_skipped)
        if gravity:
            batches = _joined(path, batches, _read(gravity, layout, on_skipped))
        # The guard mends or reports the unit of pibayes's own columns, as it would a live sensor's.
        is_own = source.axes.headings == COLUMNS and layout == _AS_HEADED
        count = 0
        for readings in batches:
            if not count:
                start = as_signal(readings)[:, :_JUDGED_READINGS]
                check_clock(path, start[0])
                if not is_own:
                    check_gravity(path, start, _app_advice(source.header))
            count += len(readings["t"])
            if count > max_readings:
                raise PibayesError(
                    "{path}: has over {limit:,} readings. Cut it into parts.",
                    path=path,
                    limit=max_readings,
                )
            yield readings


def check_clock(path: str | Path, t: Floats) -> None:
    """Refuse times that cannot be seconds."""
    if clock_problem(t) not in (None, FROZEN):
        steps_s = np.diff(t)
        raise PibayesError(
            "{path}: its readings seem to come {step_s:.2g} s apart, which is not a motion "
            "sensor's pace. {cure}",
            path=path,
            step_s=float(np.median(steps_s[steps_s > 0])),
            cure=GIVE_TIME_UNIT,
        )


def check_gravity(path: str | Path, signal: Floats, advice: Message = _IN_ANY_LOGGER) -> None:
    """Refuse accelerations that cannot be g with gravity left in."""
    level_g = felt_gravity_g(signal)
    if level_g < SUBTRACTED_G:
        raise PibayesError(_NO_GRAVITY, path=path, cure=advice)
    if not GRAVITY_G[0] < level_g < GRAVITY_G[1]:
        raise PibayesError(
            "{path}: gravity should read 1 g in it, and reads {level_g:,.2f}. {cure}",
            path=path,
            level_g=level_g,
            cure=GIVE_ACCEL_UNIT,
        )


def _choose(
    path: str | Path, files: Iterator[RecordingFile], layout: Layout
) -> tuple[_Source, _Source | None]:
    """The acceleration, and the gravity to add if it has none."""
    found: dict[Sensor, list[_Source]] = {}
    faults = []
    for file in files:
        axes_in = partial(find_axes, file_name=file.name, layout=layout)
        try:
            header = find_header(file, axes_in)
            if not (all_axes := axes_in(header.names)):
                wanted = layout.columns or COLUMNS
                missing = [name for name in wanted if not find_column(name, header.names)]
                raise header.lacking(missing, _app_advice(header, GIVE_COLUMNS))
        except PibayesError as fault:  # An export holds other sensors, notes and empty files too.
            faults.append(fault)
            continue
        for axes in all_axes:
            found.setdefault(axes.sensor, []).append(_Source(header, axes))
    if not found and not faults[1:]:
        raise faults[0]
    if not found:
        raise PibayesError(
            "{path}: none of its files holds acceleration. {first} {second}",
            path=path,
            first=_IN_SENSOR_LOGGER,
            second=_IN_PHYPHOX,
        )
    best = min(found)
    source, *others = found[best]
    if others:
        raise several_recordings(path, source.header.file, others[0].header.file)
    advice = _app_advice(source.header)
    if best is Sensor.GRAVITY:
        raise PibayesError(
            "{path}: holds gravity alone, with no movement. {cure}", path=path, cure=advice
        )
    needs_gravity = best is Sensor.WITHOUT_GRAVITY or (
        best is Sensor.ACCELEROMETER and is_sensor_logger(source.header)
    )
    gravities = found.get(Sensor.GRAVITY, [])
    if needs_gravity and len(gravities) == 1:
        return source, gravities[0]
    if needs_gravity:
        raise PibayesError(_NO_GRAVITY, path=path, cure=advice)
    return source, None


def _app_advice(header: Header, otherwise: Message = _IN_ANY_LOGGER) -> Message:
    if is_sensor_logger(header):
        return _IN_SENSOR_LOGGER
    is_phyphox = header.names[0] == "Time (s)" and header.names[-1].endswith("(m/s^2)")
    return _IN_PHYPHOX if is_phyphox else otherwise


def _read(source: _Source, layout: Layout, on_skipped: OnSkipped | None) -> Iterator[Readings]:
    header, axes = source
    places = dict(zip(COLUMNS, (header.place_of(name) or 0 for name in axes.headings), strict=True))
    return read_columns(header, places, read_units(header, axes, layout), on_skipped)


def _joined(
    path: str | Path, batches: Iterator[Readings], gravity_batches: Iterator[Readings]
) -> Iterator[Readings]:
    """The two sensors' rows need not line up. Gravity turns slowly, so it is interpolated."""
    held = as_signal(next(gravity_batches))
    lost_s, has_any = 0.0, False
    for readings in batches:
        signal = as_signal(readings)
        t, parts = signal[0], [held]
        while parts[-1][0, -1] < t[-1] and (more := next(gravity_batches, None)):
            parts.append(as_signal(more))
        held = np.hstack(parts)
        held = held[:, np.argsort(held[0], kind="stable")]
        total, is_known = add_gravity(signal, held)
        # Where both sensors paused, the pause is the guard's to judge.
        lost_s += float(np.diff(t, prepend=t[0]).clip(0, 1 / MIN_RATE_HZ)[~is_known].sum())
        held = held[:, max(int(np.searchsorted(held[0], t[-1])) - 1, 0) :]
        if total.size:
            has_any = True
            yield as_readings(total)
    if lost_s > _MAX_WITHOUT_GRAVITY_S or not has_any:
        raise PibayesError(
            "{path}: gravity is missing for {lost_s:,.0f} s of it, where a fall cannot be seen. "
            "Record it again.",
            path=path,
            lost_s=lost_s,
        )
