"""Lift events through the real service, with Mosquitto, a pseudo-terminal and SQLite."""

import json
import random
from datetime import datetime, timedelta
from functools import partial

import pytest

from pibayes.alerts.lines import format_alert
from pibayes.base.errors import PibayesError
from pibayes.cli import main
from pibayes.features.repair_queue import queue as repair_queue
from pibayes.kinds.load import load_model
from pibayes.pipeline import Pipeline
from pibayes.service.control import ask
from support.in_process import SteppedService
from support.models import binned, categorical, document, door_model, save
from support.service import pibayes, stored_alerts, write_config

HEADER = "unit,reported,symptom,restored\n"
TOPIC = "pibayes/kiosk-1/events"


@pytest.fixture
def configure(tmp_path, broker, sensor):
    features = [
        categorical("symptom", {"motor": [8, 1], "door": [1, 8]}),
        binned("faults_30d", [2], [[3, 6], [6, 3]]),
    ]
    save(document({"long": 9, "short": 9}, features) | {"kind": "outages"}, tmp_path / "m.json")

    def configure(protocol="5", extra="", **keys):
        source = {} if "topic" in keys else {"port": str(sensor.path)}
        table = {"name": "lifts", "models": ["m.json"]} | source | keys
        path = write_config(tmp_path, {"port": broker.port, "protocol": protocol}, [table])
        path.write_text(path.read_text(encoding="utf-8") + extra, encoding="utf-8")
        return path

    return configure


class Lifts(SteppedService):
    def __init__(self, config):
        super().__init__(config)
        self.sensor = self.runtime.sensors.all[0]
        self.until(lambda: self.sensor.counters()["connected"])

    def send(self, *lines):
        self.sensor.received("".join(f"{line}\n" for line in lines).encode())

    def queue(self):
        return [fault["unit"] for fault in self.runtime.commands["queue"]({})["faults"]]


@pytest.fixture
def start(cleanup):
    def start(config):
        service = Lifts(config)
        cleanup.callback(service.stop)
        return service

    return start


def test_serial_faults_are_alerted_ranked_and_restored(configure, launch, sensor, subscriber):
    config = configure(urgent_symptoms=["E51"], extra='importance = { "only" = 1 }\n')
    launch(pibayes("run", config))
    subscriber.wait_for_latest("queue", lambda queue: queue["count"] == 0)
    sensor.write(
        "A,2026-03-01T08:00,door\nB,2026-03-01T08:01,motor,\nOnly,2026-03-01T08:02,door\n"
        'C,2026-03-01T08:03,"停梯,困人"\nD,2026-03-01T08:04,E51\n'.encode()
    )
    alerts = subscriber.wait_for_alerts(5)
    assert [a["severity"] for a in alerts] == ["routine", "high", "routine", "urgent", "urgent"]
    first = alerts[0]
    assert (first["unit"], first["reported"], first["label"]) == ("A", "2026-03-01T08:00", "short")
    assert first["probability"] > 0.5 and "C, “停梯,困人”" in alerts[3]["message"]
    assert "Reported 20" in first["message"] and "probability" not in format_alert(first)
    queue = subscriber.wait_for_latest("queue", lambda queue: queue["count"] == 5)
    assert [fault["unit"] for fault in queue["faults"]] == ["C", "D", "Only", "B", "A"]
    sensor.write(b"A,2026-03-01T08:00,,2026-03-01T09:00\nC,,,2026-03-01T09:00\n")
    subscriber.wait_for_latest("queue", lambda queue: queue["count"] == 3)
    state = config.parent / "state"
    assert {alert["unit"] for alert in ask(state, "open")["alerts"]} == {"B", "Only", "C", "D"}
    ask(state, "report", unit="E", symptom="door")
    assert ask(state, "queue")["count"] == 4
    assert ask(state, "restore", unit="e") == {"restored": 1}
    with pytest.raises(PibayesError, match="no such open fault"):
        ask(state, "restore", unit="B", reported="2026-01-01T00:00")


def test_the_queue_and_its_alerts_share_reasons_and_the_wait_moves_a_fault(configure, start):
    config = configure(only_lifts=["C"])
    service = start(config)
    ask_for = service.runtime.commands

    def report(unit, symptom):
        ask_for["report"]({"unit": unit, "symptom": symptom})

    def reasons():
        return {fault["unit"]: fault["reasons"] for fault in ask_for["queue"]({})["faults"]}

    report("A", "door")
    service.pass_time(7 * 3600)
    report("B", "motor")
    report("C", "door")
    assert service.queue() == ["C", "B", "A"]
    assert reasons() == {alert.unit: alert.reasons for alert in service.open_alerts()}
    assert reasons()["C"] == ["the building's only lift"]
    service.pass_time(2.5 * 3600)
    assert service.queue() == ["C", "A", "B"] and reasons()["A"] == ["waiting 9 hours"]
    assert ask_for["queue"]({})["translations"]["waiting 9 hours"] == {"zh": "已等 9 小时"}


