"""A test, a correction or a deletion applies to exactly one visitor. All signals are simulated."""

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from gpiozero import Device

from pibayes import PibayesError
from pibayes.commands.demo.gait import out_and_back, simulate_tug, stepping
from pibayes.commands.demo.signal import simulate, simulate_fall, standing
from pibayes.features.walk_test.screen import CLEAR_AFTER_S, RESUME_WITHIN_S
from pibayes.features.walk_test.sensor_timer import LATE_AFTER_S

RELEASED_DATABASE = Path(__file__).parents[1] / "stored" / "format-1" / "pibayes.sql"


@pytest.fixture
def kiosk(start_stepped_kiosk):
    return start_stepped_kiosk()


def confirm(kiosk, screen="A", **answers):
    visit = kiosk("visit_state")["visit"]
    return kiosk("visit_confirm", screen=screen, visit=visit, **{"came_back": True} | answers)


def walk_on_screen(kiosk, speed_m_s=1.3, **answers):
    kiosk("visit_start", screen="A", **answers)
    kiosk.walk(speed_m_s)
    return confirm(kiosk)["visit"]


def test_a_walk_is_scored_only_once_the_visitor_says_that_they_came_back(kiosk):
    visit = kiosk("visit_start", screen="A", code="47")["visit"]
    assert "result" not in kiosk.walk()
    assert (confirm(kiosk, came_back=False)["phase"], kiosk.visits()) == ("retry", [])
    kiosk("visit_start", screen="A", visit=visit)
    kiosk.walk()
    kiosk.service.pass_time(CLEAR_AFTER_S)
    assert (kiosk("visit_state")["phase"], kiosk.visits()) == ("idle", [])


def test_a_walk_given_up_on_the_way_back_is_not_even_asked_about(kiosk):
    def stop_short(start_s):
        out, turn, *_ = out_and_back(4, 0.5, 84)
        return simulate(
            [standing(2), out, turn, stepping(1, 0.5, 84), standing(9)], start_s=start_s
        )

    kiosk("visit_start", screen="A")
    assert (kiosk.play(stop_short)["phase"], kiosk.visits()) == ("retry", [])


def test_another_screen_cannot_take_confirm_continue_or_clear_a_visit(kiosk):
    visit = kiosk("visit_start", screen="A", code="47")["visit"]
    with pytest.raises(PibayesError, match="someone else"):
        kiosk("visit_start", screen="B", code="48")
    kiosk.walk()
    with pytest.raises(PibayesError):
        confirm(kiosk, "B")
    assert confirm(kiosk)["phase"] == confirm(kiosk, came_back=False)["phase"] == "result"
    kiosk("visit_hold", visit=visit)
    for fields in ({"test": "tug", "visit": visit}, {}):
        with pytest.raises(PibayesError):
            kiosk("visit_start", screen="B", **fields)
    assert kiosk("visit_clear", visit="an earlier one")["phase"] == "result"
    assert [visit["code"] for visit in kiosk.visits()] == ["47"]


def test_a_program_that_names_no_screen_cannot_put_its_code_on_a_screens_test(kiosk):
    def check_refused():
        with pytest.raises(PibayesError, match="someone else"):
            kiosk("visit_start", code="99")

    visit = kiosk("visit_start", screen="A", code="47")["visit"]
    check_refused()
    kiosk.walk()
    check_refused()
    confirm(kiosk)
    kiosk("visit_hold", visit=visit)
    check_refused()
    assert [visit["code"] for visit in kiosk.visits()] == ["47"]


@pytest.mark.parametrize(("is_mine", "code"), [(True, "47"), (False, "")])
def test_whoever_sets_off_late_is_asked_whose_visit_it_is(kiosk, is_mine, code):
    kiosk("visit_start", screen="A", code="47", age=90)
    kiosk.service.pass_time(LATE_AFTER_S + 1)
    assert kiosk.walk()["in_doubt"]
    with pytest.raises(ValueError, match="is_mine"):
        confirm(kiosk)
    confirm(kiosk, is_mine=is_mine)
    (visit,) = kiosk.visits()
    assert (visit["code"], "age" in visit["measures"]) == (code, is_mine)


