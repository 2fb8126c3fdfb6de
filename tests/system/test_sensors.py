"""Several sensors, standby and `record`, through pseudo-terminals."""

import threading

import pytest

from pibayes.service.control import ask
from pibayes_trainer.reading.recordings import read_index
from support.frames import witmotion_20
from support.sensor import FakeSensor
from support.service import FALL_SENSOR, pibayes, write_config
from support.waiting import wait_for


@pytest.fixture
def serve(tmp_path, broker, subscriber, launch):
    def serve(*sensors):
        config = write_config(tmp_path, {"port": broker.port}, sensors)
        service = launch(pibayes("run", config))
        subscriber.wait_for_status("online")
        return config, service

    return serve


@pytest.fixture
def waist(sensor):
    return FALL_SENSOR | {"port": str(sensor.path)}


def wait_for_counter(folder, name, key, condition):
    def counters():
        return ask(folder / "state", "health")["sensors"][name]

    wait_for(lambda: condition(counters()[key]), counters)


def test_replugged_sensor_is_read_and_reported_once(tmp_path, serve, sensor, waist):
    _, service = serve(waist)
    sensor.write(b"0,0,0,1\n")
    service.wait_for_log("is working")
    sensor.unplug()
    service.wait_for_log("Plug the sensor in")
    sensor.plug_in()
    service.wait_for_log("waiting for readings", 2)
    sensor.write(b"1,0,0,2\n")
    wait_for_counter(tmp_path, "waist", "readings", lambda count: count == 2)
    assert (service.log.count("Plug the sensor in"), service.log.count("is working")) == (1, 2)


def test_flood_and_missing_port_stall_no_other_sensor(tmp_path, cleanup, serve, sensor, waist):
    noisy = FakeSensor(tmp_path / "noisy").plug_in()
    cleanup.callback(noisy.unplug)
    serve(waist, *(FALL_SENSOR | {"name": name, "port": name} for name in ("noisy", "gone")))
    done = threading.Event()

    def flood():
        while not done.is_set():
            noisy.write(b"x\n" * 2000 + b"7" * 4000)

    thread = threading.Thread(target=flood)
    thread.start()
    cleanup.callback(thread.join)
    cleanup.callback(done.set)
    wait_for_counter(tmp_path, "noisy", "skipped", bool)
    sensor.write(b"".join(b"%.2f,0,0,1\n" % (n / 100) for n in range(3000)))
    wait_for_counter(tmp_path, "waist", "readings", lambda count: count == 3000)


def test_standby_by_command_and_by_mqtt(tmp_path, serve, waist, launch, subscriber):
    config, _ = serve(waist)
    launch(pibayes("standby", config, "waist", "--minutes", 30)).wait_for_output("standby until")
    subscriber.wait_for_latest("health", lambda health: "standby" in str(health["problems"]))
    launch(pibayes("standby", config, "--minutes", 5000)).wait_for_log("at most 960")
    launch(pibayes("standby", config, "wrist", "--end")).wait_for_log("Use one of: waist")
    launch(pibayes("standby", config, "--end")).wait_for_output("not on standby")
    subscriber.client.publish("pibayes/kiosk-1/standby", '{"minutes": 5}', qos=1)
    wait_for_counter(tmp_path, "waist", "standby_until", bool)


def record(config, folder):
    return pibayes("record", config, "--out", folder, "--label", "fall", "--subject", "王 1")


def test_recordings_are_added_and_the_trainer_reads_them(tmp_path, sensor, waist, launch):
    config = write_config(tmp_path, {}, [waist | {"format": "witmotion-20", "rate_hz": 100}])
    for count in (100, 50):
        program = launch(record(config, tmp_path / "out"))
        program.wait_for_log("Recording from")
        sensor.write(witmotion_20(0, 0.5, 1) * count)
        sensor.wait_until_read()
        assert program.terminate() == 0, program.log
        index = tmp_path / "out" / "index.csv"
        index.write_bytes(index.read_bytes().rstrip())  # As an editor may leave it.
    first, second = read_index(index, ["fall"], None, None).recordings
    assert first.read_signal()[:, -1].tolist() == [0.99, 0, 0.5, 1]
    assert second.read_signal().shape == (4, 50)
    assert not any(path.stat().st_mode & 0o077 for path in (index, index.parent, first.path))


def test_record_says_when_the_service_holds_the_port(tmp_path, serve, waist, launch):
    program = launch(record(serve(waist)[0], tmp_path / "out"))
    assert program.process.wait(30) == 2
    assert "systemctl stop pibayes" in program.log