def test_a_repeat_raises_nothing_unless_it_brings_danger(configure, start):
    config = configure()
    service = start(config)
    service.send("A,2026-03-01T08:00,door")
    service.alerts.acknowledge(service.open_alerts()[0].id, "Li")
    for symptom, count in (("door", 1), ("trapped", 2), ("trapped", 2)):
        service.stop()
        service = start(config)
        service.send(f"a,2026-03-01 08:00:00,{symptom}")
        service.pass_time(30 * 86400)
        assert len(stored_alerts(config)) == count and len(service.queue()) == 1


@pytest.mark.parametrize("question", ["someone_inside", "someone_hurt"])
def test_a_yes_on_the_form_is_urgent_across_a_restart(configure, start, question):
    config = configure()
    service = start(config)
    report = service.runtime.commands["report"]
    report({"unit": "A", "symptom": "motor", question: False})
    report({"unit": "B", "symptom": "door", question: True})
    with pytest.raises(ValueError, match="true or false"):
        report({"unit": "C", "symptom": "door", question: "no"})
    assert [alert["severity"] for alert in stored_alerts(config)] == ["high", "urgent"]
    service.stop()
    assert start(config).queue() == ["B", "A"]


def symptoms(service):
    return [f["symptom"] for f in service.runtime.commands["queue"]({})["faults"]]


@pytest.mark.parametrize("at", ["2026-03-01", "2026-03-01T08:00"])
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("symptom", ["困人", "door ‖ trapped: yes"])
def test_danger_is_never_merged_into_a_closed_fault(configure, start, at, step, symptom):
    config = configure()
    for _ in range(2):
        service = start(config)
        service.send(*[f"A,{at},lamp,2026-03-01T09:00", f"A,{at},{symptom},"][::step])
        service.send(f"A,{at},,2026-03-01T09:00")
        assert symptoms(service) == [symptom]
        assert [a["severity"] for a in stored_alerts(config)].count("urgent") == 1
        service.stop()
    service = start(config)
    service.send(f"A,{at},{symptom},2026-03-01T10:00", f"A,{at},{symptom},")
    assert symptoms(service) == []


def test_a_spoilt_restore_time_hides_no_danger(configure, start):
    service = start(config := configure())
    service.send("A,2026-03-01T08:00,door", "A,2026-03-01T08:00,,2026-03-01T09:00")
    service.runtime.database.write(("UPDATE faults SET restored = '2026-03-01T0y:00'", ()))
    service.stop()
    service = start(config)
    service.pass_time(0)
    service.send("A,2026-03-01T08:00,trapped")
    assert [alert.severity for alert in service.open_alerts()] == ["urgent"]


def test_a_reworded_fault_is_one_fault_even_after_its_restore(configure, start):
    config = configure()
    for _ in range(2):
        service = start(config)
        service.send(*(f"A,2026-03-01T08:00,{end}" for end in ("door", "jam", "ok,2026-03-02")))
        assert len(stored_alerts(config)) == 1 and service.queue() == []
        service.stop()


@pytest.mark.parametrize(
    ("words", "closes"),
    [
        *((words, True) for words in ("OK", "Back in service.", "電梯已恢復正常", "乘客已救出")),
        *((words, False) for words in ("lamp", "lamp fixed", "not restored", "未修复", "溜梯")),
    ],
)
def test_a_restore_closes_danger_unless_it_names_a_lesser_fault(configure, start, words, closes):
    config = configure()
    service = start(config)
    service.send("A,2026-03-01T08:00,困人", f"A,2026-03-01T08:00,{words},2026-03-01T09:00")
    assert symptoms(service) == ([] if closes else ["困人"])
    service.stop()
    assert symptoms(start(config)) == ([] if closes else ["困人"])


@pytest.mark.parametrize(
    ("hazard", "trapped"), [("底坑进水", "困人"), ("无困人", "困人"), ("溜梯", "溜梯 ‖ 有人被困")]
)
def test_a_trapped_person_is_news_and_first_after_a_hazard(configure, start, hazard, trapped):
    config = configure()
    for _ in range(2):
        service = start(config)
        service.send("B,2026-02-01T08:00,冲顶")
        service.send(f"A,2026-03-01T08:00,{hazard}", f"A,2026-03-01T08:00,{trapped}")
        assert symptoms(service) == [trapped, "冲顶", hazard]
        assert [a["severity"] for a in stored_alerts(config)] == ["urgent"] * 3
        service.stop()
    service = start(config)
    service.send(*(f"A,2026-03-01T08:00,{words},2026-03-02" for words in (hazard, trapped)))
    assert symptoms(service) == ["冲顶"]


