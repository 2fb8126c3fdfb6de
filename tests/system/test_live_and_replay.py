"""For every kind, the same bytes give the same results live as in `replay`."""

import json
import random
from datetime import datetime, timedelta

import pytest

from pibayes import load_model
from pibayes.cli import main
from pibayes.commands.demo import gait, signal
from pibayes.kinds import KIND_NAMES
from support.in_process import SteppedService
from support.models import door_model, save
from support.service import FALL_SENSOR, stored_alerts, write_config

ALERT_FIELDS = ("label", "probability", "severity", "reasons", "features", "t", "unit", "reported")


def told(alert):
    return {key: alert.get(key) for key in ALERT_FIELDS}


class BothWays:
    def __init__(self, folder, broker, sensor, cleanup, capsys):
        self.folder = folder
        self._broker, self._sensor, self._cleanup, self._capsys = broker, sensor, cleanup, capsys

    def start(self, **keys):
        table = keys | {"name": "s", "port": str(self._sensor.path)}
        self._config = write_config(self.folder, {"port": self._broker.port}, [table])
        self._service = SteppedService(self._config)
        self._cleanup.callback(self._service.stop)
        self._service.until(lambda: self._counters()["connected"])

    def ask(self, command):
        return self._service.runtime.commands[command]({})

    def send(self, csv):
        """In pieces that end in mid-line, as a port gives them. The header is left out."""
        _, _, data = csv.partition(b"\n")
        for start in range(0, len(data), 997):
            self._sensor.write(data[start : start + 997])
            self._service.runtime.loop.run_ready()
        self._service.until(lambda: self._counters()["readings"] == data.count(b"\n"))

    def replay(self, model, csv, *options):
        (self.folder / "file.csv").write_bytes(csv)
        self._capsys.readouterr()
        assert main(["replay", model, str(self.folder / "file.csv"), *options]) == 0
        return [json.loads(line) for line in self._capsys.readouterr().out.splitlines()]

    def agreed_alerts(self, model, csv, **keys):
        self.start(**keys | {"models": [model]})
        self.send(csv)
        self._service.stop()
        live = [alert for alert in stored_alerts(self._config) if alert["model"]]
        lines = self.replay(model, csv)
        replayed = [line | {"probability": line["probabilities"][line["label"]]} for line in lines]
        assert list(map(told, live)) == list(map(told, replayed))
        return live

    def _counters(self):
        return self.ask("health")["sensors"]["s"]


def table(both):
    chance, model = random.Random(1), str(save(door_model(), both.folder / "m.json"))
    rows = [
        f"{chance.choice(['open', 'shut'])},{chance.choice(['high', 'low'])}" for _ in range(60)
    ]
    csv = "\n".join(["door,load", *rows, ""]).encode()
    assert 0 < len(both.agreed_alerts(model, csv, columns=["door", "load"])) < len(rows)


def falls(both):
    """The signal stops a second after the last fall, so that only a flush can find it."""
    first = [signal.walking(5), signal.falling(), signal.lying(12), signal.standing_up()]
    wearer = signal.simulate([*first, signal.walking(5), signal.falling(), signal.lying(1)])
    alerts = both.agreed_alerts("fall", wearer.to_csv(), **FALL_SENSOR)
    assert [alert["t"] for alert in alerts] == pytest.approx(wearer.impacts_s, abs=0.1)


def walks(both):
    """Live, a walk is scored within a visit, whose alert says nothing of the visitor."""
    csv = gait.simulate_walk(course_m=4, speed_m_s=0.6).to_csv()
    both.start(**FALL_SENSOR | {"models": ["fall-risk"], "course_m": 4})
    both.ask("visit_start")
    both.send(csv)
    (visit,) = both.ask("visits")["visits"]
    (line,) = both.replay("fall-risk", csv, "--all", "--course-m", "4")
    measured = {name: v for name, v in line["features"].items() if isinstance(v, int | float)}
    assert measured["speed_m_s"] == pytest.approx(0.6, rel=0.2)
    assert measured.items() <= visit["measures"].items()
    assert visit["probability"] == line["probabilities"][load_model("fall-risk").alert_label]


def outages(both):
    chance, at, rows = random.Random(1), datetime(2026, 3, 1, 8), []
    for number in range(40):
        at += timedelta(hours=chance.randrange(1, 60))
        symptom = "passenger trapped" if number == 20 else chance.choice(["door", "motor", "noise"])
        restored = (at + timedelta(hours=chance.randrange(1, 90))).isoformat() if number % 5 else ""
        rows.append(f"{chance.choice('ABC')},{at.isoformat()},{symptom},{restored}")
    csv = "\n".join(["unit,reported,symptom,restored", *rows, ""]).encode()
    alerts = both.agreed_alerts("lift-priority", csv)
    assert (len(alerts), alerts[20]["severity"]) == (40, "urgent")


CASES = {case.__name__: case for case in (table, falls, walks, outages)}


@pytest.mark.parametrize("kind", KIND_NAMES)
def test_live_and_replay_agree(kind, tmp_path, broker, sensor, cleanup, capsys):
    CASES[kind](BothWays(tmp_path, broker, sensor, cleanup, capsys))
