"""The order in which to send the technician: the same on the Pi and in the trainer's list."""

from pibayes.kinds.outages.history import DAY_S
from pibayes.kinds.outages.safety import Danger

SCORE_PER_DAY_WAITED = 0.1
"""So that a fault with a low score is not passed over for ever."""


def repair_order(
    danger: Danger, importance: float, score: float, reported_s: float
) -> tuple[int, float, float]:
    """Sorts safety first, then the unit's importance, then the score plus the time waited.

    All faults wait at the same pace, so the order needs no clock and changes only with events.
    """
    return -danger, -importance, SCORE_PER_DAY_WAITED * reported_s / DAY_S - score
