import random

import pytest

from pibayes.base.errors import PibayesError
from pibayes.base.messages import GivenWords
from pibayes.watch import open_alerts
from pibayes.watch.store import FILE_NAME, WatchStore
from pibayes.watch.watcher import TOPIC_NAMES
from support.watcher import ANSWERED, FALL, HEALTHY, SteppedWatcher, listing

REMINDER = "URGENT, nobody has responded"
FAILED = {"state": "failed", "problems": ["The sensor is silent."]}


def test_shown_once_and_rung_until_someone_responds(rig, capsys):
    rig.hear("open", listing(FALL), retained=True)
    rig.hear("alert", FALL)
    rig.wait(240, HEALTHY)
    assert rig.titles() == ["URGENT", REMINDER, REMINDER]
    for name, payload in [("closed", ANSWERED), ("closed", ANSWERED), ("alert", FALL)]:
        rig.hear(name, payload)
    rig.wait(300, HEALTHY)
    assert rig.titles() == ["CLOSED"]
    assert capsys.readouterr().out == (
        "[URGENT] Fall. (id a)\n[CLOSED: d] 王阿姨 responded. Fall. (id a)\n"
    )


@pytest.mark.parametrize("retained", [False, True])
def test_a_missed_closing_is_learnt_from_the_list(rig, retained):
    rig.hear("alert", FALL)
    rig.hear("open", listing(closed=[ANSWERED]), retained)
    rig.wait(300, HEALTHY)
    assert rig.titles() == ["URGENT", "CLOSED"]


@pytest.mark.parametrize("cause", ["recovered", "restored", "escalated", "something new"])
def test_only_a_person_closes_an_urgent_alert(rig, cause):
    rig.hear("alert", FALL)
    rig.hear("closed", {"id": "a", "cause": cause})
    rig.wait(120, HEALTHY)
    assert rig.titles() == ["URGENT", REMINDER]


@pytest.mark.parametrize("way", ["ack topic", "command", "closed topic"])
def test_an_alert_that_its_device_lost_stays_open_until_acknowledged(rig, way):
    rig.hear("alert", FALL)
    rig.hear("open", listing())
    rig.wait(10, HEALTHY)
    assert rig.titles() == ["URGENT", REMINDER]
    assert "has lost its record" in rig.last_words
    rig.restart()
    rig.wait(150, HEALTHY)
    assert rig.titles() == [REMINDER] * 2
    if way == "command":
        rig.watcher.acknowledge(ANSWERED)
    else:
        rig.hear(way.split()[0], ANSWERED)
    rig.wait(300, HEALTHY)
    assert rig.titles() == ["CLOSED"]
    assert "王阿姨 responded" in rig.last_words


def test_a_living_device_has_the_last_word_on_an_acknowledgement(rig):
    rig.hear("alert", FALL)
    rig.hear("ack", ANSWERED)
    with pytest.raises(PibayesError, match="Acknowledge it there"):
        rig.watcher.acknowledge(ANSWERED)
    rig.wait(120, HEALTHY)
    assert rig.titles() == ["URGENT", REMINDER]


def test_neither_a_cut_list_nor_a_dead_devices_older_one_loses_an_alert(rig):
    rig.hear("alert", FALL)
    rig.hear("open", listing(FALL | {"id": "b"}, count=99))
    rig.wait(10, HEALTHY)
    rig.restart()
    rig.hear("open", listing(FALL | {"id": "b"}), retained=True)
    rig.wait(30)
    assert [notice.body for notice in rig.phone.taken if "lost" in notice.body] == []
    assert rig.titles().count(REMINDER) == 2


def test_an_unlisted_lesser_alert_is_not_called_closed(rig):
    rig.hear("alert", FALL | {"severity": "high"})
    rig.hear("open", listing())
    rig.wait(300, HEALTHY)
    assert rig.titles() == ["HIGH", "NOTICE"]
    assert "not known" in rig.last_words


def test_an_acknowledged_alert_does_not_come_back_from_a_backup(rig):
    rig.hear("alert", FALL)
    rig.hear("closed", ANSWERED)
    rig.restart()
    told = []
    rig.watcher.to_devices.connected(lambda topic, _: told.append(topic))
    rig.hear("open", listing(FALL))
    rig.hear("alert", FALL | {"device": "d"}, device="renamed")
    rig.wait(150, HEALTHY)
    assert told == ["pibayes/d/ack", "pibayes/renamed/ack"]
    assert rig.titles() == ["URGENT", "CLOSED"]


def test_an_alert_follows_its_device_to_a_new_name(rig):
    fall = FALL | {"device": "d"}
    rig.hear("open", listing(fall))
    rig.hear("status", b"offline")
    rig.hear("alert", fall, device="new")
    rig.hear("closed", ANSWERED, device="new")
    rig.watcher.retire({"device": "d"})
    rig.wait(5)
    rig.restart()
    rig.hear("open", listing(fall), retained=True)
    rig.hear("status", b"offline", retained=True)
    rig.wait(150)
    assert rig.titles() == ["URGENT", "CLOSED: new", "NOTICE"]


