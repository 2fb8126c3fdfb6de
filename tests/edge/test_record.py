"""The watcher's journal and the month's figures, through the real watcher on a stepped clock."""

import csv
import hashlib
import io
import math
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from pibayes.alerts.alert import iso_time
from pibayes.base.errors import PibayesError
from pibayes.cli import main
from pibayes.watch.escalation import Tier
from pibayes.watch.record.history import read_alert
from pibayes.watch.record.month import read_month
from pibayes.watch.record.page import page_of
from pibayes.watch.record.sheet import sheet_of
from support.watcher import FALL, HEALTHY, Phone, listing

WEARER = "Wang Xiuying"
HEARD = {"state": "ok", "problems": [], "wearer": WEARER, "silent_s": 0, "heard_share": 1.0}


def fall(rig, alert_id, **fields):
    alert = FALL | {"id": alert_id, "label": "fall", "wearer": WEARER, "place": "Room 1"}
    alert |= {"time": iso_time(rig.clock.now()), "clock_synchronised": True} | fields
    alert["message"] = f"Fall: {alert['wearer']}."
    rig.hear("alert", alert)
    return alert


def close(rig, alert_id, after_s=0, **fields):
    rig.clock.advance(after_s)
    closed = {"id": alert_id, "time": iso_time(rig.clock.now()), "cause": "acknowledged"}
    rig.hear("closed", closed := closed | {"by": "Li"} | fields)
    return closed


def live(rig, minutes, *sensors, device_state="ok", retained=False):
    by_name = {f"belt-{number}": HEARD | each for number, each in enumerate(sensors)}
    health = HEALTHY | {"state": device_state, "sensors": by_name}
    for step in range(2 * minutes + 1):
        rig.clock.advance(30 * bool(step))
        if sensors:
            rig.hear("health", health, retained)
        rig.watcher.tick()


def month(rig, name="2030-01", timezone=UTC):
    rig.watcher.journal.close()
    return read_month(rig.folder, name, timezone, rig.clock.now() + timedelta(seconds=0.001))


def minutes(rig):
    time_s = month(rig).wearers[WEARER].time_s
    return {kind: round(seconds / 60) for kind, seconds in time_s.items() if seconds > 1}


def files_naming(rig, name):
    return [path.name for path in rig.folder.glob("*.db*") if name.encode() in path.read_bytes()]


def write_config(rig):
    (path := rig.folder / "watch.toml").write_text('state_dir = "."\ntimezone = "UTC"\n')
    return str(path)


def test_repeats_restarts_and_retained_lists_double_nothing(rig):
    alert = fall(rig, "a")
    assert rig.watcher.journal.history()["alerts"] == []
    closed = close(rig, "a", 40)
    outcome = {"id": "a", "verdict": "wrong", "by": "Li", "time": closed["time"]}
    for _ in range(2):
        rig.restart()
        rig.hear("alert", alert)
        rig.hear("open", listing(alert, closed=[closed], outcomes=[outcome]), retained=True)
    (shown,) = rig.watcher.journal.history()["alerts"]
    assert {"id": shown["id"], **shown["closing"]} == closed
    site = month(rig).site
    assert (site.urgent, site.falls["wrong"], site.waits_s) == (1, 1, [40])


def test_history_pages_through_alerts_of_one_moment(rig):
    for number in range(60):
        fall(rig, str(number), wearer="Chen" if number % 20 else WEARER)
        close(rig, str(number))
    first = rig.watcher.journal.history()
    second = rig.watcher.journal.history(first["next"])
    assert [int(a["id"]) for a in first["alerts"] + second["alerts"]] == list(range(60))[::-1]
    assert second["next"] is None
    assert len(rig.watcher.journal.history(wearer=WEARER)["alerts"]) == 3


def test_the_latest_verdict_stands_and_a_note_does_not_undo_it(rig):
    fall(rig, "a")
    for verdict in ("wrong", "right"):
        outcome = {"id": "a", "verdict": verdict, "by": "Li", "time": close(rig, "a", 5)["time"]}
        rig.hear("open", listing(outcomes=[outcome]))
    rig.watcher.journal.noted("a", "Bruised", "Chen")
    assert rig.watcher.journal.find("a")["outcome"]["note"] == "Bruised"
    assert +month(rig).site.falls == {"right": 1}


