"""Two wearers on the real service, and a watcher of its reports, on stepped clocks.

The signals are simulated.
"""

import json

import pytest

from pibayes.commands.demo.signal import falling, lying, simulate, standing, standing_up
from support.browser import check_layout, sees, sign_in
from support.in_process import SteppedService
from support.kiosk import running_kiosk
from support.sensor import FakeSensor
from support.service import FALL_SENSOR, write_config
from support.waiting import wait_for
from support.watcher import SteppedWatcher, listing

WANG, NEIL = "王阿姨", "<b>O'Neil</b> {name}"
WEARERS = {"a": (WANG, "Room 101"), "b": (NEIL, "Room 102")}
FALL = [standing(3), falling(), lying(3)]


class Floor:
    def __init__(self, folder, broker, cleanup):
        ports = {name: FakeSensor(folder / name).plug_in() for name in WEARERS}
        for port in ports.values():
            cleanup.callback(port.unplug)
        sensors = [
            FALL_SENSOR | {"name": name, "wearer": who, "place": place, "port": str(folder / name)}
            for name, (who, place) in WEARERS.items()
        ]
        self._config = write_config(folder, {"port": broker.port}, sensors)
        self.phones = SteppedWatcher(folder / "watch")
        cleanup.callback(lambda: self.phones.store.close())
        self.service = None
        self.restart()
        cleanup.callback(lambda: self.service.stop())

    def restart(self):
        if self.service:
            self.service.stop()
        self.service = SteppedService(self._config, self.service and self.service.clock)
        self.service.until(lambda: all(s["connected"] for s in self.health["sensors"].values()))

    @property
    def health(self):
        return self.service.runtime.report()

    @property
    def open(self):
        return [(alert.label, alert.wearer) for alert in self.service.open_alerts()]

    def sensor(self, name):
        return next(each for each in self.service.runtime.sensors.all if each.config.name == name)

    def say(self, name, *lines):
        self.sensor(name).received("".join(f"{line}\n" for line in lines).encode())

    def lines(self, movements):
        now_s = self.service.clock.elapsed_s
        signal = simulate(movements, rate_hz=50, seed=int(now_s), start_s=now_s)
        return signal.to_csv(header=False).decode().splitlines()

    def act(self, movements, *names):
        lines = self.lines(movements)
        for start in range(0, len(lines), 50):
            for name in names:
                self.say(name, *lines[start : start + 50])
            self.service.pass_time(1)
            self.phones.wait(1, self.health)

    def wait(self, seconds, *heard):
        self.act([lying(seconds)], *heard)


@pytest.fixture
def floor(tmp_path, broker, cleanup):
    return Floor(tmp_path, broker, cleanup)


def test_each_silent_wearer_sounds_an_alarm_by_name(floor):
    floor.wait(75, "b")
    assert floor.health["state"] == "degraded"
    assert floor.health["sensors"]["a"]["state"] == "failed"
    assert f"{WANG}, Room 101 (kiosk-1)" in floor.service.open_alerts()[0].message
    assert [notice.severity for notice in floor.phones.phone.taken] == ["urgent"]
    assert floor.phones.titles() == ["ALARM"]
    assert f"a ({WANG}, Room 101) is silent" in floor.phones.last_words
    floor.wait(75)
    assert floor.health["state"] == "failed"
    assert floor.phones.titles() == ["ALARM"]
    assert NEIL in floor.phones.last_words
    floor.wait(20, "a")
    assert floor.phones.titles() == []
    floor.wait(20, "a")
    assert floor.phones.titles() == ["RECOVERED"]
    assert WANG in floor.phones.last_words
    floor.wait(20, "a")
    assert sorted(floor.phones.titles()) == ["ALARM", "NOTICE"]
    assert NEIL in floor.phones.last_words


def test_a_resting_sensor_does_not_keep_the_device_from_failing(floor):
    floor.sensor("a").hold_standby(3600)
    floor.wait(15)
    assert floor.health["state"] == "failed"


def test_help_is_one_urgent_alert_on_standby_too_and_cannot_be_cancelled(floor):
    floor.sensor("a").hold_standby(3600)
    floor.wait(2, "a", "b")
    floor.say("a", "help", "help")
    floor.wait(3, "a", "b")
    floor.restart()
    floor.wait(3, "a", "b")
    floor.say("a", "help", "cancel")
    (call,) = floor.service.open_alerts()
    assert (call.label, call.severity, call.wearer) == ("help", "urgent", WANG)
    floor.say("b", "help")
    floor.service.alerts.acknowledge(call.id, "Li")
    floor.say("a", "help")
    assert floor.open == [("help", WANG), ("help", NEIL)]


def test_cancel_replaces_only_that_wearers_fall(floor, subscriber):
    floor.service.until(lambda: floor.service.runtime.broker.is_connected)
    floor.act(FALL, "a", "b")
    floor.say("a", "help")
    floor.wait(20, "a", "b")
    floor.say("a", "cancel", "cancel")
    assert floor.open == [("help", WANG), ("fall", NEIL), ("cancelled_fall", WANG)]
    (closing,) = floor.service.until(lambda: subscriber.payloads("closed"))
    fall, *_, check = subscriber.payloads("alert")
    assert (closing["id"], closing["cause"], closing["by"]) == (fall["id"], "cancelled", WANG)
    assert check["severity"] == "high"

    floor.phones.hear("alert", fall)
    floor.phones.hear("open", listing(check, closed=[closing], run=floor.health["run"]))
    floor.phones.wait(150, floor.health)
    assert floor.phones.titles() == ["URGENT", "CANCELLED, check on the wearer", "HIGH"]
    assert f"Check on the wearer, who cancelled a fall alert: {WANG}" in floor.phones.last_words


