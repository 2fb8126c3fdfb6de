"""Routine notices wake nobody."""

import dataclasses
from zoneinfo import ZoneInfo

import pytest

from pibayes.watch.night import QUIET_HOURS
from pibayes.watch.phones import load_destinations
from support.watcher import ANSWERED, FALL, HEALTHY, Phone

ROUTINE = FALL | {"severity": "routine"}


@pytest.fixture
def site(rig):
    zone = ZoneInfo("Asia/Shanghai")
    rig.config = dataclasses.replace(rig.config, quiet_hours=QUIET_HOURS, timezone=zone)
    rig.clock.wall = rig.clock.wall.astimezone(zone).replace(hour=6, minute=59, second=0)
    rig.ntfy = Phone("ntfy")
    rig.ntfy.is_ntfy, rig.ntfy.always_rings = True, False
    rig.phones.append(rig.ntfy)
    rig.restart()
    return rig


def hushed(site):
    return [notice.is_hushed for notice in site.ntfy.taken]


def test_a_routine_alert_is_silent_or_waits_for_the_morning(site):
    site.hear("alert", ROUTINE)
    site.restart()
    site.wait(59, HEALTHY)
    assert (site.titles(), hushed(site)) == ([], [True])
    assert all(outbox.is_empty for outbox in site.watcher.outboxes)
    site.wait(1, HEALTHY)
    assert site.titles() == ["ROUTINE"]
    site.clock.wall = site.clock.wall.replace(hour=23)
    site.hear("closed", ANSWERED)
    assert (site.titles(), hushed(site)) == (["CLOSED"], [True, False])


def test_the_answer_to_an_alert_that_never_rang_does_not_ring(site):
    site.hear("alert", ROUTINE)
    site.hear("closed", ANSWERED)
    assert (site.titles(), hushed(site)) == ([], [True, True])


@pytest.mark.parametrize("severity", ["urgent", "high"])
def test_what_matters_rings_and_so_does_its_answer(site, severity):
    site.hear("alert", FALL | {"severity": severity})
    site.hear("closed", ANSWERED)
    assert (site.titles(), hushed(site)) == ([severity.upper(), "CLOSED"], [False, False])


def test_a_recovery_is_silent_where_it_can_be_and_never_waits(site):
    site.hear("status", b"offline")
    site.wait(15)
    site.hear("health", HEALTHY)
    assert (site.titles(), hushed(site)) == (["ALARM", "RECOVERED"], [False, True])


def test_only_a_service_that_must_ring_waits_for_the_morning(tmp_path):
    pytest.importorskip("apprise")
    urls = ["wecombot://key", "json://localhost/a", "Li = FORMS://localhost/a", "xml://localhost"]
    urls += ["mailtos://a:b@example.org", "ntfy://localhost/a?mode=private"]
    (path := tmp_path / "urls").write_text("\n".join(urls), encoding="utf-8")
    assert [each.always_rings for each in load_destinations(path)] == [True] + [False] * 5
