"""Wearers' entities through a real Mosquitto with the first release's `device` role.

A subscriber stands in for Home Assistant, and the signals are simulated.
"""

import json
from pathlib import Path

import jinja2
import pytest

from pibayes.alerts.alert import Change, Event
from pibayes.cli import main
from pibayes.commands.demo.signal import falling, lying, simulate, standing
from pibayes.outlets.home_assistant import node_id
from pibayes.outlets.home_assistant_wearers import WearerEntities
from pibayes.service.parts import Services
from support.in_process import SteppedService
from support.service import FALL_SENSOR, write_config
from support.waiting import wait_for

DEVICE, WANG, ODD = "一楼", "王阿姨", "{{ 7*7 }} +/# O'Neil"
ROLE = Path(__file__).parents[1] / "stored/format-1/device.acl"


class Home:
    def __init__(self, folder, broker, subscribe, cleanup):
        self.folder, self.broker, self._subscribe = folder, broker, subscribe
        self.service = None
        rules = ROLE.read_text(encoding="utf-8").format(name=DEVICE, node_id=node_id(DEVICE))
        (folder / "acl").write_text(f"topic read #\nuser {DEVICE}\n{rules}", encoding="utf-8")
        (folder / "password").write_bytes(b"unchecked")
        self.start_broker()
        cleanup.callback(lambda: self.service.stop())

    def start_broker(self):
        self.broker.start(f"allow_anonymous true\nacl_file {self.folder}/acl")
        self.subscriber = self._subscribe()
        self.subscriber.client.subscribe("homeassistant/#")

    def write(self, wearers):
        mqtt = {"port": self.broker.port, "username": DEVICE, "password_file": "password"}
        sensors = [
            FALL_SENSOR | {"name": name, "topic": f"pibayes/{DEVICE}/in/{name}", "wearer": wearer}
            for name, wearer in wearers.items()
        ]
        self.config = write_config(self.folder, mqtt, sensors, device=DEVICE)

    def start(self, **wearers):
        if self.service:
            self.service.stop()
        self.write(wearers)
        self.service = SteppedService(self.config, self.service and self.service.clock)
        sensors = self.service.runtime.sensors.all
        self.service.until(lambda: all(each.counters()["connected"] for each in sensors))
        self.wait_for_wearers(wearers.values())

    def wait_for_wearers(self, names):
        wanted = {(name, kind) for name in names for kind in ("fall", "trouble", "battery", "away")}
        self.service.until(lambda: self.entities().keys() == wanted, self.entities)

    def held(self):
        latest = {message.topic: message.payload for message in self.subscriber.messages[:]}
        return {topic: payload for topic, payload in latest.items() if payload}

    def entities(self):
        found = [json.loads(text) for topic, text in self.held().items() if "/config" in topic]
        return {
            (entry["device"]["name"], entry["unique_id"].rpartition(".")[2]): entry
            for entry in found
            if "via_device" in entry.get("device", ())
        }

    def shown(self, wearer, kind):
        entry = self.entities().get((wearer, kind))
        if not (entry and (payload := self.held().get(entry["state_topic"]))):
            return None
        value, known, attributes = (
            jinja2.Template(template).render(value_json=json.loads(payload))
            for template in (
                entry["value_template"],
                entry["availability"][1]["value_template"],
                entry["json_attributes_template"],
            )
        )
        return {"is": value if known == "online" else "unavailable", **json.loads(attributes)}

    def sees(self, wearer, kind, state, **attributes):
        wanted = {"is": state, **attributes}.items()
        self.service.until(
            lambda: wanted <= (self.shown(wearer, kind) or {}).items(),
            lambda: self.shown(wearer, kind),
        )

    def say(self, name, *lines):
        self.service.runtime.sensors.named(name).received(("\n".join(lines) + "\n").encode())

    def act(self, name, *movements):
        now_s = self.service.clock.elapsed_s
        signal = simulate(movements, rate_hz=50, seed=int(now_s), start_s=now_s)
        lines = signal.to_csv(header=False).decode().splitlines()
        for start in range(0, len(lines), 50):
            self.say(name, *lines[start : start + 50])
            self.service.pass_time(1)

    def ask(self, command, **fields):
        return self.service.runtime.commands[command](fields)


@pytest.fixture
def home(tmp_path, stopped_broker, subscribe, cleanup):
    return Home(tmp_path, stopped_broker, subscribe, cleanup)


