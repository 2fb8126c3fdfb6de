"""The order in which to send the technician: the same on the Pi and in the trainer's list."""

from pibayes.kinds.outages.history import DAY_S, HOUR_S, LONG_H
from pibayes.kinds.outages.safety import Danger
from pibayes.model.scorer import Model

SCORE_PER_DAY_WAITED = 0.1
"""So that a fault with a low score is not passed over for ever."""
RECURRING_FROM, RECURRING_SCORE = 3, 0.1
"""A lift's third fault of one symptom in 30 days has a day's head start."""
ONLY_LIFT_IMPORTANCE = 1.0


def predicts_length(model: Model) -> bool:
    return model.alert_label == "long"


def days_overdue(model: Model, waited_s: float) -> int:
    """0 until the long outage that the model guesses at is a fact; then 1, and 1 more a day."""
    is_overdue = predicts_length(model) and waited_s > LONG_H * HOUR_S
    return 1 + int(waited_s // DAY_S) if is_overdue else 0


def repair_order(
    danger: Danger, importance: float, score: float, reported_s: float, overdue_days: int = 0
) -> tuple[int, float, int, float]:
    """Sorts by safety, the unit's importance, days overdue, then the score plus the time waited."""
    return -danger, -importance, -overdue_days, SCORE_PER_DAY_WAITED * reported_s / DAY_S - score
