"""`pibayes scan`, `check` and `record`, with stand-in wearables and pseudo-terminals."""

import itertools
import sys
import threading
import time
import tomllib

import pytest

from pibayes.cli import main
from pibayes.commands.scan import command as scan_command
from pibayes.commands.scan import sample
from pibayes.sources.bluetooth import radio
from support.bluez import HEART_RATE, NORDIC_UART, QUICK, private_bluez
from support.frames import witmotion_20
from support.sensor import FakeSensor
from support.service import command, write_config

A, B, C = (f"C4:39:0D:12:34:5{n}" for n in range(3))
BELT = {"name": "belt", "ble": A, "format": "witmotion-20", "rate_hz": 50, "models": ["fall"]}


@pytest.fixture
def bluez(tmp_path_factory, monkeypatch):
    with private_bluez(tmp_path_factory.mktemp("bus"), monkeypatch) as bluez:
        monkeypatch.setattr(radio, "RADIO", radio.Radio(QUICK))
        yield bluez


@pytest.fixture
def stream(bluez, cleanup):
    """A scan measures the pace of what arrives, so this keeps to 50 readings a real second."""

    def stream(send, encode):
        def run():
            start_s = time.monotonic()
            for n in itertools.count():
                if done.wait(max(0, start_s + n / 50 - time.monotonic())):
                    return
                send(encode(n / 50, 0.01 * (n % 3), 1 + 0.002 * (n % 7), 0.003 * (n % 5)))

        done, thread = threading.Event(), threading.Thread(target=run)
        thread.start()
        cleanup.callback(thread.join)
        cleanup.callback(done.set)

    return stream


@pytest.fixture
def plug_in(tmp_path, monkeypatch, cleanup):
    monkeypatch.setattr(scan_command, "SERIAL_FOLDER", tmp_path)
    monkeypatch.setattr(sample, "LISTEN_S", 1.5)

    def plug_in(name):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        cleanup.callback((port := FakeSensor(tmp_path / name).plug_in()).unplug)
        return port

    return plug_in


def in_ms(t, *axes):
    return f"{t * 1000:.0f},{','.join(f'{9.81 * g:.3f}' for g in axes)}\n".encode()


def frame(_t, *axes):
    return witmotion_20(*axes)


def test_all_that_is_printed_can_be_pasted_and_passes_the_check(
    bluez, plug_in, stream, capfd, tmp_path, broker
):
    stream(bluez.start().add(A).send, frame)
    stream(bluez.add(B, NORDIC_UART, '"\n[[sensor]]\x1b[2J{name}\u202e').send, in_ms)
    watch, port = bluez.add(C, HEART_RATE, "手环"), plug_in("by-id/usb-board")
    stream(port.write, in_ms)
    assert main(["scan"]) == 0
    printed = capfd.readouterr().out
    tables = tomllib.loads(printed)["sensor"]
    assert {table.get("ble") or table["port"] for table in tables} == {A, B, str(port.path)}
    assert f"{C} '手环'" in printed and watch.connects == 0
    assert printed.replace("\n", "").isprintable()
    config = write_config(tmp_path, {"port": broker.port}, [])
    config.write_text(config.read_text("utf-8") + printed, "utf-8")
    report = command("check", config).stdout
    for name in (table["name"] for table in tables):
        assert f"Sensor {name}: no clipping seen" in report
    assert "FIX   Sensor" not in report


@pytest.mark.parametrize("lacks", ["bluez", "extra"])
def test_ports_are_listed_with_no_radio(bluez, plug_in, stream, capfd, monkeypatch, lacks):
    if lacks == "extra":
        monkeypatch.setitem(sys.modules, "bleak", None)
    monkeypatch.setattr(sample, "FIRST_BYTES_TIMEOUT_S", 1)
    # Two like adapters, which share one name.
    port, silent = plug_in("by-path/socket-1"), plug_in("by-path/socket-2")
    (port.path.parents[1] / "by-id").mkdir()
    (port.path.parents[1] / "by-id/usb-ch340").symlink_to(port.path.resolve())
    stream(port.write, in_ms)
    assert main(["scan"]) == 0
    printed = capfd.readouterr().out
    assert [table["port"] for table in tomllib.loads(printed)["sensor"]] == [str(port.path)]
    assert f"{silent.path} sent nothing" in printed
    assert ('".[ble]"' if lacks == "extra" else "restart bluetooth") in printed


def test_record(bluez, stream, tmp_path):
    stream(bluez.start().add(A).send, frame)
    options = ("--out", tmp_path / "out", "--label", "normal", "--subject", "P1", "--seconds", 1)
    result = command("record", write_config(tmp_path, {}, [BELT]), *options)
    assert result.returncode == 0, result.stderr
    assert "P1_normal_001" in (tmp_path / "out/index.csv").read_text("utf-8-sig")


def test_the_check_of_a_radio_never_speaks_of_cables(bluez, stream, tmp_path, broker):
    bluez.start().add(A)
    stream(bluez.add(B, NORDIC_UART).send, lambda *_: b"hello\n")
    sensors = [
        BELT | {"name": name, "ble": ble} for name, ble in zip("abc", (A, B, C), strict=True)
    ]
    report = command("check", write_config(tmp_path, {"port": broker.port}, sensors)).stdout
    assert all(w in report for w in ("nothing arrives", "no valid reading", "out of range")), report
    assert "cable" not in report and "baud" not in report
