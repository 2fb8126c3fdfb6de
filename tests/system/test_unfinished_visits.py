"""A visit from the end of its questions: its alarms, and what is kept if no test is finished."""

import pytest

from pibayes.commands.demo.signal import simulate_fall
from pibayes.features.walk_test.screen import CLEAR_AFTER_S, RESUME_WITHIN_S
from pibayes.features.walk_test.sensor_timer import LATE_AFTER_S


@pytest.fixture
def kiosk(start_stepped_kiosk):
    return start_stepped_kiosk()


def visitor(code, **answers):
    return {"screen": code, "request_id": code, "code": code} | (
        answers or {"fell_past_year": False}
    )


def confirm(kiosk, **fields):
    return kiosk("visit_confirm", visit=kiosk("visit_state")["visit"], came_back=True, **fields)


def bands(kiosk):
    return sorted((visit["code"], visit["band"]) for visit in kiosk.visits())


def acknowledge(kiosk):
    for alert in kiosk.service.open_alerts("fall"):
        kiosk("ack", id=alert.id, by="Li")


@pytest.mark.parametrize("how", ["another screen", "the button", "a long power cut", "cleared"])
def test_answers_are_stored_however_a_test_is_cut_short(kiosk, how):
    kiosk("visit_start", screen="A", code="47", fall_was_serious=True)
    kiosk.service.pass_time(LATE_AFTER_S + 1)
    {
        "another screen": lambda: kiosk("visit_start", screen="B"),
        "the button": lambda: kiosk.press_button() or kiosk.walk(),
        "a long power cut": lambda: kiosk.restart(RESUME_WITHIN_S + 1),
        "cleared": lambda: kiosk("visit_clear"),
    }[how]()
    (visit,) = kiosk("follow_ups")["visits"]
    assert (visit["code"], visit["band"]) == ("47", "high")
    assert [alert.id for alert in kiosk.service.open_alerts("follow_up")] == [visit["alert"]]


@pytest.mark.parametrize("how", ["leaves", "the page is closed", "a power cut"])
def test_the_latest_answers_are_stored_if_no_test_begins(kiosk, how):
    kiosk("visit_ready", **visitor("1"))
    kiosk("visit_ready", **visitor("2", fall_was_serious=True))
    kiosk("visit_ready", **visitor("2", worried=True) | {"code": "3"})
    assert bands(kiosk) == []
    {
        "leaves": lambda: kiosk("visit_ready", **visitor("2"), has_left=True),
        "the page is closed": lambda: kiosk.service.pass_time(CLEAR_AFTER_S),
        "a power cut": lambda: kiosk.restart(RESUME_WITHIN_S + 1),
    }[how]()
    assert bands(kiosk) == [("3", "medium")]


@pytest.mark.parametrize("how", ["the screen", "after a restart", "the button"])
def test_the_answers_and_the_test_make_one_visit(kiosk, how):
    fields = visitor("1", worried=True)
    kiosk("visit_ready", **fields)
    if how == "after a restart":
        kiosk.restart()
    if how == "the button":
        kiosk.press_button()
        kiosk("visit_hold", visit=kiosk("visit_state")["visit"])
    else:
        kiosk("visit_start", **fields)
        kiosk("visit_ready", **fields)  # It was on its way.
    kiosk.walk()
    confirm(kiosk, **fields, is_mine=False)
    kiosk.service.pass_time(CLEAR_AFTER_S)
    (visit,) = kiosk.visits()
    assert (visit["code"], visit["band"], len(visit["scales"])) == ("1", "medium", 1)


@pytest.mark.parametrize(
    ("first_is", "expected"),
    [
        ("testing", [("1", "high")]),
        ("between tests", [("1", "high")]),
        ("finished", [("1", "low"), ("2", "high")]),
        ("getting ready", [("1", "high"), ("2", "high")]),
        ("stopped", [("1", "high"), ("2", "high")]),
    ],
)
def test_an_alarm_counts_for_whoever_may_be_wearing_the_sensor(kiosk, first_is, expected):
    first = kiosk("visit_ready" if first_is == "getting ready" else "visit_start", **visitor("1"))
    if first_is in ("between tests", "finished"):
        kiosk.walk()
        confirm(kiosk, screen="1")
    if first_is == "between tests":
        kiosk("visit_hold", visit=first["visit"])
    if first_is == "stopped":
        kiosk("visit_stop", screen="1", visit=first["visit"])
    kiosk("visit_ready", **visitor("2"))
    assert kiosk.play(simulate_fall)["see_staff"]
    acknowledge(kiosk)
    assert bands(kiosk) == expected
    follow_ups = kiosk.service.open_alerts("follow_up")
    assert len(follow_ups) == [band for _, band in expected].count("high")


def test_a_fall_before_the_test_stays_with_a_visitor_who_has_no_code(kiosk):
    fields = visitor("1") | {"code": ""}
    kiosk("visit_ready", **fields)
    kiosk.play(simulate_fall)
    acknowledge(kiosk)
    kiosk("visit_start", **fields)
    kiosk.walk()
    assert confirm(kiosk, screen="1")["result"]["band"] == "high"


@pytest.mark.parametrize("command", ["visit_ready", "visit_start"])
def test_deleting_an_unfinished_visit_stores_nothing(kiosk, command):
    kiosk(command, **visitor("ZQ771", fall_was_serious=True))
    kiosk("visit_delete", code="ZQ771")
    assert b"ZQ771" not in kiosk.stored_bytes()
    kiosk.service.pass_time(CLEAR_AFTER_S)
    assert (bands(kiosk), kiosk.service.open_alerts("follow_up")) == ([], [])


def test_a_deleted_visit_stays_deleted_though_its_page_repeats_it(kiosk):
    fields = visitor("ZQ771", fall_was_serious=True)
    kiosk("visit_ready", **fields)
    kiosk("visit_delete", code="ZQ771")
    kiosk("visit_ready", **fields)
    kiosk.service.pass_time(CLEAR_AFTER_S)
    assert bands(kiosk) == []
    assert b"ZQ771" not in kiosk.stored_bytes()


@pytest.mark.parametrize("command", ["visit_ready", "visit_start"])
@pytest.mark.parametrize("code", ["47", "48", ""])
def test_what_is_changed_after_a_restart_replaces_what_it_stored(kiosk, command, code):
    kiosk("visit_ready", **visitor("47", fell_past_year=True, fall_was_serious=False))
    kiosk.restart()
    assert bands(kiosk) == [("47", "medium")]
    kiosk(command, **visitor("47", fall_was_serious=True) | {"code": code})
    assert bands(kiosk) == [(code, "high")]
    assert len(kiosk.service.open_alerts("follow_up")) == 1


@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_fall_after_the_start_button_is_the_waiting_visitors(kiosk, is_stopped):
    kiosk("visit_ready", **visitor("47", worried=True))
    kiosk.press_button()
    if is_stopped:
        kiosk("visit_stop", screen="47", visit=kiosk("visit_state")["visit"])
    kiosk.play(simulate_fall)
    acknowledge(kiosk)
    assert bands(kiosk) == [("47", "high")]
