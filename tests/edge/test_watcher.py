import random

import pytest

from pibayes.base.errors import PibayesError
from pibayes.base.messages import GivenWords
from pibayes.watch import open_alerts
from pibayes.watch.memory import FILE_NAME, Memory
from pibayes.watch.watcher import TOPIC_NAMES
from support.watcher import ANSWERED, FALL, HEALTHY, SteppedWatcher, listing

REMINDER = "URGENT, nobody has responded"
FAILED = {"state": "failed", "problems": ["The sensor is silent."]}


@pytest.fixture
def desk(tmp_path):
    desk = SteppedWatcher(tmp_path)
    yield desk
    desk.memory.close()


def test_shown_once_and_rung_until_someone_responds(desk, capsys):
    desk.hear("open", listing(FALL), retained=True)
    desk.hear("alert", FALL)
    desk.wait(240, HEALTHY)
    assert desk.titles() == ["URGENT", REMINDER, REMINDER]
    for name, payload in [("closed", ANSWERED), ("closed", ANSWERED), ("alert", FALL)]:
        desk.hear(name, payload)
    desk.wait(300, HEALTHY)
    assert desk.titles() == ["CLOSED"]
    assert capsys.readouterr().out == (
        "[URGENT] Fall. (id a)\n[CLOSED: d] 王阿姨 responded. Fall. (id a)\n"
    )


@pytest.mark.parametrize("retained", [False, True])
def test_a_missed_closing_is_learnt_from_the_list(desk, retained):
    desk.hear("alert", FALL)
    desk.hear("open", listing(closed=[ANSWERED]), retained)
    desk.wait(300, HEALTHY)
    assert desk.titles() == ["URGENT", "CLOSED"]


@pytest.mark.parametrize("cause", ["recovered", "restored", "escalated", "something new"])
def test_only_a_person_closes_an_urgent_alert(desk, cause):
    desk.hear("alert", FALL)
    desk.hear("closed", {"id": "a", "cause": cause})
    desk.wait(120, HEALTHY)
    assert desk.titles() == ["URGENT", REMINDER]


@pytest.mark.parametrize("way", ["ack topic", "command", "closed topic"])
def test_an_alert_that_its_device_lost_stays_open_until_acknowledged(desk, way):
    desk.hear("alert", FALL)
    desk.hear("open", listing())
    desk.wait(10, HEALTHY)
    assert desk.titles() == ["URGENT", REMINDER]
    assert "has lost its record" in desk.last_words
    desk.restart()
    desk.wait(150, HEALTHY)
    assert desk.titles() == [REMINDER] * 2
    if way == "command":
        desk.watcher.acknowledge(ANSWERED)
    else:
        desk.hear(way.split()[0], ANSWERED)
    desk.wait(300, HEALTHY)
    assert desk.titles() == ["CLOSED"]
    assert "王阿姨 responded" in desk.last_words


def test_a_living_device_has_the_last_word_on_an_acknowledgement(desk):
    desk.hear("alert", FALL)
    desk.hear("ack", ANSWERED)
    with pytest.raises(PibayesError, match="Acknowledge it there"):
        desk.watcher.acknowledge(ANSWERED)
    desk.wait(120, HEALTHY)
    assert desk.titles() == ["URGENT", REMINDER]


def test_neither_a_cut_list_nor_a_dead_devices_older_one_loses_an_alert(desk):
    desk.hear("alert", FALL)
    desk.hear("open", listing(FALL | {"id": "b"}, count=99))
    desk.wait(10, HEALTHY)
    desk.restart()
    desk.hear("open", listing(FALL | {"id": "b"}), retained=True)
    desk.wait(30)
    assert [notice.body for notice in desk.phone.taken if "lost" in notice.body] == []
    assert desk.titles().count(REMINDER) == 2


def test_an_unlisted_lesser_alert_is_not_called_closed(desk):
    desk.hear("alert", FALL | {"severity": "high"})
    desk.hear("open", listing())
    desk.wait(300, HEALTHY)
    assert desk.titles() == ["HIGH", "NOTICE"]
    assert "not known" in desk.last_words


def test_an_acknowledged_alert_does_not_come_back_from_a_backup(desk):
    desk.hear("alert", FALL)
    desk.hear("closed", ANSWERED)
    desk.restart()
    desk.hear("open", listing(FALL))
    desk.hear("alert", FALL | {"device": "d"}, device="renamed")
    desk.wait(150, HEALTHY)
    assert desk.titles() == ["URGENT", "CLOSED"]


def test_an_alert_follows_its_device_to_a_new_name(desk):
    fall = FALL | {"device": "d"}
    desk.hear("open", listing(fall))
    desk.hear("status", b"offline")
    desk.hear("alert", fall, device="new")
    desk.hear("closed", ANSWERED, device="new")
    desk.watcher.retire({"device": "d"})
    desk.wait(5)
    desk.restart()
    desk.hear("open", listing(fall), retained=True)
    desk.hear("status", b"offline", retained=True)
    desk.wait(150)
    assert desk.titles() == ["URGENT", "CLOSED: new", "NOTICE"]


