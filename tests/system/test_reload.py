"""Sensors come, change and go in a running service, on pseudo-terminals with simulated falls."""

import gc
import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pibayes.base.errors import PibayesError
from pibayes.cli import main
from pibayes.commands.demo.signal import simulate_fall, to_csv
from pibayes.commands.reload import ask_to_reload
from pibayes.service.config import salvage_whereabouts
from pibayes.service.config.sources import SOURCE_KEYS, SourceKey
from pibayes.service.store.notes import Notes
from pibayes.sources import Source
from support.in_process import SteppedService
from support.kiosk import KIOSK_SENSOR
from support.models import door_model, save
from support.ports import free_port
from support.sensor import FakeSensor
from support.service import FALL_SENSOR, pibayes, write_config

FALL = to_csv(simulate_fall(rate_hz=50).readings, header=False).splitlines(keepends=True)
JUST_FALLEN = 50 * 87 // 10
"""Lines up to a second after the impact, which is too soon for an alert."""


class Site:
    def __init__(self, folder, broker, cleanup):
        self.folder, self._mqtt, self._cleanup = folder, {"port": broker.port}, cleanup
        self.ports = {}
        self.service = None

    def belt(self, name, port=None, **keys):
        port = port or name
        if port not in self.ports:
            self.ports[port] = FakeSensor(self.folder / port).plug_in()
            self._cleanup.callback(self.ports[port].unplug)
        return FALL_SENSOR | {"name": name, "port": port} | keys

    def write(self, *sensors, extra="", **top):
        self.config = write_config(self.folder, self._mqtt, sensors, **top)
        with self.config.open("a", encoding="utf-8") as file:
            file.write(extra)

    def start(self, *sensors, **top):
        if self.service:
            self.service.stop()
        self.write(*sensors, **top)
        self.service = SteppedService(self.config, self.service and self.service.clock)
        self._cleanup.callback(self.service.stop)
        self.service.until(lambda: self.service.runtime.broker.is_connected)
        self.wait_until_connected()

    def reload(self, *sensors, **top):
        self.write(*sensors, **top)
        found = self.beside(ask_to_reload, self.folder / "state", self.config)
        self.wait_until_connected()
        return found

    def beside(self, function, *arguments):
        """Calls it on another thread, as a command would, while the loop turns."""
        with ThreadPoolExecutor() as pool:
            future = pool.submit(function, *arguments)
            self.service.until(future.done)
        return future.result()

    def command(self, name, *words):
        return self.beside(main, [name, str(self.config), *words])

    def ask(self, command, **fields):
        return self.service.runtime.commands[command](fields)

    def sensors(self):
        return self.ask("health")["sensors"]

    def problems(self):
        return " ".join(self.ask("health")["problems"])

    def wait_until_connected(self):
        ports = [
            s.config.name for s in self.service.runtime.sensors.all if s.config.source == "port"
        ]
        self.service.until(lambda: all(self.sensors()[name]["connected"] for name in ports))

    def send(self, name, lines, port=None):
        count = self.sensors()[name]["readings"] + len(lines)
        for start in range(0, len(lines), 20):
            self.ports[port or name].write(b"".join(lines[start : start + 20]))
            self.service.runtime.loop.run_ready()
        self.service.until(lambda: self.sensors()[name]["readings"] == count)

    def alerts(self, label):
        return sorted((alert.sensor, alert.wearer) for alert in self.service.open_alerts(label))

    def closing_cause(self, alert):
        return json.loads(self.service.alerts.store.find(alert.id).closing)["cause"]


@pytest.fixture
def site(tmp_path, broker, subscriber, cleanup):
    return Site(tmp_path, broker, cleanup)


@pytest.fixture(params=["reload", "start"])
def apply(site, request):
    """A change must come to the same, whether it is reloaded or met at a restart."""
    return getattr(site, request.param)


def test_an_untouched_sensor_keeps_the_fall_that_is_in_progress(site, capsys):
    a = site.belt("a", wearer="Ann")
    site.start(a, site.belt("b"), site.belt("c"))
    site.send("a", FALL[:380])
    site.write(site.belt("b", place="Hall"), a, site.belt("d", wearer="Di"))
    assert site.command("reload") == 0
    assert (
        capsys.readouterr().out == "Sensors added: d.\nSensors changed: b.\nSensors removed: c.\n"
    )
    site.send("a", FALL[380:])
    assert site.alerts("fall") == [("a", "Ann")]
    assert list(site.sensors()) == ["b", "a", "d"]
    assert site.sensors()["a"]["readings"] == len(FALL)
    site.wait_until_connected()
    site.send("d", FALL)
    assert site.alerts("fall") == [("a", "Ann"), ("d", "Di")]
    assert site.command("reload") == 0
    assert capsys.readouterr().out == "No sensor has changed.\n"


