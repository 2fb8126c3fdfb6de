"""Discovery through a real Mosquitto. A subscriber stands in for Home Assistant."""

import json
import re

import jinja2
import pytest

from pibayes.alerts.alert import Event
from pibayes.outlets.home_assistant import node_id
from support.in_process import SteppedService


class Home:
    def __init__(self, service, subscriber):
        self.service, self.subscriber = service, subscriber

    def latest(self):
        return {message.topic: message.payload.decode() for message in self.subscriber.messages[:]}

    def entities(self):
        found = self.latest().items()
        return {t.split("/")[3]: json.loads(text) for t, text in found if t.endswith("/config")}

    def state(self, name):
        entity = self.entities()[name]
        value = self.latest()[entity["state_topic"]]
        template = jinja2.Template(entity["value_template"])
        return template.render(value_json=json.loads(value))

    def button_id(self):
        return json.loads(self.entities()["acknowledge"]["payload_press"])["id"]

    def show(self, severity):
        alert = self.service.alerts.raise_alert(Event("fall", severity, "Fall", place="{{ 7*7 }}"))
        self.service.until(lambda: alert.id in str(self.subscriber.payloads("shown")[-1]))
        return alert

    def wait_until_armed(self, alert):
        self.service.until(lambda: self.service.pass_time(0.1) or self.button_id() == alert.id)

    def press(self, button):
        self.subscriber.client.publish(button["command_topic"], button["payload_press"], qos=1)


@pytest.fixture
def start(configure, subscriber, cleanup):
    def start(**top):
        subscriber.client.subscribe("homeassistant/#", qos=1)
        service = SteppedService(configure(**top))
        cleanup.callback(service.stop)
        home = Home(service, subscriber)
        service.until(lambda: subscriber.on("health") and subscriber.on("open"))
        if top.get("home_assistant", True):
            service.until(lambda: len(home.entities()) == 6)
        return home

    return start


def test_entities_appear_and_follow_the_alert(start):
    home = start(device="一号 亭", language="zh")
    assert (home.state("alarm"), home.state("open")) == ("OFF", "0")
    home.service.until(lambda: home.state("health") == "ok")
    alert = home.show("urgent")
    assert (home.state("alarm"), home.state("alert")) == ("ON", alert.message)
    entities = home.entities()
    assert home.latest()[entities["alarm"]["availability_topic"]] == "online"
    assert entities["acknowledge"]["name"] == "确认警报"
    assert len({entity["unique_id"] for entity in entities.values()}) == 6
    assert "7*7" not in json.dumps(entities)


def test_button_closes_only_an_alert_that_was_on_show(start):
    home = start()
    first = home.show("urgent")
    home.wait_until_armed(first)
    button_as_seen = home.entities()["acknowledge"]
    assert button_as_seen["command_topic"] == "pibayes/kiosk-1/ack"
    second = home.show("urgent")
    home.service.pass_time(2.9)
    assert home.button_id() == "none"
    home.press(home.entities()["acknowledge"])
    home.press(button_as_seen)
    assert home.service.until(lambda: home.subscriber.payloads("closed"))[0]["id"] == first.id
    assert home.service.open_alerts() == [second]
    home.wait_until_armed(second)
    home.press(home.entities()["acknowledge"])
    home.service.until(lambda: home.state("alarm") == "OFF")


def test_entries_are_sent_again_when_home_assistant_starts(start):
    home = start()
    home.subscriber.messages.clear()
    home.subscriber.client.publish("homeassistant/status", "online", qos=1)
    home.service.until(lambda: home.service.pass_time(0.05) or len(home.entities()) == 6)


def test_can_be_turned_off(start):
    home = start(home_assistant=False)
    assert not home.entities() and not home.subscriber.on("shown")


def test_ids_are_safe_and_distinct():
    names = ["一号", "二号", "a b", "a.b", "a_b", "ab", node_id("a b").removeprefix("pibayes_")]
    assert len({node_id(name) for name in names}) == len(names)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]+", node_id(name)) for name in names)
    assert node_id("kiosk-1") == "pibayes-kiosk-1"