def test_cancelled_and_unanswered_alerts_never_flatter_the_times(rig):
    for alert_id, wait_s in (("a", 10), ("b", 100)):
        fall(rig, alert_id)
        close(rig, alert_id, wait_s)
    fall(rig, "cancelled")
    close(rig, "cancelled", 2, cause="cancelled", by=WEARER)
    fall(rig, "unanswered")
    rig.clock.advance(599)
    site = month(rig).site
    assert (site.median_wait_s, site.longest_wait_s, site.fresh) == (55, 100, 1)
    page = page_of(month(rig), "en")
    assert "still open, so not timed yet: 1." in page
    assert "No answer" not in page
    assert "Simulated" not in page
    rig.clock.advance(1)
    assert "given: median 55 s, longest 1 min 40 s." in page_of(month(rig), "en")
    site = month(rig).site
    assert (site.median_wait_s, site.longest_wait_s) == (100, math.inf)
    assert (site.cancelled, site.unanswered) == (1, 1)


def test_going_arriving_and_escalation_are_kept_apart(rig):
    rig.tiers = [Tier(10, [Phone("manager")])]
    rig.restart()
    fall(rig, "a")
    rig.wait(20, HEALTHY)
    rig.watcher.answers.going("a", "Li")
    close(rig, "a")
    rig.wait(30, HEALTHY)
    rig.watcher.answers.arrived("a", "Chen")
    site, shown = month(rig).site, rig.watcher.journal.find("a")
    assert (site.waits_s, site.arrivals_s, site.escalated) == ([20], [50], 1)
    assert (shown["going_by"], shown["arrived_by"]) == ("Li", "Chen")


def test_whoever_answers_after_another_set_out_is_recorded_as_with_them(rig):
    fall(rig, "a")
    rig.watcher.answers.going("a", "Li")
    close(rig, "a")
    rig.wait(310, HEALTHY)
    rig.hear("ack", {"id": "a", "by": "Chen"})
    assert month(rig).site.arrivals_s == [310]
    assert rig.watcher.journal.find("a")["arrived_by"] == "Chen"


def test_an_answer_that_a_dead_device_never_heard_is_recorded(rig):
    fall(rig, "a")
    rig.hear("status", b"offline")
    rig.wait(20)
    rig.watcher.acknowledge({"id": "a", "by": "Li"})
    assert [a["closing"]["by"] for a in rig.watcher.journal.history()["alerts"]] == ["Li"]
    assert (month(rig).site.waits_s, len(month(rig).alarms)) == ([20], 1)


@pytest.mark.parametrize(
    ("closed_at", "heard_after_s", "waits_s"),
    [
        ("2020-05-05T00:00:40Z", 41, [40]),
        ("2030-01-02T03:04:45Z", 40, []),  # The clock was set in between.
        ("2020-05-05T00:09:00Z", 0, []),  # Both came at once, after an outage.
    ],
)
def test_an_unset_clock_times_only_what_the_watcher_bears_out(
    rig, closed_at, heard_after_s, waits_s
):
    fall(rig, "a", time="2020-05-05T00:00:00Z", clock_synchronised=False)
    close(rig, "a", heard_after_s, time=closed_at)
    site = month(rig).site
    assert (site.urgent, site.waits_s, site.untimed) == (1, waits_s, 1 - len(waits_s))


def test_months_and_hours_are_the_sites(rig):
    rig.clock.wall = datetime(2030, 1, 31, 19, 0, tzinfo=UTC)
    fall(rig, "a")
    zone = ZoneInfo("Asia/Kolkata")
    assert month(rig, "2030-01", zone).site.urgent == 0
    assert month(rig, "2030年2月", zone).hours[0].falls[None] == 1
    for name in ("2030-13", "December", "2031-01"):
        with pytest.raises(PibayesError, match=name):
            month(rig, name)


