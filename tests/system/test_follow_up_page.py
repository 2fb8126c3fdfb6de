"""The staff page's follow-up list, visits and stopwatch form, in Chromium."""

import re

from playwright.sync_api import expect

from support.axe import check_accessibility
from support.browser import check_layout, fresh_page, press, sees, sign_in


def open_tab(page, kiosk, tab):
    page.goto(f"{kiosk.url}/staff")
    sign_in(page)
    page.locator(f"#tab-{tab}").click()


def check(page, name):
    check_layout(page, name, may_scroll=True)
    check_accessibility(page)


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(40):
        if target.evaluate("(node) => node === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError("the Tab key never reaches it")


def test_a_follow_up_by_keyboard_is_not_overwritten_unseen_and_can_be_corrected(
    kiosk, page, browser
):
    for walk_s in (6, 7):
        kiosk.ask("visit_enter", code="S1", walk_s=walk_s, fell_past_year=False)
    kiosk.ask("visit_enter", code="H1", unable=["walk"])
    open_tab(page, kiosk, "follow-up")
    sees(page, "To do (2)")
    sees(page, "Slowed from")
    check(page, "follow-up")
    assert (
        len({page.locator(f"#tab-{tab}").bounding_box()["y"] for tab in ("alerts", "downloads")})
        == 1
    )
    with fresh_page(browser) as other:
        open_tab(other, kiosk, "alerts")
        press(other, "See the visit", "Record what was done", "Mark done")
        sees(other, "Tick what was done")
        other.get_by_label("Gave exercises").check()

        tab_to(page, page.get_by_role("button", name="Record what was done").first)
        for key in ("Enter", "Space"):
            page.keyboard.press(key)
        for field, text in (("note", "<b>rang</b>"), ("name", "Mei")):
            tab_to(page, page.locator(f"#follow-up-{field}"))
            page.keyboard.type(text)
        check(page, "follow-up-form")
        page.keyboard.press("Enter")
        sees(page, "To do (1)")
        assert kiosk.ask("history")["alerts"][0]["closing"]["by"] == "Mei"

        press(other, "Mark done")
        sees(other, "Already recorded by Mei")
        press(page, "Done (1)")
        sees(page, "<b>rang</b>")
        check(page, "follow-up-done")
        press(other, "Mark done")
        sees(page, "Gave exercises")
    press(page, "Correct what was done", "Not done after all")
    sees(page, "To do (2)")


def test_see_the_visit_finds_it_after_101_newer_ones_and_long_lists_page(kiosk, page):
    kiosk.ask("visit_enter", code="FIRST", unable=["walk"])
    for number in range(101):
        kiosk.ask("visit_enter", code=f"N{number}", walk_s=7, worried=True)
    open_tab(page, kiosk, "alerts")
    press(page, "See the visit")
    cards = page.locator("article:visible")
    expect(cards).to_contain_text(["FIRST"])
    expect(cards).to_have_count(1)
    press(page, "All visitors")
    expect(cards).to_have_count(100)
    press(page, "Older")
    expect(cards).to_contain_text(["N0", "FIRST"])
    check(page, "visits-older")
    press(page, "Newer")
    expect(cards.first).to_contain_text("N100")
    press(page, "Follow-up")
    expect(cards).to_have_count(20)
    press(page, "Older")
    expect(cards.first).to_contain_text("N80")


def test_a_stopwatch_visit_has_no_band_until_the_questions_are_answered(kiosk, page):
    open_tab(page, kiosk, "stopwatch")
    page.locator("#walk-s").fill("7")
    expect(page.get_by_label("Was a fall serious?")).to_be_hidden()
    press(page, "Save and score")
    sees(page, "No result yet")
    check(page, "stopwatch-no-band")
    press(page, "Add the answer")
    answers = {"Fell in": "Yes", "Was a fall serious?": "No", "unsteady": "Yes", "Worried": "No"}
    for question, answer in answers.items():
        page.get_by_label(question).select_option(label=answer)
    check(page, "stopwatch-answers")
    press(page, "Save and score")
    expect(page.locator("#entered .tag")).to_contain_text("Medium")
    (visit,) = kiosk.ask("visits")["visits"]
    kept = [visit["measures"][name] for name in ("fall_was_serious", "unsteady", "worried")]
    assert kept == ["no", "yes", "no"]
    press(page, "Correct a time")
    for question in ("Fell in", "unsteady"):
        page.get_by_label(question).select_option(label="No")
    press(page, "Save and score")
    expect(page.locator("#entered .tag")).to_contain_text("Low")


def test_staff_print_one_visit_on_one_page_but_not_from_the_locked_screen(kiosk, page):
    every_ground = dict.fromkeys(("fell_past_year", "unsteady", "worried", "walking_aid"), True)
    kiosk.ask("visit_enter", code="MINE", walk_s=20, tug_s=25, age=90, **every_ground)
    kiosk.ask("visit_enter", code="OTHER", unable=["walk"])
    page.add_init_script("window.print = () => {}")  # The sheet then stays until pdf() prints it.
    open_tab(page, kiosk, "visits")
    press(page.locator("article", has_text="MINE").filter(visible=True), "Print")
    page.emulate_media(media="print")
    printed = page.inner_text("body")
    assert all(words in printed for words in ("MINE", "High risk", "25.0 s", "falls assessment"))
    assert "OTHER" not in printed
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1
    expect(page.locator("#paper")).to_be_empty()
    page.emulate_media(media="null")

    page.goto(f"{kiosk.url}/?locked")
    page.get_by_role("link", name="Staff", exact=True).click()
    press(page, "Visits")
    sees(page, "MINE")
    expect(page.get_by_role("button", name=re.compile("Print|Downloads"))).to_have_count(0)
