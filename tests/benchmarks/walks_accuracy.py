"""The walk extractor and the Timed Up and Go timer on public recordings.

python tests/benchmarks/walks_accuracy.py [--tuning-only]
"""

import csv
import re
import sys
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import fastexcel
import numpy as np
from scipy.spatial.transform import Rotation

from pibayes.base.motion import COLUMNS
from pibayes.kinds.walks.extractor import WalkExtractor, stopwatch_features
from pibayes.kinds.walks.steps import smooth
from pibayes.kinds.walks.tug import TugTimer

DATA = Path(__file__).resolve().parents[2].parent / "shared" / "data"
COURSE = {"course_m": 10}


class Course(NamedTuple):
    """A whole walk out and back, at 100 Hz."""

    signal: np.ndarray
    start_s: float
    turn_start_s: float
    turn_end_s: float
    end_s: float

    def slowed(self, stretch):
        return Course(slowed(self.signal, stretch), *(stretch * edge_s for edge_s in self[1:]))


def recordings(folder, wanted=lambda entry: True, columns=4):
    with (DATA / folder / "index.csv").open(encoding="utf-8", newline="") as file:
        entries = [entry for entry in csv.DictReader(file) if wanted(entry)]
    return [
        (entry, np.loadtxt(DATA / folder / entry["file"], delimiter=",", skiprows=1).T[:columns])
        for entry in entries
    ]


def extract(extractor, signal):
    return extractor.feed(dict(zip(COLUMNS, signal, strict=True))) + extractor.flush()


def slowed(signal, stretch):
    """The same path taken more slowly, which softens acceleration by the stretch squared."""
    posture = smooth(signal[1:], 0.5)
    accel = posture + (signal[1:] - posture) / stretch**2
    noise = np.random.default_rng(0).normal(0, 0.004, accel.shape) if stretch > 1 else 0
    return np.vstack((signal[0] * stretch, accel + noise))


def score_steps(title, walks, stretch=1.0, every=1):
    errors, found, true, single, speeds = [], [], [], 0, 0
    for entry, signal in walks:
        signal = slowed(signal, stretch)[:, ::every]
        start, end, turn_start, turn_end = (
            stretch * float(entry[f"{part}_{edge}_s"])
            for part in ("walk", "turn")
            for edge in ("start", "end")
        )
        labelled = stretch * np.array(entry["contacts_s"].split(), dtype=float)
        labelled = labelled[(labelled >= start) & (labelled <= end)]
        rows = extract(WalkExtractor({}), signal)
        single += len(rows) == 1
        if not rows:
            found += [False] * len(labelled)
            continue
        walk = rows[0].features
        near = np.abs(labelled[:, None] - walk["contacts_s"]) <= 0.25
        found += near.any(axis=1).tolist()
        true += near.any(axis=0).tolist()
        timed = extract(WalkExtractor(COURSE), signal)
        speeds += len(timed) == 1
        speed = 20 / (end - start - (turn_end - turn_start))
        ratios = (
            walk["cadence_spm"] * np.median(labelled[2:] - labelled[:-2]) / 120,
            walk["walk_s"] / (end - start),
            timed[0].features["speed_m_s"] / speed if timed else np.nan,
            stopwatch_features(end - start, 10)["speed_m_s"] / speed,
        )
        errors.append(100 * np.abs(np.array(ratios) - 1))
    cadence, walk_s, speed, stopwatch = np.array(errors).T
    print(
        f"{title:22} one walk {single}/{len(walks)}, with a speed {speeds};"
        f" cadence mean {cadence.mean():.2f}%; medians: walk_s {np.median(walk_s):.1f}%,"
        f" speed {np.nanmedian(speed):.1f}%, stopwatch {np.median(stopwatch):.1f}%;"
        f" contacts found {np.mean(found):.1%}, true {np.mean(true):.1%}"
    )


def clocked(*pieces):
    accel = np.hstack(pieces)
    return np.vstack((np.arange(accel.shape[1]) / 100, accel))


def still(accel, duration_s=8):
    """In the mean posture of `accel`, with a sensor's noise."""
    noise = np.random.default_rng(0).normal(0, 0.004, (3, 100 * duration_s))
    return accel.mean(axis=1)[:, None] + noise


def then_still(signal):
    rest = clocked(still(signal[1:, -100:], 12))
    rest[0] += signal[0, -1] + 0.01
    return np.hstack((signal, rest))


def steps_courses(walks):
    edges = ("walk_start_s", "turn_start_s", "turn_end_s", "walk_end_s")
    return [Course(signal, *(float(entry[edge]) for edge in edges)) for entry, signal in walks]


