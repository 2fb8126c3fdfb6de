from datetime import UTC, datetime

import pytest

from pibayes.alerts.tiles import after_falls, lift_tiles, wearer_tiles

WELL = {"state": "ok", "problems": [], "wearer": "Ann", "is_worn": True}
WELL |= {"silent_s": 0, "readings": 9}
FALL = {"sensor": "belt", "label": "fall", "severity": "urgent", "wearer": "Ann"}
STILL = FALL | {"label": "no_movement", "severity": "high", "message": "Not moving"}


def tile(report, alerts=(), is_heard=True, state="ok"):
    health = {"state": state, "sensors": {"belt": WELL | report, "lifts": {"is_worn": False}}}
    (only,) = wearer_tiles("d", health, alerts, is_heard)
    return only


@pytest.mark.parametrize(
    ("report", "alerts", "status"),
    [
        ({}, [], "ok"),
        ({"readings": 0, "state": "degraded"}, [], "unknown"),
        ({"silent_s": "0"}, [], "unknown"),
        ({"state": "degraded"}, [], "trouble"),
        ({"state": "failed", "silent_s": 40}, [], "silent"),
        ({"away": True, "silent_s": 400}, [], "away"),
        ({"standby_until": "2030-01-01T06:00", "state": "degraded"}, [], "standby"),
        ({"is_paused": True}, [], "standby"),
        ({}, [STILL], "trouble"),
        ({"away": True}, [FALL], "fallen"),
        ({"away": True}, [FALL | {"label": "help"}], "help"),
    ],
)
def test_a_wearers_status(report, alerts, status):
    assert tile(report, alerts)["status"] == status


def test_old_or_failed_health_is_no_evidence():
    assert tile({}, is_heard=False)["status"] == "unknown"
    assert tile({}, [FALL], is_heard=False)["status"] == "fallen"
    assert tile({}, state="failed")["status"] == "trouble"


@pytest.mark.parametrize(
    "report",
    [{"away": True}, {"standby_until": "2030-01-01T06:00"}, {"state": "failed", "silent_s": 60}],
)
def test_an_answered_fall_is_not_hidden_by_the_sensors_state(report):
    now = datetime(2030, 1, 1, tzinfo=UTC)
    closed = FALL | {"device": "d", "outcome": None, "closing": {"time": now.isoformat()}}
    assert after_falls([tile(report)], [closed], now)[0]["status"] == "fell"
    assert after_falls([tile(report, [FALL])], [closed], now)[0]["status"] == "fallen"


def test_a_fall_shows_who_fell_and_the_worse_state():
    falls = [FALL | {"state": "up_again"}, FALL | {"state": "still_down"}]
    shown = tile({"wearer": "Bob"}, falls)
    assert (shown["wearer"], shown["state"]) == ("Ann", "still_down")


@pytest.mark.parametrize("health", [None, {"sensors": 3}, {"sensors": {"belt": None}}])
def test_a_fall_has_a_tile_whatever_health_holds(health):
    assert [each["status"] for each in wearer_tiles("d", health, [FALL], True)] == ["fallen"]


def test_a_lift_is_ok_only_while_its_faults_would_be_heard():
    broken = {"sensor": "s", "unit": "A", "severity": "urgent"}
    queue = {"lifts": [broken, {"sensor": "s", "unit": "B"}]}

    def statuses(queue, is_heard=True, state="ok"):
        health = {"sensors": {"s": {"state": state}}}
        return [each["status"] for each in lift_tiles("d", queue, is_heard, health)]

    assert statuses(queue) == ["urgent", "ok"]
    assert statuses(queue, False) == statuses(queue, state="failed") == ["urgent", "unknown"]
    assert statuses({"faults": [broken, broken | {"severity": "high"}]}) == ["urgent"]
