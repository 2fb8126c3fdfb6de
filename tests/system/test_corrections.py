"""Marking, exporting and installing, against the real service."""

import json

import pytest

from pibayes.commands.demo import signal as moves
from pibayes.kinds.load import load_model
from support.door import faults
from support.models import binned, categorical, document, door_model, save
from support.service import FALL_SENSOR, command, pibayes, write_config
from support.waiting import wait_for


@pytest.fixture
def start(launch, subscriber):
    def start(config):
        service = launch(pibayes("run", config))
        service.wait_for_log("Connected to the MQTT broker")
        subscriber.wait_for_status("online")
        return service

    return start


@pytest.fixture
def fall_config(tmp_path, broker, sensor):
    return write_config(tmp_path, {"port": broker.port}, [FALL_SENSOR | {"port": str(sensor.path)}])


def exported(config):
    path = config.with_name("export.json")
    result = command("export", config, "--out", path)
    assert path.stat().st_mode & 0o777 == 0o600, result.stderr
    assert result.returncode == 0, result.stderr
    return json.loads(path.read_bytes())["cases"]


def test_a_marked_fall_is_exported_with_its_signal(fall_config, start, sensor, subscriber):
    service = start(fall_config)
    sensor.write(moves.to_csv(moves.simulate_fall().readings))
    (alert,) = subscriber.wait_for_alerts(1)
    assert command("mark", fall_config, "right", alert["id"]).returncode == 0
    verdict = {"id": alert["id"], "verdict": "wrong", "note": "掉在床上"}
    subscriber.client.publish("pibayes/kiosk-1/feedback", json.dumps(verdict), qos=1)
    wait_for(lambda: exported(fall_config)[0]["verdict"] == "wrong", "the verdict did not change")
    assert not subscriber.on("closed")
    service.terminate()
    (case,) = exported(fall_config)
    assert (case["features"], case["note"]) == (alert["features"], "掉在床上")
    assert case["model_version"] == load_model("fall").version
    signal = case["signal"]
    assert signal["t"][0] == pytest.approx(-4, abs=0.02) and signal["t"][-1] > 2.5
    assert max(abs(signal[axis][signal["t"].index(0)]) for axis in ("ax", "ay", "az")) > 1.5


def test_a_miss_takes_the_likeliest_row_once(configure, start, sensor, subscriber):
    config = configure()
    start(config)
    assert "cannot train" in command("mark", config, "missed").stdout
    sensor.write(b"1,shut,low\n2,open,low\n3,shut,low\n" + faults([4]))
    subscriber.wait_for_alerts(1)
    for _ in range(2):
        assert command("mark", config, "missed", "--minutes-ago", 2).returncode == 0
    assert [case["t"] for case in exported(config)] == [None, 2]
    assert "no alert" in command("mark", config, "wrong", "nonsense").stderr
    assert "not an export" in command("export", config, "--out", config).stderr


def test_a_model_is_swapped_mid_line_and_rolled_back(
    tmp_path, configure, start, sensor, subscriber
):
    config = configure()
    service = start(config)
    late = document({"fault": 1, "ok": 3}, [binned("t", [100], [[0, 3], [9, 0]])], name="late")
    sensor.write(b"200,shut,low\n201,sh")
    sensor.wait_until_read()
    assert "late" in command("install-model", config, save(late, tmp_path / "late.json")).stdout
    sensor.write(b"ut,low\n")
    assert [(a["t"], a["model"]) for a in subscriber.wait_for_alerts(1)] == [(201, "late")]

    service.terminate()
    subscriber.wait_for_status("offline")
    start(config)
    assert subscriber.wait_for_latest("health", bool)["models"][0]["name"] == "late"
    assert "door" in command("install-model", config, "--rollback").stdout
    sensor.write(b"202,shut,low\n" + faults([5]))
    assert [a["t"] for a in subscriber.wait_for_alerts(3)] == [201, 201, 5]
    assert "nothing to roll back" in command("install-model", config, "--rollback").stderr


def test_a_fall_under_way_survives_the_swap(tmp_path, fall_config, start, sensor, subscriber):
    start(fall_config)
    lines = moves.to_csv(moves.simulate_fall().readings).splitlines(keepends=True)
    sensor.write(b"".join(lines[:760]))
    new = save(load_model("fall").document | {"name": "site"}, tmp_path / "site.json")
    assert command("install-model", fall_config, new).returncode == 0
    sensor.write(b"".join(lines[760:]))
    (alert,) = subscriber.wait_for_alerts(1)
    assert (alert["label"], alert["model"]) == ("fall", "site")


def test_a_bad_file_leaves_the_old_model_running(tmp_path, configure, start, sensor, subscriber):
    config = configure()
    start(config)
    (tmp_path / "cut.json").write_text(json.dumps(door_model())[:99], encoding="utf-8")
    save(door_model(categorical("colour", {"red": [1, 3]})), tmp_path / "needy.json")
    save(door_model() | {"decision": {"alert": "ok"}}, tmp_path / "backwards.json")
    causes = {"cut.json": "damaged", "needy.json": "colour", "backwards.json": "--alert fault"}
    for model, cause in [*((tmp_path / n, c) for n, c in causes.items()), ("fall", "same kind")]:
        result = command("install-model", config, model)
        assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    sensor.write(faults([1]))
    assert (
        subscriber.wait_for_alerts(1)[0]["model_version"]
        == load_model(tmp_path / "door.json").version
    )


def test_a_damaged_installed_model_gives_way_to_the_one_before(
    tmp_path, configure, start, subscriber
):
    config = configure()
    (tmp_path / "state").mkdir()
    for name in ("first", "second"):
        path = save(door_model() | {"name": name}, tmp_path / "new.json")
        assert command("install-model", config, path).returncode == 0
    (tmp_path / f"state/model-{load_model(path).version}.json").write_bytes(b"{")
    start(config)
    health = subscriber.wait_for_latest("health", bool)
    assert health["models"][0]["name"] == "first"
    assert "installed model cannot be read" in " ".join(health["problems"])