def test_alerts_missed_while_off_are_counted(rig):
    rig.hear("open", listing(sequence=7))
    rig.hear("open", listing(fall(rig, "a", sequence=8), sequence=8))
    for _ in range(2):
        rig.restart()
        rig.hear("open", listing(sequence=11), retained=True)
    fall(rig, "late", sequence=9)
    assert month(rig).missed == 2
    assert "never heard: 2." in page_of(month(rig), "en")


def test_each_minute_is_covered_only_on_evidence(rig):
    live(rig, 5, {}, {})
    live(rig, 5, {"paused_models": ["fall-risk"]})  # As between walk tests.
    live(rig, 3, {"away": True})
    live(rig, 2, {"standby_until": "2030-01-02T09:00:00Z"})
    live(rig, 2, {"is_paused": True})
    for doubt in ({"state": "failed"}, {"silent_s": 20}, {"heard_share": 0.5}):
        live(rig, 2, doubt)
    live(rig, 2, {}, device_state="failed")
    live(rig, 2, {}, retained=True)
    live(rig, 5)  # The device is dead.
    rig.watcher.journal.close()
    rig.clock.advance(7 * 60)
    rig.restart()
    live(rig, 1, {})
    rig.watcher.liveness.broker_lost("gone")
    live(rig, 20)
    assert minutes(rig) == {"covered": 11, "away": 3, "standby": 4, "uncovered": 15, "unknown": 27}
    page = page_of(month(rig), "en")
    assert "begins only on 2030-01-02 03:04. The watcher was not listening for 0.5 hours" in page


def test_a_jump_of_the_clock_covers_nobody(rig):
    live(rig, 2, {})
    rig.clock.wall += timedelta(hours=1)
    live(rig, 2, {})
    assert minutes(rig) == {"covered": 4, "unknown": 60}


def test_a_quiet_hour_is_few_writes(rig):
    live(rig, 10, {})
    with closing(sqlite3.connect(rig.folder / "record.db")) as reader:
        versions = set()
        for _ in range(60):
            live(rig, 1, {})
            rig.hear("open", listing(sequence=1))
            versions.add(reader.execute("PRAGMA data_version").fetchone())
    assert len(versions) <= 14


def test_twelve_whole_months_are_kept_and_a_jump_prunes_nothing(rig):
    rig.clock.wall = start = datetime(2030, 1, 1, tzinfo=UTC)
    fall(rig, "a")
    close(rig, "a")
    journal = rig.watcher.journal

    def is_kept_after(days):
        for day in days:
            rig.clock.wall = start + timedelta(days=day)
            journal.tick(is_listening=True)
        return journal.find("a") is not None

    assert is_kept_after([0, 1, 9000, 9001])
    assert is_kept_after(range(2, 365 + 32))
    assert not is_kept_after(range(397, 402))


@pytest.mark.parametrize("fault", ["damaged", "later", "folder"])
def test_no_fault_of_the_journal_stops_the_watching(rig, fault):
    path = rig.folder / "record.db"
    if fault == "damaged":
        path.write_bytes(b"rubbish" * 1000)
    elif fault == "folder":
        path.mkdir()
    else:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA user_version = 99")
    fall(rig, "a")
    rig.wait(2)
    assert rig.titles()[0] == "URGENT"
    assert "The month's record" in rig.last_words
    if fault == "folder":
        path.rmdir()
    if fault != "later":
        assert rig.watcher.journal.find("a")["wearer"] == WEARER


@pytest.mark.parametrize("odd", [None, 7, [], {"a": 1}, "\ud800", 1e300, "0001-01-01T00:00+23:00"])
def test_odd_fields_stop_nothing(rig, odd):
    keys = ("wearer", "place", "label", "time", "sequence", "clock_synchronised", "sensor")
    rig.hear("alert", FALL | dict.fromkeys(keys, odd))
    rig.hear("closed", {"id": "a", "cause": "acknowledged", "time": odd})
    rig.hear("health", HEALTHY | {"sensors": {"s": HEARD | {"heard_share": odd}, "t": odd}})
    assert month(rig).site.urgent == 1
    assert page_of(month(rig), "en").encode()
    assert sheet_of(month(rig), "en")


