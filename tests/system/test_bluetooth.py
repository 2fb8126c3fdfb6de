"""Wearables over the real bleak, against a stand-in for BlueZ. No radio is used."""

import gc
import os
import sys
from pathlib import Path

import pytest

from pibayes.base.errors import PibayesError
from pibayes.commands.demo.signal import simulate_fall
from pibayes.service.config import load_config
from pibayes.service.loop import command_loop
from pibayes.sources import Data, Lost, Needs, Opened, make_source, stop_sources
from pibayes.sources.bluetooth import causes, radio
from support.bluez import HEART_RATE, NORDIC_UART, QUICK, private_bluez
from support.frames import witmotion_20
from support.service import command, pibayes, stored_alerts, write_config
from support.waiting import wait_for

A, B, C = (f"C4:39:0D:12:34:5{n}" for n in range(3))
BELT = {"name": "belt", "format": "witmotion-20", "rate_hz": 50, "models": ["fall"]}
BOARD = {"format": "csv", "columns": ["ax", "ay", "az"]}
UNLOCK, SET_50_HZ, ASK_BATTERY = "ff aa 69 88 b5", "ff aa 03 08 00", "ff aa 27 64 00"


@pytest.fixture
def bluez(tmp_path_factory, monkeypatch):
    with private_bluez(tmp_path_factory.mktemp("bus"), monkeypatch) as bluez:
        monkeypatch.setattr(radio, "RADIO", radio.Radio(QUICK))
        yield bluez
        assert bluez.misuses == []


class Listener:
    def __init__(self, config, loop, needs):
        self.events, self._loop = [], loop
        self.source = make_source(config, config.sensors[0], loop, needs)
        self.source.start(self.events.append)

    @property
    def data(self):
        return b"".join(event.chunk for event in self.events if isinstance(event, Data))

    def until(self, condition):
        self._loop.run_until(condition, 30)
        assert condition(), self.events

    def until_lost(self, cause):
        self.events.clear()
        self.until(lambda: Lost(cause) in self.events)

    def hears(self, wearable):
        def is_heard():
            wearable.send(b"x")
            return self.data

        self._loop.run_ready()
        self.events.clear()
        self.until(is_heard)

    def stop(self):
        stop_sources([self.source], self._loop)
        assert self.source.is_stopped()


@pytest.fixture
def listen(bluez, tmp_path):
    loop, listeners = command_loop(), []

    def listen(address, *, is_service=True, is_stream=True, **keys):
        config = load_config(write_config(tmp_path, {}, [BELT | {"ble": address} | keys]))
        listeners.append(Listener(config, loop, Needs(backlog=is_service, is_stream=is_stream)))
        return listeners[-1]

    yield listen
    stop_sources([listener.source for listener in listeners], loop)


def test_a_simulated_fall_raises_an_alert_even_after_the_service_was_killed(
    bluez, tmp_path, launch, broker, subscriber
):
    belt = bluez.start().add(A)
    config = write_config(tmp_path, {"port": broker.port}, [BELT | {"ble": A, "rate_hz": 100}])
    service = launch(pibayes("run", config))
    wait_for(lambda: ASK_BATTERY in belt.written, lambda: service.log)
    service.kill()
    service = launch(pibayes("run", config))
    wait_for(lambda: belt.written.count(ASK_BATTERY) == 2, lambda: service.log)
    fall = simulate_fall(rate_hz=100).readings
    belt.send(b"".join(map(witmotion_20, fall["ax"], fall["ay"], fall["az"])))
    wait_for(lambda: any(b'"fall"' in m.payload for m in subscriber.on("alert")), "no alert")
    assert [a["sensor"] for a in stored_alerts(config) if a["label"] == "fall"] == ["belt"]
    assert service.terminate() == 0
    assert (belt.connects, belt.is_connected) == (1, False)
    assert "Traceback" not in service.log


