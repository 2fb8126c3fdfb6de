"""The staff page in Chromium: by touch alone, by keyboard alone, and from two screens at once."""

import pytest
from playwright.sync_api import expect

from pibayes.commands.demo.signal import simulate_fall, to_csv
from pibayes.features.review.export import gather_export
from pibayes.service.config import load_config
from support.axe import check_accessibility
from support.browser import KIOSK_SIZE, check_layout, fresh_page, press, sees, sign_in
from support.kiosk import PIN, running_kiosk
from support.models import door_model, save
from support.service import FALL_SENSOR, command
from support.waiting import wait_for

LIFTS = {"name": "lifts", "models": ["lift-priority"]}
WORN = FALL_SENSOR | {"wearer": "Ann", "place": "Room 102"}


@pytest.fixture
def touch_page(browser):
    with fresh_page(browser, has_touch=True) as page:
        yield page


def open_staff(page, kiosk):
    page.goto(f"{kiosk.url}/staff")
    sign_in(page)


def tap(within, *names):
    for name in names:
        within.get_by_role("button", name=name, exact=True).tap()


def check_clear_of_the_keys(page, field):
    box, keys = field.bounding_box(), page.locator("#keyboard").bounding_box()
    assert box["y"] >= 0 and box["y"] + box["height"] <= keys["y"]
    assert keys["y"] + keys["height"] == KIOSK_SIZE["height"]


def test_a_code_with_letters_is_typed_by_touch_and_a_real_key_puts_the_keys_away(kiosk, touch_page):
    page, keys = touch_page, touch_page.locator("#keyboard")
    open_staff(page, kiosk)
    tap(page, "Stopwatch")
    code = page.locator("#times-code")
    code.click()
    expect(keys).to_have_count(0)
    code.tap()
    check_clear_of_the_keys(page, code)
    tap(keys, *"AB-7X", "Erase")
    expect(code).to_have_value("AB-7")
    page.keyboard.press("9")
    expect(keys).to_have_count(0)
    code.tap()
    tap(keys, "Done")
    page.locator("#walk-s").tap()
    tap(page.locator("#times-pad"), "9")
    tap(page, "Save and score")
    wait_for(lambda: kiosk.ask("visits", code="AB-79")["visits"], "the visit was not saved")


def test_a_phone_keeps_its_own_keyboard(kiosk, touch_page):
    def pass_on(route):
        path = route.request.url.removeprefix("http://kiosk.test")
        kiosk.log_in()
        reply = kiosk.get(path)
        route.fulfill(body=reply.body, content_type=reply.headers["Content-Type"])

    touch_page.route("**/*", pass_on)
    touch_page.goto("http://kiosk.test/staff")
    touch_page.locator("#own-name").tap()
    expect(touch_page.locator("#own-name")).to_be_focused()
    expect(touch_page.locator("#keyboard")).to_have_count(0)
    assert touch_page.locator("#own-name").get_attribute("virtualkeyboardpolicy") is None
    touch_page.unroute_all(behavior="ignoreErrors")


def test_a_lift_is_named_or_picked_by_touch(tmp_path, touch_page):
    page, keys = touch_page, touch_page.locator("#keyboard")
    with running_kiosk(tmp_path, LIFTS) as kiosk:
        kiosk.ask("report", unit="东楼 2 号", symptom="门故障")
        kiosk.ask("restore", unit="东楼 2 号")
        open_staff(page, kiosk)
        tap(page, "Lifts")
        page.get_by_text("Report a fault").tap()
        page.get_by_label("Which lift?").tap()
        check_clear_of_the_keys(page, page.get_by_label("Which lift?"))
        tap(keys, "Capital", "E", *"ast", "Space", "3")
        check_accessibility(page)
        tap(keys, "Done")
        tap(page, "Noise or shaking", "Add to the queue")
        sees(page, "1. East 3 · Noise or shaking")
        page.get_by_text("Report a fault").tap()
        check_layout(page, "lift-form", may_scroll=True)
        check_accessibility(page)
        page.get_by_label("Pick a lift").select_option(label="东楼 2 号")
        tap(page, "中文", "冒烟或有焦味", "提交故障")
        expect(page.locator("#emergency")).to_contain_text("东楼 2 号")
        assert kiosk.ask("queue")["faults"][0]["symptom"] == "冒烟或有焦味"


