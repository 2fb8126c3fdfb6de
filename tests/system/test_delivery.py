"""An alert stays open, and keeps being announced, until someone responds."""

import json
import os
import resource
import socket
import stat

import pytest

from support.door import faults
from support.service import command, pibayes, stored_alerts
from support.waiting import wait_for

ACK = "pibayes/kiosk-1/ack"


@pytest.fixture
def running(configure, launch, sensor, subscriber):
    """The service, with one open alert."""
    config = configure()
    service = launch(pibayes("run", config))
    subscriber.wait_for_status("online")
    sensor.write(faults([1]))
    return config, service, subscriber.wait_for_alerts(1)[0]


def open_count_becomes(subscriber, count):
    return subscriber.wait_for_latest("open", lambda listing: listing["count"] == count)


def problem_appears(subscriber, words):
    subscriber.wait_for_latest("health", lambda health: words in " ".join(health["problems"]))


def test_a_late_subscriber_learns_of_it_and_closes_it(running, subscribe):
    _, _, alert = running
    late = subscribe()
    assert open_count_becomes(late, 1)["alerts"] == [alert]
    late.client.publish(ACK, json.dumps({"id": alert["id"], "by": "王护士"}), qos=1)
    closing = late.wait_for_latest("closed", bool)
    assert (closing["id"], closing["cause"], closing["by"]) == (
        alert["id"],
        "acknowledged",
        "王护士",
    )
    assert open_count_becomes(late, 0)["alerts"] == []


def test_only_open_alerts_are_sent_again_after_a_crash(running, launch, sensor, subscriber):
    config, service, first = running
    sensor.write(faults([2]))
    second = subscriber.wait_for_alerts(2)[1]
    assert command("ack", config, first["id"]).returncode == 0
    service.kill()
    subscriber.wait_for_status("offline")
    launch(pibayes("run", config))
    subscriber.wait_for_status("online")
    sensor.write(faults([3]))
    alerts = subscriber.wait_for_alerts(4)
    assert alerts[2] == second
    assert [(a["t"], a["sequence"]) for a in alerts] == [(1, 1), (2, 2), (2, 2), (3, 3)]


def test_it_is_sent_again_after_the_broker_forgets(running, broker, subscribe):
    _, service, alert = running
    with service.paused():
        broker.stop()
        broker.start()
        fresh = subscribe()
    assert fresh.wait_for_alerts(1) == [alert]
    open_count_becomes(fresh, 1)


@pytest.mark.parametrize("state_dir", ["state", "deep/" * 30])
def test_the_command_works_with_the_broker_down_and_is_announced_later(
    configure, launch, sensor, stopped_broker, subscribe, state_dir
):
    config = configure(state_dir=state_dir)
    assert "not running" in command("ack", config).stderr
    service = launch(pibayes("run", config))
    service.wait_for_log("Cannot reach the MQTT broker")
    sensor.write(faults([1]))
    alert_id = wait_for(lambda: command("ack", config).stdout, "nothing was listed").split()[0]
    assert command("ack", config, "wrong").returncode == 2
    assert alert_id in command("ack", config, "--all", "--by", "Lee").stdout
    service.kill()
    stopped_broker.start()
    subscriber = subscribe()
    launch(pibayes("run", config))
    assert subscriber.wait_for_latest("closed", bool)["by"] == "Lee"
    assert [alert["id"] for alert in subscriber.payloads("alert")] == [alert_id]


def test_bad_and_retained_acknowledgements_are_dropped_and_counted(running, subscriber, sensor):
    _, _, alert = running
    good = {"id": alert["id"]}
    bad = [b"\xff", b"[" * 4000, b"[]", b'{"id": 1}', json.dumps(good | {"by": "\ud800"})]
    for payload in (*bad, json.dumps(good | {"padding": "x" * 5000})):
        subscriber.client.publish(ACK, payload, qos=1)
    subscriber.client.publish(ACK, json.dumps(good), qos=1, retain=True)
    wait_for(lambda: len(subscriber.on("ack")) == 7, "the broker did not pass them on")
    sensor.unplug()  # Any change of health sends the counters.
    health = subscriber.wait_for_latest("health", lambda health: health["messages_dropped"] == 7)
    assert health["alerts_open"] >= 1
    assert not subscriber.on("closed")


def test_a_full_disk_does_not_silence_it(running, sensor, subscriber):
    config, service, _ = running
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (0, unlimited))
    sensor.write(faults([2, 3]))
    assert [alert["t"] for alert in subscriber.wait_for_alerts(3)] == [1, 2, 3]
    problem_appears(subscriber, "cannot be stored")
    subscriber.wait_for_latest("health", lambda health: health["state"] == "failed")
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert service.terminate() == 0
    assert [alert["t"] for alert in stored_alerts(config)] == [1, 2, 3]


def test_a_damaged_database_is_kept_and_reported(tmp_path, configure, launch, sensor, subscriber):
    (tmp_path / "state").mkdir()
    (tmp_path / "state/pibayes.db").write_bytes(b"not a database" * 999)
    config = configure()
    launch(pibayes("run", config))
    problem_appears(subscriber, "pibayes.db.damaged-1")
    sensor.write(faults([1]))
    assert subscriber.wait_for_alerts(1) == stored_alerts(config)
    assert (tmp_path / "state/pibayes.db.damaged-1").read_bytes() == b"not a database" * 999


def test_state_is_private_and_for_one_service(running, tmp_path):
    state = tmp_path / "state"
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (state, *state.iterdir()))
    assert "another pibayes service" in command("run", running[0]).stderr


def test_systemd_hears_ready_and_the_watchdog_with_no_broker(configure, launch, monkeypatch):
    address = f"pibayes-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" + address)
        systemd.settimeout(30)
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + address)
        monkeypatch.setenv("WATCHDOG_USEC", "150000")
        launch(pibayes("run", configure()))
        assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
