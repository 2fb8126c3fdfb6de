"""deploy/mosquitto and the client's TLS, against a real Mosquitto on loopback."""

import os
import queue
import subprocess
from pathlib import Path

import pytest

from pibayes.outlets.home_assistant import discovery_topic
from pibayes.service.config import MqttConfig
from pibayes.service.mqtt_client import MAX_PACKET_BYTES, keep_connected, make_client
from support.broker import find_program
from support.secure_broker import SecureSetup
from support.service import FALL_SENSOR, pibayes, write_config

ACCOUNTS = {
    "kiosk-1": "device",
    "三楼 A": "device",
    "li": "carer",
    "desk": "watcher",
    "ha": "home-assistant",
}


@pytest.fixture
def secure(tmp_path, stopped_broker):
    find_program("mosquitto_passwd")
    setup = SecureSetup(tmp_path / "mosquitto")
    setup.manage("certificate", "127.0.0.1")
    for name, role in ACCOUNTS.items():
        setup.manage("add", role, name)
    stopped_broker.start(setup.settings())
    return setup


class Guest:
    def __init__(self, config, is_lasting):
        self._answers = answers = queue.SimpleQueue()
        self.messages = queue.SimpleQueue()
        self.client = client = make_client(config, "lasting" * is_lasting, is_lasting=is_lasting)
        client.on_publish = lambda _c, _u, _x, reason, _p: answers.put(reason)
        client.on_subscribe = lambda *_: answers.put(None)
        client.on_message = lambda _c, _u, message: self.messages.put(message)
        keep_connected(client, lambda _: answers.put(""), lambda why: answers.put(why.say("en")))
        self.failure = answers.get(timeout=30)

    def may_write(self, topic, payload="{}"):
        self.client.publish(topic, payload, qos=1)
        return not self._answers.get(timeout=30).is_failure

    def subscribe(self, topic):
        self.client.subscribe(topic, qos=1)
        self._answers.get(timeout=30)


@pytest.fixture
def connect(tmp_path, stopped_broker, cleanup):
    def connect(name=None, is_lasting=False, **changes):
        folder = tmp_path / "mosquitto"
        settings = {
            "tls": True,
            "ca_file": folder / "ca.crt",
            "username": name,
            "password_file": name and folder / "accounts" / name / "password",
        }
        guest = Guest(MqttConfig(port=stopped_broker.port, **settings | changes), is_lasting)
        cleanup.callback(guest.client.disconnect)
        return guest

    return connect


def test_each_role_writes_only_what_it_should(secure, connect):
    def own(device):
        names = ("alert", "update", "open", "closed", "status", "health", "shown")
        return {discovery_topic(device, "acknowledge")} | {
            f"pibayes/{device}/{name}" for name in names
        }

    commands = {f"pibayes/kiosk-1/{name}" for name in ("ack", "standby", "feedback")}
    expected = {
        "kiosk-1": own("kiosk-1"),
        "三楼 A": own("三楼 A"),
        "li": commands,
        "desk": commands,
        "ha": {"pibayes/kiosk-1/ack", "homeassistant/status"},
    }
    topics = set().union(*expected.values(), own("li"))
    for name, allowed in expected.items():
        assert set(filter(connect(name).may_write, topics)) == allowed, name


def test_a_device_hears_only_what_is_its_own(secure, connect):
    device, carer = connect("kiosk-1"), connect("li")
    device.subscribe("#")
    assert connect("三楼 A").may_write("pibayes/三楼 A/alert")
    assert carer.may_write("pibayes/kiosk-1/ack")
    assert connect("ha").may_write("homeassistant/status")
    heard = [device.messages.get(timeout=30).topic for _ in range(2)]
    assert heard == ["pibayes/kiosk-1/ack", "homeassistant/status"]


def test_a_wearable_writes_only_its_own_topic_and_its_device_reads_it(
    secure, connect, stopped_broker
):
    own = "pibayes/三楼 A/in/belt-3"
    assert "--device" in secure.manage("add", "wearable", "belt-3", check=False).stderr
    for words in (("wearable", "b", "--device", "+"), ("carer", "b", "--device", "kiosk-1")):
        assert secure.manage("add", *words, check=False).returncode == 2
    assert own in secure.manage("add", "wearable", "belt-3", "--device", "三楼 A").stdout
    stopped_broker.stop()
    stopped_broker.start(secure.settings())
    belt, device = connect("belt-3"), connect("三楼 A")
    belt.subscribe("#")
    device.subscribe("pibayes/+/in/#")
    assert device.may_write("pibayes/三楼 A/alert")
    others = ["in/belt-4", "in/belt-3/more", "ack", "standby", "alert", "events"]
    topics = [*(f"pibayes/三楼 A/{name}" for name in others), "pibayes/kiosk-1/in/belt-3", own]
    assert list(filter(belt.may_write, topics)) == [own]
    assert device.messages.get(timeout=30).topic == own
    assert not device.may_write(own) and not connect("li").may_write(own)
    assert belt.messages.empty()