def test_an_alert_follows_its_device_back_to_its_first_name(desk):
    fall = FALL | {"device": "d"}
    for device in ("d", "new", "d"):
        desk.hear("open", listing(fall), device=device)
    desk.hear("status", b"", device="new")
    desk.wait(120, HEALTHY)
    assert desk.titles() == ["URGENT", "NOTICE", REMINDER]


def test_a_closing_under_a_new_name_leaves_no_ghost(desk):
    desk.hear("alert", FALL | {"device": "d"})
    desk.restart()
    desk.hear("open", listing(closed=[ANSWERED]), retained=True, device="new")
    desk.hear("open", listing(FALL | {"device": "d"}), retained=True)
    desk.wait(150)
    assert desk.titles() == ["URGENT", "CLOSED"]


def test_an_old_names_list_does_not_take_an_alert_back(desk):
    fall = FALL | {"device": "d"}
    desk.hear("alert", fall, device="new")
    desk.hear("open", listing(fall), retained=True)
    desk.watcher.retire({"device": "d"})
    desk.wait(120)
    assert desk.titles() == ["URGENT: new", "NOTICE", f"{REMINDER}: new"]


def test_an_alert_can_be_acknowledged_when_the_broker_died_with_its_device(desk):
    desk.hear("alert", FALL)
    desk.watcher.liveness.broker_lost(GivenWords("Gone."))
    desk.wait(15)
    desk.watcher.acknowledge(ANSWERED)
    desk.wait(300)
    assert desk.titles() == ["URGENT", "ALARM", "CLOSED"]


def test_a_running_device_cannot_be_retired(desk):
    desk.hear("health", HEALTHY)
    with pytest.raises(PibayesError, match="still running"):
        desk.watcher.retire({"device": "d"})


def test_an_emptied_status_retires_a_device(desk):
    desk.hear("status", b"online")
    desk.hear("status", b"")
    desk.hear("status", b"online", device="other")
    desk.wait(180)
    assert desk.titles() == ["NOTICE", "ALARM"]
    assert "other" in desk.last_words


def test_twins_are_named_once_and_close_nothing(desk):
    desk.hear("alert", FALL)
    for _ in range(4):
        for run, alerts in (("one", [FALL]), ("two", []), ("one", [FALL]), ("two", [])):
            desk.hear("open", listing(*alerts, run=run))
            desk.hear("health", HEALTHY | {"run": run})
        desk.wait(30)
    assert [notice.body for notice in desk.phone.taken if "lost" in notice.body] == []
    assert sum("Two devices" in notice.body for notice in desk.phone.taken) == 1
    assert desk.titles() == ["URGENT", "ALARM", REMINDER]


def test_news_is_told_once(desk):
    health = HEALTHY | {"run": "one", "news": ["The database was emptied."]}
    desk.wait(60, health)
    desk.restart()
    desk.wait(700, health)
    assert desk.titles() == ["NOTICE"]


def test_a_retained_health_is_no_proof_of_life(desk):
    desk.hear("health", HEALTHY)
    desk.wait(179)
    desk.hear("health", HEALTHY, retained=True)
    desk.hear("status", b"online", retained=True)
    assert desk.titles() == []
    desk.wait(1)
    assert desk.titles() == ["ALARM"]
    desk.hear("health", HEALTHY)
    assert desk.titles() == ["RECOVERED"]


def test_recovery_takes_a_good_health_and_not_a_restart(desk):
    desk.wait(61, FAILED)
    assert desk.titles() == ["ALARM"]
    assert "The sensor is silent." in desk.last_words
    desk.hear("status", b"offline")
    desk.hear("status", b"online")
    desk.wait(5, {"state": "degraded", "problems": ["Starting."]})
    desk.wait(200, FAILED)
    assert desk.titles() == []
    desk.hear("health", HEALTHY)
    assert desk.titles() == ["RECOVERED"]


@pytest.mark.parametrize("seconds, titles", [(35, []), (300, ["NOTICE"])])
def test_recovery_is_told_after_a_time_of_doubt(desk, seconds, titles):
    desk.wait(61, FAILED)
    desk.wait(seconds, {"state": "degraded", "problems": ["It seems to work again."]})
    desk.wait(100, HEALTHY)
    assert desk.titles() == ["ALARM", *titles, "RECOVERED"]


def test_the_death_of_a_failing_device_is_told_though_it_was_offline_before(desk):
    desk.hear("status", b"offline")
    desk.wait(20)
    desk.wait(2000, FAILED)
    assert desk.titles() == ["ALARM", "ALARM"]
    desk.hear("status", b"offline")
    desk.wait(2000)
    assert desk.titles() == ["ALARM"]
    assert "d is offline" in desk.last_words


