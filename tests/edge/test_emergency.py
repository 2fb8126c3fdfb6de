"""Which urgent alert the red panel and the banner name."""

import pytest

from pibayes.alerts.emergency import emergency_views

ALERTS = {
    "down": {"label": "fall", "state": "still_down"},
    "new": {"label": "fall", "state": None},
    "up": {"label": "fall", "state": "up_again"},
    "alarm": {"label": "alarm"},
}


@pytest.mark.parametrize(
    ("newest_first", "shown"),
    [
        ("up down", ("down", "up")),
        ("alarm down", ("down", "alarm")),
        ("new down", ("new", "down")),
        ("alarm down up", ("down", "up")),
    ],
)
def test_whoever_may_be_on_the_floor_leads_and_the_oldest_is_shown(newest_first, shown):
    urgent = [ALERTS[name] | {"id": name, "message": name} for name in newest_first.split()]
    emergency = emergency_views(urgent, "en")["emergency"]
    assert (emergency["id"], emergency["other_message"]) == shown