@pytest.mark.parametrize("successors", [[], [{"wearer": "Bo"}]])
def test_the_last_signal_is_scored_for_the_last_wearer(site, successors):
    site.start(site.belt("a", wearer="Ann"), site.belt("b"))
    site.send("a", FALL[:JUST_FALLEN])
    assert site.alerts("fall") == []
    site.reload(site.belt("b"), *(site.belt("a", **keys) for keys in successors))
    site.service.pass_time(60)
    assert site.alerts("fall") == [("a", "Ann")]
    assert site.ask("signal", id=site.service.open_alerts("fall")[0].id)["signal"]


def test_a_removed_sensor_leaves_only_its_urgent_alerts(site, apply):
    a, b = site.belt("a", wearer="Ann"), site.belt("b", heartbeat_s=9000)
    site.start(a, b)
    site.send("a", FALL)
    site.service.pass_time(30)
    (silence,) = [each for each in site.service.open_alerts("equipment") if each.sensor == "a"]
    site.ask("standby", sensor="a", minutes=600)
    apply(b)
    assert site.closing_cause(silence) == "withdrawn"
    site.service.pass_time(120)
    assert [alert.label for alert in site.service.alerts.open if alert.sensor == "a"] == ["fall"]
    assert list(site.sensors()) == ["b"] and "Ann" not in site.problems()
    apply(a, b)
    assert site.sensors()["a"]["standby_until"] is None


def test_a_new_wearer_inherits_nothing_but_a_new_place_keeps_all(site, apply):
    site.start(site.belt("a", wearer="Ann"))
    site.service.pass_time(30)
    (silence,) = site.service.open_alerts("equipment")
    site.ask("standby", minutes=600)
    apply(site.belt("a", wearer="Ann", place="Hall"))
    assert site.sensors()["a"]["standby_until"]
    assert site.service.open_alerts("equipment") == [silence]
    assert site.ask("health")["state"] != "ok"
    apply(site.belt("a", wearer="Bo", place="Hall"))
    assert site.sensors()["a"]["standby_until"] is None
    assert site.closing_cause(silence) == "withdrawn"
    site.service.pass_time(30)
    assert site.alerts("equipment") == [("a", "Bo")]


def test_a_new_wearer_cannot_cancel_the_last_ones_fall(site):
    site.start(site.belt("a", wearer="Ann"))
    site.send("a", FALL)
    site.reload(site.belt("a", wearer="Bo"))
    site.ports["a"].write(b"cancel\n")
    site.send("a", FALL[:5])
    assert site.alerts("fall") == [("a", "Ann")]


def test_two_sensors_swap_ports(site):
    site.start(site.belt("a", "one"), site.belt("b", "two"))
    site.reload(site.belt("a", "two"), site.belt("b", "one"))
    site.send("a", FALL, "two")
    assert site.alerts("fall") == [("a", None)]
    assert site.service.open_alerts("equipment") == []


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("name = “b”", "not valid TOML"),
        ('name = "b"\nprot = "b"', 'unknown key "prot"'),
        ('name = "b"\nport = "b"\nmodels = ["none.json"]', "none.json"),
        ('name = "b"\nport = "b"\nmodels = ["fall-risk"]', "one walk test"),
    ],
)
def test_a_wrong_file_changes_nothing_until_it_is_mended(site, capsys, mistake, cause):
    a = KIOSK_SENSOR | site.belt("a", models=KIOSK_SENSOR["models"])
    site.start(a, site.belt("c"))
    site.write(a, extra=f"[[sensor]]\n{mistake}\n")
    assert site.command("reload") == 2
    for text in (capsys.readouterr().err, site.problems()):
        assert "changed nothing" in text and cause in text
    site.send("c", FALL)
    assert site.alerts("fall") == [("c", None)]
    assert site.command("ack", "--all") == 0
    assert site.alerts("fall") == []
    assert site.reload(a).removed == ["c"]
    assert "changed nothing" not in site.problems()


