"""A wearer who does not move, on the real service with a stepped clock and simulated signal."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pibayes.base.errors import PibayesError
from pibayes.commands.demo.signal import to_csv
from pibayes.commands.reload import ask_to_reload
from pibayes.service.config import load_config
from pibayes.service.store.notes import Notes
from support.in_process import SteppedService
from support.service import FALL_SENSOR, write_config

RATE_HZ = 20
BELT = FALL_SENSOR | {"wearer": "Ann", "place": "Room 1", "no_movement_hours": 0.1}


class Room:
    def __init__(self, folder, broker, source):
        self._folder, self._mqtt, self._source = folder, {"port": broker.port}, source
        self._random = np.random.default_rng(0)
        self._t = self._angle = 0.0
        self.service = None

    def write(self, **keys):
        belt = {k: v for k, v in (BELT | self._source | keys).items() if v is not None}
        return write_config(self._folder, self._mqtt, [belt])

    def start(self, **keys):
        if self.service:
            self.service.stop()
        self.service = SteppedService(self.write(**keys), self.service and self.service.clock)

    def reload(self, **keys):
        with ThreadPoolExecutor() as pool:
            done = pool.submit(ask_to_reload, self._folder / "state", self.write(**keys))
            self.service.until(done.done)
        done.result()

    @property
    def sensor(self):
        return self.service.runtime.sensors.named("waist")

    @property
    def open(self):
        return self.service.open_alerts("no_movement")

    @property
    def still_s(self):
        return self.service.runtime.report()["still_s"]["waist"]

    def lie(self, minutes, noise_g=0.005):
        count = 20 * RATE_HZ
        for _ in range(round(minutes * 3)):
            ax, ay, az = self._random.normal(0, noise_g, (3, count))
            t, self._t = self._t + np.arange(count) / RATE_HZ, self._t + 20
            ax, az = ax + np.sin(self._angle), az + np.cos(self._angle)
            self.sensor.received(to_csv({"t": t, "ax": ax, "ay": ay, "az": az}, header=False))
            self.service.pass_time(0.5)

    def turn_over(self):
        self._angle += 0.5
        self.lie(1 / 3)

    def fall_silent(self, seconds):
        self._t += seconds
        self.service.pass_time(seconds)

    def closing_cause(self, alert):
        return json.loads(self.service.alerts.store.find(alert.id).closing)["cause"]


@pytest.fixture
def room(tmp_path, broker, cleanup, request):
    room = Room(tmp_path, broker, getattr(request, "param", {"port": "absent"}))
    cleanup.callback(lambda: room.service and room.service.stop())
    return room


@pytest.mark.parametrize("room", [{"port": "absent"}, {"topic": "in/a"}], indirect=True)
@pytest.mark.parametrize("models", [["fall"], ["fall", "fall-risk"]])
def test_it_opens_once_and_closes_on_movement(room, models):
    room.start(models=models)
    room.lie(5)
    room.turn_over()
    room.lie(5)
    assert not room.open
    room.lie(9)
    (alert,) = room.open
    assert (alert.severity, alert.wearer) == ("high", "Ann")
    assert alert.message.startswith("Not worn, or not moving: Ann, Room 1")
    assert alert.reasons == ["The sensor has shown no movement for 6 min."]
    room.turn_over()
    assert room.closing_cause(alert) == "recovered"
    assert room.still_s <= 20


def test_the_default_spares_four_hours_and_writes_little(room, monkeypatch):
    room.start(no_movement_hours=None)
    names, write = [], Notes.write
    monkeypatch.setattr(Notes, "write", lambda *call: (names.append(call[1]), write(*call)))
    room.lie(295)
    assert not room.open
    room.lie(6)
    assert "no movement for 5 hours" in room.open[0].message
    assert 0 < names.count("no_movement/waist") <= 21


def test_readings_that_never_change_are_no_movement(room):
    room.start()
    room.lie(1)
    room.lie(6, noise_g=0)
    assert room.open


def test_silence_and_standby_are_neither_stillness_nor_movement(room):
    room.start()
    room.lie(4)
    room.sensor.hold_standby(600)
    room.lie(10)
    room.sensor.end_standby()
    room.fall_silent(3600)
    room.lie(1)
    assert not room.open
    room.lie(2)
    (alert,) = room.open
    room.fall_silent(3600)
    room.lie(1)
    assert room.open == [alert]


@pytest.mark.parametrize("how", ["start", "reload"])
def test_the_count_and_the_alert_outlast_a_change(room, how):
    change = getattr(room, how)
    room.start()
    room.lie(4)
    change(place="Room 2")
    room.lie(3)
    (alert,) = room.open
    change(place="Room 3")
    room.lie(7)
    assert room.open == [alert]
    room.service.alerts.acknowledge(alert.id, "nurse")
    room.lie(3)
    change(place="Room 4")
    room.lie(2)
    assert not room.open
    room.lie(2)
    assert room.open[0].reasons == ["The sensor has shown no movement for 20 min."]


@pytest.mark.parametrize("how", ["start", "reload"])
@pytest.mark.parametrize("keys", [{"wearer": "Bo"}, {"no_movement_hours": 0}, {"name": "other"}])
def test_it_is_withdrawn_when_nothing_watches_that_wearer(room, how, keys):
    room.start()
    room.lie(7)
    (alert,) = room.open
    getattr(room, how)(**keys)
    assert room.closing_cause(alert) == "withdrawn"
    getattr(room, how)()
    assert room.still_s == 0


def test_it_is_for_a_sensor_that_is_worn_all_day(room):
    for keys in ({"wearer": None}, {"standby_between_tests": True}):
        (sensor,) = load_config(room.write(no_movement_hours=None, **keys)).sensors
        assert sensor.no_movement_hours == 0
    with pytest.raises(PibayesError, match='needs a "wearer"'):
        load_config(room.write(wearer=None))
    with pytest.raises(PibayesError, match="number from 0 to 168"):
        load_config(room.write(no_movement_hours="5h"))