def test_the_button_does_not_inherit_an_abandoned_visit(kiosk):
    kiosk("visit_start", screen="A", code="47", fell_past_year=True)
    kiosk.walk()
    confirm(kiosk, came_back=False)
    kiosk.press_button()
    assert kiosk.walk()["result"]["band"] is None
    assert [(each["code"], len(each["scales"])) for each in kiosk.visits()] == [("", 1), ("47", 0)]


def test_a_held_visit_outlasts_its_minute_and_the_button_continues_it(kiosk):
    visit = walk_on_screen(kiosk)
    for _ in range(3):
        kiosk.service.pass_time(CLEAR_AFTER_S - 5)
        kiosk("visit_hold", visit=visit)
    kiosk.press_button()
    kiosk("visit_hold", visit=visit)
    kiosk.play(simulate_tug)
    confirm(kiosk, is_mine=True)
    (stored,) = kiosk.visits()
    assert stored["measures"].keys() >= {"speed_m_s", "tug_s"}


@pytest.mark.parametrize("way", ["same visit", "after a restart", "same code", "stopwatch"])
def test_after_a_fall_no_second_try_is_low_risk(kiosk, way):
    visit = kiosk("visit_start", code="47")["visit"]
    assert kiosk.play(simulate_fall)["see_staff"]
    if way == "after a restart":
        kiosk.restart(RESUME_WITHIN_S + 1)
    kiosk("ack", id=kiosk.service.open_alerts("fall")[0].id, by="Li")
    assert len(kiosk.service.open_alerts("follow_up")) == 1
    if way == "stopwatch":
        result = kiosk("visit_enter", code="47", walk_s=7)
    else:
        kiosk("visit_start", **{"code": "47"} if way == "same code" else {"visit": visit})
        result = kiosk.walk()["result"]
    assert result["band"] == "high" and "during your test" in result["reasons"]["en"][0]


def test_both_tests_count_across_restarts_and_a_lost_one_is_told(kiosk):
    visit = walk_on_screen(kiosk, 0.5)
    kiosk.restart()
    kiosk("visit_start", screen="A", test="tug", visit=visit)
    kiosk.restart()
    assert "lost" in kiosk("visit_state")["why"]["en"]
    kiosk("visit_start", screen="A", test="tug", visit=visit)
    kiosk.play(simulate_tug)
    assert confirm(kiosk)["result"]["measures"].keys() >= {"speed_m_s", "tug_s"}
    kiosk.restart(RESUME_WITHIN_S + 1)
    assert (kiosk("visit_state")["phase"], len(kiosk.visits())) == ("idle", 1)


def test_the_follow_up_alert_follows_a_correction(kiosk):
    visit = kiosk("visit_enter", tug_s=85)["id"]
    kiosk.restart()
    for tug_s, count in ((80, 1), (8.5, 0), (85, 1)):
        saved = kiosk("visit_enter", visit=visit, tug_s=tug_s)
        open_ids = [alert.id for alert in kiosk.service.open_alerts("follow_up")]
        assert open_ids == [saved["alert"]] * count


def test_a_stored_result_is_not_judged_again_by_a_restart_or_its_alarms_follow_up(kiosk):
    kiosk("visit_enter", tug_s=9, fell_past_year=False)
    kiosk("visit_start")
    kiosk.play(simulate_fall)
    kiosk.service.stop()
    Device.pin_factory.reset()
    with closing(sqlite3.connect(kiosk.state_dir / "pibayes.db")) as database, database:
        database.execute(
            "UPDATE visits SET entry = json_remove(json_set(entry, '$.probability', 0.25, "
            "'$.band', replace(json_extract(entry, '$.band'), 'low', 'medium')), '$.scales')"
        )
    kiosk.start()
    kiosk("ack", id=kiosk.service.open_alerts("fall")[0].id, by="Li")
    results = [(visit["band"], visit["probability"]) for visit in kiosk.visits()]
    assert results == [("high", 0.25), ("medium", 0.25)]
    assert len(kiosk.service.open_alerts("follow_up")) == 1


