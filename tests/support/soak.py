"""Drives the real service with simulated falls while breaking things around it."""

import json
import random
import re
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from pibayes.base.errors import PibayesError
from pibayes.commands.demo import signal as moves
from pibayes.service.control import ask
from support.broker import Broker, Subscriber
from support.relay import Relay
from support.sensor import FakeSensor
from support.service import FALL_SENSOR, Program, pibayes, stored_alerts, write_config
from support.waiting import wait_for
from support.web_hook import WebHook

FAULTS = (
    *("kill the service", "kill the broker", "cut the connection", "unplug", "garbage"),
    *("drop out", "start a twin", "kill the watcher", "refuse notices"),
)
RATE_HZ = 100
FALL_EVERY_S = 15
IMPACT_S = 7.7


def line_endings(simulated):
    """Each line less its time, so that the same movement can be sent again later."""
    axes = np.array([simulated.readings[name] for name in ("ax", "ay", "az")]).T
    return [b",%.3f,%.3f,%.3f\n" % tuple(row) for row in axes.tolist()]


class Rig(ExitStack):
    """The service, its sensor and broker, a watcher with a phone, and a carer."""

    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        self.broker = Broker(folder).start()
        self.callback(self.broker.close)
        self.relay = Relay(self.broker.port)
        self.callback(self.relay.close)
        self.sensor = FakeSensor(folder / "sensor").plug_in()
        self.callback(self.sensor.unplug)
        self.carer = Subscriber(self.broker)
        self.carer.client.reconnect_delay_set(1, 1)
        self.callback(self.carer.close)
        waist = FALL_SENSOR | {"port": str(self.sensor.path)}
        self.config = write_config(folder, {"port": self.relay.port}, [waist])
        self.samples_sent = 0
        self.logs = []
        self.start_service()
        self.callback(lambda: self.service.kill())
        self.phone = WebHook()
        self.callback(self.phone.close)
        (folder / "urls").write_text(f"json://{self.phone.address}", encoding="utf-8")
        self.watch_config = folder / "watch.toml"
        self.watch_config.write_text(
            f'state_dir = "watch"\nmqtt.port = {self.broker.port}\nnotify.urls_file = "urls"',
            encoding="utf-8",
        )
        self.start_watcher()
        self.callback(lambda: self.watcher.kill())

    def launch(self, *words):
        self.logs.append(Program(pibayes(*words), self._folder / f"program-{len(self.logs)}"))
        return self.logs[-1]

    def start_watcher(self):
        self.watcher = self.launch("watch", self.watch_config)
        self.watcher.wait_for_log("Watching")

    def visit_as_twin(self):
        """A second device with the same name and an empty database comes, and dies."""
        (home := self._folder / f"twin-{len(self.logs)}").mkdir()
        waist = FALL_SENSOR | {"port": str(home / "unplugged")}
        twin = self.launch("run", write_config(home, {"port": self.broker.port}, [waist]))
        try:
            twin.wait_for_log("Another device uses the same name")
        finally:
            twin.kill()

    def told_closed(self):
        """The ids that the phone, or a watcher's own screen, has been told are closed."""
        lines = [f"[{body['title']}] {body['message']}" for body in self.phone.accepted]
        lines += [program.output for program in self.logs]
        return set(re.findall(r"\[CLOSED: [^]]*\] [^\n]*?\(id (\w+)\)", "\n".join(lines)))

    def open_in_watcher(self):
        return {alert["id"] for alert in ask(self._folder / "watch", "open")["alerts"]}

    def start_service(self):
        self.service = self.launch("run", self.config)
        self.wait_for_port(True)

    def health(self):
        with suppress(PibayesError):
            return ask(self._folder / "state", "health")

    def wait_for_port(self, is_open):
        def is_so():
            return (health := self.health()) and health["sensors"]["waist"]["connected"] == is_open

        wait_for(is_so, lambda: self.service.log)

    def wait_for_link(self):
        def is_linked():
            return "MQTT" not in str(self.health()["problems"]) and self.carer.client.is_connected()

        wait_for(is_linked, self.health)

    def send(self, endings):
        first, self.samples_sent = self.samples_sent, self.samples_sent + len(endings)
        lines = (b"%.2f%s" % (n / RATE_HZ, ending) for n, ending in enumerate(endings, first))
        self.sensor.write(b"".join(lines))

    def acknowledge(self, alert_id):
        self.carer.client.publish("pibayes/kiosk-1/ack", json.dumps({"id": alert_id}), qos=1)

    def heard(self):
        return [alert for alert in self.carer.payloads("alert") if alert["label"] == "fall"]

    def stored(self):
        return [alert for alert in stored_alerts(self.config) if alert["label"] == "fall"]

    def resident_kb(self):
        status = Path(f"/proc/{self.service.process.pid}/status").read_text(encoding="ascii")
        return int(status.split("VmRSS:")[1].split()[0])

    def inflict(self, fault, chance):
        if fault == "kill the service":
            self.service.kill()
            self.start_service()
        elif fault == "kill the broker":
            self.broker.stop()
            self.broker.start()
        elif fault == "cut the connection":
            self.relay.cut()
        elif fault == "unplug":
            self.sensor.unplug()
            self.wait_for_port(False)
            self.sensor.plug_in()
            self.wait_for_port(True)
        elif fault == "start a twin":
            self.visit_as_twin()
        elif fault == "kill the watcher":
            self.watcher.kill()
            self.start_watcher()
        elif fault == "refuse notices":
            self.phone.status = 503 if self.phone.status == 200 else 200
        elif fault == "garbage":
            self.sensor.write(chance.randbytes(chance.randrange(1, 9000)) + b"\n")


