"""A visit through the real service, with simulated walks and no page."""

from functools import partial

import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockFactory

from pibayes import PibayesError
from pibayes.commands.demo import gait
from pibayes.commands.demo import signal as moves
from pibayes.features.walk_test import screen, sensor_timer
from pibayes.service.control import ask
from support.in_process import SteppedService
from support.service import FALL_SENSOR, command, pibayes, write_config
from support.waiting import wait_for

FRAIL = {"speed_m_s": 0.5, "cadence_spm": 84, "unevenness": 0.05}


@pytest.fixture
def kiosk_config(tmp_path, broker, sensor):
    def kiosk_config(**keys):
        waist = FALL_SENSOR | {"port": str(sensor.path), "models": ["fall", "fall-risk"]}
        return write_config(tmp_path, {"port": broker.port}, [waist | keys])

    return kiosk_config


class Kiosk:
    def __init__(self, state_dir, sensor):
        self.state_dir, self._sensor, self._played_s, self._count = state_dir, sensor, 0.0, 0

    def __call__(self, name, **fields):
        return ask(self.state_dir, name, **fields)

    def play(self, simulate, **options):
        readings = simulate(start_s=self._played_s, **options).readings
        self._played_s, self._count = readings["t"][-1] + 0.01, self._count + len(readings["t"])
        self._sensor.write(moves.to_csv(readings, header=False))
        wait_for(lambda: self("health")["sensors"]["waist"]["readings"] == self._count, "unread")

    def outcome(self):
        return wait_for(lambda: (s := self("visit_state"))["phase"] != "testing" and s, "no result")

    def open_labels(self):
        return [alert["label"] for alert in self("open")["alerts"]]


@pytest.fixture
def start(tmp_path, kiosk_config, launch, sensor, subscriber):
    def start(**keys):
        launch(pibayes("run", kiosk_config(**keys)))
        subscriber.wait_for_status("online")
        return Kiosk(tmp_path / "state", sensor)

    return start


def test_a_walk_is_scored_only_in_a_test_and_nothing_of_the_visitor_reaches_mqtt(start, subscriber):
    kiosk = start()
    kiosk.play(gait.simulate_walk, **FRAIL)
    assert (kiosk("visits")["visits"], kiosk.open_labels()) == ([], [])
    kiosk("visit_start", code="zq 771", age="８２", fell_past_year=True)
    kiosk.play(gait.simulate_walk, **FRAIL)
    result = kiosk.outcome()["result"]
    assert result["band"] == "high" and "跌倒过" in result["reasons"]["zh"][0]
    assert result["measures"]["speed_m_s"] == pytest.approx(0.5, rel=0.12)
    (alert,) = subscriber.wait_for_alerts(1)
    assert (alert["label"], alert["severity"]) == ("follow_up", "routine")
    assert (alert["features"], alert["probability"], alert["reasons"]) == ({}, None, [])
    assert kiosk("visits", alert=alert["id"])["visits"][0]["code"] == "ZQ771"
    assert not any(b"zq" in message.payload.lower() for message in subscriber.messages)


def test_a_second_test_joins_the_visit(start):
    kiosk = start()
    visit = kiosk("visit_start", age=70, fell_past_year=False)["visit"]
    kiosk.play(gait.simulate_walk, speed_m_s=1.3)
    assert kiosk.outcome()["result"]["band"] == "low"
    kiosk("visit_start", test="tug", visit=visit)
    kiosk.play(gait.simulate_tug, tug_s=9)
    assert kiosk.outcome()["phase"] == "result"
    (stored,) = kiosk("visits")["visits"]
    assert stored["measures"]["tug_s"] == pytest.approx(9, abs=1.5)
    assert stored["measures"].keys() >= {"age", "speed_m_s"}
    assert not kiosk.open_labels()


def test_too_short_a_walk_asks_for_another_try(start):
    kiosk = start()
    kiosk("visit_start", fell_past_year=True)
    kiosk.play(gait.simulate_walk, course_m=3)
    kiosk.play(moves.simulate_daily_life)
    assert "too short" in kiosk.outcome()["why"]["en"]
    assert not kiosk("visits")["visits"]


def test_a_few_steps_and_then_standing_asks_for_another_try(start):
    kiosk = start()
    kiosk("visit_start")
    for movements in (
        [moves.standing(2), moves.walking(2), moves.standing(1)],
        [moves.standing(30)],
    ):
        kiosk.play(partial(moves.simulate, movements))
    assert "too short" in kiosk.outcome()["why"]["en"]


