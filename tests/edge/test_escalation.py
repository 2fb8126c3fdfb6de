"""Who is told, and when, for as long as nobody answers."""

import dataclasses
from datetime import timedelta

import pytest

from pibayes.alerts.alert import iso_time
from pibayes.base.errors import PibayesError
from pibayes.base.messages import GivenWords
from pibayes.service.config.kiosk import KioskConfig
from pibayes.watch.board import Board
from pibayes.watch.escalation import Tier
from pibayes.watch.record.file import reading
from support.watcher import ANSWERED, FALL, HEALTHY, Phone, listing

REMINDER = "URGENT, nobody has responded"
NOT_ARRIVED = "URGENT, nobody has arrived"
UNANSWERED = "ALARM, nobody has responded"
GOER = ANSWERED["by"]
SILENCE = FALL | {
    "id": "e",
    "severity": "high",
    "sensor": "belt",
    "features": {"cause": "no_readings"},
}


def belt(state="failed", device="degraded", **more):
    problems = ["The belt is silent."] if state == "failed" else []
    sensor = {"state": state, "problems": problems, "wearer": "Mrs Li"} | more
    return {"state": device, "problems": problems, "sensors": {"belt": sensor}}


@pytest.fixture
def site(rig):
    rig.nurse, rig.manager = Phone("nurse"), Phone("manager")
    rig.tiers = [Tier(30, [rig.nurse]), Tier(200, [rig.manager])]
    rig.restart()
    return rig


def got(phone):
    titles = [notice.title.removesuffix(": d") for notice in phone.taken]
    phone.last = phone.taken[-1] if titles else None
    phone.taken.clear()
    return titles


def go(site):
    site.watcher.answers.going("a", GOER)
    site.hear("ack", ANSWERED)
    site.hear("closed", ANSWERED)
    site.hear("open", listing(closed=[ANSWERED]))


def test_each_tier_is_told_on_time_and_then_reminded(site):
    site.hear("alert", FALL)
    site.wait(29, HEALTHY)
    assert got(site.nurse) == []
    site.wait(1, HEALTHY)
    assert got(site.nurse) == [REMINDER]
    assert (site.nurse.last.alert_id, site.nurse.last.buttons) == ("a", ("going", "arrived"))
    site.wait(169, HEALTHY)
    assert (got(site.nurse), got(site.manager)) == ([REMINDER], [])
    site.wait(41, HEALTHY)
    assert (got(site.nurse), got(site.manager)) == ([REMINDER], [REMINDER] * 2)
    assert site.titles() == ["URGENT", REMINDER, REMINDER]


@pytest.mark.parametrize("cause", ["acknowledged", "cancelled"])
def test_only_those_told_hear_of_a_change_and_of_the_answer(site, cause):
    site.hear("alert", FALL)
    site.wait(30, HEALTHY)
    site.hear("update", {"id": "a", "state": "still_down"})
    site.hear("closed", ANSWERED | {"cause": cause})
    site.wait(300, HEALTHY)
    assert got(site.nurse)[:-1] == [REMINDER, "URGENT, STILL DOWN"]
    assert GOER in site.nurse.last.body
    assert got(site.manager) == []


def test_a_lesser_alert_goes_no_further(site):
    site.hear("alert", FALL | {"severity": "high"})
    site.wait(60, HEALTHY)
    assert got(site.nurse) == []


def test_up_again_doubles_the_wait(site):
    site.hear("alert", FALL)
    site.hear("update", {"id": "a", "state": "up_again"})
    site.wait(59, HEALTHY)
    assert got(site.nurse) == []
    site.wait(1, HEALTHY)
    assert got(site.nurse) == [REMINDER]


def test_a_url_in_two_tiers_is_one_destination_and_the_first_tier_may_be_empty(site):
    again = Phone("nurse")
    site.phones, site.tiers = [], [Tier(10, [site.nurse]), Tier(20, [again, site.manager])]
    site.restart()
    site.hear("alert", FALL)
    site.wait(25, HEALTHY)
    assert (got(site.nurse), got(again), got(site.manager)) == ([REMINDER], [], [REMINDER])