def test_an_alert_follows_its_device_back_to_its_first_name(rig):
    fall = FALL | {"device": "d"}
    for device in ("d", "new", "d"):
        rig.hear("open", listing(fall), device=device)
    rig.hear("status", b"", device="new")
    rig.wait(120, HEALTHY)
    assert rig.titles() == ["URGENT", "NOTICE", REMINDER]


def test_a_closing_under_a_new_name_leaves_no_ghost(rig):
    rig.hear("alert", FALL | {"device": "d"})
    rig.restart()
    rig.hear("open", listing(closed=[ANSWERED]), retained=True, device="new")
    rig.hear("open", listing(FALL | {"device": "d"}), retained=True)
    rig.wait(150)
    assert rig.titles() == ["URGENT", "CLOSED"]


def test_an_old_names_list_does_not_take_an_alert_back(rig):
    fall = FALL | {"device": "d"}
    rig.hear("alert", fall, device="new")
    rig.hear("open", listing(fall), retained=True)
    rig.watcher.retire({"device": "d"})
    rig.wait(120)
    assert rig.titles() == ["URGENT: new", "NOTICE", f"{REMINDER}: new"]


def test_an_alert_can_be_acknowledged_when_the_broker_died_with_its_device(rig):
    rig.hear("alert", FALL)
    rig.watcher.liveness.broker_lost(GivenWords("Gone."))
    rig.wait(15)
    rig.watcher.acknowledge(ANSWERED)
    rig.wait(300)
    assert rig.titles() == ["URGENT", "ALARM", "CLOSED"]


def test_a_running_device_cannot_be_retired(rig):
    rig.hear("health", HEALTHY)
    with pytest.raises(PibayesError, match="still running"):
        rig.watcher.retire({"device": "d"})


def test_an_emptied_status_retires_a_device(rig):
    rig.hear("status", b"online")
    rig.hear("status", b"")
    rig.hear("status", b"online", device="other")
    rig.wait(180)
    assert rig.titles() == ["NOTICE", "ALARM"]
    assert "other" in rig.last_words


def test_twins_are_named_once_and_close_nothing(rig):
    rig.hear("alert", FALL)
    for _ in range(4):
        for run, alerts in (("one", [FALL]), ("two", []), ("one", [FALL]), ("two", [])):
            rig.hear("open", listing(*alerts, run=run))
            rig.hear("health", HEALTHY | {"run": run})
        rig.wait(30)
    assert [notice.body for notice in rig.phone.taken if "lost" in notice.body] == []
    assert sum("Two devices" in notice.body for notice in rig.phone.taken) == 1
    assert rig.titles() == ["URGENT", "ALARM", REMINDER]


def test_news_is_told_once(rig):
    health = HEALTHY | {"run": "one", "news": ["The database was emptied."]}
    rig.wait(60, health)
    rig.restart()
    rig.wait(700, health)
    assert rig.titles() == ["NOTICE"]


def test_a_retained_health_is_no_proof_of_life(rig):
    rig.hear("health", HEALTHY)
    rig.wait(179)
    rig.hear("health", HEALTHY, retained=True)
    rig.hear("status", b"online", retained=True)
    assert rig.titles() == []
    rig.wait(1)
    assert rig.titles() == ["ALARM"]
    rig.hear("health", HEALTHY)
    assert rig.titles() == ["RECOVERED"]


def test_recovery_takes_a_good_health_and_not_a_restart(rig):
    rig.wait(61, FAILED)
    assert rig.titles() == ["ALARM"]
    assert "The sensor is silent." in rig.last_words
    rig.hear("status", b"offline")
    rig.hear("status", b"online")
    rig.wait(5, {"state": "degraded", "problems": ["Starting."]})
    rig.wait(200, FAILED)
    assert rig.titles() == []
    rig.hear("health", HEALTHY)
    assert rig.titles() == ["RECOVERED"]


@pytest.mark.parametrize("seconds, titles", [(35, []), (300, ["NOTICE"])])
def test_recovery_is_told_after_a_time_of_doubt(rig, seconds, titles):
    rig.wait(61, FAILED)
    rig.wait(seconds, {"state": "degraded", "problems": ["It seems to work again."]})
    rig.wait(100, HEALTHY)
    assert rig.titles() == ["ALARM", *titles, "RECOVERED"]


def test_the_death_of_a_failing_device_is_told_though_it_was_offline_before(rig):
    rig.hear("status", b"offline")
    rig.wait(20)
    rig.wait(2000, FAILED)
    assert rig.titles() == ["ALARM", "ALARM"]
    rig.hear("status", b"offline")
    rig.wait(2000)
    assert rig.titles() == ["ALARM"]
    assert "d is offline" in rig.last_words