def ltmm_courses(is_odd):
    """10 m either side of a turn that the gyroscope shows, at the workbook's speed."""
    book = fastexcel.read_excel(DATA / "ltmm" / "ClinicalDemogData_COFL.xlsx")
    speeds = {}
    for sheet in (book.load_sheet(name).to_polars() for name in book.sheet_names):
        for column in (name for name in sheet.columns if "veloc" in name.lower()):
            for person, speed in sheet.select(sheet.columns[0], column).drop_nulls().rows():
                with suppress(ValueError):
                    speeds[re.sub(r"\W", "", person).lower()] = float(speed)
    people = {person for person in speeds if person[-1] in ("13579" if is_odd else "02468")}
    for entry, signal in recordings("ltmm", lambda entry: entry["subject"] in people, columns=7):
        length = round(100 * 10 / speeds[entry["subject"]])
        if signal.shape[1] <= 2 * length:
            continue  # Shorter than the course.
        turning = np.linalg.norm(smooth(signal[4:], 0.5), axis=0)
        middle = length + int(turning[length:-length].argmax())
        straight = np.flatnonzero(turning < turning[middle] / 2)
        start, end = straight[straight < middle][-1], straight[straight > middle][0]
        walk = signal[1:4, max(start - length, 0) : end + length]
        edges = np.cumsum([800, min(length, start), end - start, length]) / 100
        yield Course(clocked(still(walk[:, :100]), walk, still(walk[:, -100:])), *edges)


def speed_of(signal):
    rows = extract(WalkExtractor(COURSE), signal)
    return max((row.features["speed_m_s"] for row in rows), default=np.nan)


def spoilt(course):
    """Each kind of mishap, at points spread evenly over where it can happen."""
    signal, t = course.signal, course.signal[0]
    yield "one way", then_still(signal[:, t < course.turn_start_s])
    for cut_s in np.linspace(course.turn_end_s, course.end_s, 21)[1::2]:
        yield "stood still", then_still(signal[:, t < cut_s])
        yield "signal ended", signal[:, t < cut_s]
    for gap_t in np.linspace(course.start_s, course.end_s, 4, endpoint=False):
        for gap_s in (0.4, 1, 2.8, 5):
            yield "gap", signal[:, (t < gap_t) | (t > gap_t + gap_s)]


def score_mishaps(title, courses):
    """Too fast is against the labelled speed or the whole walk's own, whichever is lower."""
    whole, ratios = [], {}
    for course in courses:
        whole.append(speed_of(course.signal))
        labelled = 20 / (course.end_s - course.start_s - course.turn_end_s + course.turn_start_s)
        for kind, signal in spoilt(course):
            ratios.setdefault(kind, []).append(speed_of(signal) / np.fmin(labelled, whole[-1]))
    counts = (
        f"{kind} {(np.array(found) > 1.1).sum()}/{np.isfinite(found).sum()}/{len(found)}"
        for kind, found in ratios.items()
    )
    print(
        f"{title:22} whole, scored {np.isfinite(whole).sum()}/{len(whole)};"
        f" over 10% too fast/scored/tried: {', '.join(counts)}"
    )


def score_ltmm():
    counts, shares, cadences = [], [], []
    for _, signal in recordings("ltmm"):
        walks = [row.features for row in extract(WalkExtractor({}), signal)]
        counts.append(len(walks))
        shares.append(sum(walk["walk_s"] for walk in walks) / np.ptp(signal[0]))
        cadences += [walk["cadence_spm"] for walk in walks]
    print(
        f"ltmm: recordings with 0, 1, 2... walks {np.bincount(counts)}; median share covered"
        f" {np.median(shares):.1%}; cadence {min(cadences):.0f} to {max(cadences):.0f}"
    )


def rising_and_sitting(chair):
    """SisFall's sit-then-rise, cut while seated; and how long the two parts are moving."""
    chair = chair[1:]
    moving = np.flatnonzero(np.linalg.norm(smooth(chair, 0.1) - smooth(chair, 0.6), axis=0) > 0.04)
    if len(moving) < 2 or np.diff(moving).max() < 100:
        return None
    seated = int(np.diff(moving).argmax())
    sat, rose = moving[seated], moving[seated + 1]
    middle = (sat + rose) // 2
    seat = np.tile(chair[:, middle : middle + 1], 400)
    rise, sit = chair[:, middle : moving[-1]], chair[:, moving[0] : middle]
    moving_s = (moving[-1] - rose + sat - moving[0]) / 100
    return np.hstack((seat, rise)), np.hstack((sit, seat)), moving_s