def test_only_the_right_password_gets_in(secure, connect, stopped_broker):
    assert "refused the connection" in connect().failure
    assert "refused the connection" in connect("li", username="desk").failure
    kept = secure.folder / "kept"
    kept.write_bytes((secure.folder / "accounts/li/password").read_bytes())
    assert not connect("li", password_file=kept).failure
    for name in ACCOUNTS:
        secure.manage("remove", name)
    stopped_broker.stop()
    stopped_broker.start(secure.settings())
    assert "refused the connection" in connect("li", password_file=kept).failure


def test_secrets_are_private_and_names_are_checked(secure):
    for name in ("ca.key", "server.key", "passwords", "accounts/li/password"):
        assert not (secure.folder / name).stat().st_mode & 0o007
    if os.geteuid() == 0:
        assert {(secure.folder / name).owner() for name in ("acl", "passwords")} == {"mosquitto"}
    for name in ("li", "a/b", "+", "a:b", "a\nb"):
        assert secure.manage("add", "device", name, check=False).returncode == 2


def test_a_wearables_messages_do_not_each_rewrite_the_brokers_file(
    secure, connect, stopped_broker, tmp_path
):
    (settings := tmp_path / "conf.d").mkdir()
    (settings / "pibayes.conf").write_text("autosave_on_changes true\n", encoding="utf-8")
    secure.manage("add", "wearable", "belt", "--device", "kiosk-1")
    stopped_broker.stop()
    stopped_broker.start(
        f"{secure.settings()}\npersistence true\npersistence_location {tmp_path}/\n"
        f"include_dir {settings}"
    )
    service = connect("kiosk-1", is_lasting=True)
    service.subscribe("pibayes/kiosk-1/in/belt")
    belt = connect("belt")
    assert all(belt.may_write("pibayes/kiosk-1/in/belt") for _ in range(100))
    assert next(tmp_path.glob("mosquitto-*.log")).read_text(encoding="utf-8").count("Saving") < 10
    secure.manage("remove", "belt")
    assert [path.name for path in settings.iterdir()] == ["pibayes.conf"]


def test_certificates_are_verified(secure, connect, stopped_broker):
    assert "not trusted" in connect("li", ca_file=None).failure
    secure.manage("certificate", "broker.example")
    stopped_broker.stop()
    stopped_broker.start(secure.settings())
    assert "another name" in connect("li").failure


def test_a_certificate_from_the_future_points_to_the_clock(secure, connect, stopped_broker):
    Path(secure.folder, "index").touch()
    Path(secure.folder, "ca.cnf").write_text(
        "[ca]\ndefault_ca=c\n[c]\ndatabase=index\nnew_certs_dir=.\nserial=serial\n"
        "default_md=sha256\npolicy=p\ncopy_extensions=copy\n[p]\ncommonName=supplied\n",
        encoding="utf-8",
    )
    for command in (
        "req -new -key server.key -subj /CN=b -addext subjectAltName=IP:127.0.0.1 -out csr",
        "ca -batch -config ca.cnf -create_serial -cert ca.crt -keyfile ca.key -in csr "
        "-startdate 20990101000000Z -enddate 21000101000000Z -out server.crt",
    ):
        subprocess.run(["openssl", *command.split()], cwd=secure.folder, check=True)
    stopped_broker.stop()
    stopped_broker.start(secure.settings())
    assert "clock is probably behind" in connect("li").failure


def test_oversized_packets_never_arrive_and_block_nothing(broker, connect):
    listener, sender = (connect(tls=False) for _ in range(2))
    listener.subscribe("t")
    for _ in range(25):
        sender.may_write("t", bytes(MAX_PACKET_BYTES))
    sender.may_write("t", "small")
    assert listener.messages.get(timeout=30).payload == b"small"


def test_service_and_watch_work_through_it(tmp_path, secure, stopped_broker, launch, connect):
    sensors = [FALL_SENSOR | {"port": str(tmp_path / "unplugged")}]
    config = write_config(tmp_path, secure.login("kiosk-1", stopped_broker.port), sensors)
    service = launch(pibayes("run", config))
    watch = launch(pibayes("watch", config))
    watch.wait_for_output("(id ")
    alert_id = watch.output.split("(id ")[1].split(")")[0]
    connect("li").may_write("pibayes/kiosk-1/ack", f'{{"id": "{alert_id}", "by": "Li"}}')
    watch.wait_for_output("Li responded")
    password = (secure.folder / "accounts/kiosk-1/password").read_text(encoding="utf-8").strip()
    assert password not in service.log + watch.log
    assert "refused" not in service.log


def test_the_shipped_rules_pass_the_check(tmp_path, secure, stopped_broker, launch, connect):
    connect("desk").subscribe("pibayes/#")
    lifts = {"name": "lifts", "topic": "pibayes/kiosk-1/events", "models": ["lift-priority"]}
    config = write_config(tmp_path, secure.login("kiosk-1", stopped_broker.port), [lifts])
    check = launch(pibayes("check", config, "--test-alert"))
    assert check.process.wait(60) == 0, check.output