def test_a_reload_changes_one_wearable_and_its_battery_is_heard(
    bluez, tmp_path, launch, broker, subscriber
):
    kept, changed = bluez.start().add(A), bluez.add(B)
    sensors = [BELT | {"ble": A}, BELT | {"name": "other", "ble": B}]
    config = write_config(tmp_path, {"port": broker.port}, sensors)
    launch(pibayes("run", config))
    kept.wait_until_heard()
    changed.wait_until_heard()
    write_config(tmp_path, {"port": broker.port}, [sensors[0], sensors[1] | {"rate_hz": 100}])
    assert command("reload", config).returncode == 0
    changed.wait_until_heard(connects=2)
    assert "ff aa 03 09 00" in changed.written and kept.connects == 1
    at_3_45_volts = bytes.fromhex("55 71 64 00 59 01") + bytes(14)
    changed.send((witmotion_20(0, 0, 1) * 5 + at_3_45_volts) * 3)
    wait_for(lambda: any(b"battery" in m.payload for m in subscriber.on("alert")), "no alert")


def test_each_connect_sets_the_rate_and_the_battery_is_asked_again(bluez, listen, monkeypatch):
    monkeypatch.setattr(radio, "RADIO", radio.Radio(QUICK._replace(battery_s=0.05)))
    belt, listener = bluez.start().add(A), listen(A)
    for _ in range(2):
        listener.until(lambda: len(belt.written) >= 4)
        assert belt.written[:4] == [UNLOCK, SET_50_HZ, ASK_BATTERY, ASK_BATTERY]
        listener.events.clear()
        belt.switch_off()
        listener.until(lambda: {Lost(causes.DROPPED), Lost(causes.NOT_FOUND)} <= {*listener.events})
        belt.written, belt.is_on = [], True


@pytest.mark.parametrize(("first", "is_cut"), [(b"5,0,1\n", True), (b"help\n", False)])
def test_lines_span_notifications_and_a_board_is_never_written_to(bluez, listen, first, is_cut):
    board = bluez.start().add(A, NORDIC_UART)
    board.greeting = lines = first + b"0.012,0.998,-0.031\n" * 50
    listener = listen(A, **BOARD)
    listener.until(lambda: listener.data == lines)
    assert [event for event in listener.events if isinstance(event, Opened)] == [Opened(is_cut)]
    assert board.written == []


def test_one_scan_serves_all_and_ends_when_they_are_found(bluez, listen, monkeypatch):
    monkeypatch.setattr(radio, "RADIO", radio.Radio(QUICK._replace(poll_s=0.3)))
    belts = [bluez.start().add(A), bluez.add(B), bluez.add(C)]
    for listener, belt in [(listen(belt.address), belt) for belt in belts]:
        listener.hears(belt)
    assert (bluez.scans, bluez.is_scanning) == (1, False)


def test_an_absent_wearable_does_not_keep_another_waiting(bluez, listen, monkeypatch):
    monkeypatch.setattr(radio, "RADIO", radio.Radio(QUICK._replace(scan_s=999, rest_s=999)))
    belt = bluez.start().add(B)
    listen(A)
    listen(B).hears(belt)


def test_a_hung_connect_gives_way_and_is_tried_again(bluez, listen):
    stuck, belt = bluez.start().add(A), bluez.add(B)
    stuck.hangs = True
    first, second = listen(A), listen(B)
    first.until_lost(causes.NOT_CONNECTING)
    second.hears(belt)
    stuck.hangs = False
    first.hears(stuck)
    assert belt.connects == 1


def test_it_comes_back_whatever_bluez_does(bluez, listen):
    belt, listener = bluez.add(A), listen(A)
    listener.until_lost(causes.NO_BLUEZ)
    bluez.start(has_adapter=False)
    listener.until_lost(causes.NO_ADAPTER)
    bluez.plug_in_adapter()
    listener.hears(belt)
    for fault, cause, cure in (
        (lambda: bluez.power(False), causes.SWITCHED_OFF, lambda: bluez.power(True)),
        (bluez.unplug_adapter, causes.NO_ADAPTER, bluez.plug_in_adapter),
        (bluez.crash, causes.NO_BLUEZ, bluez.start),
    ):
        fault()
        listener.until_lost(cause)
        cure()
        listener.hears(belt)


