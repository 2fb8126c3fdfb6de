"""The watcher's alarms for single sensors of a device that still works."""

import pytest


def health(state="degraded", **states):
    sensors = {
        name: {"state": each, "problems": [] if each == "ok" else [f"{name} has a problem."]}
        for name, each in states.items()
    }
    problems = [problem for sensor in sensors.values() for problem in sensor["problems"]]
    return {"state": state, "problems": problems, "sensors": sensors}


def test_a_second_silent_sensor_is_told_too(rig):
    rig.wait(59, health(a="failed", b="ok", c="ok"))
    assert rig.titles() == []
    rig.wait(100, health(a="failed", b="failed", c="ok"))
    assert rig.titles() == ["ALARM", "ALARM"]
    assert "b has a problem" in rig.last_words


def test_sensors_that_fail_and_return_together_are_one_alarm(rig):
    rig.wait(300, health("failed", a="failed", b="failed"))
    rig.wait(5, health(a="degraded", b="failed"))
    rig.wait(100, health("ok", a="ok", b="ok"))
    assert rig.titles() == ["ALARM", "RECOVERED"]


def test_a_full_disk_does_not_hide_a_silent_sensor(rig):
    rig.wait(70, health("failed", a="ok", b="ok"))
    rig.wait(70, health("failed", a="failed", b="ok"))
    assert rig.titles() == ["ALARM", "ALARM"]


@pytest.mark.parametrize(
    ("after", "title"), [({"a": "ok"}, "RECOVERED"), ({"a": "degraded"}, "NOTICE"), ({}, "NOTICE")]
)
def test_recovery_needs_evidence_even_after_a_restart(rig, after, title):
    rig.wait(70, health(a="failed", b="ok"))
    rig.restart()
    rig.wait(100, health(b="ok", **after))
    assert rig.titles() == ["ALARM", title]