@pytest.mark.parametrize("away_s, titles", [(1, []), (400, ["ALARM", "RECOVERED"])])
def test_a_device_that_came_back_unseen_is_not_called_offline(desk, away_s, titles):
    desk.hear("status", b"offline")
    desk.wait(away_s)
    desk.watcher.liveness.broker_lost(GivenWords("Gone."))
    desk.watcher.liveness.broker_found()
    desk.hear("status", b"online", retained=True)
    desk.wait(30)
    desk.wait(5, HEALTHY)
    assert desk.titles() == titles


def test_a_short_drop_is_no_alarm_but_many_are_one(desk):
    def drop(seconds):
        desk.hear("status", b"offline")
        desk.wait(seconds)
        desk.hear("status", b"online")
        desk.wait(3, HEALTHY)

    drop(2)
    assert desk.titles() == []
    for _ in range(40):
        drop(20)
    assert desk.titles() == ["ALARM", "RECOVERED", "ALARM"]
    desk.wait(61, HEALTHY)
    assert desk.titles() == ["RECOVERED"]


def test_a_dead_device_outlasts_a_restart_of_watcher_and_broker(desk):
    desk.hear("status", b"offline")
    desk.wait(400)
    assert desk.titles() == ["ALARM"]
    desk.restart()
    desk.wait(20)
    assert desk.titles() == ["ALARM"]
    assert "d is offline" in desk.last_words
    desk.restart()
    desk.hear("status", b"online", retained=True)
    desk.wait(180)
    assert desk.titles() == ["ALARM"]
    desk.restart()
    desk.hear("health", HEALTHY)
    assert desk.titles() == ["RECOVERED"]


@pytest.mark.parametrize("device", [None, "d"])
def test_hearing_nothing_at_all_is_an_alarm(tmp_path, device):
    desk = SteppedWatcher(tmp_path, device)
    desk.wait(180)
    assert desk.titles() == ["ALARM"]


def test_a_lost_broker_is_not_blamed_on_devices(desk):
    desk.hear("health", HEALTHY)
    desk.watcher.liveness.broker_lost(GivenWords("Gone."))
    desk.wait(400)
    desk.watcher.liveness.broker_found()
    desk.wait(60)
    assert [notice.subject for notice in desk.phone.taken] == ["broker"] * 2


@pytest.mark.parametrize("name", TOPIC_NAMES)
def test_bad_messages_are_dropped_and_counted(desk, capsys, name):
    bad = [b"\xff", b"null", b"[]", b"{}", b"[" * 100_000, listing(1), listing([])]
    bad += [FALL | {"id": [[]]}, FALL | {"message": "x" * 1_000_000}]
    if name != "ack":
        bad += [FALL | {key: [[]]} for key in FALL]
    for payload in bad:
        desk.hear(name, payload)
    desk.wait(1)
    assert desk.titles() == []
    assert f"{len(bad)} so far" in capsys.readouterr().err


def test_memory_is_bounded_and_a_flood_spares_the_urgent(desk, monkeypatch):
    monkeypatch.setattr(open_alerts, "MAX_OPEN", 10)
    monkeypatch.setattr(open_alerts, "MAX_PAST", 10)
    desk.hear("alert", FALL)
    for number in range(100):
        desk.hear("alert", FALL | {"id": str(number), "severity": "routine"})
        desk.hear("closed", ANSWERED | {"id": f"never raised {number}"})
    desk.wait(120)
    assert len(desk.memory.recall("open")) + len(desk.memory.recall("past")) == 20
    assert desk.titles()[-1] == REMINDER


def test_no_flipped_bit_stops_the_watcher_or_passes_unsaid(desk):
    desk.hear("alert", FALL)
    desk.memory.close()
    whole, chance = (desk.folder / FILE_NAME).read_bytes(), random.Random(0)
    used = [place for place, byte in enumerate(whole) if byte]
    for trial in range(60):
        damaged = bytearray(whole)
        damaged[chance.choice(used)] ^= 1 << chance.randrange(8)
        desk.folder = desk.folder.parent / f"{desk.folder.name.split('.')[0]}.{trial}"
        desk.folder.mkdir()
        (desk.folder / FILE_NAME).write_bytes(damaged)
        desk.titles()
        desk.restart()
        desk.hear("alert", FALL | {"id": "b"})
        desk.wait(21)
        bodies = [notice.body for notice in desk.phone.taken]
        assert "Fall." in bodies
        assert any("(id a)" in body or "was damaged" in body for body in bodies)


def test_a_folder_that_cannot_be_written_is_reported_and_stops_nothing(tmp_path):
    (tmp_path / "file").touch()
    desk = SteppedWatcher(tmp_path / "file" / "state")
    desk.hear("alert", FALL)
    desk.wait(100, HEALTHY)
    assert desk.titles() == ["URGENT", "ALARM"]
    assert "cannot write" in desk.last_words


def test_a_second_watcher_leaves_the_firsts_memory_alone(desk):
    desk.hear("alert", FALL)
    second = Memory(desk.folder)
    second.keep("open", "d/a", None)
    second.save()
    assert second.is_taken
    desk.restart()
    assert [alert.id for alert in desk.watcher.alerts.waiting()] == ["a"]
