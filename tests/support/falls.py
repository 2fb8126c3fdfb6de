"""A simulated slow fall."""

import numpy as np

from pibayes.base.motion import COLUMNS
from pibayes.commands.demo import signal as moves


def sinking(seconds, settle_g):
    """A walk, then a smooth tip to lying that ends in a slight jolt at 12 s, then stillness."""
    readings = moves.simulate([moves.walking(8)]).readings
    walk = np.array([readings[name] for name in COLUMNS])
    t = np.arange(8, 20, 0.01)
    up = walk[1:].mean(axis=1) / np.linalg.norm(walk[1:].mean(axis=1))
    side = np.cross(up, [0.3, 0.5, 0.8]) / np.linalg.norm(np.cross(up, [0.3, 0.5, 0.8]))
    angle = np.pi / 2 * np.clip((t - 12) / seconds + 1, 0, 1) ** 2
    size_g = 1 + settle_g * (np.exp(-(((t - 12) / 0.15) ** 2)) - np.exp(-(((t - 11.5) / 0.3) ** 2)))
    axes = (np.outer(up, np.cos(angle)) + np.outer(side, np.sin(angle))) * size_g
    noise = np.random.default_rng(0).normal(0, 0.004, axes.shape)
    return np.hstack((walk, np.vstack((t, axes + noise))))
