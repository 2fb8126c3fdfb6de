"""Simulated wearables that send batches through a real Mosquitto."""

import threading

import pytest

from pibayes.commands.demo.signal import simulate_fall, to_csv
from support.in_process import SteppedService
from support.service import FALL_SENSOR, write_config


def topic(number):
    return f"pibayes/kiosk-1/in/belt-{number}"


def fall(seed=0):
    """A second in each; the impact is in the eighth."""
    lines = to_csv(simulate_fall(rate_hz=50, seed=seed).readings, header=False).splitlines(True)
    return [b"".join(lines[start : start + 50]) for start in range(0, len(lines), 50)]


@pytest.fixture
def start(tmp_path, stopped_broker, cleanup):
    def start(count=1, protocol="5"):
        belts = [FALL_SENSOR | {"name": f"belt-{n}", "topic": topic(n)} for n in range(count)]
        mqtt = {"port": stopped_broker.port, "protocol": protocol}
        service = SteppedService(write_config(tmp_path, mqtt, belts))
        cleanup.callback(service.stop)
        service.until(lambda: all(each["connected"] for each in counters(service).values()))
        return service

    return start


def counters(service):
    return service.runtime.report()["sensors"]


def send(subscriber, payloads, number=0, **how):
    for payload in payloads:
        subscriber.client.publish(topic(number), payload, **{"qos": 1} | how).wait_for_publish()


def test_two_hundred_wearers_share_one_connection(subscriber, start):
    threads = threading.active_count()
    service = start(200)
    assert threading.active_count() - threads < 10
    for number in (0, 199):
        send(subscriber, fall(number), number)
    service.until(lambda: len(service.open_alerts("fall")) == 2)
    assert {alert.sensor for alert in service.open_alerts("fall")} == {"belt-0", "belt-199"}
    service.until(lambda: sum(each["readings"] for each in counters(service).values()) == 1500)


@pytest.mark.parametrize(("protocol", "qos"), [("5", 1), ("3.1.1", 1), ("5", 0)])
def test_a_fall_while_the_service_was_down_alerts_once(
    stopped_broker, subscribe, start, protocol, qos
):
    stopped_broker.start("allow_anonymous true\nqueue_qos0_messages true")
    wearable, service = subscribe(), start(2, protocol)
    send(wearable, fall()[:8], 1)
    service.until(lambda: counters(service)["belt-1"]["readings"] == 400)
    send(wearable, fall(1)[:3], 0)
    service.until(lambda: counters(service)["belt-0"]["readings"] == 150)
    service.stop()
    send(wearable, fall(1)[3:], 0, qos=qos)
    send(wearable, fall() * 2, 1, qos=qos)

    service = start(2, protocol)
    service.until(lambda: counters(service)["belt-1"]["readings"] == 1500)
    assert service.runtime.report()["state"] != "ok"
    for _ in range(12):
        service.pass_time(1)
    falls = {alert.sensor: alert for alert in service.open_alerts("fall")}
    assert len(falls) == len(service.open_alerts("fall")) == 2
    assert "how long before then it happened is not known" in falls["belt-0"].message


def test_a_message_may_be_one_bracketed_reading(subscriber, start):
    service = start()
    send(subscriber, [b"[0.0, 0.01, 0.0, 1.0]"])
    service.until(lambda: counters(service)["belt-0"]["readings"] == 1)


def test_a_retained_message_is_no_reading(subscriber, start):
    send(subscriber, [b"".join(fall()) + b"help"], retain=True)
    service = start()
    send(subscriber, fall(1)[:1])
    service.until(lambda: counters(service)["belt-0"]["readings"])
    assert counters(service)["belt-0"]["readings"] == 50 and not service.open_alerts()


@pytest.mark.parametrize("is_up", [True, False])
def test_a_stop_ends_the_connections_thread(broker, start, is_up):
    before = set(threading.enumerate())
    service = start(3)
    [thread] = [each for each in set(threading.enumerate()) - before if "signals" in each.name]
    if not is_up:
        broker.stop()
        service.until(lambda: not any(each["connected"] for each in counters(service).values()))
    service.stop()
    thread.join(30)
    assert not thread.is_alive()
