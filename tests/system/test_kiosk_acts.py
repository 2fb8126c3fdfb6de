"""The pages in Chromium, as tired people use them: two screens, double taps, lost replies."""

import pytest
from playwright.sync_api import expect

from pibayes.commands.demo.gait import simulate_tug, simulate_walk
from pibayes.commands.demo.signal import simulate_fall, to_csv
from support.browser import check_layout, fresh_page, press, sees, sign_in, slow_motion
from support.kiosk import running_kiosk


@pytest.fixture
def other(browser):
    with fresh_page(browser) as page:
        yield page


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def double_tap(page, target, changed):
    """Two separate taps on one spot, the second once the expectation `changed` holds."""
    target.click(trial=True)
    box = target.bounding_box()
    spot = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    with slow_motion(page):
        page.mouse.click(*spot)
        changed()
        page.mouse.click(*spot)


def lose_next_reply(page, ending):
    def lose(route):
        route.fetch()
        route.abort()

    page.route(f"**/{ending}", lose, times=1)


def get_ready(page, kiosk, code):
    page.goto(kiosk.url)
    press(page, "Start", "No", "No", "No", "No", "Next", *code, "Next")


def walk(page, kiosk, speed_m_s=1.3, start_s=0):
    sees(page, "Stand still a moment")
    signal = simulate_walk(course_m=4, speed_m_s=speed_m_s, start_s=start_s)
    kiosk.send(signal.to_csv(header=False))
    sees(page, "all the way back")


def open_staff(page, kiosk):
    page.goto(f"{kiosk.url}/staff")
    sign_in(page)


def open_ids(kiosk, label):
    """Of one label, since the silent sensor raises an alert of its own in a slow run."""
    return [alert["id"] for alert in kiosk.ask("open")["alerts"] if alert["label"] == label]


def codes(kiosk):
    return [visit["code"] for visit in kiosk.ask("visits")["visits"]]


def test_two_screens_keep_their_own_visitors_through_lost_replies(kiosk, page, other):
    get_ready(other, kiosk, "22")
    get_ready(page, kiosk, "11")
    lose_next_reply(page, "start")
    press(page, "I am ready")
    sees(other, "Someone else is taking the test")
    check_layout(other, "busy")
    walk(page, kiosk)
    press(other, "I am ready")
    sees(other, "Not done")
    press(page, "No")
    sees(page, "That test has no result")
    check_layout(page, "retry")
    assert codes(kiosk) == []

    press(page, "Try again")
    walk(page, kiosk, start_s=100)
    page.reload()
    lose_next_reply(page, "confirm")
    press(page, "Yes")
    sees(page, "Low risk")
    assert (codes(kiosk), "Low risk" in other.content()) == (["11"], False)
    press(other, "I am ready")
    walk(other, kiosk, start_s=200)
    press(other, "Yes")
    sees(other, "Low risk")
    assert (codes(kiosk), "Low risk" in page.content()) == (["22", "11"], False)


def test_whoever_finds_an_abandoned_screen_is_asked_whose_answers_those_are(kiosk, page):
    page.clock.install()
    get_ready(page, kiosk, "11")
    page.clock.fast_forward(40_000)
    press(page, "I am ready")
    walk(page, kiosk)
    press(page, "Yes")
    sees(page, "Was it you who answered")
    check_layout(page, "whose")
    press(page, "No")
    sees(page, "One more question")  # The answer on falls was the other person's.
    press(page, "No")
    sees(page, "Low risk")
    assert codes(kiosk) == [""]


def test_the_buttons_walk_goes_to_whoever_says_that_it_was_theirs(kiosk, page, other):
    kiosk.restart_with_button()
    get_ready(other, kiosk, "22")
    get_ready(page, kiosk, "11")
    with page.expect_response("**/hold"):
        kiosk.press_button()
    sees(other, "Stand still a moment")  # The walk comes in one burst, which a poll could miss.
    walk(page, kiosk)
    check_layout(other, "came-back-button")
    press(other, "That was not my test")
    press(page, "Yes", "Yes")
    sees(page, "Low risk")
    sees(other, "I am ready")
    assert codes(kiosk) == ["11"]


def test_a_restart_between_the_tests_loses_neither(kiosk, page):
    get_ready(page, kiosk, "11")
    press(page, "I am ready")
    walk(page, kiosk, 0.5)
    press(page, "Yes", "Add the Timed Up and Go")
    kiosk.service.kill()
    sees(page, "This page has lost the device")
    kiosk.start()
    kiosk.wait_until_ready()
    press(page, "I am ready")
    sees(page, "Sit still a moment")
    kiosk.send(simulate_tug().to_csv(header=False))
    press(page, "Yes")
    expect(page.locator("#confirm")).to_be_hidden()
    if page.locator("#whose").is_visible():  # The restart was slow.
        press(page, "Yes")
    sees(page, "not a diagnosis")
    (visit,) = kiosk.ask("visits")["visits"]
    assert visit["measures"].keys() >= {"speed_m_s", "tug_s"}