def soak_alerts(folder, alert_count, fault_count, seed, *, wait_for_repeats):
    """Returns counts to report, and fails if an alert is lost, doubled or wrongly called closed."""
    chance = random.Random(seed)
    fall = line_endings(moves.simulate_fall(rate_hz=RATE_HZ))[: FALL_EVERY_S * RATE_HZ]
    plan = [FAULTS[number % len(FAULTS)] for number in range(fault_count)]
    chance.shuffle(plan)
    due = dict(zip(chance.sample(range(alert_count), fault_count), plan, strict=True))
    with Rig(folder) as rig:
        must_alert, acknowledged, seen = set(), set(), 0
        number = 0
        while number < alert_count or len(rig.stored()) < alert_count:
            fault = due.get(number)
            if fault in ("kill the service", "unplug"):
                # Readings still in the port die with it, so strike around the moment of the alert.
                rig.sensor.wait_until_read()
                wait_for(
                    lambda: must_alert <= set(map(_fall_number, rig.stored())), "a fall was missed"
                )
                rig.send(fall[: chance.randrange(1030, 1200)])
                rig.samples_sent = (number + 1) * len(fall)
            elif fault == "drop out":
                first = round((IMPACT_S - chance.random()) * RATE_HZ)
                rig.send(fall[:first])
                rig.samples_sent += RATE_HZ
                rig.send(fall[first + RATE_HZ :])
                must_alert.add(number)
            else:
                rig.send(fall)
                must_alert.add(number)
            if fault:
                time.sleep(chance.uniform(0, 0.01))
                rig.inflict(fault, chance)
                if chance.random() < 0.5:
                    rig.wait_for_link()
            messages = rig.carer.on("alert")[seen:]
            seen += len(messages)
            for alert_id in (json.loads(message.payload)["id"] for message in messages):
                if alert_id not in acknowledged and chance.random() < 0.7:
                    acknowledged.add(alert_id)
                    rig.acknowledge(alert_id)
            number += 1
        wait_for(lambda: must_alert <= set(map(_fall_number, rig.stored())), "a fall was missed")
        if not wait_for_repeats:
            rig.wait_for_link()
            rig.relay.cut()
        stored = {alert["id"]: alert for alert in rig.stored()}
        wait_for(lambda: stored.keys() <= {a["id"] for a in rig.heard()}, "an alert was lost", 90)
        stored = {alert["id"]: alert for alert in rig.stored()}
        heard = rig.heard()
        for alert in heard:  # A fall's state moves on after it is first sent.
            kept = stored.get(alert["id"], {})
            assert alert | {"state": None} == kept | {"state": None}, "sent but not stored"
        ids = defaultdict(set)
        for alert in stored.values():
            ids[_fall_number(alert)].add(alert["id"])
        assert all(len(own) == 1 for own in ids.values()), "a fall has two ids"
        unanswered, told_closed = stored.keys() - acknowledged, rig.told_closed()
        assert not told_closed & unanswered, "a phone was told that an unanswered fall had closed"
        if not wait_for_repeats:
            rig.wait_for_link()
            rig.relay.cut()
        wait_for(lambda: unanswered <= rig.open_in_watcher(), "the watcher forgot a fall", 90)
        assert not any("Traceback" in program.log for program in rig.logs)
    counts = {"falls sent": number, "stored": len(stored), "deliveries": len(heard)}
    counts |= {"unanswered": len(unanswered), "told closed": len(told_closed)}
    return counts | {"phone messages": len(rig.phone.accepted)} | Counter(plan)


def soak_memory(folder, hours):
    """The service's resident kB after each hour of signal, with a fall every ten minutes."""
    daily_life = line_endings(moves.simulate_daily_life(rate_hz=RATE_HZ))
    fall = line_endings(moves.simulate_fall(rate_hz=RATE_HZ))
    ten_minutes = (fall + daily_life * 30)[: 600 * RATE_HZ]
    sizes_kb = []
    with Rig(folder) as rig:
        rig.wait_for_link()
        for step in range(1, hours * 6 + 1):
            rig.send(ten_minutes)
            wait_for(lambda step=step: len({a["id"] for a in rig.heard()}) >= step, "no alert")
            rig.acknowledge(rig.heard()[-1]["id"])
            if step % 6 == 0:
                sizes_kb.append(rig.resident_kb())
    return sizes_kb


def _fall_number(alert):
    return int(alert["t"] // FALL_EVERY_S)
