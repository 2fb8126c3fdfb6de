"""Buttons on a real ntfy, through a real Mosquitto with the shipped roles, to a real service."""

import json
import os
import shutil
import subprocess
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from support.broker import find_program
from support.ntfy import Ntfy
from support.secure_broker import DEPLOY, SecureSetup
from support.service import FALL_SENSOR, command, pibayes, write_config
from support.waiting import wait_for

pytest.importorskip("apprise")

FALL = {"id": "a1", "severity": "urgent", "probability": None, "message": "Fall.", "reasons": []}


def tap(action):
    """As ntfy's app does it: with nothing but what the message holds."""
    assert action["action"] == "http"
    body, method = action["body"].encode(), action.get("method", "POST")
    request = Request(action["url"], body, action.get("headers", {}), method=method)
    build_opener(ProxyHandler({})).open(request).close()


def told(ntfy, topic, words):
    def matching():
        return [m for m in ntfy.messages(topic) if words in m["title"] + m["message"]]

    return wait_for(matching, lambda: f"no {words!r} in {ntfy.messages(topic)}")[-1]


def write_watch(folder, mqtt, urls, language="en"):
    (folder / "urls").write_text(urls, encoding="utf-8")
    keys = "\n".join(f"{key} = {json.dumps(value)}" for key, value in mqtt.items())
    text = f'language = "{language}"\n[mqtt]\n{keys}\n[notify]\nurls_file = "urls"\n'
    (folder / "watch.toml").write_text(text, encoding="utf-8")
    return folder / "watch.toml"


@pytest.fixture
def site(tmp_path, stopped_broker, sensor, launch):
    def start(protocol="5", role=None):
        deploy = shutil.copytree(DEPLOY, tmp_path / "deploy")
        if role:
            (deploy / "roles" / "watcher.acl").write_text(role, encoding="utf-8")
        setup, ntfy = SecureSetup(tmp_path / "mosquitto", deploy), Ntfy(launch)
        setup.manage("certificate", "127.0.0.1")
        setup.manage("add", "device", "kiosk-1")
        setup.manage("add", "watcher", "desk")
        stopped_broker.start(setup.settings())
        sensors = [FALL_SENSOR | {"port": str(sensor.path)}]
        device = write_config(tmp_path, setup.login("kiosk-1", stopped_broker.port), sensors)
        launch(pibayes("run", device)).wait_for_log("Connected to the MQTT")
        urls = f"王阿姨 = {ntfy.url('wang')}\n{ntfy.url('hunter2')}"
        mqtt = setup.login("desk", stopped_broker.port) | {"protocol": protocol}
        config = write_watch(tmp_path, mqtt, urls)
        watch = launch(pibayes("watch", config))
        watch.wait_for_log("Watching")
        sensor.write(b"help\n")
        return ntfy, device, config, watch

    return start


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_going_acknowledges_on_the_device_and_arriving_ends_it(site, protocol):
    ntfy, device, _, watch = site(protocol)
    going, arrived = told(ntfy, "wang", "URGENT")["actions"]
    assert (going["label"], arrived["label"]) == ("I'm going", "I'm with them")
    late = told(ntfy, "hunter2", "URGENT")["actions"][0]
    tap(going)
    told(ntfy, "hunter2", "王阿姨")
    assert "URGENT" not in command("ack", device).stdout
    tap(late)
    tap(told(ntfy, "hunter2", "王阿姨 is already going")["actions"][0])
    assert "ntfy (urls:2)" in told(ntfy, "wang", "CLOSED")["message"]
    assert "refused" not in watch.log
    assert "hunter2" not in watch.log + watch.output + json.dumps(ntfy.messages("wang"))


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_the_released_role_is_refused_and_the_phone_is_told(site, protocol):
    ntfy, device, config, watch = site(protocol, role="topic read pibayes/#\n")
    for count, action in enumerate(told(ntfy, "wang", "URGENT")["actions"], 1):
        tap(action)
        wait_for(lambda n=count: watch.log.count("manage.py upgrade") == n, "no refusal")
    assert "manage.py upgrade" in told(ntfy, "wang", "refused")["message"]
    assert "URGENT" in command("ack", device).stdout
    assert "URGENT" in command("ack", config).stdout
    assert "CLOSED" not in watch.output


def test_a_tap_while_the_watcher_is_off_counts_and_no_other_reply_does(site, launch):
    ntfy, _, config, watch = site()
    going, arrived = told(ntfy, "wang", "URGENT")["actions"]
    other = told(ntfy, "hunter2", "URGENT")["actions"][1]
    watch.kill()
    for body in (arrived["body"][:-1], other["body"], "x" * 4_000, "{}", "王", *["0" * 32] * 200):
        tap(arrived | {"body": body})
    tap(going)
    watch = launch(pibayes("watch", config))
    told(ntfy, "hunter2", "王阿姨")
    watch.kill()
    watch = launch(pibayes("watch", config))
    tap(going)
    tap(arrived)
    assert "王阿姨" in told(ntfy, "wang", "CLOSED")["message"]
    assert "already" not in json.dumps(ntfy.messages("wang"))


def test_a_tap_made_before_the_listener_is_back_is_heard(tmp_path, subscriber, launch):
    ntfy = Ntfy(launch)
    config = write_watch(tmp_path, {"port": subscriber.client.port}, f"Li {ntfy.url('li')}")
    launch(pibayes("watch", config)).wait_for_log("Watching")
    subscriber.client.publish("pibayes/d/alert", json.dumps(FALL), 1)
    going = told(ntfy, "li", "Fall.")["actions"][0]
    ntfy.restart()
    tap(going)
    assert subscriber.wait_for_latest("ack", bool) == {"id": "a1", "by": "Li"}


def test_a_server_with_logins_needs_two_rules_and_no_button_holds_one(tmp_path, subscriber, launch):
    settings = {"NTFY_AUTH_FILE": str(tmp_path / "users.db"), "NTFY_PASSWORD": "hunter2"}

    def manage(*words):
        subprocess.run([find_program("ntfy"), *words], env=os.environ | settings, check=True)

    ntfy = Ntfy(launch, "--auth-file", tmp_path / "users.db", "--auth-default-access", "deny-all")
    manage("user", "add", "desk")
    manage("access", "desk", "carers", "write")
    manage("access", "everyone", "carers", "read")
    url = ntfy.url("carers").replace("://", "://desk:hunter2@")
    config = write_watch(tmp_path, {"port": subscriber.client.port}, url, "zh")

    def test():
        words = pibayes("watch", config, "--test", "--language", "en")
        return subprocess.check_output(words, stderr=subprocess.STDOUT, text=True)

    assert "read access to pibayes-reply-*" in test()
    manage("access", "desk", "pibayes-reply-*", "read")
    assert "write access to pibayes-reply-*" in test()
    watch = launch(pibayes("watch", config))
    watch.wait_for_log("pibayes-reply-*")
    subscriber.client.publish("pibayes/d/alert", json.dumps(FALL), 1)
    assert "actions" not in told(ntfy, "carers", "Fall.")

    manage("access", "everyone", "pibayes-reply-*", "write")
    assert "Its buttons work" in test()
    subscriber.client.publish("pibayes/d/alert", json.dumps(FALL | {"id": "b", "message": "B."}), 1)
    actions = told(ntfy, "carers", "B.")["actions"]
    assert [action["label"] for action in actions] == ["我这就去", "我已到场"]
    assert not any("headers" in action or "hunter2" in str(action) for action in actions)
    tap(actions[0])
    assert subscriber.wait_for_latest("ack", bool) == {"id": "b", "by": "ntfy (urls:1)"}
