"""From labelled recordings to labelled impacts."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from pibayes.base import motion
from pibayes.base.kind import Row
from pibayes.base.messages import Message
from pibayes.base.motion import Floats, as_readings
from pibayes.kinds.falls.extractor import FallExtractor
from pibayes.kinds.falls.features import AFTER_S, BEFORE_S, FEATURES
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.kinds.falls import variants
from pibayes_trainer.reading.recordings import Index, Recording

FALL, NORMAL = CLASSES = ("fall", "normal")
CLASS_TITLES = {FALL: Message("a fall"), NORMAL: Message("ordinary movement")}

_G = Message("g")
_DEGREES = Message("degrees")
_TITLES_AND_UNITS = {
    "impact_g": (Message("Force of the landing"), _G),
    "sideways_g": (Message("Blow to the front, back or side"), _G),
    "shove_g": (Message("Push that stopped the body"), _G),
    "jerk_g_s": (Message("Suddenness of the blow"), Message("g/s")),
    "fall_speed_m_s": (Message("Speed of the drop"), Message("m/s")),
    "rebound_g": (Message("Shaking just after landing"), _G),
    "unrest_g": (Message("Movement two seconds later"), _G),
    "early_turn_deg": (Message("Lean a second before landing"), _DEGREES),
    "quick_turn_deg": (Message("Sudden tipping of the body"), _DEGREES),
    "landed_tilt_deg": (Message("Tilt of the body on landing"), _DEGREES),
    "final_tilt_deg": (Message("Tilt of the body two seconds later"), _DEGREES),
}

VARIANTS_PER_EVENT = 3
_SAME_IMPACT_S = 1.0
_BEFORE_THE_FALL_S = 1.5
_SECONDS_PER_VARIED_JOLT = 60.0
_LYING_DEG = 60.0
_LEAD_IN_S = 4.0
_LEAD_INS_PER_PERSON = 4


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
    """One a line: the FEATURES, then the place of the label in CLASSES."""


def extract_rows(signal: Floats) -> list[Row]:
    extractor = FallExtractor({})
    return extractor.feed(as_readings(signal)) + extractor.flush()


def _impacts(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not row.suspicion]


def likeliest_fall(rows: Sequence[Row]) -> float:
    """The time of the impact that is both hard and turns the body most."""
    return _time(max(rows, key=_fall_likeness))


def extract_index(index: Index, variant_count: int = 0, seed: int = 0) -> Iterator[Extracted]:
    """Go person by person, so that no variant mixes two people and few signals are held."""
    by_person: dict[str, list[Recording]] = {}
    for recording in index.recordings:
        by_person.setdefault(recording.person, []).append(recording)
    for person, recordings in by_person.items():
        lead_ins: list[Floats] = []
        for recording in sorted(recordings, key=lambda recording: recording.label == FALL):
            signal = recording.read_signal()
            digest = hashlib.sha256(np.round(signal, 6).astype("<f8").tobytes()).digest()
            all_rows = extract_rows(signal)
            rows = _impacts(all_rows)
            is_fall = recording.label == FALL
            examples = _labelled(rows, likeliest_fall(rows) if is_fall and rows else None)
            if variant_count and rows:
                random = np.random.default_rng([seed, *digest[:8]])
                if not is_fall:
                    lead_ins.append(_around(signal, _time(max(rows, key=_unrest)), _LEAD_IN_S / 2))
                    lead_ins = sorted(lead_ins, key=_vigour)[-_LEAD_INS_PER_PERSON:]
                for _ in range(variant_count):
                    examples += _vary(signal, rows, is_fall, lead_ins, random)
            table = np.array(examples, dtype=np.float64).reshape(-1, len(FEATURES) + 1)
            name = f"{index.name}/{person}"
            yield Extracted(recording, name, digest, _duration_s(signal), rows, all_rows, table)


def make_dataset(extracted: Sequence[Extracted]) -> Dataset:
    *columns, labels = np.vstack([item.examples for item in extracted]).T.copy()
    people = np.array([item.person for item in extracted], dtype=object)
    return Dataset(
        columns=tuple(
            Column(name, "number", values, *_TITLES_AND_UNITS[name])
            for name, values in zip(FEATURES, columns, strict=True)
        ),
        classes=CLASSES,
        labels=labels.astype(np.intp),
        groups=np.repeat(people, [len(item.examples) for item in extracted]),
        class_titles=CLASS_TITLES,
    )


def _vary(
    signal: Floats, rows: list[Row], is_fall: bool, lead_ins: list[Floats], random: Generator
) -> list[list[float | None]]:
    """Examples from one variant of the fall, or of each of the most fall-like ordinary jolts."""
    count = 1 if is_fall else 1 + int(_duration_s(signal) / _SECONDS_PER_VARIED_JOLT)
    examples = []
    chosen = sorted(rows, key=_fall_likeness, reverse=True)[:count]
    if not is_fall:
        # Lying down on purpose is rare in the recordings, and the hardest to tell from a fall.
        chosen += 2 * [row for row in chosen if row.features["final_tilt_deg"] > _LYING_DEG]
    for row in chosen:
        t = _time(row)
        varied = _around(signal, t, BEFORE_S + AFTER_S)
        if is_fall:
            lead_in = lead_ins[random.integers(len(lead_ins))] if lead_ins else None
            varied = variants.vary_fall(varied, t, lead_in, random)
        else:
            varied = variants.vary_activity(varied, t, random)
        found = _impacts(extract_rows(variants.vary_sensor(varied, random)))
        examples += _labelled(found, t if is_fall else None)
    return examples


def _labelled(rows: list[Row], fall_t: float | None) -> list[list[float | None]]:
    """A fall is one impact. Steps well before it are normal; its bounces teach nothing."""
    if fall_t is None:
        return [_example(row, NORMAL) for row in rows]
    examples = [_example(row, NORMAL) for row in rows if _time(row) < fall_t - _BEFORE_THE_FALL_S]
    if near := [row for row in rows if abs(_time(row) - fall_t) < _SAME_IMPACT_S]:
        examples.append(_example(min(near, key=lambda row: abs(_time(row) - fall_t)), FALL))
    return examples


def _example(row: Row, label: str) -> list[float | None]:
    return [*(row.features[name] for name in FEATURES), CLASSES.index(label)]


def _fall_likeness(row: Row) -> float:
    features = row.features
    turn_deg = features["quick_turn_deg"] + features["landed_tilt_deg"] + features["final_tilt_deg"]
    return float((features["impact_g"] - 0.7) * (turn_deg + 30))


def _unrest(row: Row) -> float:
    return float(row.features["unrest_g"] or 0.0)


def _vigour(signal: Floats) -> float:
    return float(np.median(np.abs(motion.magnitude(signal[1:]) - 1)))


def _around(signal: Floats, t: float, reach_s: float) -> Floats:
    return motion.drop_late(
        variants.between(motion.drop_impossible(signal), t - reach_s, t + reach_s)
    )


def _duration_s(signal: Floats) -> float:
    steps_s = np.diff(signal[0])
    return float(steps_s[(steps_s > 0) & (steps_s < motion.STOP_S)].sum())


def _time(row: Row) -> float:
    assert row.t is not None
    return row.t
