"""What became of a fall: on disk, on the broker under old and new roles, and on the page."""

import shutil
from pathlib import Path

import pytest

from pibayes.alerts.alert import Event
from pibayes.commands.demo import signal as moves
from support.broker import Subscriber
from support.browser import check_layout, press, sees, sign_in
from support.in_process import SteppedService
from support.kiosk import running_kiosk
from support.secure_broker import DEPLOY, SecureSetup
from support.service import FALL_SENSOR, pibayes, stored_alerts, write_config

FALL = Event("fall", "urgent", "Someone may have fallen")
STAYING_DOWN = moves.simulate([moves.walking(15), moves.falling(), moves.lying(40)], rate_hz=50)
GETTING_UP = moves.simulate([moves.standing_up(), moves.walking(20)], rate_hz=50, start_s=57)
FIRST_ROLE = Path(__file__).parents[1] / "stored" / "format-1" / "device.acl"


@pytest.fixture
def start(tmp_path, stopped_broker, sensor, cleanup):
    def start(**mqtt):
        sensors = [FALL_SENSOR | {"port": str(sensor.path)}]
        service = SteppedService(
            write_config(tmp_path, {"port": stopped_broker.port} | mqtt, sensors)
        )
        cleanup.callback(service.stop)
        return service

    return start


def connected(service):
    service.until(lambda: service.runtime.broker.is_connected)
    return service


def states(payloads):
    return [payload["state"] for payload in payloads]


def listed_states(subscriber):
    return [states(listing["alerts"]) for listing in subscriber.payloads("open")]


def test_a_state_is_stored_told_once_and_repeated_after_a_restart(start, subscriber):
    service = connected(start())
    fall = service.alerts.raise_alert(FALL, origin=1)
    for origin in (1, 1, 2):
        service.alerts.update(origin, "still_down")
    assert states(stored_alerts(service.config.path)) == ["still_down"]
    service.until(lambda: ["still_down"] in listed_states(subscriber))
    service.until(lambda: any(shown["fall_state"] for shown in subscriber.payloads("shown")))
    (update,) = subscriber.payloads("update")
    assert update == {"id": fall.id, "time": fall.time, "state": "still_down"}
    service.stop()

    service = connected(start())
    service.alerts.update(1, "up_again")  # The same times may now be another fall's.
    service.until(lambda: len(subscriber.on("alert")) == 2)
    assert subscriber.payloads("alert")[1] == vars(fall) | {"state": "still_down"}
    assert len(subscriber.on("update")) == 1


def test_an_answered_fall_stays_closed(start):
    service = start()
    service.alerts.acknowledge(service.alerts.raise_alert(FALL, origin=1).id, "Li")
    service.alerts.update(1, "still_down")
    assert not service.open_alerts() and states(stored_alerts(service.config.path)) == [None]