@pytest.mark.parametrize("away_s, titles", [(1, []), (400, ["ALARM", "RECOVERED"])])
def test_a_device_that_came_back_unseen_is_not_called_offline(rig, away_s, titles):
    rig.hear("status", b"offline")
    rig.wait(away_s)
    rig.watcher.liveness.broker_lost(GivenWords("Gone."))
    rig.watcher.liveness.broker_found()
    rig.hear("status", b"online", retained=True)
    rig.wait(30)
    rig.wait(5, HEALTHY)
    assert rig.titles() == titles


def test_a_short_drop_is_no_alarm_but_many_are_one(rig):
    def drop(seconds):
        rig.hear("status", b"offline")
        rig.wait(seconds)
        rig.hear("status", b"online")
        rig.wait(3, HEALTHY)

    drop(2)
    assert rig.titles() == []
    for _ in range(40):
        drop(20)
    assert rig.titles() == ["ALARM", "RECOVERED", "ALARM"]
    rig.wait(61, HEALTHY)
    assert rig.titles() == ["RECOVERED"]


def test_a_dead_device_outlasts_a_restart_of_watcher_and_broker(rig):
    rig.hear("status", b"offline")
    rig.wait(400)
    assert rig.titles() == ["ALARM"]
    rig.restart()
    rig.wait(20)
    assert rig.titles() == ["ALARM"]
    assert "d is offline" in rig.last_words
    rig.restart()
    rig.hear("status", b"online", retained=True)
    rig.wait(180)
    assert rig.titles() == ["ALARM"]
    rig.restart()
    rig.hear("health", HEALTHY)
    assert rig.titles() == ["RECOVERED"]


@pytest.mark.parametrize("device", [None, "d"])
def test_hearing_nothing_at_all_is_an_alarm(tmp_path, device):
    rig = SteppedWatcher(tmp_path, device)
    rig.wait(180)
    assert rig.titles() == ["ALARM"]


def test_a_lost_broker_is_not_blamed_on_devices(rig):
    rig.hear("health", HEALTHY)
    rig.watcher.liveness.broker_lost(GivenWords("Gone."))
    rig.wait(400)
    rig.watcher.liveness.broker_found()
    rig.wait(60)
    assert [notice.subject for notice in rig.phone.taken] == ["broker"] * 2


@pytest.mark.parametrize("name", TOPIC_NAMES)
def test_bad_messages_are_dropped_and_counted(rig, capsys, name):
    bad = [b"\xff", b"null", b"[]", b"{}", b"[" * 100_000, listing(1), listing([])]
    bad += [FALL | {"id": [[]]}, FALL | {"message": "x" * 1_000_000}]
    if name != "ack":
        bad += [FALL | {key: [[]]} for key in FALL]
    for payload in bad:
        rig.hear(name, payload)
    rig.wait(1)
    assert rig.titles() == []
    assert f"{len(bad)} so far" in capsys.readouterr().err


def test_memory_is_bounded_and_a_flood_spares_the_urgent(rig, monkeypatch):
    monkeypatch.setattr(open_alerts, "MAX_OPEN", 10)
    monkeypatch.setattr(open_alerts, "MAX_PAST", 10)
    rig.hear("alert", FALL)
    for number in range(100):
        rig.hear("alert", FALL | {"id": str(number), "severity": "routine"})
        rig.hear("closed", ANSWERED | {"id": f"never raised {number}"})
    rig.wait(120)
    assert len(rig.store.read("open")) + len(rig.store.read("past")) == 20
    assert rig.titles()[-1] == REMINDER


def test_no_flipped_bit_stops_the_watcher_or_passes_unsaid(rig):
    rig.hear("alert", FALL)
    rig.store.close()
    whole, chance = (rig.folder / FILE_NAME).read_bytes(), random.Random(0)
    used = [place for place, byte in enumerate(whole) if byte]
    for trial in range(60):
        damaged = bytearray(whole)
        damaged[chance.choice(used)] ^= 1 << chance.randrange(8)
        rig.folder = rig.folder.parent / f"{rig.folder.name.split('.')[0]}.{trial}"
        rig.folder.mkdir()
        (rig.folder / FILE_NAME).write_bytes(damaged)
        rig.titles()
        rig.restart()
        rig.hear("alert", FALL | {"id": "b"})
        rig.wait(21)
        bodies = [notice.body for notice in rig.phone.taken]
        assert "Fall." in bodies
        assert any("(id a)" in body or "was damaged" in body for body in bodies)


def test_a_folder_that_cannot_be_written_is_reported_and_stops_nothing(tmp_path):
    (tmp_path / "file").touch()
    rig = SteppedWatcher(tmp_path / "file" / "state")
    rig.hear("alert", FALL)
    rig.wait(100, HEALTHY)
    assert rig.titles() == ["URGENT", "ALARM"]
    assert "cannot write" in rig.last_words


def test_a_second_watcher_leaves_the_firsts_memory_alone(rig):
    rig.hear("alert", FALL)
    second = WatchStore(rig.folder)
    second.keep("open", "d/a", None)
    second.save()
    assert second.is_taken
    rig.restart()
    assert [alert.id for alert in rig.watcher.alerts.waiting()] == ["a"]
