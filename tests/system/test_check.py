"""`pibayes check` against a pseudo-terminal and a real Mosquitto."""

import pytest

from support.service import pibayes, write_config
from support.waiting import wait_for

LIFTS = {"name": "lifts", "format": "jsonl", "models": ["lift-priority"]}
RESTORED = (
    '{"unit": "L7", "reported": "2020-01-02T03:00:00Z", "restored": "2020-01-02T04:00:00Z", '
    '"symptom": "door"}\n'
)


@pytest.fixture
def config(tmp_path, stopped_broker, sensor):
    def config(**top):
        lifts = LIFTS | {"port": str(sensor.path)}
        return write_config(tmp_path, {"port": stopped_broker.port}, [lifts], **top)

    return config


@pytest.fixture
def check(launch, sensor):
    def check(*words, line=RESTORED):
        program = launch(pibayes("check", *words))

        def send_until_done():
            # The check runs on after it has closed the port, which would then fill up.
            if line and sensor.is_empty():
                sensor.write(line.encode())
            return program.process.poll() is not None

        wait_for(send_until_done, lambda: program.output, timeout_s=60)
        assert program.log == ""
        return program.process.returncode, program.output

    return check


def test_all_is_well_and_nothing_is_disturbed(check, config, subscriber, tmp_path):
    status, output = check(config(), "--test-alert")
    assert status == 0, output
    assert "L7" in output and "went to the broker" in output
    assert "All is well" not in output and "only with the service running" in output
    (alert,) = subscriber.wait_for_alerts(1)
    assert alert["label"] == "test" and alert["message"].startswith("TEST ONLY")
    assert len(subscriber.messages) == 1 and not (tmp_path / "state").exists()


def test_refused_topics_are_named(check, config, stopped_broker, tmp_path):
    acl = tmp_path / "acl"
    acl.write_text("topic pibayes/#\ntopic deny pibayes/kiosk-1/alert\n", encoding="utf-8")
    stopped_broker.start(f"allow_anonymous true\nacl_file {acl}")
    status, output = check(config(), "--test-alert")
    assert status == 2
    for words in ("publish to pibayes/kiosk-1/alert. ", "home_assistant = false"):
        assert any(words in line for line in output.splitlines() if line.startswith("FIX")), output


def test_without_a_test_alert_nothing_is_heard_kept_or_claimed(
    check, config, subscriber, subscribe
):
    status, output = check(config())
    assert status == 0, output
    assert "publish alerts, and whether anyone receives them, was not tried" in output
    assert output.endswith("The notes say what could not be tried.\n")
    late = subscribe()
    late.client.subscribe("#")
    late.client.publish("pibayes/last/word", "end", qos=1)
    for listener in (subscriber, late):
        wait_for(lambda heard=listener: heard.messages, "the last word")
        assert {message.topic for message in listener.messages} == {"pibayes/last/word"}


def test_an_old_protocols_answer_is_no_evidence(check, stopped_broker, sensor, tmp_path):
    (tmp_path / "acl").write_text("topic read pibayes/#\n", encoding="utf-8")
    stopped_broker.start(f"allow_anonymous true\nacl_file {tmp_path / 'acl'}")
    mqtt = {"port": stopped_broker.port, "protocol": "3.1.1"}
    path = write_config(tmp_path, mqtt, [LIFTS | {"port": str(sensor.path)}])
    _, output = check(path, "--test-alert")
    (line,) = (line for line in output.splitlines() if "Test alert" in line)
    assert line.startswith("note") and "does not say whether the broker accepted it" in line


def test_every_fault_is_listed_in_chinese(check, config, sensor, tmp_path):
    sensor.unplug()
    (tmp_path / "state").touch()
    status, output = check(config(language="zh"), line=None)
    assert status == 2
    for words in ("请插好传感器", "无法连接 MQTT", "警报无法保存", "有 3 处"):
        assert words in output


def test_unreadable_sensor_and_refused_login(check, config, stopped_broker):
    stopped_broker.start("allow_anonymous false")
    status, output = check(config(), line="\x1b[2Jmenu\n")
    assert status == 2
    assert "no valid reading" in output and "menu" in output and "\x1b" not in output
    assert "refused the connection" in output


def test_running_service_is_asked_and_left_connected(check, config, launch, subscriber):
    launch(pibayes("run", config()))
    subscriber.wait_for_status("online")
    status, output = check(config(), "--test-alert", line=None)
    assert status == 0 and output.endswith("All is well.\n"), output
    (alert,) = subscriber.wait_for_alerts(1)
    assert alert["label"] == "test" and alert["id"] in output
    assert subscriber.payloads("status") == ["online"]