def test_restarts_of_bluez_leave_no_sockets_open(bluez, listen, cleanup):
    gc.disable()  # It would hide them.
    cleanup.callback(gc.enable)
    belt, listener, counts = bluez.add(A), listen(A), []
    for _ in range(6):
        bluez.start()
        listener.hears(belt)
        counts.append(len(list(Path("/proc/self/fd").iterdir())))
        bluez.crash()
    assert counts[-1] <= counts[0] + 1, counts


def test_no_system_bus(bluez, listen, monkeypatch, tmp_path):
    address = os.environ["DBUS_SYSTEM_BUS_ADDRESS"]
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/none")
    belt, listener = bluez.start().add(A), listen(A)
    listener.until_lost(causes.NO_BLUEZ)
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", address)
    listener.hears(belt)


def test_a_link_that_goes_quiet_is_made_again(bluez, listen, monkeypatch):
    monkeypatch.setattr(radio, "RADIO", radio.Radio(QUICK._replace(quiet_s=0.2)))
    belt, door = bluez.start().add(A), bluez.add(B, NORDIC_UART)
    listen(B, is_stream=False, **BOARD).hears(door)
    listen(A).until_lost(causes.WENT_QUIET)
    belt.wait_until_heard(connects=2)
    assert door.connects == 1


def test_one_stops_and_starts_without_the_others(bluez, listen):
    kept, changed = bluez.start().add(A), bluez.add(B)
    first, second = listen(A), listen(B)
    second.hears(changed)
    second.stop()
    assert not changed.is_connected
    listen(B, rate_hz=100).hears(changed)
    first.hears(kept)
    assert (kept.connects, changed.written.count("ff aa 03 09 00")) == (1, 1)


def test_a_command_leaves_the_link_of_the_service_alone(bluez, listen, monkeypatch):
    belt, service = bluez.start().add(A), listen(A)
    service.hears(belt)
    monkeypatch.setattr(radio, "RADIO", radio.Radio(QUICK))
    check = listen(A, is_service=False)
    check.until_lost(causes.TAKEN)
    check.stop()
    service.hears(belt)
    assert belt.connects == 1


def test_the_wrong_device_or_format_is_named(bluez, listen):
    bluez.start().add(A, HEART_RATE)
    bluez.add(B)
    listen(A).until_lost(causes.UNKNOWN_DEVICE)
    listen(B, **BOARD).until_lost(causes.NOT_ITS_FORMAT)
    with pytest.raises(PibayesError, match="one of 20, 50, 100"):
        listen(C, rate_hz=60)


def test_a_missing_extra_names_the_line_that_installs_it(listen, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "bleak", None)
    with pytest.raises(PibayesError, match=r'pip install ".\[ble\]"'):
        listen(A)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    (tmp_path / "extras").write_bytes(b"kiosk,notify\n")
    with pytest.raises(PibayesError, match=r"install\.sh --extras kiosk,notify,ble$"):
        listen(A)


@pytest.mark.parametrize("typed", ["c4-39-0d-12-34-50", "C4390D123450", " C4：39：0D：12：34：50"])
def test_an_address_as_people_type_it(tmp_path, typed):
    assert load_config(write_config(tmp_path, {}, [BELT | {"ble": typed}])).sensors[0].address == A
    twice = [BELT | {"ble": A}, BELT | {"name": "other", "ble": typed}]
    with pytest.raises(PibayesError, match="same as an earlier"):
        load_config(write_config(tmp_path, {}, twice))
    with pytest.raises(PibayesError, match="Use one such as"):
        load_config(write_config(tmp_path, {}, [BELT | {"ble": typed[:-1]}]))
