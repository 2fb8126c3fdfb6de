"""A device says that all is well, or that an alert is closed, only on evidence."""

import json
import os
import shutil

import pytest

from pibayes.service.control import ask
from support.door import faults, write_door_config
from support.in_process import SteppedService
from support.secure_broker import DEPLOY
from support.service import command, pibayes, stored_alerts, write_config
from support.waiting import wait_for

LIFTS = {"name": "lifts", "format": "jsonl", "models": ["lift-priority"]}


def trapped(subscriber, unit="L1"):
    event = {"unit": unit, "reported": "2030-01-02T03:00:00Z", "symptom": "people trapped"}
    subscriber.client.publish("pibayes/kiosk-1/events", json.dumps(event), 1).wait_for_publish()


def problems(config):
    return " ".join(ask(config.parent / "state", "health")["problems"])


@pytest.fixture
def lifts(tmp_path, stopped_broker):
    def lifts(folder=tmp_path, topic="pibayes/kiosk-1/events", **top):
        folder.mkdir(exist_ok=True)
        return write_config(
            folder, {"port": stopped_broker.port}, [LIFTS | {"topic": topic}], **top
        )

    return lifts


@pytest.fixture
def start(launch):
    def start(config):
        service = launch(pibayes("run", config))
        service.wait_for_log("Connected to the MQTT")
        return service

    return start


@pytest.fixture
def emergency(lifts, start, subscriber):
    """The configuration, the service, and an urgent alert that is open on it."""
    service = start(config := lifts())
    trapped(subscriber)
    (alert,) = subscriber.wait_for_latest("open", lambda listing: listing["count"])["alerts"]
    assert alert["severity"] == "urgent"
    return config, service, alert


@pytest.mark.parametrize("way", ["command", "topic"])
def test_an_emptied_database_closes_nothing(emergency, start, launch, subscriber, tmp_path, way):
    config, service, alert = emergency
    watch = launch(pibayes("watch", config))
    watch.wait_for_output("[URGENT]")
    service.terminate()
    (tmp_path / "state/pibayes.db").write_bytes(b"")
    start(config)
    watch.wait_for_output("has lost its record")
    assert "CLOSED" not in watch.output
    assert alert["id"] in problems(config)
    assert command("ack", config).stdout.startswith(alert["id"])
    if way == "command":
        assert command("ack", config, alert["id"], "--by", "Li").returncode == 0
    else:
        subscriber.client.publish(
            "pibayes/kiosk-1/ack", json.dumps({"id": alert["id"], "by": "Li"})
        )
    watch.wait_for_output("Li responded")
    assert alert["id"] not in problems(config)
    assert command("ack", config, alert["id"]).returncode == 2
    ask(tmp_path / "state", "test")
    assert stored_alerts(config)[-1]["sequence"] > alert["sequence"]


def test_a_restored_backup_raises_no_ghost_and_reuses_no_number(
    emergency, start, subscriber, tmp_path
):
    config, service, alert = emergency
    state = tmp_path / "state"
    service.terminate()
    shutil.copytree(state, tmp_path / "backup")
    service = start(config)
    ask(state, "ack", id=alert["id"], by="Li")
    ask(state, "ack", id=ask(state, "test")["id"], by="Li")
    subscriber.wait_for_latest("open", lambda listing: len(listing["closed"]) == 2)
    service.terminate()
    shutil.rmtree(state)
    shutil.copytree(tmp_path / "backup", state)
    subscriber.wait_for_status("offline")
    subscriber.messages.clear()
    start(config)
    assert subscriber.wait_for_latest("open", bool)["count"] == 0
    ask(state, "test")
    assert [(a["label"], a["sequence"]) for a in subscriber.wait_for_alerts(1)] == [("test", 3)]


def test_twins_name_the_clash_once_and_close_nothing(
    emergency, start, launch, subscriber, sensor, broker, tmp_path
):
    config, first, _ = emergency
    watch = launch(pibayes("watch", config))
    watch.wait_for_output("[URGENT]")
    (tmp_path / "twin").mkdir()
    twin = start(write_door_config(tmp_path / "twin", sensor.path, {"port": broker.port}))
    watch.wait_for_output("Two devices use the name kiosk-1")
    for service in (first, twin):
        service.wait_for_log("Another device uses the same name")
    twin.terminate()
    wait_for(lambda: subscriber.payloads("status")[-2:] == ["offline", "online"], "no online")
    assert "CLOSED" not in watch.output
    assert "Cannot reach" not in first.log + twin.log
    assert first.log.count("same name") == 1


def test_a_renamed_device_is_retired_by_one_command(
    emergency, lifts, start, launch, subscribe, broker, tmp_path
):
    config, service, alert = emergency
    (watching := tmp_path / "watch.toml").write_text(f"mqtt.port = {broker.port}", encoding="utf-8")
    watch = launch(pibayes("watch", watching))
    watch.wait_for_output("[URGENT]")
    assert "kiosk-1 is online" in command("retire", config, "kiosk-1").stderr
    service.terminate()
    start(lifts(device="floor-2"))
    retired = command("retire", watching, "kiosk-1")
    assert "has retired kiosk-1" in retired.stdout and "Cleared kiosk-1" in retired.stdout
    assert [line.split()[0] for line in command("ack", watching).stdout.splitlines()] == [
        alert["id"]
    ]
    late = subscribe()
    assert late.wait_for_latest("open", bool)["count"] == 1
    assert not [message for message in late.messages if "kiosk-1" in message.topic]
    assert "held nothing" in command("retire", watching, "kiosk-1").stdout
    assert watch.output.count("[URGENT]") == 1