def test_other_keys_are_named_until_a_restart_or_until_they_are_put_back(site, capsys):
    site.start(site.belt("a"))
    site.write(site.belt("a"), site.belt("b"), timezone="Asia/Shanghai", extra="[gpio]\nled = 5\n")
    assert site.command("reload") == 0
    for text in (capsys.readouterr().err, site.problems()):
        assert "A change to timezone, gpio takes effect only" in text
    assert list(site.sensors()) == ["a", "b"]
    site.reload(site.belt("a"))
    assert "restart" not in site.problems()
    site.write(site.belt("a"), state_dir="elsewhere")
    assert site.command("reload") == 2
    assert '"state_dir", restart' in capsys.readouterr().err


def test_a_wrong_file_as_notepad_saves_it_still_finds_the_service(tmp_path):
    path = tmp_path / "pibayes.toml"
    path.write_bytes('\ufeffstate_dir = "s" # here\r\n language="ZH"\r\nname = “b”\r\n'.encode())
    assert salvage_whereabouts(path) == (tmp_path / "s", "zh")


def test_a_copy_of_the_file_is_not_mistaken_for_it(site):
    site.start(site.belt("a"))
    with pytest.raises(PibayesError, match="runs from another file"):
        site.beside(ask_to_reload, site.folder / "state", site.folder / "copy.toml")


def test_check_says_that_the_file_is_not_loaded_and_loads_nothing(site, capsys, monkeypatch):
    monkeypatch.setattr("pibayes.commands.check.service.LISTEN_S", 0.01)
    site.start(site.belt("a"))
    site.command("check")
    assert "differs" not in capsys.readouterr().out
    site.write(site.belt("a", wearer="Ann"), home_assistant=False)
    assert site.command("check") == 2
    said = capsys.readouterr().out
    assert "Sensors changed: a. Run: pibayes reload" in said and "home_assistant" in said
    assert site.service.runtime.sensors.all[0].config.wearer is None


def test_models_review_and_drift_follow(site):
    door = site.belt("door", columns=["t", "door", "load"], models=["door.json"])
    save(door_model(), site.folder / "door.json")
    site.start(site.belt("a"), extra=(page := f"[kiosk]\nport = {free_port()}\n"))
    site.reload(door | {"place": "Lift A"}, extra=page)
    assert site.ask("page_state")["place"] == "Lift A"
    assert [each["sensor"] for each in site.ask("page_overview")["drift"]] == ["door"]
    assert site.ask("mark", verdict="missed")["sensor"] == "door"

    save(door_model() | {"name": "installed"}, site.folder / "new.json")
    assert site.command("install-model", str(site.folder / "new.json")) == 0
    assert site.reload(door, extra=page).changed == ["door"]
    assert [model["name"] for model in site.ask("health")["models"]] == ["installed"]

    save(door_model() | {"name": "replaced"}, site.folder / "door.json")
    assert site.reload(door, extra=page).changed == ["door"]
    assert [model["name"] for model in site.ask("health")["models"]] == ["replaced"]


def test_the_repair_queue_comes_and_goes_with_its_sensor(site, subscriber, apply):
    lifts = site.belt("lifts", models=["lift-priority"], columns=["unit", "reported", "symptom"])

    def wait_for_count(count):
        def latest():
            return [each["count"] for each in subscriber.payloads("queue")[-1:]]

        site.service.until(lambda: latest() == [count])

    site.start(site.belt("a"))
    site.reload(site.belt("a"), lifts)
    site.ask("report", unit="Lift 1", symptom="door")
    wait_for_count(1)
    apply(site.belt("a"))
    wait_for_count(0)
    assert "report" not in site.service.runtime.commands
    site.reload(lifts)
    wait_for_count(1)
    assert len(site.service.open_alerts()) == 1


def test_only_a_removed_sensors_session_is_ended(site, subscriber, apply):
    save(door_model(), site.folder / "door.json")
    keys = {"columns": ["t", "door", "load"], "models": ["door.json"]}
    front, back = (keys | {"name": name, "topic": f"doors/{name}"} for name in ("front", "back"))
    site.start(front, back)
    site.service.until(lambda: all(each["connected"] for each in site.sensors().values()))
    apply(front | {"place": "Hall"})

    def has_ended():
        site.service.pass_time(15)
        return len(Notes(site.service.runtime.database).read("sessions")["ids"]) == 1

    site.service.until(has_ended)
    site.service.stop()
    for t, name in enumerate(("back", "front")):
        subscriber.client.publish(f"doors/{name}", f"{t},open,high", 1).wait_for_publish()
    site.start(back, front)
    site.service.until(lambda: site.sensors()["front"]["readings"])
    site.service.until(lambda: site.sensors()["back"]["connected"])
    assert site.sensors()["back"]["readings"] == 0