def test_staff_close_only_the_fault_that_they_were_shown(configure, start):
    config = configure()
    service = start(config)
    service.send("A,2026-03-01,lamp", "A,2026-03-01,困人")
    commands = service.runtime.commands
    lamp = commands["queue"]({})["faults"][1]
    assert commands["restore"](lamp) == {"restored": 1}
    with pytest.raises(PibayesError, match="no such open fault"):
        commands["restore"](lamp)
    service.stop()
    assert symptoms(start(config)) == ["困人"]


def test_a_seeded_log_keeps_each_row_and_reads_all_of_it(configure, start, tmp_path):
    log, config = tmp_path / "log.csv", configure()
    rows = ["lamp,,no", "door,2026-03-02,no", "fan,,yes"]
    lines = [HEADER.strip() + ",trapped", *(f"A,2026-03-01T08:00,{row}" for row in rows)]
    log.write_text("\n".join(lines), encoding="utf-8")
    assert [main(["seed", str(config), str(log)]) for _ in range(2)] == [0, 0]
    assert symptoms(start(config)) == ["fan ‖ trapped: yes", "lamp"]


def test_a_crash_between_the_two_writes_loses_no_alert(configure, start):
    config = configure()
    service = start(config)
    service.alerts.raise_alert = lambda *_: None
    service.send("A,2026-03-01T08:00,trapped")
    assert not stored_alerts(config)
    for _ in range(2):
        service.stop()
        service = start(config)
        assert [alert["severity"] for alert in stored_alerts(config)] == ["urgent"]


@pytest.mark.parametrize(
    "part",
    [
        "pibayes.model.scorer.Model.predict_one",
        "pibayes.model.prediction.Prediction.explain",
        "pibayes.kinds.outages.history.History.features",
        "pibayes.features.repair_queue.fault_log.FaultLog.write",
        "pibayes.service.store.alerts.AlertStore.has_key",
    ],
)
def test_danger_is_told_when_a_part_fails(configure, start, monkeypatch, part):
    service = start(configure())
    monkeypatch.setattr(part, lambda *_: 1 / 0)
    service.send("A,2026-03-01T08:00,door", "B,2026-03-01T08:01,困人")
    assert service.open_alerts()[0].severity == "urgent" and service.queue() == ["B", "A"]


def test_a_fault_is_stored_before_it_alerts(configure, start, monkeypatch):
    service, stored = start(configure()), []
    read = partial(service.runtime.database.read, "SELECT unit, owes_alert FROM faults")
    monkeypatch.setattr(service.alerts, "raise_alert", lambda *_: stored.append(read()))
    service.send("A,2026-03-01T08:00,trapped")
    assert stored == [[("A", 1)]]


def test_a_restore_ends_a_fault_with_no_time_after_a_restart(configure, start):
    service = start(config := configure())
    service.send("A,31/02 08:00,door", "B,31/02 08:00,door")
    service.stop()
    service = start(config)
    service.send("a,,,2026-03-01T09:00")
    assert service.queue() == [alert.unit for alert in service.open_alerts()] == ["B"]


def test_a_seeded_restore_of_a_whole_unit_counts_as_in_replay(configure, start, tmp_path):
    log, config = tmp_path / "log.csv", configure()
    rows = "A,2026-03-01T08:00,door,\nB,2026-03-01T08:00,door,\nA,,,2026-03-01T09:00\n"
    log.write_text(HEADER + rows, encoding="utf-8")
    assert main(["seed", str(config), str(log)]) == 0
    assert start(config).queue() == [alert["unit"] for alert in stored_alerts(config)] == ["B"]


def test_a_new_model_scores_the_queue_again_and_alerts_no_one(
    configure, launch, subscriber, sensor
):
    launch(pibayes("run", config := configure()))
    subscriber.wait_for_latest("queue", lambda queue: queue["count"] == 0)
    sensor.write(b"A,2026-03-01T08:00,door\n")
    subscriber.wait_for_latest(
        "queue", lambda queue: [f["score"] < 0.5 for f in queue["faults"]] == [True]
    )
    features = [categorical("symptom", {"motor": [1, 8], "door": [8, 1]})]
    save(
        document({"long": 9, "short": 9}, features) | {"kind": "outages"},
        new := config.with_name("new.json"),
    )
    assert main(["install-model", str(config), str(new)]) == 0
    subscriber.wait_for_latest("queue", lambda queue: queue["faults"][0]["score"] > 0.5)
    assert len(stored_alerts(config)) == 1


