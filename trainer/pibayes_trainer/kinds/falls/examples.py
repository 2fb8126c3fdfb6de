"""From labelled recordings to labelled impacts."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from pibayes.base import motion
from pibayes.base.kind import Row
from pibayes.base.messages import Message
from pibayes.base.motion import Floats, as_readings
from pibayes.kinds.falls.extractor import FallExtractor
from pibayes.kinds.falls.features import FEATURES, NEED_POSTURE
from pibayes.kinds.falls.posture import SAME_WAY_DEG
from pibayes.kinds.falls.seconds import Vector
from pibayes.kinds.falls.windows import AFTER_S, BEFORE_S
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.kinds.falls import variants
from pibayes_trainer.kinds.falls.handling import handled
from pibayes_trainer.kinds.falls.titles import TITLES_AND_UNITS
from pibayes_trainer.reading.recordings import Index, Recording

FALL, NORMAL = CLASSES = ("fall", "normal")
CLASS_TITLES = {FALL: Message("a fall"), NORMAL: Message("ordinary movement")}

VARIANTS_PER_EVENT = 3
_SAME_IMPACT_S = 1.0
_BEFORE_THE_FALL_S = 1.5
_SECONDS_PER_VARIED_JOLT = 60.0
_LYING_DEG, _SEATED_DEG = 60.0, 45.0
_LEAD_IN_S = 8.0
_LEAD_INS_PER_PERSON = 4
_HANDLED_SHARE = 0.12
"""How often a variant of an ordinary recording comes with one of a handled sensor."""
_SLOW_FALL_WEIGHT = 0.05
"""What each counts for. None was recorded, and they are much like lying down on purpose."""
_AGREEING_SHARE = 0.8

Example: TypeAlias = list[float | None]


@dataclass(frozen=True)
class Extracted:
    """A recording, its rows, and what there is to learn from it and its variants."""

    recording: Recording
    person: str
    """Unique across data sets."""
    digest: bytes
    duration_s: float
    rows: list[Row]
    """The impacts."""
    all_rows: list[Row]
    """With the falls that gaps may hide, which alert but teach nothing."""
    examples: Floats
    """One a line: the FEATURES, the place of the label in CLASSES, and what it counts for."""


class _Wearer(NamedTuple):
    """What one person's ordinary recordings lend to their others."""

    upright: Vector | None
    lead_ins: list[Floats]


def extract_rows(signal: Floats, upright: Vector | None = None) -> list[Row]:
    return _rows_and_upright(signal, upright)[0]


def _rows_and_upright(signal: Floats, known: Vector | None) -> tuple[list[Row], Floats | None]:
    extractor = FallExtractor({}, known)
    return extractor.feed(as_readings(signal)) + extractor.flush(), extractor.upright


def _impacts(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not row.suspicion]


def likeliest_fall(rows: Sequence[Row]) -> float:
    """The time of the impact that is both hard and turns the body most."""
    return _time(max(rows, key=_fall_likeness))


def extract_index(index: Index, variant_count: int = 0, seed: int = 0) -> Iterator[Extracted]:
    """Go person by person, so that no variant mixes two people and few signals are held."""
    by_wearer: dict[tuple[str, str], list[Recording]] = {}
    for recording in index.recordings:
        by_wearer.setdefault((recording.person, recording.position), []).append(recording)
    for (person, _), recordings in by_wearer.items():
        signals = [recording.read_signal() for recording in recordings]
        found = [_rows_and_upright(signal, None) for signal in signals]
        ordinary = [n for n, recording in enumerate(recordings) if recording.label != FALL]
        wearer = _Wearer(
            _usual_posture([up for n in ordinary if (up := found[n][1]) is not None]),
            _lead_ins([(signals[n], _impacts(found[n][0])) for n in ordinary]),
        )
        for recording, signal, (all_rows, _) in zip(recordings, signals, found, strict=True):
            digest = hashlib.sha256(np.round(signal, 6).astype("<f8").tobytes()).digest()
            rows, is_fall = _impacts(all_rows), recording.label == FALL
            # These recordings are short, but in use the posture is nearly always known.
            taught = _impacts(extract_rows(signal, wearer.upright)) if rows else []
            if is_fall and rows:
                examples = _labelled(taught, likeliest_fall(rows))
            else:  # What people really did counts for as much as all its variants.
                examples = _labelled(taught, None, max(variant_count, 1))
            random = np.random.default_rng([seed, *digest[:8]])
            for _ in range(variant_count if rows else 0):
                examples += (_vary_fall if is_fall else _vary_jolts)(signal, rows, wearer, random)
            table = np.array(examples, dtype=np.float64).reshape(-1, len(FEATURES) + 2)
            name = f"{index.name}/{person}"
            yield Extracted(recording, name, digest, _duration_s(signal), rows, all_rows, table)


def make_dataset(extracted: Sequence[Extracted]) -> Dataset:
    *columns, labels, weights = np.vstack([item.examples for item in extracted]).T.copy()
    people = np.array([item.person for item in extracted], dtype=object)
    return Dataset(
        columns=tuple(
            Column(name, "number", values, *TITLES_AND_UNITS[name])
            for name, values in zip(FEATURES, columns, strict=True)
            if name in TITLES_AND_UNITS
        ),
        classes=CLASSES,
        labels=labels.astype(np.intp),
        groups=np.repeat(people, [len(item.examples) for item in extracted]),
        weights=weights,
        class_titles=CLASS_TITLES,
        subsets=(frozenset(FEATURES), frozenset(FEATURES) - NEED_POSTURE),
    )


