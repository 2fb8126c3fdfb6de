"""Repeats and reminders, with a real broker and a stepped clock."""

from datetime import timedelta

import pytest

from pibayes.alerts.alert import Event
from pibayes.base.messages import Message
from pibayes.outlets.mqtt import MAX_IN_FLIGHT
from pibayes.outlets.open_list import MAX_LISTED
from support.in_process import SteppedService

FALL = Event("fall", "urgent", "Fall")
HOUR_S = 3600


@pytest.fixture
def start(configure, subscriber, cleanup):
    def start(clock=None):
        service = SteppedService(configure(), clock)
        cleanup.callback(service.stop)
        service.until(lambda: service.runtime.broker.is_connected)
        return service

    return start


def labels_heard(service, subscriber):
    """All that was sent so far: a last alert shows when the subscriber has caught up."""
    last = service.alerts.raise_alert(Event("last", "routine", "Last"))
    service.until(lambda: last.id in [a["id"] for a in subscriber.payloads("alert")])
    count = len(service.alerts.open)
    service.until(
        lambda: [listing["count"] for listing in subscriber.payloads("open")[-1:]] == [count]
    )
    return [alert["label"] for alert in subscriber.payloads("alert") if alert["label"] != "last"]


@pytest.mark.parametrize("jump_hours", [0, 6, -6])
def test_an_urgent_alert_repeats_each_minute_whatever_the_wall_clock_does(
    start, subscriber, jump_hours
):
    service = start()
    fall = service.alerts.raise_alert(FALL)
    service.alerts.raise_alert(Event("door", "high", "Door"))
    service.pass_time(5)
    service.clock.wall += timedelta(hours=jump_hours)
    service.pass_time(54)
    assert labels_heard(service, subscriber) == ["fall", "door"]
    service.pass_time(1)
    assert labels_heard(service, subscriber) == ["fall", "door", "fall"]
    assert len({m.payload for m in subscriber.on("alert") if b"Fall" in m.payload}) == 1
    service.alerts.acknowledge(fall.id, "nurse")
    service.pass_time(120)
    assert labels_heard(service, subscriber).count("fall") == 2


def test_an_alert_says_when_its_clock_is_unsure(start):
    service = start()
    assert "not synchronised" not in service.alerts.raise_alert(FALL).message
    service.clock.synchronised = False
    alert = service.alerts.raise_alert(FALL)
    assert not alert.clock_synchronised
    assert "not synchronised" in alert.message


def test_the_open_list_is_cut_but_keeps_the_most_severe(start, subscriber):
    service = start()
    service.alerts.raise_alert(FALL)
    for _ in range(70):
        service.alerts.raise_alert(Event("door", "high", "Door"))
    service.until(lambda: [m for m in subscriber.payloads("open") if m["count"] == 71])
    alerts = subscriber.payloads("open")[-1]["alerts"]
    assert [alert["label"] for alert in alerts] == ["fall"] + ["door"] * (MAX_LISTED - 1)


def test_an_urgent_alert_passes_a_long_backlog(start, subscriber):
    service = start()
    for _ in range(200):
        service.alerts.raise_alert(Event("door", "high", "Door"))
    service.alerts.raise_alert(FALL)
    labels = labels_heard(service, subscriber)
    assert (len(labels), labels.index("fall")) == (201, MAX_IN_FLIGHT)


def test_an_urgent_alert_outlives_its_cause(start):
    service = start()
    service.alerts.raise_alert(FALL, "trapped")
    service.alerts.end("trapped", "restored")
    assert service.open_alerts("fall")


def report_fault(service):
    service.runtime.equipment.broken(service.config.sensors[0], "smoke", Message("Smoke."))
    return service.open_alerts("equipment")


def test_an_equipment_alert_is_one_until_it_recovers_even_across_a_restart(start, subscriber):
    service = start()
    (alert,) = report_fault(service)
    assert report_fault(service) == [alert]
    service.stop()
    service = start()
    assert report_fault(service) == [alert]
    service.runtime.equipment.mended(service.config.sensors[0], "smoke")
    service.until(lambda: subscriber.on("closed"))
    assert subscriber.payloads("closed")[0]["cause"] == "recovered"
    assert report_fault(service)[0].id != alert.id


@pytest.mark.parametrize("restart", [False, True])
def test_an_acknowledged_fault_reopens_after_a_day(start, restart):
    service = start()
    service.alerts.acknowledge(report_fault(service)[0].id, "nurse")
    service.pass_time(23 * HOUR_S)
    if restart:
        service.stop()
        service = start(service.clock)
    assert not report_fault(service)
    service.pass_time(HOUR_S + 60)
    assert len(service.open_alerts("equipment")) == 1
