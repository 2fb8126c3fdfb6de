"""What a visitor sees and hears, in Chromium. All signals are simulated."""

import itertools
import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pibayes.commands.demo.gait import seated, simulate_tug, simulate_walk
from pibayes.commands.demo.signal import simulate, simulate_fall, standing
from support.axe import check_accessibility
from support.browser import check_layout, fresh_page, press, sees
from support.waiting import wait_for

_LISTEN = """{
    window.heard = [];
    const start = AudioBufferSourceNode.prototype.start;
    AudioBufferSourceNode.prototype.start = function () {
        heard.push(Math.round(this.buffer.duration * 100) / 100);
        return start.call(this);
    };
}"""
TUNES_BY_LENGTH_S = {0.22: "count", 0.9: "go", 1.2: "done", 1.8: "failed"}


@pytest.fixture
def page(page, kiosk):
    page.add_init_script(_LISTEN)
    page.goto(kiosk.url)
    sees(page, "How steady")
    return page


def heard(page):
    return [TUNES_BY_LENGTH_S[length_s] for length_s in page.evaluate("heard.splice(0)")]


def check(page, name, **options):
    check_layout(page, name, **options)
    check_accessibility(page)


def get_ready(page, *fall_answers, code=""):
    press(page, "Start", *fall_answers, "No", "No", "No", "8", "0", "Next", *code, "Next")


def begin(page, *fall_answers, code=""):
    get_ready(page, *fall_answers, code=code)
    press(page, "I am ready")
    sees(page, "Stand still a moment")


def walk(page, kiosk, speed_m_s=1.3):
    sees(page, "Stand still a moment")
    kiosk.send(simulate_walk(course_m=4, speed_m_s=speed_m_s).to_csv(header=False))
    sees(page, "all the way back")
    press(page, "Yes")
    sees(page, "not a diagnosis")


def stored(kiosk):
    return kiosk.ask("visits")["visits"][0]


def test_only_the_questions_that_apply_are_asked_and_the_keyboard_alone_answers(kiosk, page):
    def choose(name):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent") == name:
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab does not reach {name}")

    for answer, screen in (
        ("Start", "fell"),
        ("Yes", "serious"),
        ("Yes", "unsteady"),
        ("Back", "serious"),
        ("Back", "fell"),
        ("No", "unsteady"),
        ("Yes", "worried"),
        ("Skip", "aid"),
        ("No", "age"),
        ("Skip", "code"),
        ("Skip", "ready-walk"),
    ):
        choose(answer)
        expect(page.locator(f"#{screen} :focus")).to_be_visible()
        if answer != "Back":
            check(page, screen)
    expect(page.locator("#course-length")).to_have_text("4 metres")
    choose("I am ready")
    sees(page, "Stand still a moment")
    kiosk.send(simulate_walk(course_m=4, speed_m_s=1.3).to_csv(header=False))
    expect(page.locator("#confirm :focus")).to_be_visible()
    check(page, "confirm")
    choose("Yes")
    expect(page.locator("#band:focus")).to_contain_text("Medium risk")
    answers = {
        key: value for key, value in stored(kiosk)["measures"].items() if value in ("yes", "no")
    }
    assert answers == {"fell_past_year": "no", "unsteady": "yes", "walking_aid": "no"}
    choose("Finish")
    expect(page.locator("#idle :focus")).to_be_visible()
    check(page, "idle")


def test_a_code_with_letters_is_typed_by_touch_alone(kiosk, page):
    press(page, "Start", *["Skip"] * 5)
    page.locator("#code-box").dispatch_event("pointerdown", {"pointerType": "touch"})
    page.locator("#code-box").dispatch_event("click")
    press(page.locator("#keyboard"), *"ZQ-7")
    expect(page.locator("#code-box")).to_be_in_viewport(ratio=1)
    keep_picture(page, "letters")
    press(page, "Done", "Next", "I am ready")
    walk(page, kiosk)
    assert stored(kiosk)["code"] == "ZQ-7"


