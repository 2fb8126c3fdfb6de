"""`make integration`: real Home Assistant and Node-RED, the real service and Mosquitto's roles.

All are on loopback. The signals are simulated and, as the service is a process, in real time.
"""

import itertools
import json
import os
import re
import signal
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from pibayes import load_model
from pibayes.commands.demo.signal import falling, lying, simulate, standing
from pibayes.service.control import ask
from support.broker import Broker, Subscriber
from support.models import door_model, save
from support.ports import free_port
from support.secure_broker import SecureSetup
from support.sensor import FakeSensor
from support.service import FALL_SENSOR, Program, command, pibayes, write_config
from support.waiting import wait_for

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ["SUBSCRIBERS"]).absolute()
DEVICE, WANG, ODD = "一楼", "王阿姨", "{{ 7*7 }} +/# O'Neil"
RELEASED = {"alarm", "alert", "open", "health", "online", "acknowledge"}
PATIENCE_S = 75


class Belt(FakeSensor):
    """Sends a second of signal each second: standing until it falls, and then lying."""

    def __init__(self, path):
        super().__init__(path)
        self.is_sending, self._lines, self._next = False, [], [[standing(600)]]
        self._seconds, self._done = 0, threading.Event()
        self._thread = threading.Thread(target=self._send)

    def __enter__(self):
        self.plug_in()
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()
        self.unplug()

    def fall(self):
        self._next.append([standing(3), falling(), lying(600)])

    def _send(self):
        while not self._done.wait(1):
            if not self.is_sending:
                continue
            while self._next:
                made = simulate(self._next.pop(0), rate_hz=50, seed=1, start_s=self._seconds)
                self._lines = made.to_csv(header=False).splitlines(keepends=True)
            self.write(b"".join(self._lines[:50]) + b"battery 80\n")
            self._lines, self._seconds = self._lines[50:], self._seconds + 1


class Site:
    def __init__(self, folder, cleanup):
        self.folder, self.cleanup, self._numbers = folder, cleanup, itertools.count()
        self._secure = secure = SecureSetup(folder / "accounts")
        for role, name in (("device", DEVICE), ("home-assistant", "ha"), ("carer", "li")):
            secure.manage("add", role, name)
        self.broker = Broker(folder)
        cleanup.callback(self.broker.close)
        self.start_broker()
        self.belts = {name: cleanup.enter_context(Belt(folder / name)) for name in "ab"}

    def start_broker(self):
        lines = self._secure.settings().splitlines()
        self.broker.start("\n".join(x for x in lines if not x.startswith(("certfile", "keyfile"))))

    def login(self, name):
        login = self._secure.login(name, self.broker.port)
        del login["ca_file"]
        return login

    def launch(self, *words):
        program = Program(words, self.folder / f"program-{next(self._numbers)}")
        self.cleanup.callback(program.kill)
        return program

    def configure(self, **wearers):
        sensors = [
            FALL_SENSOR | {"name": name, "port": name, "wearer": wearer, "place": "Room 101"}
            for name, wearer in wearers.items()
        ]
        self.config = write_config(self.folder, self.login(DEVICE), sensors, device=DEVICE)

    def start_service(self):
        self.service = self.launch(*pibayes("run", self.config))
        self.service.wait_for_log("Connected to the MQTT broker")

    def start_home_assistant(self):
        (self.folder / "ha").mkdir(exist_ok=True)
        self.home = self.launch(
            TOOLS / "home-assistant/bin/python", Path(__file__).with_name("run_home_assistant.py"),
            self.folder / "ha", free_port(), json.dumps(self.login("ha")),
        )  # fmt: skip

    def entities(self):
        changes = map(json.loads, self.home.output.split("\n")[:-1])
        latest = {(device, name): shown for device, name, shown in changes}
        return {key: shown for key, shown in latest.items() if shown}

    def until(self, condition):
        def why():
            return f"{self.entities()}\n{self.home.log}\n{self.service.log}"

        return wait_for(condition, why, PATIENCE_S)

    def sees(self, device, name, state, **attributes):
        wanted = {"is": state, **attributes}.items()
        self.until(lambda: wanted <= self.entities().get((device, name), {}).items())


@pytest.fixture
def site(tmp_path):
    with ExitStack() as cleanup:
        yield Site(tmp_path, cleanup)


