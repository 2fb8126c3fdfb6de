import json
import subprocess

import pytest

from support.ntfy import Ntfy
from support.service import FALL_SENSOR, command, pibayes, write_config
from support.waiting import wait_for
from support.web_hook import WebHook

FALL = {
    "id": "a1",
    "severity": "urgent",
    "probability": None,
    "message": '三楼 <b>{x}</b> "fell" \\n :smile:',
    "reasons": [],
}


@pytest.fixture
def hooks(cleanup):
    pytest.importorskip("apprise")
    hooks = [WebHook() for _ in range(3)]
    for hook in hooks:
        cleanup.callback(hook.close)
    return hooks


@pytest.fixture
def config(tmp_path, stopped_broker, hooks):
    stuck, flaky, good = (hook.address for hook in hooks)
    (tmp_path / "urls").write_text(
        f"json://{stuck}/hunter2?rto=60\njson://{flaky}/hunter2\nntfy://{good}/hunter2?mode=private",
        encoding="utf-8",
    )
    path = tmp_path / "watch.toml"
    path.write_text(
        f'[mqtt]\nport = {stopped_broker.port}\n[notify]\nurls_file = "urls"', encoding="utf-8"
    )
    return path


def test_a_late_start_reaches_each_phone_by_itself(subscriber, launch, config, hooks):
    stuck, flaky, good = hooks
    stuck.may_answer.clear()
    flaky.status = 500
    listing = json.dumps({"count": 1, "alerts": [FALL]})
    subscriber.client.publish("pibayes/d/open", listing, 1, retain=True).wait_for_publish()
    watch = launch(pibayes("watch", config))
    assert good.wait_for("三楼")["message"] == FALL["message"]
    wait_for(lambda: flaky.refused, "nothing was tried")
    flaky.status = 200
    flaky.wait_for("三楼")

    subscriber.client.publish("pibayes/d/alert", json.dumps(FALL), 1)
    closing = {"id": "a1", "cause": "acknowledged", "by": "Li"}
    subscriber.client.publish("pibayes/d/closed", json.dumps(closing), 1)
    good.wait_for("Li responded")
    stuck.may_answer.set()
    assert watch.terminate() == 0
    assert watch.output.count("[URGENT]") == 1
    assert "Cannot send to JSON (urls:2)" in watch.log
    assert "hunter2" not in watch.log + watch.output


def test_ntfy_rings_by_the_notice_whatever_its_url_says(subscriber, launch, config, tmp_path):
    ntfy = Ntfy(launch)
    urls = f"{ntfy.url('plain')}\n{ntfy.url('loud')}&priority=max"
    (tmp_path / "urls").write_text(urls, encoding="utf-8")
    launch(pibayes("watch", config)).wait_for_log("Watching")
    steps = [
        ("alert", FALL),
        ("alert", FALL | {"id": "b", "severity": "high"}),
        ("closed", {"id": "a1", "cause": "acknowledged"}),
    ]
    for count, (name, payload) in enumerate(steps, 1):
        subscriber.client.publish(f"pibayes/d/{name}", json.dumps(payload), 1)
        for topic in ("plain", "loud"):
            wait_for(lambda topic=topic, count=count: len(ntfy.messages(topic)) == count, name)
    for topic in ("plain", "loud"):
        assert [message.get("priority", 3) for message in ntfy.messages(topic)] == [5, 4, 3]
    assert ntfy.messages("plain")[0]["message"] == FALL["message"]


def test_a_lost_broker_alarms_and_no_device_is_forgotten(
    tmp_path, broker, sensor, launch, config, hooks
):
    sensors = [FALL_SENSOR | {"port": str(sensor.path)}]
    service = launch(pibayes("run", write_config(tmp_path, {"port": broker.port}, sensors)))
    service.wait_for_log("Connected to the MQTT")
    watch = launch(pibayes("watch", config))
    watch.wait_for_log("Watching")
    wait_for(lambda: "kiosk-1:" in watch.log, "no health was heard")
    broker.stop()
    service.kill()
    watch.kill()
    watch = launch(pibayes("watch", config))
    hooks[2].wait_for("No alert can arrive")
    broker.start()
    hooks[2].wait_for("alerts can arrive again")
    assert "has retired kiosk-1" in command("retire", config, "kiosk-1").stdout


def test_the_test_option_names_the_line_that_fails(config, hooks):
    hooks[1].status = 403
    result = subprocess.run(pibayes("watch", config, "--test"), capture_output=True, text=True)
    assert result.returncode == 1
    assert ["not sent" in line for line in result.stdout.splitlines()] == [False, True, False]
    assert "hunter2" not in result.stdout + result.stderr
    hooks[0].wait_for("TEST ONLY")
