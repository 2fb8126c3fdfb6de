"""`run`, `check` and `record` read every source the same way."""

import gzip
import json

import pytest

from pibayes.base.errors import PibayesError
from pibayes.base.messages import GivenWords
from pibayes.cli import main
from pibayes.service.config import load_config
from pibayes.service.config.sources import SOURCE_KEYS, SourceKey
from pibayes.sources import Data, Lost, Opened, Source
from support.in_process import SteppedService
from support.service import FALL_SENSOR, pibayes, write_config
from support.waiting import wait_for

TOPIC = "pibayes/kiosk-1/events"
LIFTS = {"name": "lifts", "format": "jsonl", "models": ["lift-priority"], "topic": TOPIC}


def record(config, folder):
    return ["record", str(config), "--out", str(folder), "--label", "fall", "--subject", "P1"]


def recorded(folder):
    return gzip.decompress((folder / "P1_fall_001.csv.gz").read_bytes()).decode().splitlines()[1:]


def send(subscriber, payload):
    subscriber.client.publish(TOPIC, payload, 1).wait_for_publish()


class Radio(Source):
    def is_stopped(self):
        return True

    def _start_reading(self):
        self._report(Opened())
        self._pass_on(Data(b"0,0,0,1\n0.02,0,0.5,1\n", self._loop.clock.monotonic_s()))
        self._report(Lost(GivenWords("out of range")))


def test_a_new_source_is_one_class_and_one_line(tmp_path, broker, monkeypatch, capsys):
    monkeypatch.setitem(SOURCE_KEYS, "radio", SourceKey(f"{__name__}:Radio", r"ch\d+", "ch7"))
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def configure(**keys):
        return write_config(tmp_path, {"port": broker.port}, [FALL_SENSOR | keys])

    with pytest.raises(PibayesError, match='Use one such as "ch7"'):
        load_config(configure(radio="7"))
    with pytest.raises(PibayesError, match='"radio" cannot go with "port"'):
        load_config(configure(radio="ch3", port="/dev/example"))
    config = configure(radio="ch3")

    assert main(record(config, tmp_path / "out")) == 0
    assert recorded(tmp_path / "out")[1] == "0.020000,0.000000,0.500000,1.000000"
    assert "stopped before the end" in capsys.readouterr().err
    assert main(["check", str(config)]) == 2
    assert "cannot read ch3: out of range" in capsys.readouterr().out
    service = SteppedService(config)
    service.until(lambda: service.runtime.report()["sensors"]["waist"]["readings"] == 2)
    service.stop()


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_check_and_record_leave_what_is_kept_for_the_service(
    tmp_path, broker, subscriber, launch, protocol
):
    mqtt = {"port": broker.port, "protocol": protocol}
    config = write_config(tmp_path, mqtt, [LIFTS])
    service = launch(pibayes("run", config))
    subscriber.wait_for_status("online")
    service.terminate()
    kept = {"unit": "L1", "reported": "2030-01-02T03:00:00Z", "symptom": "people trapped"}
    send(subscriber, json.dumps(kept))

    check = launch(pibayes("check", config))
    assert check.process.wait(60) == 0, check.output
    assert f"{TOPIC} opens, but sent nothing" in check.output

    (tmp_path / "other").mkdir()
    same_name = FALL_SENSOR | {"name": "lifts", "topic": TOPIC}
    recorder = launch(
        pibayes(*record(write_config(tmp_path / "other", mqtt, [same_name]), tmp_path / "out"))
    )
    recorder.wait_for_log("Recording from")
    assert recorder.terminate() == 2 and "is silent" in recorder.log

    launch(pibayes("run", config))
    wait_for(
        lambda: "urgent" in [a["severity"] for a in subscriber.payloads("alert")], "it was lost"
    )


def test_record_puts_a_topics_batches_in_order(tmp_path, broker, subscriber, launch):
    config = write_config(tmp_path, {"port": broker.port}, [FALL_SENSOR | {"topic": TOPIC}])
    recorder = launch(pibayes(*record(config, tmp_path / "out"), "--seconds", 2))
    recorder.wait_for_log("Recording from")
    for batch in ["5.04,0,0,1\n5.06,0,0,1", "5,0,0,1\n5.02,0,0.5,1"] * 2:
        send(subscriber, batch)
    assert recorder.process.wait(30) == 0, recorder.log
    assert len(recorded(tmp_path / "out")) == 4
    assert recorded(tmp_path / "out")[1] == "0.020000,0.000000,0.500000,1.000000"


def test_a_message_that_the_check_hears_proves_the_topic(
    tmp_path, stopped_broker, subscribe, launch
):
    (tmp_path / "acl").write_text("topic building/#\ntopic homeassistant/#\n", encoding="utf-8")
    stopped_broker.start(f"allow_anonymous true\nacl_file {tmp_path / 'acl'}")
    config = write_config(
        tmp_path, {"port": stopped_broker.port}, [LIFTS | {"topic": "building/a"}]
    )
    gateway, check = subscribe().client, launch(pibayes("check", config))
    event = json.dumps({"unit": "L7", "reported": "2030-01-02T03:00:00Z", "symptom": "door"})
    wait_for(lambda: gateway.publish("building/a", event) and check.process.poll() is not None, "")
    assert check.process.returncode == 0 and "L7" in check.output, check.output
