"""The "Go", a test that nobody starts, and ways back from a test. All signals are simulated."""

import math

import pytest

from pibayes import PibayesError
from pibayes.commands.demo import signal as moves
from pibayes.commands.demo.gait import simulate_tug
from pibayes.features.walk_test.go import COUNT_S
from pibayes.features.walk_test.screen import CLEAR_AFTER_S
from pibayes.kinds.walks.tug import TugTimer
from pibayes.model.scorer import Model

LEAD_IN_S = 2
[FROM_RISE] = TugTimer({}).feed(simulate_tug().readings)
RISE_TO_SEAT_S = FROM_RISE.features["tug_s"]


@pytest.fixture
def kiosk(start_stepped_kiosk):
    return start_stepped_kiosk()


def mine(kiosk, command, **fields):
    return kiosk(command, screen="A", visit=kiosk("visit_state")["visit"], **fields)


def stay(kiosk, seconds, movement=moves.seated, delays_s=(0,)):
    """A second's batch at a time, each of which takes its turn of `delays_s` to arrive."""
    for second in range(math.ceil(seconds)):
        delay_s = delays_s[second % len(delays_s)]
        kiosk.service.pass_time(1 + delay_s - (second and delays_s[(second - 1) % len(delays_s)]))
        state = kiosk.play(lambda start_s: moves.simulate([movement(1)], start_s=start_s))
    return state


def finish_tug(kiosk):
    """In one batch, too late to bear on the moment of "Go"."""
    kiosk.service.pass_time(8)
    state = kiosk.play(simulate_tug)
    if state["phase"] == "confirm":
        state = mine(kiosk, "visit_confirm", came_back=True, is_mine=True)
    return state


def timed(state):
    result = state["result"]
    note = result["tug_timing"]["note"]
    added_s = result["measures"]["tug_s"] - RISE_TO_SEAT_S
    return pytest.approx(added_s, abs=0.4), result["tug_timing"]["from"], note and note["en"]


@pytest.mark.parametrize(
    ("wait_s", "added_s", "start", "words"),
    [
        (-2, 0, "rise", "before “Go”"),
        (1, 1, "go", None),
        (5, 5, "go", "includes 5 s"),
        (30, 0, "rise", "30 s after “Go”"),
    ],
)
def test_the_time_runs_from_go_or_says_why_not(kiosk, wait_s, added_s, start, words):
    assert kiosk("visit_start", screen="A", test="tug")["go_in_s"] == COUNT_S
    stay(kiosk, COUNT_S + wait_s - LEAD_IN_S)
    *found, note = timed(finish_tug(kiosk))
    assert found == [added_s, start]
    assert words in note if words else note is None


def test_delayed_batches_on_another_clock_do_not_move_go(kiosk):
    stay(kiosk, 3)
    kiosk.service.pass_time(500)
    kiosk("visit_start", screen="A", test="tug")
    assert stay(kiosk, 5, delays_s=(0.75, 0, 0.5, 0.75, 0.75))["go_in_s"] == 0
    assert timed(finish_tug(kiosk)) == (2, "go", None)


def test_a_long_struggle_to_rise_is_not_left_out_of_a_time(kiosk):
    kiosk("visit_start", screen="A", test="tug")
    stay(kiosk, COUNT_S + 1)
    stay(kiosk, 1, moves.walking)
    stay(kiosk, 12)
    assert "when you began to get up" in finish_tug(kiosk)["why"]["en"]


@pytest.mark.parametrize("screen", ["", "A"])
def test_a_program_that_sends_the_whole_test_at_once_gets_its_time(kiosk, screen):
    kiosk("visit_start", screen=screen, test="tug")
    state = kiosk.play(simulate_tug)
    state = mine(kiosk, "visit_confirm", came_back=True) if screen else state
    assert timed(state)[:2] == (0, "rise")


def test_with_no_page_there_is_no_go_and_a_stopwatch_time_drops_the_note(kiosk):
    kiosk("visit_start", test="tug")
    kiosk.press_button()
    stay(kiosk, 3)
    state = finish_tug(kiosk)
    *found, note = timed(state)
    assert found == [0, "rise"] and "not from “Go”" in note
    assert kiosk("visit_enter", visit=state["visit"], tug_s=11)["tug_timing"] is None


def test_nobody_walking_gets_a_hint_and_then_an_end_that_blame_no_sensor(kiosk):
    kiosk("visit_start", screen="A")
    assert stay(kiosk, 5, moves.standing)["hint"] is None
    assert stay(kiosk, 9, moves.standing)["hint"]["en"].startswith("No walking yet")
    assert stay(kiosk, 32, moves.standing)["why"]["en"].startswith("No walking was seen")