def test_a_crash_is_told_with_its_length(configure, broker, cleanup, tmp_path):
    service = SteppedService(configure())
    service.pass_time(60)
    left = (tmp_path / "state/running").stat()
    service.stop()
    service = SteppedService(configure(), service.clock)
    assert service.runtime.report()["news"] == []
    service.stop()
    (tmp_path / "state/running").touch()
    os.utime(tmp_path / "state/running", (left.st_atime, left.st_mtime))
    service.clock.advance(1200)
    service = SteppedService(configure(), service.clock)
    cleanup.callback(service.stop)
    (news,) = service.runtime.report()["news"]
    assert "Nothing was watching for up to 20 minutes" in news


def test_alerts_that_reach_nobody_are_a_problem(configure, start, broker, sensor, subscribe):
    service = start(config := configure())
    service.wait_for_log("Alerts reach nobody")
    subscriber = subscribe()
    subscriber.wait_for_latest("health", lambda health: "nobody" not in str(health["problems"]))
    subscriber.client.subscribe("pibayes/+/health")
    subscriber.unsubscribe("pibayes/#")
    sensor.write(faults([1]))
    wait_for(lambda: "reach nobody" in problems(config), "a reader of health passed for a carer")


def test_a_subscriber_to_alerts_alone_is_found_by_a_test_alert(lifts, start, subscriber):
    subscriber.client.subscribe("pibayes/+/alert")
    subscriber.unsubscribe("pibayes/#")
    start(config := lifts()).wait_for_log("Alerts reach nobody")
    assert command("check", config, "--test-alert").returncode == 0


@pytest.mark.parametrize("is_running", [False, True])
def test_the_check_says_that_a_test_alert_reached_nobody(lifts, start, broker, is_running):
    if is_running:
        start(lifts())
    checked = command("check", lifts(), "--test-alert")
    assert checked.returncode == 2
    assert "nobody" in checked.stdout


@pytest.mark.parametrize(
    ("rules", "topic", "is_doubted"),
    [
        (None, "building/lifts", False),
        ("topic pibayes/#", "pibayes/kiosk-1/events", False),
        ("topic pibayes/#", "building/lifts", True),
    ],
)
def test_a_topic_that_may_be_forbidden_is_not_ok(
    lifts, start, stopped_broker, subscribe, tmp_path, rules, topic, is_doubted
):
    (tmp_path / "acl").write_text(f"{rules}\ntopic homeassistant/#\n", encoding="utf-8")
    stopped_broker.start("allow_anonymous true\n" + f"acl_file {tmp_path / 'acl'}" * bool(rules))
    subscribe()
    config = lifts(topic=topic)
    stopped = command("check", config)
    start(config)
    for checked in (stopped, command("check", config)):
        assert checked.returncode == 2 * is_doubted, checked.stdout
        assert (f"Nothing has ever come on {topic}" in checked.stdout) == is_doubted


def test_one_message_proves_a_topic_for_good(lifts, start, stopped_broker, subscribe, tmp_path):
    (tmp_path / "acl").write_text("topic pibayes/#\ntopic building/#\n", encoding="utf-8")
    stopped_broker.start(f"allow_anonymous true\nacl_file {tmp_path / 'acl'}")
    service = start(config := lifts(topic="building/lifts", home_assistant=False))
    service.wait_for_log("Nothing has ever come")
    subscribe().client.publish("building/lifts", "hello", 1)
    wait_for(lambda: "Nothing has ever come" not in problems(config), "the doubt stayed")
    service.terminate()
    assert command("check", config).returncode == 0


def test_a_killed_broker_keeps_a_queued_event_and_lets_online_expire(
    lifts, start, stopped_broker, subscribe, tmp_path
):
    shipped = (DEPLOY / "pibayes.conf").read_text(encoding="utf-8").splitlines()
    settings = [line for line in shipped if line.startswith("autosave")]
    settings += ["allow_anonymous true", "persistence true", f"persistence_location {tmp_path}/"]
    stopped_broker.start("\n".join(settings))
    subscriber = subscribe()
    service = start(config := lifts())
    subscriber.wait_for_status("online")
    assert 0 < subscriber.on("status")[-1].properties.MessageExpiryInterval <= 90
    service.terminate()
    trapped(subscriber)
    wait_for(lambda: b"trapped" in (tmp_path / "mosquitto.db").read_bytes(), "it was not saved")
    stopped_broker.stop()
    stopped_broker.start("\n".join(settings))
    start(config)
    wait_for(lambda: [a for a in stored_alerts(config) if a["severity"] == "urgent"], "it was lost")