@pytest.mark.parametrize(
    "off_s, due_in_s", [(0, 160), (100, 60), (9_000, 2), (-86_400, 160)], ids=str
)
def test_a_restart_loses_no_time_and_tells_no_tier_twice(site, off_s, due_in_s):
    site.hear("alert", FALL)
    site.wait(40, HEALTHY)
    got(site.nurse)
    site.clock.wall += timedelta(seconds=off_s)
    site.clock.elapsed_s = 0.0
    site.restart()
    site.hear("open", listing(FALL), retained=True)
    site.wait(due_in_s - 1, HEALTHY)
    assert got(site.manager) == []
    site.wait(1, HEALTHY)
    assert got(site.manager) == [REMINDER]
    assert got(site.nurse) == ([] if off_s == 9_000 else [REMINDER])


def test_a_clock_that_was_put_right_before_a_restart_wakes_nobody(site):
    site.hear("alert", FALL)
    site.clock.wall += timedelta(days=400)
    site.wait(10, HEALTHY)
    site.restart()
    site.wait(10, HEALTHY)
    assert got(site.nurse) == []


@pytest.mark.parametrize(
    "age_s, is_dated, is_due",
    [(60, True, True), (60, False, False), (-60, True, False), (1e8, True, False)],
)
def test_an_alert_heard_late_is_as_old_as_a_good_clock_says(site, age_s, is_dated, is_due):
    time = iso_time(site.clock.wall - timedelta(seconds=age_s))
    site.hear("alert", FALL | {"time": time, "clock_synchronised": is_dated})
    site.wait(2, HEALTHY)
    assert bool(got(site.nurse)) == is_due
    site.wait(28, HEALTHY)
    assert site.watcher.alerts.find("a").tiers_told == 1


def test_what_an_earlier_release_stored_is_sent_and_escalates(site):
    site.store.keep("open", "a", ["d", "a", "urgent", "Fall.", False, None, "still_down"])
    site.store.keep("unsent/phone", "alert/a", ["alert/a", "URGENT: d", "Fall.", "urgent"])
    site.store.keep("alarms", "device/d", True)
    site.store.save()
    site.restart()
    site.wait(30, HEALTHY)
    assert site.titles() == ["URGENT", "RECOVERED", REMINDER]
    assert got(site.nurse) == [REMINDER]
    assert site.watcher.alerts.find("a").fields["state"] == "still_down"


def test_going_is_not_arriving_even_across_a_restart(site):
    site.hear("alert", FALL)
    site.wait(30, HEALTHY)
    go(site)
    assert got(site.nurse) == [REMINDER, "ON THE WAY"]
    assert GOER in site.nurse.last.body and site.nurse.last.buttons == ("arrived",)
    site.wait(150, HEALTHY)
    site.restart()
    site.hear("open", listing(closed=[ANSWERED]), retained=True)
    site.wait(149, HEALTHY)
    assert site.watcher.alerts.find("a").going_by == GOER
    assert (got(site.nurse), got(site.manager)) == ([], [])
    site.wait(1, HEALTHY)
    assert (got(site.nurse), got(site.manager)) == ([NOT_ARRIVED], [NOT_ARRIVED])
    site.hear("open", listing(closed=[ANSWERED]))
    site.wait(120, HEALTHY)
    assert site.titles() == ["URGENT", "ON THE WAY", NOT_ARRIVED, NOT_ARRIVED]


@pytest.mark.parametrize("way", ["button", "command", "ack topic", "outcome"])
def test_arriving_ends_it(site, way):
    site.hear("alert", FALL)
    go(site)
    answer = {"id": "a", "by": "Ann"}
    if way == "button":
        site.watcher.answers.arrived("a", "Ann")
    elif way == "command":
        site.watcher.acknowledge(answer)
    elif way == "ack topic":
        site.hear("ack", answer)
    else:
        site.hear("open", listing(closed=[ANSWERED], outcomes=[answer | {"verdict": "right"}]))
    site.wait(320, HEALTHY)
    assert site.titles() == ["URGENT", "ON THE WAY", "CLOSED"]
    assert "Ann responded" in site.last_words
    assert got(site.nurse) == site.watcher.alerts.waiting() == []


def test_going_counts_only_once_the_device_has_it(site):
    site.hear("alert", FALL)
    site.watcher.answers.going("a", GOER)
    site.wait(30, HEALTHY)
    assert (site.titles(), got(site.nurse)) == (["URGENT"], [REMINDER])
    site.watcher.answers.not_going("a")
    site.hear("closed", ANSWERED)
    assert site.titles() == ["CLOSED"]


def test_tapping_again_gains_no_time(site):
    site.hear("alert", FALL)
    go(site)
    site.wait(200, HEALTHY)
    for name in (GOER, "Ann"):
        site.watcher.answers.going("a", name)
    site.wait(100, HEALTHY)
    assert site.titles() == ["URGENT", "ON THE WAY", "ON THE WAY", NOT_ARRIVED]