def test_a_silent_sensor_is_named(kiosk):
    kiosk("visit_start", screen="A")
    for seconds, key in ((14, "hint"), (32, "why")):
        kiosk.service.pass_time(seconds)
        assert "sensor is sending nothing" in kiosk("visit_state")[key]["en"]


def test_stopping_keeps_the_answers_and_the_earlier_test(kiosk):
    kiosk("visit_start", screen="A", code="47", fell_past_year=False)
    assert mine(kiosk, "visit_stop")["phase"] == kiosk.walk()["phase"] == "retry"
    mine(kiosk, "visit_start")
    kiosk.walk()
    result = mine(kiosk, "visit_confirm", came_back=True)["result"]
    mine(kiosk, "visit_start", test="tug")
    with pytest.raises(PibayesError):
        kiosk("visit_stop", screen="B", visit=kiosk("visit_state")["visit"])
    for _ in range(2):
        assert mine(kiosk, "visit_stop")["result"] == result
    assert [(visit["code"], visit["band"]) for visit in kiosk.visits()] == [("47", "low")]


def test_stopping_does_not_dismiss_an_alarm(kiosk):
    kiosk("visit_start", screen="A")
    kiosk.play(moves.simulate_fall)
    assert mine(kiosk, "visit_stop")["see_staff"]


def test_a_restart_keeps_the_answers_and_a_walk_that_awaits_its_confirmation(kiosk):
    kiosk("visit_start", screen="A", code="47")
    mine(kiosk, "visit_answer", fell_past_year=False)
    kiosk.restart()
    assert "was lost" in kiosk("visit_state")["why"]["en"] and not kiosk.visits()
    mine(kiosk, "visit_start")
    kiosk.walk()
    kiosk.restart()
    assert mine(kiosk, "visit_confirm", came_back=True)["result"]["band"] == "low"


def test_a_late_answer_gives_the_band_and_a_result_counts_down_unless_held(kiosk):
    kiosk("visit_start", screen="A")
    kiosk.walk()
    assert mine(kiosk, "visit_confirm", came_back=True)["result"]["band"] is None
    with pytest.raises(PibayesError):
        kiosk("visit_answer", screen="B", visit=kiosk("visit_state")["visit"], worried=True)
    assert mine(kiosk, "visit_answer", fell_past_year=False)["result"]["band"] == "low"
    assert [visit["band"] for visit in kiosk.visits()] == ["low"]
    kiosk.service.pass_time(CLEAR_AFTER_S - 10)
    assert kiosk("visit_state")["clears_in_s"] == 10
    mine(kiosk, "visit_hold", is_reading=True)
    assert kiosk("visit_state")["clears_in_s"] == CLEAR_AFTER_S
    assert kiosk("visit_start", screen="B")["phase"] == "testing"


def test_a_model_that_fails_loses_no_visit_and_is_told_to_visitor_and_staff(kiosk, monkeypatch):
    monkeypatch.setattr(Model, "predict_one", lambda *_: 1 / 0)
    result = kiosk("visit_enter", walk_s=7, fell_past_year=False)
    assert result["band"] == "low" and "could not be made" in result["reasons"]["en"][-1]
    assert "ZeroDivisionError" in str(kiosk("health")["problems"])


@pytest.mark.parametrize("how", ["stops", "never sets off", "does not confirm", "restart"])
def test_a_serious_fall_is_followed_up_though_no_test_is_finished(kiosk, how):
    kiosk("visit_start", screen="A", code="47", fall_was_serious=True)
    {
        "stops": lambda: mine(kiosk, "visit_stop"),
        "never sets off": lambda: kiosk.service.pass_time(50),
        "does not confirm": kiosk.walk,
        "restart": kiosk.restart,
    }[how]()
    kiosk.service.pass_time(CLEAR_AFTER_S)
    (visit,) = kiosk("follow_ups")["visits"]
    assert (visit["code"], visit["band"], visit["scales"]) == ("47", "high", [])
    assert visit["alert"] in [alert.id for alert in kiosk.service.open_alerts()]


def test_answers_alone_are_a_result_only_after_another_try_was_offered(kiosk):
    kiosk("visit_start", screen="A", worried=True)
    for _ in range(2):
        mine(kiosk, "visit_start")
        assert mine(kiosk, "visit_stop")["phase"] == "retry"
    result = mine(kiosk, "visit_stop")["result"]
    assert result["band"] == "medium" and "answers alone" in result["reasons"]["en"][-1]
