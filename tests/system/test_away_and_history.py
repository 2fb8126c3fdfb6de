"""Outings, outcomes and erasing, on the real service with a stepped clock and simulated signal."""

import json
from datetime import timedelta

import pytest

from pibayes import PibayesError
from pibayes.alerts.alert import Event
from pibayes.alerts.tiles import after_falls, lift_tiles, wearer_tiles
from pibayes.commands.demo import signal as moves
from pibayes.features.review.export import gather_export
from support.in_process import SteppedService
from support.service import FALL_SENSOR, write_config

ANN = "Ann Zyxwv"
BELT = FALL_SENSOR | {"port": "absent", "wearer": ANN, "no_movement_hours": 0.1}
LIFTS = {"name": "lifts", "port": "lifts", "models": ["lift-priority"]}


class Home:
    def __init__(self, folder, broker):
        self._config = write_config(folder, {"port": broker.port}, [BELT, LIFTS])
        self._t, self.service = 0.0, SteppedService(self._config)

    def restart(self):
        self.service.stop()
        self.service = SteppedService(self._config, self.service.clock)

    def ask(self, command, **request):
        return self.service.runtime.commands[command](request)

    def say(self, data):
        self.service.runtime.sensors.named("waist").received(data)

    def send(self, *movements, step_s=1, rate_hz=50):
        """`step_s` of signal arrives at a time."""
        readings = moves.simulate(movements, rate_hz=rate_hz, start_s=self._t).readings
        self._t, size = readings["t"][-1] + 1 / rate_hz, step_s * rate_hz
        for start in range(0, len(readings["t"]), size):
            part = {name: column[start : start + size] for name, column in readings.items()}
            self.say(moves.to_csv(part, header=False))
            self.service.pass_time(1)

    def wait(self, seconds):
        self._t += seconds
        self.service.pass_time(seconds)

    def fall(self):
        self.send(moves.walking(8), moves.falling(), moves.lying(8))
        return self.service.open_alerts("fall")[0].id

    def call_for_help(self):
        self.say(b"help\n")
        return self.service.open_alerts("help")[0].id

    def leave(self):
        self.ask("standby", sensor="waist", away=True, by="Mei")

    @property
    def status(self):
        (tile,) = wearer_tiles("d", self.ask("health"), self.ask("open")["alerts"], True)
        return tile["status"]

    @property
    def labels(self):
        return [alert.label for alert in self.service.open_alerts() if alert.sensor == "waist"]

    @property
    def closed(self):
        return self.ask("history", wearer=ANN)["alerts"]


@pytest.fixture
def home(tmp_path, broker, cleanup):
    home = Home(tmp_path, broker)
    cleanup.callback(lambda: home.service.stop())
    return home


def test_away_withdraws_alerts_and_outlasts_a_week_and_a_restart(home):
    home.send(moves.lying(420), step_s=20)
    home.say(b"battery 9\n")
    home.wait(20)
    assert sorted(home.labels) == ["equipment", "equipment", "no_movement"]
    home.leave()
    assert [alert["closing"]["cause"] for alert in home.closed] == ["withdrawn"] * 3
    home.say(b"battery 5\n")
    home.restart()
    home.wait(7 * 86_400)
    assert (home.labels, home.status) == ([], "away")
    assert home.ask("health")["sensors"]["waist"]["problems"] == []
    home.ask("standby", sensor="waist", minutes=0)
    home.wait(11)
    assert (home.labels, home.status) == (["equipment"], "silent")


def test_only_steady_readings_after_a_silence_end_it(home):
    home.leave()
    home.send(moves.walking(60))
    home.wait(60)
    home.send(moves.walking(60), step_s=60)  # A backlog.
    home.wait(60)
    home.restart()
    assert home.status == "away"
    home.send(moves.walking(7))
    assert not home.ask("health")["sensors"]["waist"]["away"]


def test_a_sensor_on_a_table_is_back_only_once_it_is_worn(home):
    home.leave()
    home.send(moves.lying(1900), step_s=20, rate_hz=20)
    home.restart()
    home.wait(60)
    home.send(moves.lying(20), moves.walking(8), moves.standing(70))
    assert (home.labels, home.status) == ([], "away")
    home.send(moves.walking(45))
    assert not home.ask("health")["sensors"]["waist"]["away"]


def test_falls_and_calls_alert_while_away(home):
    home.leave()
    home.fall()
    home.call_for_help()
    assert (sorted(home.labels), home.status) == (["fall", "help"], "fallen")


