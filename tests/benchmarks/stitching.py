"""Longer stories, joined from one person's short recordings. Nobody acted them in one go."""

import csv
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from pibayes.base.motion import direction, magnitude


def read_people(folder, parity):
    """Index rows by (person, position), for the odd-numbered people (1) or the even (0)."""
    people = defaultdict(list)
    with (Path(folder) / "index.csv").open(encoding="utf-8") as index:
        for row in csv.DictReader(index):
            if int(re.sub(r"\D", "", row["subject"])) % 2 == parity:
                row["path"] = Path(folder) / row["file"]
                people[row["subject"], row.get("position", "waist")].append(row)
    return people


def read_signal(row):
    return np.loadtxt(row["path"], delimiter=",", skiprows=1, usecols=range(4)).T


def between(signal, start_t, end_t):
    return signal[:, (signal[0] >= start_t) & (signal[0] < end_t)]


def last(signal, seconds):
    return between(signal, signal[0, -1] - seconds, np.inf)


def step_s(signal):
    return (signal[0, -1] - signal[0, 0]) / (signal.shape[1] - 1)


def posture(signal):
    return direction(signal[1:].mean(axis=1))


def hardest_t(signal):
    return signal[0, magnitude(signal[1:]).argmax()]


def join(*parts):
    """One after another on one clock, with abrupt joins."""
    joined, next_t = [], 0.0
    for part in parts:
        joined.append(np.vstack((part[0] - part[0, 0] + next_t, part[1:])))
        next_t = joined[-1][0, -1] + step_s(part)
    return np.hstack(joined)


def tiled(part, seconds):
    count = int(seconds / (part[0, -1] - part[0, 0])) + 1
    return between(join(*[part] * count), 0, seconds)


def held(part, seconds, random, noise_g=0.005):
    """The part's mean reading, with simulated noise."""
    t = np.arange(0, seconds, step_s(part))
    noise = random.normal(0, noise_g, (3, len(t)))
    return np.vstack((t, part[1:].mean(axis=1, keepdims=True) + noise))


def turning(part, to_posture, seconds):
    """A simulated smooth turn from the part's posture to another."""
    t = np.arange(0, seconds, step_s(part))
    share = (1 - np.cos(np.pi * t / seconds)) / 2
    return np.vstack(
        (t, direction(np.outer(posture(part), 1 - share) + np.outer(to_posture, share)))
    )