def test_a_dead_device_escalates_until_answered_and_its_recovery_reaches_those_told(site):
    site.hear("status", b"offline")
    site.wait(25)
    site.restart()
    site.wait(20)
    assert got(site.nurse) == [UNANSWERED]
    (alarm,) = site.watcher.list_open({})["alerts"]
    assert alarm["id"] in site.nurse.last.body
    site.watcher.acknowledge({"id": alarm["id"], "by": "Ann"})
    site.wait(1)
    site.restart()
    site.wait(300)
    assert got(site.nurse) == ["CLOSED"] and "Ann" in site.nurse.last.body
    site.hear("health", HEALTHY)
    assert (got(site.nurse), got(site.manager)) == (["RECOVERED"], [])
    assert site.titles() == ["ALARM", "ALARM", "CLOSED", "RECOVERED"]


def test_an_answer_to_one_trouble_is_none_to_another(site):
    site.wait(61, {"state": "failed", "problems": ["The disk is full."]})
    site.watcher.acknowledge({"id": site.watcher.alerts.waiting()[0].id, "by": "Ann"})
    site.restart()
    site.hear("status", b"offline")
    site.wait(45)
    assert got(site.nurse) == [UNANSWERED] and "offline" in site.nurse.last.body


def test_a_lost_broker_escalates_since_it_may_be_the_only_device(site):
    site.watcher.liveness.broker_lost(GivenWords("Gone."))
    site.wait(40)
    assert got(site.nurse) == [UNANSWERED]


@pytest.mark.parametrize(
    "health, last",
    [
        (belt("ok", "ok"), "RECOVERED"),
        (belt(away=True), "NOTICE"),
        (belt(standby_until="2030"), "NOTICE"),
    ],
)
def test_a_silent_wearer_escalates_until_back_or_away(site, health, last):
    site.wait(91, belt())
    assert site.watcher.alerts.waiting()[0].fields["wearer"] == "Mrs Li"
    site.wait(250, health)
    assert (got(site.nurse), got(site.manager)) == ([UNANSWERED, last], [])
    assert site.watcher.alerts.waiting() == []


@pytest.mark.parametrize("device", ["degraded", "failed"])
@pytest.mark.parametrize("after_s", [10, 70])
def test_acknowledging_the_devices_own_alert_answers_that_silence_only(site, device, after_s):
    site.hear("alert", SILENCE)
    site.wait(after_s, belt(device=device))
    site.hear("closed", ANSWERED | {"id": "e"})
    site.restart()
    site.wait(150, belt(device=device))
    assert got(site.nurse)[:2] == ([UNANSWERED, "CLOSED"] if after_s > 30 else [])
    assert site.watcher.alerts.waiting() == []
    site.wait(5, belt("ok", "ok"))
    got(site.nurse)
    site.wait(91, belt(device=device))
    assert got(site.nurse) == [UNANSWERED]


def test_whoever_set_out_for_an_alarm_ends_it_by_answering_its_silence(site):
    site.hear("alert", SILENCE)
    site.wait(70, belt())
    alarm = site.watcher.alerts.waiting()[-1]
    site.watcher.answers.going(alarm.id, GOER)
    site.hear("closed", ANSWERED | {"id": "e"})
    site.wait(1, belt())
    assert site.watcher.alerts.waiting() == []
    # The nurse was told of the silence before its alarm began.
    with reading(site.folder) as record:
        query = "SELECT what FROM events WHERE id = ? ORDER BY rowid"
        events = [what for (what,) in record.execute(query, [alarm.id])]
    assert events == ["escalated", "going", "arrived", "closed"]


@pytest.mark.parametrize("device", ["degraded", "failed"])
def test_a_new_silence_escalates_though_its_answered_alarm_never_ended(site, device):
    site.hear("alert", SILENCE)
    site.wait(70, belt(device=device))
    site.hear("closed", ANSWERED | {"id": "e"})
    site.wait(1, belt(device=device))
    site.wait(10, belt("degraded"))
    got(site.nurse)
    site.hear("alert", SILENCE | {"id": "f"})
    site.wait(100, belt(device=device))
    assert got(site.nurse) == [UNANSWERED]


@pytest.mark.parametrize("device", ["degraded", "failed"])
def test_no_tier_is_woken_for_a_wearer_who_seems_to_be_back(site, device):
    site.wait(80, belt(device=device))
    site.wait(30, belt("degraded"))
    assert got(site.nurse) == []