def test_a_change_while_the_broker_is_away_follows_its_alert(start, stopped_broker, subscribe):
    service = start()
    service.alerts.raise_alert(FALL, origin=1)
    service.alerts.update(1, "up_again")
    stopped_broker.start()
    subscriber = subscribe()
    service.until(lambda: subscriber.on("update"))
    assert states(subscriber.payloads("alert")) == ["up_again"]
    assert not subscribe().on("update")


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_the_first_roles_hold_nothing_up_and_can_be_upgraded(
    tmp_path, start, stopped_broker, launch, cleanup, protocol
):
    first_release = shutil.copytree(DEPLOY, tmp_path / "first")
    shutil.copy(FIRST_ROLE, first_release / "roles")
    old = SecureSetup(folder := tmp_path / "mosquitto", first_release)
    old.manage("add", "device", "kiosk-1")
    old.manage("add", "watcher", "desk")
    stopped_broker.start(f"password_file {folder}/passwords\nacl_file {folder}/acl")
    password = (folder / "accounts/desk/password").read_text(encoding="utf-8").strip()
    cleanup.callback((subscriber := Subscriber(stopped_broker, ("desk", password))).close)
    login = {"username": "kiosk-1", "password_file": f"{folder}/accounts/kiosk-1/password"}
    service = connected(start(protocol=protocol, **login))
    problems = service.runtime.report()["problems"]

    (stopped := tmp_path / "stopped").mkdir()
    lifts = {"name": "lifts", "topic": "pibayes/kiosk-1/events", "models": ["lift-priority"]}
    mqtt = {"port": stopped_broker.port, "protocol": protocol, **login}
    configs = [service.config.path, write_config(stopped, mqtt, [lifts])]

    def cures_named():
        """By a check of a running service, and of a stopped one."""
        checks = [launch(pibayes("check", config)) for config in configs]
        service.until(lambda: all(check.process.poll() is not None for check in checks))
        return ["manage.py upgrade" in check.output for check in checks]

    for origin in range(40):  # More than may be in flight at once.
        service.alerts.raise_alert(FALL, origin=origin)
        service.alerts.update(origin, "still_down")
    service.until(lambda: ["still_down"] * 40 in listed_states(subscriber))
    assert len(subscriber.on("alert")) == 40 and not subscriber.on("update")
    assert subscriber.payloads("status") == ["online"]
    assert service.runtime.report()["problems"] == problems
    assert cures_named() == [True, True]

    SecureSetup(folder).manage("upgrade")
    stopped_broker.reload()
    assert cures_named() == [False, False]
    service.alerts.update(0, "up_again")
    service.until(lambda: states(subscriber.payloads("update")) == ["up_again"])


def test_an_upgrade_of_the_wrong_folder_is_refused(tmp_path):
    result = SecureSetup(tmp_path / "elsewhere").manage("upgrade", check=False)
    assert result.returncode == 2 and "has no accounts" in result.stderr


def test_a_simulated_fall_is_followed_from_the_port_to_the_watcher(
    tmp_path, broker, subscriber, sensor, launch
):
    sensors = [FALL_SENSOR | {"port": str(sensor.path)}]
    config = write_config(tmp_path, {"port": broker.port}, sensors)
    watch = launch(pibayes("watch", config))
    watch.wait_for_log("Watching")
    launch(pibayes("run", config))
    subscriber.wait_for_status("online")
    sensor.write(STAYING_DOWN.to_csv())
    watch.wait_for_output("STILL DOWN")
    sensor.write(GETTING_UP.to_csv(header=False))
    watch.wait_for_output("UP AGAIN")
    subscriber.wait_for_latest("open", lambda listing: "up_again" in states(listing["alerts"]))
    (fall_id,) = {each["id"] for each in subscriber.payloads("alert") if each["label"] == "fall"}
    told = [(update["id"], update["state"]) for update in subscriber.payloads("update")]
    assert told == [(fall_id, "still_down"), (fall_id, "up_again")]
    assert watch.output.count("STILL DOWN") == 1


def test_the_staff_page_shows_the_state_and_the_fall_can_still_be_reviewed(tmp_path, page):
    with running_kiosk(tmp_path, FALL_SENSOR | {"wearer": "王阿姨", "place": "102"}) as kiosk:
        page.goto(f"{kiosk.url}/staff")
        sign_in(page)
        kiosk.send(STAYING_DOWN.to_csv())
        page.locator("#emergency", has_text="Still down").wait_for()
        check_layout(page, "emergency-still-down", may_scroll=True)  # The page beneath it may.
        press(page, "See the alert")
        sees(page, "Still down")
        check_layout(page, "still-down", may_scroll=True)
        kiosk.send(GETTING_UP.to_csv(header=False))
        sees(page, "Up again")
        check_layout(page, "up-again", may_scroll=True)
        fall_id = kiosk.ask("open")["alerts"][0]["id"]
        kiosk.ask("mark", id=fall_id, verdict="right")
        kiosk.log_in()
        assert fall_id.encode() in kiosk.get("/api/staff/export").body