def test_a_fall_is_told_apart_from_trouble_and_outlasts_restarts(home):
    home.start(a=WANG, b=ODD)
    for kind in ("fall", "trouble", "battery"):
        home.sees(WANG, kind, "unavailable")
    home.say("a", "battery 80")
    home.act("a", standing(3))
    home.sees(WANG, "fall", "OFF")
    home.act("a", falling(), lying(40))
    home.sees(WANG, "fall", "ON", label="fall", fall_state="still_down")
    home.sees(WANG, "trouble", "OFF")
    home.sees(WANG, "battery", "80")
    home.sees(ODD, "trouble", "ON")
    home.sees(ODD, "fall", "unavailable")
    assert "refused" not in str(home.ask("health")["problems"])

    home.broker.stop()
    home.start_broker()
    home.sees(WANG, "fall", "ON", fall_state="still_down")
    home.subscriber.messages.clear()
    home.start(a=WANG, b=ODD)
    home.sees(WANG, "fall", "ON", fall_state="still_down")
    home.ask("ack", id=home.shown(WANG, "fall")["id"], by="Li")
    home.sees(WANG, "fall", "unavailable")
    home.act("a", standing(3))
    home.sees(WANG, "fall", "OFF", id=None)


def test_two_sensors_in_turn_are_one_wearer(home):
    home.start(day=WANG, night=WANG)
    home.ask("standby", sensor="night", minutes=60)
    home.say("night", "battery 30")
    home.say("day", "battery 90")
    home.act("day", standing(32))
    for kind, state in {"fall": "OFF", "trouble": "OFF", "battery": "90", "away": "OFF"}.items():
        home.sees(WANG, kind, state)
    home.say("night", "help")
    home.sees(WANG, "fall", "ON", label="help")


def test_a_wearer_who_is_away_is_neither_safe_nor_trouble(home):
    home.start(a=WANG)
    home.act("a", standing(3))
    home.sees(WANG, "away", "OFF")
    home.ask("standby", sensor="a", away=True, by="Li")
    home.service.pass_time(60)
    for kind, state in {"away": "ON", "fall": "unavailable", "trouble": "unavailable"}.items():
        home.sees(WANG, kind, state)


def test_a_cancelled_fall_is_not_called_safe(home):
    home.start(a=WANG)
    home.act("a", standing(3), falling(), lying(6))
    home.sees(WANG, "fall", "ON")
    home.say("a", "cancel")
    home.sees(WANG, "fall", "unavailable")


def test_entities_go_with_their_wearer(home):
    home.start(a=WANG, b=ODD, c="Ann")
    wang = home.entities()[WANG, "fall"]["state_topic"]
    home.subscriber.messages.clear()
    home.write({"b": WANG, "c": "Bea"})
    home.service.runtime.request_reload()
    home.wait_for_wearers(["Bea"])
    home.service.until(lambda: sum(not m.payload for m in home.subscriber.messages) == 10)
    assert wang not in {
        message.topic for message in home.subscriber.messages if not message.payload
    }
    home.start(b=WANG)
    home.service.stop()
    assert main(["retire", str(home.config), DEVICE]) == 0
    wait_for(lambda: not home.held(), home.held)


def test_a_fall_does_not_wait_behind_200_wearers_entries(home):
    home.write({"a": WANG})
    home.service = service = SteppedService(home.config)
    service.until(lambda: service.runtime.broker.is_connected)
    one = service.runtime.report()
    sensors = {str(n): one["sensors"]["a"] | {"wearer": f"住户 {n}"} for n in range(200)}
    services = Services(
        service.config, service.runtime.loop, None, service.runtime.database, service.alerts,
        service.runtime.broker,
    )  # fmt: skip
    outlet = WearerEntities(services, node_id(DEVICE), sensors.keys)
    outlet.tell_health(one | {"sensors": sensors})
    alert = service.alerts.raise_alert(Event("fall", "urgent", "Fall", "7", wearer="住户 7"))
    outlet.tell(Change("opened", alert))
    messages = home.subscriber.messages
    service.until(lambda: len({m.topic for m in messages[:] if "_away/" in m.topic}) == 201)
    early = [m.topic.split("/")[0] for m in messages[:60] if alert.id.encode() in m.payload]
    assert {"pibayes", "homeassistant"} == set(early)
    assert max(len(message.payload) for message in messages) < 2000