def test_names_stay_text(rig):
    names = ["=1+1", "+a", "-a", "@a", "007", "3-12", "Mar 3", "2 pm", "101", "3号床", "<b>王"]
    for name in names:
        fall(rig, name, wearer=name)
    sheet = sheet_of(month(rig), "zh")
    rows = list(csv.reader(io.StringIO(sheet.decode("utf-8-sig"))))
    assert sheet.startswith(b"\xef\xbb\xbf")
    assert {row[1] for row in rows if row[:1] == ["佩戴者"]} == {
        name if name in ("101", "3号床") else f"#{name}" for name in names
    }
    assert "&lt;b&gt;王" in page_of(month(rig), "en")


@pytest.mark.parametrize("is_running", [True, False])
def test_a_deleted_wearer_leaves_no_trace_and_does_not_come_back(rig, is_running, capsys):
    rig.phone.refuse = lambda notice: "unreachable"
    live(rig, 2, {})
    alert = fall(rig, "a")
    with pytest.raises(PibayesError, match="open alert"):
        rig.watcher.forget_wearer({"wearer": WEARER})
    closed = [close(rig, each, cause="cancelled", by=WEARER) for each in ("a", "unheard")]
    rig.watcher.journal.noted("a", f"{WEARER} is bruised", "Li")
    fall(rig, "b", wearer="Chen")
    close(rig, "b")
    assert {"record", "watch"} == {name.split(".")[0] for name in files_naming(rig, WEARER)}
    if is_running:
        assert rig.watcher.forget_wearer({"wearer": WEARER})["alerts"] == 1
    else:
        rig.watcher.journal.close()
        rig.store.close()
        assert main(["forget", write_config(rig), WEARER]) == 0
        assert "Copies may remain" in capsys.readouterr().out
        assert main(["forget", write_config(rig), "Nobody"]) == 2
    assert files_naming(rig, WEARER) == []
    assert files_naming(rig, hashlib.sha256(WEARER.encode()).hexdigest()) == []
    rig.restart()
    rig.hear("open", listing(alert, closed=closed), retained=True)
    live(rig, 6, {}, retained=True)
    assert files_naming(rig, WEARER) == []
    assert (list(month(rig).wearers), month(rig).deleted) == (["Chen"], 1)


def test_the_command_saves_both_files(rig, monkeypatch, capsys):
    monkeypatch.chdir(rig.folder)
    assert main(["report", write_config(rig)]) == 2
    assert "holds no record" in capsys.readouterr().err
    rig.clock.wall = datetime(2025, 3, 4, tzinfo=UTC)
    fall(rig, "a")
    close(rig, "a", 75)
    assert main(["report", write_config(rig), "--month", "2025-03"]) == 0
    assert "1 min 15 s" in (rig.folder / "record-2025-03.html").read_text()
    assert ",Li,75," in (rig.folder / "record-2025-03.csv").read_text()
    assert main(["report", write_config(rig), "--out", "record.db"]) == 2


def test_an_alarm_is_kept_in_every_language_and_loses_a_deleted_wearer_in_each(rig):
    problem = f"{WEARER} is silent."
    failed = {"state": "failed", "problems": [problem], "sensors": {"belt": HEARD}}
    failed["translations"] = {problem: {"zh": f"{WEARER}没有信号。"}}
    for _ in range(12):
        rig.hear("health", HEALTHY | failed)
        rig.clock.advance(30)
        rig.watcher.tick()
    (alarm,) = rig.watcher.alerts.waiting()
    assert f"{WEARER}没有信号。" in alarm.fields["translations"][alarm.message]["zh"]
    live(rig, 5, {})
    rig.watcher.forget_wearer({"wearer": WEARER})
    kept = read_alert(rig.folder, alarm.id)
    assert "…没有信号。" in kept["translations"][kept["message"]]["zh"]
    assert WEARER not in str(kept)


@pytest.mark.parametrize(("other_place", "is_named"), [("Room 1", False), ("Room 2", True)])
def test_one_name_in_two_places_is_pointed_out(rig, other_place, is_named):
    live(rig, 2, {"place": "Room 0"})
    live(rig, 2, {"place": "Room 1"}, {"place": other_place})
    assert (f"counted as one person: {WEARER}." in page_of(month(rig), "en")) == is_named
