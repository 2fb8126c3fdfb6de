"""The service between a real pseudo-terminal and a real Mosquitto, with a small table model."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from support.door import faults
from support.service import pibayes, stored_alerts
from support.waiting import wait_for


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_alert_is_stored_and_published_whole(configure, launch, sensor, subscriber, protocol):
    config = configure(protocol)
    service = launch(pibayes("run", config))
    subscriber.wait_for_status("online")
    sensor.write(b"card ready\n1,shut,low\nx,open,high\n2.5,open,high\n")

    (alert,) = subscriber.wait_for_alerts(1)
    assert stored_alerts(config) == [alert]
    assert abs(datetime.fromisoformat(alert.pop("time")) - datetime.now(UTC)) < timedelta(minutes=2)
    assert alert.pop("translations").keys() == {alert["message"], *alert["reasons"]}
    assert alert.pop("model_version") and alert.pop("id") and alert.pop("reasons")
    assert alert.pop("message").startswith("Predicted fault: Lift A (kiosk-1), ")
    assert alert.pop("clock_synchronised") in (True, False)
    assert alert == {
        "wearer": None,
        "state": None,
        "unit": None,
        "reported": None,
        "sequence": 1,
        "device": "kiosk-1",
        "sensor": "door",
        "model": "door",
        "label": "fault",
        "probability": pytest.approx(0.787, abs=5e-4),
        "severity": "high",
        "t": 2.5,
        "features": {"t": 2.5, "door": "open", "load": "high"},
        "place": "Lift A",
    }
    (message,) = subscriber.on("alert")
    assert (message.topic, message.qos) == ("pibayes/kiosk-1/alert", 1)

    sensor.unplug()
    health = subscriber.wait_for_latest("health", lambda health: health["state"] == "failed")
    assert (health["sensors"]["door"]["readings"], health["sensors"]["door"]["skipped"]) == (2, 2)
    assert service.terminate() == 0
    subscriber.wait_for_status("offline")
    assert service.output == "" and "Traceback" not in service.log


def test_message_uses_the_language_and_time_zone(configure, launch, sensor, subscriber):
    launch(pibayes("run", configure(place="{一号梯}", language="zh", timezone="Asia/Shanghai")))
    subscriber.wait_for_status("online")
    sensor.write(faults([1]))
    (alert,) = subscriber.wait_for_alerts(1)
    local = datetime.fromisoformat(alert["time"]).astimezone(ZoneInfo("Asia/Shanghai"))
    opening = f"预测结果：fault：{{一号梯}}（kiosk-1），{local:%Y-%m-%d %H:%M:%S}。"
    assert alert["message"].startswith(opening)


@pytest.mark.parametrize("restart", [False, True])
def test_alerts_wait_in_order_for_the_broker(
    configure, launch, sensor, stopped_broker, subscribe, restart
):
    config = configure()
    service = launch(pibayes("run", config))
    service.wait_for_log("Cannot reach the MQTT broker")
    sensor.write(faults(range(40)))
    wait_for(lambda: len(stored_alerts(config)) == 40, "not all alerts were stored")
    if restart:
        service.kill()
        service = launch(pibayes("run", config))
    with service.paused():
        stopped_broker.start()
        subscriber = subscribe()

    alerts = subscriber.wait_for_alerts(40)
    assert alerts == stored_alerts(config)
    assert [alert["t"] for alert in alerts] == list(range(40))
    assert len({alert["id"] for alert in alerts}) == 40


def test_status_follows_a_broker_restart_and_a_crash(configure, launch, broker, subscribe):
    service = launch(pibayes("run", configure()))
    service.wait_for_log("Connected to the MQTT broker")
    broker.stop()
    broker.start()
    subscribe().wait_for_status("online")
    late = subscribe()
    late.wait_for_status("online")
    assert late.on("status")[0].retain
    service.kill()
    late.wait_for_status("offline")


def test_stops_cleanly_with_no_broker_and_no_sensor(configure, launch, sensor):
    sensor.unplug()
    service = launch(pibayes("run", configure()))
    service.wait_for_log("Plug the sensor in")
    assert service.terminate() == 0


def test_sensor_is_picked_up_whenever_it_appears(configure, launch, sensor, subscriber):
    sensor.unplug()
    service = launch(pibayes("run", configure()))
    for number in (1, 2):
        subscriber.wait_for_latest("health", lambda health: health["state"] == "failed")
        sensor.plug_in()
        subscriber.wait_for_latest("health", lambda health: health["state"] == "ok")
        # The unfinished line must not join the next connection's first.
        sensor.write(faults([number]) + b"7")
        subscriber.wait_for_alerts(number)
        sensor.unplug()
    assert [alert["t"] for alert in subscriber.payloads("alert")] == [1, 2]
    service.wait_for_log("Plug the sensor in", 3)
    assert service.log.count("Sensor door is working") == 2


def test_refused_alert_is_kept_and_sent_later(
    tmp_path, configure, launch, sensor, stopped_broker, subscribe
):
    rules = tmp_path / "acl"
    rules.write_text("topic pibayes/+/status\ntopic pibayes/+/health\n", encoding="utf-8")
    stopped_broker.start(f"allow_anonymous true\nacl_file {rules}")
    subscriber = subscribe()
    service = launch(pibayes("run", configure()))
    subscriber.wait_for_status("online")
    sensor.write(faults([1]))
    health = subscriber.wait_for_latest("health", lambda health: health["state"] == "failed")
    assert "may publish to pibayes/kiosk-1/alert" in health["problems"][0]
    with service.paused():
        stopped_broker.stop()
        stopped_broker.start()
        subscriber = subscribe()
    assert subscriber.wait_for_alerts(1)[0]["t"] == 1


def test_flood_loses_no_reading(configure, launch, sensor, subscriber):
    launch(pibayes("run", configure()))
    subscriber.wait_for_status("online")
    sensor.write(b"".join(b"0,shut,low\n" * 500 + faults([t]) for t in range(50)))
    assert [alert["t"] for alert in subscriber.wait_for_alerts(50)] == list(range(50))