def test_a_correction_that_leaves_nothing_to_go_on_takes_the_band_away(kiosk):
    visit = kiosk("visit_enter", fell_past_year=True)["id"]
    assert kiosk("visit_enter", visit=visit, fell_past_year=False)["band"] is None
    assert not kiosk.service.open_alerts("follow_up")


def test_saving_again_makes_one_visit_even_across_a_restart(kiosk):
    first = kiosk("visit_enter", tug_s=30, request_id="1")
    kiosk.restart()
    assert kiosk("visit_enter", tug_s=30, request_id="1") == first
    assert len(kiosk.visits()) == len(kiosk.service.open_alerts("follow_up")) == 1
    assert kiosk("visit_enter", tug_s=30, request_id="2")["id"] != first["id"]


@pytest.mark.parametrize(("code", "bands"), [("47", ["low"]), ("", ["low", "high"])])
def test_a_slip_mended_before_saving_again_corrects_only_a_known_visitor(kiosk, code, bands):
    for tug_s in (85, 8.5):
        kiosk("visit_enter", code=code, tug_s=tug_s, fell_past_year=False, request_id="1")
    assert [visit["band"] for visit in kiosk.visits()] == bands
    assert len(kiosk.service.open_alerts("follow_up")) == bands.count("high")


def test_deleting_names_a_later_releases_file_and_leaves_it_unchanged(kiosk):
    kiosk("visit_enter", code="ZQ771", tug_s=9)
    kiosk.service.stop()
    Device.pin_factory.reset()
    with closing(sqlite3.connect(kiosk.state_dir / "pibayes.db")) as database:
        database.execute("PRAGMA user_version = 99")
    kiosk.start()
    kept = kiosk.state_dir / "pibayes.db.newer-1"
    before = kept.read_bytes()
    answer = kiosk("visit_delete", code="ZQ771")
    assert answer["deleted"] == 1 and answer["may_remain_in"][0] == kept.name
    assert kept.read_bytes() == before


@pytest.mark.parametrize("begin", ["BEGIN", "BEGIN IMMEDIATE"], ids=["read", "locked"])
def test_deleting_says_when_the_database_itself_kept_a_copy(kiosk, begin):
    kiosk("visit_enter", code="ZQ771", tug_s=9)
    with closing(sqlite3.connect(kiosk.state_dir / "pibayes.db")) as other:
        other.execute(begin)
        other.execute("SELECT * FROM visits").fetchall()
        assert kiosk("visit_delete", code="ZQ771")["may_remain_in"] == ["pibayes.db"]
    kiosk("save")
    assert kiosk("visit_delete", code="ZQ771") == {"deleted": 0}
    assert b"ZQ771" not in kiosk.stored_bytes()


def test_a_deleted_visitor_is_in_no_reported_miss_now_or_later(kiosk):
    def report_misses():
        return [kiosk("mark", verdict="missed", model=name) for name in ("fall-risk", "fall")]

    walk_on_screen(kiosk, code="ZQ771", age=87.654)
    walk, fall = report_misses()
    assert walk["features"]["age"] == 87.654 and kiosk("signal", id=fall["id"])["signal"]
    kiosk("visit_delete", code="ZQ771")
    assert (kiosk("reviews")["count"], kiosk("visit_state")["phase"]) == (0, "idle")
    for case in report_misses():
        assert (case["features"], kiosk("signal", id=case["id"])["signal"]) == (None, None)
    assert b"87.654" not in kiosk.stored_bytes() and b"ZQ771" not in kiosk.stored_bytes()