def test_the_page_says_what_was_kept_of_a_miss_and_a_case_is_withdrawn(tmp_path, page):
    def report(*keys):
        page.get_by_text("Report a missed event").click()
        press(page, *keys, "Report the miss")

    def exported():
        kiosk.ask("save")
        return gather_export(load_config(kiosk.config_path))

    save(door_model(), tmp_path / "door.json")
    door = {"name": "door", "columns": ["t", "door", "load"], "models": ["door.json"]}
    with running_kiosk(tmp_path, door) as kiosk:
        open_staff(page, kiosk)
        press(page, "Review")
        report()
        sees(page, "Nothing was kept yet")
        assert kiosk.ask("reviews")["count"] == 0
        press(page, "0", "Report the miss")
        sees(page, "the sensor gave nothing to score")
        sees(page, "It has no measures")
        kiosk.send(b"1,shut,low\n2,open,low\n3,shut,low\n")
        wait_for(lambda: kiosk.ask("health")["sensors"]["door"]["rows"] > 1, "no rows")
        report("1")
        sees(page, "The miss is in the review queue, with the event of")
        report("2")
        sees(page, "No second case was added")
        press(page, "中文")
        sees(page, "没有新增案例")
        press(page, "English")
        cases = page.locator("#review-list article")
        expect(cases).to_have_count(2)
        check_layout(page, "misses", may_scroll=True)
        check_accessibility(page)

        scored, empty = (case["id"] for case in kiosk.ask("reviews")["cases"])
        press(cases.first, "Withdraw")
        check_accessibility(page)
        press(page, "Yes, go ahead")
        expect(cases).to_have_count(1)
        assert [case["id"] for case in exported()["cases"]] == [empty]
        assert "is withdrawn" in command("mark", kiosk.config_path, "withdraw", empty).stdout
        assert "already" in command("mark", kiosk.config_path, "withdraw", empty).stderr
        assert (exported()["cases"], [*exported()["withdrawn"]]) == ([], [scored, empty])
        assert not kiosk.ask("mark", verdict="missed")["is_repeat"]
        assert [*exported()["withdrawn"]] == [empty]


def test_acknowledging_too_late_says_who_was_first(kiosk, page):
    alert_id = kiosk.ask("test")["id"]
    open_staff(page, kiosk)

    def colleague_first(route):
        kiosk.ask("ack", id=alert_id, by="Ana")
        route.continue_()

    page.route("**/ack", colleague_first)
    press(page.locator("#alert-list article", has_text="test"), "Acknowledge")
    expect(page.locator("#problem")).to_have_text("Already acknowledged by Ana.")
    press(page, "中文")
    expect(page.locator("#problem")).to_have_text("Ana 已经响应。")


def test_long_lists_turn_their_pages(tmp_path, page):
    with running_kiosk(tmp_path, LIFTS) as kiosk:
        for number in range(205):
            kiosk.ask("report", unit=f"L{number}", symptom="Door fault")
        for _ in range(101):
            kiosk.ask("mark", verdict="missed")
        open_staff(page, kiosk)
        sees(page, "1 to 50 of")
        first = page.locator("#alert-list h2").all_inner_texts()
        press(page.locator("#alerts-pages"), "Next page")
        sees(page, "51 to 100 of")
        assert len({*first, *page.locator("#alert-list h2").all_inner_texts()}) == 100
        check_layout(page, "paged", may_scroll=True)
        press(page.locator("#lifts-pages"), "Next page")
        expect(page.locator("#lift-list .tile")).to_have_count(5)

        press(page, "Lifts", "Next page")
        sees(page, "101 to 200 of 205")
        press(page, "Next page")
        sees(page, "205. L")
        expect(page.locator("#fault-lift option")).to_have_count(206)
        press(page, "Previous page")
        sees(page, "101. L")

        press(page, "Review", "Next page")
        sees(page, "101 to 101 of 101")
        press(page, "Withdraw", "Yes, go ahead")
        expect(page.locator("#review-list article")).to_have_count(100)
        kiosk.log_in()
        assert kiosk.get("/api/staff/overview?alerts_from=-1").status == 400