def test_a_listed_device_must_be_heard_and_cannot_be_retired(site):
    site.config = dataclasses.replace(site.config, devices=("d", "floor-2"))
    site.restart()
    site.hear("status", b"", device="floor-2")
    site.wait(210, HEALTHY)
    assert site.titles() == ["ALARM"] and "floor-2" in site.last_words
    assert got(site.nurse) == [UNANSWERED]
    with pytest.raises(PibayesError, match="Take it out"):
        site.watcher.retire({"device": "floor-2"})


@pytest.mark.parametrize("device", ["degraded", "failed"])
def test_a_silence_is_timed_from_the_devices_alert_and_is_one_card_on_the_board(site, device):
    site.hear("alert", SILENCE)
    for phone, wait_s in ((site.nurse, 29), (site.manager, 169)):
        site.wait(wait_s, belt(device=device))
        assert got(phone) == []
        site.wait(1, belt(device=device))
        assert got(phone) == [UNANSWERED]
    assert got(site.nurse) == [UNANSWERED]  # One reminder.
    overview = Board(site.config, KioskConfig(), site.watcher, site.loop).commands()[
        "page_overview"
    ]
    (card,) = overview({})["alerts"]
    assert (card["id"], card["severity"], card["tiers_told"]) == ("e", "urgent", 2)
    assert overview({})["wearers"][0]["status"] not in ("fallen", "ok")
    site.hear("closed", ANSWERED | {"id": "e"})
    site.wait(1, belt(device=device))
    assert overview({})["alerts"] == []
    assert got(site.manager) == ["CLOSED"] and GOER in site.manager.last.body


def test_a_patchy_sensor_wakes_no_tier(site):
    site.hear("alert", SILENCE)
    site.wait(90, belt("degraded"))
    assert got(site.nurse) == []


def test_an_unanswered_alarm_is_repeated_to_all_who_were_told(site):
    site.hear("status", b"offline")
    site.wait(15 + 240)
    assert site.titles() == ["ALARM", UNANSWERED, UNANSWERED]
    assert (got(site.nurse), got(site.manager)) == ([UNANSWERED] * 3, [UNANSWERED] * 2)


def test_the_board_does_not_call_an_answered_fall_all_right(site):
    whose = {"label": "fall", "device": "d", "sensor": "belt", "wearer": "Mrs Li"}
    site.hear("alert", FALL | whose | {"state": "still_down"})
    site.hear("closed", ANSWERED)
    site.wait(1, belt("ok", "ok", silent_s=0, readings=50))
    commands = Board(site.config, KioskConfig(), site.watcher, site.loop).commands()
    assert commands["page_overview"]({})["wearers"][0]["status"] == "fell"
    for number in range(60):
        site.hear("alert", FALL | {"id": str(number), "label": "help"})
        site.hear("closed", ANSWERED | {"id": str(number)})
    assert commands["page_overview"]({})["wearers"][0]["status"] == "fell"


@pytest.mark.parametrize("what", ["device", "degraded device", "broker"])
def test_an_answered_alarm_sounds_afresh_if_its_cause_ends_and_comes_back(site, what):
    liveness = site.watcher.liveness

    def fail(seconds):
        if what == "broker":
            liveness.broker_lost(GivenWords("Gone."))
        else:
            site.hear("status", b"offline")
        site.wait(seconds)

    def work(seconds):
        liveness.broker_found()
        site.wait(seconds, HEALTHY | {"state": "degraded" if "degraded" in what else "ok"})

    fail(20)
    work(10)
    fail(20)
    site.watcher.answers.arrived(site.watcher.alerts.waiting()[0].id, "Li")
    site.wait(1)
    assert site.titles()[-1] == "CLOSED"
    got(site.nurse)
    fail(100)
    work(40)
    assert site.titles() == []
    fail(50)
    assert (site.titles(), got(site.nurse)) == (["ALARM"], [UNANSWERED])


@pytest.mark.parametrize("device", ["degraded", "failed"])
def test_a_restart_of_the_device_does_not_put_off_a_silent_wearers_tier(site, device):
    site.hear("alert", SILENCE)
    site.wait(180, belt(device=device))
    site.wait(12, belt("degraded", readings=0) | {"run": "second"})
    site.wait(7, belt(device=device) | {"run": "second"})
    assert got(site.manager) == []
    site.wait(1, belt(device=device) | {"run": "second"})
    assert got(site.manager) == [UNANSWERED]