def test_a_shared_sensor_raises_a_fall_only_during_a_test(start):
    kiosk = start(standby_between_tests=True)
    kiosk.play(moves.simulate_fall)
    assert not kiosk.open_labels()
    assert kiosk("health")["sensors"]["waist"]["is_paused"]
    kiosk("visit_start")
    assert not kiosk("health")["sensors"]["waist"]["is_paused"]
    kiosk.play(moves.simulate_fall)
    assert kiosk.open_labels() == ["fall"]
    assert kiosk.outcome()["phase"] == "retry"


@pytest.mark.parametrize(
    ("entry", "band", "words"),
    [
        ({"walk_s": "15,5", "fell_past_year": False}, "low", "have not fallen"),
        ({"walk_s": 15.5}, None, "1.41 m/s"),
        ({"tug_s": 12}, "medium", "is slow"),
        ({"walk_s": 43.8}, "high", "0.50 m/s"),
        ({"unsteady": True}, "medium", "unsteady"),
        ({"walk_s": 15.5, "fell_past_year": True}, "high", "fell in the past year"),
        ({"walk_s": 15.5, "unable": ["tug"]}, "high", "could not do the Timed Up and Go"),
        ({"unable": ["walk"]}, "high", "could not do the walk"),
    ],
)
def test_what_staff_type(start, entry, band, words):
    kiosk = start()
    visit = kiosk("visit_enter", **entry)
    assert (visit["band"], words in visit["reasons"]["en"][0]) == (band, True)
    assert len(kiosk.open_labels()) == (band == "high")


def test_wrong_entries_store_nothing(start):
    kiosk = start()
    wrong = [{}, {"fell_past_year": False}, {"tug_s": 9, "worried": "yes"}]
    wrong += [{"walk_s": 0}, {"tug_s": 9, "unable": ["tug"]}, {"tug_s": 9, "code": "王奶奶"}]
    for entry in [*wrong, {"walk_s": 1.2}, {"walk_s": 8}, {"tug_s": 1.2}]:
        with pytest.raises(PibayesError):
            kiosk("visit_enter", **entry)
    assert not kiosk("visits")["visits"]


def test_a_deleted_visitor_leaves_nothing_on_the_card(start, subscriber):
    kiosk = start()
    for code, tug_s in (("ZQ771", 27.123), ("ZQ771", 29.123), ("OTHER", 9)):
        kiosk("visit_enter", code=code, tug_s=tug_s, fell_past_year=code != "OTHER")
    assert kiosk("visit_delete", code="zq771") == {"deleted": 2}
    assert [visit["code"] for visit in kiosk("visits")["visits"]] == ["OTHER"]
    subscriber.wait_for_latest("open", lambda listing: listing["count"] == 0)
    stored = b"".join(path.read_bytes() for path in kiosk.state_dir.glob("pibayes.db*"))
    assert b"OTHER" in stored and b"ZQ771" not in stored and b"27.123" not in stored


def test_the_button_starts_a_test_that_ends_and_clears_by_itself(
    kiosk_config, monkeypatch, cleanup
):
    monkeypatch.setattr(Device, "pin_factory", MockFactory())
    cleanup.callback(Device.pin_factory.reset)
    config = kiosk_config(standby_between_tests=True)
    config.write_text(config.read_text("utf-8") + "[gpio]\nstart_button = 24\n", "utf-8")
    service = SteppedService(config)
    cleanup.callback(service.stop)
    falls = service.runtime.sensors.all[0].pipelines[0]

    def phase():
        return service.runtime.commands["visit_state"]({})["phase"]

    service.pass_time(1)
    Device.pin_factory.pin(24).drive_low()
    service.pass_time(0.1)
    Device.pin_factory.pin(24).drive_high()
    service.until(lambda: phase() == "testing")
    assert not falls.is_paused
    service.pass_time(sensor_timer.TEST_LIMIT_S)
    assert (phase(), falls.is_paused) == ("retry", False)
    service.pass_time(screen.CLEAR_AFTER_S)
    assert (phase(), falls.is_paused) == ("idle", True)


def test_standby_between_tests_needs_a_walk_model(kiosk_config):
    result = command("run", kiosk_config(models=["fall"], standby_between_tests=True))
    assert (result.returncode, "need a walk model" in result.stderr) == (2, True)