def test_deleting_takes_the_signal_of_a_second_test_that_was_given_up(kiosk):
    visit = walk_on_screen(kiosk, code="47")
    kiosk.restart()
    kiosk("visit_start", screen="A", test="tug", visit=visit)
    kiosk.play(lambda start_s: simulate([standing(5)], start_s=start_s))
    kiosk("visit_clear")
    case = kiosk("mark", verdict="missed", model="fall")
    assert kiosk("signal", id=case["id"])["signal"]
    kiosk("visit_delete", code="47")
    assert kiosk("reviews")["count"] == 0


def test_deleting_waits_for_the_visitors_alarm_and_then_takes_its_signal(kiosk):
    kiosk("visit_start", code="47")
    kiosk.play(simulate_fall)
    kiosk.service.pass_time(1)
    (fall,) = kiosk.service.open_alerts("fall")
    with pytest.raises(PibayesError, match="acknowledge it first"):
        kiosk("visit_delete", code="47")
    kiosk("mark", id=fall.id, verdict="right")
    kiosk("ack", id=fall.id, by="Li")
    kiosk("visit_delete", code="47")
    assert (kiosk("reviews")["count"], kiosk("signal", id=fall.id)["signal"]) == (0, None)
    assert not kiosk.service.open_alerts("follow_up")


def test_no_copy_of_a_deleted_visitor_stays_in_a_well_used_file(kiosk):
    chance = random.Random(1)
    codes = [f"ZQ{number}X" for number in chance.sample(range(10_000), 150)]
    ids = [kiosk("visit_enter", code=code, tug_s=9)["id"] for code in codes * 3]
    for visit in chance.sample(ids, 200):
        kiosk("visit_enter", visit=visit, walk_s=chance.uniform(5, 30))
    for code in chance.sample(codes, 140):
        kiosk("visit_delete", code=code)
        assert kiosk.stored_bytes().count(code.encode()) == 0


@pytest.mark.parametrize(
    "headline", ["A visitor needs follow-up for fall risk", "有访客需要做跌倒风险随访"]
)
def test_an_earlier_releases_follow_up_and_miss_are_handled_like_new_ones(
    start_stepped_kiosk, tmp_path, headline
):
    (tmp_path / "state").mkdir()
    with closing(sqlite3.connect(tmp_path / "state" / "pibayes.db")) as database, database:
        database.executescript(RELEASED_DATABASE.read_text(encoding="utf-8"))
        alert, visit, case = (
            json.loads(database.execute(f"SELECT {cells} ORDER BY rowid").fetchone()[0])
            for cells in ("payload FROM alerts", "entry FROM visits", "entry FROM reviews")
        )
        measures = {"tug_s": 85, "age": 87.654}
        alert |= {"id": "f" * 16, "sequence": 99, "label": "faller", "severity": "routine"}
        alert |= {"features": measures, "reasons": ["87.654"], "message": f"{headline}: Lobby"}
        visit |= {"alert": alert["id"], "band": "high", "measures": measures}
        case |= {"verdict": "missed", "features": measures}
        database.execute(
            "INSERT INTO alerts (id, sequence, payload) VALUES (?, 99, ?)",
            (alert["id"], json.dumps(alert, ensure_ascii=False)),
        )
        database.execute("UPDATE visits SET entry = ?", (json.dumps(visit),))
        database.execute("UPDATE reviews SET entry = ?", (json.dumps(case),))
    kiosk = start_stepped_kiosk()
    (shown,) = kiosk.service.open_alerts("follow_up")
    assert (shown.features, shown.probability, shown.reasons) == ({}, None, [])
    kiosk("visit_enter", visit=visit["id"], tug_s=8.5)
    assert not kiosk.service.open_alerts("follow_up")
    kiosk("visit_delete", visit=visit["id"])
    assert b"87.654" not in kiosk.stored_bytes()