def test_a_topic_that_may_be_forbidden_is_doubted_only_while_it_is_read(site, broker):
    (site.folder / "acl").write_text("topic readwrite pibayes/#\ntopic readwrite homeassistant/#\n")
    broker.stop()
    broker.start(f"allow_anonymous true\nacl_file {site.folder / 'acl'}")
    site.start(site.belt("a"))
    site.reload(site.belt("a"), FALL_SENSOR | {"topic": "ward/phone"})
    site.service.pass_time(2)
    assert "Nothing has ever come on ward/phone" in site.problems()
    site.reload(site.belt("a"))
    site.service.pass_time(2)
    assert "ward/phone" not in site.problems()


def test_the_walk_test_comes_moves_and_goes(site):
    walks = {key: KIOSK_SENSOR[key] for key in ("models", "course_m")}
    site.start(site.belt("a"))
    site.reload(site.belt("a"), site.belt("b", **walks))
    visit = site.ask("visit_start")["visit"]
    site.reload(site.belt("c"), site.belt("b", **walks))
    assert site.ask("visit_state")["phase"] == "testing"
    site.service.pass_time(200)
    site.reload(site.belt("c", **walks | {"course_m": 6}), site.belt("b"))
    state = site.ask("visit_state")
    assert (state["phase"], state["visit"], state["course_m"]) == ("retry", visit, 6)
    site.reload(site.belt("b"))
    assert "visit_start" not in site.service.runtime.commands
    site.service.pass_time(300)
    assert "error" not in site.problems()


class Unanswered(Source):
    """Its first try never ends."""

    def is_stopped(self):
        return True

    def _start_reading(self):
        pass


def test_a_reload_waits_for_no_first_try(site, monkeypatch):
    monkeypatch.setitem(SOURCE_KEYS, "radio", SourceKey(f"{__name__}:Unanswered", r"\d+"))
    site.start(site.belt("a"))
    # A second for each would outlast the test's patience.
    radios = [FALL_SENSOR | {"name": f"r{number}", "radio": str(number)} for number in range(60)]
    assert len(site.reload(site.belt("a"), *radios).added) == 60


def test_repeated_reloads_leave_nothing_behind(site):
    def holdings():
        site.service.pass_time(300)
        gc.collect()
        kinds = [type(each).__name__ for each in gc.get_objects()]
        objects = [kinds.count(name) for name in ("Sensor", "Pipeline", "Screen")]
        return [threading.active_count(), len(list(Path("/proc/self/fd").iterdir())), *objects]

    def come_and_go():
        events = {"name": "lifts", "models": ["lift-priority"], "topic": "pibayes/kiosk-1/events"}
        phone = FALL_SENSOR | {"name": "phone", "topic": "pibayes/kiosk-1/in/phone"}
        site.reload(site.belt("a"), site.belt("b", models=KIOSK_SENSOR["models"]), events, phone)
        site.send("b", FALL[:100])
        site.reload(site.belt("a"))

    site.start(site.belt("a"))
    come_and_go()
    before = holdings()
    for _ in range(4):
        come_and_go()
    site.service.until(
        lambda: all(now <= then for now, then in zip(holdings(), before, strict=True)),
        lambda: f"{holdings()} after {before}",
    )
    assert len(site.service.runtime.sensors.all) == 1


def test_sighup_reloads(site, launch, subscriber):
    site.write(site.belt("a"))
    service = launch(pibayes("run", site.config))
    subscriber.wait_for_status("online")
    site.write(site.belt("b"))
    service.process.send_signal(signal.SIGHUP)
    service.wait_for_log("The configuration was reloaded. Sensors added: b. Sensors removed: a.")
    subscriber.wait_for_latest("health", lambda health: list(health["sensors"]) == ["b"])
    site.write(site.belt("a"))
    service.process.send_signal(signal.SIGHUP)
    assert service.terminate() == 0


def test_away_outlasts_a_change_of_place_but_not_of_wearer(site, apply):
    def is_away():
        return site.service.runtime.commands["health"]({})["sensors"]["a"]["away"]

    site.start(site.belt("a", wearer="Ann"))
    site.service.runtime.commands["standby"]({"sensor": "a", "away": True})
    apply(site.belt("a", wearer="Ann", place="Room 2"))
    assert is_away()
    apply(site.belt("a", wearer="Bo", place="Room 2"))
    assert not is_away()