def test_history_shows_what_another_screen_recorded_and_keeps_a_draft(tmp_path, page):
    with running_kiosk(tmp_path, WORN) as kiosk:
        kiosk.send(b"\nhelp\n")
        calls = wait_for(
            lambda: [a for a in kiosk.ask("open")["alerts"] if a["label"] == "help"], "no call"
        )
        kiosk.ask("ack", id=calls[0]["id"], by="Ana")
        open_staff(page, kiosk)
        press(page, "History", "Record what happened")
        page.get_by_label("What did you find?").fill("Half typ")
        kiosk.ask("mark", id=calls[0]["id"], verdict="wrong", by="Li")
        expect(page.locator(".outcome")).to_contain_text("False alarmLi")
        expect(page.get_by_label("What did you find?")).to_have_value("Half typ")
        expect(page.get_by_label("What did you find?")).to_be_focused()


def reach(page, selector, key="Enter"):
    """With the Tab key, as someone who has no pointer."""
    target = page.locator(selector).filter(visible=True).first
    for _ in range(80):
        if target.evaluate("(node) => node === document.activeElement"):
            return page.keyboard.press(key)
        page.keyboard.press("Tab")
    pytest.fail(f"the Tab key never reaches {selector}")


def test_each_screen_passes_axe_and_works_by_keyboard_alone(tmp_path, page):
    with running_kiosk(tmp_path, WORN) as kiosk:
        page.goto(f"{kiosk.url}/staff")
        expect(page.locator("#pin")).to_be_focused()
        check_accessibility(page)
        page.keyboard.type(f"{PIN}\n")
        sees(page, "Open alerts")
        kiosk.send(to_csv(simulate_fall().readings, header=False))
        expect(page.locator("#emergency")).to_be_visible()
        check_accessibility(page)
        reach(page, "#emergency button:has-text('See the alert')")
        sees(page, "Peak:")
        check_accessibility(page)
        reach(page, "[data-severity=urgent] button:has-text('Mark wrong')")
        expect(page.locator("[data-severity=urgent]")).to_contain_text("Marked wrong")
        expect(page.locator("[data-severity=urgent]")).to_be_focused()
        reach(page, "[data-severity=urgent] button:has-text('Acknowledge')")
        sees(page, "Acknowledged.")
        reach(page, ".tile")
        check_accessibility(page)
        page.keyboard.press("Escape")

        reach(page, "#tab-history")
        reach(page, "button:has-text('Correct this')")
        reach(page, "[type=radio]:checked", "ArrowUp")
        check_accessibility(page)
        reach(page, "#history-list button:has-text('Save')")
        expect(page.locator(".outcome")).to_contain_text("Real fall")
        reach(page, "#tab-reviews")
        reach(page, "#reviews summary")
        check_accessibility(page)
        reach(page, "button:has-text('Withdraw')")
        reach(page, "#confirm .primary")
        sees(page, "The case is withdrawn.")
        assert kiosk.ask("history", wearer="Ann")["alerts"][0]["outcome"]["verdict"] == "right"
        reach(page, "#tab-health")
        sees(page, "Sensor health")
        check_accessibility(page)
        reach(page, "#tab-downloads")
        check_accessibility(page)
        with page.expect_download():
            reach(page, "a:has-text('Download the export')")
