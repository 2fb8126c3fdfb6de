"""Staff correct a stored visit, on the page in Chromium and from a program."""

import pytest
from playwright.sync_api import expect

from pibayes import PibayesError
from pibayes.commands.demo.gait import simulate_walk
from support.axe import check_accessibility
from support.browser import check_layout, press, sees, sign_in
from support.waiting import wait_for


def open_form(page, kiosk):
    page.goto(f"{kiosk.url}/staff")
    sign_in(page)
    press(page, "Visits", "Add a time")


def save(page, kiosk, words="Saved."):
    press(page, "Save and score")
    sees(page, words)
    (visit,) = kiosk.ask("visits")["visits"]
    return visit


def test_a_stale_form_shows_a_colleagues_correction_and_does_not_undo_it(kiosk, page):
    visit = kiosk.ask("visit_enter", walk_s=8, fell_past_year=False)
    open_form(page, kiosk)
    corrected = kiosk.ask("visit_enter", visit=visit["id"], fall_was_serious=True)
    page.locator("#tug-s").fill("9")
    press(page, "Save and score")
    expect(page.locator("#problem, #done").filter(has_text=".")).to_have_count(1)
    assert kiosk.ask("visits")["visits"] == [corrected]
    sees(page, "Someone has changed this visit")
    expect(page.get_by_label("Was a fall serious?")).to_have_value("true")
    check_layout(page, "stale-form", may_scroll=True)
    check_accessibility(page)
    visit = save(page, kiosk)
    assert (visit["band"], visit["measures"]["tug_s"]) == ("high", 9)
    assert corrected["alert"] in [alert["id"] for alert in kiosk.ask("open")["alerts"]]


def test_a_colleagues_change_shows_even_in_a_field_that_was_edited(kiosk, page):
    visit = kiosk.ask("visit_enter", walk_s=7)
    open_form(page, kiosk)
    kiosk.ask("visit_enter", visit=visit["id"], fall_was_serious=True)
    page.get_by_label("Fell in").select_option("false")
    save(page, kiosk, "Someone has changed this visit")
    expect(page.get_by_label("Fell in")).to_have_value("true")
    assert save(page, kiosk, "Nothing was changed")["band"] == "high"


def test_an_answer_can_be_taken_back(kiosk, page):
    kiosk.ask("visit_enter", walk_s=7, fell_past_year=False)
    open_form(page, kiosk)
    page.get_by_label("Fell in").select_option(label="Not asked")
    assert save(page, kiosk)["band"] is None


def test_the_form_shows_what_is_stored_and_clearing_removes_it(kiosk, page):
    kiosk.ask("visit_enter", code="47", age=80, tug_s=7, unable=["walk"], fell_past_year=False)
    open_form(page, kiosk)
    expect(page.get_by_label("Unable to walk it")).to_be_checked()
    check_layout(page, "stored-form", may_scroll=True)
    for box, text in (("tug-s", "7"), ("times-age", "80"), ("times-code", "47")):
        expect(page.locator(f"#{box}")).to_have_value(text)
        page.locator(f"#{box}").clear()
    page.get_by_label("Unable to walk it").uncheck()
    page.locator("#walk-s").fill("7")
    visit = save(page, kiosk)
    assert (visit["band"], visit["code"], visit["unable"], visit["alert"]) == ("low", "", [], None)
    assert visit["measures"].keys() == {"walk_s", "speed_m_s", "fell_past_year"}


def test_what_is_left_alone_stays_as_the_sensor_measured_it(kiosk, page):
    kiosk.ask("visit_start", fell_past_year=False)
    kiosk.send(simulate_walk(course_m=4, speed_m_s=1.3).to_csv(header=False))
    (before,) = wait_for(lambda: kiosk.ask("visits")["visits"], "no result")
    open_form(page, kiosk)
    assert save(page, kiosk, "Nothing was changed") == before
    page.locator("#tug-s").fill("9")
    assert save(page, kiosk)["measures"] == before["measures"] | {"tug_s": 9}


def test_a_program_removes_only_what_it_names(start_stepped_kiosk):
    kiosk = start_stepped_kiosk()
    first = kiosk("visit_enter", code="47", walk_s=6, unable=["tug"], fall_was_serious=True)
    assert kiosk("visit_enter", code="47", walk_s=8)["has_slowed"]
    blank = {"code": "", "walk_s": None, "unable": [], "fell_past_year": None}
    assert kiosk("visit_enter", visit=first["id"], **blank) == first
    with pytest.raises(PibayesError, match="remove must list"):
        kiosk("visit_enter", visit=first["id"], remove=["alarms"])
    kiosk("visit_enter", visit=first["id"], remove=["code", "tug", "fell_past_year"])
    later, first = kiosk.visits()
    assert (first["measures"].keys(), first["unable"]) == ({"walk_s", "speed_m_s"}, [])
    assert not later["has_slowed"]