@pytest.mark.parametrize(
    "fields", [{"away": "yes"}, {"away": True, "minutes": 5}, {"away": True, "sensor": "lifts"}]
)
def test_an_unclear_away_is_refused(home, fields):
    with pytest.raises(PibayesError):
        home.ask("standby", **fields)
    assert home.status != "away"


def test_a_mended_lift_keeps_its_tile(home):
    for unit in ("A1", "B2"):
        home.ask("report", unit=unit, symptom="door will not close")
    home.ask("restore", unit="A1")
    home.restart()
    lifts = lift_tiles("d", home.ask("queue"), True, home.ask("health"))
    assert [(lift["unit"], lift["status"]) for lift in lifts] == [
        ("B2", "fault"),
        ("A1", "unknown"),
    ]


def test_next_days_verdict_has_the_signal_and_survives_a_note(home):
    fall = home.fall()
    home.ask("ack", id=fall, by="Mei")
    home.wait(86_400)
    home.restart()
    home.ask("mark", id=fall, verdict="wrong", by="Mei")
    home.ask("mark", id=fall, verdict="right", by="Li")
    home.ask("mark", id=fall, verdict="note", note="bruised", by="Wu")
    outcome = next(alert["outcome"] for alert in home.closed if alert["id"] == fall)
    told = {"verdict": "right", "by": "Li", "note": "bruised"}
    assert (told | {"note_by": "Wu"}).items() <= outcome.items()
    (case,) = gather_export(home.service.config)["cases"]
    assert told.items() <= case.items() and len(case["signal"]["t"]) > 300
    assert ANN not in json.dumps(case)


def test_a_calls_outcome_teaches_nothing_and_is_confirmed_without_its_note(home, subscriber):
    call = home.call_for_help()
    home.ask("ack", id=call, by="Mei")
    home.ask("mark", id=call, verdict="right", note="felt dizzy", by="Mei")
    home.service.until(lambda: any(b"has_note" in each.payload for each in subscriber.on("open")))
    listing = json.loads(subscriber.on("open")[-1].payload)
    assert {"id": call, "verdict": "right", "has_note": True}.items() <= listing["outcomes"][
        0
    ].items()
    assert "dizzy" not in json.dumps(listing)
    assert home.ask("reviews")["count"] == 0


def test_history_pages_hold_each_closed_alert_once(home):
    alerts = home.service.alerts
    ids = [alerts.raise_alert(Event("test", "high", "x")).id for _ in range(61)]
    for alert_id in ids[1:]:
        alerts.acknowledge(alert_id, "Mei")
    first = home.ask("history")
    second = home.ask("history", before=str(first["next"]))
    assert [alert["id"] for alert in first["alerts"] + second["alerts"]] == ids[:0:-1]
    assert second["next"] is None and not home.closed
    with pytest.raises(PibayesError, match="before"):
        home.ask("history", before="9" * 30)


def test_a_forgotten_wearer_leaves_no_trace_and_others_stay(home):
    alerts, fall = home.service.alerts, home.fall()
    other = alerts.raise_alert(Event("help", "urgent", "x", wearer="Bob")).id
    home.ask("ack", id=other, by="Mei")
    home.ask("mark", id=fall, verdict="right", note="secret bruise")
    home.ask("mark", verdict="missed", note="secret slip")
    with pytest.raises(PibayesError, match="open alert"):
        home.ask("forget_wearer", wearer=ANN)
    for alert in home.service.open_alerts():
        home.ask("ack", id=alert.id, by="Mei")
    count = len(home.closed)
    assert home.ask("forget_wearer", wearer=ANN) == {"alerts": count, "cases": 2, "kept_in": []}
    files = home.service.config.state_dir.glob("pibayes.db*")
    content = b"".join(path.read_bytes() for path in files)
    assert b"secret" not in content
    assert content.count(ANN.encode()) == 1  # As the wearer of a sensor that is still configured.
    assert home.ask("signal", id=fall) == {"signal": None}
    assert [alert["id"] for alert in home.ask("history", wearer="Bob")["alerts"]] == [other]


def test_an_answered_fall_is_not_all_right_until_someone_says_what_happened(home):
    def status(hours_later=0):
        tiles = [{"device": "kiosk-1", "sensor": "waist", "wearer": ANN, "status": "ok"}]
        now = home.service.clock.now() + timedelta(hours=hours_later)
        return after_falls(tiles, home.closed, now)[0]["status"]

    fall = home.fall()
    home.ask("ack", id=fall, by="Mei")
    assert (status(), status(hours_later=2)) == ("fell", "ok")
    home.ask("mark", id=fall, verdict="right", by="Mei")
    assert status() == "ok"