def splice_tug(chair, walk):
    """Rising and sitting, around 7 s of the same person's straight walking."""
    if parts := rising_and_sitting(chair):
        rise, sit, moving_s = parts
        return clocked(rise, walk[1:, 1000:1700], sit), moving_s + 7
    return None


def tug_tries(course, rise, sit):
    """One person's rising and sitting, around the metres either side of another's turn."""
    accel = course.signal[1:]
    upright = sit[:, :10].mean(axis=1)
    posture = accel[:, round(100 * course.start_s) : round(100 * course.end_s)].mean(axis=1)
    accel = Rotation.align_vectors([upright], [posture])[0].as_matrix() @ accel
    accel *= np.linalg.norm(upright) / np.linalg.norm(posture)
    metre_s = (course.turn_start_s - course.start_s) / 10

    def walk(out_m, back_m):
        start_s, end_s = course.turn_start_s - out_m * metre_s, course.turn_end_s + back_m * metre_s
        return accel[:, round(100 * start_s) : round(100 * end_s)]

    whole = clocked(rise, walk(3, 3), sit)
    yield "whole", whole
    yield "turned at 1 m", clocked(rise, walk(1, 1), sit)
    yield "turned at 1.5 m", clocked(rise, walk(1.5, 1.5), sit)
    yield "sat at the mark", clocked(rise, walk(3, 0), sit)
    yield "sat half-way back", clocked(rise, walk(3, 1.5), sit)
    for back_m in (0, 1, 2, 3):
        cut = clocked(rise, walk(3, back_m))
        yield "stood still", then_still(cut)
        yield "signal ended", cut
    for gap_t in np.linspace(rise.shape[1] / 100 - 2, cut[0, -1], 4):
        for gap_s in (1, 2.8, 5):
            yield "gap", whole[:, (whole[0] < gap_t) | (whole[0] > gap_t + gap_s)]


def score_tug_tries(courses, is_odd):
    chairs = recordings(
        "sisfall",
        lambda e: (
            e["activity"] in ("D07", "D08")
            and int(e["subject"][2:]) % 2 == is_odd
            and "R01" in e["file"]
        ),
    )
    parts = filter(None, (rising_and_sitting(chair) for _, chair in chairs))
    timed = {}
    for course, (rise, sit, _) in zip(courses, cycle(parts)):
        for kind, signal in tug_tries(course, rise, sit):
            timed.setdefault(kind, []).append(bool(extract(TugTimer({}), signal)))
    counts = (f"{kind} {sum(found)}/{len(found)}" for kind, found in timed.items())
    print(f"Timed Up and Go around a real turn, timed: {', '.join(counts)}")


def score_tug(plain_walks):
    def first_trials(*activities):
        return recordings("sisfall", lambda e: e["activity"] in activities and "R01" in e["file"])

    walks = {entry["subject"]: signal for entry, signal in first_trials("D01")}
    errors_s, tried = [], 0
    for entry, chair in first_trials("D07", "D08"):
        if entry["subject"] in walks and (splice := splice_tug(chair, walks[entry["subject"]])):
            tried += 1
            errors_s += [r.features["tug_s"] - splice[1] for r in extract(TugTimer({}), splice[0])]
    false = sum(len(extract(TugTimer({}), walk)) for _, walk in plain_walks)
    print(
        f"spliced Timed Up and Go: {len(errors_s)}/{tried} timed; difference in seconds at the"
        f" 5th, 50th, 95th percentile {np.percentile(errors_s, [5, 50, 95]).round(2)};"
        f" {false}/{len(plain_walks)} plain walks wrongly timed"
    )


def main():
    is_tuning = "--tuning-only" in sys.argv
    walks = recordings("steps", lambda entry: int(entry["subject"]) % 2)
    score_steps("odd subjects (tuning)", walks)
    if not is_tuning:
        walks = recordings("steps", lambda entry: int(entry["subject"]) % 2 == 0)
        score_steps("even subjects", walks)
    score_steps("  at 20 Hz", walks, every=5)
    for stretch in (1.5, 2.0):
        score_steps(f"  {stretch} times slower", walks, stretch)
    score_ltmm()
    courses = steps_courses(walks)
    score_mishaps("steps", courses)
    score_mishaps("  2 times slower", [course.slowed(2) for course in courses])
    older = list(ltmm_courses(is_tuning))
    score_mishaps("ltmm", older)
    score_tug(walks)
    score_tug_tries(courses + older, is_tuning)


if __name__ == "__main__":
    main()