def test_a_double_tap_or_a_double_enter_is_one_step(kiosk, page):
    page.goto(kiosk.url)
    press(page, "Start", "No", "No", "No", "No")
    double_tap(page, button(page, "Next"), lambda: sees(page, "Your visitor code"))
    press(page, "Back")
    page.locator("#age-box").fill("80")
    with slow_motion(page):
        page.keyboard.press("Enter")
        page.keyboard.press("Enter")
    assert page.locator("#code").is_visible()


def test_a_double_tap_acknowledges_one_of_two_falls(kiosk, page):
    def one_is_left():
        expect(page.locator("#alert-list [data-severity=urgent]")).to_have_count(1)
        expect(page.locator("#emergency")).to_be_visible()
        expect(page.locator("#emergency .earlier")).to_have_count(0)

    open_staff(page, kiosk)
    for start_s in (0, 1000):
        kiosk.send(simulate_fall(start_s=start_s).to_csv(header=False))
    sees(page, "1 more")
    expect(page.locator("#alert-list [data-severity=urgent]")).to_have_count(2)
    check_layout(page, "two-falls", may_scroll=True)
    _, older = open_ids(kiosk, "fall")
    double_tap(page, button(page.locator("#emergency"), "Acknowledge"), one_is_left)
    press(page, "See the alert")
    assert open_ids(kiosk, "fall") == [older]


def test_a_fall_within_a_gap_is_shown_with_the_gap_and_can_be_marked(kiosk, page):
    open_staff(page, kiosk)
    readings = simulate_fall().readings
    is_heard = abs(readings["t"] - 8.2) > 1.6
    kiosk.send(to_csv({name: each[is_heard] for name, each in readings.items()}, header=False))
    press(page, "See the alert")
    fall = page.locator("#alert-list [data-severity=urgent]")
    expect(fall.get_by_role("button", name="Acknowledge")).to_be_in_viewport(ratio=0.9)
    press(fall, "Mark right")
    expect(fall).to_contain_text("Marked right")
    expect(fall.locator("polyline")).to_have_count(2)
    check_layout(page, "gap-fall", may_scroll=True)
    (case,) = kiosk.ask("reviews")["cases"]
    assert (case["probability"], case["features"]) == (None, None)


def test_times_are_checked_saved_once_corrected_and_never_inherited(kiosk, page):
    open_staff(page, kiosk)
    press(page, "Stopwatch", *"1.2", "Save and score")
    sees(page, "must be a number from 3.9")
    page.locator("#walk-s").fill("85")
    lose_next_reply(page, "visit_enter")
    press(page, "Save and score")
    sees(page, "did not answer")
    press(page, "Save and score", "Correct a time")
    assert (len(codes(kiosk)), len(open_ids(kiosk, "follow_up"))) == (1, 1)
    check_layout(page, "joining", may_scroll=True)
    page.get_by_label("Fell in the past year").select_option(label="No")
    press(page, *"6.5", "Save and score")
    expect(page.locator("#entered")).to_contain_text("Low")
    assert (len(codes(kiosk)), open_ids(kiosk, "follow_up")) == (1, [])

    press(page, "Visits", "Add a time", "Visits", "Stopwatch")
    page.locator("#tug-s").fill("20")
    press(page, "Save and score")
    sees(page, "Saved.")
    assert len(codes(kiosk)) == 2


def test_a_deleted_visitor_goes_from_every_open_page(kiosk, page, other):
    get_ready(other, kiosk, "98765")
    press(other, "I am ready")
    walk(other, kiosk)
    press(other, "Yes", "Add the Timed Up and Go")
    open_staff(page, kiosk)
    press(page, "Stopwatch", "9")
    page.locator("#times-code").fill("98765")
    press(page, "Save and score", "Visits")
    press(page.locator("#visit-list article").first, "Trend")
    sees(page, "Visitor 98765")
    kiosk.ask("visit_delete", code="98765")
    sees(other, "How steady")
    expect(page.locator("body")).not_to_contain_text("98765")
    expect(page.locator("#entered")).to_be_empty()
    assert "Low risk" not in other.content()


def test_the_page_says_where_a_deleted_visitor_may_remain(kiosk, page):
    kiosk.ask("visit_enter", code="47", tug_s=9)
    (kiosk.state_dir / "pibayes.db.damaged-1").touch()
    open_staff(page, kiosk)
    press(page, "Visits", "Delete")
    page.locator("#confirm [value=yes]").click()
    sees(page, "copies may remain on the device, in pibayes.db.damaged-1")
    check_layout(page, "copies-remain", may_scroll=True)


def test_a_fault_with_someone_inside_is_urgent_and_reported_once(tmp_path, page):
    with running_kiosk(tmp_path, {"name": "lifts", "models": ["lift-priority"]}) as kiosk:
        open_staff(page, kiosk)
        press(page, "Lifts")
        page.get_by_text("Report a fault").click()
        page.get_by_label("Which lift?").fill("A")
        press(page, "Door fault")
        page.get_by_label("Is anyone inside?").select_option("true")
        lose_next_reply(page, "report")
        press(page, "Add to the queue", "See the alert", "Lifts")
        sees(page, "1. A")
        double_tap(page, button(page, "Add to the queue"), lambda: sees(page, "is in the queue"))
        (fault,) = kiosk.ask("queue")["faults"]
        assert (fault["severity"], len(kiosk.ask("open")["alerts"])) == ("urgent", 1)