def keep_picture(page, name):
    if folder := os.environ.get("PIBAYES_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def test_nobody_sets_off_gets_a_hint_and_stopping_keeps_the_answers(kiosk, page):
    begin(page, "No", code="47")
    expect(page.locator("#go")).to_have_text("Go")
    assert heard(page)[-2:] == ["count", "go"]
    seconds = itertools.count(500, 0.1)

    def stands_until_hinted():
        kiosk.send(simulate([standing(0.1)], start_s=next(seconds)).to_csv(header=False))
        return page.locator("#hint").is_visible()

    wait_for(stands_until_hinted, "no hint")
    expect(page.locator("#hint")).not_to_contain_text("sending nothing")
    check(page, "hint")
    press(page, "Stop the test")
    sees(page, "stopped")
    check(page, "stopped")
    assert heard(page) == ["failed"]
    press(page, "Try again")
    walk(page, kiosk)
    assert heard(page)[-1] == "done"
    assert (stored(kiosk)["code"], stored(kiosk)["measures"]["age"]) == ("47", 80)


def test_someone_who_cannot_do_the_walk_says_so_and_gets_a_result(kiosk, page):
    page.goto(f"{kiosk.url}/?locked")
    begin(page, "Yes", "No", code="47")
    press(page, "Stop the test")
    sees(page, "See my result")
    check(page, "stopped-with-result")
    press(page, "I cannot do it")
    sees(page, "High risk")
    sees(page, "You could not do the walk")
    sees(page, "The staff can print")
    expect(page.locator("#result").get_by_role("button")).to_have_text(["Finish"])
    assert (stored(kiosk)["code"], stored(kiosk)["unable"]) == ("47", ["walk"])


def bands(kiosk):
    return [(visit["code"], visit["band"]) for visit in kiosk.ask("visits")["visits"]]


def test_a_fall_at_the_instructions_ends_that_visit_and_no_other(kiosk, page, browser):
    with fresh_page(browser) as other:
        other.goto(kiosk.url)
        begin(other, "No", code="51")
        walk(other, kiosk)
        get_ready(page, "No", code="52")
        page.wait_for_timeout(1000)
        kiosk.send(simulate_fall(start_s=100).to_csv(header=False))
        sees(page, "Someone may have fallen")
    kiosk.ask("ack", id=kiosk.ask("open")["alerts"][0]["id"], by="Li")
    assert bands(kiosk) == [("52", "high"), ("51", "low")]
    sees(page, "Please see the staff")


def test_corrected_answers_are_stored_though_the_visitor_leaves_at_the_instructions(kiosk, page):
    page.clock.install()
    page.reload()
    get_ready(page, "Yes", "Yes", code="31")
    press(page, "Back", "Erase", "2", "Next")
    page.clock.fast_forward(185_000)
    sees(page, "How steady")
    assert wait_for(lambda: bands(kiosk), "nothing is stored") == [("32", "high")]


@pytest.mark.parametrize(
    ("is_theirs", "words", "band"),
    [(None, "High risk", "high"), ("Yes", "High risk", "high"), ("No", "How steady", "medium")],
)
def test_the_instructions_let_their_own_visitor_say_that_they_cannot(
    kiosk, page, is_theirs, words, band
):
    page.clock.install()
    page.reload()
    get_ready(page, "Yes", "No", code="47")
    page.clock.fast_forward(40_000 if is_theirs else 0)
    press(page, "I cannot do it")
    if is_theirs:
        sees(page, "Was it you who answered")
        press(page, is_theirs)
    sees(page, words)
    assert wait_for(lambda: bands(kiosk), "nothing is stored") == [("47", band)]


def test_a_restart_in_mid_walk_says_what_was_lost_and_keeps_the_answers(kiosk, page):
    begin(page, "No", code="47")
    kiosk.service.terminate()
    kiosk.start()
    kiosk.wait_until_ready()
    sees(page, "was lost")
    sees(page, "are kept")
    press(page, "Try again")
    walk(page, kiosk)
    assert (stored(kiosk)["code"], stored(kiosk)["measures"]["age"]) == ("47", 80)


def test_the_timed_up_and_go_counts_to_go_and_leads_back_to_the_result(kiosk, page):
    page.clock.install()
    page.reload()
    begin(page, "No")
    walk(page, kiosk)
    press(page, "Add the Timed Up and Go")
    check(page, "ready-tug")
    press(page, "Back to my result")
    sees(page, "Low risk")
    heard(page)
    press(page, "Add the Timed Up and Go", "I am ready")
    sees(page, "Sit still a moment")
    page.clock.run_for(6000)
    expect(page.locator("#go")).to_have_text("Go")
    assert heard(page) == ["count", "count", "count", "go"]
    check(page, "go")
    page.clock.fast_forward(40_000)
    press(page, "Stop the test")
    sees(page, "Was it you")
    press(page, "Yes")
    sees(page, "Low risk")
    expect(page.locator("#lost-test")).to_contain_text("stopped")
    check(page, "result-stopped")

    press(page, "Add the Timed Up and Go")
    page.clock.fast_forward(40_000)
    press(page, "Back to my result", "No")
    sees(page, "How steady")
    assert "Low risk" not in page.content()


@pytest.mark.parametrize(("answers", "band"), [(["No"], "Low"), (["Yes", "Skip"], "High")])
def test_a_result_asks_about_falls_if_that_was_skipped(kiosk, page, answers, band):
    begin(page, "Skip")
    walk(page, kiosk)
    sees(page, "One more question")
    sees(page, "Walking speed")
    check(page, "result-asking")
    press(page, *answers)
    sees(page, f"{band} risk")
    assert stored(kiosk)["band"] == band.lower()


@pytest.mark.parametrize(
    ("is_theirs", "words", "band"), [("Yes", "Low risk", "low"), ("No", "How steady", None)]
)
def test_a_result_left_alone_is_answered_only_by_its_visitor(kiosk, page, is_theirs, words, band):
    page.clock.install()
    page.reload()
    begin(page, "Skip")
    walk(page, kiosk)
    page.clock.fast_forward(35_000)
    press(page, "No")
    sees(page, "Was it you who just took")
    press(page, is_theirs)
    sees(page, words)
    assert stored(kiosk)["band"] == band


def test_a_result_warns_before_clearing_and_stays_when_touched(kiosk, page):
    def nearly_over(route):
        state = route.fetch().json()
        state["visit"]["clears_in_s"] = 15
        route.fulfill(json=state)

    begin(page, "No")
    walk(page, kiosk)
    expect(page.locator("#clearing")).to_be_hidden()
    page.route("**/api/state", nearly_over)
    sees(page, "will soon clear")
    check(page, "clearing")
    page.unroute_all(behavior="wait")
    before_s = kiosk.ask("visit_state")["clears_in_s"]
    with page.expect_response("**/hold"):
        page.locator("#band").click()
    assert kiosk.ask("visit_state")["clears_in_s"] > before_s
    expect(page.locator("#clearing")).to_be_hidden()


def test_a_result_names_its_measures_and_their_change_and_prints_on_one_page(kiosk, page):
    kiosk.ask("visit_enter", code="47", walk_s=8, tug_s=10, fell_past_year=False)
    begin(page, "No", code="47")
    walk(page, kiosk, 0.7)
    for words in ("Medium risk", "Slow: 0.8 m/s or less", "m/s slower than last time"):
        sees(page, words)
    check(page, "result-walk")
    press(page, "Add the Timed Up and Go", "I am ready")
    sees(page, "Sit still a moment")
    kiosk.send(simulate([seated(4)], start_s=96).to_csv(header=False))
    kiosk.send(simulate_tug(start_s=100, tug_s=14).to_csv(header=False))
    sees(page, "and sit down?")
    press(page, "Yes")
    sees(page, "Slow: 12 s or more")
    visit = stored(kiosk)
    expect(page.locator("#reasons li")).to_have_text(visit["reasons"]["en"])
    expect(page.locator("#advice")).to_have_text(visit["advice"]["en"])
    check(page, "result-both", may_scroll=True)
    every_ground = dict.fromkeys(("fell_past_year", "unsteady", "worried", "walking_aid"), True)
    kiosk.ask("visit_enter", visit=visit["id"], **every_ground)
    sees(page, "High risk")
    check(page, "result-longest", may_scroll=True)
    expect(page.locator("#timing")).to_be_in_viewport(ratio=1)
    for language, switch in (("en", "中文"), ("zh", "English")):
        folder = os.environ.get("PIBAYES_SCREENSHOTS")
        for paper in ("Letter", "A4"):
            printed = page.pdf(format=paper, path=folder and Path(folder, f"{language}.pdf"))
            assert len(re.findall(rb"/Type /Page\b", printed)) == 1
        page.emulate_media(media="print")
        expect(page.get_by_role("button")).to_have_count(0)
        sees(page, "Lobby ·")
        keep_picture(page, f"printed-{language}")
        page.emulate_media(media="null")
        press(page, switch)