def _usual_posture(walks: list[Floats]) -> Vector | None:
    """None if the sensor was not always worn the same way up."""
    if not walks:
        return None
    usual = motion.direction(np.median(walks, axis=0))
    agrees = motion.angle_deg(np.array(walks).T, usual) < SAME_WAY_DEG
    return tuple(usual.tolist()) if agrees.mean() >= _AGREEING_SHARE else None


def _lead_ins(ordinary: list[tuple[Floats, list[Row]]]) -> list[Floats]:
    """The most vigorous few seconds."""
    parts = (
        _around(signal, _time(max(rows, key=_unrest)), _LEAD_IN_S / 2, _LEAD_IN_S / 2)
        for signal, rows in ordinary
        if rows
    )
    return sorted(parts, key=_vigour)[-_LEAD_INS_PER_PERSON:]


def _vary_fall(
    signal: Floats, rows: list[Row], wearer: _Wearer, random: Generator
) -> list[Example]:
    row = max(rows, key=_fall_likeness)
    t, examples = _time(row), []
    around = _around(signal, t)
    # Falls that end sitting up, as by a wall, are rare in the recordings and easy to miss.
    is_seated = _final_tilt_deg(row) < _SEATED_DEG
    for _ in range(3 if is_seated else 1):
        varied = variants.vary_fall(around, t, wearer.lead_ins, random)
        examples += _labelled(_as_sensed(varied, t, wearer.upright, random), t)
    if not is_seated:
        slowed = _as_sensed(variants.slowed_fall(around, t, random), t, wearer.upright, random)
        examples += _labelled(slowed, t, _SLOW_FALL_WEIGHT)
    return examples


def _vary_jolts(
    signal: Floats, rows: list[Row], wearer: _Wearer, random: Generator
) -> list[Example]:
    """One variant of each of the most fall-like ordinary jolts."""
    count = 1 + int(_duration_s(signal) / _SECONDS_PER_VARIED_JOLT)
    chosen = sorted(rows, key=_fall_likeness, reverse=True)[:count]
    # Lying down on purpose is rare in the recordings, and the hardest to tell from a fall.
    chosen += 2 * [row for row in chosen if _final_tilt_deg(row) > _LYING_DEG]
    found = []
    for t in map(_time, chosen):
        varied = variants.vary_activity(_around(signal, t), t, wearer.lead_ins, random)
        found += _as_sensed(varied, t, wearer.upright, random)
    if random.random() < _HANDLED_SHARE:
        upright = wearer.upright or (1.0, 0.0, 0.0)
        found += _as_sensed(handled(np.array(upright), random), 0.0, upright, random)
    return _labelled(found, None)


def _as_sensed(signal: Floats, t: float, upright: Vector | None, random: Generator) -> list[Row]:
    """The impacts that another sensor would find near `t`."""
    rows = _impacts(extract_rows(variants.vary_sensor(signal, random), upright))
    return [row for row in rows if abs(_time(row) - t) < _BEFORE_THE_FALL_S]


def _labelled(rows: list[Row], fall_t: float | None, weight: float = 1.0) -> list[Example]:
    """A fall is one impact. Steps well before it are normal; its bounces teach nothing."""
    labelled = [
        (row, NORMAL) for row in rows if fall_t is None or _time(row) < fall_t - _BEFORE_THE_FALL_S
    ]
    if fall_t is not None and rows:
        nearest = min(rows, key=lambda row: abs(_time(row) - fall_t))
        labelled += [(nearest, FALL)] if abs(_time(nearest) - fall_t) < _SAME_IMPACT_S else []
    return [[*row.features.values(), CLASSES.index(label), weight] for row, label in labelled]


def _fall_likeness(row: Row) -> float:
    features = row.features
    if features["is_slow"]:
        return float(0.4 * (features["slow_quick_turn_deg"] + 2 * features["slow_tilt_deg"] + 30))
    turn_deg = features["quick_turn_deg"] + features["landed_tilt_deg"] + features["final_tilt_deg"]
    return float((features["impact_g"] - 0.7) * (turn_deg + 30))


def _final_tilt_deg(row: Row) -> float:
    return float(row.features["slow_tilt_deg" if row.features["is_slow"] else "final_tilt_deg"])


def _unrest(row: Row) -> float:
    return float(row.features["unrest_g"] or 0.0)


def _vigour(signal: Floats) -> float:
    return float(np.median(np.abs(motion.magnitude(signal[1:]) - 1)))


def _around(
    signal: Floats, t: float, before_s: float = BEFORE_S + 2, after_s: float = AFTER_S + 1.5
) -> Floats:
    return motion.drop_late(
        motion.drop_impossible(variants.between(signal, t - before_s, t + after_s))
    )


def _duration_s(signal: Floats) -> float:
    steps_s = np.diff(signal[0])
    return float(steps_s[(steps_s > 0) & (steps_s < motion.STOP_S)].sum())


def _time(row: Row) -> float:
    assert row.t is not None
    return row.t