def test_an_unfinished_cry_for_help_alerts_again_once_answered(configure, start):
    service = start(configure())
    for _ in range(2):
        service.sensor.received("A,??,困人".encode())
        service.pass_time(4)
        (alert,) = service.open_alerts()
        assert alert.severity == "urgent" and service.queue() == ["A"]
        service.alerts.acknowledge(alert.id, "Li")
    assert service.queue() == [] and service.sensor.counters()["skipped"] == 2


def test_silence_is_a_fault_only_with_a_heartbeat(configure, start):
    service = start(configure(heartbeat_s=60))
    for _ in range(3):
        service.send("heartbeat")
        service.pass_time(50)
    assert not service.open_alerts()
    service.pass_time(20)
    assert service.open_alerts("equipment")


@pytest.mark.parametrize("running", [False, True])
def test_scores_equal_replays_after_seeding_and_restarts(
    configure, start, launch, subscriber, tmp_path, running
):
    chance, at, rows = random.Random(1), datetime(2026, 1, 1), []
    for _ in range(630):
        at += timedelta(minutes=chance.randint(1, 900))
        end = at + timedelta(minutes=chance.randint(1, 2000))
        rows.append((chance.choice("ABC"), str(at), chance.choice(["door", "motor"]), str(end)))
    log, config = tmp_path / "log.csv", configure()
    log.write_text(HEADER + "".join(",".join(row) + "\n" for row in rows[:600]), encoding="utf-8")
    if running:
        program = launch(pibayes("run", config))
        subscriber.wait_for_status("online")
    assert [main(["seed", str(config), str(log)]) for _ in range(2)] == [0, 0]
    if running:
        program.terminate()
    assert not stored_alerts(config)
    events = [(row[1], ",".join(row[:3])) for row in rows[600:]]
    events += [(row[3], ",".join(row)) for row in rows[600:]]
    for first in (0, 30):
        service = start(config)
        service.send(*(line for _, line in sorted(events)[first : first + 30]))
        service.stop()
    extractor = Pipeline(load_model(str(tmp_path / "m.json"))).extractor
    expected = [extractor.take(*row)[0].features for row in rows][600:]
    assert [alert["features"] for alert in stored_alerts(config)] == expected


def test_history_is_bounded_and_keeps_open_faults(configure, start, monkeypatch):
    config = configure()
    service = start(config)
    service.send("A,2026-03-01T08:00,door")
    service.send(*(f"B,2026-03-0{day}T08:00,door,2026-03-0{day}T09:00" for day in range(2, 8)))
    service.stop()
    monkeypatch.setattr(repair_queue, "MAX_FAULTS", 3)
    service = start(config)
    assert service.runtime.database.read("SELECT count(*) FROM faults") == [(3,)]
    assert service.queue() == ["A"]


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_events_wait_for_a_restart_but_acks_do_not(configure, start, subscriber, protocol):
    def publish(topic, value):
        subscriber.client.publish(topic, json.dumps(value, indent=1), qos=1).wait_for_publish(30)

    config = configure(protocol, topic=TOPIC, format="jsonl")
    service = start(config)
    publish(TOPIC, {"unit": "A", "reported": "2026-03-01T08:00", "symptom": "困人"})
    (alert,) = service.until(service.open_alerts)
    service.stop()
    publish("pibayes/kiosk-1/ack", {"id": alert.id})
    publish(TOPIC, [{"unit": unit, "reported": "2026-03-01T09:00"} for unit in "BC"])
    service = start(config)
    service.until(lambda: len(service.queue()) == 3 and service.runtime.broker.is_connected)
    assert len(service.open_alerts()) == 3


def test_a_table_sensor_reads_a_topic_but_not_its_past(configure, start, subscriber, tmp_path):
    save(door_model(), tmp_path / "door.json")
    subscriber.client.publish(TOPIC, "1,open,high", qos=1, retain=True).wait_for_publish(30)
    service = start(configure(topic=TOPIC, models=["door.json"], columns=["t", "door", "load"]))
    subscriber.client.publish(TOPIC, "2,open,high", qos=1)
    assert [alert.t for alert in service.until(service.open_alerts)] == [2]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"topic": "pibayes/#"}, "own messages"),
        ({"topic": "a/#/b"}, "cannot be"),
        ({"topic": "a", "port": "b"}, "Give one"),
        ({"columns": ["unit", "symptom"]}, "lacks reported"),
        ({"importance": 3}, "must name units"),
        ({"models": ["m.json", "fall"]}, "only one"),
    ],
)
def test_wrong_settings_are_named(configure, capsys, keys, words):
    assert main(["run", str(configure(**keys))]) == 2
    assert words in capsys.readouterr().err