def test_home_assistant(site):
    site.configure(a=WANG, b=ODD)
    site.start_service()
    site.start_home_assistant()
    site.belts["a"].is_sending = True
    site.sees(DEVICE, "online", "on")
    site.until(lambda: {name for device, name in site.entities() if device == DEVICE} == RELEASED)
    for name, state in {"fall": "off", "trouble": "off", "battery": "80", "away": "off"}.items():
        site.sees(WANG, name, state)

    # A silent sensor is trouble, and no fall.
    site.sees(ODD, "trouble", "on")
    site.sees(ODD, "fall", "unavailable")
    site.sees(DEVICE, "alarm", "on")
    site.sees(DEVICE, "health", "degraded")
    site.sees(WANG, "fall", "off")
    ask(site.folder / "state", "standby", sensor="b", away=True)
    site.sees(ODD, "away", "on")
    assert command("ack", site.config, "--all").returncode == 0
    site.sees(DEVICE, "alarm", "off")

    site.belts["a"].fall()
    site.sees(WANG, "fall", "on", label="fall", place="Room 101", fall_state=None)
    site.sees(DEVICE, "alarm", "on")
    site.sees(DEVICE, "open", "1")
    site.sees(WANG, "fall", "on", fall_state="still_down")
    site.sees(DEVICE, "alert", site.entities()[WANG, "fall"]["message"], wearer=WANG)
    site.sees(WANG, "trouble", "off")

    # Each of the three restarts while she is still on the floor.
    site.service.kill()
    site.sees(DEVICE, "online", "off")
    site.sees(WANG, "fall", "unavailable")
    site.start_service()
    site.sees(WANG, "fall", "on", fall_state="still_down")
    site.broker.stop()
    site.sees(WANG, "fall", "unavailable")
    site.start_broker()
    site.sees(WANG, "fall", "on", fall_state="still_down")
    site.home.terminate()
    first_log = site.home.log
    site.start_home_assistant()
    site.sees(WANG, "fall", "on", fall_state="still_down")

    password = Path(site.login("li")["password_file"]).read_text(encoding="utf-8").strip()
    carer = Subscriber(site.broker, ("li", password))
    site.cleanup.callback(carer.close)
    fall_id = site.entities()[WANG, "fall"]["id"]
    # The button does nothing in an alert's first seconds on show.
    site.until(lambda: site.home.process.send_signal(signal.SIGUSR1) or pause(carer.on("closed")))
    closing = carer.payloads("closed")[0]
    assert (closing["id"], closing["by"]) == (fall_id, "Home Assistant")
    site.sees(WANG, "fall", "off")
    site.sees(DEVICE, "open", "0")

    site.configure(a=WANG)
    assert command("reload", site.config).returncode == 0
    site.until(lambda: {device for device, _ in site.entities()} == {DEVICE, WANG})
    site.belts["a"].is_sending = False
    site.service.terminate()
    assert command("retire", site.config, DEVICE).returncode == 0
    site.until(lambda: not site.entities())
    assert not re.findall(r"(?m)^.*(?:mqtt\.(?!client)|template).*$", first_log + site.home.log)


def pause(result):
    threading.Event().wait(1)
    return result


def test_node_red(site):
    """The manual's two pieces of code, with only their paths moved, under a trial install."""
    bundle, root = site.folder / "bundle", site.folder / "root"
    for script, *options in (
        (ROOT / "deploy/make-bundle.sh", bundle, "--native"),
        (bundle / "install.sh", "--prefix", root),
    ):
        step = site.launch("env", f"PYTHON={sys.executable}", "bash", script, *options)
        assert step.process.wait(600) == 0, step.log
    manual = (ROOT / "docs/model-format.md").read_text(encoding="utf-8")
    setting, function = re.findall(r"(?s)```js\n(.*?)```", manual.partition("For Node-RED")[2])
    folder = site.folder / "node-red"
    folder.mkdir()
    (folder / "settings.js").write_text(
        f"""module.exports = {{
            uiHost: "127.0.0.1", uiPort: {free_port()}, httpAdminRoot: false,
            credentialSecret: false, flowFile: "flows.json", telemetry: {{ enabled: false }},
            {setting.replace("/opt/", f"{root}/opt/")}
        }};""",
        encoding="utf-8",
    )
    save(door_model(), model_path := site.folder / "model.json")
    row = {"door": "open", "load": "high"}
    read_model = {"type": "file in", "filename": str(model_path), "format": "utf8"}
    hand_over = f"msg.model = msg.payload; msg.payload = {json.dumps(row)}; return msg;"
    show = {"type": "function", "func": "node.log(`GOT ${JSON.stringify(msg.payload)}`);"}
    alerts = {"type": "mqtt in", "topic": "pibayes/+/alert", "datatype": "json", "broker": "broker"}
    answer = """msg.topic = `pibayes/${msg.payload.device}/ack`;
        msg.payload = { id: msg.payload.id, by: "Node-RED" }; return msg;"""
    flows = [
        {"id": "tab", "type": "tab"},
        {"id": "broker", "type": "mqtt-broker", "broker": "127.0.0.1", "port": site.broker.port},
        *chain(
            "score",
            {"type": "inject", "once": True, "props": []},
            read_model,
            {"type": "function", "func": hand_over},
            {"type": "function", "func": function},
            show,
        ),
        *chain(
            "answer",
            alerts,
            {"type": "function", "func": answer},
            {"type": "mqtt out", "qos": "1", "broker": "broker"},
        ),
    ]
    password = Path(site.login("li")["password_file"]).read_text(encoding="utf-8").strip()
    logins = {"broker": {"user": "li", "password": password}}
    (folder / "flows.json").write_text(json.dumps(flows), encoding="utf-8")
    (folder / "flows_cred.json").write_text(json.dumps(logins), encoding="utf-8")
    red = site.launch("node", TOOLS / "node-red/node_modules/node-red/red.js", "--userDir", folder)
    [scored] = wait_for(lambda: re.findall(r"GOT (.*)\n", red.output), lambda: red.output, 120)
    expected, scored = load_model(model_path).predict_one(row), json.loads(scored)
    assert expected.has_evidence and scored["label"] == expected.label
    assert scored["probabilities"] == pytest.approx(expected.probabilities, abs=1e-9)

    red.wait_for_output("Connected to broker")
    carer = Subscriber(site.broker, ("li", password))
    site.cleanup.callback(carer.close)
    site.configure(a=WANG)
    site.start_service()
    site.belts["a"].fall()
    site.belts["a"].is_sending = True
    fall = carer.wait_for_alerts(1)[0]
    closing = carer.wait_for_latest("closed", bool)
    assert (fall["label"], closing["id"], closing["by"]) == ("fall", fall["id"], "Node-RED")


def chain(name, *nodes):
    """Wires each node to the next."""
    return [
        {"id": f"{name}{number}", "z": "tab", "outputs": 1, **node}
        | {"wires": [[f"{name}{number + 1}"]] if node is not nodes[-1] else []}
        for number, node in enumerate(nodes)
    ]
