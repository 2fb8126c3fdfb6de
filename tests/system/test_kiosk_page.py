"""The page in Chromium, against the real service and a simulated sensor."""

import json

from playwright.sync_api import expect

from pibayes.commands.demo.gait import simulate_tug, simulate_walk
from pibayes.commands.demo.signal import simulate_fall, to_csv
from support.browser import check_layout, press, sees, sign_in
from support.kiosk import KIOSK_SENSOR, running_kiosk


def lines(signal):
    return to_csv(signal.readings, header=False).splitlines(keepends=True)


def play(kiosk, signal):
    kiosk.send(b"".join(lines(signal)))


def test_a_visitor_answers_walks_and_adds_the_timed_up_and_go(kiosk, page):
    page.goto(kiosk.url)
    sees(page, "No signal from the sensor")
    check_layout(page, "start")
    press(page, "Start")
    check_layout(page, "fell")
    press(page, "Yes", "Yes", "No", "No")
    check_layout(page, "aid")
    press(page, "Yes", "8", "Next")
    sees(page, "Age must be a number from 18 to 120")
    check_layout(page, "age")
    press(page, "3", "Erase", "2", "Next", "4", "7")
    check_layout(page, "code")
    press(page, "Next")
    sees(page, "Walk 4 metres")
    check_layout(page, "ready")
    press(page, "I am ready")
    sees(page, "Stand still a moment")

    walk = lines(simulate_walk(course_m=4, speed_m_s=0.5))
    kiosk.send(b"".join(walk[: len(walk) // 2]))
    sees(page, "Keep walking")
    assert len(page.locator("#trace polyline").get_attribute("points").split()) > 100
    check_layout(page, "testing")
    kiosk.send(b"".join(walk[len(walk) // 2 :]))
    sees(page, "all the way back")
    check_layout(page, "came-back")
    press(page, "Yes")
    for words in ("High risk of falling", "Walking speed", "not a diagnosis"):
        sees(page, words)
    check_layout(page, "result")

    with page.expect_response(lambda reply: reply.url.endswith("/hold") and reply.ok):
        press(page, "Add the Timed Up and Go")
    check_layout(page, "ready-tug")
    press(page, "I am ready")
    sees(page, "Sit still a moment")
    play(kiosk, simulate_tug(start_s=100, tug_s=20))
    sees(page, "and sit down?")
    press(page, "Yes")
    sees(page, "High risk of falling")
    expect(page.locator(".scale")).to_have_count(2)
    check_layout(page, "result-tug", may_scroll=True)
    (visit,) = kiosk.ask("visits")["visits"]
    assert (visit["code"], visit["measures"]["age"]) == ("47", 82)
    assert {"speed_m_s", "tug_s"} <= set(visit["measures"])

    press(page, "中文")
    sees(page, "跌倒风险较高")
    press(page, "完成")
    sees(page, "How steady is your walk?")
    assert "m/s" not in page.content()


def test_the_keyboard_alone_works_and_abandoned_answers_are_forgotten(kiosk, page):
    page.clock.install()
    page.goto(kiosk.url)
    sees(page, "How steady")
    for key in (*("Tab", "Enter") * 6, "9", "0", "Enter"):
        page.keyboard.press(key)
    sees(page, "Your visitor code")
    page.clock.fast_forward(62_000)
    sees(page, "How steady")

    press(page, "Start", "No", "Skip", "Skip", "Skip", "Next", "Next")
    press(page, "I am ready")
    sees(page, "Stand still a moment")
    play(kiosk, simulate_walk(course_m=4, speed_m_s=1.3))
    press(page, "Yes")
    sees(page, "Low risk of falling")
    check_layout(page, "result-low")
    measures = kiosk.ask("visits")["visits"][0]["measures"]
    assert measures["fell_past_year"] == "no"
    assert "age" not in measures

    press(page, "Add the Timed Up and Go")
    kiosk.ask("visit_clear")
    sees(page, "That visit ended")
    sees(page, "How steady")
    check_layout(page, "ended")


def test_a_fall_covers_the_page_until_staff_acknowledge_it(kiosk, page):
    page.goto(kiosk.url)
    sees(page, "How steady")
    kiosk.ask("visit_start")
    sees(page, "Stand still a moment")
    kiosk.ask("test")
    play(kiosk, simulate_fall())
    sees(page, "Someone may have fallen")
    page.keyboard.press("Escape")
    sees(page, "可能有人跌倒了")
    check_layout(page, "emergency")

    page.get_by_role("link", name="Staff: acknowledge").click()
    press(page, "1", "Sign in")
    sees(page, "Wrong PIN")
    check_layout(page, "pin")
    sign_in(page)
    fall = page.locator("#alert-list [data-severity=urgent]")
    press(fall, "Mark wrong")
    expect(fall).to_contain_text("Marked wrong")
    expect(fall).to_contain_text("Peak:")
    check_layout(page, "alerts", may_scroll=True)
    press(fall, "Acknowledge")
    expect(fall).to_have_count(0)

    press(page, "Review")
    page.get_by_text("Report a missed event").click()
    press(page, "2")
    check_layout(page, "review", may_scroll=True)
    press(page, "Report the miss")
    expect(page.locator("#review-list article")).to_have_count(2)
    assert [case["verdict"] for case in kiosk.ask("reviews")["cases"]] == ["missed", "wrong"]
    page.locator("#tab-health").click()
    for words in ("waist · connected", "Silent for ", "% of the time"):
        sees(page, words)
    check_layout(page, "health", may_scroll=True)

    play(kiosk, simulate_fall(start_s=1000))
    cover = page.locator("#emergency")
    expect(cover).to_be_visible()
    check_layout(page, "staff-emergency", may_scroll=True)  # The page beneath it may.
    press(cover, "Acknowledge")
    expect(cover).to_be_hidden()
    assert all(alert["label"] != "fall" for alert in kiosk.ask("open")["alerts"])


def test_a_fall_ends_the_visit_and_a_lost_service_is_told(kiosk, page):
    page.goto(kiosk.url)
    sees(page, "How steady")
    kiosk.ask("visit_start")
    play(kiosk, simulate_fall())
    sees(page, "Someone may have fallen")
    kiosk.ask("ack", id=kiosk.ask("open")["alerts"][0]["id"], by="Li")
    expect(page.locator("#emergency")).to_be_hidden()
    sees(page, "Please see the staff")
    check_layout(page, "see-staff")
    expect(page.get_by_role("button", name="Try again")).to_have_count(0)

    with kiosk.service.paused():
        sees(page, "This page has lost the device")
        check_layout(page, "lost")
    expect(page.locator("#lost")).to_be_hidden()


def test_staff_enter_times_follow_a_trend_download_and_delete(kiosk, page):
    kiosk.ask("visit_enter", code="12", walk_s=7)
    page.goto(f"{kiosk.url}/staff")
    sign_in(page)
    press(page, "Stopwatch", "Save and score")
    sees(page, "Give a time")
    press(page, "1", "4", ".", "5")
    page.get_by_label("Unable to walk it").check()
    press(page, "Save and score")
    sees(page, "Keep one")
    page.get_by_label("Unable to walk it").uncheck()
    page.get_by_label("Unable to do it").check()
    page.get_by_label("Walking aid").select_option("true")
    page.locator("#times-code").fill("１２")
    press(page, "Save and score")
    sees(page, "You could not do the Timed Up and Go.")
    check_layout(page, "stopwatch", may_scroll=True)
    newest = kiosk.ask("visits", code="12")["visits"][0]
    assert (newest["measures"]["walk_s"], newest["measures"]["walking_aid"]) == (14.5, "yes")

    page.locator("#tab-alerts").click()
    press(page, "See the visit")
    expect(page.locator("#visit-list article")).to_contain_text(["You could not do"])
    expect(page.locator("#visit-list article")).to_have_count(1)

    press(page, "Downloads")
    check_layout(page, "downloads", may_scroll=True)
    with page.expect_download() as sheet:
        page.get_by_role("link", name="Download the visits").click()
    assert b"14.5" in sheet.value.path().read_bytes()
    with page.expect_download() as export:
        page.get_by_role("link", name="Download the export").click()
    assert json.loads(export.value.path().read_bytes())["device"] == "kiosk-1"

    press(page, "Visits")
    expect(page.locator("#visit-list article")).to_have_count(2)
    press(page.locator("#visit-list article").last, "Add a time")
    page.locator("#tug-s").fill("9,5")
    press(page, "Save and score")
    sees(page, "Saved.")
    assert [v["measures"].get("tug_s") for v in kiosk.ask("visits")["visits"]].count(9.5) == 1
    press(page, "Visits")
    press(page.locator("#visit-list article").first, "Trend")
    expect(page.locator("#trend figure")).to_contain_text("Walking speed")
    check_layout(page, "visits", may_scroll=True)
    press(page, "Delete this visitor's records")
    check_layout(page, "confirm", may_scroll=True)
    press(page, "Cancel")
    assert len(kiosk.ask("visits")["visits"]) == 2
    press(page, "Delete this visitor's records", "Yes, go ahead")
    sees(page, "No visits found.")
    assert kiosk.ask("visits")["visits"] == []

    press(page, "Leave")
    sees(page, "How steady")
    page.goto(f"{kiosk.url}/staff")
    sees(page, "Enter the staff PIN")


def test_a_lift_device_offers_no_walk_and_keeps_typed_text_as_text(tmp_path, page):
    with running_kiosk(tmp_path, {"name": "lifts", "models": ["lift-priority"]}) as kiosk:
        page.goto(kiosk.url)
        sees(page, "This device is running")
        check_layout(page, "device")
        page.get_by_role("link", name="Open the staff page").click()
        sign_in(page)
        expect(page.locator("#tab-stopwatch")).to_be_hidden()
        press(page, "Lifts")
        page.get_by_text("Report a fault").click()
        page.get_by_label("Which lift?").fill("<b>A</b>")
        press(page, "Person trapped", "Add to the queue")
        expect(page.locator("#emergency")).to_contain_text("<b>A</b>")
        press(page.locator("#emergency"), "Acknowledge")
        sees(page, "1. <b>A</b> · Person trapped")
        page.get_by_text("Report a fault").click()
        check_layout(page, "lifts", may_scroll=True)
        expect(page.locator("#lift-list .tile")).to_contain_text("<b>A</b>kiosk-1▲ Emergency")
        press(page, "Close the fault", "Yes, go ahead")
        sees(page, "No fault is open.")
        assert kiosk.ask("queue")["count"] == 0
        kiosk.log_in()
        assert "可能已被关闭" in kiosk.post("/api/staff/restore", {"unit": "A"}).json["error_zh"]


def test_a_chinese_device_with_no_pin_says_how_to_set_one(tmp_path, page):
    with running_kiosk(tmp_path, KIOSK_SENSOR, pin=None, language="zh") as kiosk:
        page.goto(f"{kiosk.url}/staff")
        sees(page, "尚未设置 PIN")
        press(page, "English")
        sees(page, "pibayes pin")


def test_a_lock_out_and_the_services_refusals_are_told_in_chinese(kiosk, page):
    visit = kiosk.ask("visit_enter", walk_s=7)
    page.goto(f"{kiosk.url}/staff")
    sign_in(page)
    press(page, "Visits", "Add a time", "9", "中文")
    kiosk.ask("visit_enter", visit=visit["id"], code="7")
    page.locator("#times-code").fill("8")
    press(page, "保存并评分")
    sees(page, "属于另一个访客编号")
    press(page, "退出")
    sees(page, "How steady")
    page.goto(f"{kiosk.url}/staff")
    for _ in range(5):
        kiosk.log_in("000000")
    press(page, "1", "Sign in", "中文")
    sees(page, "尝试次数过多，请等 1 分钟。")
    check_layout(page, "locked")