def test_home_assistant_is_given_the_wearer(floor, subscriber):
    floor.say("b", "help")
    (shown,) = floor.service.until(lambda: [s for s in subscriber.payloads("shown") if s["id"]])
    assert (shown["wearer"], shown["place"]) == WEARERS["b"]
    assert NEIL in shown["text"]


def test_a_crash_during_a_cancel_leaves_an_alert_open(floor, monkeypatch):
    floor.act(FALL, "a")
    monkeypatch.setattr(floor.service.alerts, "raise_alert", lambda *_: 1 / 0)
    floor.say("a", "cancel")
    assert floor.open == [("fall", WANG)]


@pytest.mark.parametrize("heard", [("a",), ()])
def test_a_late_cancel_does_nothing(floor, heard):
    floor.act(FALL, "a")
    floor.wait(27, *heard)
    floor.say("a", "cancel")
    assert ("fall", WANG) in floor.open and ("cancelled_fall", WANG) not in floor.open


@pytest.mark.parametrize(("lying_s", "label"), [(10, "cancelled_fall"), (40, "fall")])
def test_a_backlog_is_judged_by_the_sensors_clock(floor, lying_s, label):
    floor.say("a", *floor.lines([*FALL, lying(lying_s)]), "cancel")
    assert floor.open == [(label, WANG)]


@pytest.mark.parametrize(("after_s", "label"), [(-1, "fall"), (0.5, "fall"), (2, "cancelled_fall")])
def test_a_cancel_may_come_before_the_alert(floor, after_s, label):
    lines = floor.lines([*FALL, lying(3)])
    sizes = [sum(float(axis) ** 2 for axis in line.split(",")[1:]) for line in lines]
    place = sizes.index(max(sizes)) + round(after_s * 50)
    floor.say("a", *lines[:place], "cancel")
    assert floor.open == []
    floor.say("a", *lines[place:])
    floor.service.pass_time(1)
    assert floor.open == [(label, WANG)]


def test_a_cancel_never_touches_a_later_fall(floor):
    lines = floor.lines(FALL)
    floor.say("a", *lines[:100], "cancel", *lines[100:])
    assert floor.open == [("fall", WANG)]


def test_a_button_that_is_lain_on_cancels_nothing(floor):
    lines = floor.lines([*FALL, lying(10)])
    for start in range(0, len(lines), 25):
        floor.say("a", *lines[start : start + 25], *["cancel"] * (start >= 175))
    assert floor.open == [("fall", WANG)]


def test_a_second_fall_needs_its_own_cancel(floor):
    floor.act(FALL, "a")
    floor.say("a", "cancel")
    floor.act([lying(5), standing_up(), standing(5), *FALL], "a")
    assert [label for label, who in floor.open if who == WANG] == ["fall", "cancelled_fall"]


def test_a_low_battery_is_one_alert_until_it_is_charged(floor):
    floor.say("a", "battery 21")
    assert floor.open == []
    floor.say("a", *(f"battery {percent}" for percent in (20, 24, 19, 30, 18)))
    floor.restart()
    (alert,) = floor.service.open_alerts()
    assert (alert.severity, alert.wearer, alert.features) == ("high", WANG, {"cause": "battery"})
    assert floor.health["sensors"]["a"]["battery_percent"] == 18
    assert any("low, at 18%" in problem for problem in floor.health["problems"])
    floor.say("a", "battery 35")
    assert floor.open == []


def test_a_flat_battery_is_told_from_a_lost_link_across_a_restart(floor):
    floor.say("a", "battery 90", "battery 4")
    floor.say("b", "battery 80")
    floor.restart()
    floor.wait(12)
    silences = [a for a in floor.service.open_alerts() if a.features["cause"] == "no_readings"]
    messages = {alert.wearer: alert.message for alert in silences}
    assert "4%, so it is probably flat" in messages[WANG]
    assert "80%, so a lost link" in messages[NEIL]


def test_a_removed_sensor_leaves_no_equipment_alert(floor):
    floor.say("a", "battery 4")
    floor.say("b", "battery 4")
    floor.service.runtime.equipment.forget("a")
    assert floor.open == [("equipment", NEIL)]
    assert WANG not in json.dumps(floor.health["problems"], ensure_ascii=False)


def test_the_pages_show_a_wearer_as_text(tmp_path, page):
    with running_kiosk(tmp_path, FALL_SENSOR | {"wearer": NEIL, "place": "Room 102"}) as kiosk:
        kiosk.send(b"\nbattery 15\n")
        wait_for(lambda: kiosk.ask("open")["alerts"], "no alert")
        page.goto(f"{kiosk.url}/staff")
        sign_in(page)
        sees(page, f"Equipment problem: {NEIL}, Room 102")
        check_layout(page, "wearer-alerts", may_scroll=True)
        page.locator("#tab-health").click()
        sees(page, f"{NEIL} · Room 102 · waist")
        sees(page, "Battery last at 15%.")
        check_layout(page, "wearer-health", may_scroll=True)
        kiosk.send(b"help\n")
        sees(page, f"Someone is calling for help: {NEIL}, Room 102")
        check_layout(page, "wearer-help", may_scroll=True)
        assert page.locator("b").count() == 0
